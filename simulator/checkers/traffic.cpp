// Counts bank conflicts and sectors for benchmarks, by the rules that the vendors document.
//
// Shared memory serves as many lanes at a time as its banks are wide for, and takes one pass for
// each different word that they want from one bank. Global memory is fetched in whole sectors.
#include "simulator/checkers/checkers.h"
#include "simulator/core/block.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

namespace gridtest::simulator {
namespace {

class TrafficCounter final : public Observer {
public:
  void accessed(const Touch &touch) override {
    if (touch.access.stage > CopyStage::Issued || touch.is_constant())
      return;
    Request &request = touch.warp.block().state<Request>();
    if (request.executions.begins(touch))
      finish(touch.warp.block());
    const Launch &launch = touch.warp.launch();
    const unsigned unit = touch.is_shared() ? 4 : launch.sector_bytes;
    const unsigned lanes_together =
        std::max(launch.shared_banks * 4 / std::max<unsigned>(touch.access.size, 4), 1U);
    const bool is_interleaved = launch.lanes == 64 && launch.shared_banks == 32 &&
                                touch.access.size == 16 && !touch.access.writes();
    for (const unsigned lane : each_lane(touch.lanes))
      for (uint64_t index = touch.address(lane) / unit;
           index * unit < touch.address(lane) + touch.access.size; ++index)
        if (touch.is_shared())
          request.words.push_back({is_interleaved ? interleaved_group(lane) : lane / lanes_together,
                                   index % launch.shared_banks, index});
        else
          request.sectors.push_back(index);
  }

  void block_ended(const Block &block) override { finish(block); }

private:
  struct Word {
    uint64_t group, bank, index;
    auto operator<=>(const Word &) const = default;
  };

  struct Request {
    Executions executions;
    llvm::SmallVector<Word, 0> words;
    llvm::SmallVector<uint64_t, 0> sectors;
  };

  /// CDNA's ds_read_b128 serves lanes 0 to 3 with 20 to 23, 4 to 7 with 16 to 19, and so on.
  static unsigned interleaved_group(unsigned lane) {
    return lane / 32 * 4 + (lane / 4 % 4 ^ lane / 16 % 2);
  }

  template <typename Range> static void keep_distinct(Range &range) {
    llvm::sort(range);
    range.erase(llvm::unique(range), range.end());
  }

  /// The words are sorted and distinct.
  static uint64_t conflicts_among(llvm::ArrayRef<Word> words) {
    uint64_t conflicts = 0, worst = 0, run = 0;
    for (size_t at = 1; at < words.size(); ++at) {
      const bool is_same_group = words[at].group == words[at - 1].group;
      run = is_same_group && words[at].bank == words[at - 1].bank ? run + 1 : 0;
      conflicts += is_same_group ? 0 : std::exchange(worst, 0);
      worst = std::max(worst, run);
    }
    return conflicts + worst;
  }

  static void finish(const Block &block) {
    Request &request = block.state<Request>();
    keep_distinct(request.words);
    keep_distinct(request.sectors);
    const uint64_t conflicts = conflicts_among(request.words);
    const auto add_to = [&](Counts &counts) {
      counts.shared_requests += request.words.empty() ? 0 : 1;
      counts.bank_conflicts += conflicts;
      counts.global_requests += request.sectors.empty() ? 0 : 1;
      counts.global_sectors += request.sectors.size();
    };
    add_to(machine().totals.all);
    if (block.is_guest())
      add_to(machine().totals.guests);
    request.words.clear();
    request.sectors.clear();
  }
};

} // namespace

std::shared_ptr<Observer> make_traffic_counter() { return std::make_shared<TrafficCounter>(); }

} // namespace gridtest::simulator
