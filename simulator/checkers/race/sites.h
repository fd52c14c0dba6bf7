// Numbers the places in the code from which a launch accesses memory.
#pragma once

#include "simulator/checkers/race/record.h"

#include <llvm/ADT/DenseMap.h>

#include <array>

namespace gridtest::simulator::race {

class Sites {
public:
  /// Whether volatile accesses to global memory are taken for plain ones.
  explicit Sites(bool is_strict) : is_strict_(is_strict) {}

  void clear() {
    sites_.clear();
    for (const auto &[key, number] : numbers_)
      recent_[key >> 53] = {};
    numbers_.clear();
  }

  std::span<const Site> all() const { return sites_; }
  bool is_full() const { return sites_.size() == k_most_sites; }
  const Access &access_of(const Record &record) const { return sites_[record.site].access; }

  /// A record with all that depends on the site. The lanes of one execution of an instruction share
  /// its call stack.
  [[gnu::always_inline]] const Record &blank_record(const Touch &touch) {
    const Access &access = touch.access;
    const unsigned form = static_cast<unsigned>(access.kind) << 16 |
                          static_cast<unsigned>(access.stage) << 12 |
                          unsigned{touch.is_shared()} << 8 | access.size;
    const uint64_t key = Position{form, touch.position.digest()}.digest() >> 1;
    Recent &recent = recent_[key >> 53];
    if (recent.key != key) [[unlikely]]
      recent = {key, blank_record(look_up(touch, key))};
    return recent.blank;
  }

private:
  struct Recent {
    uint64_t key = UINT64_MAX;
    Record blank;
  };

  Record blank_record(uint32_t site) const {
    const Ordering ordering = sites_[site].access.ordering;
    return {.site = site,
            .is_plain = ordering.strength == Strength::Plain,
            .is_inert = ordering.strength > Strength::Volatile && ordering.scope == Scope::Device};
  }

  [[gnu::noinline]] uint32_t look_up(const Touch &touch, uint64_t key) {
    const auto [found, is_new] = numbers_.try_emplace(key, sites_.size());
    if (!is_new)
      return found->second;
    Site &site = sites_.emplace_back(std::vector{touch.position.pc}, touch.access);
    touch.warp.callers(first_lane(touch.lanes), site.pcs);
    Ordering &ordering = site.access.ordering;
    if (ordering.strength == Strength::Volatile && !touch.is_shared() && !is_strict_)
      ordering.strength = Strength::Polling;
    if (touch.is_shared() && ordering.scope == Scope::Block)
      ordering.scope = Scope::Device;
    return found->second;
  }

  bool is_strict_;
  std::vector<Site> sites_;
  llvm::DenseMap<uint64_t, uint32_t> numbers_;
  std::array<Recent, 1024> recent_;
};

} // namespace gridtest::simulator::race
