// amdhsa-loader and nvptx-loader. They differ only in which vendor's images they take. Under the
// name llvm-gpu-loader, either takes both.
#include "loader/run_program.h"
#include "loader/support/error.h"
#include "loader/test_execution/test_command.h"
#include "loader/worker/program.h"

#include "llvm/Support/Path.h"

namespace gridtest::loader {
namespace {

constexpr Vendor k_vendor = Vendor::GRIDTEST_VENDOR;

constexpr char k_name_for_both[] = "llvm-gpu-loader";

std::string help(const std::string &name) {
  return "Usage: " + name +
         " [flags] IMAGE [program arguments]\n\n"
         "Runs a device program or its tests on a GPU, or on the simulator. A test image takes\n"
         "GoogleTest's flags as its arguments, and --help there lists them.\n\n" +
         flag_help() +
         "\nExit status: the program's own; 1 if a test failed or none ran; 124 if a program "
         "timed\n"
         "out; 125 if the loader could not do its job; 134 if a program trapped or faulted.\n";
}

/// Tests would ignore `--check all` or `--device gpu` there, and pass without it.
llvm::Error refuse_misplaced_flags(const Options &options) {
  Options unused;
  const FlagTable flags(loader_flags(unused));
  for (const std::string &word : options.arguments) {
    if (word == "--")
      break;
    if (word.starts_with("--") && word != "--help" && flags.find(word))
      return fail(word + " is the loader's flag; put it before the image, or after '--' if it is "
                         "meant for your own main");
  }
  return llvm::Error::success();
}

/// Any word may be the image, since a bad flag before it leaves that open.
llvm::Error remove_reports_named_in(llvm::ArrayRef<std::string> words) {
  TestFlags flags;
  llvm::consumeError(read_test_flags(words, flags));
  return flags.help ? llvm::Error::success() : remove_old_reports(flags, flags.program_arguments);
}

llvm::Expected<int> run_loader(llvm::ArrayRef<std::string> command) {
  GRIDTEST_TRY(remove_reports_named_in(command.drop_front()));
  Options options;
  GRIDTEST_TRY(parse_options(command).moveInto(options));
  const bool takes_both = llvm::sys::path::filename(command.front()) == k_name_for_both;
  const std::string name = takes_both ? k_name_for_both : loader_name(k_vendor);
  if (options.help || options.version)
    return say(options.help ? help(name) : name + " (Gridtest) " GRIDTEST_VERSION "\n");
  Image image;
  GRIDTEST_TRY(Image::open(options.image).moveInto(image));
  if (image.vendor() != k_vendor && !takes_both)
    return fail(image.path() + " is an image for " + image.processor() + "; run it with " +
                loader_name(image.vendor()));
  GRIDTEST_TRY(check_runnable(image));
  TestFlags flags;
  const bool has_tests = is_test_image(image);
  if (has_tests) {
    GRIDTEST_TRY(refuse_misplaced_flags(options));
    GRIDTEST_TRY(read_test_flags(options.arguments, flags));
  } else if (options.require_tests) {
    return fail(image.path() + " is a plain program, and --require-tests is given");
  }
  if (flags.help || flags.list_tests)
    options.coverage = {};
  GRIDTEST_TRY(begin_coverage(options.coverage));
  WorkerProcess worker;
  Session session(image, options, worker);
  if (!has_tests)
    GRIDTEST_TRY(session.start());
  int status = 0;
  GRIDTEST_TRY((has_tests ? list_or_run_tests(image, options, flags, session)
                          : run_program(image, options, session, show_on_console))
                   .moveInto(status));
  GRIDTEST_TRY(session.save_counts());
  if (!options.coverage.folder.empty())
    worker.stop(); // The report needs no device.
  return report_coverage(options.coverage, status,
                         has_tests ? OutputStream::Out : OutputStream::Error);
}

} // namespace
} // namespace gridtest::loader

int main(int argc, const char **argv) {
  using namespace gridtest::loader;
  reserve_standard_descriptors();
  catch_signals();
  return pass_on_signal(status_of(run_loader(Words(argv, argv + argc))));
}
