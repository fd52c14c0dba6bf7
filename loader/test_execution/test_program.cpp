#include "loader/test_execution/test_program.h"

#include "gridtest/shared_logic/source_files.h"
#include "loader/support/error.h"

namespace gridtest::loader {
namespace {

using llvm::Error;
using llvm::StringRef;
using protocol::Action;
using protocol::ReportKind;
using std::to_string;

/// Where line tables place the sources of the device libraries.
constexpr char k_library_folder[] = "gridtest/";
/// A test of more phases is not submitted before its turn.
constexpr int64_t k_max_phases_ahead = 16;

/// Keeps the failures, and passes the rest on if there is someone to hear it.
class FailureBuffer : public ResultSink {
public:
  explicit FailureBuffer(ResultSink *output = nullptr) : output_(output) {}

  Error show(OutputStream stream, StringRef text) override {
    return output_ ? output_->show(stream, text) : Error::success();
  }
  void add(Entry entry) override { entries.push_back(std::move(entry)); }
  void set_property(const std::string & /*key*/, const std::string & /*value*/) override {}
  void count_suppressed() override {
    if (output_)
      output_->count_suppressed();
  }

  std::vector<Entry> entries;

private:
  ResultSink *output_;
};

/// The `T` of "... [T = Name]".
std::string environment_name(StringRef function) {
  return "the environment " + function.split("[T = ").second.rsplit(']').first.str();
}

std::string stage_text(uint64_t stage, const Grid &grid) {
  constexpr const char *k_places[] = {nullptr,      "the fixture's constructor", "SetUp()", nullptr,
                                      "TearDown()", "the fixture's destructor"};
  if (stage >= std::size(k_places) || !k_places[stage])
    return "";
  if (grid.thread_count() == 1)
    return std::string("\nIt was in ") + k_places[stage] + ".";
  if (stage == static_cast<uint64_t>(protocol::Stage::Destructor)) // Or it had finished.
    return "\nThe first thread had reached " + std::string(k_places[stage]) + ".";
  return std::string("\nThe first thread was in ") + k_places[stage] + ".";
}

} // namespace

Entry blame(const Subject &subject, const Outcome &outcome, const Collector &collector,
            const Grid &grid) {
  Entry entry{.file = subject.file, .line = subject.line, .text = subject.name};
  if (outcome.ending == Ending::Unsupported || outcome.ending == Ending::Broken)
    entry.status = Status::Error;
  if (outcome.ending == Ending::Refused)
    entry.text += " cannot run on this device: " + outcome.detail + ".";
  else if (outcome.ending == Ending::Unsupported)
    entry.text += " could not be run. " + without_kernel_names(outcome.detail);
  else if (outcome.ending == Ending::Broken)
    entry.text += " could not be run: " + outcome.detail + ".";
  else if (outcome.ending == Ending::TimedOut && collector.hurried())
    entry.text +=
        " was stopped, because its other threads did not finish after an assertion had failed.";
  else
    entry.text += " " + outcome.detail + "." + stage_text(outcome.stage, grid);
  const auto move_to = [&](const std::string &file, uint32_t line) {
    if (!file.empty() && !StringRef(file).starts_with(k_library_folder)) {
      entry.file = file;
      entry.line = line;
    }
  };
  for (const Finding &cause : collector.causes()) {
    entry.text += "\n" + cause.text;
    if (cause.kind != protocol::FindingKind::Position && &cause == collector.causes().data())
      move_to(cause.file, cause.line);
  }
  if (collector.causes().empty() || !shared_logic::is_library_file(outcome.file.c_str()))
    move_to(outcome.file, outcome.line);
  return entry;
}

bool TestProgram::check(Error error, ResultSink &sink) {
  if (!error)
    return true;
  const std::string text = toString(std::move(error));
  sink.add({.text = "The loader could not go on: " + text + "."});
  // A worker that is lost between launches costs one test, as it would during one.
  if (!halt_ && (!has_worker_ || session_.alive() || interrupting_signal()))
    halt_ = {.ending = interrupting_signal() ? Ending::Interrupted : Ending::Broken,
             .detail = text};
  return false;
}

Error TestProgram::open() {
  has_worker_ = false;
  GRIDTEST_TRY(session_.start());
  has_worker_ = true;
  return Error::success();
}

/// A fault that does not come again must still fail a test.
void TestProgram::settle_doubt(Outcome &outcome) {
  if (outcome.ending == Ending::Faulted)
    return doubt_.reset();
  if (--doubt_->launches_left > 0)
    return;
  if (outcome.ending == Ending::Completed)
    outcome = {.ending = Ending::Faulted,
               .detail = "or one of the " + to_string(doubt_->fault.status - 1) +
                         " launches before it " + doubt_->fault.detail +
                         ", and none did so again when they were repeated in a new worker"};
  doubt_.reset();
}

TestProgram::Ran TestProgram::watch_launch(const LaunchPurpose &purpose, ResultSink &sink,
                                           llvm::function_ref<Outcome(Listener &)> launch) {
  Ran ran;
  Collector collector(image_, session_, purpose.grid, sink, purpose.deaths);
  ran.outcome = launch(collector);
  if (ran.outcome.ending == Ending::Doubtful) {
    doubt_ = {ran.outcome, ran.outcome.status};
    ran.must_repeat = true;
    return ran;
  }
  if (doubt_ && purpose.is_for_test)
    settle_doubt(ran.outcome);
  const bool finished = check(collector.finish(purpose.context), sink);
  for (const DeviceReport *note : collector.notes(purpose.wanted))
    ran.notes.push_back(*note);

  const Ending ending = ran.outcome.ending;
  if (ending == Ending::Completed) {
    ran.stopped = collector.stopped() || !finished;
  } else if (ending == Ending::Unfinished && collector.had_fatal_failure()) {
    // The library has given up, and said why.
  } else if (purpose.deaths && judge_death(*purpose.deaths, ran.outcome)) {
    ran.must_repeat = true;
  } else {
    if (purpose.deaths && purpose.deaths->dying)
      check(sink.show(OutputStream::Error, std::exchange(purpose.deaths->dying, {})->errors), sink);
    Entry entry = blame(purpose.subject, ran.outcome, collector, purpose.grid);
    entry.text += (purpose.context.empty() ? "" : "\n") + purpose.context;
    sink.add(std::move(entry));
    if (!halt_ && (ending == Ending::Broken || ending == Ending::Interrupted))
      halt_ = ran.outcome;
  }
  return ran;
}

TestProgram::Ran TestProgram::run_step(Launch launch, const LaunchPurpose &purpose,
                                       ResultSink &sink) {
  if (halt_)
    return {};
  launch.label = purpose.subject.name;
  return watch_launch(purpose, sink,
                      [&](Listener &listener) { return session_.launch(launch, listener); });
}

bool TestProgram::begin(ResultSink &sink) {
  environments_.clear();
  const auto run = [&](const char *name, llvm::function_ref<Outcome(Listener &)> launch) {
    Ran ran =
        watch_launch({.subject = {.name = name}, .wanted = ReportKind::Environment}, sink, launch);
    for (const DeviceReport &note : ran.notes)
      environments_.push_back(
          {environment_name(note.source(0)), note.field(protocol::Field::File), note.head.line});
    return ran.outcome;
  };
  const double timeout_s = launches_.default_timeout_s();
  Outcome outcome = run("A global constructor", [&](Listener &listener) {
    return session_.run_begin(timeout_s, listener, launches_.settings());
  });
  if (outcome.ending != Ending::Completed)
    return false;
  outcome =
      run("main", [&](Listener &listener) { return session_.run_main({}, timeout_s, listener); });
  if (outcome.ending != Ending::Completed)
    return false;
  if (outcome.status != protocol::k_run_all_tests_status)
    sink.add({.text = "main returned " + to_string(outcome.status) +
                      " instead of RUN_ALL_TESTS(), so no test can run."});
  return outcome.status == protocol::k_run_all_tests_status;
}

void TestProgram::end(ResultSink &sink) {
  if (session_.alive() && !halt_)
    watch_launch({.subject = {.name = "A global destructor or exit handler"}}, sink,
                 [&](Listener &listener) {
                   return session_.run_end(0, launches_.default_timeout_s(), listener,
                                           launches_.settings());
                 });
}

/// The set-up was heard the first time. It is reported again only if it no longer gets through.
bool TestProgram::revive(ResultSink &sink) {
  if (halt_ || session_.alive())
    return !halt_;
  if (!check(open(), sink))
    return false;
  FailureBuffer buffer;
  bool ready = begin(buffer);
  for (size_t i = 0; ready && i < environments_set_up_; ++i)
    ready = run_environment(i, Action::SetUp, buffer);
  if (ready && suite_)
    ready = run_suite_step(Action::SetUp, buffer);
  if (ready)
    return true;
  sink.add({.text = "Not run: the set-up failed when it was repeated in a new worker."});
  for (Entry &entry : buffer.entries)
    sink.add(std::move(entry));
  session_.worker().kill();
  return false;
}

Descriptions TestProgram::describe(const std::vector<Record> &records, ResultSink &sink) {
  Descriptions descriptions;
  llvm::StringMap<Description> by_kernel; // The tests of a typed suite share one.
  for (const Record &record : records) {
    const std::string *kernel = describing_kernel(record);
    if (!kernel)
      continue;
    const auto [found, is_new] = by_kernel.try_emplace(*kernel);
    Description &description = found->second;
    FailureBuffer buffer(&sink);
    if (is_new && revive(buffer)) {
      const bool has_values = record.kind == protocol::RecordKind::Instantiation;
      const LaunchPurpose purpose{
          .subject = {"The generator of " + record.suite, record.file, record.line},
          .wanted = has_values ? ReportKind::Parameter : ReportKind::TypeName};
      for (const DeviceReport &note :
           run_step(launches_.step(*kernel, Action::List), purpose, buffer).notes)
        description.values.push_back({note.operand(0), note.operand(has_values ? 1 : 0)});
    }
    llvm::append_range(description.failures, buffer.entries);
    descriptions[&record] = description;
  }
  return descriptions;
}

bool TestProgram::run_environment(size_t index, Action step, ResultSink &sink) {
  Subject subject =
      index < environments_.size() ? environments_[index] : Subject{"an environment", {}, 0};
  subject.name = (step == Action::SetUp ? "SetUp of " : "TearDown of ") + subject.name;
  return !run_step(launches_.step(protocol::k_environment_kernel, step, index),
                   {.subject = subject, .context = "In " + subject.name + "."}, sink)
              .stopped;
}

bool TestProgram::set_up_environments(ResultSink &sink) {
  if (!environments_.empty() && !revive(sink))
    return false;
  // One whose set-up has failed is still torn down.
  while (environments_set_up_ < environments_.size())
    if (!run_environment(environments_set_up_++, Action::SetUp, sink))
      return false;
  return true;
}

void TestProgram::tear_down_environments(ResultSink &sink) {
  while (environments_set_up_ > 0 && session_.alive())
    run_environment(--environments_set_up_, Action::TearDown, sink);
  environments_set_up_ = 0;
}

bool TestProgram::run_suite_step(Action step, ResultSink &sink) {
  const Subject subject{(step == Action::SetUp ? "SetUpTestSuite of " : "TearDownTestSuite of ") +
                            suite_->name,
                        suite_->first->file, suite_->first->line};
  return !run_step(launches_.step(suite_->first->suite_kernel, step),
                   {.subject = subject, .context = "In " + subject.name + "."}, sink)
              .stopped;
}

bool TestProgram::set_up_suite(const Record &first, const std::string &name, ResultSink &sink) {
  if (first.suite_kernel.empty())
    return true;
  if (!revive(sink))
    return false;
  suite_ = {&first, name};
  return run_suite_step(Action::SetUp, sink);
}

void TestProgram::tear_down_suite(ResultSink &sink) {
  if (suite_ && session_.alive())
    run_suite_step(Action::TearDown, sink);
  suite_.reset();
}

bool TestProgram::submit_test(const Case &how, const SuiteResult &suite, const TestResult &test) {
  const int64_t phases = how.record->options.phases;
  if (halt_ || doubt_ || !session_.alive() || phases > k_max_phases_ahead ||
      how.record->kind == protocol::RecordKind::Benchmark)
    return false;
  const std::optional<Launch> whole = llvm::expectedToOptional(launches_.test(how, suite, test));
  if (!whole)
    return false;
  if (how.instantiation)
    session_.submit(launches_.step(how.instantiation->kernel, Action::Select, how.value_index));
  for (int64_t phase = 0; phase < phases; ++phase)
    session_.submit(launches_.phase(*whole, how, phase, {}));
  return true;
}

TestProgram::Ran TestProgram::select_value(const Case &how, ResultSink &sink) {
  const Record *values = how.instantiation;
  if (!values)
    return {.stopped = false};
  const LaunchPurpose purpose{
      .subject = {"The generator of " + values->suite, values->file, values->line},
      .is_for_test = true};
  // In a new worker it makes its values again, and what it prints was heard the first time.
  FailureBuffer buffer;
  Ran ran =
      run_step(launches_.step(values->kernel, Action::Select, how.value_index), purpose, buffer);
  for (Entry &entry : buffer.entries)
    sink.add(std::move(entry));
  return ran;
}

/// Returns what came of the last phase that ran.
TestProgram::Ran TestProgram::run_phases(const Case &how, const Launch &whole,
                                         LaunchPurpose purpose, ResultSink &sink) {
  const int64_t phases = how.record->options.phases;
  Ran ran{.stopped = false};
  double spent_s = 0;
  int64_t phase = 0;
  for (; phase < phases && !ran.stopped; ++phase) {
    Launch launch = launches_.phase(whole, how, phase, *purpose.deaths);
    if (phases > 1)
      purpose.context = "In phase " + to_string(phase) + ".";
    if (whole.timeout_s > 0) // The limit is for the whole test.
      launch.timeout_s = std::max(whole.timeout_s - spent_s, 1e-3);
    ran = watch_launch(purpose, sink, [&](Listener &listener) {
      Outcome outcome = session_.launch(launch, listener);
      if (outcome.ending == Ending::TimedOut && phase > 0)
        outcome.detail = "timed out" + (outcome.inside.empty() ? "" : " in " + outcome.inside);
      return outcome;
    });
    spent_s += ran.outcome.seconds;
  }
  test_seconds_ += spent_s;
  if (phase < phases && session_.alive() && !halt_) {
    Collector collector(image_, session_, purpose.grid, sink);
    if (check(session_.mark_scope(false, collector), sink))
      check(collector.finish(), sink);
  }
  return ran;
}

void TestProgram::run_test(const Case &how, const SuiteResult &suite, const TestResult &test,
                           ResultSink &sink) {
  test_seconds_ = 0;
  llvm::Expected<Launch> launch = launches_.test(how, suite, test);
  if (!launch)
    return sink.add({.file = test.file,
                     .line = test.line,
                     .text = "The test cannot run: " + toString(launch.takeError()) + "."});
  DeathLog deaths;
  const LaunchPurpose purpose{.subject = {"The test", test.file, test.line},
                              .grid = launch->grid,
                              .deaths = &deaths,
                              .wanted = ReportKind::Measurement,
                              .is_for_test = true};
  Ran ran{.must_repeat = true};
  while (ran.must_repeat) {
    if (!revive(sink))
      return;
    ran = select_value(how, sink);
    if (ran.stopped && !ran.must_repeat)
      return;
    if (!ran.stopped)
      ran = run_phases(how, *launch, purpose, sink);
  }
  if (session_.alive() && !halt_ && (deaths.is_repeating() || deaths.dying))
    sink.add({.file = test.file,
              .line = test.line,
              .text = "The test took another path when it was replayed after a death statement."});
  if (ran.stopped || how.record->kind != protocol::RecordKind::Benchmark)
    return;
  if (ran.notes.empty())
    sink.add({.text = "The benchmark's first thread did not run 'for (auto _ : state)' in "
                      "its last phase."});
  else
    last_benchmark_ = {.items = ran.notes[0].scalar(0), .bytes = ran.notes[0].scalar(1)};
}

std::optional<Measurement> TestProgram::measure(const Case &how, const SuiteResult &suite,
                                                const TestResult &test, ResultSink &sink) {
  const Launch launch = llvm::cantFail(launches_.test(how, suite, test));
  Measurement measurement = last_benchmark_;
  measurement.name = launch.label;
  measurement.threads = launch.grid.thread_count();
  const LaunchPurpose purpose{.subject = {"The benchmark", test.file, test.line},
                              .grid = launch.grid};
  const auto run = [&](uint32_t iterations) -> std::optional<double> {
    FailureBuffer buffer;
    const Ran ran = watch_launch(purpose, buffer, [&](Listener &listener) {
      return session_.launch(launches_.iterations(launch, how, iterations), listener);
    });
    for (const Entry &entry : buffer.entries)
      sink.add(entry);
    return buffer.entries.empty() ? std::optional(ran.outcome.seconds) : std::nullopt;
  };

  if (!device().simulated) {
    measurement.timing = time_benchmark(run);
    if (!measurement.timing)
      return std::nullopt;
  } else {
    Totals totals[3];
    for (uint32_t i = 0; i < 3; ++i) {
      const bool passed = i == 0 || run(i - 1);
      if (!session_.alive() ||
          !check(session_.read_counters(passed && i != 2).moveInto(totals[i]), sink) || !passed)
        return std::nullopt;
    }
    // The launch of one iteration, less the launch of none.
    using Counters = protocol::Counters;
    const auto net_of = [&](Counters Totals::*kind, uint64_t Counters::*count) {
      const uint64_t none = totals[1].*kind.*count - totals[0].*kind.*count;
      return std::max(totals[2].*kind.*count - totals[1].*kind.*count, none) - none;
    };
    // A thread that launches spends its instructions on waiting, and no two runs alike.
    const bool launches = totals[2].inner.warp_instructions != totals[1].inner.warp_instructions;
    const auto net = [&](uint64_t Counters::*count) {
      return net_of(launches ? &Totals::inner : &Totals::all, count);
    };
    measurement.counts = {net(&Counters::warp_instructions), net(&Counters::thread_instructions),
                          net(&Counters::bytes_loaded),      net(&Counters::bytes_stored),
                          net(&Counters::shared_requests),   net(&Counters::bank_conflicts),
                          net(&Counters::global_requests),   net(&Counters::global_sectors)};
  }
  check(sink.show(OutputStream::Out, measurement_text(measurement)), sink);
  return measurement;
}

} // namespace gridtest::loader
