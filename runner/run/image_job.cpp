#include "runner/run/image_job.h"

#include "loader/run_image.h"
#include "loader/support/error.h"
#include "loader/support/paths.h"
#include "loader/tests_run/tests_run.h"
#include "runner/cc/cc.h"
#include "runner/run/pool.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <unistd.h>

namespace gridtest::runner {
namespace {

using namespace loader;

class VerdictReporter final : public Reporter {
public:
  std::vector<Verdict> verdicts;
  std::string output;     ///< Since the last test ended.
  bool measuring = false; ///< Benchmarks' figures are their output, so that is kept.

  /// A suite's or the program's failures are as much a verdict as a test's.
  void add(std::string name, const Result &result) {
    Verdict verdict{.test = std::move(name),
                    .status = result.has_error() ? Status::Error
                              : result.failed()  ? Status::Failed
                              : result.skipped() ? Status::Skipped
                                                 : Status::Passed,
                    .seconds = static_cast<double>(result.elapsed_ms) / 1000};
    for (const Entry &entry : result.entries)
      append_bounded(verdict.text, entry.location() +
                                       (entry.is_skip() ? ": Skipped\n" : ": Failure\n") +
                                       llvm::StringRef(entry.text).rtrim().str() + "\n");
    if (verdict.bad() && !output.empty())
      verdict.text += "It printed:\n" + output;
    else if (measuring && verdict.status == Status::Passed)
      verdict.text = output;
    verdicts.push_back(std::move(verdict));
  }

private:
  void test_started(const SuiteResult &, const TestResult &) override { output.clear(); }

  void test_ended(const SuiteResult &suite, const TestResult &test,
                  llvm::StringRef command) override {
    add(suite.name + "." + test.name, test);
    verdicts.back().command = command;
    output.clear();
  }

  void run_ended(const RunResult &run) override {
    for (const SuiteResult &suite : run.suites)
      if (suite.failed())
        add("(suite " + suite.name + ")", suite);
    if (run.failed())
      add("(outside the tests)", run);
  }
};

std::vector<Verdict> run_test_image(const Image &image, const Options &options, Session &session) {
  VerdictReporter reporter;
  reporter.measuring = llvm::is_contained(options.arguments, "--benchmark");
  auto keep = [&](OutputStream, llvm::StringRef text) {
    append_bounded(reporter.output, text);
    return llvm::Error::success();
  };
  llvm::Expected<int> status = run_tests(image, options, session, {reporter, keep});
  std::vector<Verdict> verdicts = std::move(reporter.verdicts);
  if (!status)
    verdicts.push_back(
        {.test = "(run)", .status = Status::Error, .text = llvm::toString(status.takeError())});
  else if (*status != 0 && llvm::none_of(verdicts, std::mem_fn(&Verdict::bad)))
    verdicts.push_back({.test = "(run)",
                        .status = Status::Failed,
                        .text = "exit status " + std::to_string(*status) + "\n" + reporter.output});
  return verdicts;
}

Verdict run_plain_image(const Image &image, const Options &options, Session &session) {
  // Started first, so that a wait for the device is told to the user and is not in the time.
  if (llvm::Error error = session.start())
    return {.test = "(main)", .status = Status::Error, .text = llvm::toString(std::move(error))};
  int status = 0;
  double start = now();
  std::string output = capture_output([&] { status = run_program(image, options, session); });
  if (status == 0)
    return {.test = "(main)", .seconds = now() - start};
  return {.test = "(main)",
          .status = status == k_status_cannot_run ? Status::Error : Status::Failed,
          .seconds = now() - start,
          .text = "exit status " + std::to_string(status) + "\n" + output};
}

} // namespace

std::string build_image(std::vector<std::string> arguments, const std::string &image) {
  if (std::error_code code = llvm::sys::fs::create_directories(llvm::sys::path::parent_path(image)))
    return "cannot create the folder of " + image + ": " + code.message();
  // Shards on other machines may be building or reading the same file.
  llvm::SmallString<128> unfinished;
  llvm::sys::fs::createUniquePath(image + ".%%%%%%%%", unfinished, false);
  arguments.insert(arguments.end(), {"-o", unfinished.c_str()});
  std::vector<const char *> words;
  words.reserve(arguments.size());
  for (const std::string &argument : arguments)
    words.push_back(argument.c_str());
  int status = 0;
  std::string output = capture_output([&] { status = status_of(run_cc(words)); });
  if (status == 0 && !llvm::sys::fs::rename(unfinished, image)) {
    llvm::consumeError(write_all(STDERR_FILENO, output, "stderr")); // Warnings.
    return {};
  }
  unlink(unfinished.c_str());
  return output.empty() ? "cannot build " + image : output;
}

std::vector<Verdict> run_image_job(Options options, bool filtered, const Selection &selection,
                                   WorkerProcess &worker) {
  llvm::Expected<Image> image = Image::open(options.image);
  if (!image)
    return {{.test = "(run)", .status = Status::Error, .text = llvm::toString(image.takeError())}};
  options.loader_command.insert(options.loader_command.begin(),
                                program_dir() + "/" + loader_name(image->vendor()));
  Shard shard = selection.tests.empty() ? selection.shard : Shard{};
  bool has_tests = is_test_image(*image);
  if (has_tests && !selection.tests.empty())
    options.arguments.push_back("--gtest_filter=" + llvm::join(selection.tests, ":"));
  setenv("GTEST_TOTAL_SHARDS", std::to_string(shard.count).c_str(), 1);
  setenv("GTEST_SHARD_INDEX", std::to_string(shard.index).c_str(), 1);

  Session session(*image, options, worker);
  session.silence();
  std::vector<Verdict> verdicts;
  if (has_tests)
    verdicts = run_test_image(*image, options, session);
  else if (shard.index == 0 && !filtered)
    verdicts = {run_plain_image(*image, options, session)};
  for (Verdict &verdict : verdicts)
    if (!session.device().processor.empty())
      verdict.device = session.device().description();
  return verdicts;
}

} // namespace gridtest::runner
