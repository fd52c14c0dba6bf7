// The one address space that all simulated devices share with the host.
//
// Host memory keeps its own addresses. Device memory gets addresses at which the host has nothing,
// far apart and never reused, so a stray or stale pointer hits no allocation, and a host that
// dereferences one crashes as it would beside a discrete GPU.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace gridtest::simulator {

struct StackTrace;

/// Every aligned word that nobody has written holds this. All its bytes, halves, words and pairs of
/// words are NaNs, and unlike -1 it is seldom a program's own value.
inline constexpr uint32_t k_poison_word = 0xffff7fff;

constexpr uint8_t poison_at(uint64_t offset) { return k_poison_word >> offset % 4 * 8 & 0xff; }

/// Fills the bytes from `begin` to `end` of what starts at `base`.
void poison(std::byte *base, uint64_t begin, uint64_t end);

/// A generic address of shared or private memory is one of these plus a 32-bit offset.
inline constexpr uint64_t k_shared_aperture = uint64_t{1} << 48;
inline constexpr uint64_t k_private_aperture = uint64_t{2} << 48;

inline constexpr uint64_t k_all_devices = ~uint64_t{0};

/// What the simulated devices have between them.
inline constexpr uint64_t k_device_memory_bytes = uint64_t{16} << 30;

enum class Placement : uint8_t { Device, Host };

/// A named range of an allocation or of shared memory.
struct Object {
  uint64_t offset = 0;
  uint64_t size = 0;
  std::string name;        ///< A symbol, which reports demangle.
  bool is_drivers = false; ///< Code may rely on what it holds, so that counts as written.
};

struct AllocationRequest {
  uint64_t size = 0;
  Placement placement = Placement::Device;
  std::string name;                 ///< A symbol, if the allocation is one variable.
  bool zeroed = false;              ///< Otherwise it holds poison.
  uint64_t read_only_bytes = 0;     ///< Kernels may not write below this offset. The host may.
  uint64_t devices = k_all_devices; ///< One bit for each device whose kernels may access it.
  std::vector<Object> objects;      ///< Sorted. They name things in reports.
  /// Whether a kernel faults on the writable bytes that lie in none of `objects`.
  bool only_objects = false;
  /// Whether host memory can carry messages while a kernel runs. If not, atomic accesses fault.
  bool coherent = true;
  /// Host memory that kernels use as they do device memory, atomic updates included.
  bool is_managed = false;
  uint64_t alignment = 4096;   ///< Of the base. A power of two, and no less than this.
  void *host_memory = nullptr; ///< The program's own, to be used as it is instead of new memory.
  /// Where the user's code asked for it, if it did. Findings name that line, and the checkers then
  /// watch it wherever it is placed.
  std::shared_ptr<const StackTrace> origin;
};

/// Whether an address is among those of device memory, allocated or not.
bool is_device_address(uint64_t address);

/// Zeroed host memory that costs nothing until it is touched.
class Pages {
public:
  Pages() = default;
  explicit Pages(size_t size, size_t alignment = 64);
  Pages(Pages &&other) noexcept { *this = std::move(other); }
  Pages &operator=(Pages &&other) noexcept;
  ~Pages();

  /// Null if the host had no memory.
  std::byte *data() const { return data_; }

private:
  std::byte *data_ = nullptr;
  std::byte *mapping_ = nullptr; ///< Null if it is from the C library's heap.
  size_t mapped_bytes_ = 0;
};

class Allocation {
public:
  /// Large device allocations are filled with poison in pieces of this size, on first use.
  static constexpr uint64_t k_piece_bytes = uint64_t{1} << 16;

  uint64_t base() const { return base_; }
  uint64_t size() const { return request_.size; }
  const AllocationRequest &request() const { return request_; }
  bool contains(uint64_t address, uint64_t bytes) const {
    return address - base_ < size() && bytes <= size() - (address - base_);
  }
  bool is_visible_to(unsigned device) const { return (devices_.load() >> device & 1) != 0; }

  /// Where the host keeps a range, which must lie inside. Successive ranges are contiguous.
  std::byte *bytes(uint64_t offset, uint64_t count);

  uint64_t serial() const { return serial_; } ///< Allocations are numbered as they are made.

  /// Whether nothing has written any of a range. Known only of an allocation that has an origin and
  /// began as poison. The host's own stores are out of sight, so a byte counts as written if it was
  /// noted or if its word no longer holds poison.
  bool is_unwritten(uint64_t offset, uint64_t count) const;
  bool knows_written() const { return written_.data() != nullptr; }
  void note_written(uint64_t offset, uint64_t count, bool is_written = true) const;

private:
  friend class Memory;

  bool was_noted(uint64_t offset) const;
  /// The first byte of a range that holds poison and was not noted, or else its end.
  uint64_t next_unnoted(uint64_t offset, uint64_t end) const;

  AllocationRequest request_;
  uint64_t base_ = 0;
  uint64_t serial_ = 0;
  std::byte *data_ = nullptr;
  Pages written_; ///< A bit for each byte, or nothing.
  std::atomic<uint64_t> devices_ = 0;
  Pages pages_;
  std::mutex poison_mutex_;
  std::vector<std::atomic<bool>> poisoned_pieces_; ///< Empty if all were filled at once.
};

/// Thread-safe.
class Memory {
public:
  /// Null if the size is zero, there is no room, or `host_memory` overlaps an allocation.
  std::shared_ptr<Allocation> allocate(AllocationRequest request);

  /// False if no allocation starts there.
  bool release(uint64_t base, std::shared_ptr<const StackTrace> site = nullptr);

  /// The allocation that holds this byte, or null.
  std::shared_ptr<Allocation> find(uint64_t address) const;

  /// The same for a whole range.
  std::shared_ptr<Allocation> holder(uint64_t address, uint64_t size) const;

  /// Replaces the set of devices that may access an allocation.
  void set_devices(Allocation &allocation, uint64_t devices);

  // The host's accesses. False, with nothing done, unless one allocation holds the whole range.
  bool read(void *to, uint64_t from, uint64_t size) const;
  bool write(uint64_t to, const void *from, uint64_t size) const;
  bool copy(uint64_t to, uint64_t from, uint64_t size) const; ///< What was unwritten stays so.
  /// Writes `count` times the lowest `unit` bytes of `value`.
  bool fill(uint64_t to, uint32_t value, unsigned unit, uint64_t count) const;

  uint64_t next_serial() const;
  /// Those that have an origin and own their memory.
  std::vector<std::shared_ptr<Allocation>> users_allocations_since(uint64_t serial) const;

  uint64_t device_bytes_in_use() const;

  /// Changes whenever an address that was valid may have ceased to be.
  uint64_t generation() const { return generation_.load(std::memory_order_acquire); }

  void invalidate_windows() { ++generation_; }

  /// Words where an address that no allocation holds is: "4 bytes past the end of ...".
  std::string describe_stray(uint64_t address) const;
  /// The same if it was freed of late. Otherwise an empty string.
  std::string describe_freed(uint64_t address) const;

private:
  struct Released {
    uint64_t base;
    uint64_t size;
    std::shared_ptr<const StackTrace> origin, site;
  };

  bool overlaps(uint64_t address, uint64_t size) const;

  mutable std::mutex mutex_;
  std::map<uint64_t, std::shared_ptr<Allocation>> allocations_;
  std::deque<Released> released_;
  uint64_t device_addresses_used_ = 0;
  uint64_t device_bytes_ = 0;
  uint64_t next_serial_ = 0;
  std::atomic<uint64_t> generation_ = 0;
};

/// Words a place: "offset 8 of 'table' (64 bytes)".
std::string describe(const Object &object, uint64_t offset_in_object);
std::string describe(const Allocation &allocation, uint64_t address);

/// The object that holds an offset, or null. `objects` are sorted.
const Object *find_object(const std::vector<Object> &objects, uint64_t offset);

/// The same, or else the closest one. Null if there are none.
const Object *nearest_object(const std::vector<Object> &objects, uint64_t offset);

// A kernel's loads and stores of unsigned integers. The host and other simulated blocks may use the
// same bytes meanwhile, so aligned accesses are real atomics.

template <typename T> T load(const std::byte *place) {
  if (reinterpret_cast<uintptr_t>(place) % sizeof(T) == 0) [[likely]]
    return __atomic_load_n(reinterpret_cast<const T *>(place), __ATOMIC_ACQUIRE);
  T value;
  std::memcpy(&value, place, sizeof(T));
  return value;
}

template <typename T> void store(std::byte *place, T value) {
  if (reinterpret_cast<uintptr_t>(place) % sizeof(T) == 0) [[likely]]
    __atomic_store_n(reinterpret_cast<T *>(place), value, __ATOMIC_RELEASE);
  else
    std::memcpy(place, &value, sizeof(T));
}

/// Replaces an aligned value by `change(old)` and returns the old one.
template <typename T, typename Change> T update(std::byte *place, Change change) {
  T *word = reinterpret_cast<T *>(place);
  T old = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(word, &old, static_cast<T>(change(old)), true,
                                      __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)) {
  }
  return old;
}

} // namespace gridtest::simulator
