// One process lists the tests. Another runs those that are selected, and only if it is damaged does
// a third run the rest. Filters, shards, repeats and reports are all decided here, so the program
// is told exactly which tests to run, and nothing of the rest.
#include "runner/host_tests/host_job.h"

#include "loader/devices.h"
#include "loader/support/files.h"
#include "loader/support/paths.h"
#include "loader/support/shell.h"
#include "loader/support/subprocess.h"
#include "loader/test_execution/run_tests.h"
#include "loader/test_execution/selection.h"
#include "runner/host_tests/following.h"
#include "runner/host_tests/gtest_files.h"
#include "runner/host_tests/placement.h"
#include "runner/run/job_reporter.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <cmath>

namespace gridtest::runner {
namespace {

using namespace loader;
using llvm::StringRef;

/// Linux takes no argument of 128 KiB.
constexpr size_t k_max_filter_bytes = 100'000;

struct HostProgram {
  std::string file;
  ProgramCode code;
  std::string processor; ///< Empty unless the user has named one.
  const Options &options;
  const Words &arguments;
};

/// A folder for what the program writes.
class Scratch {
public:
  Scratch() = default;
  Scratch(const Scratch &) = delete;
  ~Scratch() { std::ignore = llvm::sys::fs::remove_directories(path_); }

  llvm::Error create() {
    std::error_code code = llvm::sys::fs::make_absolute(path_);
    if (!code)
      code = llvm::sys::fs::create_directory(path_, false, llvm::sys::fs::owner_all);
    return code ? fail("cannot make the folder " + path_ + ": " + code.message() + "; see TMPDIR")
                : llvm::Error::success();
  }
  /// A new name.
  std::string file() const { return unique_path(path_ + "/"); }

private:
  llvm::SmallString<128> path_{temporary_path()};
};

class Lister final : HostListener {
public:
  explicit Lister(const Following &how) : how_(how) {}

  llvm::Expected<RunResult> list() {
    HostCommand command = how_.command;
    llvm::append_values(command.words, "--gtest_list_tests", "--gtest_filter=*",
                        "--gtest_output=xml:" + how_.report);
    HostProcess process(*this);
    GRIDTEST_TRY(process.start(command));
    const double deadline = how_.start_limit_s > 0 ? now() + how_.start_limit_s : INFINITY;
    while (!process.wait_status() && now() < deadline && !interrupting_signal())
      process.serve(deadline - now());
    const std::optional<int> ending = process.wait_status();
    process.kill();
    if (!refusal_.empty())
      return fail(refusal_);
    // A program that fails only as it exits will do so again, after its tests.
    if (std::optional<RunResult> run = ending ? read_listing(how_.report) : std::nullopt)
      return *run;
    return fail("cannot list its tests: it " +
                (ending ? ending_text(*ending) + " and wrote no list. Does main "
                                                 "pass its arguments to InitGoogleTest?"
                 : interrupting_signal()
                     ? "was interrupted."
                     : "was still starting after " + seconds_text(how_.start_limit_s) +
                           " (--setup-timeout).") +
                (output_.empty() ? "" : "\nIt printed:\n" + output_));
  }

private:
  void on_output(StringRef text) override { append_bounded(output_, text); }

  /// Other findings will be made again when the tests run.
  Texts on_message(const Message &message) override {
    const auto keep_refusal = [&](const Finding &finding) {
      if (finding.kind == protocol::FindingKind::Unsupported && refusal_.empty())
        refusal_ = finding.text;
    };
    return how_.simulation ? how_.simulation->answer(message, keep_refusal) : Texts();
  }

  const Following &how_;
  std::string output_, refusal_;
};

llvm::Error preload_agent(HostCommand &command) {
  std::string agent;
  GRIDTEST_TRY(library_to_inject(k_agent_library).moveInto(agent));
  // A space would split this list, but not the other.
  const bool has_space = StringRef(agent).contains(' ');
  command.prepend("LD_PRELOAD", has_space ? k_agent_library : agent);
  if (has_space)
    command.prepend("LD_LIBRARY_PATH", library_dir());
  // The sanitizer wants to come first lest `malloc` be taken from it, which the agent leaves alone.
  command.prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
  return llvm::Error::success();
}

std::string filter_of_awaited(const RunResult &run) {
  Words patterns;
  for (const SuiteResult &suite : run.suites) {
    if (suite.count(is_awaited) == suite.tests.size())
      patterns.push_back(pattern_for(suite.name) + ".*");
    else
      for (const TestResult &test : llvm::make_filter_range(suite.tests, is_awaited))
        patterns.push_back(pattern_for(suite.name + "." + test.name));
  }
  return "--gtest_filter=" + llvm::join(patterns, ":");
}

class HostJob {
public:
  HostJob(const HostProgram &program, TestFlags flags)
      : program_(program), flags_(std::move(flags)), reporter_(result_, false) {}

  JobResult run() {
    if (llvm::Error error = run_iterations())
      result_.tests.push_back(
          make_result(k_run_stand_in, Status::Error, toString(std::move(error))));
    for (TestResult &test : result_.tests)
      test.device = placement_.device;
    return std::move(result_);
  }

private:
  llvm::Error prepare() {
    HostCommand &command = how_.command;
    command = {.path = path_to_run(), .words = {path_to_run()}, .is_captured = true};
    llvm::append_range(command.words, program_.arguments);
    for (const char *name : {"GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "GTEST_SHARD_STATUS_FILE",
                             "TEST_PREMATURE_EXIT_FILE"})
      command.variables[name] = std::nullopt;
    GRIDTEST_TRY(scratch_.create());
    GRIDTEST_TRY(preload_agent(command));
    GRIDTEST_TRY(place_program(program_.code, program_.processor, program_.options, command)
                     .moveInto(placement_));
    how_.simulation = placement_.simulation;
    how_.report = scratch_.file();
    how_.start_limit_s = program_.options.setup_timeout_s;
    how_.test_limit_s = program_.options.timeout_s.value_or(k_default_test_timeout_s);
    how_.fail_fast = flags_.fail_fast;
    return llvm::Error::success();
  }

  std::string path_to_run() const {
    return (StringRef(program_.file).contains('/') ? "" : "./") + program_.file;
  }

  llvm::Error run_iterations() {
    RunResult listed;
    GRIDTEST_TRY(prepare());
    GRIDTEST_TRY(Lister(how_).list().moveInto(listed));
    // A selection may fit no test of one program. The run as a whole still needs one.
    if ((select_tests(listed, flags_) == 0 || flags_.repeat == 0) && flags_.filter == "*" &&
        !flags_.only && !program_.options.allow_no_tests)
      result_.tests.push_back(make_result(
          k_program_stand_in, Status::Failed,
          "No test ran: the program has none that is enabled, or --gtest_repeat is 0. Give "
          "--allow-no-tests if that is meant."));
    listed.device = placement_.device;
    if (flags_.repeat != 0)
      reporter_.tests_selected(listed);
    std::optional<FileReporter> file;
    if (flags_.output)
      file.emplace(flags_.output->format, flags_.output->file_for(program_.file));

    for (int64_t done = 0; done != flags_.repeat && listed.count(is_awaited) != 0; ++done) {
      RunResult run = listed;
      while (run.count(is_awaited) != 0 && !is_over(run))
        GRIDTEST_TRY(run_process(run));
      report(run);
      if (file)
        file->run_ended(run);
      if (is_over(run))
        break;
      flags_.seed = next_seed(flags_.seed);
      if (how_.simulation && how_.simulation->schedule_seed)
        ++*how_.simulation->schedule_seed;
    }
    return file && !file->error().empty() ? fail(file->error()) : llvm::Error::success();
  }

  bool is_over(const RunResult &run) const {
    return interrupting_signal() || (flags_.fail_fast && run.anything_failed());
  }

  llvm::Error run_process(RunResult &run) {
    Following how = how_;
    how.report = scratch_.file();
    std::string filter = filter_of_awaited(run);
    if (filter.size() > k_max_filter_bytes) {
      const std::string file = scratch_.file();
      GRIDTEST_TRY(write_file_atomically(file, filter));
      filter = "--gtest_flagfile=" + file;
    }
    const bool runs_disabled = flags_.also_run_disabled_tests || flags_.only;
    llvm::append_values(how.command.words, filter,
                        "--gtest_also_run_disabled_tests=" + std::to_string(runs_disabled),
                        "--gtest_repeat=1", "--gtest_fail_fast=0", "--gtest_color=no",
                        "--gtest_random_seed=" + std::to_string(flags_.seed),
                        "--gtest_output=xml:" + how.report,
                        "--gtest_stream_result_to=" + std::string(k_event_host) + ":0");
    llvm::Error error = follow_tests(how, run);
    std::ignore = llvm::sys::fs::remove(how.report);
    return error;
  }

  void report(RunResult &run) {
    for (SuiteResult &suite : run.suites) {
      for (TestResult &test : suite.tests) {
        if (is_awaited(test) && !interrupting_signal())
          test.entries.push_back({.status = Status::NotRun});
        else if (is_awaited(test))
          test.runs = false;
        if (!test.runs)
          continue;
        if (test.failed())
          test.command = repeat_command(suite, test);
        reporter_.output = test.output;
        reporter_.test_ended(suite, test);
      }
    }
    reporter_.run_ended(run);
    keep_worst(result_.tests);
  }

  std::string repeat_command(const SuiteResult &suite, const TestResult &test) const {
    Words words = {program_dir() + "/gridtest", "run"};
    if (!program_.processor.empty())
      words.push_back("--arch=" + program_.processor);
    llvm::append_range(words, program_.options.flags_to_repeat(
                                  how_.simulation ? how_.simulation->schedule_seed : std::nullopt));
    llvm::append_values(words, as_operand(program_.file),
                        "--gtest_filter=" + pattern_for(suite.name + "." + test.name));
    if (test.disabled)
      words.emplace_back("--gtest_also_run_disabled_tests");
    if (!flags_.program_arguments.empty())
      words.emplace_back("--");
    llvm::append_range(words, flags_.program_arguments);
    return variables_to_repeat() + shell_command(words);
  }

  const HostProgram &program_;
  TestFlags flags_;
  JobResult result_;
  JobReporter reporter_;
  Scratch scratch_;
  Placement placement_;
  Following how_;
};

llvm::Expected<ProgramCode> read_test_program(const std::string &file) {
  llvm::Expected<ProgramCode> code = ProgramCode::of_program(file);
  if (code && !code->is_googletest())
    return fail(file + " is a program for a CPU that has no GoogleTest in it; run it with "
                       "'gridtest exec'");
  return code;
}

/// It depends on the program alone, so that all the shards of a run agree.
std::string architecture_of(const ProgramCode &code) {
  const Vendor vendor = code.vendor().value_or(Vendor::Nvidia);
  if (std::optional<std::string> simulated = expectedToOptional(code.choose_processor(vendor, "")))
    return *simulated;
  return code.targets(vendor).empty() ? "unknown" : code.targets(vendor).front();
}

} // namespace

llvm::Error add_host_jobs(const std::string &file, const Settings &settings, const Words &arguments,
                          const TestFlags &flags, std::vector<Job> &jobs) {
  const auto bytes = llvm::MemoryBuffer::getFile(file, false, false);
  const ImageFile content{file, bytes ? llvm::xxh3_64bits((*bytes)->getBuffer()) : 0};
  llvm::Expected<ProgramCode> code = read_test_program(file);
  if (!code) {
    const TestResult refusal =
        make_result(k_run_stand_in, Status::Error, toString(code.takeError()));
    jobs.push_back({file, "unknown", content, nullptr,
                    [refusal](auto &...) { return JobResult{.tests = {refusal}}; }});
    return llvm::Error::success();
  }

  Words processors;
  if (!settings.architectures.empty())
    GRIDTEST_TRY(settings.chosen_architectures().moveInto(processors));
  // If none is its vendor's, the job says so.
  const auto is_foreign = [&](StringRef one) {
    return code->vendor().value_or(vendor_of(one)) != vendor_of(one);
  };
  if (!llvm::all_of(processors, is_foreign))
    std::erase_if(processors, is_foreign);
  if (processors.empty())
    processors = {""};
  for (const std::string &processor : processors) {
    const HostProgram program{file, *code, processor, settings.loader, arguments};
    jobs.push_back(
        {file, processor.empty() ? architecture_of(*code) : processor, content, nullptr,
         [program, &flags](const ImageFile &, const Selection &selection, WorkerProcess &worker) {
           worker.stop(); // It may hold the slot that this job needs.
           TestFlags chosen = flags;
           selection.apply_to(chosen);
           return HostJob(program, chosen).run();
         }});
  }
  return llvm::Error::success();
}

} // namespace gridtest::runner
