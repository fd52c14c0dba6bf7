// Takes a run through its iterations, suites and tests, and tells the reporters.
#include "loader/test_execution/run_tests.h"

#include "loader/support/error.h"
#include "loader/support/files.h"
#include "loader/support/io.h"
#include "loader/support/shell.h"
#include "loader/test_execution/look_ahead.h"
#include "loader/test_execution/recorder.h"
#include "loader/test_execution/selection.h"

#include "llvm/ADT/StringExtras.h"

#include <chrono>

namespace gridtest::loader {
namespace {

using llvm::Error;
using llvm::StringRef;

/// Times a part of the run.
class Stopwatch {
public:
  explicit Stopwatch(Result &result) : result_(result) {
    result.started_ms =
        std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  }
  void restart() { start_ = now(); }
  void stop() { result_.elapsed_ms = static_cast<int64_t>((now() - start_) * 1000); }

private:
  Result &result_;
  double start_ = now();
};

/// Why the tests after a set-up do not run, if they do not. A failed set-up fails them, where
/// GoogleTest skips them: CTest would take the word for a skip and ignore the exit status.
std::optional<Entry> obstacle(const Result &set_up, bool can_go_on, const std::string &what) {
  if (can_go_on)
    return std::nullopt;
  if (set_up.skipped())
    return Entry{.status = Status::Skipped, .text = "Skipped by " + what + "."};
  return Entry{.status = set_up.has_error() ? Status::Error : Status::Failed,
               .text = "Not run: " + what + " failed."};
}

class Runner {
public:
  Runner(const Image &image, const Options &options, Session &session, const TestFlags &flags,
         const std::vector<Record> &records, std::vector<Reporter *> reporters, Show show)
      : options_(options), flags_(flags), records_(records), reporters_(std::move(reporters)),
        show_(std::move(show)), program_(image, options, session), look_ahead_(program_, catalog_),
        seed_(flags.seed), schedule_seed_(options.schedule_seed) {}

  /// `file` is told even of a run that could not start.
  llvm::Expected<int> run(Reporter *file) {
    Result start;
    program_.set_seeds(seed_, schedule_seed_);
    if (Error error = program_.open())
      return cannot_start(toString(std::move(error)), file);
    Recorder recorder = record(start);
    const bool begun = program_.begin(recorder);
    obstacle_ = obstacle(start.failed() ? start : Result(), begun, "the start of the program");
    catalog_ =
        make_catalog(records_, begun ? program_.describe(records_, recorder) : Descriptions());
    const size_t runnable = select_tests(catalog_.run, flags_);
    tell(&Reporter::tests_selected, catalog_.run);
    catalog_.run.device = program_.device().description();

    bool failed = start.failed(), has_error = false;
    size_t passed = 0, skipped = 0;
    for (int64_t iteration = 0; !ended_; ++iteration) {
      RunResult run = catalog_.run;
      if (iteration == 0)
        static_cast<Result &>(run) = start;
      if (flags_.repeat == 0)
        call_off(run);
      run_iteration(run, iteration, runnable);
      failed |= run.anything_failed();
      has_error |= run.anywhere(&Result::has_error);
      passed += run.count(&TestResult::passed);
      skipped += run.count(&Result::skipped);
      seed_ = next_seed(seed_);
      if (schedule_seed_)
        ++*schedule_seed_;
    }

    const ImageMeasurements measured{options_.image, program_.device(), std::move(measurements_)};
    if (flags_.benchmarks)
      tell(&Reporter::benchmarks_measured, measured);
    if (!flags_.benchmark_output.empty())
      GRIDTEST_TRY(write_file_atomically(flags_.benchmark_output, benchmark_json(measured)));
    if (interrupting_signal())
      return 128 + interrupting_signal();
    for (const Reporter *reporter : reporters_)
      if (!reporter->error().empty())
        return fail(reporter->error());
    if (program_.halt())
      return fail(program_.halt()->detail);
    return has_error                     ? k_status_cannot_run
           : failed                      ? k_status_failed
           : skipped != 0 && passed == 0 ? options_.skip_status
                                         : 0;
  }

private:
  template <class... Parameters, class... Arguments>
  void tell(void (Reporter::*event)(Parameters...), const Arguments &...arguments) {
    for (Reporter *reporter : reporters_)
      (reporter->*event)(arguments...);
  }

  Recorder record(Result &result) { return {result, reporters_, show_}; }

  bool halted() const {
    return program_.halt() || interrupting_signal() ||
           llvm::any_of(reporters_, [](const Reporter *one) { return !one->error().empty(); });
  }

  static void call_off(RunResult &run) {
    for (SuiteResult &suite : run.suites)
      for (TestResult &test : suite.tests)
        test.runs = false;
  }

  llvm::Expected<int> cannot_start(const std::string &why, Reporter *file) {
    RunResult run = make_catalog(records_, {}).run;
    select_tests(run, flags_);
    tell(&Reporter::tests_selected, run);
    call_off(run);
    run.entries.push_back({.text = "No test ran: " + why + "."});
    if (file)
      file->run_ended(run);
    if (interrupting_signal())
      return 128 + interrupting_signal();
    return fail(why);
  }

  std::string repeat_command(const SuiteResult &suite, const TestResult &test) const {
    Words words = {options_.program};
    llvm::append_range(words, options_.flags_to_repeat(schedule_seed_));
    words.push_back(as_operand(options_.image));
    llvm::append_range(words, flags_.program_arguments);
    words.push_back("--gtest_filter=" + pattern_for(suite.name + "." + test.name));
    if (flags_.benchmarks)
      words.emplace_back("--benchmark");
    if (test.disabled)
      words.emplace_back("--gtest_also_run_disabled_tests");
    if (seed_ != 1)
      words.push_back("--gtest_random_seed=" + std::to_string(seed_));
    return variables_to_repeat() + shell_command(words);
  }

  void run_test(const SuiteResult &suite, TestResult &test, const std::optional<Entry> &obstacle) {
    const Case &how = catalog_.cases[test.id];
    tell(&Reporter::test_started, suite, test);
    Stopwatch watch(test);
    Recorder recorder = record(test);
    recorder.locate_at(test);
    double device_s = 0;
    if (obstacle || failed_fast_) {
      recorder.add(obstacle.value_or(Entry{.status = Status::NotRun}));
    } else if (!how.failures.empty()) {
      for (const Entry &failure : how.failures)
        recorder.add(failure);
    } else if (program_.revive(recorder)) {
      watch.restart();
      look_ahead_.reach(test);
      program_.run_test(how, suite, test, recorder);
      device_s = program_.test_seconds();
      if (flags_.benchmarks && how.record->kind == protocol::RecordKind::Benchmark &&
          test.entries.empty())
        if (std::optional<Measurement> measured = program_.measure(how, suite, test, recorder))
          measurements_.push_back(std::move(*measured));
    }
    watch.stop();
    // It may have begun while the one before was being reported.
    test.elapsed_ms = std::max(test.elapsed_ms, static_cast<int64_t>(device_s * 1000));
    if (test.failed()) {
      std::erase_if(test.entries, [](const Entry &entry) { return entry.is_skip(); });
      test.command = repeat_command(suite, test);
      if (schedule_seed_)
        recorder.set_property("schedule_seed", std::to_string(*schedule_seed_));
    }
    tell(&Reporter::test_ended, suite, test);
    failed_fast_ |= flags_.fail_fast && test.failed();
  }

  void run_suite(SuiteResult &suite, std::optional<Entry> in_the_way) {
    const auto first = llvm::find_if(suite.tests, [](const TestResult &test) { return test.runs; });
    if (first == suite.tests.end())
      return;
    if (halted()) {
      for (TestResult &test : suite.tests)
        test.runs = false;
      return;
    }
    tell(&Reporter::suite_started, suite);
    Stopwatch watch(suite);
    Recorder recorder = record(suite);
    if (const Case &how = catalog_.cases[first->id];
        !in_the_way && !failed_fast_ && suite.name != k_verification_suite) {
      const bool ready = program_.set_up_suite(*how.record, suite.name, recorder);
      in_the_way = obstacle(suite, ready && !suite.failed(), "SetUpTestSuite of " + suite.name);
    }
    for (TestResult &test : suite.tests) {
      test.runs &= !halted();
      if (test.runs)
        run_test(suite, test, in_the_way);
      else if (test.disabled && !halted() && !failed_fast_ &&
               matches_filter(flags_.filter, suite.name + "." + test.name))
        tell(&Reporter::test_disabled, suite, test);
    }
    if (halted())
      program_.cancel_submitted();
    program_.tear_down_suite(recorder);
    watch.stop();
    tell(&Reporter::suite_ended, suite);
  }

  void run_iteration(RunResult &run, int64_t iteration, size_t runnable) {
    if (flags_.shuffle)
      shuffle_tests(run, seed_);
    program_.set_seeds(seed_, schedule_seed_);
    tell(&Reporter::run_started, run,
         RunNotes{.iteration = flags_.repeat == 1 ? std::nullopt : std::optional(iteration),
                  .filter = flags_.filter,
                  .shard = flags_.shard,
                  .shards = flags_.shards,
                  .runs_disabled = flags_.also_run_disabled_tests});
    Stopwatch watch(run);
    Recorder recorder = record(run);
    const bool has_tests = run.count(&TestResult::runs) != 0;
    if (has_tests && (iteration == 0 || flags_.recreate_environments)) {
      tell(&Reporter::environments_starting, true);
      if (!obstacle_) {
        const bool ready = program_.set_up_environments(recorder);
        obstacle_ = obstacle(run, ready, "the set-up of an environment");
      }
    }
    failed_fast_ = false;
    look_ahead_.plan(run);
    for (SuiteResult &suite : run.suites)
      run_suite(suite, obstacle_);
    program_.cancel_submitted(); // If the run was halted.

    ended_ = iteration + 1 == flags_.repeat || !has_tests || obstacle_ || failed_fast_ || halted();
    if (has_tests && (ended_ || flags_.recreate_environments)) {
      tell(&Reporter::environments_starting, false);
      program_.tear_down_environments(recorder);
    }
    if (ended_)
      program_.end(recorder);
    ended_ |= halted();
    if (interrupting_signal())
      recorder.add({.text = "The run was interrupted."});
    else if (halted() && !run.anything_failed())
      recorder.add({.text = "The run was cut short."});
    if ((runnable == 0 || flags_.repeat == 0) && !options_.allow_no_tests)
      recorder.add({.text = no_tests_text()});
    watch.stop();
    tell(&Reporter::run_ended, run);
  }

  std::string no_tests_text() const {
    const std::string why = catalog_.cases.empty() ? "the image has none"
                            : flags_.repeat == 0   ? "--gtest_repeat is 0"
                            : catalog_.run.count(&TestResult::disabled_and_reported) != 0
                                ? "all that were chosen are disabled"
                                : "the filter matches none";
    return "No test ran: " + why + ". Give the loader --allow-no-tests if that is meant.";
  }

  const Options &options_;
  const TestFlags &flags_;
  const std::vector<Record> &records_;
  std::vector<Reporter *> reporters_;
  Show show_;
  TestProgram program_;
  Catalog catalog_;
  LookAhead look_ahead_;
  std::vector<Measurement> measurements_;
  uint32_t seed_;
  std::optional<uint64_t> schedule_seed_;
  std::optional<Entry> obstacle_;
  bool failed_fast_ = false;
  bool ended_ = false;
};

} // namespace

std::optional<FileReporter> file_reporter(const TestFlags &flags, const Image &image) {
  if (!flags.output)
    return std::nullopt;
  return FileReporter(flags.output->format, flags.output->file_for(image.path()));
}

std::string variables_to_repeat() {
  std::string text;
  for (StringRef name : llvm::split(getenv("GRIDTEST_LAUNCHER_VARIABLES"), ' '))
    if (const char *value = getenv(name.str().c_str()))
      text += shell_word(name) + "=" + shell_word(value) + " ";
  return text;
}

bool is_test_image(const Image &image) {
  return image.find_global(protocol::k_runs_tests_symbol) || has_records(image);
}

llvm::Expected<int> run_tests(const Image &image, const Options &options, const TestFlags &flags,
                              Session &session, Reporter &reporter, const Show &show) {
  std::vector<Record> records;
  GRIDTEST_TRY(read_records(image).moveInto(records));
  std::optional<FileReporter> file = file_reporter(flags, image);
  std::vector<Reporter *> reporters = {&reporter};
  if (!flags.benchmarks)
    session.compile_quickly();
  if (file)
    reporters.push_back(&*file);
  return Runner(image, options, session, flags, records, reporters, show)
      .run(file ? &*file : nullptr);
}

} // namespace gridtest::loader
