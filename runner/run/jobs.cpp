// A run is a plan: every test of every job that the filter, or the record of failures, selects.
// This shard takes its share, and each entry of that gets a result, if only that it was not run.
#include "runner/run/jobs.h"

#include "loader/support/files.h"
#include "loader/support/signals.h"
#include "loader/worker/wire.h"
#include "runner/run/failures.h"
#include "runner/run/junit.h"
#include "runner/run/pool.h"
#include "runner/run/retries.h"
#include "runner/run/summary.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

#include <set>
#include <unistd.h>

namespace gridtest::runner {
namespace {

using loader::fail;

struct PlannedJob : Job {
  Selection selection;
  Words known;
  std::optional<loader::ImageMeasurements> measured;

  Report::Key key() const { return {file, architecture}; }
};

class Run {
public:
  Run(const Settings &settings, const RunRequest &request, const WorkFolder &folder)
      : settings_(settings), request_(request), folder_(folder) {}

  llvm::Error plan(std::vector<Job> jobs) {
    // Neighbours can share a device context, and every shard sees the same order.
    llvm::sort(jobs, [](const Job &a, const Job &b) {
      return std::tie(a.architecture, a.file) < std::tie(b.architecture, b.file);
    });
    has_one_architecture_ = jobs.empty() || jobs.front().architecture == jobs.back().architecture;
    std::string identity = request_.identity + '\0' + settings_.loader.check + '\0' +
                           loader::encode(settings_.loader.grid) +
                           (settings_.rerun_failed ? "again" : "");
    for (Job &job : jobs) {
      identity += '\0' + job.architecture + '\0' + job.file;
      // Turning the shards by one for each job spreads the jobs that have few tests.
      Shard shard = settings_.shard;
      shard.index = (shard.index + jobs_.size()) % shard.count;
      jobs_.push_back({std::move(job), {.shard = shard}, {}, {}});
    }
    report_ = {.shard = settings_.shard, .plan = llvm::utohexstr(llvm::xxh3_64bits(identity))};
    return settings_.rerun_failed ? keep_failed() : llvm::Error::success();
  }

  Report run() {
    if (settings_.shard.count > 1)
      loader::print_note("running shard " + settings_.shard.text());
    build_all();
    run_all();
    for (auto &[key, suite] : report_.suites) {
      keep_worst(suite.tests);
      // Each shard of a second run has a record of its own, and a failed start hides tests.
      if (settings_.rerun_failed ||
          llvm::any_of(suite.tests, [](auto &test) { return is_stand_in(test.name); }))
        report_.planned.erase(key);
    }
    return report_;
  }

  /// A failure stays on record until its test has passed or skipped itself, or is gone.
  llvm::Error remember() {
    return folder_.exclusively([&] {
      FailureRecord record = llvm::expectedToOptional(FailureRecord::read(folder_))
                                 .value_or(std::nullopt)
                                 .value_or(FailureRecord());
      for (const PlannedJob &job : jobs_) {
        const llvm::StringSet<> known(llvm::from_range, job.known);
        std::erase_if(record.of(job.file, job.architecture), [&](const auto &failure) {
          return is_stand_in(failure.first) ? would_have_met(failure.first, failure.second)
                                            : !known.empty() && !known.contains(failure.first);
        });
      }
      for (const auto &[key, suite] : report_.suites) {
        FailureRecord::Failures &failures = record.of(key.first, key.second);
        for (const TestResult &test : suite.tests) {
          if (is_green(test.status()))
            failures.erase(test.name);
          else
            failures[test.name] = settings_.shard;
        }
      }
      return record.write(folder_);
    });
  }

  llvm::Error write_measurements() const {
    if (request_.benchmark_output.empty())
      return llvm::Error::success();
    std::vector<loader::ImageMeasurements> images;
    for (const PlannedJob &job : jobs_) {
      if (!job.measured)
        continue;
      loader::ImageMeasurements &image = images.emplace_back(*job.measured);
      image.image = job.file;
      for (loader::Measurement &one : image.measurements)
        one.name += has_one_architecture_ ? "" : "/" + job.architecture;
    }
    return loader::write_file_atomically(request_.benchmark_output, loader::benchmark_json(images));
  }

private:
  /// After a failure outside its tests, all of a file's run again.
  llvm::Error keep_failed() {
    std::optional<FailureRecord> record;
    GRIDTEST_TRY(FailureRecord::read(folder_).moveInto(record));
    if (!record)
      return fail("--rerun-failed needs an earlier run, and " + folder_.path() + " has none");
    llvm::erase_if(jobs_, [&](PlannedJob &job) {
      llvm::StringSet<> names;
      for (const auto &[name, shard] : record->of(job.file, job.architecture))
        if (is_ours(name, shard, settings_.shard))
          names.insert(name);
      job.selection = {};
      if (llvm::none_of(names.keys(), is_stand_in))
        job.selection.names = names;
      return names.empty();
    });
    return llvm::Error::success();
  }

  /// Whether this run covered all that the one did which had a failure outside the tests.
  bool would_have_met(const std::string &name, Shard seen_by) const {
    const Shard &ours = settings_.shard;
    return !request_.is_filtered && is_ours(name, seen_by, ours) &&
           (settings_.rerun_failed || ours.count == 1 || ours.count == seen_by.count);
  }

  /// A job that cannot be built does not run.
  void build_all() {
    std::vector<PlannedJob *> needy;
    for (PlannedJob &job : jobs_)
      if (job.build)
        needy.push_back(&job);
    progress_.begin("building", needy.size());
    build_in_pool(
        needy.size(), settings_.processes, [&](size_t task) { return needy[task]->build(); },
        [&](size_t task, llvm::Expected<ImageFile> image) {
          if (image) {
            needy[task]->image = *image;
            return progress_.job_ended({});
          }
          record(*needy[task],
                 {make_result(k_build_stand_in, Status::Error, toString(image.takeError()))});
          needy[task]->run = nullptr;
        });
  }

  void run_all() {
    std::vector<PlannedJob *> ready;
    for (PlannedJob &job : jobs_)
      if (job.run)
        ready.push_back(&job);
    progress_.begin("running", ready.size());
    run_pool({ready.size(),
              [&](size_t task, loader::WorkerProcess &worker) {
                const PlannedJob &job = *ready[task];
                const auto attempt = [&](const Selection &selection) {
                  JobResult result = job.run(job.image, selection, worker);
                  if (settings_.isolate)
                    worker.stop();
                  return result;
                };
                return loader::encode(run_with_retries(attempt, job.selection, settings_.retries));
              },
              [&](size_t task, llvm::Expected<std::string> bytes) {
                if (bytes)
                  return finish(*ready[task], loader::decode<JobResult>(*bytes));
                record(*ready[task],
                       {make_result(k_run_stand_in, Status::Error, toString(bytes.takeError()))});
              }},
             settings_.processes);
  }

  void finish(PlannedJob &job, JobResult result) {
    job.known = std::move(result.known);
    job.measured = std::move(result.measured);
    result.planned.content += job.image.content;
    report_.planned[job.key()] += result.planned;
    if (job.selection.names && !job.known.empty() && !request_.is_filtered) {
      llvm::StringSet<> gone = *job.selection.names;
      for (const std::string &name : job.known)
        gone.erase(name);
      for (const llvm::StringRef name : gone.keys())
        result.tests.push_back(make_result(name.str(), Status::NotRun,
                                           "It failed last time, and there is no longer a test of "
                                           "this name. Run without --rerun-failed."));
    }
    record(job, std::move(result.tests));
  }

  void record(const PlannedJob &job, std::vector<TestResult> tests) {
    SuiteResult heard;
    std::tie(heard.name, heard.architecture) = job.key();
    heard.tests = std::move(tests);
    progress_.job_ended(heard);
    llvm::append_range(report_.suite(job.key()).tests, heard.tests);
  }

  const Settings &settings_;
  const RunRequest &request_;
  const WorkFolder &folder_;
  std::vector<PlannedJob> jobs_;
  bool has_one_architecture_ = true;
  Report report_;
  Progress progress_;
};

/// `--device auto` must say when it has taken the simulator. Each job saying so would be noise.
void note_fallback(const Settings &settings, const Report &report) {
  std::set<std::string> simulated;
  for (const auto &[key, suite] : report.suites)
    for (const TestResult &test : suite.tests)
      if (test.device.starts_with("simulated"))
        simulated.insert(suite.architecture);
  if (settings.loader.device == loader::DeviceKind::Auto && !simulated.empty())
    loader::print_note("the simulator, not a GPU, ran " + llvm::join(simulated, ", "));
}

/// `unrecorded` is set if all went well but for writing the record of failures or the measurements.
llvm::Expected<Report> run_plan(const Settings &settings, const RunRequest &request,
                                std::string &unrecorded) {
  WorkFolder folder;
  std::vector<Job> jobs;
  GRIDTEST_TRY(WorkFolder::open(settings.work_dir).moveInto(folder));
  GRIDTEST_TRY(request.make_jobs(folder).moveInto(jobs));
  Run run(settings, request, folder);
  GRIDTEST_TRY(run.plan(std::move(jobs)));
  Report report = run.run();
  unrecorded = toString(joinErrors(run.remember(), run.write_measurements()));
  folder.trim(settings.cache_bytes);
  return report;
}

int exit_status(const Settings &settings, const Report &report) {
  const std::vector<const TestResult *> tests = report.tests();
  const bool others_have_tests =
      report.shard.count > 1 &&
      (settings.rerun_failed ||
       llvm::any_of(report.planned, [](auto &one) { return one.second.count != 0; }));
  if (tests.empty() && !others_have_tests && !settings.loader.allow_no_tests) {
    loader::print_note(settings.rerun_failed ? "no test ran: none of these failed last time"
                                             : "no test ran; --allow-no-tests would accept that");
    return loader::k_status_failed;
  }
  Status worst = Status::Skipped;
  for (const TestResult *test : tests)
    worst = std::max(worst, test->status());
  return worst == Status::Error ? loader::k_status_cannot_run
         : is_green(worst)      ? 0
                                : loader::k_status_failed;
}

} // namespace

llvm::Expected<int> run_jobs(const Settings &settings, const RunRequest &request) {
  if (settings.loader.version)
    return fail("--version is not this command's; use 'gridtest --version'");
  if (settings.paths.empty())
    return fail("nothing to run was named; see --help");
  loader::catch_signals();
  loader::CoverageOptions coverage = settings.loader.coverage;
  GRIDTEST_TRY(loader::begin_coverage(coverage, settings.merge || settings.rerun_failed));
  Report report;
  std::string unrecorded;
  GRIDTEST_TRY(
      (settings.merge ? merge_reports(settings.paths) : run_plan(settings, request, unrecorded))
          .moveInto(report));
  if (!settings.merge)
    note_fallback(settings, report);
  llvm::Error errors = unrecorded.empty() ? llvm::Error::success() : fail(unrecorded);
  if (!settings.junit.empty())
    errors = joinErrors(std::move(errors), write_report(report, settings.junit));
  GRIDTEST_TRY(joinErrors(std::move(errors),
                          loader::write_all(STDOUT_FILENO, summary_text(report), "stdout")));
  coverage.adds = settings.loader.coverage.adds || settings.shard.count > 1;
  if (!coverage.folder.empty() && settings.shard.count > 1)
    loader::print_note("when all shards have run, 'gridtest coverage' reports on their folders, "
                       "and judges any threshold");
  return loader::report_coverage(coverage, exit_status(settings, report));
}

} // namespace gridtest::runner
