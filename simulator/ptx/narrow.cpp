// `cvt` to and from tf32 and pairs of floats below 16 bits, and `cvt.pack`.
#include "simulator/ptx/decoder.h"

#include <algorithm>

namespace gridtest::simulator::ptx {
namespace {

/// A scale: just an exponent, with all ones for NaN.
constexpr Format k_scale{"ue8m0", Format::Kind::Unsigned, 8};

/// One or two numbers in a register, the first of them uppermost.
struct Packing {
  const Format *format = nullptr;
  unsigned count = 1;

  unsigned stride() const { return format->bits == 6 ? 8 : format->bits; }
  Type type() const { return *type_named("b" + std::to_string(stride() * count)); }
};

Packing packing_named(std::string_view name) {
  const bool is_pair = name.ends_with("x2");
  name.remove_suffix(is_pair ? 2 : 0);
  return {name == k_scale.name ? &k_scale : formats::named(name), is_pair ? 2U : 1U};
}

bool is_narrow(std::string_view name) {
  const Format *format = name.ends_with("x2") ? packing_named(name).format : nullptr;
  return name == "tf32" || (format != nullptr && format->bits < 16);
}

double value_of(const Format &format, uint32_t pattern) {
  return &format == &k_scale ? scale_value(pattern) : format.value_of(pattern);
}

uint32_t scale_pattern(double value, Rounding rounding, bool saturates) {
  int exponent = 0;
  const double fraction = std::frexp(std::fabs(value), &exponent);
  const int pattern = value == 0 ? 0
                      : std::isinf(value)
                          ? 255
                          : exponent + (rounding == Rounding::Up && fraction > 0.5 ? 127 : 126);
  return std::isnan(value) ? 255 : std::clamp(pattern, 0, saturates ? 254 : 255);
}

void decode_pack(Decoder &decoder) {
  const std::string_view name =
      decoder.take_any({"u16", "s16", "u8", "s8", "u4", "s4", "u2", "s2"});
  const bool merges = decoder.take("b32");
  if (name.empty() || !decoder.take("sat") || !decoder.take("s32") ||
      merges == name.ends_with("16"))
    return decoder.refuse();
  decoder.expect_arguments(merges ? 4 : 3);
  const Format format{name, name[0] == 's' ? Format::Kind::Signed : Format::Kind::Unsigned,
                      static_cast<uint8_t>(merges ? name[1] - '0' : 16)};
  const auto source = [&](size_t index) { return decoder.source(decoder.argument(index), k_word); };
  const Operand a = source(1), b = source(2), c = merges ? source(3) : a;
  decoder.apply(
      [format](int32_t high, int32_t low, uint64_t rest) {
        return (rest << format.bits | format.pattern_of(high, Rounding::Zero, true))
                   << format.bits |
               format.pattern_of(low, Rounding::Zero, true);
      },
      decoder.destination(decoder.argument(0), k_word), {a, b, c});
}

} // namespace

double scale_value(uint8_t pattern) { return pattern == 255 ? NAN : std::ldexp(1, pattern - 127); }

bool decode_narrow_conversion(Decoder &decoder) {
  if (decoder.take("pack")) {
    decode_pack(decoder);
    return true;
  }
  if (!decoder.has(is_narrow))
    return false;
  const auto is_packing = [](std::string_view name) {
    return packing_named(name).format != nullptr;
  };
  const Packing to = packing_named(decoder.take_first(is_packing)),
                from = packing_named(decoder.take_first(is_packing));
  if (from.format == nullptr || (from.count == 1 && from.format != &formats::f32) ||
      from.count > to.count) {
    decoder.refuse();
    return true;
  }
  const bool ties_away = decoder.take("rna"), is_relu = decoder.take("relu"),
             saturates = decoder.take("satfinite");
  const Rounding rounding = decoder.take_rounding().value_or(Rounding::Nearest);
  const auto convert = [=](uint32_t pattern) -> uint32_t {
    double value = value_of(*from.format, pattern);
    value = is_relu && value <= 0 ? 0 : value;
    if (to.format == &k_scale)
      return scale_pattern(value, rounding, saturates);
    // The source is a float, so the next double moves nothing but a tie.
    return to.format->pattern_of(ties_away && value != 0 ? std::nextafter(value, 2 * value) : value,
                                 rounding, saturates);
  };
  decoder.expect_arguments(from.count < to.count ? 3 : 2);
  const Operand a = decoder.source(decoder.argument(1), from.type());
  const Operand b = from.count < to.count ? decoder.source(decoder.argument(2), from.type()) : a;
  decoder.apply(
      [=](uint32_t high, uint32_t low, uint32_t) {
        return to.count == 1
                   ? convert(low)
                   : convert(from.count == 2 ? high >> from.stride() : high) << to.stride() |
                         convert(low);
      },
      decoder.destination(decoder.argument(0), to.type()), {a, b});
  return true;
}

} // namespace gridtest::simulator::ptx
