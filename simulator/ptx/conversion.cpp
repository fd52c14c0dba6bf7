// `cvt`: conversions between all integer and floating-point types.
//
// Common ones have a row. The rest pass through a 64-bit integer or a double, which holds the
// source exactly, so that there is only one rounding.
#include "simulator/ptx/decoder.h"

#include <algorithm>

namespace gridtest::simulator::ptx {
namespace {

using R = Rounding;

std::string row_name(std::string_view prefix, std::string_view to, std::string_view from) {
  return std::string(prefix).append(".").append(to).append(".").append(from);
}

uint16_t canonical(double value, uint16_t bits) { return std::isnan(value) ? 0x7fff : bits; }
float canonical(float value) { return value == value ? value : std::bit_cast<float>(0x7fffffffU); }

/// NaN gives 0 only from a type below double to one below 64 bits; otherwise just the top bit.
template <typename To, typename From> To to_integer(From value) {
  if (std::isnan(value) && (sizeof(From) == 8 || sizeof(To) == 8))
    return static_cast<To>(uint64_t{1} << (8 * sizeof(To) - 1));
  return saturate_to<To>(value);
}

template <typename T> void add_integer(Operations &table) {
  using Limits = std::numeric_limits<T>;
  const std::string type(type_of<T>().name);
  const auto same = [](T a) { return a; };
  const std::string to_word = "u32." + type + " s32." + type;
  const std::string to_long = "u64." + type + " s64." + type;
  table.common<uint32_t, T>("cvt", to_word, same);
  table.common<uint64_t, T>("cvt", to_long, same);
  table.rare<T, int64_t>("cvt$sat." + type, "s64", [](int64_t a) {
    return std::clamp<__int128>(a, Limits::min(), Limits::max());
  });
  table.rare<T, uint64_t>("cvt$sat." + type, "u64",
                          [](uint64_t a) { return std::min<uint64_t>(a, Limits::max()); });
  table.rare<T, float>("cvt." + type, "f32", [](float a) { return to_integer<T>(a); });
  table.rare<T, double>("cvt." + type, "f64", [](double a) { return to_integer<T>(a); });
}

template <typename Integer> void add_integer_to_float(Operations &table) {
  const std::string_view type = type_of<Integer>().name;
  table.rare<float, Integer, R>("cvt$round.f32", type,
                                [](Integer a, R r) { return rounded_convert<float>(a, r); });
  table.rare<double, Integer, R>("cvt$round.f64", type,
                                 [](Integer a, R r) { return rounded_convert<double>(a, r); });
  table.rare<double, Integer>("cvt$odd.f64", type, [](Integer a) {
    return integer_for_narrowing(a < 0 ? -static_cast<uint64_t>(a) : a, a < 0);
  });
}

/// A conversion in progress: a value, and the name of the type that it has so far.
class Conversion {
public:
  Conversion(Decoder &decoder, Operand value, std::string_view type)
      : decoder_(decoder), value_(value), type_(type) {}

  Operand value() const { return value_; }

  void to(std::string_view type, std::string_view prefix = "cvt") {
    if (type != type_ || prefix != "cvt")
      value_ = decoder_.compute(row_name(prefix, type, type_), {value_});
    type_ = type;
  }

  void round_to(std::string_view type, Rounding rounding, std::string_view prefix = "cvt$round") {
    value_ = decoder_.compute(row_name(prefix, type, type_),
                              {value_, decoder_.constant(static_cast<uint64_t>(rounding))});
    type_ = type;
  }

  void finish(std::string_view operation) {
    value_ = decoder_.compute(std::string(operation).append(".").append(type_), {value_});
  }

private:
  Decoder &decoder_;
  Operand value_;
  std::string_view type_;
};

struct Modifiers {
  std::optional<Rounding> rounding;
  std::optional<Rounding> integer_rounding;
  bool flushes;
  bool saturates;
  bool is_relu;
  bool stays_finite;
};

std::string_view long_type(Type type) { return type.is_signed() ? "s64" : "u64"; }

void convert_from_float(Conversion &value, Type to, Type from, const Modifiers &modifiers) {
  if (modifiers.flushes && from.name == "f32")
    value.finish("$ftz");
  if (from.bytes == 2)
    value.to("f32");
  const std::string_view wide = from.bytes == 8 ? "f64" : "f32";
  if (modifiers.integer_rounding && !(to.is_integer() && modifiers.integer_rounding == R::Zero))
    value.round_to(wide, *modifiers.integer_rounding, "cvt$integral");
  if (to.is_integer() || to.name == wide)
    return value.to(to.name);
  value.to("f64");
  if (to.bytes < 8)
    value.round_to(to.name, modifiers.rounding.value_or(R::Nearest));
}

Operand convert(Decoder &decoder, const Argument &source, Type to, Type from,
                const Modifiers &modifiers) {
  Conversion value(decoder, decoder.source(source, from), from.name);
  if (!from.is_integer()) {
    convert_from_float(value, to, from, modifiers);
  } else if (value.to(long_type(from)); to.is_integer()) {
    value.to(to.name, "cvt$sat");
  } else {
    if (to.bytes == 2)
      value.to("f64", "cvt$odd");
    value.round_to(to.name, modifiers.rounding.value_or(R::Nearest));
  }
  if (modifiers.is_relu)
    value.finish("$relu");
  if (modifiers.stays_finite)
    value.finish("$satfinite");
  if (modifiers.saturates && !to.is_integer())
    value.finish("$sat");
  if (modifiers.flushes && to.name == "f32")
    value.finish("$ftz");
  return value.value();
}

/// Extends the source to a whole element; a narrow result is then extended again by its own sign.
void convert_integers(Decoder &decoder, Type to, Type from) {
  Operand value = decoder.source(decoder.argument(1), from);
  const Operand result = decoder.destination(decoder.argument(0), to);
  if (to.bytes >= 4)
    return decoder.apply(row_name("cvt", to.name, from.name), result, {value});
  if (from.bytes == 8 || from.bytes < to.bytes)
    value = decoder.compute(row_name("cvt", "u32", from.name), {value});
  decoder.apply(row_name("cvt", "u32", to.name), result, {value});
}

void decode_conversion(Decoder &decoder) {
  if (decode_narrow_conversion(decoder))
    return;
  const Type to = decoder.take_type();
  const Type from = decoder.take_type();
  const Modifiers modifiers{decoder.take_rounding(), decoder.take_rounding(true),
                            decoder.take("ftz"),     decoder.take("sat"),
                            decoder.take("relu"),    decoder.take("satfinite")};
  const bool is_packed = to.kind == Type::Kind::Packed;
  decoder.expect_arguments(is_packed ? 3 : 2);
  if (to.is_integer() && !from.is_integer() && !modifiers.integer_rounding)
    decoder.refuse();
  if (to.is_integer() && from.is_integer() && !modifiers.saturates)
    return convert_integers(decoder, to, from);

  const std::string direct = row_name("cvt", to.name, from.name);
  const bool is_plain =
      !modifiers.flushes && !modifiers.saturates && !modifiers.is_relu && !modifiers.stays_finite &&
      modifiers.rounding.value_or(R::Nearest) == R::Nearest &&
      modifiers.integer_rounding == (to.is_integer() ? std::optional(R::Zero) : std::nullopt);
  if (is_plain && Operations::find(direct) != nullptr) {
    const Operand source = decoder.source(decoder.argument(1), from);
    return decoder.apply(direct, decoder.destination(decoder.argument(0), to), {source});
  }

  const Type element = is_packed ? *type_named(to.name.substr(0, to.name.size() - 2)) : to;
  Operand value = convert(decoder, decoder.argument(1), element, from, modifiers);
  if (is_packed)
    value = decoder.compute(
        "$pack.b32", {convert(decoder, decoder.argument(2), element, from, modifiers), value});
  decoder.apply(to.bytes == 8 ? "mov.b64" : "mov.b32", decoder.destination(decoder.argument(0), to),
                {value});
}

constexpr Family k_conversion_families[] = {{"cvt", decode_conversion}};

} // namespace

std::span<const Family> conversion_families() { return k_conversion_families; }

void add_conversions(Operations &table) {
  add_integer<uint8_t>(table);
  add_integer<uint16_t>(table);
  add_integer<uint32_t>(table);
  add_integer<uint64_t>(table);
  add_integer<int8_t>(table);
  add_integer<int16_t>(table);
  add_integer<int32_t>(table);
  add_integer<int64_t>(table);
  add_integer_to_float<uint64_t>(table);
  add_integer_to_float<int64_t>(table);

  const auto same = [](auto a) { return a; };
  table.common<float, int32_t>("cvt.f32", "s32", same);
  table.common<float, uint32_t>("cvt.f32", "u32", same);
  table.common<double, int32_t>("cvt.f64", "s32", same);
  table.common<double, uint32_t>("cvt.f64", "u32", same);
  table.common<double, float>("cvt.f64", "f32", same);
  table.common<float, double>("cvt.f32", "f64", same);
  table.rare<float, uint16_t>("cvt.f32", "f16",
                              [](uint16_t a) { return canonical(half_to_float(a)); });
  table.rare<double, uint16_t>("cvt.f64", "f16", [](uint16_t a) { return half_to_float(a); });
  table.rare<float, uint16_t>("cvt.f32", "bf16", [](uint16_t a) { return bfloat_to_float(a); });
  table.rare<double, uint16_t>("cvt.f64", "bf16", [](uint16_t a) { return bfloat_to_float(a); });

  table.rare<float, double, R>("cvt$round.f32", "f64",
                               [](double a, R r) { return rounded_convert<float>(a, r); });
  table.rare<uint16_t, double, R>("cvt$round.f16", "f64",
                                  [](double a, R r) { return canonical(a, to_half(a, r)); });
  table.rare<uint16_t, double, R>("cvt$round.bf16", "f64",
                                  [](double a, R r) { return canonical(a, to_bfloat(a, r)); });
  table.rare<float, float, R>("cvt$integral.f32", "f32",
                              [](float a, R r) { return canonical(round_to_integral(a, r)); });
  table.rare<double, double, R>("cvt$integral.f64", "f64",
                                [](double a, R r) { return round_to_integral(a, r); });
}

} // namespace gridtest::simulator::ptx
