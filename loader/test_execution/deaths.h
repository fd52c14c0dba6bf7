// The loader's half of a death test: the verdict on a statement that has ended a worker.
#pragma once

#include "loader/test_execution/device_report.h"

#include <optional>

namespace gridtest::loader {

/// What the loader knows of a death statement that has run.
struct Death {
  protocol::DeathVerdict verdict{};
  protocol::ReportKind how = protocol::ReportKind::Death; ///< Or survived, or returned.
  std::string pattern;
  bool has_matcher = false; ///< Instead.
  std::string errors;       ///< What it wrote to stderr.
};

/// The death statements of one test, across its launches and replays.
struct DeathLog {
  std::vector<Death> known;
  size_t reached = 0;         ///< In this replay.
  std::optional<Death> dying; ///< The statement that is running.

  /// All up to the last known statement was heard in an earlier replay.
  bool is_repeating() const { return reached < known.size(); }
};

/// Gives the dying statement its verdict and makes it known. Returns false if the launch did not
/// end in a way that a statement could bring about, as with a timeout.
bool judge_death(DeathLog &log, const Outcome &outcome);

/// The value of the device's `protocol::Deaths` for the next replay.
std::string deaths_for_device(const DeathLog &log);
/// The same of its `protocol::DeathOutputs`.
std::string death_outputs_for_device(const DeathLog &log);

/// Why the check of a death statement failed.
std::string death_text(const DeviceReport &check, const Death &death);

} // namespace gridtest::loader
