// A warp: what an instruction set implements, and all that the core does for it.
//
// An instruction set derives from `Warp`, keeps its registers there and runs instructions in `run`.
// The services that return null or false have set `interruption()`: the instruction must then have
// no effect, keep its pc, and `run` must return that value. It may be run again later.
#pragma once

#include "simulator/core/access.h"
#include "simulator/core/lanes.h"
#include "simulator/core/launch.h"
#include "simulator/core/runs.h"
#include "simulator/core/undefined.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gridtest::simulator {

class Block;
struct StackTrace;
struct Touch;

/// Why `Warp::run` returned.
enum class Stop : uint8_t {
  Preempted, ///< The budget is spent.
  Sleeping,  ///< It has executed a sleep instruction, so it is probably waiting for somebody.
  Blocked,   ///< No lane can go on until a barrier opens; also when every lane has retired.
  Deferred,  ///< From `interruption()`: the instruction must wait for its block's turn.
  Failed,    ///< From `interruption()`: the launch is over.
};

inline constexpr unsigned k_barriers = 16;

struct Arrival {
  unsigned barrier = 0;
  unsigned threads = 0; ///< How many it waits for. Zero: all of the block that have not retired.
  bool waits = true;
  bool is_aligned = true;  ///< Whether all threads must arrive by the same instruction.
  LaneMask votes = 0;      ///< The arriving lanes whose predicate is true, for a reduction.
  LaneMask masked_off = 0; ///< In lockstep: the arriving lanes that are not executing.
};

struct BarrierResult {
  unsigned arrived;
  unsigned votes;
};

/// Words an access: "write of 4 bytes".
std::string describe(const Access &access);

/// The device heap's no-op functions; see protocol/simulator.h.
enum class Note : uint8_t { Heap, Allocated, Freed };

/// The note that a function of this name makes, if any.
std::optional<Note> note_named(std::string_view symbol);

/// Shared memory as the fast paths see it.
struct SharedView {
  std::byte *bytes = nullptr;
  uint32_t size = 0;
  /// For each 16 bytes, the offset at which the object there ends; 0 between objects.
  const uint32_t *ends = nullptr;

  bool admits(uint64_t offset, unsigned count) const {
    return offset < size && offset + count <= ends[offset / 16];
  }
};

/// The last few words of host memory that a warp has polled, and what they held.
struct Polls {
  static constexpr unsigned k_kept = 4;

  const std::byte *places[k_kept] = {};
  uint32_t values[k_kept] = {};
  uint64_t count = 0;

  void add(const std::byte *place);
  bool has_changed() const;
};

/// An instruction, and a digest of the calls that led to it.
struct Position {
  uint64_t pc;
  uint64_t calls;

  uint64_t digest() const {
    const uint64_t mixed = (calls ^ pc) * 0x9e3779b97f4a7c15;
    return mixed ^ mixed >> 29;
  }
};

/// Why an access is not valid.
struct Refusal {
  Termination ending;
  std::string where;
  std::string details = {};
};

class Warp {
public:
  virtual ~Warp() = default;

  // What an instruction set implements.

  /// Sets up the registers for a new block. Registers that nothing sets should hold poison.
  virtual void start() = 0;

  /// Runs about `budget` instructions, and reports them to `count`.
  virtual Stop run(uint32_t budget) = 0;

  /// The instruction that a lane is executing, or else the barrier at which it waits, or else the
  /// one that it executes next.
  virtual uint64_t pc(unsigned lane) const = 0;

  /// Of a lane that accesses memory. It is asked at every checked access, so it should be quick.
  virtual Position position(unsigned lane) const = 0;

  /// Appends the call instructions that led there, innermost first.
  virtual void callers(unsigned lane, std::vector<uint64_t> &pcs) const = 0;

  /// Within `locate` for a store: the bytes that a lane is about to write, and perhaps a few more.
  virtual void stored_bytes(unsigned lane, std::span<std::byte, 64> bytes) const = 0;

  /// Lanes have left `waiting()`. May be called from within `arrive` and `retire`.
  virtual void released(LaneMask /*lanes*/, BarrierResult /*result*/) {}

  // Where the warp is. Valid from `start` on.

  const Launch &launch() const { return *launch_; }
  const Block &block() const { return *block_; }
  Dim3 block_position() const;
  Dim3 block_threads() const;
  unsigned index() const { return index_; } ///< In its block.
  unsigned thread_number(unsigned lane) const { return index_ * lanes_ + lane; }
  Dim3 thread_position(unsigned lane) const {
    return block_threads().position_of(thread_number(lane));
  }
  LaneMask live() const { return live_; }       ///< Lanes that exist and have not retired.
  LaneMask waiting() const { return waiting_; } ///< Lanes that are held by a barrier.

  // Memory. Shared and private addresses are offsets. Use `load`, `store` and `update` on results.

  /// Checks one lane's access, and says where the host keeps the bytes.
  [[gnu::always_inline]] std::byte *locate(const Access &access, unsigned lane, uint64_t address) {
    std::byte *place = try_locate(access, lane, address);
    return place != nullptr ? place : locate_slowly(access, lane, address);
  }

  /// Only the inline part of that. Null means nothing but that `locate` must be asked.
  [[gnu::always_inline]] std::byte *try_locate(const Access &access, unsigned lane,
                                               uint64_t address) {
    std::byte *place = locate_quickly(access, lane, address);
    if (place != nullptr) [[likely]]
      bytes_moved_[access.writes()] += access.size;
    return place;
  }

  /// The same for all lanes, of an access to shared or global memory that is not ordered.
  /// `access` has what is constant of it, and `whole` is for the checkers.
  template <size_t Lanes>
  [[gnu::always_inline]] bool try_locate(const Access &access, const Access &whole,
                                         Runs<Lanes> &runs) {
    const uint64_t run_bytes = (k_run_lanes - 1) * runs.stride + access.size;
    uint64_t bits = runs.stride, low = UINT64_MAX, high = 0;
    for (const uint64_t address : runs.addresses) {
      bits |= address;
      low = std::min(low, address);
      high = std::max(high, address);
    }
    if (seeded_ || runs.stride > k_longest_stride || (bits & (access.alignment - 1U)) != 0)
      return false;
    uint64_t offset = low;
    const Space space = resolve(access.space, offset);
    if (space == Space::Private ||
        (space == Space::Shared &&
         (high - low >= shared_.size || !shared_.admits(offset, high - low + run_bytes))))
      return false;
#pragma clang loop unroll(full)
    for (size_t run = 0; run < runs.k_count; ++run) {
      const uint64_t address = runs.addresses[run];
      if (space == Space::Shared) {
        runs.places[run] = shared_.bytes + offset + (address - low);
        continue;
      }
      const Window &window = windows_->slot(address);
      if (!window.covers(address, run_bytes) || (!window.writable && access.writes()) ||
          !window.is_live(address, run_bytes))
        return false;
      runs.places[run] = window.host + (address - window.begin);
    }
    if (is_checked_) [[unlikely]] {
      const Runs<Lanes> copy = runs; // The original can then stay in the host's registers.
      if (!show_runs(whole, copy.stride, copy.addresses, copy.places, low, high + run_bytes))
        return false;
    }
    bytes_moved_[access.writes()] += access.size * Lanes;
    return true;
  }

  // The same in three parts, for a load from within one range of shared memory.
  std::byte *try_shared(uint64_t offset, unsigned span) const {
    return !seeded_ && shared_.admits(offset, span) ? shared_.bytes + offset : nullptr;
  }
  /// To the checkers. False, with no effect, if they must see it lane by lane.
  bool show_runs(const Access &access, uint64_t stride, const uint64_t *addresses,
                 std::byte *const *places, uint64_t begin, uint64_t end) const;
  void count_loaded(unsigned bytes) { bytes_moved_[0] += bytes; }

  /// `locate` for several lanes. Both arrays have `launch().lanes` elements, indexed by lane; the
  /// places of other lanes become meaningless. Places are valid until the next call.
  bool locate(const Access &access, LaneMask lanes, const uint64_t *addresses, std::byte **places);

  /// A bit for each byte of a range in shared or global memory that lies in some object.
  uint64_t valid_bytes(Space space, uint64_t address, unsigned size);

  /// Makes the first `bytes` of each lane's private memory usable, or reports a stack overflow.
  /// `locate` does this by itself. `beyond_limit` is for stack that a driver would have added.
  bool reserve_private(unsigned lane, uint64_t bytes, bool beyond_limit = false) {
    return bytes <= private_reserved_ || grow_private(lane, bytes, beyond_limit);
  }

  /// A lane's private memory, unchecked and unobserved. It moves when more is reserved.
  std::byte *private_memory(unsigned lane) { return private_.data() + lane * private_stride_; }

  // Synchronisation.

  /// Lanes reach a barrier. If they wait they join `waiting()`, and leave it when it opens, which
  /// may be at once. A warp in lockstep arrives with all of `live()`.
  void arrive(LaneMask lanes, const Arrival &arrival);

  /// Lanes end. Barriers stop waiting for them.
  void retire(LaneMask lanes);

  /// Tells the checkers that independent lanes have waited for each other.
  void synchronized(LaneMask lanes);
  void fenced(LaneMask lanes, Ordering fence);

  // Everything else.

  /// Before anything whose order among blocks matters.
  bool take_turn();

  /// One lane calls a note function with these first two arguments.
  bool note(Note note, unsigned lane, uint64_t first, uint64_t second);

  /// Ends the launch, with a finding made of `what`, the thread and its call stack.
  /// Returns `Stop::Failed`. For `Termination::Unsupported`, `what` names the instruction.
  Stop fail(Termination ending, unsigned lane, std::string what);

  /// Whether this slice has made an ordered read of host memory.
  bool has_polled_host() const { return polls_.count != 0; }

  Stop interruption() const { return interruption_; }

  void count(uint64_t warp_instructions, uint64_t thread_instructions) {
    warp_instructions_ += warp_instructions;
    thread_instructions_ += thread_instructions;
  }

  /// A clock for the program to read: repeatable, increasing, and no measure of any GPU.
  uint64_t clock();

  /// Whether --schedule-seed is in force, and if so a choice from [0, count). Otherwise 0.
  bool is_seeded() const { return seeded_; }
  unsigned choose(unsigned count);

  // For the checkers.

  /// Whether any is watching. If so the instruction set applies the image's facts.
  bool is_checked() const { return is_checked_; }

  /// A lane is about to access a local variable at an offset that the fact's bounds do not allow.
  void left_local(unsigned lane, int32_t offset, const protocol::Fact &fact);

  /// Whether the instruction set should follow undefined values, and call `used_undefined` when one
  /// decides a branch or forms an address.
  bool tracks_undefined() const { return tracks_undefined_; }
  void used_undefined(const Undefined &value);

  /// What is undefined of the words that an access moves. Before a store the instruction set fills
  /// in `stored`, and after a load it reads `loaded`; it clears both.
  struct Moved {
    Undefined loaded[k_most_words_moved];
    Undefined stored[k_most_words_moved];
    bool has_loaded = false; ///< Whether `loaded` has any.
  };
  Moved &moved() const { return moved_; }

  /// Does for `moved()` what an access to the stack does. `offsets` is indexed by lane.
  void move_on_stack(const Access &access, LaneMask lanes, const uint64_t *offsets);
  UndefinedStack &undefined_stack() { return undefined_stack_; }

private:
  friend class Block;

  [[gnu::always_inline]] std::byte *locate_quickly(const Access &access, unsigned lane,
                                                   uint64_t address) {
    if ((address & (access.alignment - 1U)) != 0)
      return nullptr;
    const Space space = resolve(access.space, address);
    if (space == Space::Private)
      return address < private_reserved_ && address + access.size <= private_reserved_
                 ? private_memory(lane) + address
                 : nullptr;
    if (observed_ || access.ordered)
      return nullptr;
    if (space == Space::Shared)
      return shared_.admits(address, access.size) ? shared_.bytes + address : nullptr;
    const Window &window = windows_->slot(address);
    return window.admits(access, address) ? window.host + (address - window.begin) : nullptr;
  }

  /// Turns a generic address into one of its own space.
  static Space resolve(Space space, uint64_t &address) {
    if (space != Space::Generic)
      return space;
    const uint64_t aperture = address & ~uint64_t{0xffffffff};
    if (aperture != k_shared_aperture && aperture != k_private_aperture)
      return Space::Global;
    address -= aperture;
    return aperture == k_shared_aperture ? Space::Shared : Space::Private;
  }

  std::byte *locate_slowly(const Access &access, unsigned lane, uint64_t address);
  void show(const Touch &touch) const;
  void show(const Access &access, unsigned lane, uint64_t address, std::byte *place,
            const Window *window) const;
  bool yields_before_store(const Access &access, unsigned lane);
  std::byte *locate_shared(const Access &access, unsigned lane, uint64_t offset);
  std::byte *locate_global(const Access &access, unsigned lane, uint64_t address);
  std::byte *locate_widened(Space space, const Access &access, unsigned lane, uint64_t address);
  bool settle_widened(unsigned lane = k_max_lanes, uint64_t address = 0);
  Refusal explain_refusal(Space space, const Access &access, uint64_t address);
  static bool is_one_global_address(const Access &access, LaneMask lanes,
                                    const uint64_t *addresses);
  bool locate_together(const Access &access, LaneMask lanes, const uint64_t *addresses,
                       std::byte **places);
  std::byte *refuse(const StackTrace &site, const Access &access, uint64_t address,
                    const Refusal &refusal);
  bool grow_private(unsigned lane, uint64_t bytes, bool beyond_limit);
  std::byte *drop_store(const Access &access, unsigned lane, uint64_t address);

  const Launch *launch_ = nullptr;
  Block *block_ = nullptr;
  Windows *windows_ = nullptr;
  SharedView shared_;
  std::vector<std::byte> private_;
  size_t private_stride_ = 0;
  uint64_t private_reserved_ = 0;
  LaneMask present_ = 0;
  LaneMask live_ = 0;
  LaneMask waiting_ = 0;
  LaneMask arrived_at_[k_barriers] = {};
  LaneMask held_by_[k_barriers] = {};
  uint64_t last_store_pc_ = 0;
  Polls polls_;
  bool has_posted_ = false; ///< Whether it has written host memory since it last awaited a reply.
  uint64_t bytes_moved_[2] = {}; ///< Loaded, stored.
  uint64_t warp_instructions_ = 0;
  uint64_t thread_instructions_ = 0;
  unsigned index_ = 0;
  unsigned lanes_ = 0;
  Stop interruption_ = Stop::Failed;
  bool runnable_ = false;
  bool observed_ = false;
  bool seeded_ = false;
  bool is_checked_ = false;
  bool tracks_undefined_ = false;
  mutable Moved moved_;
  UndefinedStack undefined_stack_;
};

} // namespace gridtest::simulator
