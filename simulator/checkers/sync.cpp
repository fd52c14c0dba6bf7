// --check sync: a barrier that opens without some of the block's threads, or that they reach at
// different lines.
//
// Hardware stops counting threads that have ended. In lockstep it also counts a warp as a whole,
// though some of its lanes have gone another way.
#include "simulator/checkers/checkers.h"
#include "simulator/core/block.h"

namespace gridtest::simulator {
namespace {

class SyncChecker final : public Observer {
public:
  bool watches_accesses(const Launch &) const override { return false; }

  void block_started(const Block &block) override {
    for (Meeting &meeting : block.state<State>().meetings)
      meeting.pcs.clear();
  }

  void arrived(const Warp &warp, LaneMask lanes, const Arrival &arrival) override {
    const LaneMask active = lanes & ~arrival.masked_off;
    if (arrival.masked_off != 0 && active != 0)
      report_absent(warp, first_lane(active), warp.thread_number(first_lane(arrival.masked_off)),
                    "has returned or gone another way");
    if (arrival.is_aligned && arrival.threads == 0 && active != 0)
      compare_places(warp, first_lane(active), arrival.barrier);
  }

  void barrier_opens(const Block &block, unsigned barrier, bool whole_block) override {
    block.state<State>().meetings[barrier].pcs.clear();
    if (!whole_block || block.live_threads() == block.threads())
      return;
    unsigned gone = 0;
    while (block.retired(gone) == 0)
      ++gone;
    for (unsigned index = 0; index < block.warp_count(); ++index)
      if (const LaneMask lanes = block.arrivals(index, barrier); lanes != 0)
        return report_absent(block.warp(index), first_lane(lanes),
                             block.warp(gone).thread_number(first_lane(block.retired(gone))),
                             "has returned");
  }

private:
  /// The first arrival at a barrier that has yet to open.
  struct Meeting {
    std::vector<uint64_t> pcs;
    unsigned thread = 0;
  };

  struct State {
    Meeting meetings[k_barriers];
    std::vector<uint64_t> pcs;
    std::set<std::pair<std::vector<uint64_t>, std::vector<uint64_t>>> examined;
  };

  /// The compiler may have made several instructions of one barrier.
  static bool differ_in_source(const StackTrace &a, const StackTrace &b) {
    const std::vector<SourceFrame> ours = a.frames(), theirs = b.frames();
    const auto [our, their] =
        std::mismatch(ours.rbegin(), ours.rend(), theirs.rbegin(), theirs.rend(),
                      [](const SourceFrame &one, const SourceFrame &other) {
                        return one.line == other.line && one.file == other.file;
                      });
    return our != ours.rend() && their != theirs.rend() && our->line != 0 && their->line != 0;
  }

  static void compare_places(const Warp &warp, unsigned lane, unsigned barrier) {
    State &state = warp.block().state<State>();
    Meeting &first = state.meetings[barrier];
    state.pcs.assign(1, warp.pc(lane));
    warp.callers(lane, state.pcs);
    if (first.pcs.empty()) {
      first.pcs = state.pcs;
      first.thread = warp.thread_number(lane);
    }
    if (first.pcs == state.pcs || !state.examined.emplace(first.pcs, state.pcs).second)
      return;
    const StackTrace site = StackTrace::of(warp, lane);
    const StackTrace other{site.code, site.block, warp.block_threads().position_of(first.thread),
                           first.pcs};
    if (!differ_in_source(site, other))
      return;
    Finding finding =
        finding_at(protocol::FindingKind::Checker, site,
                   "Divergent barrier: the threads of a block wait at different ones.");
    finding.text += "\nThe other is in " + other.describe();
    report({Check::Sync}, std::move(finding), {site, other});
  }

  static void report_absent(const Warp &warp, unsigned lane, unsigned absent_thread,
                            const char *reason) {
    const StackTrace site = StackTrace::of(warp, lane);
    if (warp.block().state<State>().examined.emplace(site.pcs, std::vector<uint64_t>()).second)
      report({Check::Sync},
             finding_at(protocol::FindingKind::Checker, site,
                        "Incomplete barrier: thread " +
                            to_string(warp.block_threads().position_of(absent_thread)) +
                            " never reaches it, because it " + reason + "."),
             {site});
  }
};

} // namespace

std::shared_ptr<Observer> make_sync_checker() { return std::make_shared<SyncChecker>(); }

} // namespace gridtest::simulator
