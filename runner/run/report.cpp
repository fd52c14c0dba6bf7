// The JUnit file has a suite for each file and architecture. It is also what shards are merged
// from and what --rerun-failed reads, so it carries a format version and all of a verdict.
#include "runner/run/report.h"

#include "loader/support/error.h"
#include "loader/support/io.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <map>
#include <pugixml.hpp>
#include <sstream>

namespace gridtest::runner {
namespace {

using loader::fail;

constexpr unsigned k_report_format = 1;

/// The child of a testcase that each status has. `flakyFailure` is Maven Surefire's.
constexpr std::pair<Status, const char *> k_elements[] = {{Status::Skipped, "skipped"},
                                                          {Status::Flaky, "flakyFailure"},
                                                          {Status::Failed, "failure"},
                                                          {Status::Error, "error"}};

void set(pugi::xml_node node, const char *name, llvm::StringRef value) {
  node.append_attribute(name) = loader::well_formed(value).c_str();
}

std::string milliseconds(double seconds) {
  char text[32];
  std::snprintf(text, sizeof text, "%.3f", seconds);
  return text;
}

void set_totals(pugi::xml_node node, llvm::ArrayRef<Verdict> verdicts) {
  node.append_attribute("tests") = verdicts.size();
  for (auto [name, status] : {std::pair{"failures", Status::Failed},
                              {"errors", Status::Error},
                              {"skipped", Status::Skipped}})
    node.append_attribute(name) = std::ranges::count(verdicts, status, &Verdict::status);
  double seconds = 0;
  for (const Verdict &verdict : verdicts)
    seconds += verdict.seconds;
  set(node, "time", milliseconds(seconds));
}

void add_case(pugi::xml_node suite, const Verdict &verdict) {
  pugi::xml_node node = suite.append_child("testcase");
  set(node, "classname", suite.attribute("name").value());
  set(node, "name", verdict.test);
  set(node, "file", verdict.file);
  set(node, "architecture", verdict.architecture);
  set(node, "device", verdict.device);
  set(node, "time", milliseconds(verdict.seconds));
  if (!verdict.command.empty())
    set(node, "command", verdict.command);
  for (auto [status, element] : k_elements) {
    if (status != verdict.status)
      continue;
    pugi::xml_node child = node.append_child(element);
    set(child, "message", llvm::StringRef(verdict.text).split('\n').first);
    child.text() = loader::well_formed(verdict.text).c_str();
  }
}

Verdict read_case(pugi::xml_node node) {
  Verdict verdict{.file = node.attribute("file").value(),
                  .architecture = node.attribute("architecture").value(),
                  .test = node.attribute("name").value(),
                  .seconds = node.attribute("time").as_double(),
                  .device = node.attribute("device").value(),
                  .command = node.attribute("command").value()};
  for (auto [status, element] : k_elements) {
    if (pugi::xml_node child = node.child(element)) {
      verdict.status = status;
      verdict.text = child.text().get();
    }
  }
  return verdict;
}

} // namespace

llvm::Expected<Shard> parse_shard(llvm::StringRef text) {
  auto [index, count] = text.split('/');
  Shard shard;
  if (index.getAsInteger(10, shard.index) || count.getAsInteger(10, shard.count) ||
      shard.index == 0 || shard.index > shard.count || shard.count > 100'000)
    return fail("'" + text + "' is not a shard; give I/N with 1 <= I <= N <= 100000");
  --shard.index;
  return shard;
}

void Report::normalise() {
  auto key = [](const Verdict &x) { return std::tie(x.file, x.architecture, x.test); };
  llvm::sort(verdicts, [&](const Verdict &a, const Verdict &b) {
    return key(a) != key(b) ? key(a) < key(b) : a.status > b.status;
  });
  verdicts.erase(llvm::unique(verdicts, [&](auto &a, auto &b) { return key(a) == key(b); }),
                 verdicts.end());
}

llvm::Error write_report(const Report &report, llvm::StringRef path) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("testsuites");
  set(root, "name", "gridtest");
  set_totals(root, report.verdicts);
  root.append_attribute("gridtest-format") = k_report_format;
  set(root, "shard", report.shard.text());
  set(root, "plan", report.plan);
  for (llvm::ArrayRef<Verdict> rest = report.verdicts; !rest.empty();) {
    const Verdict &first = rest.front();
    llvm::ArrayRef<Verdict> group = rest.take_while([&](const Verdict &verdict) {
      return verdict.file == first.file && verdict.architecture == first.architecture;
    });
    pugi::xml_node suite = root.append_child("testsuite");
    set(suite, "name", first.file + " [" + first.architecture + "]");
    set_totals(suite, group);
    for (const Verdict &verdict : group)
      add_case(suite, verdict);
    rest = rest.drop_front(group.size());
  }
  std::ostringstream text;
  document.save(text, "  ");
  return loader::write_file_atomically(path, text.str());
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
  for (pugi::xml_node suite : root.children("testsuite"))
    for (pugi::xml_node node : suite.children("testcase"))
      report.verdicts.push_back(read_case(node));
  if (report.verdicts.size() != root.attribute("tests").as_ullong())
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
    llvm::append_range(merged.verdicts, report.verdicts);
  }
  for (uint32_t index = 0; index < count; ++index)
    if (!seen.contains(index))
      return fail("the report of shard " + Shard{index, count}.text() + " is missing");
  merged.normalise();
  return merged;
}

} // namespace gridtest::runner
