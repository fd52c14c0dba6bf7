// Operations on float, double, half and bfloat16.
//
// The modifiers .ftz, .sat and .relu are operations of their own here, named with a `$`, which the
// decoder puts around the main one. A name that ends in `$round` takes the rounding as its last
// source. The approximate instructions give the host's result, which is within their error bounds.
#include "simulator/core/arithmetic.h"
#include "simulator/ptx/operation.h"

#include <functional>

namespace gridtest::simulator::ptx {
namespace {

/// Every NaN that an instruction makes in single precision is the same one.
float canonical(float value) { return value == value ? value : std::bit_cast<float>(0x7fffffffU); }
double canonical(double value) { return value; }

template <typename F> F either_nan(F a, F b, F otherwise) {
  return std::isunordered(a, b) ? a + b : otherwise;
}

template <typename F> F with_xor_of_signs(F magnitude, F a, F b) {
  return std::signbit(a) != std::signbit(b) ? -magnitude : magnitude;
}

/// The result has the sources' type and becomes canonical.
template <typename Function> struct Canonical {
  template <typename F, typename... Rest>
  [[gnu::always_inline]] F operator()(F a, Rest... rest) const {
    return canonical(static_cast<F>(Function()(a, rest...)));
  }
};

template <typename Function> Canonical<Function> canonically(Function /*function*/) { return {}; }

/// Calls `add(name, function)` for the binary operations that all formats have in the same words.
template <typename Add> void for_each_extremum(Add add) {
  add("min", [](auto a, auto b) { return minimum_number(a, b); });
  add("max", [](auto a, auto b) { return maximum_number(a, b); });
  add("min.NaN", [](auto a, auto b) { return either_nan(a, b, minimum_number(a, b)); });
  add("max.NaN", [](auto a, auto b) { return either_nan(a, b, maximum_number(a, b)); });
  add("min.xorsign.abs", [](auto a, auto b) {
    return with_xor_of_signs(minimum_number(std::fabs(a), std::fabs(b)), a, b);
  });
  add("max.xorsign.abs", [](auto a, auto b) {
    return with_xor_of_signs(maximum_number(std::fabs(a), std::fabs(b)), a, b);
  });
  add("min.NaN.xorsign.abs", [](auto a, auto b) {
    return either_nan(a, b, with_xor_of_signs(std::fmin(std::fabs(a), std::fabs(b)), a, b));
  });
  add("max.NaN.xorsign.abs", [](auto a, auto b) {
    return either_nan(a, b, with_xor_of_signs(std::fmax(std::fabs(a), std::fabs(b)), a, b));
  });
}

template <typename F> void add_comparisons(Operations &table, std::string_view type) {
  table.common<bool, F, F>("setp.eq", type, std::equal_to());
  table.common<bool, F, F>("setp.lt", type, std::less());
  table.common<bool, F, F>("setp.le", type, std::less_equal());
  table.common<bool, F, F>("setp.neu", type, std::not_equal_to());
  table.common<bool, F, F>("setp.ltu", type, [](F a, F b) { return !(a >= b); });
  table.common<bool, F, F>("setp.leu", type, [](F a, F b) { return !(a > b); });
  table.rare<bool, F, F>("setp.ne", type, [](F a, F b) { return std::islessgreater(a, b); });
  table.rare<bool, F, F>("setp.equ", type, [](F a, F b) { return !std::islessgreater(a, b); });
  table.rare<bool, F, F>("setp.num", type, [](F a, F b) { return !std::isunordered(a, b); });
  table.rare<bool, F, F>("setp.nan", type, [](F a, F b) { return std::isunordered(a, b); });

  table.rare<bool, F>("testp.finite", type, [](F a) { return std::isfinite(a); });
  table.rare<bool, F>("testp.infinite", type, [](F a) { return std::isinf(a); });
  table.rare<bool, F>("testp.number", type, [](F a) { return !std::isnan(a); });
  table.rare<bool, F>("testp.notanumber", type, [](F a) { return std::isnan(a); });
  table.rare<bool, F>("testp.normal", type, [](F a) { return std::isnormal(a) || a == 0; });
  table.rare<bool, F>("testp.subnormal", type,
                      [](F a) { return std::fpclassify(a) == FP_SUBNORMAL; });
}

template <typename F> void add_arithmetic(Operations &table) {
  using R = Rounding;
  const std::string_view type = type_of<F>().name;
  table.common<F, F>("mov", type, std::identity());
  table.common<F, F, F, bool>("selp", type, [](F a, F b, bool p) { return p ? a : b; });
  table.common<F, F, F>("add", type, canonically(std::plus()));
  table.common<F, F, F>("sub", type, canonically(std::minus()));
  table.common<F, F, F>("mul", type, canonically(std::multiplies()));
  table.common<F, F, F>("div", type, canonically(std::divides()));
  table.common<F, F, F, F>("fma", type,
                           canonically([](F a, F b, F c) { return std::fma(a, b, c); }));
  table.common<F, F>("sqrt", type, canonically([](F a) { return std::sqrt(a); }));
  table.common<F, F>("rcp", type, canonically([](F a) { return 1 / a; }));
  table.common<F, F>("neg", type, std::negate());
  table.common<F, F>("abs", type, [](F a) { return std::fabs(a); });
  table.rare<F, F, F>("copysign", type, [](F sign, F a) { return std::copysign(a, sign); });
  table.rare<F, F>("rsqrt.approx", type, canonically([](double a) { return 1 / std::sqrt(a); }));
  table.rare<F, F>("rcp.approx", type, canonically([](F a) { return 1 / a; }));

  table.rare<F, F, F, R>("add$round", type,
                         canonically([](F a, F b, R r) { return rounded_add(a, b, r); }));
  table.rare<F, F, F, R>("sub$round", type,
                         canonically([](F a, F b, R r) { return rounded_add(a, -b, r); }));
  table.rare<F, F, F, R>("mul$round", type,
                         canonically([](F a, F b, R r) { return rounded_multiply(a, b, r); }));
  table.rare<F, F, F, R>("div$round", type,
                         canonically([](F a, F b, R r) { return rounded_divide(a, b, r); }));
  table.rare<F, F, F, F, R>(
      "fma$round", type, canonically([](F a, F b, F c, R r) { return rounded_fma(a, b, c, r); }));
  table.rare<F, F, R>("sqrt$round", type, canonically([](F a, R r) { return rounded_sqrt(a, r); }));
  table.rare<F, F, R>("rcp$round", type,
                      canonically([](F a, R r) { return rounded_divide(F{1}, a, r); }));

  table.common<F, F>("$ftz", type, [](F a) { return flush_denormal(a); });
  table.rare<F, F>("$sat", type, [](F a) { return clamp_to_unit(a); });
  for_each_extremum([&](std::string_view name, auto function) {
    table.rare<F, F, F>(name, type, canonically(function));
  });
  add_comparisons<F>(table, type);
}

void add_approximations(Operations &table) {
  using F = float;
  table.rare<F, F, F>("div.full", "f32", canonically(std::divides()));
  // It multiplies by a reciprocal, which is flushed for a divisor above 2^126.
  table.rare<F, F, F>("div.approx", "f32", canonically([](F a, F b) {
                        return std::fabs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b;
                      }));
  table.rare<F, F>("sqrt.approx", "f32", canonically([](F a) { return std::sqrt(a); }));
  table.rare<F, F>("sin.approx", "f32", canonically([](double a) { return std::sin(a); }));
  table.rare<F, F>("cos.approx", "f32", canonically([](double a) { return std::cos(a); }));
  table.rare<F, F>("lg2.approx", "f32", canonically([](double a) { return std::log2(a); }));
  table.rare<F, F>("ex2.approx", "f32", canonically([](double a) { return std::exp2(a); }));
  table.rare<F, F>("tanh.approx", "f32", canonically([](double a) { return std::tanh(a); }));
}

struct Half {
  static constexpr uint16_t k_exponent = 0x7c00;
  static double widen(uint16_t bits) { return half_to_float(bits); }
  static uint16_t narrow(double value) { return to_half(value); }
};

struct Bfloat {
  static constexpr uint16_t k_exponent = 0x7f80;
  static double widen(uint16_t bits) { return bfloat_to_float(bits); }
  static uint16_t narrow(double value) { return to_bfloat(value); }
};

template <typename Format, typename Function> struct InDouble {
  template <typename... Bits> uint16_t operator()(Bits... bits) const {
    const double result = Function()(Format::widen(bits)...);
    return std::isnan(result) ? 0x7fff : Format::narrow(result);
  }
};

template <typename Function> struct OnBothHalves {
  template <typename... Pairs> uint32_t operator()(Pairs... pairs) const {
    return uint32_t{static_cast<uint16_t>(Function()(static_cast<uint16_t>(pairs >> 16)...))}
               << 16 |
           static_cast<uint16_t>(Function()(static_cast<uint16_t>(pairs)...));
  }
};

/// The rows of one 16-bit format, each for a single value and for a packed pair.
template <typename Format> class NarrowRows {
public:
  NarrowRows(Operations &table, std::string_view type, std::string_view packed_type)
      : table_(table), type_(type), packed_type_(packed_type) {}

  void add_all() {
    in_double<2>("add", [](double a, double b) { return fma_for_narrowing(a, 1, b); });
    in_double<2>("sub", [](double a, double b) { return fma_for_narrowing(a, 1, -b); });
    in_double<2>("mul", std::multiplies());
    in_double<3>("fma", [](double a, double b, double c) { return fma_for_narrowing(a, b, c); });
    in_double<1>("ex2.approx", [](double a) { return std::exp2(a); });
    in_double<1>("tanh.approx", [](double a) { return std::tanh(a); });
    in_double<1>("$sat", [](double a) { return clamp_to_unit(a); });
    in_double<1>("$relu", [](double a) { return a <= 0 ? 0 : a; });
    for_each_extremum([&](std::string_view name, auto function) { in_double<2>(name, function); });
    on_bits<1>("neg", [](uint16_t a) { return a ^ 0x8000; });
    on_bits<1>("abs", [](uint16_t a) { return a & 0x7fff; });
    on_bits<1>("$ftz", [](uint16_t a) { return (a & Format::k_exponent) == 0 ? a & 0x8000 : a; });
    on_bits<1>("$satfinite",
               [](uint16_t a) { return (a & 0x7fff) == Format::k_exponent ? a - 1 : a; });
  }

private:
  template <int Sources, typename Function>
  void in_double(std::string_view name, Function /*function*/) {
    on_bits<Sources>(name, InDouble<Format, Function>());
  }

  template <int Sources, typename Function> void on_bits(std::string_view name, Function function) {
    add<Sources, uint16_t>(name, type_, function);
    add<Sources, uint32_t>(name, packed_type_, OnBothHalves<Function>());
  }

  template <int Sources, typename T, typename Function>
  void add(std::string_view name, std::string_view type, Function function) {
    if constexpr (Sources == 1)
      table_.rare<T, T>(name, type, function);
    else if constexpr (Sources == 2)
      table_.rare<T, T, T>(name, type, function);
    else
      table_.rare<T, T, T, T>(name, type, function);
  }

  Operations &table_;
  std::string_view type_;
  std::string_view packed_type_;
};

} // namespace

void add_float_operations(Operations &table) {
  add_arithmetic<float>(table);
  add_arithmetic<double>(table);
  add_approximations(table);
  NarrowRows<Half>(table, "f16", "f16x2").add_all();
  NarrowRows<Bfloat>(table, "bf16", "bf16x2").add_all();
}

} // namespace gridtest::simulator::ptx
