// Conversions to and from floats of 4, 6 and 8 bits, and those that scale or round at random.
//
// The mnemonic is "v_cvt_", then perhaps "scalef32_", "sr_" and a packing, then the result's format
// and the source's. The operands are the result, one or two sources, the seed and the scale.
#include "simulator/amdgcn/meanings.h"
#include "simulator/amdgcn/translation.h"
#include "simulator/core/formats.h"

namespace gridtest::simulator::amdgcn {
namespace {

struct Conversion {
  const Format *to = nullptr, *from = nullptr;
  unsigned count = 1;
  unsigned sources = 1; ///< Two take turns.
  unsigned source_bit = 0, result_bit = 0;
  bool is_random = false, is_scaled = false;
};

u64 read_field(const Wave &wave, const Location &from, unsigned lane, unsigned first,
               unsigned bits) {
  if (!from.is_vector())
    return wave.read32(from, 0) >> first % 32;
  const auto word = [&](unsigned bit) {
    return wave.words[from.word[0] + bit / 32 * wave.width + lane];
  };
  return (word(first) | u64{word(first + bits - 1)} << 32) >> first % 32;
}

void write_field(Wave &wave, u16 to, unsigned lane, unsigned first, unsigned bits, u64 pattern) {
  u64 mask = lowest_lanes(bits) << first % 32;
  pattern <<= first % 32;
  for (u32 *word = &wave.words[to + first / 32 * wave.width + lane]; mask != 0;
       word += wave.width, mask >>= 32, pattern >>= 32)
    *word = (*word & ~mask) | pattern;
}

/// Away from zero if the seed, as a fraction, and what would be cut off make a whole unit.
u64 round_at_random(const Format &format, double value, u32 seed) {
  if (!std::isfinite(value) || value == 0)
    return format.pattern_of(value);
  const int unit = std::max(std::ilogb(value), 1 - format.bias) - format.fraction_bits;
  const double units = std::floor(std::ldexp(std::fabs(value), -unit) + std::ldexp(seed, -32));
  return format.pattern_of(std::copysign(std::ldexp(units, unit), value));
}

/// Sources 2 and 3 are the seed and the scale, of which only the exponent counts.
const Step *convert_narrow(Wave &wave, const Step &step, unsigned /*lane*/) {
  const auto &plan = *static_cast<const Conversion *>(step.plan);
  const Format &from = *plan.from, &to = *plan.to;
  for (const unsigned lane : each_lane(wave.active)) {
    u32 seed = wave.read32(step.source[2], lane);
    const int scale =
        plan.is_scaled ? static_cast<u8>(wave.read32(step.source[3], lane) >> 23) : 127;
    const double factor =
        scale == 255 ? NAN : std::ldexp(1, to.bits < from.bits ? 127 - scale : scale - 127);
    u64 patterns[32];
    for (unsigned index = 0; index < plan.count; ++index, seed = meaning::next_random(seed)) {
      const double value =
          factor *
          from.value_of(read_field(wave, step.source[index % plan.sources], lane,
                                   plan.source_bit + index / plan.sources * from.bits, from.bits));
      patterns[index] = plan.is_random ? round_at_random(to, value, seed) : to.pattern_of(value);
    }
    for (unsigned index = 0; index < plan.count; ++index)
      write_field(wave, step.result[0], lane, plan.result_bit + index * to.bits, to.bits,
                  patterns[index]);
  }
  return &step + 1;
}

/// Each generation has its own way to choose a part of a register.
void take_parts(Translation &x, Conversion &plan) {
  const unsigned read = plan.count * plan.from->bits, written = plan.count * plan.to->bits;
  const u64 chosen = x.statement.take_number("op_sel"), byte = x.statement.take_number("byte_sel");
  if (plan.from->bits < 16 && read < 32) {
    std::string_view part = x.statement.take("src0_sel").value_or("");
    const unsigned unit = strip_prefix(part, "BYTE_") ? 8 : strip_prefix(part, "WORD_") ? 16 : 0;
    plan.source_bit = unit * parse_integer(part).value_or(0) | (byte | (chosen & 3)) * read % 32;
  } else if ((chosen & 1) != 0 && read == 16) {
    plan.source_bit = 16;
  }
  if (x.operand(1, k_word).is_high)
    plan.source_bit = 16;
  if (written == 8)
    plan.result_bit = (byte | chosen >> 2) * 8;
  else if (written == 16 && (chosen >> 2 != 0 || x.operand(0, k_word).is_high))
    plan.result_bit = 16;
}

} // namespace

void translate_narrow(Translation &x) {
  std::string_view name = x.statement.mnemonic;
  strip_prefix(name, "v_cvt_");
  Conversion plan;
  plan.is_scaled = strip_prefix(name, "scalef32_");
  plan.is_random = strip_prefix(name, "sr_");
  plan.count = strip_prefix(name, "pk_")                                      ? 2
               : strip_prefix(name, "pk32_") || strip_prefix(name, "2xpk16_") ? 32
                                                                              : 1;
  const std::vector<std::string_view> names = split(name, '_');
  if (names.size() == 2) {
    plan.to = x.format(names[0]);
    plan.from = x.format(names[1]);
  }
  plan.sources = x.statement.operands.size() - 1 - plan.is_random - plan.is_scaled;
  if (plan.to == nullptr || plan.from == nullptr || plan.to->is_integer() ||
      plan.from->is_integer() || plan.sources - 1 > 1 || x.statement.encoding.ends_with("dpp"))
    return x.refuse("the instruction");
  take_parts(x, plan);

  const Type type{plan.from->bits < 16 ? Type::Unsigned : Type::Float,
                  static_cast<u8>(plan.from->bits == 16 ? 16 : 32)};
  const bool is_single = plan.count == plan.sources && type.is_float() && plan.source_bit == 0;
  Location sources[2];
  for (unsigned index = 0; index < plan.sources; ++index) {
    const Operand source = x.operand(1 + index, type);
    if ((source.negated || source.absolute) && !is_single)
      x.refuse("the operand '" + std::string(x.statement.operands[1 + index]) + "'");
    sources[index] = with_sign(x, source.location, type, source.absolute, source.negated);
  }
  const size_t next = 1 + plan.sources;
  const Location seed = plan.is_random ? x.source(next) : Location{};
  const Location scale = plan.is_scaled ? x.operand(next + plan.is_random, k_word).location : seed;
  const Operand result = x.operand(0, k_word);
  x.track_definition(result.location, result.registers);
  x.emit(chained<convert_narrow>, result.location, {sources[0], sources[1], seed, scale}).plan =
      x.keep(std::make_shared<Conversion>(plan));
}

} // namespace gridtest::simulator::amdgcn
