#include "simulator/core/line_counts.h"

#include "gridtest/protocol/coverage.h"
#include "gridtest/shared_logic/source_files.h"
#include "simulator/core/driver_support.h"
#include "simulator/core/machine.h"

#include <llvm/Support/LEB128.h>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace gridtest::simulator {
namespace {

class LineMap {
public:
  /// Returns whether any frame is the user's. A call's line counts as reached with its callee's.
  bool add(uint64_t counter, const std::vector<SourceFrame> &frames) {
    const size_t before = rows_.size();
    std::string instance;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      instance += " " + frame->function;
      if (frame->line != 0 && !shared_logic::is_library_file(frame->file.c_str()))
        for (const uint64_t number :
             {counter, instances_.try_emplace(instance, instances_.size()).first->second,
              text_number(frame->function), text_number(frame->file), uint64_t{frame->line}})
          add_number(rows_, number);
      instance += ":" + std::to_string(frame->line);
    }
    return rows_.size() != before;
  }

  std::string finish() const {
    std::string map(1, protocol::k_coverage_version);
    add_number(map, numbers_.size());
    return map + texts_ + rows_;
  }

private:
  static void add_number(std::string &bytes, uint64_t number) {
    uint8_t digits[10];
    bytes.append(digits, digits + llvm::encodeULEB128(number, digits));
  }

  uint64_t text_number(const std::string &text) {
    const auto [found, is_new] = numbers_.try_emplace(text, numbers_.size());
    if (is_new) {
      add_number(texts_, text.size());
      texts_ += text;
    }
    return found->second;
  }

  std::unordered_map<std::string, uint64_t> numbers_, instances_;
  std::string texts_, rows_;
};

/// Under its final name the file is always whole. Null if it cannot be made.
void *map_new_file(const std::string &prefix, const std::string &bytes) {
  std::string path = prefix + "-XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  const bool is_written = file >= 0 && fchmod(file, 0644) == 0 &&
                          write(file, bytes.data(), bytes.size()) == std::ssize(bytes) &&
                          rename(path.c_str(), (path + protocol::k_counts_ending).c_str()) == 0;
  void *mapped = is_written
                     ? mmap(nullptr, bytes.size(), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  if (mapped == MAP_FAILED)
    report(protocol::FindingKind::Unsupported,
           "Cannot keep the counts for coverage in " + path + ": " + std::strerror(errno));
  unlink(path.c_str());
  close(file);
  return mapped != MAP_FAILED ? mapped : nullptr;
}

} // namespace

bool LineCounts::are_wanted() { return !machine().copy_settings().counts_prefix.empty(); }

LineCounts::~LineCounts() {
  if (!mapped_.empty())
    munmap(mapped_.data(), mapped_.size());
}

void LineCounts::open(const Code &code, std::span<const uint64_t> pcs) {
  LineMap lines;
  std::vector<uint64_t> counted;
  for (const uint64_t pc : pcs) {
    std::vector<SourceFrame> frames;
    code.describe_absolutely(pc, frames);
    if (lines.add(counted.size(), frames))
      counted.push_back(pc);
  }
  if (counted.empty())
    return;
  const std::string map = lines.finish();
  const protocol::CountsHead head{.kind = protocol::MapKind::Lines, .map_bytes = map.size()};
  std::string bytes = std::string(reinterpret_cast<const char *>(&head), sizeof head) + map;
  const size_t first = (bytes.size() + 7) / 8;
  bytes.resize(8 * (first + counted.size()));
  void *mapped = map_new_file(machine().copy_settings().counts_prefix, bytes);
  if (mapped == nullptr)
    return;
  mapped_ = {static_cast<std::byte *>(mapped), bytes.size()};
  for (size_t index = 0; index < counted.size(); ++index)
    counters_[counted[index]] = static_cast<uint64_t *>(mapped) + first + index;
}

} // namespace gridtest::simulator
