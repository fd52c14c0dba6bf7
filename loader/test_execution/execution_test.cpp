// The parts of a test run that need no device: filters, hostile reports, report files and timing.
#include "gridtest/protocol/test_values.h"
#include "loader/reporters/report_file.h"
#include "loader/test_execution/benchmarks.h"
#include "loader/test_execution/catalog.h"
#include "loader/test_execution/device_report.h"
#include "loader/test_execution/selection.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

#include <fnmatch.h>
#include <gtest/gtest.h>
#include <random>

namespace gridtest::loader {
namespace {

std::mt19937 seeded(unsigned seed) { return std::mt19937(seed); }

std::string random_text(std::mt19937 &random, llvm::StringRef alphabet, size_t longest) {
  std::string text(random() % (longest + 1), ' ');
  for (char &c : text)
    c = alphabet.empty() ? static_cast<char>(random()) : alphabet[random() % alphabet.size()];
  return text;
}

TEST(Filter, AgreesWithTheCLibrarysGlobs) {
  std::mt19937 random = seeded(1);
  for (int i = 0; i < 20000; ++i) {
    const std::string pattern = random_text(random, "ab*?", 6), name = random_text(random, "ab", 6);
    ASSERT_EQ(matches_filter(pattern, name) && !name.empty(),
              fnmatch(pattern.c_str(), name.c_str(), 0) == 0 && !name.empty())
        << pattern << " on " << name;
  }
}

TEST(Filter, HasPositiveAndNegativeLists) {
  EXPECT_TRUE(matches_filter("A.*:B.*-*.y", "B.x"));
  EXPECT_FALSE(matches_filter("A.*:B.*-*.y", "B.y"));
  EXPECT_TRUE(matches_filter("-A.*:C.*", "B.x"));
  EXPECT_FALSE(matches_filter("-A.*:B.*", "B.x"));
  EXPECT_FALSE(matches_filter(std::string(500, '*') + "b", std::string(500, 'a')));
}

TEST(DeviceReport, IsWordedWhateverItHolds) {
  std::string tags;
  for (char tag = 0; tag <= static_cast<char>(protocol::Tag::Count); ++tag)
    tags += tag;
  tags += "\xff\"\\n";
  std::mt19937 random = seeded(2);
  for (int i = 0; i < 5000; ++i) {
    DeviceReport report;
    report.head.kind = static_cast<protocol::ReportKind>(random() % 18);
    for (std::string &field : report.fields)
      field = random_text(random, tags, 60);
    ASSERT_LT(with_context(check_text(report), report).size(), 20000u);
  }
}

RunResult run_with(const std::string &text) {
  RunResult run;
  run.device = text;
  SuiteResult &suite = run.suites.emplace_back();
  suite.name = text;
  suite.properties = {{text, text}};
  TestResult &test = suite.tests.emplace_back();
  test.name = test.value_param = test.file = text;
  test.entries.push_back({.file = text, .text = text});
  return run;
}

TEST(JsonReport, IsValidWhateverItHolds) {
  std::mt19937 random = seeded(3);
  for (int i = 0; i < 500; ++i) {
    llvm::Expected<llvm::json::Value> parsed =
        llvm::json::parse(json_report(run_with(random_text(random, "", 12))));
    ASSERT_TRUE(!!parsed) << toString(parsed.takeError());
  }
}

TEST(FileReporter, KeepsAFailedIteration) {
  const std::string path = testing::TempDir() + "gridtest-report-" + std::to_string(getpid());
  FileReporter reporter(ReportFormat::Xml, path);
  reporter.run_ended({});
  reporter.run_ended(run_with("failed"));
  reporter.run_ended({});
  EXPECT_TRUE((*llvm::MemoryBuffer::getFile(path))->getBuffer().contains("<failure "));
  unlink(path.c_str());
}

TEST(Timing, LeavesOutOverheadAndWarmUp) {
  int launches = 0;
  const std::optional<Timing> timing = time_benchmark([&](uint32_t iterations) {
    const double slowness = ++launches < 9 ? 5 : 1;
    return std::optional(3e-3 + iterations * 2e-6 * slowness);
  });
  ASSERT_TRUE(timing);
  EXPECT_NEAR(timing->median(), 2e-6, 1e-12);
  EXPECT_GE(timing->iterations * 2e-6, 0.02);
  EXPECT_TRUE(timing->is_stable());
}

TEST(Timing, GivesUpOnNoiseAndSaysSo) {
  int launches = 0;
  const std::optional<Timing> timing = time_benchmark(
      [&](uint32_t iterations) { return std::optional(iterations * (1.0 + ++launches % 3)); });
  EXPECT_EQ(timing->samples.size(), 50u);
  EXPECT_NE(measurement_text({.timing = timing}).find("not stable"), std::string::npos);
}

TEST(Timing, EndsWithAnEmptyLoopOrAFailure) {
  EXPECT_EQ(time_benchmark([](uint32_t) { return std::optional(1e-5); })->median(), 0);
  EXPECT_FALSE(
      time_benchmark([](uint32_t n) { return n < 4 ? std::optional(0.0) : std::nullopt; }));
}

TEST(BenchmarkJson, HasSamplesAndAggregates) {
  const Measurement one{.name = "A.B", .items = 6, .timing = Timing{10, {1e-9, 2e-9, 6e-9}}};
  const llvm::json::Value report =
      llvm::cantFail(llvm::json::parse(benchmark_json(ImageMeasurements{"image", {}, {one}})));
  const llvm::json::Array &rows = *report.getAsObject()->getArray("benchmarks");
  const auto number = [&](size_t row, const char *key) {
    return *rows[row].getAsObject()->getNumber(key);
  };
  ASSERT_EQ(rows.size(), 7u);
  EXPECT_DOUBLE_EQ(number(1, "items_per_second"), 3e9);
  EXPECT_DOUBLE_EQ(number(3, "real_time"), 3);
  EXPECT_EQ(rows[4].getAsObject()->getString("name"), "A.B_median");
  EXPECT_DOUBLE_EQ(number(4, "real_time"), 2);
  EXPECT_DOUBLE_EQ(number(5, "real_time"), std::sqrt(7.0));
}

} // namespace
} // namespace gridtest::loader
