// gridtest-coverage, behind `gridtest coverage` and the end of every run with --coverage.
#include "coverage/counts_file.h"
#include "coverage/reports.h"
#include "gridtest/protocol/coverage.h"
#include "loader/support/error.h"
#include "loader/support/files.h"
#include "loader/support/io.h"
#include "loader/support/thresholds.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <unistd.h>

namespace gridtest::coverage {
namespace {

using namespace loader;

constexpr char k_help[] =
    "Usage: gridtest coverage [flags] FOLDER [FOLDER...]\n\n"
    "Adds up the counts that runs with --coverage have left in the folders, prints a table, and\n"
    "writes lcov.info and index.html in the first.\n\n";

llvm::Error add_folder(const std::string &folder, Sources &sources, Coverage &coverage) {
  std::set<std::string> files;
  std::error_code code;
  for (llvm::sys::fs::directory_iterator entry(folder + "/" + protocol::k_counts_folder, code), end;
       entry != end && !code; entry.increment(code))
    if (entry->path().ends_with(protocol::k_counts_ending))
      files.insert(entry->path());
  if (code)
    return fail("cannot read the counts in " + folder + ": " + code.message() +
                "; name a folder that --coverage has made");
  for (const std::string &file : files) {
    Coverage read;
    GRIDTEST_TRY(read_counts_file(file, sources).moveInto(read));
    coverage.add(std::move(read));
  }
  return llvm::Error::success();
}

std::string caveats(const Coverage &coverage, const Sources &sources) {
  std::string text;
  if (coverage.lost_launches != 0)
    text +=
        llvm::formatv("Some counts were lost: the device could not be read after {0} {1}.\n",
                      coverage.lost_launches, coverage.lost_launches == 1 ? "launch" : "launches");
  for (const std::string &path : sources.changed())
    text += "Counts for an older version of " + printable(path) + " are left out.\n";
  return text;
}

/// A measure of which there is nothing reaches no threshold.
std::string shortfalls(const Shares &totals, const Thresholds &thresholds) {
  std::string text;
  for (const auto &[share, least, name] : llvm::zip(totals, thresholds, k_coverage_measures))
    if (100 * static_cast<double>(share.covered) <
        least * static_cast<double>(std::max<uint64_t>(share.all, 1)))
      text += llvm::formatv("FAILED: {0} of {1} are covered, and the threshold is {2:f1}%.\n",
                            percentage(share), name, least);
  return text;
}

llvm::Expected<int> run(llvm::ArrayRef<std::string> words) {
  Thresholds thresholds{};
  bool wants_help = false, is_to_stderr = false;
  FlagTable table({{"--coverage-threshold", Form::Value, "PERCENT",
                    "Fail below this share of lines, or lines=N,functions=N,branches=N",
                    [&](const Given &given) { return read_thresholds(given, thresholds); }},
                   {"--to-stderr", Form::Switch, "", "Print there", set_switch(is_to_stderr)}});
  table.add(help_flags(wants_help));
  Words folders;
  GRIDTEST_TRY(table.parse(words, folders));
  if (wants_help)
    return say(k_help + table.help());
  if (folders.empty())
    return fail("no folder was named; see 'gridtest coverage --help'");

  Sources sources;
  Coverage coverage;
  for (const auto &[index, folder] : llvm::enumerate(folders))
    if (llvm::none_of(llvm::ArrayRef(folders).take_front(index), [&](const std::string &earlier) {
          return llvm::sys::fs::equivalent(earlier, folder);
        }))
      GRIDTEST_TRY(add_folder(folder, sources, coverage));
  if (coverage.files.empty())
    return fail(llvm::Twine("nothing was counted") +
                (sources.changed().empty()
                     ? ": no test ran, or a host program's kernels lack line information"
                     : " in the sources as they are now; build and run again"));

  GRIDTEST_TRY(write_file_atomically(folders[0] + "/lcov.info", lcov_text(coverage)));
  std::string text = table_text(coverage) + caveats(coverage, sources);
  if (llvm::Error error = write_pages(coverage, folders[0]))
    print_note("the pages are missing or incomplete, because " + toString(std::move(error)));
  else
    text += "See " + printable(folders[0]) + "/index.html\n";
  std::string failures = shortfalls(coverage.totals(), thresholds);
  if (!sources.changed().empty() && thresholds != Thresholds{})
    failures += "FAILED: the threshold cannot be judged without those; build and run again.\n";
  GRIDTEST_TRY(is_to_stderr ? write_all(STDERR_FILENO, text + failures, "stderr")
                            : write_all(STDOUT_FILENO, text + failures, "stdout"));
  return failures.empty() ? 0 : k_status_failed;
}

} // namespace
} // namespace gridtest::coverage

int main(int argc, const char **argv) {
  using namespace gridtest::loader;
  reserve_standard_descriptors();
  return status_of(gridtest::coverage::run(Words(argv + 1, argv + argc)));
}
