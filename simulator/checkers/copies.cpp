// Part of --check race: an access to shared memory that an asynchronous copy has yet to reach.
#include "simulator/checkers/checkers.h"
#include "simulator/checkers/shadow.h"

namespace gridtest::simulator {
namespace {

class CopyChecker final : public Observer {
public:
  void launch_started(const Launch & /*launch*/) override {
    words_.clear();
    seen_.clear();
    has_copies_ = false;
  }

  void block_started(const Block &block) override {
    if (has_copies_)
      words_[block].clear();
  }

  void accessed(const Touch &touch) override {
    const CopyStage stage = touch.access.stage;
    has_copies_ |= stage == CopyStage::Issued;
    if (!has_copies_ || !touch.is_shared())
      return;
    std::vector<Word> &words = words_[touch.warp.block()];
    words.resize(touch.warp.launch().shared_bytes / 4 + 1);
    for (uint64_t index = touch.address / 4; index * 4 < touch.address + touch.access.size;
         ++index) {
      Word &word = words[index];
      if (stage == CopyStage::Issued)
        word = {touch.warp.pc(touch.lane), word.copies + 1, touch.warp.thread_number(touch.lane)};
      else if (stage != CopyStage::None)
        word.copies -= word.copies != 0 ? 1 : 0;
      else if (word.copies != 0 && seen_.insert(touch.warp.pc(touch.lane)).second)
        report(touch, word);
    }
  }

private:
  struct Word {
    uint64_t pc = 0; ///< Of the latest copy.
    uint32_t copies = 0;
    uint32_t thread = 0;
  };

  static void report(const Touch &touch, const Word &word) {
    const StackTrace site = StackTrace::of(touch.warp, touch.lane);
    const StackTrace copy{
        site.code, site.block, touch.warp.block_threads().position_of(word.thread), {word.pc}};
    Finding finding =
        finding_at(protocol::FindingKind::Checker, site,
                   "Race: " + describe(touch.access) + " at " + describe_place(touch) + ".");
    finding.text += "\nNothing has waited for the asynchronous copy to there in " + copy.describe();
    machine().findings.add_grouped("copy " + site.place(), std::move(finding));
  }

  bool has_copies_ = false;
  PerBlock<std::vector<Word>> words_;
  std::set<uint64_t> seen_;
};

} // namespace

std::shared_ptr<Observer> make_copy_checker() { return std::make_shared<CopyChecker>(); }

} // namespace gridtest::simulator
