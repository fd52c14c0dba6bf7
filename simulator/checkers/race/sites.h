// Numbers the places in the code from which a launch accesses memory.
#pragma once

#include "simulator/checkers/race/record.h"

#include <llvm/ADT/DenseMap.h>

namespace gridtest::simulator::race {

class Sites {
public:
  /// Whether volatile accesses to global memory are taken for plain ones.
  explicit Sites(bool is_strict) : is_strict_(is_strict) {}

  void clear() {
    sites_.clear();
    numbers_.clear();
  }

  std::span<const Site> all() const { return sites_; }
  const Access &access_of(const Record &record) const { return sites_[record.site].access; }

  /// The lanes of one execution of an instruction share its call stack.
  uint32_t number_of(const Touch &touch) {
    pcs_.assign(1, touch.pc());
    touch.warp.callers(first_lane(touch.lanes), pcs_);
    const Access &access = touch.access;
    uint64_t digest = static_cast<unsigned>(access.kind) << 16 |
                      static_cast<unsigned>(access.stage) << 12 | unsigned{touch.is_shared()} << 8 |
                      access.size;
    for (const uint64_t pc : pcs_)
      digest = ((digest ^ digest >> 29) * 0x9e3779b97f4a7c15) ^ pc;
    const auto [found, is_new] = numbers_.try_emplace(digest << 1 >> 1, sites_.size());
    if (!is_new)
      return found->second;
    Ordering &ordering = sites_.emplace_back(pcs_, access).access.ordering;
    if (ordering.strength == Strength::Volatile && !touch.is_shared() && !is_strict_)
      ordering.strength = Strength::Polling;
    if (touch.is_shared() && ordering.scope == Scope::Block)
      ordering.scope = Scope::Device;
    return found->second;
  }

private:
  bool is_strict_;
  std::vector<Site> sites_;
  llvm::DenseMap<uint64_t, uint32_t> numbers_;
  std::vector<uint64_t> pcs_;
};

} // namespace gridtest::simulator::race
