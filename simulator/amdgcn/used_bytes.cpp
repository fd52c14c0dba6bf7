// Each loaded register is followed along both sides of every branch, until it is overwritten or the
// function is left. Machine code computes with whole registers whatever the type, so the bytes that
// an instruction needs are mostly those that are needed of its result.
#include "simulator/amdgcn/used_bytes.h"

#include "simulator/amdgcn/statement.h"

#include <algorithm>
#include <set>

namespace gridtest::simulator::amdgcn {
namespace {

constexpr unsigned k_most_instructions = 400;
constexpr unsigned k_most_results = 3;

struct Registers {
  char file = 0; ///< 'v', 's' or 'a'; 0 for any other operand.
  int64_t first = 0, last = 0;
  char half = 0; ///< 'l' or 'h', if it is one.

  explicit Registers(std::string_view text) {
    strip_around(text, "sext(", ")");
    strip_prefix(text, "-");
    strip_around(text, "|", "|");
    half = strip_suffix(text, ".l") ? 'l' : strip_suffix(text, ".h") ? 'h' : 0;
    const char letter = text.empty() ? 0 : text.front();
    text.remove_prefix(text.empty() ? 0 : 1);
    strip_around(text, "[", "]");
    const std::optional<int64_t> from = parse_integer(text.substr(0, text.find(':')));
    const std::optional<int64_t> to = parse_integer(text.substr(text.find(':') + 1));
    if (from && to && (letter == 'v' || letter == 's' || letter == 'a')) {
      file = letter;
      first = *from;
      last = *to;
    }
  }

  bool holds(const Registers &one) const {
    return file == one.file && first <= one.first && one.first <= last;
  }
};

bool mentions(const Statement &statement, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) {
    return statement.mnemonic.find(part) != std::string_view::npos;
  });
}

/// A function's stack resource is in the first four scalar registers.
bool uses_stack(const Statement &statement) {
  return statement.mnemonic.starts_with("scratch_") ||
         (statement.mnemonic.starts_with("buffer_") &&
          std::ranges::count(statement.operands, "s[0:3]") != 0);
}

class Uses {
public:
  /// `if_lost` stands for the use of a result that cannot be followed.
  Uses(const CodeObject &object, Disassembler &disassembler, unsigned if_lost)
      : object_(object), disassembler_(disassembler), if_lost_(if_lost) {}

  std::optional<Disassembler::Decoded> decode(u64 pc) const {
    if (pc - object_.code_offset >= object_.code.size())
      return std::nullopt;
    return disassembler_.decode(object_.code.subspan(pc - object_.code_offset));
  }

  /// The leading bytes that are used of one register, from `start` on.
  unsigned of(const Registers &value, u64 start, unsigned depth) const {
    unsigned used = 0;
    std::set<u64> seen;
    for (std::vector<u64> pending{start}; !pending.empty() && used < 4;) {
      const u64 pc = pending.back();
      pending.pop_back();
      const auto decoded =
          seen.size() < k_most_instructions && seen.insert(pc).second ? decode(pc) : std::nullopt;
      if (!decoded)
        continue;
      Statement statement(decoded->text);
      const u64 next = pc + decoded->size;
      const bool is_store = decoded->stores && !decoded->loads;
      const size_t results = std::min(decoded->results, 1U);
      for (size_t index = results; index < statement.operands.size(); ++index)
        if (const Registers operand(statement.operands[index]);
            reads(statement, is_store, operand, value))
          used = std::max(used, by(statement, is_store, index, operand, next, depth));
      if (decoded->may_branch)
        pending.push_back(
            next +
            int64_t{4} * static_cast<int16_t>(parse_integer(statement.operands[0]).value_or(0)));
      if (decoded->falls_through && (results == 0 || statement.operands.empty() ||
                                     !Registers(statement.operands[0]).holds(value)))
        pending.push_back(next);
    }
    return used;
  }

private:
  /// A pair's second register is often a filler, and a spill takes whole rows of them.
  static bool reads(const Statement &statement, bool is_store, const Registers &operand,
                    const Registers &value) {
    return operand.holds(value) && !uses_stack(statement) && !mentions(statement, {"writelane"}) &&
           (operand.first == value.first || is_store);
  }

  unsigned by(Statement &statement, bool is_store, size_t index, const Registers &operand, u64 next,
              unsigned depth) const {
    const auto number = [&](size_t at) { return parse_integer(statement.operands[at]); };
    if (std::optional<std::string_view> part =
            statement.take(index == 1 ? "src0_sel" : "src1_sel")) {
      if (strip_prefix(*part, "BYTE_"))
        return parse_integer(*part).value_or(0) + 1;
      if (strip_prefix(*part, "WORD_"))
        return 2 * parse_integer(*part).value_or(0) + 1;
    }
    if (operand.half != 0 || statement.mnemonic.ends_with("16") ||
        mentions(statement, {"byte", "short", "_b8", "_i8", "perm"}))
      return operand.half == 'h' || mentions(statement, {"_hi"}) ? 3 : 1;
    if (mentions(statement, {"_bfe_"}) && index == 1)
      return (number(2).value_or(0) & 31) / 8 + 1;
    if (mentions(statement, {"lshr", "ashr"}))
      return (number(mentions(statement, {"rev"}) ? 1 : 2).value_or(0) & 31) / 8 + 1;
    if (mentions(statement, {"_and_b32"}))
      if (const auto mask = number(index == 1 ? 2 : 1))
        return std::max<unsigned>((std::bit_width(static_cast<u32>(*mask)) + 7) / 8, 1);
    if (is_store || mentions(statement, {"_cmp", "_f32", "_f64"}))
      return 4;
    if (mentions(statement, {"lshl"}))
      return 1;
    const Registers result(statement.operands[0]);
    const unsigned passed_on =
        result.file != 0 && depth < k_most_results ? of(result, next, depth + 1) : 0;
    return passed_on != 0 ? passed_on : if_lost_;
  }

  const CodeObject &object_;
  Disassembler &disassembler_;
  unsigned if_lost_;
};

} // namespace

unsigned find_bytes_used(const CodeObject &object, Disassembler &disassembler, u64 pc,
                         unsigned size) {
  // A load of one word has seldom been widened.
  const Uses uses(object, disassembler, size == 4 ? 4 : 1);
  const std::optional<Disassembler::Decoded> load = uses.decode(pc);
  const Registers loaded(Statement(load->text).operands[0]);
  // A scalar load of a word is the only way to load a byte into a scalar register.
  if (loaded.file == 's' && size <= 4)
    return 1;
  // One that has two addresses fills twice as many registers.
  if ((loaded.last - loaded.first + 1) * 4 != size)
    return size;
  for (Registers one = loaded; one.last >= loaded.first; --one.last) {
    one.first = one.last;
    if (const unsigned used = uses.of(one, pc + load->size, 0))
      return 4 * (one.first - loaded.first) + used;
  }
  return 0;
}

} // namespace gridtest::simulator::amdgcn
