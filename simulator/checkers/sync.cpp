// --check sync: a barrier that opens without some of the block's threads.
//
// Hardware stops counting threads that have ended. In lockstep it also counts a warp as a whole,
// though some of its lanes have gone another way.
#include "simulator/checkers/checkers.h"
#include "simulator/core/block.h"

namespace gridtest::simulator {
namespace {

class SyncChecker final : public Observer {
public:
  void launch_started(const Launch & /*launch*/) override { seen_.clear(); }

  void arrived(const Warp &warp, LaneMask lanes, const Arrival &arrival) override {
    const LaneMask active = lanes & ~arrival.masked_off;
    if (arrival.masked_off != 0 && active != 0)
      report(warp, first_lane(active), warp.thread_number(first_lane(arrival.masked_off)),
             "has returned or gone another way");
  }

  void barrier_opens(const Block &block, unsigned barrier, bool whole_block) override {
    if (!whole_block || block.live_threads() == block.threads())
      return;
    unsigned gone = 0;
    while (block.retired(gone) == 0)
      ++gone;
    for (unsigned index = 0; index < block.warp_count(); ++index)
      if (const LaneMask lanes = block.arrivals(index, barrier); lanes != 0)
        return report(block.warp(index), first_lane(lanes),
                      block.warp(gone).thread_number(first_lane(block.retired(gone))),
                      "has returned");
  }

private:
  void report(const Warp &warp, unsigned lane, unsigned absent_thread, const char *reason) {
    const StackTrace site = StackTrace::of(warp, lane);
    if (!seen_.insert(site.pcs).second)
      return;
    machine().findings.add_grouped(
        "sync " + site.place(),
        finding_at(protocol::FindingKind::Checker, site,
                   "Incomplete barrier: thread " +
                       to_string(warp.block_threads().position_of(absent_thread)) +
                       " never reaches it, because it " + reason + "."));
  }

  std::set<std::vector<uint64_t>> seen_;
};

} // namespace

std::shared_ptr<Observer> make_sync_checker() { return std::make_shared<SyncChecker>(); }

} // namespace gridtest::simulator
