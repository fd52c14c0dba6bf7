// --check uninit: the use of a value that nothing has defined. See core/undefined.h.
//
// This file knows which bytes of shared and allocated memory are undefined, and words the reports.
// Compilers copy padding and widen loads, so a word with even one written byte counts as defined.
#include "simulator/checkers/checkers.h"
#include "simulator/core/block.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace gridtest::simulator {
namespace {

/// Moving a value is not using it.
bool is_copying(const StackTrace &site) {
  return std::ranges::any_of(site.frames(), [](const SourceFrame &frame) {
    return frame.function == "memcpy" || frame.function == "memmove" || frame.function == "realloc";
  });
}

class UninitChecker final : public Observer {
public:
  bool tracks_undefined() const override { return true; }

  void block_started(const Block &block) override {
    State &state = block.state<State>();
    const Launch &launch = block.launch();
    state.shared.assign(launch.shared_bytes,
                        launch.shared_objects.empty() ? k_unwritten : k_defined);
    state.copied.clear();
    // Nothing reads between objects, but for the rest of one's last word.
    for (const Object &object : launch.shared_objects)
      if (!object.is_drivers)
        std::fill(
            state.shared.data() + object.offset,
            state.shared.data() +
                std::min<uint64_t>((object.offset + object.size + 3) / 4 * 4, launch.shared_bytes),
            k_unwritten);
    state.undefined_shared = std::ranges::count(state.shared, k_unwritten);
  }

  void allocated(const Warp &, unsigned, uint64_t address, uint64_t size) override {
    const std::shared_ptr<Allocation> heap = machine().memory.find(address);
    if (std::exchange(heap_serial_, heap->serial()) != heap->serial())
      heap_written_ = Pages(heap->size() / 8 + 1);
    std::memset(heap_written_.data() + (address - heap->base()) / 8, 0, (size + 7) / 8);
  }

  void accessed(const Touch &touch) override {
    State &state = touch.warp.block().state<State>();
    if (!touch.is_shared() || touch.access.writes() || state.undefined_shared != 0)
      follow(state, touch);
  }

  void used_undefined(const Warp &warp, const Undefined &value) override {
    report_use(warp.block().state<State>(), warp, value, "is used");
  }

private:
  // What a byte of shared memory holds.
  static constexpr uint8_t k_defined = 0, k_unwritten = 1, k_copied = 2;

  /// The first time that an instruction has read unwritten memory.
  struct Read {
    StackTrace site;
    Access access;
    bool is_shared = false;
    uint64_t address = 0;
    bool is_copy = false;
  };

  struct State {
    std::vector<uint8_t> shared;
    size_t undefined_shared = 0;
    llvm::DenseMap<uint32_t, Undefined> copied; ///< Why a word of shared memory is undefined.
    llvm::DenseMap<uint64_t, Read> reads;
    llvm::DenseSet<uint64_t> reported; ///< Where their values came from.
    llvm::DenseSet<std::pair<uint64_t, uint64_t>>
        tried; ///< With each use, which may be suppressed.
  };

  [[gnu::noinline]] void follow(State &state, const Touch &touch) {
    const bool is_store = touch.access.kind == AccessKind::Store;
    const bool stores_undefined = is_store && has_undefined(touch);
    if (stores_undefined && !touch.is_shared())
      check_stored(state, touch);
    const bool is_all_defined = touch.is_shared()
                                    ? state.undefined_shared == 0
                                    : !touch.in_heap && !touch.allocation->knows_written();
    if (is_all_defined && !(stores_undefined && touch.is_shared()))
      return;
    if (touch.is_shared() && !stores_undefined && !std::has_single_bit(touch.lanes) &&
        is_range_defined(state, touch))
      return;
    for (const unsigned lane : each_lane(touch.lanes)) {
      if (!is_store && !touch.access.is_guess)
        load_lane(state, touch, lane);
      if (touch.access.writes())
        store_lane(state, touch, lane, stores_undefined);
    }
  }

  static unsigned words_of(const Access &access) {
    return std::min((access.size + 3U) / 4, k_most_words_moved);
  }

  static bool has_undefined(const Touch &touch) {
    return std::any_of(touch.warp.moved().stored,
                       touch.warp.moved().stored + words_of(touch.access),
                       [&](const Undefined &word) { return (word.lanes & touch.lanes) != 0; });
  }

  static bool is_range_defined(const State &state, const Touch &touch) {
    constexpr uint32_t k_longest = 4096;
    static constexpr uint8_t k_all_defined[k_longest] = {};
    const uint32_t bytes = touch.end - touch.begin;
    return bytes <= k_longest && std::memcmp(&state.shared[touch.begin], k_all_defined, bytes) == 0;
  }

  /// Global memory is where results go, so writing there is a use, but for the copy of an object.
  static void check_stored(State &state, const Touch &touch) {
    for (unsigned word = 0; word < words_of(touch.access); ++word) {
      const Undefined value = touch.warp.moved().stored[word].only(touch.lanes);
      const bool may_be_padding = touch.access.is_guess || value.origin == Origin::Stack;
      if (value.lanes != 0 && (value.is_computed || !may_be_padding))
        report_use(state, touch.warp, value, "is written to global memory");
    }
  }

  uint8_t *heap_bits(const Touch &touch, uint64_t address) const {
    return reinterpret_cast<uint8_t *>(heap_written_.data()) +
           (address - touch.allocation->base()) / 8;
  }

  bool is_undefined(const State &state, const Touch &touch, uint64_t address, unsigned size) const {
    if (touch.is_shared())
      return std::all_of(&state.shared[address], &state.shared[address] + size,
                         [](uint8_t byte) { return byte != k_defined; });
    if (!touch.in_heap)
      return touch.allocation->is_unwritten(address - touch.allocation->base(), size);
    for (const uint64_t end = address + size; address < end; ++address)
      if (touch.allocation->serial() != heap_serial_ ||
          (__atomic_load_n(heap_bits(touch, address), __ATOMIC_RELAXED) >> address % 8 & 1) != 0)
        return false;
    return true;
  }

  void load_lane(State &state, const Touch &touch, unsigned lane) const {
    for (unsigned word = 0; word < words_of(touch.access); ++word) {
      const uint64_t address = touch.address(lane) + uint64_t{4} * word;
      if (is_undefined(state, touch, address, std::min(touch.access.size - 4 * word, 4U)))
          [[unlikely]]
        load_undefined(state, touch, lane, word);
    }
  }

  static void load_undefined(State &state, const Touch &touch, unsigned lane, unsigned word) {
    const uint64_t address = touch.address(lane) + uint64_t{4} * word;
    Undefined value{0, touch.position.pc, Origin::Memory};
    if (touch.is_shared() && state.shared[address] == k_copied) {
      value = state.copied.lookup(address / 4);
    } else {
      const auto [found, is_new] = state.reads.try_emplace(value.pc);
      Read &read = found->second;
      if (is_new || read.site.block != touch.warp.block_position()) {
        const StackTrace site = StackTrace::of(touch.warp, lane);
        read = {site, touch.access, touch.is_shared(), address,
                is_new ? is_copying(site) : read.is_copy};
      }
      if (read.is_copy)
        return;
    }
    value.lanes = lane_bit(lane);
    if (touch.access.kind == AccessKind::Update)
      return report_use(state, touch.warp, value, nullptr);
    touch.warp.moved().loaded[word].add(value);
    touch.warp.moved().has_loaded = true;
  }

  void store_lane(State &state, const Touch &touch, unsigned lane, bool stores_undefined) const {
    const uint64_t begin = touch.address(lane), end = begin + touch.access.size;
    if (touch.is_shared()) {
      for (uint64_t address = begin; address < end; ++address) {
        const Undefined &value =
            touch.warp.moved().stored[(address - begin) / 4 % k_most_words_moved];
        const bool is_copied = stores_undefined && has_lane(value.lanes, lane);
        if (is_copied)
          state.copied[address / 4] = value;
        state.undefined_shared += size_t{is_copied} - size_t{state.shared[address] != k_defined};
        state.shared[address] = is_copied ? k_copied : k_defined;
      }
    } else if (!touch.in_heap) {
      touch.allocation->note_written(begin - touch.allocation->base(), touch.access.size);
    } else if (touch.allocation->serial() == heap_serial_) {
      for (uint64_t address = begin; address < end; address = (address | 7) + 1)
        __atomic_fetch_or(heap_bits(touch, address),
                          lowest_lanes(std::min(end, (address | 7) + 1) - address) << address % 8,
                          __ATOMIC_RELAXED);
    }
  }

  /// `how` is null if the read itself is the use.
  static void report_use(State &state, const Warp &warp, const Undefined &value, const char *how) {
    if (state.reported.contains(value.pc))
      return;
    const StackTrace use = StackTrace::of(warp, first_lane(value.lanes));
    if (!state.tried.insert({value.pc, llvm::hash_combine_range(use.pcs)}).second)
      return;
    StackTrace origin = use;
    origin.pcs[0] = value.pc;
    std::string headline = value.origin == Origin::Shuffle
                               ? "Uninitialised value: a shuffle reads a lane that is not active."
                               : "Uninitialised value: nothing has written this local variable.";
    std::string history;
    if (const auto found = state.reads.find(value.pc);
        value.origin == Origin::Memory && found != state.reads.end()) {
      const Read &read = found->second;
      origin = read.site;
      headline = "Uninitialised " + describe(read.access) + ": nothing has written " +
                 describe_place(warp.launch(), read.is_shared, read.address) + ".";
      if (!read.is_shared && machine().heap.contains(read.address))
        history = machine().heap.describe(read.address).history;
    }
    Finding finding = finding_at(protocol::FindingKind::Checker, origin, headline);
    if (how != nullptr)
      finding.text += "\nThe value " + (how + (" in " + use.describe()));
    finding.text += history;
    if (report({Check::Uninit}, std::move(finding), {origin, use}))
      state.reported.insert(value.pc);
  }

  /// A bit for each byte of the allocation that holds the heap. It changes only while a launch has
  /// no helpers.
  Pages heap_written_;
  uint64_t heap_serial_ = UINT64_MAX;
};

} // namespace

std::shared_ptr<Observer> make_uninit_checker() { return std::make_shared<UninitChecker>(); }

} // namespace gridtest::simulator
