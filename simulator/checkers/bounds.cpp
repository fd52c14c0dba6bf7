// --check bounds: an access that leaves its variable and lands in a neighbour.
//
// Local variables, and AMD's shared ones, lie side by side, so such an access is valid as far as
// its address tells. The plugin's facts say which variable was meant.
#include "simulator/checkers/checkers.h"
#include "simulator/core/block.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace gridtest::simulator {
namespace {

class BoundsChecker final : public Observer {
public:
  bool watches_accesses(const Launch &launch) const override { return launch.lockstep; }

  void accessed(const Touch &touch) override {
    if (!touch.is_shared() || touch.access.is_guess)
      return;
    State &state = touch.warp.block().state<State>();
    const auto &[pc, known] = state.recent[touch.position.pc / 4 % std::size(state.recent)];
    if (pc != touch.position.pc || !known.holds(touch))
      examine(state, touch);
  }

  void left_local(const Warp &warp, unsigned lane, int32_t offset,
                  const protocol::Fact &fact) override {
    if (warp.block().state<State>().reported.insert(warp.pc(lane)).second)
      report_overrun(warp, lane, "access of " + count_of(fact.begin, "byte"), offset, "local",
                     fact.size);
  }

private:
  struct Variable {
    uint32_t begin = 0;
    uint32_t size = 0; ///< 0 if it is unknown, or has been reported.
    uint32_t pair_distance = 0;

    bool holds(const Touch &touch) const {
      return size == 0 || (touch.begin >= begin && touch.end - begin <= size);
    }
  };

  struct Recent {
    uint64_t pc = 0; ///< No code is at 0.
    Variable variable;
  };

  struct State {
    llvm::DenseMap<uint64_t, Variable> variables;
    Recent recent[128]; ///< Copies of some of those.
    llvm::DenseSet<uint64_t> reported;
  };

  [[gnu::noinline]] static void examine(State &state, const Touch &touch) {
    const uint64_t pc = touch.position.pc;
    const auto [found, is_new] = state.variables.try_emplace(pc);
    Variable &meant = found->second;
    if (is_new) {
      const Code &code = *touch.warp.launch().code;
      const protocol::Fact fact = code.fact(pc);
      meant = {fact.begin, fact.size, code.pair_distance(pc)};
    }
    state.recent[pc / 4 % std::size(state.recent)] = {pc, meant};
    if (meant.holds(touch))
      return;
    // The back end may have joined accesses to two variables, and kept the fact of one.
    const auto reaches = [&, size = touch.access.size](uint32_t address) {
      return address + size - 1 - meant.begin < meant.size + size - 1;
    };
    for (const unsigned lane : each_lane(touch.lanes))
      if (const uint32_t address = touch.address(lane); !reaches(address) &&
                                                        !reaches(address + meant.pair_distance) &&
                                                        !reaches(address - meant.pair_distance))
        return report_overrun(touch.warp, lane, describe(touch.access),
                              static_cast<int32_t>(address - meant.begin), "shared",
                              std::exchange(meant.size, 0));
  }

  static void report_overrun(const Warp &warp, unsigned lane, const std::string &access,
                             int32_t offset, const std::string &kind, uint32_t size) {
    const StackTrace site = StackTrace::of(warp, lane);
    report({Check::Bounds},
           finding_at(protocol::FindingKind::Checker, site,
                      "Out of bounds: " + access + " at offset " + std::to_string(offset) +
                          " of a " + kind + " variable of " + count_of(size, "byte") + "."),
           {site});
  }
};

} // namespace

std::shared_ptr<Observer> make_bounds_checker() { return std::make_shared<BoundsChecker>(); }

} // namespace gridtest::simulator
