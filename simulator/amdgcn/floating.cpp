// Floating-point arithmetic.
//
// Where the hardware only approximates (reciprocals, roots, logarithms, sines), the result here is
// the host's, which lies within the documented error but need not be the hardware's last bit.
#include "simulator/amdgcn/table.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gridtest::simulator::amdgcn {
namespace {

template <typename F> using Limits = std::numeric_limits<F>;

template <typename F> constexpr BitsOf<F> k_quiet_bit = BitsOf<F>{1} << (Limits<F>::digits - 2);

template <typename F> F quieted(F a) {
  return std::isnan(a) ? from_bits<F>(to_bits(a) | k_quiet_bit<F>) : a;
}

template <typename F> bool is_signalling(F a) {
  return std::isnan(a) && (to_bits(a) & k_quiet_bit<F>) == 0;
}

// In IEEE mode a signalling NaN wins. In the other mode, translation quiets the sources first.
template <typename F> F least(F a, F b) {
  return is_signalling(a) ? quieted(a) : is_signalling(b) ? quieted(b) : minimum_number(a, b);
}

template <typename F> F most(F a, F b) {
  return is_signalling(a) ? quieted(a) : is_signalling(b) ? quieted(b) : maximum_number(a, b);
}

template <typename F> F median(F a, F b, F c) {
  if (std::isnan(a) || std::isnan(b) || std::isnan(c))
    return least(least(a, b), c);
  return most(least(a, b), least(most(a, b), c));
}

/// The fraction never rounds up to one.
template <typename F> F fraction(F a, F below_one) {
  return std::min(a - std::floor(a), below_one);
}

template <typename F> int frexp_exponent(F a) {
  int exponent = 0;
  if (std::isfinite(a))
    std::frexp(a, &exponent);
  return exponent;
}

/// The argument is in turns. Reducing it first keeps the zeros exact.
f64 sine_of_turns(f64 turns) {
  if (turns == 0)
    return turns;
  const f64 reduced = turns - std::round(turns);
  const f64 folded = std::fabs(reduced) > 0.25 ? std::copysign(0.5, reduced) - reduced : reduced;
  return std::sin(2 * std::numbers::pi * folded);
}

// A division is a reciprocal refined by Newton's method. `v_div_scale` first moves its terms away
// from the ends of the range, `v_div_fmas` does the last step and scales back, and `v_div_fixup`
// deals with zeros, infinities and NaNs.

template <typename F> constexpr int k_division_scale = sizeof(F) == 4 ? 64 : 128;
template <typename F> constexpr int k_bias = Limits<F>::max_exponent - 1;

template <typename F> int exponent_field(F a) {
  return static_cast<int>(to_bits(std::fabs(a)) >> (Limits<F>::digits - 1));
}

template <typename F> Flagged<F> division_scale(F term, F denominator, F numerator) {
  const auto scaled = [&](bool wanted, int direction = 1) {
    return wanted ? std::ldexp(term, direction * k_division_scale<F>) : term;
  };
  if (numerator == 0 || denominator == 0)
    return {Limits<F>::quiet_NaN(), true};
  if (exponent_field(numerator) - exponent_field(denominator) >= (sizeof(F) == 4 ? 96 : 768))
    return {scaled(term == denominator), true};
  if (exponent_field(denominator) == 0)
    return {scaled(true), false};
  const bool tiny_quotient = std::fabs(numerator / denominator) <= Limits<F>::min();
  if (std::fabs(denominator) > 1 / Limits<F>::min())
    return {scaled(!tiny_quotient || term == denominator, -1), tiny_quotient};
  if (tiny_quotient)
    return {scaled(term == numerator), true};
  return {scaled(exponent_field(numerator) <= Limits<F>::digits), false};
}

template <typename F> F division_fma(F a, F b, F c, bool rescale) {
  F sum = std::fma(a, b, c);
  if (!rescale)
    return sum;
  if (exponent_field(c) > k_bias<F>)
    return std::ldexp(sum, k_division_scale<F>);
  // Sum and scaling round once. That shows only if the sum was rounded onto a tie of denormals.
  const F error = std::fma(a, b, c - sum);
  const F denormals =
      std::ldexp(sum, Limits<F>::digits - Limits<F>::min_exponent - k_division_scale<F>);
  if (error != 0 && denormals - std::floor(denormals) == F{0.5})
    sum = std::nextafter(sum, std::copysign(Limits<F>::infinity(), error));
  return std::ldexp(sum, -k_division_scale<F>);
}

template <typename F> F division_fixup(F quotient, F denominator, F numerator) {
  if (!std::isfinite(numerator) || !std::isfinite(denominator) || numerator == 0 ||
      denominator == 0)
    return numerator / denominator;
  const F sign = std::signbit(numerator) != std::signbit(denominator) ? -1 : 1;
  if (exponent_field(numerator) - exponent_field(denominator) < 1 - k_bias<F> - Limits<F>::digits)
    return sign * 0;
  // The refinement of a quotient that overflows ends in a NaN.
  return std::copysign(std::isnan(quotient) ? Limits<F>::infinity() : quotient, sign);
}

template <typename Signature, typename F>
void add_regular(Table &t, const std::string &names, F f) {
  if constexpr (std::is_same_v<Signature, f16(f16)> || std::is_same_v<Signature, f16(f16, f16)> ||
                std::is_same_v<Signature, f16(f16, f16, f16)>)
    t.lanewise<Signature>(names, f);
  else
    t.vector<Signature>(names, f);
}

/// `T` is the format in the registers, and `F` the one in which meanings receive it.
template <typename T, typename F> void add_format(Table &t, const char *suffix) {
  constexpr bool k_half = sizeof(T) == 2;
  using Exponent = std::conditional_t<k_half, i16, i32>;
  const auto n = [&](const char *names) { return Table::typed(names, suffix); };

  add_regular<T(T, T)>(t, n("v_add"), [](F a, F b) { return a + b; });
  add_regular<T(T, T)>(t, n("v_sub"), [](F a, F b) { return a - b; });
  t.reversed(n("v_subrev"), n("v_sub"));
  add_regular<T(T, T)>(t, n("v_mul"), [](F a, F b) { return a * b; });
  add_regular<T(T, T, T)>(t, n("v_fma v_fmac v_fmaak v_fmamk v_fma_legacy"), [](F a, F b, F c) {
    if constexpr (k_half)
      return fma_for_narrowing(a, b, c);
    else
      return std::fma(a, b, c);
  });
  add_regular<T(T)>(t, n("v_trunc"), [](F a) { return std::trunc(a); });
  add_regular<T(T)>(t, n("v_floor"), [](F a) { return std::floor(a); });
  add_regular<T(T)>(t, n("v_ceil"), [](F a) { return std::ceil(a); });
  add_regular<T(T)>(t, n("v_rndne"), [](F a) { return __builtin_elementwise_roundeven(a); });
  add_regular<T(T, T)>(t, n("v_min"), [](F a, F b) { return least(a, b); });
  add_regular<T(T, T)>(t, n("v_max"), [](F a, F b) { return most(a, b); });
  t.lanewise<T(T)>(n("v_fract"), [](F a) {
    return fraction<F>(a, 1 - (k_half ? 0x1p-11F : Limits<F>::epsilon() / 2));
  });
  t.lanewise<T(T, Exponent)>(n("v_ldexp"), [](F a, int by) { return std::ldexp(a, by); });
  t.lanewise<T(T)>(n("v_frexp_mant"), [](F a) { return std::ldexp(a, -frexp_exponent(a)); });
  t.lanewise<Exponent(T)>(n(k_half ? "v_frexp_exp_i16" : "v_frexp_exp_i32"),
                          [](F a) { return frexp_exponent(a); });
  t.lanewise<T(T, T, T)>(n("v_div_fixup v_div_fixup_legacy"),
                         [](F a, F b, F c) { return division_fixup(a, b, c); });

  if constexpr (sizeof(T) < 8) {
    t.lanewise<T(T, T, T)>(n("v_min3"), [](F a, F b, F c) { return least(least(a, b), c); });
    t.lanewise<T(T, T, T)>(n("v_max3"), [](F a, F b, F c) { return most(most(a, b), c); });
    t.lanewise<T(T, T, T)>(n("v_minmax"), [](F a, F b, F c) { return most(least(a, b), c); });
    t.lanewise<T(T, T, T)>(n("v_maxmin"), [](F a, F b, F c) { return least(most(a, b), c); });
    t.lanewise<T(T, T, T)>(n("v_med3"), [](F a, F b, F c) { return median(a, b, c); });
    t.lanewise<T(T)>(n("v_sin"), [](f64 a) { return sine_of_turns(a); });
    t.lanewise<T(T)>(n("v_cos"), [](f64 a) { return sine_of_turns(a - std::round(a) + 0.25); });
  }
  if constexpr (!k_half) {
    t.lanewise(n("v_div_scale"), [](F a, F b, F c) { return division_scale(a, b, c); });
    t.lanewise(n("v_div_fmas"), [](F a, F b, F c, bool vcc) { return division_fma(a, b, c, vcc); });
  }

  // The steps of modifiers and modes.
  add_regular<T(T)>(t, n("clamp"), [](F a) { return clamp_to_unit(a); });
  t.lanewise<T(T)>(n("clamp_numbers"), [](F a) { return std::isnan(a) ? a : clamp_to_unit(a); });
  t.lanewise<T(T)>(n("quiet"), [](F a) { return quieted(a); });
  if constexpr (k_half)
    t.vector(n("flush"), [](u16 a) { return u16((a & 0x7c00) == 0 ? a & 0x8000 : a); });
  else
    t.vector(n("flush"), [](F a) { return flush_denormal(a); });
}

/// In single precision these know no denormals, whatever the mode.
template <bool k_regular, typename Meaning>
void add_approximation(Table &t, const char *names, Meaning meaning) {
  t.lanewise<f16(f16)>(Table::typed(names, "_f16"), meaning);
  constexpr auto single = [](f32 a) { return flush_denormal(f32(Meaning{}(flush_denormal(a)))); };
  if constexpr (k_regular) {
    t.vector(Table::typed(names, "_f32"), single);
    t.vector<f64(f64)>(Table::typed(names, "_f64"), meaning);
  } else {
    t.lanewise(Table::typed(names, "_f32"), single);
  }
}

} // namespace

void add_float_rows(Table &t) {
  add_format<f16, f32>(t, "_f16");
  add_format<f32, f32>(t, "_f32");
  add_format<f64, f64>(t, "_f64");
  add_approximation<true>(t, "v_rcp v_rcp_iflag", [](auto a) { return 1 / a; });
  add_approximation<true>(t, "v_sqrt", [](auto a) { return std::sqrt(a); });
  add_approximation<true>(t, "v_rsq", [](f64 a) { return 1 / std::sqrt(a); });
  add_approximation<false>(t, "v_exp", [](f64 a) { return std::exp2(a); });
  add_approximation<false>(t, "v_log", [](f64 a) { return std::log2(a); });

  t.lanewise("v_mul_legacy_f32 v_mul_dx9_zero_f32",
             [](f32 a, f32 b) { return a == 0 || b == 0 ? 0 : a * b; });
  t.lanewise("v_fma_dx9_zero_f32 v_fmac_dx9_zero_f32",
             [](f32 a, f32 b, f32 c) { return a == 0 || b == 0 ? c : std::fma(a, b, c); });
  t.lanewise("v_dot2_f32_f16 v_dot2c_f32_f16 v_dot2acc_f32_f16", [](u32 a, u32 b, f32 c) {
    const auto product = [&](unsigned at) {
      return f64{from_bits<f16>(a >> at)} * from_bits<f16>(b >> at);
    };
    return flush_denormal(static_cast<f32>(product(0) + product(16) + flush_denormal(c)));
  });
}

} // namespace gridtest::simulator::amdgcn
