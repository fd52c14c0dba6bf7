#include "runner/run/jobs.h"

#include "loader/supervisor/signals.h"
#include "loader/support/error.h"
#include "loader/worker/wire.h"
#include "runner/run/pool.h"
#include "runner/run/summary.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

#include <set>
#include <unistd.h>

namespace gridtest::runner {
namespace {

using loader::fail;

struct PlannedJob {
  Job job;
  Selection selection;
};

std::string last_run_path(const Settings &settings) {
  const Shard &shard = settings.shard;
  return settings.work_dir + "/last-run" +
         (shard.count > 1 ? "." + std::to_string(shard.index + 1) : "") + ".xml";
}

/// The names of the tests that went badly. Nothing if something else did: then all must run again.
std::optional<std::vector<std::string>> bad_tests(llvm::ArrayRef<Verdict> verdicts) {
  std::vector<std::string> tests;
  for (const Verdict &verdict : verdicts) {
    if (verdict.bad() && !verdict.is_test())
      return std::nullopt;
    if (verdict.bad())
      tests.push_back(verdict.test);
  }
  return tests;
}

llvm::Error keep_failed(std::vector<PlannedJob> &jobs, const Settings &settings) {
  std::string path = last_run_path(settings);
  if (!llvm::sys::fs::exists(path))
    return fail("--rerun-failed needs an earlier run, and " + settings.work_dir + " has none");
  Report last;
  GRIDTEST_TRY(read_report(path).moveInto(last));
  llvm::erase_if(jobs, [&](PlannedJob &planned) {
    std::vector<Verdict> earlier;
    llvm::copy_if(last.verdicts, std::back_inserter(earlier), [&](const Verdict &verdict) {
      return verdict.bad() && verdict.file == planned.job.file &&
             verdict.architecture == planned.job.architecture;
    });
    planned.selection.tests = bad_tests(earlier).value_or(std::vector<std::string>());
    return earlier.empty();
  });
  return llvm::Error::success();
}

std::vector<Verdict> run_with_retries(const PlannedJob &planned, const Settings &settings,
                                      loader::WorkerProcess &worker) {
  auto attempt = [&](const Selection &selection) {
    // With --gtest_repeat a test has several verdicts, of which the worst stands.
    Report report{.verdicts = planned.job.run(selection, worker)};
    report.normalise();
    if (settings.isolate)
      worker.stop();
    return report.verdicts;
  };
  auto failed = [](const Verdict &verdict) { return verdict.status == Status::Failed; };
  std::vector<Verdict> verdicts = attempt(planned.selection);
  for (unsigned left = settings.retries; left > 0; --left) {
    if (llvm::none_of(verdicts, failed) || loader::interrupting_signal())
      break;
    Selection selection = planned.selection;
    selection.tests = bad_tests(verdicts).value_or(selection.tests);
    for (const Verdict &again : attempt(selection)) {
      auto earlier = std::ranges::find(verdicts, again.test, &Verdict::test);
      if (earlier == verdicts.end())
        verdicts.push_back(again);
      else if (failed(*earlier) && again.status == Status::Passed)
        earlier->status = Status::Flaky;
      else if (again.bad() && !earlier->bad())
        *earlier = again;
    }
  }
  return verdicts;
}

class Run {
public:
  Run(const Settings &settings, Report &report) : settings_(settings), report_(report) {}

  /// Drops the jobs that cannot be prepared.
  void prepare(std::vector<PlannedJob> &jobs) {
    std::vector<PlannedJob *> needy;
    for (PlannedJob &planned : jobs)
      if (planned.job.prepare)
        needy.push_back(&planned);
    progress_.begin("building", needy.size());
    run_pool({needy.size(), [&](size_t task, auto &) { return needy[task]->job.prepare(); },
              [&](size_t task, llvm::Expected<std::string> result) {
                std::string why = result ? *result : llvm::toString(result.takeError());
                if (why.empty())
                  return progress_.job_ended({});
                record(needy[task]->job,
                       {{.test = "(build)", .status = Status::Error, .text = why}});
                needy[task]->job.run = nullptr;
              }},
             settings_.processes);
    llvm::erase_if(jobs, [](const PlannedJob &planned) { return !planned.job.run; });
  }

  void run(llvm::ArrayRef<PlannedJob> jobs) {
    progress_.begin("running", jobs.size());
    run_pool({jobs.size(),
              [&](size_t task, loader::WorkerProcess &worker) {
                return loader::encode(run_with_retries(jobs[task], settings_, worker));
              },
              [&](size_t task, llvm::Expected<std::string> result) {
                if (result)
                  return record(jobs[task].job, loader::decode<std::vector<Verdict>>(*result));
                record(jobs[task].job, {{.test = "(run)",
                                         .status = Status::Error,
                                         .text = llvm::toString(result.takeError())}});
              }},
             settings_.processes);
  }

private:
  void record(const Job &job, std::vector<Verdict> verdicts) {
    for (Verdict &verdict : verdicts) {
      verdict.file = job.file;
      verdict.architecture = job.architecture;
    }
    progress_.job_ended(verdicts);
    llvm::append_range(report_.verdicts, verdicts);
  }

  const Settings &settings_;
  Report &report_;
  Progress progress_;
};

llvm::Expected<Report> run_all(const Settings &settings, llvm::StringRef request,
                               std::vector<Job> jobs) {
  // Neighbours can share a device context, and every shard sees the same order.
  llvm::sort(jobs, [](const Job &a, const Job &b) {
    return std::tie(a.architecture, a.file) < std::tie(b.architecture, b.file);
  });
  std::string plan =
      request.str() + '\0' + settings.loader.check + '\0' + loader::encode(settings.loader.grid);
  std::vector<PlannedJob> planned;
  for (Job &job : jobs) {
    plan += '\0' + job.architecture + '\0' + job.file;
    // Turning the shards by one for each job spreads the jobs that have few tests.
    Shard shard = settings.shard;
    shard.index = (shard.index + planned.size()) % shard.count;
    planned.push_back({std::move(job), {.shard = shard}});
  }
  if (settings.rerun_failed)
    GRIDTEST_TRY(keep_failed(planned, settings));
  if (std::error_code code = llvm::sys::fs::create_directories(settings.work_dir))
    return fail("cannot create " + settings.work_dir + ": " + code.message() + "; give --work-dir");
  if (settings.shard.count > 1)
    loader::print_note("running shard " + settings.shard.text());

  Report report{.shard = settings.shard, .plan = llvm::utohexstr(llvm::xxh3_64bits(plan))};
  Run run(settings, report);
  run.prepare(planned);
  run.run(planned);
  report.normalise();
  return report;
}

/// A failure stays on record for --rerun-failed until its test has run again.
llvm::Error remember(Report report, const Settings &settings) {
  std::set<std::tuple<std::string, std::string, std::string>> seen;
  for (const Verdict &verdict : report.verdicts) {
    seen.emplace(verdict.file, verdict.architecture, verdict.test);
    seen.emplace(verdict.file, verdict.architecture, "");
  }
  if (std::optional<Report> last = llvm::expectedToOptional(read_report(last_run_path(settings))))
    for (const Verdict &old : last->verdicts)
      if (old.bad() && !seen.contains({old.file, old.architecture, old.is_test() ? old.test : ""}))
        report.verdicts.push_back(old);
  report.normalise();
  return write_report(report, last_run_path(settings));
}

/// `--device auto` must say when it has taken the simulator. Each job saying so would be noise.
void note_fallback(const Settings &settings, const Report &report) {
  std::set<std::string> simulated;
  for (const Verdict &verdict : report.verdicts)
    if (verdict.device.starts_with("simulated"))
      simulated.insert(verdict.architecture);
  if (settings.loader.device == loader::DeviceKind::Auto && !simulated.empty())
    loader::print_note("the simulator, not a GPU, ran " + llvm::join(simulated, ", "));
}

} // namespace

llvm::Expected<int> run_jobs(const Settings &settings, llvm::StringRef request,
                             llvm::function_ref<llvm::Expected<std::vector<Job>>()> make_jobs) {
  if (settings.loader.version)
    return fail("--version is not this command's; use 'gridtest --version'");
  if (settings.paths.empty())
    return fail("nothing to run was named; see --help");
  // If this run ends early, an earlier one's report must not pass for its own.
  auto is_report = [&](llvm::StringRef path) {
    return llvm::sys::fs::equivalent(path, settings.junit);
  };
  if (llvm::sys::fs::get_file_type(settings.junit, false) ==
          llvm::sys::fs::file_type::regular_file &&
      llvm::none_of(settings.paths, is_report))
    unlink(settings.junit.c_str());
  loader::catch_signals();
  Report report;
  llvm::Error errors = llvm::Error::success();
  auto also = [&](llvm::Error error) {
    errors = llvm::joinErrors(std::move(errors), std::move(error));
  };
  if (settings.merge) {
    GRIDTEST_TRY(merge_reports(settings.paths).moveInto(report));
  } else {
    std::vector<Job> jobs;
    GRIDTEST_TRY(make_jobs().moveInto(jobs));
    GRIDTEST_TRY(run_all(settings, request, std::move(jobs)).moveInto(report));
    also(remember(report, settings));
    note_fallback(settings, report);
  }
  if (!settings.junit.empty())
    also(write_report(report, settings.junit));
  also(loader::write_all(STDOUT_FILENO, summary_text(report.verdicts), "stdout"));
  GRIDTEST_TRY(std::move(errors));

  if (report.verdicts.empty() && report.shard.count == 1 && !settings.loader.allow_no_tests) {
    loader::print_note(settings.rerun_failed ? "no test ran: none of these failed last time"
                                             : "no test ran; --allow-no-tests would accept that");
    return loader::k_status_failed;
  }
  Status worst = Status::Skipped;
  for (const Verdict &verdict : report.verdicts)
    worst = std::max(worst, verdict.status);
  return worst == Status::Error    ? loader::k_status_cannot_run
         : worst == Status::Failed ? loader::k_status_failed
                                   : 0;
}

} // namespace gridtest::runner
