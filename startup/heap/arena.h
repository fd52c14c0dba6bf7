// The allocator proper: runs of pages, and pages divided into small blocks. It is for one thread
// at a time, and plain C++, so that it can be tested on the host.
//
// All bookkeeping is in a table with one entry a page, apart from the blocks. So a write past a
// block cannot damage it, and a simulator can refuse every access that is outside a live block.
// A run's first and last entries give its length and kind; the others are stale. Free runs merge
// at once, and a page of small blocks is given back when it empties, so no memory is ever lost.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace gridtest::startup {

class Arena {
public:
  static constexpr size_t k_page_bytes = 1024;
  static constexpr size_t k_smallest_block = 32;

  struct Page {
    uint32_t previous; ///< In a list of free runs, or of pages with room. 0 ends a list.
    uint32_t next;
    uint32_t length;
    uint32_t free_blocks; ///< A bit for each small block.
    uint32_t kind;        ///< `k_free`, `k_large`, or the size class of a page of small blocks.
  };

  /// `memory` is aligned to a page. Neither it nor the table need be zeroed. The first and last
  /// pages are never handed out, which spares the checks for the ends.
  void initialise(Page *table, char *memory, uint32_t pages) {
    table_ = table;
    memory_ = memory;
    pages_ = pages;
    mark(0, 1, k_large);
    mark(pages - 1, 1, k_large);
    add_free_run(1, pages - 2);
  }

  /// Returns null if there is no room. The alignment is a power of two, and the size is not 0.
  char *allocate(size_t size, size_t alignment) {
    for (uint32_t kind = 0; kind < k_classes; ++kind)
      if (k_class_bytes[kind] >= size && (k_class_bytes[kind] & (alignment - 1)) == 0)
        return take_small(kind);
    const uint32_t page = take_run((size - 1) / k_page_bytes + 1, alignment);
    return page ? address(page) : nullptr;
  }

  /// Returns false, and does nothing, if it can tell that the block is not a live one.
  bool release(const char *block) {
    const size_t offset = block - memory_;
    if (offset < k_page_bytes || offset >= (pages_ - 1) * k_page_bytes)
      return false;
    const auto page = static_cast<uint32_t>(offset / k_page_bytes);
    const auto within = static_cast<uint32_t>(offset % k_page_bytes);
    Page &entry = table_[page];
    if (entry.kind < k_classes) {
      const uint32_t bytes = k_class_bytes[entry.kind];
      const uint32_t bit = 1U << within / bytes;
      if (within % bytes != 0 || (bit & all_blocks(entry.kind) & ~entry.free_blocks) == 0)
        return false;
      if (entry.free_blocks == 0)
        link(with_room_[entry.kind], page);
      entry.free_blocks |= bit;
      if (entry.free_blocks != all_blocks(entry.kind))
        return true;
      unlink(with_room_[entry.kind], page);
    } else if (entry.kind != k_large || within != 0) {
      return false;
    }
    give_run(page);
    return true;
  }

  /// The bytes that a live block really has. Other threads may be in the arena meanwhile.
  size_t capacity(const char *block) const {
    const Page &entry = table_[(block - memory_) / k_page_bytes];
    return entry.kind < k_classes ? k_class_bytes[entry.kind] : entry.length * k_page_bytes;
  }

  char *memory() const { return memory_; }

private:
  static constexpr uint32_t k_classes = 9;
  static constexpr uint16_t k_class_bytes[k_classes] = {32, 48, 64, 96, 128, 192, 256, 336, 512};
  static constexpr uint32_t k_large = 0x4c524745;
  static constexpr uint32_t k_free = 0x46524545;

  static uint32_t all_blocks(uint32_t kind) {
    return ~0U >> (32 - static_cast<uint32_t>(k_page_bytes) / k_class_bytes[kind]);
  }

  /// Free runs are listed by the highest bit of their length.
  static uint32_t bin_of(uint32_t length) { return 31 - __builtin_clz(length); }

  char *address(uint32_t page) const { return memory_ + page * k_page_bytes; }

  void mark(uint32_t first, uint32_t length, uint32_t kind) {
    table_[first].length = table_[first + length - 1].length = length;
    table_[first].kind = table_[first + length - 1].kind = kind;
  }

  // Both write to entry 0 where a list ends, and nothing reads its links.
  void link(uint32_t &head, uint32_t page) {
    table_[page].previous = 0;
    table_[page].next = head;
    table_[head].previous = page;
    head = page;
  }

  void unlink(uint32_t &head, uint32_t page) {
    const Page &entry = table_[page];
    (entry.previous ? table_[entry.previous].next : head) = entry.next;
    table_[entry.next].previous = entry.previous;
  }

  [[gnu::noinline]] void add_free_run(uint32_t first, uint32_t length) {
    if (length == 0)
      return;
    mark(first, length, k_free);
    link(free_runs_[bin_of(length)], first);
  }

  uint32_t remove_free_run(uint32_t first) {
    const uint32_t length = table_[first].length;
    unlink(free_runs_[bin_of(length)], first);
    return length;
  }

  /// Takes the start of the first run that fits, shortest bins first. Returns 0 if none does.
  [[gnu::noinline]] uint32_t take_run(size_t wanted, size_t alignment) {
    if (wanted >= pages_)
      return 0;
    const auto length = static_cast<uint32_t>(wanted);
    for (uint32_t bin = bin_of(length); bin <= bin_of(pages_); ++bin) {
      for (uint32_t run = free_runs_[bin]; run != 0; run = table_[run].next) {
        const size_t skipped =
            (-reinterpret_cast<uintptr_t>(address(run)) & (alignment - 1)) / k_page_bytes;
        if (skipped + length > table_[run].length)
          continue;
        const uint32_t end = run + remove_free_run(run);
        const uint32_t first = run + static_cast<uint32_t>(skipped);
        add_free_run(run, first - run);
        add_free_run(first + length, end - first - length);
        mark(first, length, k_large);
        return first;
      }
    }
    return 0;
  }

  void give_run(uint32_t first) {
    uint32_t end = first + table_[first].length;
    table_[first].kind = table_[end - 1].kind = k_free;
    if (table_[first - 1].kind == k_free) {
      first -= table_[first - 1].length;
      remove_free_run(first);
    }
    if (table_[end].kind == k_free)
      end += remove_free_run(end);
    add_free_run(first, end - first);
  }

  char *take_small(uint32_t kind) {
    uint32_t page = with_room_[kind];
    if (page == 0) {
      page = take_run(1, 1);
      if (page == 0)
        return nullptr;
      table_[page].kind = kind;
      table_[page].free_blocks = all_blocks(kind);
      link(with_room_[kind], page);
    }
    uint32_t &free_blocks = table_[page].free_blocks;
    const uint32_t index = __builtin_ctz(free_blocks);
    free_blocks &= free_blocks - 1;
    if (free_blocks == 0)
      unlink(with_room_[kind], page);
    return address(page) + index * k_class_bytes[kind];
  }

  Page *table_ = nullptr;
  char *memory_ = nullptr;
  uint32_t pages_ = 0;
  uint32_t with_room_[k_classes] = {};
  uint32_t free_runs_[32] = {};
};

} // namespace gridtest::startup
