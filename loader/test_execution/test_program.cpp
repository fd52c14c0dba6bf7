#include "loader/test_execution/test_program.h"

#include "gridtest/shared_logic/source_files.h"
#include "loader/support/error.h"

#include <cstring>

namespace gridtest::loader {
namespace {

using llvm::Error;
using llvm::StringRef;
using protocol::Action;
using protocol::ReportKind;
using std::to_string;

constexpr double k_default_timeout_s = 60;
/// Where line tables place the sources of the device libraries.
constexpr char k_library_folder[] = "gridtest/";
constexpr int64_t k_max_phases = 1'000'000;

/// Keeps the failures, and passes the rest on if there is someone to hear it.
class FailureBuffer : public ResultSink {
public:
  explicit FailureBuffer(ResultSink *output = nullptr) : output_(output) {}

  Error show(OutputStream stream, StringRef text) override {
    return output_ ? output_->show(stream, text) : Error::success();
  }
  void add(Entry entry) override { entries.push_back(std::move(entry)); }
  void set_property(const std::string & /*key*/, const std::string & /*value*/) override {}

  std::vector<Entry> entries;

private:
  ResultSink *output_;
};

template <class T> StringRef bytes_of(const T &value) {
  return {reinterpret_cast<const char *>(&value), sizeof value};
}

template <size_t Size> void copy_text(char (&field)[Size], StringRef text) {
  llvm::copy(text.take_front(Size - 1), field);
}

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

Error read_extent(const protocol::GridExtent &given, StringRef option, Extent &extent) {
  for (size_t axis = 0; given.given && axis < extent.size(); ++axis) {
    if (given.size[axis] < 1 || given.size[axis] > UINT32_MAX)
      return fail(option + " has a size of " + llvm::Twine(given.size[axis]));
    extent[axis] = given.size[axis];
  }
  return Error::success();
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

llvm::Expected<Launch> launch_of(const Case &how, StringRef suite, const Options &options) {
  const protocol::TestOptions &own = how.record->options;
  Launch launch{.kernel = how.record->kernel};
  // A test that names either half of its grid was not written for the loader's other half.
  if (!own.blocks.given && !own.threads.extent.given && !how.swept_threads &&
      !is_death_suite(suite))
    launch.grid = options.grid;
  GRIDTEST_TRY(read_extent(own.blocks, ".blocks", launch.grid.blocks));
  GRIDTEST_TRY(read_extent(how.swept_threads ? *how.swept_threads : own.threads.extent, ".threads",
                           launch.grid.threads));
  if (own.shared_bytes < 0 || own.shared_bytes > UINT32_MAX)
    return fail(".shared_bytes is " + llvm::Twine(own.shared_bytes));
  if (own.stack_bytes < 0)
    return fail(".stack_bytes is " + llvm::Twine(own.stack_bytes));
  if (own.phases < 1 || own.phases > k_max_phases)
    return fail(".phases is " + llvm::Twine(own.phases) + ", but must be from 1 to " +
                llvm::Twine(k_max_phases));
  launch.shared_bytes = own.shared_bytes;
  launch.stack_bytes = own.stack_bytes;
  launch.timeout_s =
      own.timeout_s >= 0 ? own.timeout_s : options.timeout_s.value_or(k_default_timeout_s);
  return launch;
}

double TestProgram::default_timeout_s() const {
  return options_.timeout_s.value_or(k_default_timeout_s);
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

/// Does nothing for a global that the image has no use for.
Error TestProgram::write_global(StringRef name, StringRef bytes) {
  const Global *global = image_.find_global(name);
  if (!global)
    return Error::success();
  if (global->size != bytes.size())
    return fail(name + " has the wrong size; build the image with the same Gridtest");
  uint64_t &address = addresses_[name];
  if (address == 0)
    GRIDTEST_TRY(session_.global_address(name).moveInto(address));
  return session_.write(address, bytes);
}

Error TestProgram::set_context(uint32_t phase, Action step, uint32_t index, uint32_t phases) {
  const protocol::TestContext wanted{phase, seed_, step, index, phases};
  if (std::exchange(context_, wanted) == wanted)
    return Error::success();
  return write_global(protocol::k_context_symbol, bytes_of(wanted));
}

/// Outside a test there is no current one.
Error TestProgram::leave_test() {
  if (!std::exchange(in_test_, false))
    return Error::success();
  return write_global(protocol::k_current_test_symbol, bytes_of(protocol::CurrentTest{}));
}

void TestProgram::set_seeds(uint32_t random, std::optional<uint64_t> schedule) {
  seed_ = random;
  schedule_seed_ = schedule;
}

Error TestProgram::open() {
  addresses_.clear();
  context_ = {};
  deaths_used_ = in_test_ = false;
  has_worker_ = false;
  GRIDTEST_TRY(session_.start());
  has_worker_ = true;
  return Error::success();
}

TestProgram::Ran TestProgram::watch_launch(const LaunchPurpose &purpose, ResultSink &sink,
                                           llvm::function_ref<Outcome(Listener &)> launch) {
  Ran ran;
  Collector collector(image_, session_, purpose.grid, sink, purpose.deaths);
  ran.outcome = launch(collector);
  const bool finished = check(collector.finish(purpose.context), sink);
  for (const DeviceReport *note : collector.notes(purpose.wanted))
    ran.notes.push_back(*note);

  const Ending ending = ran.outcome.ending;
  if (ending == Ending::Completed) {
    ran.stopped = collector.stopped() || !finished;
  } else if (ending == Ending::Unfinished && collector.had_fatal_failure()) {
    // The library has given up, and said why.
  } else if (purpose.deaths && judge_death(*purpose.deaths, ran.outcome)) {
    ran.died_as_asked = true;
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

TestProgram::Ran TestProgram::run_step(const std::string &kernel, Action step, uint32_t index,
                                       const LaunchPurpose &purpose, ResultSink &sink) {
  if (halt_ || !check(leave_test(), sink) || !check(set_context(0, step, index), sink))
    return {};
  return watch_launch(purpose, sink, [&](Listener &listener) {
    return session_.launch(
        {.kernel = kernel, .timeout_s = default_timeout_s(), .label = purpose.subject.name},
        listener);
  });
}

bool TestProgram::begin(ResultSink &sink) {
  if (!check(set_context(0, Action::SetUp, 0), sink))
    return false;
  environments_.clear();
  const auto run = [&](const char *name, llvm::function_ref<Outcome(Listener &)> launch) {
    Ran ran =
        watch_launch({.subject = {.name = name}, .wanted = ReportKind::Environment}, sink, launch);
    for (const DeviceReport &note : ran.notes)
      environments_.push_back(
          {environment_name(note.source(0)), note.field(protocol::Field::File), note.head.line});
    return ran.outcome;
  };
  const double timeout_s = default_timeout_s();
  Outcome outcome = run("A global constructor", [&](Listener &listener) {
    return session_.run_begin(timeout_s, listener);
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
  if (session_.alive() && !halt_ && check(leave_test(), sink))
    watch_launch(
        {.subject = {.name = "A global destructor or exit handler"}}, sink,
        [&](Listener &listener) { return session_.run_end(0, default_timeout_s(), listener); });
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
      for (const DeviceReport &note : run_step(*kernel, Action::List, 0, purpose, buffer).notes)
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
  return !run_step(protocol::k_environment_kernel, step, index,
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
  return !run_step(suite_->first->suite_kernel, step, 0,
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

bool TestProgram::prepare_test(const Case &how, const SuiteResult &suite, const TestResult &test,
                               const DeathLog &deaths, ResultSink &sink) {
  if (!revive(sink))
    return false;
  if (const Record *values = how.instantiation) {
    const LaunchPurpose purpose{
        .subject = {"The generator of " + values->suite, values->file, values->line}};
    // In a new worker it makes its values again, and what it prints was heard the first time.
    FailureBuffer buffer;
    const bool selected =
        !run_step(values->kernel, Action::Select, how.value_index, purpose, buffer).stopped;
    for (Entry &entry : buffer.entries)
      sink.add(std::move(entry));
    if (!selected)
      return false;
  }
  protocol::CurrentTest current{};
  copy_text(current.suite, suite.name);
  copy_text(current.name, test.name);
  copy_text(current.type_param, test.type_param);
  copy_text(current.value_param, test.value_param);
  copy_text(current.file, test.file);
  current.line = test.line;
  in_test_ = true;
  if (!check(write_global(protocol::k_current_test_symbol, bytes_of(current)), sink))
    return false;
  if (schedule_seed_ && !check(session_.set_schedule_seed(*schedule_seed_), sink))
    return false;
  if (!std::exchange(deaths_used_, false) && deaths.known.empty())
    return true;
  return check(write_global(protocol::k_deaths_symbol, deaths_for_device(deaths)), sink);
}

/// Returns whether a death statement has ended the worker, so that the test must be replayed.
bool TestProgram::run_phases(const Case &how, Launch launch, LaunchPurpose purpose,
                             ResultSink &sink) {
  const int64_t phases = how.record->options.phases;
  const double timeout_s = launch.timeout_s;
  double spent_s = 0;
  for (int64_t phase = 0; phase < phases; ++phase) {
    const bool loops = how.record->kind == protocol::RecordKind::Benchmark && phase + 1 == phases;
    if (!check(set_context(phase, loops ? Action::RunAndDescribeBenchmark : Action::Run,
                           loops ? 1 : 0, phases),
               sink))
      return false;
    if (phases > 1)
      purpose.context = "In phase " + to_string(phase) + ".";
    if (timeout_s > 0) // The limit is for the whole test.
      launch.timeout_s = std::max(timeout_s - spent_s, 1e-3);
    const Ran ran = watch_launch(purpose, sink, [&](Listener &listener) {
      Outcome outcome = session_.launch(launch, listener);
      if (outcome.ending == Ending::TimedOut && phase > 0)
        outcome.detail = "timed out";
      return outcome;
    });
    deaths_used_ |= purpose.deaths->reached != 0;
    spent_s += ran.outcome.seconds;
    if (ran.stopped)
      return ran.died_as_asked;
    if (loops && ran.notes.empty())
      sink.add({.text = "The benchmark's first thread did not run 'for (auto _ : state)' in "
                        "its last phase."});
    else if (loops)
      last_benchmark_ = {.items = ran.notes[0].scalar(0), .bytes = ran.notes[0].scalar(1)};
  }
  return false;
}

void TestProgram::run_test(const Case &how, const SuiteResult &suite, const TestResult &test,
                           ResultSink &sink) {
  llvm::Expected<Launch> launch = launch_of(how, suite.name, options_);
  if (!launch)
    return sink.add({.file = test.file,
                     .line = test.line,
                     .text = "The test cannot run: " + toString(launch.takeError()) + "."});
  launch->label = suite.name + "." + test.name;
  DeathLog deaths;
  const LaunchPurpose purpose{.subject = {"The test", test.file, test.line},
                              .grid = launch->grid,
                              .deaths = &deaths,
                              .wanted = ReportKind::Measurement};
  const auto mark_scope = [&](bool checked) {
    Collector collector(image_, session_, purpose.grid, sink);
    return check(session_.mark_scope(checked, collector), sink) && check(collector.finish(), sink);
  };

  bool replay = true;
  while (replay && prepare_test(how, suite, test, deaths, sink) && mark_scope(true))
    replay = run_phases(how, *launch, purpose, sink);
  if (replay)
    return;
  if (session_.alive() && !halt_ && mark_scope(false) && (deaths.is_repeating() || deaths.dying))
    sink.add({.file = test.file,
              .line = test.line,
              .text = "The test took another path when it was replayed after a death statement."});
}

std::optional<Measurement> TestProgram::measure(const Case &how, const SuiteResult &suite,
                                                const TestResult &test, ResultSink &sink) {
  Launch launch = llvm::cantFail(launch_of(how, suite.name, options_));
  Measurement measurement = last_benchmark_;
  measurement.name = launch.label = suite.name + "." + test.name;
  measurement.threads = launch.grid.thread_count();
  const LaunchPurpose purpose{.subject = {"The benchmark", test.file, test.line},
                              .grid = launch.grid};
  const auto run = [&](uint32_t iterations) -> std::optional<double> {
    FailureBuffer buffer;
    Ran ran;
    if (check(set_context(how.record->options.phases - 1, Action::Run, iterations), buffer))
      ran = watch_launch(purpose, buffer,
                         [&](Listener &listener) { return session_.launch(launch, listener); });
    for (const Entry &entry : buffer.entries)
      sink.add(entry);
    return buffer.entries.empty() ? std::optional(ran.outcome.seconds) : std::nullopt;
  };

  if (!device().simulated) {
    measurement.timing = time_benchmark(run);
    if (!measurement.timing)
      return std::nullopt;
  } else {
    protocol::Counters totals[3];
    for (uint32_t i = 0; i < 3; ++i)
      if ((i != 0 && !run(i - 1)) || !check(session_.read_counters().moveInto(totals[i]), sink))
        return std::nullopt;
    // The launch of one iteration, less the launch of none.
    const auto net = [&](uint64_t protocol::Counters::*count) {
      const uint64_t none = totals[1].*count - totals[0].*count;
      return std::max(totals[2].*count - totals[1].*count, none) - none;
    };
    using Counters = protocol::Counters;
    measurement.counts = {net(&Counters::warp_instructions), net(&Counters::thread_instructions),
                          net(&Counters::bytes_loaded), net(&Counters::bytes_stored)};
  }
  check(sink.show(OutputStream::Out, measurement_text(measurement)), sink);
  return measurement;
}

} // namespace gridtest::loader
