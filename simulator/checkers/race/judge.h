// Decides whether an access conflicts with those that its word remembers, and reports it if so.
#pragma once

#include "simulator/checkers/race/history.h"
#include "simulator/checkers/race/sites.h"
#include "simulator/checkers/race/trail.h"
#include "simulator/checkers/race/visit.h"
#include "simulator/checkers/reports.h"

namespace gridtest::simulator::race {

class Judge {
public:
  Judge(Checks checks, const Order &order, const History &history, const Sites &sites,
        const Trail &trail)
      : checks_(checks), order_(order), history_(history), sites_(sites), trail_(trail) {}

  void begin_launch() { classified_.clear(); }
  void begin_execution() { lanes_done_ = 0; }
  void end_lane(const Touch &touch, unsigned lane) {
    places_[lane] = touch.place(lane);
    lanes_done_ |= lane_bit(lane);
  }

  /// `reads` are the word's, if `slot` holds its writes.
  void compare(const Visit &visit, const Record &slot, const Record *reads);
  /// For a store in lockstep, which does not order the lanes of one instruction.
  void compare_lanes(const Visit &visit, const Record &writes, const Record *reads);
  /// Whether a store leaves the word as an earlier one did, which may not have reached memory yet.
  bool keeps_value(const Visit &visit, const Record &earlier) const;

private:
  enum class Clash : uint8_t { None, Plain, Volatile, Scope };

  std::optional<unsigned> fellow_lane(const Visit &visit, const Record &earlier) const;
  Clash clash(const Visit &visit, const Record &earlier) const;
  bool is_observed(const Visit &visit, const Record &write, const Record &present,
                   const Record *reads) const;
  bool agree(const Visit &visit, const Record &earlier) const;
  void classify(const Visit &visit, const Record &earlier, const Record &present, Clash kind);

  const Checks checks_;
  const Order &order_;
  const History &history_;
  const Sites &sites_;
  const Trail &trail_;
  llvm::DenseMap<uint64_t, uint8_t> classified_; ///< How often, for each pair of sites.
  LaneMask lanes_done_ = 0;                      ///< Of the present execution of an instruction.
  const std::byte *places_[k_max_lanes] = {};
};

} // namespace gridtest::simulator::race
