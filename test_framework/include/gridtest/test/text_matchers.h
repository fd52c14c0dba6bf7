// Matchers of narrow and wide strings. A null C string matches only the negative ones.
#pragma once

#include <gridtest/test/part_matchers.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {
namespace internal {

template <class Char> std::optional<std::basic_string_view<Char>> view_of(const Char *text) {
  return text ? std::optional(std::basic_string_view<Char>(text)) : std::nullopt;
}
template <class String, class Char = typename String::value_type>
std::optional<std::basic_string_view<Char>> view_of(const String &text) {
  return std::basic_string_view<Char>(text.data(), text.size());
}

template <class View> bool same_but_for_case(View a, View b) {
  const auto folded = [](auto c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [&](auto x, auto y) { return folded(x) == folded(y); });
}

/// Of either alphabet, with or without padding.
template <class = void> std::optional<std::string> from_base64(std::string_view text) {
  constexpr std::string_view k_digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  unsigned bits = 0, count = 0;
  for (const char character : text) {
    if (character == '=' || isspace(character))
      continue;
    const size_t digit = k_digits.find(character == '-' ? '+' : character == '_' ? '/' : character);
    if (digit == std::string_view::npos)
      return std::nullopt;
    bits = bits << 6 | digit;
    if ((count += 6) >= 8)
      bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

} // namespace internal

#define GRIDTEST_TEXT_MATCHER_(name, yes, no, wanted, test)                                        \
  template <class String> auto name(const String &other) {                                         \
    using View = typename decltype(internal::view_of(other))::value_type;                          \
    const auto passes = [](const auto &value, View part) {                                         \
      const std::optional<View> given = internal::view_of(value);                                  \
      const View text = given.value_or(View());                                                    \
      return (given && (test)) == (wanted);                                                        \
    };                                                                                             \
    return internal::condition(                                                                    \
        yes, no, passes,                                                                           \
        std::basic_string<typename View::value_type>(internal::view_of(other).value()));           \
  }
GRIDTEST_TEXT_MATCHER_(StrEq, "is equal to", "isn't equal to", true, text == part)
GRIDTEST_TEXT_MATCHER_(StrNe, "isn't equal to", "is equal to", false, text == part)
GRIDTEST_TEXT_MATCHER_(StrCaseEq, "is equal to (ignoring case)", "isn't equal to (ignoring case)",
                       true, internal::same_but_for_case(text, part))
GRIDTEST_TEXT_MATCHER_(StrCaseNe, "isn't equal to (ignoring case)", "is equal to (ignoring case)",
                       false, internal::same_but_for_case(text, part))
GRIDTEST_TEXT_MATCHER_(HasSubstr, "has substring", "has no substring", true,
                       text.find(part) != View::npos)
GRIDTEST_TEXT_MATCHER_(StartsWith, "starts with", "doesn't start with", true,
                       text.substr(0, part.size()) == part)
GRIDTEST_TEXT_MATCHER_(EndsWith, "ends with", "doesn't end with", true,
                       text.size() >= part.size() && text.substr(text.size() - part.size()) == part)
#undef GRIDTEST_TEXT_MATCHER_

template <class M> auto WhenBase64Unescaped(M matcher) {
  const auto decode = [](const auto &value) {
    const std::optional<std::string_view> text = internal::view_of(value);
    return text ? internal::from_base64(*text) : std::nullopt;
  };
  return internal::part("is Base64 for a ", "which is Base64 for ", decode, Optional(matcher));
}

} // namespace testing
GRIDTEST_END_HOST_DEVICE
