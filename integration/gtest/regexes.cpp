// Prints which texts fit random regular expressions. Natively GoogleTest and the C library decide.
#include <gmock/gmock.h>

#include <stdint.h>
#include <stdio.h>
#include <string>

namespace {

uint32_t state = 1;

unsigned below(unsigned count) {
  state = state * 1664525 + 1013904223;
  return (state >> 16) % count;
}

template <size_t Count> const char *one_of(const char *const (&choices)[Count]) {
  return choices[below(Count)];
}

std::string random_pattern(unsigned depth) {
  constexpr const char *k_atoms[] = {
      "a",   "a",   "b",   "b",     ".",    "\\.",  "\\w",  "\\W",          "\\s",
      "\\S", "]",   "-",   "[a-b]", "[^a]", "[]a]", "[b-]", "[[:digit:] ]", "[^[:alpha:].]",
      "\\(", "[.]", "[\\]"};
  constexpr const char *k_repeats[] = {"", "", "", "", "*", "*", "+", "?", "{2}", "{0,2}", "{1,}"};
  // glibc mishandles an anchor in a repeated group.
  std::string pattern = depth == 0 && below(5) == 0 ? "^" : "";
  for (unsigned count = below(3) + (depth == 0 ? 1 : 0); count > 0; --count) {
    pattern += depth < 2 && below(4) == 0 ? "(" + random_pattern(depth + 1) + ")" : one_of(k_atoms);
    pattern += one_of(k_repeats);
  }
  if (depth == 0 && below(5) == 0)
    pattern += "$";
  return below(4) == 0 ? pattern + "|" + random_pattern(depth) : pattern;
}

} // namespace

int main() {
  for (int round = 0; round < 150; ++round) {
    const std::string pattern = random_pattern(0);
    std::string verdicts;
    for (int count = 0; count < 12; ++count) {
      std::string text;
      for (unsigned length = below(5); length > 0; --length)
        text += "aaabbb1 .]-\\(\xe9"[below(14)];
      verdicts += testing::Value(text, testing::MatchesRegex(pattern))    ? 'M'
                  : testing::Value(text, testing::ContainsRegex(pattern)) ? 'c'
                                                                          : '-';
    }
    printf("%s %s\n", verdicts.c_str(), pattern.c_str());
  }
}
