#include "coverage/model.h"

namespace gridtest::coverage {
namespace {

/// Where only `other` has compiled a function, it knows better which of its lines are code.
void drop_guessed_lines(File &file, const File &other) {
  for (const auto &[start, function] : file.functions) {
    const auto known = other.functions.find(start);
    if (function.is_compiled || known == other.functions.end() || !known->second.is_compiled)
      continue;
    for (auto line = file.lines.lower_bound(start.first);
         line != file.lines.end() && line->first <= function.last_line;)
      line = line->second == 0 ? file.lines.erase(line) : std::next(line);
  }
}

/// A line table has no columns, and a function's first code may come some lines after its brace.
Position place_of(const File &file, Position start, const Function &function) {
  for (const auto &[known_start, known] : file.functions)
    if ((known_start.second == 0) != (start.second == 0) && known.name == function.name)
      return known_start;
  return start;
}

} // namespace

void File::add(File other) {
  drop_guessed_lines(*this, other);
  drop_guessed_lines(other, *this);
  for (const auto &[line, count] : other.lines)
    lines[line] += count;
  for (const auto &[start, function] : other.functions) {
    const auto [known, is_new] = functions.try_emplace(
        functions.contains(start) ? start : place_of(*this, start, function), function);
    known->second.count += is_new ? 0 : function.count;
    known->second.is_compiled |= function.is_compiled;
    known->second.name = std::min(known->second.name, function.name);
  }
  for (const auto &[place, branch] : other.branches) {
    Branch &known = branches[place];
    known.end_column = branch.end_column;
    for (const unsigned side : {0, 1})
      if (const std::optional<uint64_t> count = branch.counts[side])
        known.counts[side] = known.counts[side].value_or(0) + *count;
  }
}

void File::count(Shares &shares) const {
  for (const auto &[line, count] : lines)
    shares[0].add(count);
  for (const auto &[start, function] : functions)
    shares[1].add(function.count);
  for (const auto &[place, branch] : branches)
    for (const std::optional<uint64_t> count : branch.counts)
      if (count)
        shares[2].add(*count);
}

void Coverage::add(Coverage other) {
  lost_launches += other.lost_launches;
  for (auto &[path, file] : other.files)
    if (const auto known = files.find(path); known != files.end())
      known->second.add(std::move(file));
    else
      files[path] = std::move(file);
}

Shares Coverage::totals() const {
  Shares shares;
  for (const auto &[path, file] : files)
    file.count(shares);
  return shares;
}

} // namespace gridtest::coverage
