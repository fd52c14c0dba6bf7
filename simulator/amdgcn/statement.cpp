// Splits the text that LLVM prints. Commas separate operands and spaces separate modifiers, except
// within brackets.
#include "simulator/amdgcn/statement.h"

#include <charconv>

namespace gridtest::simulator::amdgcn {
namespace {

std::string_view take_token(std::string_view &text) {
  while (strip_prefix(text, " ")) {
  }
  size_t end = 0;
  for (int depth = 0; end < text.size(); ++end) {
    const char c = text[end];
    if (depth == 0 && (c == ' ' || c == ','))
      break;
    depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
  }
  const std::string_view token = text.substr(0, end);
  text.remove_prefix(end);
  return token;
}

} // namespace

Statement::Statement(std::string_view text) : mnemonic(take_token(text)) {
  for (const std::string_view suffix : {"_e64_dpp", "_e32", "_e64", "_sdwa", "_dpp"})
    if (encoding.empty() && strip_suffix(mnemonic, suffix))
      encoding = suffix.substr(1);
  operands.reserve(5);
  for (bool is_operand = true; !text.empty(); is_operand = strip_prefix(text, ","))
    (is_operand ? operands : modifiers_).push_back(take_token(text));
}

std::optional<std::string_view> Statement::take(std::string_view name) {
  for (auto modifier = modifiers_.begin(); modifier != modifiers_.end(); ++modifier) {
    std::string_view value = *modifier;
    if (strip_prefix(value, name) && (value.empty() || strip_prefix(value, ":"))) {
      modifiers_.erase(modifier);
      return value;
    }
  }
  return std::nullopt;
}

int64_t Statement::take_number(std::string_view name, int64_t fallback) {
  std::optional<std::string_view> value = take(name);
  if (!value)
    return fallback;
  if (strip_around(*value, "[", "]")) {
    int64_t bits = 0;
    for (size_t i = 0; i < value->size(); i += 2)
      bits |= int64_t{(*value)[i] == '1'} << i / 2;
    return bits;
  }
  if (const std::optional<int64_t> number = parse_integer(*value))
    return *number;
  modifiers_.push_back(name);
  return fallback;
}

bool strip_prefix(std::string_view &text, std::string_view prefix) {
  if (!text.starts_with(prefix))
    return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool strip_suffix(std::string_view &text, std::string_view suffix) {
  if (!text.ends_with(suffix))
    return false;
  text.remove_suffix(suffix.size());
  return true;
}

bool strip_around(std::string_view &text, std::string_view prefix, std::string_view suffix) {
  std::string_view inner = text;
  if (!strip_prefix(inner, prefix) || !strip_suffix(inner, suffix))
    return false;
  text = inner;
  return true;
}

std::optional<int64_t> parse_integer(std::string_view text) {
  const bool negative = strip_prefix(text, "-");
  const int base = strip_prefix(text, "0x") ? 16 : 10;
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), magnitude, base);
  if (error != std::errc{} || end != text.end())
    return std::nullopt;
  return static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    parts.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    while (strip_prefix(text, " ")) {
    }
  }
  return parts;
}

bool has_word(std::string_view list, std::string_view word) {
  for (size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' '))
      return true;
  }
  return false;
}

} // namespace gridtest::simulator::amdgcn
