// Turns threads and program counters into the text of a report.
#include "simulator/core/findings.h"

#include "gridtest/shared_logic/source_files.h"
#include "simulator/core/warp.h"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace gridtest::simulator {
namespace {

constexpr char k_gap[] = "\n  ...";
constexpr size_t k_frames_shown = 16;
constexpr size_t k_pcs_kept = 64;
constexpr size_t k_lines_shown = 12;
constexpr size_t k_groups_per_scope = 20;
constexpr size_t k_findings_kept = 1000;

} // namespace

std::vector<SourceFrame> StackTrace::frames() const {
  std::vector<SourceFrame> found;
  if (code)
    for (const uint64_t pc : pcs)
      code->describe(pc, found);
  std::erase_if(found,
                [](const SourceFrame &frame) { return note_named(frame.function).has_value(); });
  return found;
}

StackTrace StackTrace::of(const Warp &warp, unsigned lane) {
  StackTrace site{
      warp.launch().code, warp.block_position(), warp.thread_position(lane), {warp.pc(lane)}};
  warp.callers(lane, site.pcs);
  site.pcs.resize(std::min(site.pcs.size(), k_pcs_kept));
  return site;
}

SourceFrame StackTrace::blamed_frame() const {
  const std::vector<SourceFrame> frames = this->frames();
  for (const SourceFrame &frame : frames)
    if (frame.line != 0 && !shared_logic::is_library_file(frame.file.c_str()))
      return frame;
  return frames.empty() ? SourceFrame{} : frames.front();
}

std::string StackTrace::place() const {
  const SourceFrame frame = blamed_frame();
  return frame.line == 0 ? demangled(frame.function)
                         : frame.file + ":" + std::to_string(frame.line);
}

std::string StackTrace::describe() const {
  std::string text = code && code->is_host()
                         ? "the host's code:"
                         : "block " + to_string(block) + ", thread " + to_string(thread) + ":";
  const std::vector<SourceFrame> frames = this->frames();
  std::string previous;
  size_t shown = 0;
  for (size_t depth = 0; depth < frames.size(); ++depth) {
    const SourceFrame &frame = frames[depth];
    std::string line = demangled(frame.function);
    if (frame.line != 0)
      line += " at " + frame.file + ":" + std::to_string(frame.line);
    // Recursion is shown once, and the kernel always.
    if (line == previous || (shown >= k_frames_shown && depth + 1 != frames.size())) {
      text += text.ends_with(k_gap) ? "" : k_gap;
      continue;
    }
    text += "\n  #" + std::to_string(depth) + " " + line;
    previous = std::move(line);
    ++shown;
  }
  return text;
}

Finding finding_at(protocol::FindingKind kind, const StackTrace &site,
                   const std::string &headline) {
  SourceFrame frame = site.blamed_frame();
  return {kind, std::move(frame.file), frame.line, headline + "\nIn " + site.describe()};
}

void Positions::add(const Warp &warp) {
  for (const unsigned lane : each_lane(warp.live())) {
    StackTrace site = StackTrace::of(warp, lane);
    Group &group = groups_[site.pcs];
    if (group.threads++ == 0) {
      group.first = std::move(site);
      group.at_barrier = has_lane(warp.waiting(), lane);
    }
  }
}

std::vector<Finding> Positions::findings() const {
  std::map<std::pair<std::string, bool>, Group> by_line;
  for (const auto &[pcs, group] : groups_) {
    const auto [line, is_new] = by_line.try_emplace({group.first.place(), group.at_barrier}, group);
    if (!is_new)
      line->second.threads += group.threads;
  }
  std::multimap<uint64_t, const Group *, std::greater<>> by_size;
  for (const auto &[line, group] : by_line)
    by_size.emplace(group.threads, &group);

  std::vector<Finding> findings;
  for (const auto &[threads, group] : by_size) {
    if (findings.size() == k_lines_shown) {
      findings.back().text += "\nThreads at " +
                              count_of(by_size.size() - k_lines_shown, "other line") +
                              " are not shown.";
      break;
    }
    findings.push_back(finding_at(protocol::FindingKind::Position, group->first,
                                  count_of(threads, "thread") +
                                      (group->at_barrier ? " waiting at a barrier at " : " at ") +
                                      group->first.place() + "."));
  }
  return findings;
}

SourceFrame Positions::odd_one_out() const {
  const auto rank = [](const auto &entry) {
    return std::pair(entry.second.at_barrier, entry.second.threads);
  };
  return std::ranges::min_element(groups_, {}, rank)->second.first.blamed_frame();
}

void FindingLog::add(Finding finding) {
  if (const auto receive = receiver_.load()) {
    const protocol::Finding view = finding.view();
    return receive(&view);
  }
  const std::lock_guard lock(mutex_);
  if (findings_.size() == k_findings_kept)
    findings_.pop_back();
  findings_.push_back(std::move(finding));
}

void FindingLog::add_grouped(const std::string &key, Finding finding, Dim3 block) {
  {
    const std::lock_guard lock(mutex_);
    if (held_) {
      held_->insert({{block.z, block.y, block.x}, {key, std::move(finding)}});
      return;
    }
    const bool is_shown = finding.kind != protocol::FindingKind::Suppressed;
    if ((is_shown && shown_ > k_groups_per_scope) || !keys_.insert(key).second)
      return;
    if (is_shown && ++shown_ > k_groups_per_scope)
      finding = {finding.kind, "", 0, "Further findings are not shown."};
  }
  add(std::move(finding));
}

void FindingLog::hold() {
  const std::lock_guard lock(mutex_);
  held_.emplace();
}

void FindingLog::release_held() {
  std::unique_lock lock(mutex_);
  auto held = std::exchange(held_, std::nullopt);
  lock.unlock();
  if (held)
    for (auto &[block, each] : *held)
      add_grouped(each.key, std::move(each.finding), {});
}

void FindingLog::begin_scope() {
  const std::lock_guard lock(mutex_);
  keys_.clear();
  shown_ = 0;
}

std::vector<Finding> FindingLog::take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(findings_, {});
}

std::string to_string(Dim3 position) {
  return "(" + std::to_string(position.x) + "," + std::to_string(position.y) + "," +
         std::to_string(position.z) + ")";
}

std::string demangled(const std::string &symbol) {
  // Suffixes that make a local symbol unique are not part of the mangling.
  const std::string mangled =
      symbol.substr(0, std::min({symbol.find("_$_"), symbol.find('.'), symbol.find("__intern__")}));
  std::string name = llvm::demangle(mangled);
  return name == mangled ? symbol : name;
}

std::string hexadecimal(uint64_t value) {
  char digits[16];
  return "0x" + std::string(digits, std::to_chars(digits, std::end(digits), value, 16).ptr);
}

std::string count_of(uint64_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

} // namespace gridtest::simulator
