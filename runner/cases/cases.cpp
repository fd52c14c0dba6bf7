// Picks an action of `gridtest cases`, and holds the smallest of them, `compare`.
#include "runner/cases/cases.h"

#include "loader/support/error.h"
#include "loader/support/io.h"
#include "runner/cases/array.h"
#include "runner/run/settings.h"

#include <cmath>
#include <fnmatch.h>

namespace gridtest::runner::cases {
namespace {

using llvm::StringRef;
using loader::fail;
using loader::say;

constexpr char k_cases_help[] = "Usage: gridtest cases ACTION [arguments]\n\n"
                                "  generate  Write cases for the built-in kernels\n"
                                "  run       Run cases on devices, the reference or a command\n"
                                "  compare   Check one .npy file against another\n\n"
                                "Each takes --help.\n";

constexpr char k_compare_help[] =
    "Usage: gridtest cases compare [flags] ACTUAL.npy EXPECTED.npy\n\n"
    "The files must have one type and shape. Floating-point elements agree if they are equal, or\n"
    "within any bound that is given. The exit status is 1 if the files differ.\n\n"
    "  --ulps N          Steps between neighbouring values of the type\n"
    "  --relative SHARE  Of the expected value\n"
    "  --absolute SIZE\n";

llvm::Expected<size_t> take_bound(llvm::ArrayRef<const char *> words, protocol::Bounds &bounds) {
  static constexpr StringRef k_flags[] = {"--ulps", "--relative", "--absolute"};
  for (StringRef flag : k_flags) {
    std::string text;
    size_t taken = 0;
    GRIDTEST_TRY(take_value(flag, words, text).moveInto(taken));
    if (taken == 0)
      continue;
    double &real = flag == "--relative" ? bounds.relative : bounds.absolute;
    if (flag == "--ulps" ? StringRef(text).getAsInteger(10, bounds.ulps) || bounds.ulps < 0
                         : StringRef(text).getAsDouble(real) || !std::isfinite(real) || real < 0)
      return fail(flag + " cannot be '" + text + "'; give a " + (flag == "--ulps" ? "whole " : "") +
                  "number of 0 or more");
    return taken;
  }
  return fail("unknown flag '" + StringRef(words.front()) + "'; see --help");
}

llvm::Expected<int> compare(llvm::ArrayRef<const char *> words) {
  protocol::Bounds bounds;
  std::vector<std::string> files;
  for (size_t taken = 1; !words.empty(); words = words.drop_front(std::exchange(taken, 1))) {
    const StringRef word = words.front();
    if (word == "--help" || word == "-h")
      return say(k_compare_help);
    if (word.starts_with("-"))
      GRIDTEST_TRY(take_bound(words, bounds).moveInto(taken));
    else
      files.emplace_back(word);
  }
  if (files.size() != 2)
    return fail("compare takes two files, the actual and then the expected; see --help");
  Array actual, expected;
  GRIDTEST_TRY(read_npy(files[0]).moveInto(actual));
  GRIDTEST_TRY(read_npy(files[1]).moveInto(expected));
  const std::string difference = describe_difference(actual, expected, bounds, false);
  if (!difference.empty())
    return say(files[0] + " " + difference + "\n", loader::k_status_failed);
  return say(files[0] + " is " + actual.description() + ", and agrees with " + files[1] + "\n");
}

} // namespace

bool fits_any(llvm::ArrayRef<std::string> patterns, const std::string &name) {
  return patterns.empty() || llvm::any_of(patterns, [&](const std::string &pattern) {
           return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
         });
}

} // namespace gridtest::runner::cases

llvm::Expected<int> gridtest::runner::run_cases(llvm::ArrayRef<const char *> words) {
  using namespace cases;
  if (words.empty())
    return fail("no action was named; see 'gridtest cases --help'");
  const StringRef action = words.consume_front();
  if (action == "--help" || action == "-h")
    return say(k_cases_help);
  if (action == "generate")
    return generate(words);
  if (action == "run")
    return run_folders(words);
  if (action == "compare")
    return compare(words);
  return fail("unknown action '" + action + "'; give generate, run or compare");
}
