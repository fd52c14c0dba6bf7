#include "loader/reporters/console.h"

#include "loader/support/error.h"
#include "loader/support/io.h"

#include <unistd.h>

namespace gridtest::loader {
namespace {

using llvm::StringRef;
using llvm::Twine;

constexpr char k_failed[] = "[  FAILED  ] ";
constexpr char k_skipped[] = "[  SKIPPED ] ";
constexpr char k_thick_rule[] = "[==========] ";
constexpr char k_thin_rule[] = "[----------] ";

std::string counted(size_t count, StringRef noun) {
  return (Twine(count) + " " + noun + (count == 1 ? "" : noun.back() <= 'Z' ? "S" : "s")).str();
}

/// A parameter must not add lines to what tools parse line by line.
std::string one_line(StringRef text) {
  constexpr size_t k_most = 250;
  std::string line;
  for (char c : text) {
    if (line.size() >= k_most) {
      line += "...";
      break;
    }
    line += c == '\n' ? "\\n" : std::string(1, c);
  }
  return printable(line);
}

std::string full_name(const SuiteResult &suite, const TestResult &test) {
  return printable(suite.name + "." + test.name);
}

std::string with_parameters(const SuiteResult &suite, const TestResult &test) {
  std::string text = full_name(suite, test);
  if (!test.type_param.empty())
    text += ", where TypeParam = " + printable(test.type_param);
  if (!test.value_param.empty())
    text += ", where GetParam() = " + one_line(test.value_param);
  return text;
}

std::string tests_from_suites(const RunResult &run) {
  const size_t suites = std::ranges::count_if(
      run.suites, [](const SuiteResult &suite) { return suite.count(&TestResult::runs) != 0; });
  return counted(run.count(&TestResult::runs), "test") + " from " + counted(suites, "test suite");
}

} // namespace

llvm::Error show_on_console(OutputStream stream, StringRef text) {
  return stream == OutputStream::Out ? write_all(STDOUT_FILENO, text, "stdout")
                                     : write_all(STDERR_FILENO, text, "stderr");
}

std::string entry_text(const Entry &entry) {
  return printable(entry.location() + (entry.is_skip() ? ": Skipped\n" : ": Failure\n") +
                   entry.text) +
         "\n";
}

std::string ConsoleReporter::painted(Color color, const Twine &text) const {
  if (!style_.color)
    return text.str();
  return ("\033[0;3" + Twine(static_cast<char>(color)) + "m" + text + "\033[m").str();
}

std::string ConsoleReporter::elapsed(const Result &result, StringRef suffix) const {
  return style_.print_time ? (" (" + Twine(result.elapsed_ms) + " ms" + suffix + ")").str() : "";
}

void ConsoleReporter::print(const Twine &text) {
  if (error_.empty())
    error_ = toString(show_on_console(OutputStream::Out, text.str()));
}

void ConsoleReporter::run_started(const RunResult &run, const RunNotes &notes) {
  runs_disabled_ = notes.runs_disabled;
  std::string text;
  const auto note = [&](const Twine &what) {
    text += painted(Color::Yellow, "Note: " + what + "\n");
  };
  if (notes.iteration && !style_.brief)
    text +=
        ("\nRepeating all tests (iteration " + Twine(*notes.iteration + 1) + ") . . .\n\n").str();
  note("Device = " + printable(run.device));
  if (style_.brief)
    return print(text);
  if (notes.filter != "*")
    note("Google Test filter = " + printable(notes.filter));
  if (notes.shards > 1)
    note("This is test shard " + Twine(notes.shard + 1) + " of " + Twine(notes.shards) + ".");
  if (run.shuffle_seed)
    note("Randomizing tests' orders with a seed of " + Twine(*run.shuffle_seed) + " .");
  print(text + painted(Color::Green, k_thick_rule) + "Running " + tests_from_suites(run) + ".\n");
}

void ConsoleReporter::environments_starting(bool set_up) {
  if (!style_.brief)
    print(painted(Color::Green, k_thin_rule) + "Global test environment " +
          (set_up ? "set-up.\n" : "tear-down\n"));
}

void ConsoleReporter::suite_started(const SuiteResult &suite) {
  if (!style_.brief)
    print(painted(Color::Green, k_thin_rule) + counted(suite.count(&TestResult::runs), "test") +
          " from " + printable(suite.name) +
          (suite.type_param.empty() ? "" : ", where TypeParam = " + printable(suite.type_param)) +
          "\n");
}

void ConsoleReporter::test_started(const SuiteResult &suite, const TestResult &test) {
  if (!style_.brief)
    print(painted(Color::Green, "[ RUN      ] ") + full_name(suite, test) + "\n");
}

void ConsoleReporter::test_disabled(const SuiteResult &suite, const TestResult &test) {
  if (!style_.brief)
    print(painted(Color::Yellow, "[ DISABLED ] ") + full_name(suite, test) + "\n");
}

void ConsoleReporter::entry_added(const Entry &entry) { print(entry_text(entry)); }

void ConsoleReporter::test_ended(const SuiteResult &suite, const TestResult &test) {
  if (test.failed())
    print((test.command.empty() ? "" : "To repeat: " + printable(test.command) + "\n") +
          painted(Color::Red, k_failed) + with_parameters(suite, test) + elapsed(test) + "\n");
  else if (!style_.brief)
    print(painted(Color::Green, test.skipped() ? k_skipped : "[       OK ] ") +
          full_name(suite, test) + elapsed(test) + "\n");
}

void ConsoleReporter::suite_ended(const SuiteResult &suite) {
  if (!style_.brief && style_.print_time)
    print(painted(Color::Green, k_thin_rule) + counted(suite.count(&TestResult::runs), "test") +
          " from " + printable(suite.name) + elapsed(suite, " total") + "\n\n");
}

std::string ConsoleReporter::failure_summary(const RunResult &run) const {
  const std::string tag = painted(Color::Red, k_failed);
  const auto total = [](size_t count, StringRef noun) {
    return (count < 10 ? "\n " : "\n") + counted(count, noun) + "\n";
  };
  std::string text;
  if (const size_t failed = run.count(&Result::failed)) {
    text += tag + counted(failed, "test") + ", listed below:\n";
    for (const SuiteResult &suite : run.suites)
      for (const TestResult &test : suite.tests)
        if (test.failed())
          text += tag + with_parameters(suite, test) + "\n";
    text += total(failed, "FAILED TEST");
  }
  for (const SuiteResult &suite : run.suites)
    if (suite.failed())
      text += tag + printable(suite.name) + ": SetUpTestSuite or TearDownTestSuite\n";
  if (const size_t failed = std::ranges::count_if(run.suites, &Result::failed))
    text += total(failed, "FAILED TEST SUITE");
  if (run.failed())
    text += tag + "The run failed outside its tests, as shown above.\n";
  return text;
}

void ConsoleReporter::run_ended(const RunResult &run) {
  std::string text = painted(Color::Green, k_thick_rule) + tests_from_suites(run) + " ran." +
                     elapsed(run, " total") + "\n" + painted(Color::Green, "[  PASSED  ] ") +
                     counted(run.count(&TestResult::passed), "test") + ".\n";
  if (const size_t skipped = run.count(&Result::skipped)) {
    text += painted(Color::Green, k_skipped) + counted(skipped, "test") +
            (style_.brief ? ".\n" : ", listed below:\n");
    for (const SuiteResult &suite : run.suites)
      for (const TestResult &test : suite.tests)
        if (test.skipped() && !style_.brief)
          text += painted(Color::Green, k_skipped) + full_name(suite, test) + "\n";
  }
  uint64_t suppressed = run.suppressed;
  for (const SuiteResult &suite : run.suites) {
    suppressed += suite.suppressed;
    for (const TestResult &test : suite.tests)
      suppressed += test.suppressed;
  }
  if (suppressed != 0)
    text += painted(Color::Yellow, "Note: " + suppressed_text(suppressed) + ".\n");
  if (!style_.brief)
    text += failure_summary(run);
  const size_t disabled = run.count(&TestResult::disabled_and_reported);
  if (disabled != 0 && !runs_disabled_)
    text += (run.anything_failed() ? "" : "\n") +
            painted(Color::Yellow, "  YOU HAVE " + counted(disabled, "DISABLED TEST") + "\n\n");
  print(text);
}

std::string listing_text(const RunResult &run) {
  std::string text;
  const auto add = [&](const std::string &name, const char *label, const std::string &parameter) {
    text += printable(name) + (parameter.empty() ? "" : label + one_line(parameter)) + "\n";
  };
  for (const SuiteResult &suite : run.suites) {
    if (suite.count(&TestResult::reported) != 0)
      add(suite.name + ".", "  # TypeParam = ", suite.type_param);
    for (const TestResult &test : suite.tests)
      if (test.reported)
        add("  " + test.name, "  # GetParam() = ", test.value_param);
  }
  return text;
}

} // namespace gridtest::loader
