#include "coverage/counts_file.h"

#include "gridtest/protocol/coverage.h"
#include "gridtest/shared_logic/source_files.h"
#include "loader/support/bytes.h"
#include "loader/support/error.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

namespace gridtest::coverage {
namespace {

using llvm::StringRef;
using loader::fail;

/// A line has run as often as the busiest of its instructions, in each instance of its function.
llvm::Expected<Coverage> read_line_counts(MapReader &map, llvm::ArrayRef<uint64_t> counters) {
  struct Instance {
    StringRef name, file;
    uint64_t entries;
    std::map<uint32_t, uint64_t> lines = {};
  };
  std::vector<StringRef> texts;
  for (uint64_t count = map.number(); count != 0 && map.has_more(); --count)
    texts.push_back(map.text());
  std::map<std::pair<uint64_t, uint64_t>, Instance> instances;
  while (map.has_more()) {
    const uint64_t row[] = {map.number(), map.number(), map.number(), map.number(), map.number()};
    const auto [counter, number, name, file, line] = row;
    if (counter >= counters.size() || std::max(name, file) >= texts.size() || line == 0)
      return fail("a row is out of range");
    uint64_t &count =
        instances.try_emplace({number, file}, texts[name], texts[file], counters[counter])
            .first->second.lines[line];
    count = std::max(count, counters[counter]);
  }
  // Optimised copies of a function need not all have its first line.
  std::map<std::pair<StringRef, StringRef>, uint32_t> first_lines;
  for (const auto &[key, instance] : instances) {
    uint32_t &first =
        first_lines.try_emplace({instance.file, instance.name}, UINT32_MAX).first->second;
    first = std::min(first, instance.lines.begin()->first);
  }
  Coverage coverage;
  for (const auto &[key, instance] : instances) {
    File &file = coverage.files[instance.file.str()];
    Function &function = file.functions[{first_lines[{instance.file, instance.name}], 0}];
    function.name = instance.name;
    function.count += instance.entries;
    for (const auto &[line, count] : instance.lines)
      file.lines[line] += count;
  }
  return coverage;
}

llvm::Expected<Coverage> read_counts(StringRef bytes, Sources &sources) {
  protocol::CountsHead head;
  if (!loader::take_value(bytes, head) ||
      std::memcmp(head.magic, protocol::CountsHead().magic, sizeof head.magic) != 0)
    return fail("it is not a file of counts");
  if (head.version > protocol::k_coverage_version ||
      (!bytes.empty() && bytes.bytes_begin()[0] > protocol::k_coverage_version))
    return fail("it is from a later Gridtest; use that release");
  if (head.map_bytes == 0 || head.map_bytes > bytes.size() || bytes.size() % 8 != 0 ||
      head.kind > protocol::MapKind::Lines)
    return fail("it is damaged");
  MapReader map(bytes.slice(1, head.map_bytes));
  bytes = bytes.substr(llvm::alignTo(head.map_bytes, 8));
  std::vector<uint64_t> counters(bytes.size() / 8);
  llvm::copy(bytes, reinterpret_cast<char *>(counters.data()));
  llvm::Expected<Coverage> coverage = head.kind == protocol::MapKind::Lines
                                          ? read_line_counts(map, counters)
                                          : read_regions(map, counters, sources);
  if (llvm::Error error = joinErrors(map.finish(), coverage.takeError()))
    return fail("it is damaged: " + StringRef(toString(std::move(error))).split('\n').first);
  coverage->lost_launches = head.lost_launches;
  return coverage;
}

/// One file may be reached by several paths.
std::string plain_path(StringRef path) {
  llvm::SmallString<128> plain;
  if (llvm::sys::fs::real_path(path, plain)) {
    plain = path;
    llvm::sys::path::remove_dots(plain, true);
  }
  return plain.str().str();
}

} // namespace

bool Sources::is_current(const std::string &path, uint64_t hash) {
  const auto [known, is_new] = hashes_.try_emplace(path);
  if (is_new && llvm::sys::fs::is_regular_file(path))
    if (const auto buffer = llvm::MemoryBuffer::getFile(path))
      known->second = llvm::xxh3_64bits((*buffer)->getBuffer());
  const bool is_changed = hash != 0 && known->second != 0 && known->second != hash;
  if (is_changed)
    changed_.insert(path);
  return !is_changed;
}

llvm::Expected<Coverage> read_counts_file(const std::string &path, Sources &sources) {
  const auto buffer = llvm::MemoryBuffer::getFile(path);
  llvm::Expected<Coverage> read =
      buffer ? read_counts((*buffer)->getBuffer(), sources) : fail(buffer.getError().message());
  if (!read)
    return fail("cannot read " + path + ": " + toString(read.takeError()));
  Coverage kept{.lost_launches = read->lost_launches};
  for (auto &[name, file] : read->files)
    if (const std::string plain = plain_path(name); !shared_logic::is_library_file(name.c_str()) &&
                                                    !shared_logic::is_library_file(plain.c_str()))
      kept.add({{{plain, std::move(file)}}});
  return kept;
}

} // namespace gridtest::coverage
