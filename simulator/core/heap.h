// What the device heap has told the simulator about its blocks.
#pragma once

#include "simulator/core/access.h"
#include "simulator/core/findings.h"

#include <map>
#include <mutex>
#include <optional>

namespace gridtest::simulator {

struct HeapBlock {
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t serial = 0; ///< Blocks are numbered as they are allocated.
  StackTrace allocated;
  std::optional<StackTrace> freed;
};

/// A place in words, and the lines that give its history.
struct HeapPlace {
  std::string where;
  std::string history;
  bool is_start = false; ///< Of a block.
};

/// Only the thread that runs a launch changes this, while it has no helpers.
class Heap {
public:
  /// False if the range is not within one allocation.
  bool adopt(uint64_t base, uint64_t size);

  /// False if the block is not within the heap.
  bool add_block(uint64_t address, uint64_t size, StackTrace site);

  /// False if no live block starts there.
  bool free_block(uint64_t address, StackTrace site);

  /// Narrows a window around `address` to lie wholly inside the heap or wholly outside it.
  void clip(Window &window, uint64_t address) const;

  bool contains(uint64_t address) const { return address - base_ < size_; }
  HeapPlace describe(uint64_t address) const;

  uint64_t next_serial() const;
  std::vector<HeapBlock> live_blocks_since(uint64_t serial) const;

private:
  uint8_t *reach(uint64_t address) const;

  mutable std::mutex mutex_;
  std::shared_ptr<Allocation> allocation_;
  uint64_t base_ = 0;
  uint64_t size_ = 0;
  uint64_t next_serial_ = 0;
  Pages reach_;
  std::map<uint64_t, HeapBlock> blocks_; ///< Freed ones stay until their memory is reused.
};

} // namespace gridtest::simulator
