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

constexpr const char *k_marks[] = {"skipped", "ok", "FLAKY", "NOT RUN", "FAILED", "ERROR"};
constexpr const char *k_totals[] = {"skipped", "passed", "flaky",
                                    "not run", "failed", "could not run"};

const char *mark(Status status) { return k_marks[static_cast<size_t>(status)]; }

std::string totals(llvm::ArrayRef<const TestResult *> tests) {
  std::vector<std::string> parts;
  for (Status status : {Status::Passed, Status::Failed, Status::Error, Status::NotRun,
                        Status::Flaky, Status::Skipped})
    if (size_t count = std::ranges::count(tests, status, &TestResult::status))
      parts.push_back(std::to_string(count) + " " + k_totals[static_cast<size_t>(status)]);
  uint64_t suppressed = 0;
  for (const TestResult *test : tests)
    suppressed += test->suppressed;
  if (suppressed != 0)
    parts.push_back(loader::suppressed_text(suppressed));
  return parts.empty() ? "no tests" : llvm::join(parts, ", ");
}

std::string padded(std::string text, size_t width) {
  text.resize(std::max(width, text.size()), ' ');
  return text;
}

/// A test's results by architecture, under its file and name.
using Rows =
    std::map<std::pair<std::string, std::string>, std::map<std::string, const TestResult *>>;

bool notable(const TestResult *test) { return test->status() >= Status::Flaky; }

/// A test that fails alike on several architectures is shown once. So are the tests that were left
/// out for one reason, as there may be any number of them.
std::string failures(const Rows &rows) {
  std::string text;
  std::set<std::string> reasons;
  for (const auto &[name, row] : rows) {
    std::map<std::pair<Status, std::string>, std::vector<std::string>> alike;
    for (const auto &[architecture, test] : row)
      if (notable(test))
        alike[{test->status(), result_text(*test)}].push_back(architecture);
    for (const auto &[how, where] : alike) {
      if (how.first == Status::NotRun && !reasons.insert(how.second).second)
        continue;
      text += std::string("\n") + mark(how.first) + " " + name.second + " in " + name.first +
              " on " + llvm::join(where, ", ") + "\n" + llvm::StringRef(how.second).rtrim().str() +
              "\n";
      if (const std::string &command = row.at(where.front())->command; !command.empty())
        text += "To repeat: " + command + "\n";
    }
  }
  return text;
}

std::string measurements(const Rows &rows) {
  std::string text;
  for (const auto &[name, row] : rows)
    for (const auto &[architecture, test] : row)
      if (test->status() == Status::Passed && !test->output.empty())
        text += name.second + " on " + architecture + "\n  " +
                llvm::StringRef(test->output).rtrim().str() + "\n";
  return text.empty() ? text : "\n" + text;
}

std::string table(const Rows &rows, const std::set<std::string> &architectures) {
  auto shown = llvm::make_filter_range(rows, [&](const auto &row) {
    return rows.size() <= k_whole_table ||
           llvm::any_of(llvm::make_second_range(row.second), notable);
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
      const auto found = row.find(architecture);
      return found == row.end() ? "-" : mark(found->second->status());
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

void Progress::job_ended(const SuiteResult &job) {
  ++ended_;
  std::string lines;
  const std::string where = job.name + " on " + job.architecture;
  if (!job.tests.empty() && !terminal_)
    lines = where + ": " + totals(llvm::to_vector(llvm::make_pointer_range(job.tests))) + "\n";
  for (const TestResult &test : job.tests) {
    bad_ += test.failed();
    if (notable(&test) && test.status() != Status::NotRun)
      lines += std::string("  ") + mark(test.status()) + " " + test.name + " in " + where + "\n";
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

std::string summary_text(const Report &report) {
  Rows rows;
  std::map<std::string, std::vector<const TestResult *>> columns;
  for (const auto &[key, suite] : report.suites) {
    for (const TestResult &test : suite.tests) {
      rows[{suite.name, test.name}][suite.architecture] = &test;
      columns[suite.architecture].push_back(&test);
    }
  }
  const auto architectures = llvm::make_first_range(columns);
  std::string text = measurements(rows) + failures(rows) +
                     table(rows, {architectures.begin(), architectures.end()}) + "\n";
  for (const auto &[architecture, column] : columns) {
    std::set<std::string> devices;
    for (const TestResult *test : column)
      if (!test->device.empty())
        devices.insert(test->device);
    text += architecture + ": " + totals(column) + (devices.empty() ? "" : " on ") +
            llvm::join(devices, " and ") + "\n";
  }
  return loader::printable(text + "Total: " + totals(report.tests()) + "\n");
}

} // namespace gridtest::runner
