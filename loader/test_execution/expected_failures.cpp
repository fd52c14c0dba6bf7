#include "loader/test_execution/expected_failures.h"

namespace gridtest::loader {

void ExpectedFailures::add(Entry entry) {
  // One without a file is the loader's own complaint.
  if (open_.empty() || entry.file.empty())
    return next_.add(std::move(entry));
  open_.back().entries.push_back(std::move(entry));
}

void ExpectedFailures::begin(const DeviceReport &note, Stops &stops) {
  open_.push_back({&note, std::exchange(stops, {}), {}});
}

bool ExpectedFailures::end(bool is_judged, Stops &stops) {
  if (open_.empty())
    return false;
  const auto [note, before, entries] = std::move(open_.back());
  open_.pop_back();
  const bool was_fatal = std::exchange(stops, before).fatal;
  const bool wants_fatal = note->head.kind == protocol::ReportKind::FatalExpected;
  const std::string wanted = note->operand(0);
  const bool is_one = entries.size() == 1 && entries[0].status == Status::Failed;
  if (!is_judged ||
      (is_one && was_fatal == wants_fatal && llvm::StringRef(entries[0].text).contains(wanted)))
    return true;

  const auto kind = [](bool is_fatal) {
    return is_fatal ? "1 fatal failure" : "1 non-fatal failure";
  };
  std::string text =
      std::string("Expected: ") + kind(wants_fatal) + " containing \"" + wanted + "\"\n  Actual: ";
  text += is_one ? kind(was_fatal)
                 : std::to_string(llvm::count_if(
                       entries, [](const Entry &it) { return it.status != Status::Skipped; })) +
                       " failures";
  for (const Entry &entry : entries)
    text += "\n" + entry.file + ":" + std::to_string(entry.line) +
            (entry.status == Status::Skipped ? ": Skipped\n" : ":\n") + entry.text;
  add({.file = note->field(protocol::Field::File),
       .line = note->head.line,
       .text = with_context(text, *note)});
  return true;
}

void ExpectedFailures::give_up(Stops &stops) {
  for (Statement &statement : std::exchange(open_, {})) {
    stops = {stops.any || statement.before.any, stops.fatal || statement.before.fatal};
    for (Entry &entry : statement.entries)
      next_.add(std::move(entry));
  }
}

} // namespace gridtest::loader
