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

std::string made_at(const char *verb, const std::shared_ptr<const StackTrace> &site) {
  const SourceFrame frame = site ? site->blamed_frame() : SourceFrame{};
  return frame.function.empty() ? "" : verb + ((frame.line != 0 ? " at " : " in ") + site->place());
}

bool is_heap_block(const std::shared_ptr<const StackTrace> &origin) {
  return origin && !origin->code->is_host();
}

std::string name_of(const Allocation &allocation) {
  const AllocationRequest &request = allocation.request();
  if (!request.name.empty())
    return "'" + demangled(request.name) + "' (" + count_of(request.size, "byte") + ")";
  if (is_heap_block(request.origin))
    return "a heap block of " + count_of(request.size, "byte") + made_at(" made", request.origin);
  return std::string(request.is_managed                     ? "a managed"
                     : request.placement == Placement::Host ? "a host"
                                                            : "a device") +
         " allocation of " + count_of(request.size, "byte") + made_at(" made", request.origin);
}

} // namespace

void poison(std::byte *base, uint64_t begin, uint64_t end) {
  for (; begin < end && begin % 4 != 0; ++begin)
    base[begin] = std::byte{poison_at(begin)};
  constexpr uint32_t k_words[] = {k_poison_word, k_poison_word, k_poison_word, k_poison_word};
  for (; begin + sizeof k_words <= end; begin += sizeof k_words)
    std::memcpy(base + begin, k_words, sizeof k_words);
  for (; begin + 4 <= end; begin += 4)
    std::memcpy(base + begin, &k_poison_word, 4);
  for (; begin < end; ++begin)
    base[begin] = std::byte{poison_at(begin)};
}

bool is_device_address(uint64_t address) {
  return address - k_first_device_address < k_device_address_bytes;
}

Pages::Pages(size_t size, size_t alignment) {
  if (size < k_smallest_mapping && alignment <= k_page_bytes) {
    data_ = static_cast<std::byte *>(std::aligned_alloc(alignment, round_up(size, alignment)));
    if (data_ != nullptr)
      std::memset(data_, 0, size);
    return;
  }
  mapped_bytes_ = size + (alignment > k_page_bytes ? alignment : 0);
  void *mapping = mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED)
    return;
  mapping_ = static_cast<std::byte *>(mapping);
  data_ = mapping_ + -reinterpret_cast<uintptr_t>(mapping) % alignment;
}

Pages &Pages::operator=(Pages &&other) noexcept {
  std::swap(data_, other.data_);
  std::swap(mapping_, other.mapping_);
  std::swap(mapped_bytes_, other.mapped_bytes_);
  return *this;
}

Pages::~Pages() {
  if (mapping_ == nullptr)
    std::free(data_);
  else
    munmap(mapping_, mapped_bytes_);
}

std::byte *Allocation::bytes(uint64_t offset, uint64_t count) {
  if (poisoned_pieces_.empty())
    return data_ + offset;
  for (uint64_t piece = offset / k_piece_bytes; piece * k_piece_bytes < offset + count; ++piece) {
    if (poisoned_pieces_[piece].load(std::memory_order_acquire))
      continue;
    const std::lock_guard lock(poison_mutex_);
    const uint64_t begin = piece * k_piece_bytes;
    if (!poisoned_pieces_[piece])
      poison(data_, begin, std::min(begin + k_piece_bytes, size()));
    poisoned_pieces_[piece] = true;
  }
  return data_ + offset;
}

bool Allocation::was_noted(uint64_t offset) const {
  return (load<uint8_t>(written_.data() + offset / 8) >> offset % 8 & 1) != 0;
}

uint64_t Allocation::next_unnoted(uint64_t offset, uint64_t end) const {
  if (written_.data() == nullptr)
    return end;
  for (; offset < end; ++offset) {
    while (offset % 64 == 0 && offset + 64 < end &&
           load<uint64_t>(written_.data() + offset / 8) == UINT64_MAX)
      offset += 64;
    if (load<uint8_t>(data_ + offset) == poison_at(offset) && !was_noted(offset))
      break;
  }
  return offset;
}

bool Allocation::is_unwritten(uint64_t offset, uint64_t count) const {
  if (written_.data() == nullptr)
    return false;
  for (uint64_t byte = offset; byte < offset + count; ++byte)
    if (was_noted(byte))
      return false;
  for (uint64_t byte = offset / 4 * 4; byte < std::min(round_up(offset + count, 4), size()); ++byte)
    if (load<uint8_t>(data_ + byte) != poison_at(byte) && !was_noted(byte))
      return false;
  return true;
}

void Allocation::note_written(uint64_t offset, uint64_t count, bool is_written) const {
  for (const uint64_t end = offset + count; written_.data() != nullptr && offset < end;) {
    auto *bits = reinterpret_cast<uint8_t *>(written_.data() + offset / 8);
    const uint64_t whole = offset % 8 == 0 ? (end - offset) / 8 : 0;
    const uint64_t step = whole != 0 ? 8 * whole : std::min(end - offset, 8 - offset % 8);
    if (whole != 0)
      std::memset(bits, is_written ? 0xff : 0, whole);
    else if (const uint8_t mask = ((1U << step) - 1) << offset % 8; is_written)
      __atomic_fetch_or(bits, mask, __ATOMIC_RELAXED);
    else
      __atomic_fetch_and(bits, ~mask, __ATOMIC_RELAXED);
    offset += step;
  }
}

bool Memory::overlaps(uint64_t address, uint64_t size) const {
  const auto after = allocations_.lower_bound(address + size);
  return after != allocations_.begin() &&
         std::prev(after)->first + std::prev(after)->second->size() > address;
}

std::shared_ptr<Allocation> Memory::allocate(AllocationRequest request) {
  const uint64_t size = request.size;
  const bool on_device = request.placement == Placement::Device;
  const bool is_poison = !request.zeroed && request.host_memory == nullptr;
  const std::lock_guard lock(mutex_);
  if (size == 0 || size > k_device_memory_bytes - (on_device ? device_bytes_ : 0) ||
      device_addresses_used_ > k_device_address_bytes ||
      (request.host_memory != nullptr &&
       overlaps(reinterpret_cast<uintptr_t>(request.host_memory), size)))
    return nullptr;

  auto allocation = std::make_shared<Allocation>();
  allocation->data_ = static_cast<std::byte *>(request.host_memory);
  if (request.host_memory == nullptr) {
    // The spare bytes keep the end of one host allocation from being near the start of the next.
    allocation->pages_ = on_device ? Pages(size) : Pages(size + k_page_bytes, request.alignment);
    allocation->data_ = allocation->pages_.data();
  }
  if (allocation->data_ == nullptr)
    return nullptr;
  if (is_poison && request.origin)
    allocation->written_ = Pages(size / 8 + 1);
  if (is_poison && on_device && size > Allocation::k_piece_bytes)
    allocation->poisoned_pieces_ = std::vector<std::atomic<bool>>(
        round_up(size, Allocation::k_piece_bytes) / Allocation::k_piece_bytes);
  else if (is_poison)
    poison(allocation->data_, 0, size);

  if (on_device) {
    device_addresses_used_ = round_up(device_addresses_used_, request.alignment);
    allocation->base_ = k_first_device_address + device_addresses_used_;
    device_addresses_used_ += round_up(size, k_page_bytes) + k_gap_bytes;
    device_bytes_ += size;
  } else {
    allocation->base_ = reinterpret_cast<uintptr_t>(allocation->data_);
  }
  allocation->serial_ = next_serial_++;
  allocation->devices_ = request.devices;
  allocation->request_ = std::move(request);
  allocations_[allocation->base_] = allocation;
  return allocation;
}

bool Memory::release(uint64_t base, std::shared_ptr<const StackTrace> site) {
  const std::lock_guard lock(mutex_);
  const auto found = allocations_.find(base);
  if (found == allocations_.end())
    return false;
  const AllocationRequest &request = found->second->request();
  if (request.placement == Placement::Device)
    device_bytes_ -= request.size;
  released_.push_front({base, request.size, request.origin, std::move(site)});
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

std::shared_ptr<Allocation> Memory::holder(uint64_t address, uint64_t size) const {
  std::shared_ptr<Allocation> allocation = find(address);
  return allocation && allocation->contains(address, size) ? allocation : nullptr;
}

bool Memory::read(void *to, uint64_t from, uint64_t size) const {
  const std::shared_ptr<Allocation> source = holder(from, size);
  if (source && size != 0)
    std::memmove(to, source->bytes(from - source->base(), size), size);
  return source != nullptr;
}

bool Memory::write(uint64_t to, const void *from, uint64_t size) const {
  const std::shared_ptr<Allocation> target = holder(to, size);
  if (target && size != 0) {
    std::memmove(target->bytes(to - target->base(), size), from, size);
    target->note_written(to - target->base(), size);
  }
  return target != nullptr;
}

bool Memory::copy(uint64_t to, uint64_t from, uint64_t size) const {
  const std::shared_ptr<Allocation> source = holder(from, size), target = holder(to, size);
  if (!source || !target)
    return false;
  const uint64_t first = from - source->base();
  const auto *bytes = reinterpret_cast<const char *>(source->bytes(first, size));
  // The host may have stored a byte that looks like poison, so only device memory can tell.
  std::vector<std::pair<uint64_t, uint64_t>> unwritten;
  const uint64_t watched =
      source->request().placement == Placement::Device && target->written_.data() != nullptr ? size
                                                                                             : 0;
  for (size_t at = 0; (at = source->next_unnoted(first + at, first + watched) - first) < watched;
       ++at)
    if (!source->is_unwritten(first + at, 1))
      continue;
    else if (!unwritten.empty() && unwritten.back().second == at)
      ++unwritten.back().second;
    else
      unwritten.emplace_back(at, at + 1);
  write(to, bytes, size);
  for (const auto &[begin, end] : unwritten)
    target->note_written(to - target->base() + begin, end - begin, false);
  return true;
}

bool Memory::fill(uint64_t to, uint32_t value, unsigned unit, uint64_t count) const {
  const std::shared_ptr<Allocation> target =
      count <= UINT64_MAX / unit ? holder(to, unit * count) : nullptr;
  if (!target)
    return false;
  std::byte *bytes = target->bytes(to - target->base(), unit * count);
  const uint64_t size = unit * count;
  std::memcpy(bytes, &value, std::min<uint64_t>(unit, size));
  for (uint64_t filled = unit; filled < size; filled *= 2)
    std::memcpy(bytes + filled, bytes, std::min(filled, size - filled));
  target->note_written(to - target->base(), size);
  return true;
}

uint64_t Memory::next_serial() const {
  const std::lock_guard lock(mutex_);
  return next_serial_;
}

std::vector<std::shared_ptr<Allocation>> Memory::users_allocations_since(uint64_t serial) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Allocation>> found;
  if (serial == next_serial_)
    return found;
  for (const auto &[base, allocation] : allocations_)
    if (const AllocationRequest &request = allocation->request();
        allocation->serial() >= serial && request.origin && request.host_memory == nullptr)
      found.push_back(allocation);
  return found;
}

uint64_t Memory::device_bytes_in_use() const {
  const std::lock_guard lock(mutex_);
  return device_bytes_;
}

std::string Memory::describe_freed(uint64_t address) const {
  const std::lock_guard lock(mutex_);
  for (const Released &released : released_) {
    if (address - released.base >= released.size)
      continue;
    const std::string freed = made_at(", which was freed", released.site);
    return "offset " + std::to_string(address - released.base) +
           (is_heap_block(released.origin) ? " of a freed heap block of "
                                           : " of an allocation of ") +
           count_of(released.size, "byte") + made_at(" made", released.origin) +
           (!freed.empty() || is_heap_block(released.origin) ? freed : " that has been freed");
  }
  return "";
}

std::string Memory::describe_stray(uint64_t address) const {
  if (address < k_page_bytes)
    return address == 0 ? "a null pointer" : count_of(address, "byte") + " from a null pointer";
  if (address >> 32 == k_poison_word)
    return "a pointer that was read from memory that nothing wrote";
  if (std::string freed = describe_freed(address); !freed.empty())
    return freed;

  const std::lock_guard lock(mutex_);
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
