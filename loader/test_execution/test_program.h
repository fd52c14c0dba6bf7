// A test image on a device: the launches that make up its life, and whom to blame for each.
//
// A worker that has died takes the image's globals and heap with it. So this class remembers the
// set-up that has been done, and repeats it in silence in a new worker when next one is needed.
#pragma once

#include "loader/test_execution/benchmarks.h"
#include "loader/test_execution/catalog.h"
#include "loader/test_execution/collector.h"
#include "loader/test_execution/test_launches.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace gridtest::loader {

/// What a launch is, for blaming it.
struct Subject {
  std::string name; ///< Starts a sentence: "The test", "SetUpTestSuite of Queue".
  std::string file;
  uint32_t line = 0;
};

class TestProgram {
public:
  TestProgram(const Image &image, const Options &options, Session &session)
      : image_(image), session_(session), launches_(image, options) {}

  /// Starts the first worker. An error means that the loader cannot do its job.
  llvm::Error open();
  /// Runs the constructors and `main`. Returns whether `main` handed the tests over.
  bool begin(ResultSink &sink);
  /// Runs the destructors, unless the worker has died.
  void end(ResultSink &sink);

  /// Asks the device for what the records cannot say.
  Descriptions describe(const std::vector<Record> &records, ResultSink &sink);

  void set_seeds(uint32_t random, std::optional<uint64_t> schedule) {
    launches_.set_seeds(random, schedule);
  }

  // The set-ups return whether tests can follow. The tear-downs do nothing if the worker has died.
  bool set_up_environments(ResultSink &sink);
  void tear_down_environments(ResultSink &sink);
  bool set_up_suite(const Record &first, const std::string &name, ResultSink &sink);
  void tear_down_suite(ResultSink &sink);

  /// Makes sure of a worker that has been set up. Returns whether there is one.
  bool revive(ResultSink &sink);
  void run_test(const Case &how, const SuiteResult &suite, const TestResult &test,
                ResultSink &sink);

  /// Submits the launches of a test that is to follow those submitted so far, with no set-up or
  /// tear-down between. Returns false for a test that must wait its turn.
  bool submit_test(const Case &how, const SuiteResult &suite, const TestResult &test);
  bool has_submitted() const { return session_.submitted() != 0; }
  void cancel_submitted() { session_.cancel_submitted(); }
  /// What the last test spent on the device.
  double test_seconds() const { return test_seconds_; }

  /// Launches a benchmark that has just passed as a test, as often as it takes.
  std::optional<Measurement> measure(const Case &how, const SuiteResult &suite,
                                     const TestResult &test, ResultSink &sink);

  /// Why no more can run, if that is so: the loader is broken, or was interrupted.
  const std::optional<Outcome> &halt() const { return halt_; }
  const DeviceInfo &device() const { return session_.device(); }

private:
  /// What came of a launch.
  struct Ran {
    Outcome outcome;
    bool stopped = true;      ///< It died, or had a fatal failure or a skip.
    bool must_repeat = false; ///< The whole test, in a new worker.
    std::vector<DeviceReport> notes;
  };
  struct LaunchPurpose {
    Subject subject;
    Grid grid;
    std::string context;
    DeathLog *deaths = nullptr;
    protocol::ReportKind wanted = protocol::ReportKind::Count;
    bool is_for_test = false; ///< As those are that may be submitted ahead.
  };
  /// A fault for which several launches were in doubt. They are run again, one at a time.
  struct Doubt {
    Outcome fault;
    int launches_left;
  };
  struct SuiteSetUp {
    const Record *first;
    std::string name;
  };

  Ran watch_launch(const LaunchPurpose &purpose, ResultSink &sink,
                   llvm::function_ref<Outcome(Listener &)> launch);
  Ran run_step(Launch launch, const LaunchPurpose &purpose, ResultSink &sink);
  bool run_environment(size_t index, protocol::Action step, ResultSink &sink);
  bool run_suite_step(protocol::Action step, ResultSink &sink);
  Ran select_value(const Case &how, ResultSink &sink);
  Ran run_phases(const Case &how, const Launch &whole, LaunchPurpose purpose, ResultSink &sink);
  void settle_doubt(Outcome &outcome);

  /// Returns whether there was no error; else it becomes a failure.
  bool check(llvm::Error error, ResultSink &sink);

  const Image &image_;
  Session &session_;
  std::optional<Outcome> halt_;

  TestLaunches launches_;
  std::optional<Doubt> doubt_;
  double test_seconds_ = 0;
  std::vector<Subject> environments_;
  size_t environments_set_up_ = 0;
  std::optional<SuiteSetUp> suite_;

  // What the present worker has.
  bool has_worker_ = false;    ///< It started, though it may have died since.
  Measurement last_benchmark_; ///< What it said of itself.
};

/// The failure for a launch that did not complete.
Entry blame(const Subject &subject, const Outcome &outcome, const Collector &collector,
            const Grid &grid);

} // namespace gridtest::loader
