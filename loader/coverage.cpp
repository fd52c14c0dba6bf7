#include "loader/coverage.h"

#include "gridtest/protocol/coverage.h"
#include "loader/support/error.h"
#include "loader/support/files.h"
#include "loader/support/paths.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

namespace gridtest::loader {

llvm::Error begin_coverage(const CoverageOptions &coverage, bool keeps_counts) {
  namespace fs = llvm::sys::fs;
  if (coverage.folder.empty())
    return coverage.threshold.empty() ? llvm::Error::success()
                                      : fail("--coverage-threshold needs --coverage FOLDER");
  const std::string counts = coverage.folder + "/" + protocol::k_counts_folder;
  if (coverage.adds && !coverage.threshold.empty())
    return fail("--coverage-add makes no report to hold to --coverage-threshold; give that to "
                "'gridtest coverage'");
  // A run beside this one may be making the folder just now, so `counts` is looked for last.
  std::error_code code;
  if (fs::directory_iterator(coverage.folder, code) != fs::directory_iterator() && !code &&
      !fs::is_directory(counts))
    return fail(coverage.folder + " holds other files, which a report might replace; name a new "
                                  "or empty folder for --coverage");
  GRIDTEST_TRY(create_folder(counts));
  for (const char *report : {"/lcov.info", "/index.html"})
    std::ignore = fs::remove(coverage.folder + report);
  code = {};
  for (fs::directory_iterator entry(counts, code), end;
       entry != end && !code && !coverage.adds && !keeps_counts; entry.increment(code))
    if (const llvm::StringRef name = llvm::sys::path::filename(entry->path());
        name.starts_with(coverage.owner) && name.ends_with(protocol::k_counts_ending))
      if (const std::error_code kept = fs::remove(entry->path()))
        return fail("cannot remove " + entry->path() + ": " + kept.message());
  return code ? fail("cannot read " + counts + ": " + code.message()) : llvm::Error::success();
}

std::string counts_prefix(const CoverageOptions &coverage) {
  llvm::SmallString<128> folder(coverage.folder);
  std::ignore = llvm::sys::fs::make_absolute(folder);
  return coverage.folder.empty()
             ? ""
             : (folder + "/" + protocol::k_counts_folder + "/" + coverage.owner + "run").str();
}

llvm::Expected<int> run_coverage_program(llvm::ArrayRef<std::string> arguments) {
  const std::string program = program_dir() + "/gridtest-coverage";
  std::vector<llvm::StringRef> words = {program};
  llvm::append_range(words, arguments);
  std::string problem;
  const int status = llvm::sys::ExecuteAndWait(program, words, {}, {}, 0, 0, &problem);
  if (status < 0)
    return fail(program + " did not finish: " + problem);
  return status;
}

llvm::Expected<int> report_coverage(const CoverageOptions &coverage, int status,
                                    OutputStream stream) {
  if (coverage.folder.empty() || coverage.adds)
    return status;
  Words arguments = {"--to-stderr=" + std::to_string(stream == OutputStream::Error)};
  if (!coverage.threshold.empty())
    arguments.push_back("--coverage-threshold=" + coverage.threshold);
  arguments.push_back(coverage.folder);
  int reported = 0;
  GRIDTEST_TRY(run_coverage_program(arguments).moveInto(reported));
  return status != 0 ? status : reported;
}

llvm::Error ImageCounts::prepare(const Image &image) {
  if (!map_.empty())
    return llvm::Error::success();
  const Global *map = image.find_global(protocol::k_coverage_map_symbol);
  const Global *counters = image.find_global(protocol::k_coverage_counters_symbol);
  if (map == nullptr || counters == nullptr)
    return fail(image.path() + " has no code that is built for coverage; give --coverage to "
                               "'gridtest cc', or GRIDTEST_COVERAGE=ON to CMake");
  if (counters->size > Image::k_max_bytes)
    return fail(image.path() + " has over 1 GiB of counters; build fewer files for coverage");
  counters_.resize(counters->size / sizeof(uint64_t));
  return image.initial_bytes(*map).moveInto(map_);
}

void ImageCounts::add(llvm::ArrayRef<CountChange> changes) {
  for (const CountChange &change : changes)
    if (change.counter < counters_.size())
      counters_[change.counter] += change.growth;
}

llvm::Error ImageCounts::save(const CoverageOptions &coverage) const {
  if (map_.empty())
    return llvm::Error::success();
  std::string bytes =
      bytes_of(protocol::CountsHead{.lost_launches = lost_launches_, .map_bytes = map_.size()}) +
      map_;
  bytes.resize(llvm::alignTo(bytes.size(), sizeof(uint64_t)));
  bytes.append(reinterpret_cast<const char *>(counters_.data()),
               counters_.size() * sizeof(uint64_t));
  return write_file_atomically(unique_path(counts_prefix(coverage)) + protocol::k_counts_ending,
                               bytes);
}

} // namespace gridtest::loader
