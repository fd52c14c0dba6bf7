#include "simulator/core/facts.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace gridtest::simulator {
namespace {

/// Those that are missing are 0.
template <size_t k_count> std::array<uint32_t, k_count> numbers_in(std::string_view text) {
  std::array<uint32_t, k_count> numbers{};
  for (uint32_t &number : numbers) {
    std::from_chars(text.begin(), text.end(), number);
    text.remove_prefix(std::min(text.find(' '), text.size() - 1) + 1);
  }
  return numbers;
}

std::string unescaped(std::string_view text) {
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    auto code = static_cast<uint8_t>(text[at]);
    if (const std::string_view digits = text.substr(at + 1, 2); code == '%')
      at += std::from_chars(digits.begin(), digits.end(), code, 16).ptr - digits.begin();
    result += static_cast<char>(code);
  }
  return result;
}

} // namespace

FactTable::FactTable(std::string_view text) {
  constexpr std::string_view k_heading = protocol::k_facts_heading;
  constexpr std::string_view k_prefix = protocol::k_fact_prefix;
  const size_t start = text.find(k_heading);
  if (start == text.npos)
    return;
  text.remove_prefix(start);
  version_ = numbers_in<1>(text.substr(k_heading.size()))[0];
  for (size_t end = text.find('\n'); is_present() && text.starts_with(k_prefix) && end != text.npos;
       end = text.find('\n')) {
    read_row(text.substr(0, end).substr(k_prefix.size()));
    text.remove_prefix(end + 1);
  }
}

void FactTable::read_row(std::string_view row) {
  if (row.starts_with("s ")) {
    strings_.push_back(row.substr(2));
  } else if (row.starts_with("f ")) {
    const auto [function, file, line, caller] = numbers_in<4>(row.substr(2));
    const bool is_sound = std::max(function, file) < strings_.size() && caller < frames_.size();
    frames_.push_back(is_sound ? Frame{function, file, line, caller} : Frame{});
  } else if (row.starts_with("i ")) {
    const auto [line, column, role, scope, acquires, releases, polls, begin, size, frames] =
        numbers_in<10>(row.substr(2));
    if (role <= static_cast<uint32_t>(Role::Unwritten) &&
        scope <= static_cast<uint32_t>(Scope::Device) && frames < frames_.size())
      facts_[uint64_t{line} << 32 | column] = {static_cast<Role>(role),
                                               static_cast<Scope>(scope),
                                               acquires != 0,
                                               releases != 0,
                                               polls != 0,
                                               begin,
                                               size,
                                               frames};
  }
}

std::string FactTable::refusal() const {
  return version_ <= protocol::k_facts_version
             ? ""
             : "The image's facts for the checkers are of version " + std::to_string(version_) +
                   ", from a later Gridtest. This one reads version " +
                   std::to_string(protocol::k_facts_version) + ".";
}

Fact FactTable::find(uint32_t line, uint32_t column) const {
  if (const auto found = facts_.find(uint64_t{line} << 32 | column); found != facts_.end())
    return found->second;
  if (column == protocol::k_ordered_column)
    return {Role::Atomic, Scope::Device, true, true};
  return {column == protocol::k_speculative_column ? Role::Speculative : Role::Other};
}

void FactTable::describe(uint32_t innermost, std::vector<SourceFrame> &frames) const {
  for (uint32_t number = innermost; number != 0; number = frames_[number].caller) {
    const Frame &frame = frames_[number];
    frames.push_back(
        {unescaped(strings_[frame.function]), unescaped(strings_[frame.file]), frame.line});
  }
}

Ordering fence_of(const Fact &fact) {
  return {Strength::Atomic, fact.scope, fact.acquires ? fact.scope : Scope::None,
          fact.releases ? fact.scope : Scope::None};
}

void apply(const Fact &fact, Access &access) {
  Ordering &ordering = access.ordering;
  const bool is_blind = ordering.is_blind;
  if (fact.role == Role::Atomic)
    ordering = fence_of(fact);
  else if (fact.role == Role::Volatile && access.kind != AccessKind::Update)
    ordering = {Strength::Volatile};
  if (fact.polls && ordering.strength <= Strength::Volatile && !access.writes())
    ordering = {Strength::Polling};
  ordering.is_blind = is_blind;
  access.is_guess |= fact.role == Role::Speculative;
}

} // namespace gridtest::simulator
