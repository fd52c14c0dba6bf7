#include "loader/test_execution/test_command.h"

#include "loader/support/error.h"
#include "loader/support/files.h"
#include "loader/support/io.h"
#include "loader/test_execution/recorder.h"
#include "loader/test_execution/selection.h"
#include "loader/test_execution/test_program.h"

#include "llvm/Support/FileSystem.h"

#include <unistd.h>

namespace gridtest::loader {
namespace {

using llvm::Error;
using llvm::StringRef;

/// Tools read every line on stdout and stderr as a name, so the program's output is dropped. The
/// simulator is preferred: it starts at once and needs no job slot.
llvm::Expected<Descriptions> describe_silently(const Image &image, const Options &options,
                                               WorkerProcess &worker, const TestFlags &flags,
                                               const std::vector<Record> &records) {
  if (llvm::none_of(records, describing_kernel))
    return Descriptions();
  const bool may_simulate = options.device == DeviceKind::Auto && options.driver.empty() &&
                            image.format() != ImageFormat::Cubin;
  std::string trouble;
  for (bool simulate : {true, false}) {
    if (simulate && !may_simulate)
      continue;
    Options chosen = options;
    chosen.device = simulate ? DeviceKind::Simulator : options.device;
    chosen.print_resource_usage = chosen.print_traffic = false;
    Session session(image, chosen, worker);
    session.silence();
    session.compile_quickly();
    TestProgram program(image, chosen, session);
    program.set_seeds(flags.seed, std::nullopt);
    trouble = toString(program.open());
    if (!trouble.empty())
      continue;
    Result result;
    const Show drop = [](OutputStream, StringRef) { return Error::success(); };
    Recorder recorder(result, {}, drop);
    const bool begun = program.begin(recorder);
    Descriptions descriptions = begun ? program.describe(records, recorder) : Descriptions();
    if (begun && !program.halt())
      return descriptions;
    trouble = program.halt()
                  ? program.halt()->detail
                  : StringRef(result.entries.back().text).split('\n').first.rtrim('.').str();
    if (!program.halt())
      break;
  }
  return fail("cannot list the parameterised tests: " + printable(trouble));
}

constexpr char k_premature_exit[] = "TEST_PREMATURE_EXIT_FILE";

/// Bazel's way to tell a program that ended properly from one that only exited with 0.
class PrematureExitFile {
public:
  PrematureExitFile() {
    if (path_ && *path_)
      llvm::consumeError(write_file_atomically(path_, "0"));
  }
  PrematureExitFile(const PrematureExitFile &) = delete;
  ~PrematureExitFile() {
    if (path_ && llvm::sys::fs::is_regular_file(path_))
      unlink(path_);
  }

private:
  const char *path_ = getenv(k_premature_exit);
};

llvm::Expected<int> list_tests(const Image &image, const Options &options, const TestFlags &flags,
                               WorkerProcess &worker) {
  std::vector<Record> records;
  Descriptions descriptions;
  GRIDTEST_TRY(read_records(image).moveInto(records));
  GRIDTEST_TRY(describe_silently(image, options, worker, flags, records).moveInto(descriptions));
  RunResult run = make_catalog(records, descriptions).run;
  select_tests(run, flags);
  if (std::optional<FileReporter> file = file_reporter(flags, image)) {
    file->write(run, ReportContent::Listing);
    if (!file->error().empty())
      return fail(file->error());
  }
  return say(listing_text(run));
}

} // namespace

llvm::Expected<int> list_or_run_tests(const Image &image, const Options &options,
                                      const TestFlags &flags, Session &session) {
  if (flags.help)
    return say(test_flag_help());
  const char *shard_status = getenv("GTEST_SHARD_STATUS_FILE");
  for (const StringRef path : {shard_status, static_cast<const char *>(getenv(k_premature_exit))})
    GRIDTEST_TRY(remove_old_report(path.str(), image.path()));
  const PrematureExitFile unfinished;
  if (shard_status)
    GRIDTEST_TRY(write_file_atomically(shard_status, ""));
  if (flags.list_tests)
    return list_tests(image, options, flags, session.worker());
  ConsoleReporter console(flags.style);
  return run_tests(image, options, flags, session, console, show_on_console);
}

} // namespace gridtest::loader
