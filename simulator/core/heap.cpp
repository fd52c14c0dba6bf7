// Keeps the table of heap blocks for reports, and the map of their bounds for every access.
#include "simulator/core/heap.h"

#include "simulator/core/driver_support.h"

#include <algorithm>

namespace gridtest::simulator {

uint8_t *Heap::reach(uint64_t address) const {
  return reinterpret_cast<uint8_t *>(reach_.data()) + (address - base_) / 8;
}

bool Heap::adopt(uint64_t base, uint64_t size) {
  std::shared_ptr<Allocation> allocation = memory().find(base);
  if (!allocation || !allocation->contains(base, size) || base % 8 != 0)
    return false;
  Pages map(size / 8 + 1);
  if (map.data() == nullptr)
    return false;
  const std::lock_guard lock(mutex_);
  allocation_ = std::move(allocation);
  base_ = base;
  size_ = size;
  reach_ = std::move(map);
  blocks_.clear();
  memory().invalidate_windows();
  return true;
}

bool Heap::add_block(uint64_t address, uint64_t size, StackTrace site) {
  const std::lock_guard lock(mutex_);
  if (!contains(address) || size > base_ + size_ - address || address % 8 != 0)
    return false;
  auto first = blocks_.lower_bound(address);
  if (first != blocks_.begin() && address - std::prev(first)->first < std::prev(first)->second.size)
    --first;
  blocks_.erase(first, blocks_.lower_bound(address + std::max<uint64_t>(size, 1)));
  blocks_[address] = {address, size, next_serial_++, std::move(site), std::nullopt};

  const uint64_t far = size > 256 ? (size - 256) / 8 * 8 : 0;
  std::memset(reach(address), 255, far / 8);
  for (uint64_t offset = far; offset < size; offset += 8)
    *reach(address + offset) = std::min<uint64_t>(size - offset, 255);
  return true;
}

bool Heap::free_block(uint64_t address, StackTrace site) {
  const std::lock_guard lock(mutex_);
  const auto found = blocks_.find(address);
  if (found == blocks_.end() || found->second.freed)
    return false;
  found->second.freed = std::move(site);
  std::memset(reach(address), 0, (found->second.size + 7) / 8);
  return true;
}

void Heap::clip(Window &window, uint64_t address) const {
  if (window.allocation != allocation_.get())
    return;
  uint64_t begin = window.begin;
  uint64_t end = window.begin + window.size;
  if (address < base_) {
    end = std::min(end, base_);
  } else if (!contains(address)) {
    begin = std::max(begin, base_ + size_);
  } else {
    begin = std::max(begin, base_);
    end = std::min(end, base_ + size_);
    window.reach = reach(begin);
  }
  window.begin = begin;
  window.size = end - begin;
}

HeapPlace Heap::describe(uint64_t address) const {
  const std::lock_guard lock(mutex_);
  const auto after = blocks_.upper_bound(address);
  const HeapBlock *block = after == blocks_.begin() ? nullptr : &std::prev(after)->second;
  const uint64_t end = block != nullptr ? block->address + block->size : 0;
  if (after != blocks_.end() && address >= end && after->first - address < address - end)
    block = &after->second;
  if (block == nullptr)
    return {"outside every heap block", ""};

  HeapPlace place;
  place.is_start = address == block->address;
  if (address < block->address)
    place.where = count_of(block->address - address, "byte") + " before";
  else if (address >= end)
    place.where = count_of(address - end, "byte") + " past the end of";
  else
    place.where = "offset " + std::to_string(address - block->address) + " of";
  place.where += (block->freed ? " a freed heap block of " : " a heap block of ") +
                 count_of(block->size, "byte");
  if (block->freed)
    place.history = "\nIt was freed in " + block->freed->describe();
  place.history += "\nIt was allocated in " + block->allocated.describe();
  return place;
}

uint64_t Heap::next_serial() const {
  const std::lock_guard lock(mutex_);
  return next_serial_;
}

std::vector<HeapBlock> Heap::live_blocks_since(uint64_t serial) const {
  const std::lock_guard lock(mutex_);
  std::vector<HeapBlock> live;
  if (serial == next_serial_)
    return live;
  for (const auto &[address, block] : blocks_)
    if (block.serial >= serial && !block.freed)
      live.push_back(block);
  return live;
}

} // namespace gridtest::simulator
