// One instruction's assembly text, split into its mnemonic, operands and modifiers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gridtest::simulator::amdgcn {

/// Refers to the text that it was made from.
class Statement {
public:
  explicit Statement(std::string_view text);

  /// Without the suffix that names the encoding.
  std::string_view mnemonic;
  /// "e32", "e64", "sdwa", "dpp" or "e64_dpp". Empty if the operation has only one encoding.
  std::string_view encoding;
  std::vector<std::string_view> operands;

  /// Removes a modifier and returns what follows its colon. An instruction with modifiers left
  /// over is refused, so whoever takes one must honour it.
  std::optional<std::string_view> take(std::string_view name);
  bool take_flag(std::string_view name) { return take(name).has_value(); }
  /// A list such as `op_sel:[1,0,1]` counts as bits, the first element lowest.
  int64_t take_number(std::string_view name, int64_t fallback = 0);

  const std::vector<std::string_view> &modifiers() const { return modifiers_; }

private:
  std::vector<std::string_view> modifiers_;
};

bool strip_prefix(std::string_view &text, std::string_view prefix);
bool strip_suffix(std::string_view &text, std::string_view suffix);
/// Removes both or neither.
bool strip_around(std::string_view &text, std::string_view prefix, std::string_view suffix);

/// Decimal or hexadecimal, with an optional minus sign.
std::optional<int64_t> parse_integer(std::string_view text);

/// Splits at the separator, and drops the spaces that follow it.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Whether a list that spaces separate has this word.
bool has_word(std::string_view list, std::string_view word);

} // namespace gridtest::simulator::amdgcn
