// One report from the device, and its wording.
#pragma once

#include "gridtest/protocol/test_messages.h"
#include "loader/launch.h"

#include "llvm/ADT/StringRef.h"

namespace gridtest::loader {

struct DeviceReport {
  protocol::ReportHead head{};
  std::array<std::string, static_cast<size_t>(protocol::Field::Count)> fields;

  const std::string &field(protocol::Field which) const {
    return fields[static_cast<size_t>(which)];
  }
  const std::string &raw_operand(size_t index) const {
    return fields[static_cast<size_t>(protocol::Field::Operand) + index];
  }
  /// The text of one of the macro's arguments.
  std::string source(size_t index) const;
  std::string operand(size_t index, bool all_digits = false) const;
  /// The bits of an operand that is one scalar; else 0.
  uint64_t scalar(size_t index) const;
};

/// What the check found, in GoogleTest's words where it has the same check.
std::string check_text(const DeviceReport &report);

/// `text`, then what the user streamed to the check and its traces.
std::string with_context(std::string text, const DeviceReport &report);

/// The line that says which threads failed a check and whose values are shown. `site` is null if
/// the tally could not be read, and `at_least` is then the highest count that was sent.
std::string threads_text(const DeviceReport &shown, const protocol::CheckTally *site,
                         uint32_t at_least, const Grid &grid);

} // namespace gridtest::loader
