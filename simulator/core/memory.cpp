// Allocations, their storage on the host, and the wording of places in them.
#include "simulator/core/memory.h"

#include "simulator/core/findings.h"

#include <algorithm>
#include <cstdlib>
#include <sys/mman.h>

namespace gridtest::simulator {
namespace {

constexpr uint64_t k_page_bytes = 4096;
constexpr uint64_t k_first_device_address = uint64_t{1} << 45;
constexpr uint64_t k_device_address_bytes = uint64_t{1} << 44;
constexpr uint64_t k_gap_bytes = (uint64_t{1} << 20) + k_page_bytes;
constexpr size_t k_released_remembered = 256;

/// Below this the C library's heap is quicker than a mapping.
constexpr size_t k_smallest_mapping = Allocation::k_piece_bytes;

uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

std::string name_of(const Allocation &allocation) {
  const AllocationRequest &request = allocation.request();
  if (!request.name.empty())
    return "'" + demangled(request.name) + "' (" + count_of(request.size, "byte") + ")";
  return std::string(request.placement == Placement::Host ? "a host" : "a device") +
         " allocation of " + count_of(request.size, "byte");
}

} // namespace

bool is_device_address(uint64_t address) {
  return address - k_first_device_address < k_device_address_bytes;
}

Pages::Pages(size_t size, size_t alignment) : size_(size) {
  if (size < k_smallest_mapping) {
    data_ = static_cast<std::byte *>(std::aligned_alloc(alignment, round_up(size, alignment)));
    if (data_ != nullptr)
      std::memset(data_, 0, size);
    return;
  }
  void *mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  data_ = mapping == MAP_FAILED ? nullptr : static_cast<std::byte *>(mapping);
}

Pages &Pages::operator=(Pages &&other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  return *this;
}

Pages::~Pages() {
  if (size_ < k_smallest_mapping)
    std::free(data_);
  else if (data_ != nullptr)
    munmap(data_, size_);
}

std::byte *Allocation::bytes(uint64_t offset, uint64_t count) {
  if (poisoned_pieces_.empty())
    return pages_.data() + offset;
  for (uint64_t piece = offset / k_piece_bytes; piece * k_piece_bytes < offset + count; ++piece) {
    if (poisoned_pieces_[piece].load(std::memory_order_acquire))
      continue;
    const std::lock_guard lock(poison_mutex_);
    const uint64_t begin = piece * k_piece_bytes;
    if (!poisoned_pieces_[piece])
      std::memset(pages_.data() + begin, k_poison_byte, std::min(k_piece_bytes, size() - begin));
    poisoned_pieces_[piece] = true;
  }
  return pages_.data() + offset;
}

std::shared_ptr<Allocation> Memory::allocate(AllocationRequest request) {
  const uint64_t size = request.size;
  const bool on_device = request.placement == Placement::Device;
  const std::lock_guard lock(mutex_);
  if (size == 0 || size > k_device_memory_bytes - (on_device ? device_bytes_ : 0) ||
      device_addresses_used_ > k_device_address_bytes)
    return nullptr;

  auto allocation = std::make_shared<Allocation>();
  // The spare byte keeps the end of one host allocation from being the start of the next.
  allocation->pages_ = on_device ? Pages(size) : Pages(size + 1, k_page_bytes);
  if (allocation->pages_.data() == nullptr)
    return nullptr;
  if (!request.zeroed && on_device && size > Allocation::k_piece_bytes)
    allocation->poisoned_pieces_ = std::vector<std::atomic<bool>>(
        round_up(size, Allocation::k_piece_bytes) / Allocation::k_piece_bytes);
  else if (!request.zeroed)
    std::memset(allocation->pages_.data(), k_poison_byte, size);

  if (on_device) {
    allocation->base_ = k_first_device_address + device_addresses_used_;
    device_addresses_used_ += round_up(size, k_page_bytes) + k_gap_bytes;
    device_bytes_ += size;
  } else {
    allocation->base_ = reinterpret_cast<uintptr_t>(allocation->pages_.data());
  }
  allocation->devices_ = request.devices;
  allocation->request_ = std::move(request);
  allocations_[allocation->base_] = allocation;
  return allocation;
}

bool Memory::release(uint64_t base) {
  const std::lock_guard lock(mutex_);
  const auto found = allocations_.find(base);
  if (found == allocations_.end())
    return false;
  if (found->second->request().placement == Placement::Device)
    device_bytes_ -= found->second->size();
  released_.push_front({base, found->second->size()});
  released_.resize(std::min(released_.size(), k_released_remembered));
  allocations_.erase(found);
  invalidate_windows();
  return true;
}

std::shared_ptr<Allocation> Memory::find(uint64_t address) const {
  const std::lock_guard lock(mutex_);
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin() || !std::prev(after)->second->contains(address, 1))
    return nullptr;
  return std::prev(after)->second;
}

void Memory::set_devices(Allocation &allocation, uint64_t devices) {
  allocation.devices_ = devices;
  invalidate_windows();
}

bool Memory::read(void *to, uint64_t from, uint64_t size) const {
  const std::shared_ptr<Allocation> source = find(from);
  if (!source || !source->contains(from, size))
    return false;
  if (size != 0)
    std::memmove(to, source->bytes(from - source->base(), size), size);
  return true;
}

bool Memory::write(uint64_t to, const void *from, uint64_t size) const {
  const std::shared_ptr<Allocation> target = find(to);
  if (!target || !target->contains(to, size))
    return false;
  if (size != 0)
    std::memmove(target->bytes(to - target->base(), size), from, size);
  return true;
}

uint64_t Memory::device_bytes_in_use() const {
  const std::lock_guard lock(mutex_);
  return device_bytes_;
}

std::string Memory::describe_stray(uint64_t address) const {
  if (address < k_page_bytes)
    return address == 0 ? "a null pointer" : count_of(address, "byte") + " from a null pointer";
  if (address >> 32 == k_poison_word)
    return "a pointer that was read from memory that nothing wrote";
  const std::lock_guard lock(mutex_);
  for (const Released &released : released_)
    if (address - released.base < released.size)
      return "offset " + std::to_string(address - released.base) + " of an allocation of " +
             count_of(released.size, "byte") + " that the host has freed";

  const auto after = allocations_.upper_bound(address);
  uint64_t nearest = k_gap_bytes / 2;
  std::string text = "outside all memory that the device can access";
  if (after != allocations_.end() && after->first - address < nearest) {
    nearest = after->first - address;
    text = count_of(nearest, "byte") + " before " + name_of(*after->second);
  }
  if (after != allocations_.begin()) {
    const Allocation &before = *std::prev(after)->second;
    const uint64_t distance = address - before.base() - before.size();
    if (distance < nearest)
      text = count_of(distance, "byte") + " past the end of " + name_of(before);
  }
  return text;
}

std::string describe(const Object &object, uint64_t offset_in_object) {
  const std::string name =
      "'" + demangled(object.name) + "' (" + count_of(object.size, "byte") + ")";
  if (static_cast<int64_t>(offset_in_object) < 0)
    return count_of(-offset_in_object, "byte") + " before " + name;
  if (offset_in_object >= object.size)
    return count_of(offset_in_object - object.size, "byte") + " past the end of " + name;
  return "offset " + std::to_string(offset_in_object) + " of " + name;
}

std::string describe(const Allocation &allocation, uint64_t address) {
  const uint64_t offset = address - allocation.base();
  if (const Object *object = find_object(allocation.request().objects, offset))
    return describe(*object, offset - object->offset);
  return "offset " + std::to_string(offset) + " of " + name_of(allocation);
}

const Object *find_object(const std::vector<Object> &objects, uint64_t offset) {
  const auto after = std::ranges::upper_bound(objects, offset, {}, &Object::offset);
  if (after == objects.begin())
    return nullptr;
  const Object &object = *std::prev(after);
  return offset - object.offset < object.size ? &object : nullptr;
}

const Object *nearest_object(const std::vector<Object> &objects, uint64_t offset) {
  if (objects.empty())
    return nullptr;
  const auto after = std::ranges::upper_bound(objects, offset, {}, &Object::offset);
  if (after == objects.begin() || static_cast<int64_t>(offset) < 0)
    return &objects.front();
  const Object &before = *std::prev(after);
  const uint64_t end = before.offset + before.size;
  return after == objects.end() || offset < end || offset - end < after->offset - offset ? &before
                                                                                         : &*after;
}

} // namespace gridtest::simulator
