#include "runner/host_tests/gtest_files.h"

#include "loader/test_execution/selection.h"

#include <pugixml.hpp>

namespace gridtest::runner {

std::optional<loader::RunResult> read_listing(const std::string &path) {
  pugi::xml_document document;
  if (!document.load_file(path.c_str()) || !document.child("testsuites"))
    return std::nullopt;
  loader::RunResult run;
  for (const pugi::xml_node suite_node : document.child("testsuites").children("testsuite")) {
    loader::SuiteResult &suite = run.suites.emplace_back();
    suite.name = suite_node.attribute("name").value();
    for (const pugi::xml_node node : suite_node.children("testcase")) {
      loader::TestResult &test = suite.tests.emplace_back();
      test.name = node.attribute("name").value();
      test.type_param = node.attribute("type_param").value();
      test.value_param = node.attribute("value_param").value();
      test.file = node.attribute("file").value();
      test.line = node.attribute("line").as_uint();
      test.disabled = loader::is_disabled(suite.name) || loader::is_disabled(test.name);
    }
  }
  return run;
}

llvm::StringMap<bool> read_failures(const std::string &path) {
  llvm::StringMap<bool> failures;
  pugi::xml_document document;
  if (!document.load_file(path.c_str()))
    return failures;
  for (const pugi::xml_node suite : document.child("testsuites").children("testsuite"))
    for (const pugi::xml_node node : suite.children("testcase"))
      failures[std::string(suite.attribute("name").value()) + "." +
               node.attribute("name").value()] |= !node.child("failure").empty();
  return failures;
}

} // namespace gridtest::runner
