// A test image on a device: the launches that make up its life, and whom to blame for each.
//
// A worker that has died takes the image's globals and heap with it. So this class remembers the
// set-up that has been done, and repeats it in silence in a new worker when next one is needed.
#pragma once

#include "loader/test_execution/benchmarks.h"
#include "loader/test_execution/catalog.h"
#include "loader/test_execution/collector.h"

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
      : image_(image), options_(options), session_(session) {}

  /// Starts the first worker. An error means that the loader cannot do its job.
  llvm::Error open();
  /// Runs the constructors and `main`. Returns whether `main` handed the tests over.
  bool begin(ResultSink &sink);
  /// Runs the destructors, unless the worker has died.
  void end(ResultSink &sink);

  /// Asks the device for what the records cannot say.
  Descriptions describe(const std::vector<Record> &records, ResultSink &sink);

  void set_seeds(uint32_t random, std::optional<uint64_t> schedule);

  // The set-ups return whether tests can follow. The tear-downs do nothing if the worker has died.
  bool set_up_environments(ResultSink &sink);
  void tear_down_environments(ResultSink &sink);
  bool set_up_suite(const Record &first, const std::string &name, ResultSink &sink);
  void tear_down_suite(ResultSink &sink);

  /// Makes sure of a worker that has been set up. Returns whether there is one.
  bool revive(ResultSink &sink);
  void run_test(const Case &how, const SuiteResult &suite, const TestResult &test,
                ResultSink &sink);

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
    bool stopped = true; ///< It died, or had a fatal failure or a skip.
    bool died_as_asked = false;
    std::vector<DeviceReport> notes;
  };
  struct LaunchPurpose {
    Subject subject;
    Grid grid;
    std::string context;
    DeathLog *deaths = nullptr;
    protocol::ReportKind wanted = protocol::ReportKind::Count;
  };
  struct SuiteSetUp {
    const Record *first;
    std::string name;
  };

  Ran watch_launch(const LaunchPurpose &purpose, ResultSink &sink,
                   llvm::function_ref<Outcome(Listener &)> launch);
  Ran run_step(const std::string &kernel, protocol::Action step, uint32_t index,
               const LaunchPurpose &purpose, ResultSink &sink);
  bool run_environment(size_t index, protocol::Action step, ResultSink &sink);
  bool run_suite_step(protocol::Action step, ResultSink &sink);
  bool run_phases(const Case &how, Launch launch, LaunchPurpose purpose, ResultSink &sink);
  bool prepare_test(const Case &how, const SuiteResult &suite, const TestResult &test,
                    const DeathLog &deaths, ResultSink &sink);

  llvm::Error write_global(llvm::StringRef name, llvm::StringRef bytes);
  llvm::Error set_context(uint32_t phase, protocol::Action step, uint32_t index,
                          uint32_t phases = 1);
  llvm::Error leave_test();
  /// Returns whether there was no error; else it becomes a failure.
  bool check(llvm::Error error, ResultSink &sink);
  double default_timeout_s() const;

  const Image &image_;
  const Options &options_;
  Session &session_;
  std::optional<Outcome> halt_;

  uint32_t seed_ = 1;
  std::optional<uint64_t> schedule_seed_;
  std::vector<Subject> environments_;
  size_t environments_set_up_ = 0;
  std::optional<SuiteSetUp> suite_;

  // What the present worker has.
  bool has_worker_ = false; ///< It started, though it may have died since.
  protocol::TestContext context_;
  llvm::StringMap<uint64_t> addresses_;
  bool deaths_used_ = false;
  bool in_test_ = false;
  Measurement last_benchmark_; ///< What it said of itself.
};

/// The failure for a launch that did not complete.
Entry blame(const Subject &subject, const Outcome &outcome, const Collector &collector,
            const Grid &grid);

/// The grid of a test: its own options, else the loader's. Its error says why it cannot be one.
llvm::Expected<Launch> launch_of(const Case &how, llvm::StringRef suite, const Options &options);

} // namespace gridtest::loader
