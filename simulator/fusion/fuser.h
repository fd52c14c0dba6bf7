// Fuses consecutive steps of integer arithmetic into one handler, in the host's machine code.
//
// Getting from one step to the next costs the host more than the arithmetic does. An instruction
// set gives a formula for each of its commonest operations, and the first step of every *sequence*
// of them gets a handler that does them all. That handler needs one lane or a whole warp, and
// leaves any other case to the one that it replaced. No step that can stop, branch or reach memory
// is fused, so nothing but the time taken shows whether code was.
#pragma once

#include "simulator/fusion/convention.h"
#include "simulator/fusion/formula.h"

#include <memory>
#include <span>
#include <vector>

namespace gridtest::simulator::fusion {

/// One of the handlers of a step.
struct Link {
  const void *step;
  void *handler;          ///< Where the step keeps it.
  const Formula *formula; ///< Null if the step cannot be fused, as the last of an array cannot.
};

/// Tells a warp when it has run for long enough that fusing its program's new code may pay.
class Warmth {
public:
  Warmth();

  bool is_reached_by(uint64_t instructions) {
    instructions_ += instructions;
    if (instructions_ < needed_) [[likely]]
      return false;
    instructions_ = 0;
    return true;
  }

private:
  uint64_t instructions_ = 0;
  uint64_t needed_;
};

/// Whether code is fused before it first runs, even single steps, which only tests want.
bool fuses_at_once();

/// Owns the code that it makes. Calls must not overlap, but the steps may be running.
class Fuser {
public:
  Fuser();
  ~Fuser();

  /// Takes an array of steps. `repeat` is for the sequence with which it begins.
  void add(const Convention &convention, std::span<const Link> links,
           const std::optional<Repeat> &repeat = {});

  /// Compiles what was added, and gives the steps their new handlers. If the system will not let
  /// the code run, they keep the old ones.
  void finish();

private:
  struct Sequence;
  class Code;

  std::vector<Sequence> added_;
  std::vector<std::unique_ptr<Code>> finished_;
};

} // namespace gridtest::simulator::fusion
