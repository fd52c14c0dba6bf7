// The video instructions: arithmetic on selected bytes and halves of words, one or several at once.
#include "simulator/ptx/decoder.h"

#include <array>

namespace gridtest::simulator::ptx {
namespace {

using Function = int64_t (*)(int64_t a, int64_t b);

struct Named {
  std::string_view name;
  Function function;
};

constexpr Function k_add = [](int64_t a, int64_t b) { return a + b; };
constexpr Function k_least = [](int64_t a, int64_t b) { return std::min(a, b); };
constexpr Function k_most = [](int64_t a, int64_t b) { return std::max(a, b); };

constexpr Named k_primaries[] = {
    {"vadd", k_add},
    {"vsub", [](int64_t a, int64_t b) { return a - b; }},
    {"vavrg", [](int64_t a, int64_t b) { return (a + b + (a + b >= 0 ? 1 : 0)) >> 1; }},
    {"vabsdiff", [](int64_t a, int64_t b) { return std::abs(a - b); }},
    {"vmin", k_least},
    {"vmax", k_most}};

/// A left shift's result has 34 bits.
constexpr Named k_shifts[] = {
    {"vshl.clamp", [](int64_t a, int64_t b) { return a << std::min<int64_t>(b, 32) << 30 >> 30; }},
    {"vshl.wrap", [](int64_t a, int64_t b) { return a << b % 32 << 30 >> 30; }},
    {"vshr.clamp", [](int64_t a, int64_t b) { return a >> std::min<int64_t>(b, 32); }},
    {"vshr.wrap", [](int64_t a, int64_t b) { return a >> b % 32; }}};

constexpr Named k_comparisons[] = {{"eq", [](int64_t a, int64_t b) -> int64_t { return a == b; }},
                                   {"ne", [](int64_t a, int64_t b) -> int64_t { return a != b; }},
                                   {"lt", [](int64_t a, int64_t b) -> int64_t { return a < b; }},
                                   {"le", [](int64_t a, int64_t b) -> int64_t { return a <= b; }},
                                   {"gt", [](int64_t a, int64_t b) -> int64_t { return a > b; }},
                                   {"ge", [](int64_t a, int64_t b) -> int64_t { return a >= b; }}};

constexpr Named k_secondaries[] = {{"add", k_add}, {"min", k_least}, {"max", k_most}};

Function take_named(Decoder &decoder, std::span<const Named> table) {
  for (const Named &row : table)
    if (decoder.take(row.name))
      return row.function;
  return nullptr;
}

Function find_named(std::span<const Named> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Named::name);
  return found == table.end() ? nullptr : found->function;
}

/// A part of a word, or of the two words that a SIMD instruction chooses from.
struct Field {
  unsigned first = 0, bits = 32;
  bool is_signed = false;

  int64_t read(uint64_t words) const {
    const uint64_t top = words >> first << (64 - bits);
    return is_signed ? static_cast<int64_t>(top) >> (64 - bits)
                     : static_cast<int64_t>(top >> (64 - bits));
  }
  int64_t clamp(int64_t value) const {
    const int64_t least = is_signed ? -(int64_t{1} << (bits - 1)) : 0;
    return std::clamp(value, least, least + (int64_t{1} << bits) - 1);
  }
  uint32_t merge(int64_t value, uint32_t word) const {
    const uint32_t mask = lowest_lanes(bits) << first;
    return (value << first & mask) | (word & ~mask);
  }
};

/// What all the forms have. Arguments are numbered as in the statement, with d as 0.
struct Operands {
  bool is_signed[3] = {};
  std::string_view selectors[3];
  bool is_negated[4] = {};
  Operand rows[4];

  Operands(Decoder &decoder, bool has_result_type) {
    for (size_t index = has_result_type ? 0 : 1; index < 3; ++index) {
      const Type type = decoder.take_type();
      is_signed[index] = type.is_signed();
      if (type.bytes != 4 || !type.is_integer())
        decoder.refuse();
    }
    const bool has_third = decoder.statement().arguments.size() > 3;
    decoder.expect_arguments(has_third ? 4 : 3);
    rows[3] = decoder.constant(0);
    for (size_t index = has_third ? 4 : 3; index-- != 0;) {
      Argument plain = decoder.argument(index);
      if (index < 3)
        selectors[index] = std::exchange(plain.selector, {});
      is_negated[index] = decoder.opcode() == "vmad" && std::exchange(plain.negated, false);
      rows[index] = index == 0 ? decoder.destination(plain, k_word) : decoder.source(plain, k_word);
    }
  }

  /// The fields that a selector names, lowest first.
  std::vector<Field> fields(Decoder &decoder, size_t index, std::string_view usual,
                            unsigned width) const {
    const std::string_view selector = selectors[index].empty() ? usual : selectors[index];
    if (selector.empty())
      return {{0, 32, is_signed[index]}};
    const unsigned bits = selector[0] == 'b' ? 8 : 16;
    std::vector<Field> found;
    for (size_t at = selector.size(); --at != 0;)
      found.push_back({static_cast<unsigned>(selector[at] - '0') * bits, bits, is_signed[index]});
    const bool is_valid =
        (selector[0] == 'b' || selector[0] == 'h') && !found.empty() &&
        (usual.empty()
             ? found.size() == 1
             : selector[0] == usual[0] && (index == 0 || selector.size() == usual.size())) &&
        std::ranges::all_of(found, [&](const Field &field) { return field.first < width; });
    if (!is_valid)
      decoder.refuse();
    return is_valid ? found : std::vector<Field>(4);
  }

  Field field(Decoder &decoder, size_t index) const { return fields(decoder, index, "", 32)[0]; }
  void apply(Decoder &decoder, Rule rule) const {
    decoder.apply(std::move(rule), rows[0], {rows[1], rows[2], rows[3]});
  }
};

Function take_primary(Decoder &decoder, std::string_view name) {
  if (name == "vshl" || name == "vshr")
    return find_named(k_shifts,
                      std::string(name) + "." + std::string(decoder.take_any({"clamp", "wrap"})));
  return name == "vset" ? take_named(decoder, k_comparisons) : find_named(k_primaries, name);
}

void decode_scalar(Decoder &decoder) {
  const Operands operands(decoder, decoder.opcode() != "vset");
  const Function primary = take_primary(decoder, decoder.opcode()),
                 secondary = take_named(decoder, k_secondaries);
  const Field d = operands.field(decoder, 0), a = operands.field(decoder, 1),
              b = operands.field(decoder, 2);
  if (primary == nullptr || (decoder.opcode().starts_with("vsh") && b.is_signed))
    return decoder.refuse();
  operands.apply(decoder, [=, saturates = decoder.take("sat")](uint32_t x, uint32_t y, uint32_t z) {
    const int64_t exact = primary(a.read(x), b.read(y)), value = saturates ? d.clamp(exact) : exact;
    return d.merge(secondary != nullptr ? secondary(value, d.read(z)) : value, z);
  });
}

void decode_multiply_add(Decoder &decoder) {
  const Operands operands(decoder, true);
  const Field a = operands.field(decoder, 1), b = operands.field(decoder, 2);
  const int sign = operands.is_negated[1] != operands.is_negated[2] ? -1 : 1,
            c_sign = operands.is_negated[3] ? -1 : 1;
  const Field d{0, 32, a.is_signed || b.is_signed || sign < 0 || c_sign < 0};
  const unsigned shift = decoder.take("shr7") ? 7 : decoder.take("shr15") ? 15 : 0;
  operands.apply(decoder, [=, one = decoder.take("po") ? 1 : 0,
                           saturates = decoder.take("sat")](uint32_t x, uint32_t y, uint32_t z) {
    const __int128 sum =
        (__int128{sign} * a.read(x) * b.read(y) + c_sign * d.read(z) + one) >> shift;
    return static_cast<uint32_t>(
        saturates ? d.clamp(std::clamp<__int128>(sum, INT64_MIN, INT64_MAX)) : sum);
  });
}

void decode_simd(Decoder &decoder) {
  const std::string_view name = decoder.opcode().substr(0, decoder.opcode().size() - 1);
  const bool has_bytes = decoder.opcode().ends_with('4');
  const Operands operands(decoder, name != "vset");
  const Function primary = take_primary(decoder, name);
  const std::vector<Field> d = operands.fields(decoder, 0, has_bytes ? "b3210" : "h10", 32);
  const std::vector<Field> a = operands.fields(decoder, 1, has_bytes ? "b3210" : "h10", 64);
  const std::vector<Field> b = operands.fields(decoder, 2, has_bytes ? "b7654" : "h32", 64);
  if (primary == nullptr)
    return decoder.refuse();
  operands.apply(decoder, [=, sums = decoder.take("add"),
                           saturates = decoder.take("sat")](uint64_t x, uint64_t y, uint32_t z) {
    for (const Field &field : d) {
      const unsigned index = field.first / field.bits;
      const int64_t exact = primary(a[index].read(y << 32 | x), b[index].read(y << 32 | x));
      z = sums ? z + exact : field.merge(saturates ? field.clamp(exact) : exact, z);
    }
    return z;
  });
}

constexpr Family k_video_families[] = {
    {"vadd", decode_scalar},    {"vsub", decode_scalar},    {"vabsdiff", decode_scalar},
    {"vmin", decode_scalar},    {"vmax", decode_scalar},    {"vshl", decode_scalar},
    {"vshr", decode_scalar},    {"vset", decode_scalar},    {"vmad", decode_multiply_add},
    {"vadd2", decode_simd},     {"vsub2", decode_simd},     {"vavrg2", decode_simd},
    {"vabsdiff2", decode_simd}, {"vmin2", decode_simd},     {"vmax2", decode_simd},
    {"vset2", decode_simd},     {"vadd4", decode_simd},     {"vsub4", decode_simd},
    {"vavrg4", decode_simd},    {"vabsdiff4", decode_simd}, {"vmin4", decode_simd},
    {"vmax4", decode_simd},     {"vset4", decode_simd}};

} // namespace

std::span<const Family> video_families() { return k_video_families; }

} // namespace gridtest::simulator::ptx
