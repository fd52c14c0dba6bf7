// The JUnit file has a suite for each file and architecture. Shards are merged from it, so it
// carries a format version and the plan. Version 1 had no plan for a suite, and no test that was
// not run.
#include "runner/run/junit.h"

#include "loader/reporters/xml.h"
#include "loader/support/error.h"
#include "loader/support/files.h"
#include "loader/support/io.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>
#include <pugixml.hpp>

namespace gridtest::runner {
namespace {

using llvm::StringRef;
using loader::fail;
using loader::XmlWriter;

constexpr unsigned k_report_format = 2;

/// The child of a testcase that each status has. `flakyFailure` is Maven Surefire's.
struct Element {
  Status status;
  const char *name;
  StringRef type = "";
};
constexpr Element k_elements[] = {{Status::Skipped, "skipped"},
                                  {Status::Flaky, "flakyFailure"},
                                  {Status::NotRun, "error", "not run"},
                                  {Status::Failed, "failure"},
                                  {Status::Error, "error"}};

std::string seconds_text(int64_t milliseconds) {
  return std::to_string(milliseconds / 1000) + "." +
         std::to_string(1000 + milliseconds % 1000).substr(1);
}

void write_totals(XmlWriter &xml, llvm::ArrayRef<const TestResult *> tests) {
  std::map<Status, size_t> counts;
  int64_t milliseconds = 0;
  for (const TestResult *test : tests) {
    ++counts[test->status()];
    milliseconds += test->elapsed_ms;
  }
  xml.attribute("tests", tests.size());
  xml.attribute("failures", counts[Status::Failed]);
  xml.attribute("errors", counts[Status::Error] + counts[Status::NotRun]);
  xml.attribute("skipped", counts[Status::Skipped]);
  xml.attribute("time", seconds_text(milliseconds));
}

std::string title_of(const SuiteResult &suite) {
  return suite.name + " [" + suite.architecture + "]";
}

void write_case(XmlWriter &xml, const SuiteResult &suite, const TestResult &test) {
  xml.open("testcase");
  xml.attribute("classname", title_of(suite));
  xml.attribute("name", test.name);
  xml.attribute("file", suite.name);
  xml.attribute("architecture", suite.architecture);
  xml.attribute("device", test.device);
  xml.attribute("time", seconds_text(test.elapsed_ms));
  if (test.suppressed != 0)
    xml.attribute("suppressed", test.suppressed);
  if (!test.command.empty())
    xml.attribute("command", test.command);
  if (const Element *element = std::ranges::find(k_elements, test.status(), &Element::status);
      element != std::end(k_elements)) {
    const std::string text = result_text(test);
    xml.open(element->name);
    xml.attribute("message", StringRef(text).split('\n').first);
    if (!element->type.empty())
      xml.attribute("type", element->type);
    xml.close_with_text(text);
  }
  xml.close();
}

TestResult read_case(pugi::xml_node node) {
  TestResult test;
  test.name = node.attribute("name").value();
  test.elapsed_ms = std::llround(std::clamp(node.attribute("time").as_double(), 0.0, 1e9) * 1000);
  test.device = node.attribute("device").value();
  test.suppressed = node.attribute("suppressed").as_uint();
  test.command = node.attribute("command").value();
  for (pugi::xml_node child : node.children()) {
    std::string text;
    for (pugi::xml_node piece : child.children())
      text += piece.value();
    const Element *element = llvm::find_if(k_elements, [&](const Element &one) {
      return StringRef(one.name) == child.name() &&
             (one.type.empty() || one.type == child.attribute("type").value());
    });
    if (element != std::end(k_elements))
      test.entries.push_back({.status = element->status, .text = text});
  }
  return test;
}

/// The shards' plans agree, so what is missing here has been lost from a report.
llvm::Error check_complete(Report &merged) {
  for (const auto &[key, planned] : merged.planned) {
    PlannedTests found{.content = planned.content};
    bool has_other_failure = false;
    for (const TestResult &test : merged.suite(key).tests) {
      has_other_failure |= is_stand_in(test.name);
      if (!is_stand_in(test.name))
        found.add(test.name);
    }
    if (found != planned && !has_other_failure)
      return fail("the shards have " + llvm::Twine(found.count) + " results for the " +
                  llvm::Twine(planned.count) + " tests of " + key.first + " on " + key.second +
                  ", or results for other tests");
  }
  return llvm::Error::success();
}

} // namespace

llvm::Error write_report(const Report &report, StringRef path) {
  XmlWriter xml;
  xml.open("testsuites");
  xml.attribute("name", "gridtest");
  write_totals(xml, report.tests());
  xml.attribute("gridtest-format", k_report_format);
  xml.attribute("shard", report.shard.text());
  xml.attribute("plan", report.plan);
  for (const auto &[key, suite] : report.suites) {
    const auto planned = report.planned.find(key);
    const bool has_plan = planned != report.planned.end() && planned->second.count != 0;
    if (suite.tests.empty() && !has_plan)
      continue;
    xml.open("testsuite");
    xml.attribute("name", title_of(suite));
    write_totals(xml, llvm::to_vector(llvm::make_pointer_range(suite.tests)));
    if (has_plan) {
      xml.attribute("file", suite.name);
      xml.attribute("architecture", suite.architecture);
      xml.attribute("content", planned->second.content);
      xml.attribute("planned", planned->second.count);
      xml.attribute("planned-names", planned->second.names);
    }
    for (const TestResult &test : suite.tests)
      write_case(xml, suite, test);
    xml.close();
  }
  xml.close();
  return loader::write_file_atomically(path, xml.finish());
}

llvm::Expected<Report> read_report(llvm::StringRef path) {
  pugi::xml_document document;
  if (pugi::xml_parse_result parsed = document.load_file(path.str().c_str()); !parsed)
    return fail("cannot read the report " + path + ": " + parsed.description());
  pugi::xml_node root = document.child("testsuites");
  unsigned format = root.attribute("gridtest-format").as_uint();
  if (format == 0)
    return fail(path + " is not a report that --junit has written");
  if (format > k_report_format)
    return fail(path + " was written by a later Gridtest; use that release");
  Report report{.plan = root.attribute("plan").value()};
  if (llvm::Error error = parse_shard(root.attribute("shard").value()).moveInto(report.shard))
    return fail(path + ": " + llvm::toString(std::move(error)));
  const auto key_of = [](pugi::xml_node node) {
    return Report::Key(node.attribute("file").value(), node.attribute("architecture").value());
  };
  for (pugi::xml_node suite : root.children("testsuite")) {
    if (suite.attribute("planned"))
      report.planned[key_of(suite)] = {suite.attribute("content").as_ullong(),
                                       suite.attribute("planned").as_ullong(),
                                       suite.attribute("planned-names").as_ullong()};
    for (pugi::xml_node node : suite.children("testcase"))
      report.suite(key_of(node)).tests.push_back(read_case(node));
  }
  if (report.tests().size() != root.attribute("tests").as_ullong())
    return fail(path + " does not hold as many tests as it says");
  return report;
}

llvm::Expected<Report> merge_reports(llvm::ArrayRef<std::string> paths) {
  Report merged;
  uint32_t count = 0;
  std::map<uint32_t, std::string> seen;
  for (const std::string &path : paths) {
    Report report;
    GRIDTEST_TRY(read_report(path).moveInto(report));
    if (count != 0 && (report.plan != merged.plan || report.shard.count != count))
      return fail(path + " and " + paths.front() + " are not shards of one run");
    if (auto [earlier, added] = seen.try_emplace(report.shard.index, path); !added)
      return fail(earlier->second + " and " + path + " are both shard " + report.shard.text());
    merged.plan = report.plan;
    count = report.shard.count;
    for (const auto &[key, planned] : report.planned)
      if (merged.planned.try_emplace(key, planned).first->second != planned)
        return fail(path +
                    " and the reports before it are not shards of one run: they ran different "
                    "versions of " +
                    key.first + " on " + key.second);
    for (const auto &[key, suite] : report.suites)
      llvm::append_range(merged.suite(key).tests, suite.tests);
  }
  for (uint32_t index = 0; index < count; ++index)
    if (!seen.contains(index))
      return fail("the report of shard " + Shard{index, count}.text() + " is missing");
  for (auto &[key, suite] : merged.suites)
    keep_worst(suite.tests);
  GRIDTEST_TRY(check_complete(merged));
  return merged;
}

} // namespace gridtest::runner
