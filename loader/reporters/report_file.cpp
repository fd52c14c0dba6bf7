// Both formats have the same tree: a run, its suites, their tests. One walk gives each node its
// fields, and a small class for each format spells them.
#include "loader/reporters/report_file.h"

#include "loader/reporters/xml.h"
#include "loader/support/error.h"
#include "loader/support/files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <ctime>

namespace gridtest::loader {
namespace {

using llvm::StringRef;

std::string seconds(const Result &result) {
  const std::string text = std::to_string(result.elapsed_ms / 1000) + "." +
                           std::to_string(1000 + result.elapsed_ms % 1000).substr(1);
  return StringRef(text).rtrim('0').rtrim('.').str();
}

std::string timestamp(const Result &result, bool utc) {
  const time_t whole = result.started_ms / 1000;
  tm parts{};
  utc ? gmtime_r(&whole, &parts) : localtime_r(&whole, &parts);
  char text[32] = "";
  strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &parts);
  return text + (utc ? "Z" : "." + std::to_string(1000 + result.started_ms % 1000).substr(1));
}

std::string summary(const Entry &entry) { return entry.location() + "\n" + entry.text; }

enum class Level : uint8_t { Run, Suite, Test };

class Xml {
public:
  static constexpr bool k_counts_skips = true;

  void open(Level level) {
    xml_.open(level == Level::Run     ? "testsuites"
              : level == Level::Suite ? "testsuite"
                                      : "testcase");
  }
  void close(Level level) { xml_.close(level == Level::Test ? " />" : ""); }
  void open_children(Level /*of*/) {}
  void close_children() {}

  void field(StringRef key, StringRef value) { xml_.attribute(key, value); }
  void number(StringRef key, size_t value) { field(key, std::to_string(value)); }
  void word(StringRef key, StringRef value) { field(key, value); }
  void times(const Result &result) {
    field("time", seconds(result));
    field("timestamp", timestamp(result, /*utc=*/false));
  }

  /// Outside a test they are attributes, whose names XML restricts.
  void properties(const Result &result) {
    for (auto [key, value] : result.properties) {
      std::ranges::replace_if(
          key, [](char c) { return !llvm::isAlnum(c) && c != '-' && c != '.'; }, '_');
      const bool usable =
          !key.empty() && llvm::isAlpha(key[0]) && !StringRef(key).starts_with_insensitive("xml");
      field(usable ? key : "_" + key, value);
    }
  }

  void details(const Result &test) {
    for (const Entry &entry : test.entries) {
      xml_.open(entry.is_skip() ? "skipped" : entry.status == Status::Error ? "error" : "failure");
      field("message", summary(entry));
      if (!entry.is_skip())
        field("type", "");
      xml_.close_with_text(summary(entry));
    }
    if (test.properties.empty())
      return;
    xml_.open("properties");
    for (const auto &[key, value] : test.properties) {
      xml_.open("property");
      field("name", key);
      field("value", value);
      xml_.close("/>");
    }
    xml_.close();
  }

  std::string finish() { return xml_.finish(); }

private:
  XmlWriter xml_;
};

class Json {
public:
  static constexpr bool k_counts_skips = false;

  void open(Level /*level*/) { json_.objectBegin(); }
  void close(Level /*level*/) { json_.objectEnd(); }
  void open_children(Level of) {
    json_.attributeBegin(of == Level::Run ? "testsuites" : "testsuite");
    json_.arrayBegin();
  }
  void close_children() {
    json_.arrayEnd();
    json_.attributeEnd();
  }

  void field(StringRef key, StringRef value) {
    json_.attribute(well_formed(key), well_formed(value));
  }
  void number(StringRef key, size_t value) { json_.attribute(key, value); }
  void word(StringRef key, StringRef value) { field(key, value.upper()); }
  void times(const Result &result) {
    field("timestamp", timestamp(result, /*utc=*/true));
    field("time", seconds(result) + "s");
  }

  void properties(const Result &result) {
    for (const auto &[key, value] : result.properties)
      field(key, value);
  }

  void details(const Result &test) {
    properties(test);
    if (!test.failed())
      return;
    json_.attributeArray("failures", [&] {
      for (const Entry &entry : test.entries)
        if (!entry.is_skip())
          json_.object([&] {
            field("failure", summary(entry));
            field("type", entry.status == Status::Error ? "error" : "");
          });
    });
  }

  std::string finish() { return text_ + "\n"; }

private:
  std::string text_;
  llvm::raw_string_ostream stream_{text_};
  llvm::json::OStream json_{stream_, 2};
};

/// A failure outside the tests gets a test of its own, or a reader of the report would see none.
TestResult stand_in(const Result &result, std::string name) {
  TestResult test;
  test.name = std::move(name);
  test.entries = result.entries;
  test.started_ms = result.started_ms;
  return test;
}

RunResult with_stand_ins(RunResult run) {
  for (SuiteResult &suite : run.suites)
    if (suite.failed())
      suite.tests.push_back(stand_in(suite, ""));
  if (run.failed()) {
    SuiteResult &suite = run.suites.emplace_back();
    suite.name = "NonTestSuiteFailure";
    suite.started_ms = run.started_ms;
    suite.tests.push_back(stand_in(run, ""));
  }
  return run;
}

template <class Format> class Walk {
public:
  explicit Walk(ReportContent content) : results_(content == ReportContent::Results) {}

  std::string text(const RunResult &run) {
    out_.open(Level::Run);
    counts(run, /*with_skips=*/false);
    if (results_ && run.shuffle_seed)
      out_.number("random_seed", *run.shuffle_seed);
    out_.field("name", "AllTests");
    if (results_) {
      out_.field("device", run.device);
      out_.properties(run);
    }
    out_.open_children(Level::Run);
    for (const SuiteResult &one : run.suites)
      if (one.count(&TestResult::reported) != 0)
        suite(one);
    out_.close_children();
    out_.close(Level::Run);
    return out_.finish();
  }

private:
  template <class Group> void counts(const Group &group, bool with_skips) {
    out_.number("tests", group.count(&TestResult::reported));
    if (!results_)
      return;
    out_.number("failures", group.count(&Result::failed) - group.count(&Result::has_error));
    out_.number("disabled", group.count(&TestResult::disabled_and_reported));
    if (with_skips)
      out_.number("skipped", group.count(&Result::skipped));
    out_.number("errors", group.count(&Result::has_error));
    out_.times(group);
  }

  void suite(const SuiteResult &suite) {
    out_.open(Level::Suite);
    out_.field("name", suite.name);
    counts(suite, Format::k_counts_skips);
    out_.properties(suite);
    out_.open_children(Level::Suite);
    for (const TestResult &one : suite.tests)
      if (one.reported)
        test(suite, one);
    out_.close_children();
    out_.close(Level::Suite);
  }

  void test(const SuiteResult &suite, const TestResult &test) {
    out_.open(Level::Test);
    out_.field("name", test.name);
    if (!test.value_param.empty())
      out_.field("value_param", test.value_param);
    if (!test.type_param.empty())
      out_.field("type_param", test.type_param);
    if (!test.file.empty()) {
      out_.field("file", test.file);
      out_.number("line", test.line);
    }
    if (results_) {
      out_.word("status", test.runs ? "run" : "notrun");
      out_.word("result", !test.runs ? "suppressed" : test.skipped() ? "skipped" : "completed");
      out_.times(test);
      out_.field("classname", suite.name);
      out_.details(test);
    }
    out_.close(Level::Test);
  }

  Format out_;
  bool results_;
};

} // namespace

std::string xml_report(const RunResult &run, ReportContent content) {
  return Walk<Xml>(content).text(with_stand_ins(run));
}

std::string json_report(const RunResult &run, ReportContent content) {
  return Walk<Json>(content).text(with_stand_ins(run));
}

bool is_reserved_property(StringRef key) {
  return llvm::is_contained({"classname", "device", "disabled", "errors", "failures", "file",
                             "line", "name", "random_seed", "result", "skipped", "status", "tests",
                             "testsuite", "testsuites", "time", "timestamp", "type_param",
                             "value_param"},
                            key);
}

void FileReporter::run_ended(const RunResult &run) {
  if (wrote_failure_ && !run.anything_failed())
    return;
  wrote_failure_ = run.anything_failed();
  write(run, ReportContent::Results);
}

void FileReporter::write(const RunResult &run, ReportContent content) {
  const auto report = format_ == ReportFormat::Xml ? xml_report : json_report;
  error_ = toString(write_file_atomically(path_, report(run, content)));
}

} // namespace gridtest::loader
