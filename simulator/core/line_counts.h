// Counts the threads that reach each source line, for the coverage of a host program's kernels.
//
// The counters lie in a file that is mapped (see protocol/coverage.h), so no ending of the program
// can lose them.
#pragma once

#include "simulator/core/launch.h"

#include <span>
#include <unordered_map>

namespace gridtest::simulator {

class LineCounts {
public:
  /// Whether they are asked for.
  static bool are_wanted();

  LineCounts() = default;
  LineCounts(const LineCounts &) = delete;
  ~LineCounts();

  /// `pcs` are the instructions at which a thread may come to a new line, in the order of the code.
  void open(const Code &code, std::span<const uint64_t> pcs);

  /// Null for an instruction that is not counted.
  uint64_t *counter_at(uint64_t pc) const {
    const auto found = counters_.find(pc);
    return found != counters_.end() ? found->second : nullptr;
  }

private:
  std::unordered_map<uint64_t, uint64_t *> counters_;
  std::span<std::byte> mapped_;
};

} // namespace gridtest::simulator
