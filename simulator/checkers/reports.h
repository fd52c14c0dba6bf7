// The way out for every checker's findings: it tells them apart, and applies --suppress.
#pragma once

#include "simulator/core/findings.h"

namespace gridtest::simulator {

/// In the order of `protocol::k_check_names`.
enum class Check : uint8_t { Race, Fence, Volatile, Uninit, Leak, Sync, Bounds };
static_assert(static_cast<size_t>(Check::Bounds) + 1 == std::size(protocol::k_check_names));

std::optional<Check> check_named(std::string_view name);

class Checks {
public:
  Checks(std::initializer_list<Check> checks = {}) {
    for (const Check check : checks)
      add(check);
  }
  static Checks all() {
    Checks checks;
    checks.bits_ = UINT32_MAX;
    return checks;
  }

  void add(Check check) { bits_ |= 1U << static_cast<unsigned>(check); }
  bool has(Check check) const { return (bits_ >> static_cast<unsigned>(check) & 1) != 0; }

private:
  uint32_t bits_ = 0;
};

/// Takes lines of "check:pattern". Returns why they are refused, or an empty string.
std::string set_suppressions(std::string_view lines);

/// Whether a text has a part that matches. `*` is any text, and `^` and `$` are its two ends.
bool matches_pattern(std::string_view pattern, std::string_view text);

/// Findings are the same if they have the same title and their sides are at the same lines. The
/// first side is in the block that has made it.
/// Returns false if it is suppressed.
bool report(Checks checks, Finding finding, std::initializer_list<StackTrace> sides);

} // namespace gridtest::simulator
