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
    uint8_t size;
    uint8_t shift; ///< These three as in `Touch`.
    uint16_t stride;
    uint32_t first; ///< Where its addresses begin, among those of all reads.
  };

  /// At a barrier for the whole block.
  void clear() { count_ = address_count_ = read_ = written_ = 0; }

  /// False if the read must be dealt with now.
  [[gnu::always_inline]] bool put_off(const Touch &touch, const Record &record) {
    const uint64_t parts = parts_of(touch);
    if (count_ == k_most_reads || (parts & written_) != 0)
      return false;
    if (count_ == reads_.size()) [[unlikely]] {
      reads_.emplace_back();
      addresses_.resize(reads_.size() * k_max_lanes);
    }
    Read &read = reads_[count_];
    read.record = record;
    read.lanes = touch.lanes;
    read.size = touch.access.size;
    read.shift = touch.shift;
    read.stride = touch.stride;
    read.first = address_count_;
    // An aperture leaves the low half of an address alone.
    const unsigned end = std::bit_width(touch.lanes) >> touch.shift;
    uint32_t *kept = &addresses_[std::exchange(address_count_, address_count_ + end)];
    for (unsigned index = first_lane(touch.lanes); index < end; ++index)
      kept[index] = touch.addresses[index];
    read_ |= parts;
    ++count_;
    return true;
  }

  /// True if the reads that were put off must be dealt with first.
  bool note_write(const Touch &touch) {
    const uint64_t parts = parts_of(touch);
    written_ |= parts;
    return (parts & read_) != 0;
  }

  /// They must also be taken before any read that is not put off.
  std::span<const Read> take() {
    address_count_ = read_ = 0;
    return {reads_.data(), std::exchange(count_, 0)};
  }

  /// Valid until another is put off.
  uint32_t address(const Read &read, unsigned lane) const {
    return addresses_[read.first + (lane >> read.shift)] + lane % k_run_lanes * read.stride;
  }

private:
  static constexpr size_t k_most_reads = 1024;

  /// Returns a bit for each 64th of shared memory from the lowest address to the highest.
  static uint64_t parts_of(const Touch &touch) {
    const unsigned shift = std::bit_width(touch.warp.launch().shared_bytes / 64);
    return lowest_lanes(((touch.end - 1) >> shift) + 1) & ~lowest_lanes(touch.begin >> shift);
  }

  std::vector<Read> reads_;
  std::vector<uint32_t> addresses_;
  size_t count_ = 0;
  size_t address_count_ = 0;
  uint64_t read_ = 0;
  uint64_t written_ = 0;
};

} // namespace gridtest::simulator::race
