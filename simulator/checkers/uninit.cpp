// --check uninit: a read of shared or allocated memory of which no byte has been written, and the
// use of a value that a lane operation took from an inactive lane.
//
// Compilers copy padding and widen loads, so a read with even one written byte passes.
#include "simulator/checkers/checkers.h"
#include "simulator/checkers/shadow.h"

namespace gridtest::simulator {
namespace {

/// Moving a value is not using it.
bool is_copying(const StackTrace &site) {
  std::vector<SourceFrame> frames;
  for (const uint64_t pc : site.pcs)
    site.code->describe(pc, frames);
  return std::ranges::any_of(frames, [](const SourceFrame &frame) {
    return frame.function == "memcpy" || frame.function == "memmove" || frame.function == "realloc";
  });
}

class UninitChecker final : public Observer {
public:
  void launch_started(const Launch & /*launch*/) override {
    shared_.clear();
    seen_.clear();
  }

  void launch_paused() override { std::swap(shared_, paused_shared_); }
  void launch_resumed(const Launch &, std::span<const std::unique_ptr<Block>>) override {
    std::swap(shared_, paused_shared_);
  }

  void block_started(const Block &block) override {
    shared_[block].assign(block.launch().shared_bytes / 8 + 1, 0);
  }

  void allocated(const Warp &, unsigned, uint64_t address, uint64_t size) override {
    heap_.reset(address / 8, (size + 7) / 8);
  }

  void accessed(const Touch &touch) override {
    const bool is_written =
        touch.is_shared() || touch.in_heap ? visit_shadow(touch) : visit_allocation(touch);
    if (!is_written && touch.access.kind != AccessKind::Store && !touch.access.is_guess &&
        seen_.insert(touch.warp.pc(touch.lane)).second)
      report(touch);
  }

  bool tracks_undefined() const override { return true; }

  void used_undefined(const Warp &warp, unsigned lane, uint64_t origin_pc) override {
    if (!seen_.insert(origin_pc).second)
      return;
    const StackTrace use = StackTrace::of(warp, lane);
    StackTrace origin = use;
    origin.pcs[0] = origin_pc;
    Finding finding = finding_at(protocol::FindingKind::Checker, origin,
                                 "Uninitialised value: a shuffle reads a lane that is not active.");
    finding.text += "\nIts result is used at " + use.place() + ".";
    machine().findings.add_grouped("shuffle " + origin.place(), std::move(finding));
  }

private:
  /// These two say whether any of the bytes had been written, and note a write.
  static bool visit_allocation(const Touch &touch) {
    const uint64_t offset = touch.address - touch.allocation->base();
    const bool is_written = !touch.allocation->is_unwritten(offset, touch.access.size);
    if (touch.access.writes())
      touch.allocation->note_written(offset, touch.access.size);
    return is_written;
  }

  bool visit_shadow(const Touch &touch) {
    uint8_t *shared = touch.is_shared() ? shared_[touch.warp.block()].data() : nullptr;
    const uint64_t end = touch.address + touch.access.size;
    bool is_written = false;
    for (uint64_t address = touch.address; address < end; address = (address | 7) + 1) {
      const uint8_t bytes = lowest_lanes(std::min(end, (address | 7) + 1) - address) << address % 8;
      uint8_t *written = shared != nullptr ? &shared[address / 8] : heap_.at(address / 8);
      is_written |= written == nullptr || (*written & bytes) != 0;
      if (written != nullptr && touch.access.writes())
        *written |= bytes;
    }
    return is_written;
  }

  static void report(const Touch &touch) {
    const StackTrace site = StackTrace::of(touch.warp, touch.lane);
    const LineMarks marks = site.code->marks(site.pcs[0]);
    if (is_copying(site) || marks.is_made_up || marks.column == protocol::k_speculative_column)
      return;
    Finding finding = finding_at(protocol::FindingKind::Checker, site,
                                 "Uninitialised " + describe(touch.access) +
                                     ": nothing has written " + describe_place(touch) + ".");
    if (touch.in_heap)
      finding.text += machine().heap.describe(touch.address).history;
    machine().findings.add_grouped("uninit " + site.place(), std::move(finding));
  }

  // A bit for each byte that has been written.
  Shadow<uint8_t> heap_;
  PerBlock<std::vector<uint8_t>> shared_, paused_shared_;

  std::set<uint64_t> seen_;
};

} // namespace

std::shared_ptr<Observer> make_uninit_checker() { return std::make_shared<UninitChecker>(); }

} // namespace gridtest::simulator
