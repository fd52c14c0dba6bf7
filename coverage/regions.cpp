// Has LLVM's library work out one image's lines and branches, from clang's mapping and the
// counters.
#include "coverage/counts_file.h"
#include "loader/support/error.h"

#include "llvm/ProfileData/Coverage/CoverageMappingReader.h"
#include "llvm/ProfileData/InstrProfReader.h"
#include "llvm/ProfileData/InstrProfWriter.h"

namespace gridtest::coverage {
namespace {

namespace mapping = llvm::coverage;

struct MappedFunction {
  std::string name; ///< With a number in front, since LLVM keeps only one of each name.
  uint64_t hash = 0;
  std::vector<std::string> files;
  llvm::StringRef regions;
};

class FunctionReader final : public mapping::CoverageMappingReader {
public:
  explicit FunctionReader(llvm::ArrayRef<MappedFunction> functions) : rest_(functions) {}

  llvm::Error readNextRecord(mapping::CoverageMappingRecord &record) override {
    if (rest_.empty())
      return llvm::make_error<mapping::CoverageMapError>(mapping::coveragemap_error::eof);
    const MappedFunction &function = rest_.consume_front();
    files_.clear();
    expressions_.clear();
    regions_.clear();
    llvm::ArrayRef<std::string> units_files = function.files;
    GRIDTEST_TRY(mapping::RawCoverageMappingReader(function.regions, units_files, files_,
                                                   expressions_, regions_)
                     .read());
    if (regions_.empty())
      return loader::fail("a function has no regions");
    record = {function.name, function.hash, files_, expressions_, regions_};
    return llvm::Error::success();
  }

private:
  llvm::ArrayRef<MappedFunction> rest_;
  std::vector<llvm::StringRef> files_;
  std::vector<mapping::CounterExpression> expressions_;
  std::vector<mapping::CounterMappingRegion> regions_;
};

/// A count is a difference of counters, which goes below zero if threads never got to the end of a
/// statement, as after a trap.
uint64_t sane(uint64_t count) { return count > INT64_MAX ? 0 : count; }

void add_branches(const mapping::CoverageMapping &all, const mapping::CoverageData &data,
                  const std::vector<Position> &around, File &file) {
  const auto inside = [&](const mapping::CountedRegion &region) {
    std::vector<Position> place = around;
    place.emplace_back(region.LineStart, region.ColumnStart);
    return place;
  };
  for (const mapping::CountedRegion &region : data.getBranches()) {
    // Those within a system header's macro, such as EXPECT_EQ, are at one point of its use.
    if ((region.TrueFolded && region.FalseFolded) || region.startLoc() == region.endLoc())
      continue;
    Branch &branch = file.branches[inside(region)];
    branch.end_column = region.LineEnd == region.LineStart && around.empty() ? region.ColumnEnd : 0;
    if (!region.TrueFolded)
      branch.counts[0] = branch.counts[0].value_or(0) + sane(region.ExecutionCount);
    if (!region.FalseFolded)
      branch.counts[1] = branch.counts[1].value_or(0) + sane(region.FalseExecutionCount);
  }
  constexpr size_t k_deepest_macro = 256;
  if (around.size() < k_deepest_macro)
    for (const mapping::ExpansionRecord &expansion : data.getExpansions())
      add_branches(all, all.getCoverageForExpansion(expansion), inside(expansion.Region), file);
}

File read_file(const mapping::CoverageMapping &all, llvm::StringRef path,
               const llvm::StringSet<> &compiled) {
  File file;
  const mapping::CoverageData data = all.getCoverageForFile(path);
  for (const mapping::LineCoverageStats &line : mapping::getLineCoverageStats(data))
    if (line.isMapped())
      file.lines[line.getLine()] = sane(line.getExecutionCount());
  for (const mapping::InstantiationGroup &group : all.getInstantiationGroups(path)) {
    Function &function = file.functions[{group.getLine(), group.getColumn()}];
    const mapping::FunctionRecord &first = *group.getInstantiations().front();
    // A local function's name starts with its file's.
    function = {first.Name.substr(first.Name.find_last_of(" :;") + 1),
                group.getTotalExecutionCount(), first.CountedRegions.front().LineEnd, false};
    for (const mapping::FunctionRecord *instance : group.getInstantiations()) {
      function.is_compiled |= compiled.contains(instance->Name);
      add_branches(all, all.getCoverageForFunction(*instance), {}, file);
    }
  }
  return file;
}

} // namespace

llvm::Expected<Coverage> read_regions(MapReader &map, llvm::ArrayRef<uint64_t> counters,
                                      Sources &sources) {
  std::vector<std::string> files;
  llvm::StringSet<> changed, compiled;
  for (uint64_t count = map.number(); count != 0 && map.has_more(); --count)
    if (const std::string &path = files.emplace_back(map.text());
        !sources.is_current(path, map.number()))
      changed.insert(path);

  std::vector<MappedFunction> functions;
  llvm::InstrProfWriter profile;
  while (map.has_more()) {
    MappedFunction &function = functions.emplace_back();
    function.name = std::to_string(functions.size()) + " " + map.text().str();
    function.hash = map.number();
    const uint64_t first = map.number(), count = map.number();
    for (uint64_t left = map.number(); left != 0 && map.has_more(); --left)
      if (const uint64_t index = map.number(); index < files.size())
        function.files.push_back(files[index]);
    function.regions = map.text();
    if (first > counters.size() || count > counters.size() - first)
      return loader::fail("a function's counters are missing");
    if (count == 0)
      continue;
    compiled.insert(function.name);
    profile.addRecord({function.name, function.hash, counters.slice(first, count).vec()},
                      llvm::consumeError);
  }

  std::unique_ptr<llvm::IndexedInstrProfReader> counts;
  GRIDTEST_TRY(llvm::IndexedInstrProfReader::create(profile.writeBuffer()).moveInto(counts));
  const std::unique_ptr<mapping::CoverageMappingReader> reader =
      std::make_unique<FunctionReader>(functions);
  std::optional counts_reference = std::ref(*counts);
  std::unique_ptr<mapping::CoverageMapping> all;
  GRIDTEST_TRY(mapping::CoverageMapping::load(reader, counts_reference).moveInto(all));
  Coverage coverage;
  for (const llvm::StringRef path : all->getUniqueSourceFiles())
    if (File file = changed.contains(path) ? File() : read_file(*all, path, compiled);
        !file.functions.empty())
      coverage.files[path.str()] = std::move(file);
  return coverage;
}

} // namespace gridtest::coverage
