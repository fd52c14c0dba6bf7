#include "runner/run/image_job.h"

#include "loader/run_program.h"
#include "loader/support/paths.h"
#include "loader/test_execution/run_tests.h"
#include "runner/run/job_reporter.h"

namespace gridtest::runner {
namespace {

using namespace loader;

Show keep_in(std::string &text) {
  return [&text](OutputStream, llvm::StringRef more) {
    append_bounded(text, more);
    return llvm::Error::success();
  };
}

JobResult run_test_image(const Image &image, const Options &options, const TestFlags &flags,
                         Session &session) {
  JobResult result;
  JobReporter reporter(result, flags.benchmarks);
  llvm::Expected<int> status =
      run_tests(image, options, flags, session, reporter, keep_in(reporter.output));
  if (flags.repeat == 0) {
    result.planned = {};
    result.share.clear();
  }
  if (!status)
    result.tests.push_back(
        make_result(k_run_stand_in, Status::Error, toString(status.takeError())));
  else if (*status != 0 && llvm::none_of(result.tests, std::mem_fn(&Result::failed)))
    result.tests.push_back(
        make_result(k_run_stand_in, Status::Failed,
                    "exit status " + std::to_string(*status) + "\n" + reporter.output));
  return result;
}

TestResult run_plain_image(const Image &image, const Options &options, Session &session) {
  if (options.require_tests)
    return make_result(k_main_test, Status::Error,
                       "it is a plain program, and --require-tests is given");
  // Started first, so that a wait for the device is told to the user and is not in the time.
  if (llvm::Error error = session.start())
    return make_result(k_main_test, Status::Error, toString(std::move(error)));
  const double start = now();
  std::string output;
  uint64_t suppressed = 0;
  llvm::Expected<int> status = run_program(image, options, session, keep_in(output), &suppressed);
  TestResult test =
      status ? make_result(k_main_test,
                           *status == 0                     ? Status::Passed
                           : *status == k_status_cannot_run ? Status::Error
                                                            : Status::Failed,
                           "exit status " + std::to_string(*status) + "\n" + output)
             : make_result(k_main_test, Status::Error, output + toString(status.takeError()));
  test.suppressed = suppressed;
  test.elapsed_ms = static_cast<int64_t>((now() - start) * 1000);
  return test;
}

} // namespace

JobResult run_image_job(Options options, TestFlags flags, const Selection &selection,
                        WorkerProcess &worker) {
  llvm::Expected<Image> image = Image::open(options.image);
  if (!image)
    return {.tests = {make_result(k_run_stand_in, Status::Error, toString(image.takeError()))}};
  const bool is_filtered = flags.filter != "*";
  options.program = program_dir() + "/" + loader_name(image->vendor());
  options.skip_status = 0;
  // A selection may fit no test of one image. The run as a whole still needs one.
  options.allow_no_tests |= is_filtered || selection.names;
  selection.apply_to(flags);

  Session session(*image, options, worker);
  session.silence();
  JobResult result{.known = {k_main_test}};
  if (is_test_image(*image)) {
    result = run_test_image(*image, options, flags, session);
  } else if (!is_filtered && (!selection.names || selection.names->contains(k_main_test))) {
    result.planned.add(k_main_test);
    if (selection.shard.index == 0)
      result.tests = {run_plain_image(*image, options, session)};
  }
  if (llvm::Error error = session.save_counts())
    result.tests.push_back(make_result(k_run_stand_in, Status::Error, toString(std::move(error))));
  for (TestResult &test : result.tests)
    if (!session.device().processor.empty())
      test.device = session.device().description();
  return result;
}

} // namespace gridtest::runner
