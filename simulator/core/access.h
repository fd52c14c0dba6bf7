// The description of one memory instruction, and the cached translations that make it fast.
#pragma once

#include "gridtest/protocol/facts.h"
#include "simulator/core/memory.h"

#include <cstddef>
#include <cstdint>

namespace gridtest::simulator {

enum class Space : uint8_t { Generic, Global, Shared, Private };

enum class AccessKind : uint8_t { Load, Store, Update };

/// The part that a write plays in an asynchronous copy.
enum class CopyStage : uint8_t {
  None,
  Issued,    ///< Nothing is written yet, but from now on it may be.
  Awaited,   ///< It lands, for the thread that issued it.
  Announced, ///< It lands, for all who wait at the barrier that tracks it.
};

using protocol::Scope;

enum class Strength : uint8_t {
  Plain,
  Volatile,
  Polling, ///< A volatile load by which a thread waits.
  Atomic,
};

/// What the memory model makes of an access or a fence. Execution is sequentially consistent
/// whatever this says; only the checkers read it.
struct Ordering {
  Strength strength = Strength::Plain;
  Scope scope = Scope::Device;
  Scope acquires = Scope::None;
  Scope releases = Scope::None;
  bool is_blind = false; ///< An update whose result is not used.
};

struct Access {
  Space space = Space::Generic;
  AccessKind kind = AccessKind::Load;
  uint8_t size = 4;      ///< Of one lane's access, in bytes.
  uint8_t alignment = 1; ///< A power of two. The target faults on addresses that lack it.
  /// Atomic or volatile, as far as the instruction shows. Every `Update` must set it.
  bool ordered = false;
  /// A load whose value may well go unused, such as the one that begins an update's loop.
  bool is_guess = false;
  CopyStage stage = CopyStage::None;
  Ordering ordering = {};

  bool writes() const { return kind != AccessKind::Load; }
};

/// A range of global memory in which every access is valid, but for the heap's own bounds.
struct Window {
  uint64_t begin = 0;
  uint64_t size = 0;
  std::byte *host = nullptr;
  /// In the heap: for each 8 bytes, how far the live block reaches from there, at most 255.
  const uint8_t *reach = nullptr;
  Allocation *allocation = nullptr;
  bool writable = false;
  bool has_counters = false; ///< For coverage, which nothing is to notice.

  bool covers(uint64_t address, uint64_t bytes) const {
    return address - begin < size && bytes <= size - (address - begin);
  }
  bool is_live(uint64_t address, uint64_t bytes) const {
    const uint64_t offset = address - begin;
    return reach == nullptr || offset % 8 + bytes <= reach[offset / 8];
  }
  bool admits(const Access &access, uint64_t address) const {
    return covers(address, access.size) && (writable || !access.writes()) &&
           is_live(address, access.size);
  }
};

/// A direct-mapped cache of windows.
class Windows {
public:
  Window &slot(uint64_t address) { return slots_[slot_number(address)]; }

  /// Finds the window around an access and caches it. Null if the device has no memory there.
  /// The window holds `address`, but perhaps not all the bytes after it.
  const Window *fill(uint64_t address, uint64_t bytes, unsigned device);

  /// Forgets every window if memory has been released since the last call.
  void refresh();
  void clear();

private:
  static constexpr unsigned k_slots = 256;

  static unsigned slot_number(uint64_t address) {
    return (address >> 12 ^ address >> 20) % k_slots;
  }

  Window slots_[k_slots];
  std::shared_ptr<Allocation> owners_[k_slots]; ///< The host may free what a kernel is using.
  uint64_t generation_ = 0;
};

} // namespace gridtest::simulator
