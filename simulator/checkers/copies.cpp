// Part of --check race: an access to shared memory that an asynchronous copy has yet to reach.
#include "simulator/checkers/checkers.h"
#include "simulator/core/block.h"

namespace gridtest::simulator {
namespace {

class CopyChecker final : public Observer {
public:
  bool watches_accesses(const Launch &launch) const override {
    return launch.code->may_copy_asynchronously();
  }

  void block_started(const Block &block) override { block.state<State>().words.clear(); }

  void accessed(const Touch &touch) override {
    if (!touch.is_shared())
      return;
    State &state = touch.warp.block().state<State>();
    const CopyStage stage = touch.access.stage;
    if (stage == CopyStage::Issued)
      state.words.resize(touch.warp.launch().shared_bytes / 4 + 1);
    for (const unsigned lane : each_lane(state.words.empty() ? 0 : touch.lanes))
      for (uint64_t index = touch.address(lane) / 4;
           index * 4 < touch.address(lane) + touch.access.size; ++index) {
        Word &word = state.words[index];
        if (stage == CopyStage::Issued)
          word = {touch.position.pc, word.copies + 1, touch.warp.thread_number(lane)};
        else if (stage != CopyStage::None)
          word.copies -= word.copies != 0 ? 1 : 0;
        else if (word.copies != 0 && state.reported.insert(touch.position.pc).second)
          report_early(touch, lane, word);
      }
  }

private:
  struct Word {
    uint64_t pc = 0; ///< Of the latest copy.
    uint32_t copies = 0;
    uint32_t thread = 0;
  };

  struct State {
    std::vector<Word> words; ///< Empty until the block's first copy.
    std::set<uint64_t> reported;
  };

  static void report_early(const Touch &touch, unsigned lane, const Word &word) {
    const StackTrace site = StackTrace::of(touch.warp, lane);
    const StackTrace copy{
        site.code, site.block, touch.warp.block_threads().position_of(word.thread), {word.pc}};
    Finding finding =
        finding_at(protocol::FindingKind::Checker, site,
                   "Race: " + describe(touch.access) + " at " +
                       describe_place(touch.warp.launch(), true, touch.address(lane)) + ".");
    finding.text += "\nNothing has waited for the asynchronous copy to there in " + copy.describe();
    report({Check::Race}, std::move(finding), {site, copy});
  }
};

} // namespace

std::shared_ptr<Observer> make_copy_checker() { return std::make_shared<CopyChecker>(); }

} // namespace gridtest::simulator
