// Puts off the work for a block's plain reads of shared memory. Between two barriers most kernels
// read only what nobody writes, and then that work never has to be done.
#pragma once

#include "simulator/checkers/race/record.h"

namespace gridtest::simulator::race {

class Backlog {
public:
  struct Read {
    Record record;
    LaneMask lanes;
    uint32_t size;
    uint32_t addresses[k_max_lanes];
  };

  /// At a barrier for the whole block.
  void clear() { count_ = read_ = written_ = 0; }

  /// False if the read must be dealt with now.
  bool put_off(const Touch &touch, const Record &record) {
    if (count_ == k_most_reads)
      return false;
    if (count_ == reads_.size())
      reads_.emplace_back();
    Read &read = reads_[count_];
    const uint64_t parts = take_addresses(touch, read.addresses);
    if ((parts & written_) != 0)
      return false;
    read.record = record;
    read.lanes = touch.lanes;
    read.size = touch.access.size;
    read_ |= parts;
    ++count_;
    return true;
  }

  /// True if the reads that were put off must be dealt with first.
  bool note_write(const Touch &touch) {
    uint32_t addresses[k_max_lanes];
    const uint64_t parts = take_addresses(touch, addresses);
    written_ |= parts;
    return (parts & read_) != 0;
  }

  /// They must also be taken before any read that is not put off.
  std::span<const Read> take() {
    read_ = 0;
    return {reads_.data(), std::exchange(count_, 0)};
  }

private:
  static constexpr size_t k_most_reads = 1024;

  /// Returns a bit for each 64th of shared memory from the lowest address to the highest.
  static uint64_t take_addresses(const Touch &touch, uint32_t *__restrict addresses) {
    const Launch &launch = touch.warp.launch();
    const auto [low, high] = touch.bounds(addresses);
    const unsigned shift = std::bit_width(launch.shared_bytes / 64);
    return lowest_lanes(((high - 1) >> shift) + 1) & ~lowest_lanes(low >> shift);
  }

  std::vector<Read> reads_;
  size_t count_ = 0;
  uint64_t read_ = 0;
  uint64_t written_ = 0;
};

} // namespace gridtest::simulator::race
