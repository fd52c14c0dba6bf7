// POSIX extended regular expressions over bytes, for MatchesRegex and ContainsRegex.
//
// A pattern becomes the steps of an automaton, all of whose paths advance through the text
// together. So matching needs no stack, and takes time in proportion to the text.
#include <gridtest/test/interface.h>

#include <bitset>
#include <ctype.h>
#include <string_view>
#include <utility>
#include <vector>

namespace {

constexpr size_t k_max_steps = 4096;
constexpr unsigned k_max_depth = 16;
constexpr size_t k_unbounded = SIZE_MAX;

using Bytes = std::bitset<256>;

struct Instruction {
  enum Kind : uint8_t { Take, Jump, Fork, AtStart, AtEnd };

  Kind kind;
  int distance = 0; ///< Relative, so that steps can be copied. A fork also goes on to the next.
  Bytes bytes = {};
};
using Steps = std::vector<Instruction>;

[[gnu::noinline]] Bytes where(int (*test)(int)) {
  Bytes bytes;
  for (int byte = 0; byte < 128; ++byte)
    bytes[byte] = test(byte) != 0;
  return bytes;
}

[[gnu::noinline]] void append(Steps &steps, const Steps &more) {
  if (steps.size() + more.size() > k_max_steps)
    __gridtest_give_up("A regular expression is too long, with its repeats written out.");
  steps.insert(steps.end(), more.begin(), more.end());
}

[[gnu::noinline]] Steps repeated(const Steps &once, size_t least, size_t most) {
  const int size = static_cast<int>(once.size());
  Steps steps;
  for (size_t count = 0; count < least; ++count)
    append(steps, once);
  if (most == k_unbounded) {
    append(steps, {{Instruction::Fork, size + 2}});
    append(steps, once);
    append(steps, {{Instruction::Jump, -size - 1}});
    return steps;
  }
  for (size_t count = least; count < most; ++count) {
    append(steps, {{Instruction::Fork, size + 1}});
    append(steps, once);
  }
  return steps;
}

class Parser {
public:
  explicit Parser(std::string_view pattern) : rest_(pattern) {}

  Steps alternatives(unsigned depth) {
    if (depth > k_max_depth)
      __gridtest_give_up("A regular expression nests more than 16 groups.");
    Steps steps = sequence(depth);
    while (accept("|")) {
      const Steps other = sequence(depth);
      steps.insert(steps.begin(), {Instruction::Fork, static_cast<int>(steps.size()) + 2});
      append(steps, {{Instruction::Jump, static_cast<int>(other.size()) + 1}});
      append(steps, other);
    }
    return steps;
  }

private:
  static void require(bool condition) {
    if (!condition)
      __gridtest_give_up("A regular expression is not valid in POSIX's extended syntax.");
  }

  bool accept(std::string_view text) {
    const bool is_there = rest_.starts_with(text);
    rest_.remove_prefix(is_there ? text.size() : 0);
    return is_there;
  }

  uint8_t take() {
    require(!rest_.empty());
    const char byte = rest_.front();
    rest_.remove_prefix(1);
    return byte;
  }

  Steps sequence(unsigned depth) {
    Steps steps;
    while (!rest_.empty() && !rest_.starts_with('|') && !(depth > 0 && rest_.starts_with(')'))) {
      if (accept("^"))
        append(steps, {{Instruction::AtStart}});
      else if (accept("$"))
        append(steps, {{Instruction::AtEnd}});
      else
        append(steps, with_repeats(atom(depth)));
    }
    return steps;
  }

  Steps with_repeats(Steps steps) {
    while (true) {
      size_t least = 0;
      size_t most = k_unbounded;
      if (accept("+")) {
        least = 1;
      } else if (accept("?")) {
        most = 1;
      } else if (accept("{")) {
        require(!rest_.starts_with('}'));
        least = number(0);
        most = accept(",") ? number(k_unbounded) : least;
        require(accept("}") && least <= most);
      } else if (!accept("*")) {
        return steps;
      }
      steps = repeated(steps, least, most);
    }
  }

  size_t number(size_t otherwise) {
    size_t value = 0;
    const size_t before = rest_.size();
    while (!rest_.empty() && isdigit(rest_.front()) && value <= k_max_steps)
      value = value * 10 + (take() - '0');
    return rest_.size() == before ? otherwise : value;
  }

  Steps atom(unsigned depth) {
    if (accept("(")) {
      Steps steps = alternatives(depth + 1);
      require(accept(")"));
      return steps;
    }
    const uint8_t byte = take();
    require(byte != '*' && byte != '+' && byte != '?' && byte != '{');
    return {{Instruction::Take, 0,
             byte == '.'    ? ~Bytes()
             : byte == '['  ? bracketed()
             : byte == '\\' ? escaped()
                            : Bytes().set(byte)}};
  }

  /// Hosts differ on the other letters: \d is a digit on some, and a "d" with glibc.
  Bytes escaped() {
    const uint8_t byte = take();
    if (tolower(byte) == 'w' || tolower(byte) == 's') {
      const Bytes bytes = tolower(byte) == 'w' ? where(isalnum).set('_') : where(isspace);
      return islower(byte) ? bytes : ~bytes;
    }
    if (isalnum(byte) || byte == '<' || byte == '>' || byte == '`' || byte == '\'')
      __gridtest_give_up("A regular expression can escape only punctuation, w, W, s and S.");
    return Bytes().set(byte);
  }

  Bytes bracketed() {
    const bool is_negated = accept("^");
    Bytes bytes;
    do {
      require(!rest_.starts_with("[.") && !rest_.starts_with("[="));
      if (accept("[:")) {
        bytes |= named_class();
        continue;
      }
      const uint8_t first = take();
      const uint8_t last = !rest_.starts_with("-]") && accept("-") ? take() : first;
      require(first <= last);
      for (unsigned byte = first; byte <= last; ++byte)
        bytes.set(byte);
    } while (!accept("]"));
    return is_negated ? ~bytes : bytes;
  }

  Bytes named_class() {
    static constexpr std::pair<std::string_view, int (*)(int)> k_classes[] = {
        {"alnum:]", isalnum}, {"alpha:]", isalpha}, {"blank:]", isblank}, {"cntrl:]", iscntrl},
        {"digit:]", isdigit}, {"graph:]", isgraph}, {"lower:]", islower}, {"print:]", isprint},
        {"punct:]", ispunct}, {"space:]", isspace}, {"upper:]", isupper}, {"xdigit:]", isxdigit}};
    for (const auto &[name, test] : k_classes)
      if (accept(name))
        return where(test);
    require(false);
    return {};
  }

  std::string_view rest_;
};

bool run(const Steps &steps, std::string_view text, bool is_whole) {
  std::vector<size_t> reached_at(steps.size() + 1, SIZE_MAX);
  std::vector<size_t> paths;
  std::vector<size_t> next_paths;
  for (size_t offset = 0; offset <= text.size(); ++offset, paths.swap(next_paths)) {
    const bool is_at_end = offset == text.size();
    if (offset == 0 || !is_whole)
      paths.push_back(0);
    while (!paths.empty()) {
      const size_t index = paths.back();
      paths.pop_back();
      if (std::exchange(reached_at[index], offset) == offset)
        continue;
      if (index == steps.size()) {
        if (is_at_end || !is_whole)
          return true;
        continue;
      }
      const Instruction &step = steps[index];
      if (step.kind == Instruction::Take && !is_at_end &&
          step.bytes[static_cast<uint8_t>(text[offset])])
        next_paths.push_back(index + 1);
      if (step.kind == Instruction::Jump || step.kind == Instruction::Fork)
        paths.push_back(index + step.distance);
      if (step.kind == Instruction::Fork || (step.kind == Instruction::AtStart && offset == 0) ||
          (step.kind == Instruction::AtEnd && is_at_end))
        paths.push_back(index + 1);
    }
  }
  return false;
}

} // namespace

bool __gridtest_match_regex(const char *pattern, const char *text, size_t size, bool is_whole) {
  const Steps steps = Parser(pattern).alternatives(0);
  return text != nullptr && run(steps, {text, size}, is_whole);
}
