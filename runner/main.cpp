// The gridtest command: picks a subcommand.
#include "kernels/cases/cases.h"
#include "loader/coverage.h"
#include "loader/support/error.h"
#include "loader/support/flags.h"
#include "loader/support/io.h"
#include "loader/support/signals.h"
#include "runner/cc/cc.h"
#include "runner/devices.h"
#include "runner/exec.h"
#include "runner/run/run.h"

namespace gridtest::runner {
namespace {

struct Subcommand {
  llvm::StringRef name;
  llvm::StringRef help;
  llvm::Expected<int> (*run)(llvm::ArrayRef<std::string> arguments);
};

constexpr Subcommand k_subcommands[] = {
    {"cc", "Compile and link an image", run_cc},
    {"run", "Build and run many tests, on several architectures", run_run},
    {"exec", "Run a CUDA or HIP program on the simulator", run_exec},
    {"coverage", "Report on the counts that runs with --coverage have left",
     loader::run_coverage_program},
    {"cases", "Generate, run and compare kernel cases with reference data", cases::run_cases},
    {"devices", "List the GPUs and the simulated devices", run_devices},
};

llvm::Expected<int> dispatch(llvm::ArrayRef<std::string> words) {
  if (words.empty())
    return loader::fail("no command was named; see 'gridtest --help'");
  llvm::StringRef word = words.front();
  std::string help = "Usage: gridtest COMMAND [arguments]\n\n";
  std::vector<llvm::StringRef> names;
  for (const Subcommand &subcommand : k_subcommands) {
    if (word == subcommand.name)
      return subcommand.run(words.drop_front());
    names.push_back(subcommand.name);
    help += "  " + subcommand.name.str() + std::string(10 - subcommand.name.size(), ' ') +
            subcommand.help.str() + "\n";
  }
  if (word == "--version")
    return loader::say("gridtest " GRIDTEST_VERSION "\n");
  if (word == "--help" || word == "-h" || word == "help")
    return loader::say(help + "\nEach takes --help.\n");
  llvm::StringRef nearest = loader::nearest_word(word, names);
  return loader::fail(
      "unknown command '" + word + "'; " +
      (nearest.empty() ? "see 'gridtest --help'" : "did you mean '" + nearest.str() + "'?"));
}

} // namespace
} // namespace gridtest::runner

int main(int argc, const char **argv) {
  using namespace gridtest::loader;
  reserve_standard_descriptors();
  return pass_on_signal(status_of(gridtest::runner::dispatch(Words(argv + 1, argv + argc))));
}
