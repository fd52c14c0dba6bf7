#include "runner/run/summary.h"

#include "loader/support/error.h"
#include "loader/support/io.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <map>
#include <set>
#include <unistd.h>

namespace gridtest::runner {
namespace {

/// Past this many tests, the table has only those that did not simply pass.
constexpr size_t k_whole_table = 40;

constexpr const char *k_marks[] = {"skipped", "ok", "FLAKY", "FAILED", "ERROR"};
constexpr const char *k_totals[] = {"skipped", "passed", "flaky", "failed", "could not run"};

const char *mark(Status status) { return k_marks[static_cast<size_t>(status)]; }

std::string totals(llvm::ArrayRef<Verdict> verdicts) {
  std::vector<std::string> parts;
  for (Status status :
       {Status::Passed, Status::Failed, Status::Error, Status::Flaky, Status::Skipped})
    if (size_t count = std::ranges::count(verdicts, status, &Verdict::status))
      parts.push_back(std::to_string(count) + " " + k_totals[static_cast<size_t>(status)]);
  return parts.empty() ? "no tests" : llvm::join(parts, ", ");
}

std::string padded(std::string text, size_t width) {
  text.resize(std::max(width, text.size()), ' ');
  return text;
}

/// A test's verdicts, one for each architecture, under its file and name.
using Rows = std::map<std::pair<std::string, std::string>, std::vector<const Verdict *>>;

bool notable(const Verdict *verdict) { return verdict->status >= Status::Flaky; }

/// A test that fails alike on several architectures is shown once.
std::string failures(const Rows &rows) {
  std::string text;
  for (const auto &[name, row] : rows) {
    std::map<std::pair<Status, llvm::StringRef>, std::vector<const Verdict *>> alike;
    for (const Verdict *verdict : llvm::make_filter_range(row, notable))
      alike[{verdict->status, verdict->text}].push_back(verdict);
    for (const auto &[how, group] : alike) {
      auto where = llvm::map_range(group, [](auto *verdict) { return verdict->architecture; });
      text += std::string("\n") + mark(how.first) + " " + name.second + " in " + name.first +
              " on " + llvm::join(where, ", ") + "\n" + how.second.rtrim().str() + "\n";
      if (!group.front()->command.empty())
        text += "To repeat: " + group.front()->command + "\n";
    }
  }
  return text;
}

std::string measurements(const Rows &rows) {
  std::string text;
  for (const auto &[name, row] : rows)
    for (const Verdict *verdict : row)
      if (verdict->status == Status::Passed && !verdict->text.empty())
        text += name.second + " on " + verdict->architecture + "\n  " +
                llvm::StringRef(verdict->text).rtrim().str() + "\n";
  return text.empty() ? text : "\n" + text;
}

std::string table(const Rows &rows, const std::set<std::string> &architectures) {
  auto shown = llvm::make_filter_range(rows, [&](const auto &row) {
    return rows.size() <= k_whole_table || llvm::any_of(row.second, notable);
  });
  size_t width = 0;
  for (const auto &[name, row] : shown)
    width = std::max(width, name.second.size() + 4);
  auto line = [&](const std::string &first, auto cell) {
    std::string text = padded(first, width);
    for (const std::string &architecture : architectures)
      text += padded(cell(architecture), std::max<size_t>(architecture.size(), 7) + 2);
    return llvm::StringRef(text).rtrim().str() + "\n";
  };
  std::string text, file;
  for (const auto &[name, row] : shown) {
    if (text.empty())
      text = "\n" + line("", [](const std::string &architecture) { return architecture; });
    if (std::exchange(file, name.first) != name.first)
      text += file + "\n";
    text += line("  " + name.second, [&](const std::string &architecture) {
      auto found = std::ranges::find(row, architecture, &Verdict::architecture);
      return found == row.end() ? "-" : mark((*found)->status);
    });
  }
  return text;
}

} // namespace

Progress::Progress()
    : terminal_(isatty(STDOUT_FILENO) && llvm::StringRef(getenv("TERM")) != "dumb") {}

Progress::~Progress() { show("", false); }

void Progress::begin(const char *activity, size_t jobs) {
  activity_ = activity;
  jobs_ = jobs;
  ended_ = 0;
  show("", true);
}

void Progress::job_ended(llvm::ArrayRef<Verdict> verdicts) {
  ++ended_;
  std::string lines;
  if (!verdicts.empty() && !terminal_)
    lines = verdicts[0].file + " on " + verdicts[0].architecture + ": " + totals(verdicts) + "\n";
  for (const Verdict &verdict : verdicts) {
    bad_ += verdict.bad();
    if (notable(&verdict))
      lines += std::string("  ") + mark(verdict.status) + " " + verdict.test + " in " +
               verdict.file + " on " + verdict.architecture + "\n";
  }
  show(lines, true);
}

void Progress::show(llvm::StringRef lines, bool with_status) {
  std::string text = (terminal_ ? "\r\033[K" : "") + loader::printable(lines);
  if (terminal_ && with_status)
    text += "[" + std::to_string(ended_) + "/" + std::to_string(jobs_) + "] " + activity_ +
            (bad_ ? ", " + std::to_string(bad_) + " failed" : "") + "\r";
  // The summary follows, and reports a stdout that has failed.
  llvm::consumeError(loader::write_all(STDOUT_FILENO, text, "stdout"));
}

std::string summary_text(llvm::ArrayRef<Verdict> verdicts) {
  Rows rows;
  std::set<std::string> architectures;
  for (const Verdict &verdict : verdicts) {
    rows[{verdict.file, verdict.test}].push_back(&verdict);
    architectures.insert(verdict.architecture);
  }
  std::string text = measurements(rows) + failures(rows) + table(rows, architectures) + "\n";
  for (const std::string &architecture : architectures) {
    std::vector<Verdict> column;
    std::set<std::string> devices;
    for (const Verdict &verdict : verdicts) {
      if (verdict.architecture != architecture)
        continue;
      column.push_back({.status = verdict.status});
      if (!verdict.device.empty())
        devices.insert(verdict.device);
    }
    text += architecture + ": " + totals(column) + (devices.empty() ? "" : " on ") +
            llvm::join(devices, " and ") + "\n";
  }
  return loader::printable(text + "Total: " + totals(verdicts) + "\n");
}

} // namespace gridtest::runner
