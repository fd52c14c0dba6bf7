#include "simulator/core/undefined.h"

#include <algorithm>

namespace gridtest::simulator {

void UndefinedStack::clear() {
  bytes_.clear();
  reasons_.clear();
}

bool UndefinedStack::reach(uint64_t end) {
  constexpr uint64_t k_deepest = uint64_t{2} << 20;
  if (end > bytes_.size() && end <= k_deepest) {
    bytes_.resize(end + 64, ~LaneMask{0});
    reasons_.resize(bytes_.size() / 4 + 1);
  }
  return end <= k_deepest;
}

void UndefinedStack::load(LaneMask lanes, uint64_t offset, unsigned size, uint64_t pc,
                          Undefined *words) {
  for (unsigned first = 0; first < size && reach(offset + size); first += 4) {
    LaneMask undefined = lanes;
    for (unsigned byte = first; byte < std::min(first + 4, size); ++byte)
      undefined &= bytes_[offset + byte];
    const Undefined &reason = reasons_[(offset + first) / 4];
    words[first / 4].add({undefined & ~reason.lanes, pc});
    words[first / 4].add(reason.only(undefined));
  }
}

void UndefinedStack::store(LaneMask lanes, uint64_t offset, unsigned size, const Undefined *words) {
  for (unsigned first = 0; first < size && reach(offset + size); first += 4) {
    const Undefined value = words[first / 4].only(lanes);
    for (unsigned byte = first; byte < std::min(first + 4, size); ++byte)
      bytes_[offset + byte] = (bytes_[offset + byte] & ~lanes) | value.lanes;
    reasons_[(offset + first) / 4].add(value);
  }
}

void UndefinedStack::fill(LaneMask lanes, uint64_t begin, uint64_t end, bool is_defined) {
  for (uint64_t byte = begin; byte < end && reach(end); ++byte) {
    bytes_[byte] = is_defined ? bytes_[byte] & ~lanes : bytes_[byte] | lanes;
    reasons_[byte / 4].lanes &= ~lanes;
  }
}

void UndefinedStack::copy(LaneMask lanes, uint64_t to, uint64_t from, uint64_t size) {
  for (uint64_t byte = 0; byte < size && reach(std::max(to, from) + size); ++byte) {
    bytes_[to + byte] = (bytes_[to + byte] & ~lanes) | (bytes_[from + byte] & lanes);
    reasons_[(to + byte) / 4].assign(lanes, reasons_[(from + byte) / 4]);
  }
}

} // namespace gridtest::simulator
