// Gives the merged counts to llvm-cov, as a mapping and a profile that no compiler made.
//
// llvm-cov cannot merge them itself: where architectures compile a function differently, the lines
// that one of them skips would hide what the other ran. So each line becomes a region of its own.
#include "coverage/reports.h"
#include "loader/support/bytes.h"
#include "loader/support/clang.h"
#include "loader/support/error.h"
#include "loader/support/files.h"
#include "loader/support/subprocess.h"

#include "llvm/ProfileData/Coverage/CoverageMappingWriter.h"
#include "llvm/ProfileData/InstrProfWriter.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"

namespace gridtest::coverage {
namespace {

using llvm::coverage::Counter;
using llvm::coverage::CounterMappingRegion;
using loader::bytes_of;

constexpr uint32_t k_last_column = 1 << 20;

/// A function, with all the lines and branches from its start to that of the next.
struct Stretch {
  std::vector<CounterMappingRegion> regions;
  std::vector<uint64_t> counts;

  Counter counter(std::optional<uint64_t> count) {
    if (!count)
      return Counter::getZero();
    counts.push_back(*count);
    return Counter::getCounter(counts.size() - 1);
  }
};

std::map<Position, Stretch> stretches_of(const File &file) {
  std::map<Position, Stretch> stretches;
  for (const auto &[start, function] : file.functions) {
    // A function's first region gives its count and tells it from others. A gap is no line of code.
    const uint32_t column = 2 * stretches.size() + 1;
    Stretch &stretch = stretches[start];
    stretch.regions.push_back(CounterMappingRegion::makeGapRegion(stretch.counter(function.count),
                                                                  0, 1, column, 1, column + 1));
  }
  const auto around = [&](uint32_t line) -> Stretch & {
    const auto after = stretches.upper_bound({line, UINT32_MAX});
    return (after == stretches.begin() ? after : std::prev(after))->second;
  };
  for (const auto &[line, count] : file.lines)
    around(line).regions.push_back(CounterMappingRegion::makeRegion(
        around(line).counter(count), 0, line, line == 1 ? 2 * stretches.size() + 1 : 1, line,
        k_last_column));
  for (const auto &[place, branch] : file.branches) {
    const auto [line, column] = place.front();
    Stretch &stretch = around(line);
    stretch.regions.push_back(CounterMappingRegion::makeBranchRegion(
        stretch.counter(branch.counts[0]), stretch.counter(branch.counts[1]), 0, line, column, line,
        std::max(branch.end_column, column + 1)));
  }
  return stretches;
}

/// In the format that llvm-cov reads in place of an object file.
llvm::Expected<std::string> make_mapping(const Coverage &coverage, llvm::InstrProfWriter &profile) {
  std::vector<std::string> paths = {"/"}, names; // The first is the compiler's folder.
  llvm::append_range(paths, llvm::make_first_range(coverage.files));
  std::string files, records, packed_names, whole;
  llvm::raw_string_ostream files_out(files), whole_out(whole);
  llvm::coverage::CoverageFilenamesSectionWriter(paths).write(files_out, false);

  unsigned file_number = 0;
  for (const auto &[path, file] : coverage.files) {
    ++file_number;
    for (auto &[start, stretch] : stretches_of(file)) {
      const std::string &name = names.emplace_back("function" + std::to_string(names.size()));
      std::string regions;
      llvm::raw_string_ostream regions_out(regions);
      llvm::coverage::CoverageMappingWriter(file_number, {}, stretch.regions).write(regions_out);
      constexpr uint64_t k_hash = 1;
      records += bytes_of(llvm::MD5Hash(name)) + bytes_of<uint32_t>(regions.size()) +
                 bytes_of(k_hash) + bytes_of(llvm::MD5Hash(files)) + regions;
      records.resize(llvm::alignTo(records.size(), 8));
      profile.addRecord({name, k_hash, std::move(stretch.counts)}, llvm::consumeError);
    }
  }
  GRIDTEST_TRY(llvm::collectGlobalObjectNameStrings(names, false, packed_names));
  const uint32_t head[] = {0, static_cast<uint32_t>(files.size()), 0,
                           llvm::coverage::CovMapVersion::CurrentVersion};
  files.insert(0, bytes_of(head));
  files.resize(llvm::alignTo(files.size(), 8));
  llvm::coverage::TestingFormatWriter(0, packed_names, files, records).write(whole_out);
  return whole;
}

} // namespace

llvm::Error write_pages(const Coverage &coverage, const std::string &folder) {
  loader::Clang clang;
  GRIDTEST_TRY(loader::find_clang().moveInto(clang));
  const std::string program = clang.tool("llvm-cov");
  if (program.empty())
    return loader::fail("llvm-cov of LLVM 22 is not installed");

  llvm::InstrProfWriter profile;
  std::string mapping;
  GRIDTEST_TRY(make_mapping(coverage, profile).moveInto(mapping));
  const std::string stem = loader::temporary_path();
  const llvm::FileRemover mapping_file(stem + ".covmapping"), profile_file(stem + ".profdata");
  GRIDTEST_TRY(loader::write_file_atomically(stem + ".covmapping", mapping));
  GRIDTEST_TRY(
      loader::write_file_atomically(stem + ".profdata", profile.writeBuffer()->getBuffer()));
  loader::Finished finished;
  GRIDTEST_TRY(loader::run_captured({program, "show", stem + ".covmapping",
                                     "--instr-profile=" + stem + ".profdata", "--format=html",
                                     "--output-dir=" + folder, "--show-branches=count",
                                     "--show-region-summary=false", "--show-instantiations=false",
                                     "--project-title=Device code"})
                   .moveInto(finished));
  return finished.wait_status == 0 && finished.output.empty()
             ? llvm::Error::success()
             : loader::fail("llvm-cov said: " + llvm::StringRef(finished.output).split('\n').first);
}

} // namespace gridtest::coverage
