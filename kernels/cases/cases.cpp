// Picks an action of `gridtest cases`, and holds the smallest of them, `compare`.
#include "kernels/cases/cases.h"

#include "kernels/cases/array.h"
#include "loader/support/flags.h"
#include "loader/support/io.h"

#include <cmath>
#include <fnmatch.h>

namespace gridtest::cases {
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
    "within any bound that is given. The exit status is 1 if the files differ.\n\n";

loader::Flag::Action set_bound(double &bound) {
  return [&bound](const loader::Given &given) -> llvm::Error {
    if (given.value.getAsDouble(bound) || !std::isfinite(bound) || bound < 0)
      return given.give("a number of 0 or more");
    return llvm::Error::success();
  };
}

llvm::Expected<int> compare(llvm::ArrayRef<std::string> words) {
  using loader::Form;
  Tolerance bounds;
  loader::Words files;
  bool help = false;
  loader::FlagTable flags(
      {{"--ulps", Form::Value, "N", "Steps between neighbouring values of the type",
        loader::set_number(bounds.ulps, 0, INT64_MAX)},
       {"--relative", Form::Value, "SHARE", "Of the expected value", set_bound(bounds.relative)},
       {"--absolute", Form::Value, "SIZE", "Of the difference", set_bound(bounds.absolute)}});
  flags.add(loader::help_flags(help));
  GRIDTEST_TRY(flags.parse(words, files));
  if (help)
    return say(k_compare_help + flags.help());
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

llvm::Expected<int> run_cases(llvm::ArrayRef<std::string> words) {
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

} // namespace gridtest::cases
