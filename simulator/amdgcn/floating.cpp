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

// In these any NaN wins.
template <typename F> F minimum(F a, F b) { return std::isunordered(a, b) ? a + b : least(a, b); }
template <typename F> F maximum(F a, F b) { return std::isunordered(a, b) ? a + b : most(a, b); }

f32 unfused(f32 a, f32 b, f32 c) {
  return flush_denormal(flush_denormal(flush_denormal(a) * flush_denormal(b)) + flush_denormal(c));
}

/// 53 bits of 2/pi, from the first that matters to the sine of `a` on.
f64 two_over_pi(f64 a, u32 segment) {
  // The 1201 bits that the hardware has.
  static constexpr u64 k_bits[] = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
      0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
      0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
      0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
  const auto word = [](size_t index) { return index < std::size(k_bits) ? k_bits[index] : 0; };
  const int exponent = static_cast<int>(to_bits(a) >> 52 & 0x7ff);
  const int first = static_cast<int>(segment % 32) * 53 + std::max(exponent - 1077, 0);
  const u64 bits = word(first / 64) << first % 64 | word(first / 64 + 1) >> 1 >> (63 - first % 64);
  const int scale = (exponent >= 1968 ? 128 : 0) - 53 - first;
  // A denormal result is cut off.
  const int lost = std::clamp(-1074 - scale, 0, 53);
  return std::ldexp(static_cast<f64>(bits >> 11 >> lost), scale + lost);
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
  const std::string fused = n("v_fma v_fmac v_fmaak v_fmamk") + (k_half ? " v_fma_legacy_f16" : "");
  add_regular<T(T, T, T)>(t, fused, [](F a, F b, F c) {
    if constexpr (k_half)
      return fma_for_narrowing(a, b, c);
    else
      return std::fma(a, b, c);
  });
  add_regular<T(T)>(t, n("v_trunc"), [](F a) { return std::trunc(a); });
  add_regular<T(T)>(t, n("v_floor"), [](F a) { return std::floor(a); });
  add_regular<T(T)>(t, n("v_ceil"), [](F a) { return std::ceil(a); });
  add_regular<T(T)>(t, n("v_rndne"), [](F a) { return __builtin_elementwise_roundeven(a); });
  add_regular<T(T, T)>(t, n("v_min v_min_num"), [](F a, F b) { return least(a, b); });
  add_regular<T(T, T)>(t, n("v_max v_max_num"), [](F a, F b) { return most(a, b); });
  t.lanewise<T(T, T)>(n("v_minimum"), [](F a, F b) { return minimum(a, b); });
  t.lanewise<T(T, T)>(n("v_maximum"), [](F a, F b) { return maximum(a, b); });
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
    t.lanewise<T(T, T, T)>(n("v_min3 v_min3_num"),
                           [](F a, F b, F c) { return least(least(a, b), c); });
    t.lanewise<T(T, T, T)>(n("v_max3 v_max3_num"),
                           [](F a, F b, F c) { return most(most(a, b), c); });
    t.lanewise<T(T, T, T)>(n("v_minmax v_minmax_num"),
                           [](F a, F b, F c) { return most(least(a, b), c); });
    t.lanewise<T(T, T, T)>(n("v_maxmin v_maxmin_num"),
                           [](F a, F b, F c) { return least(most(a, b), c); });
    t.lanewise<T(T, T, T)>(n("v_med3 v_med3_num"), [](F a, F b, F c) { return median(a, b, c); });
    t.lanewise<T(T, T, T)>(n("v_minimum3"),
                           [](F a, F b, F c) { return minimum(minimum(a, b), c); });
    t.lanewise<T(T, T, T)>(n("v_maximum3"),
                           [](F a, F b, F c) { return maximum(maximum(a, b), c); });
    t.lanewise<T(T, T, T)>(n("v_minimummaximum"),
                           [](F a, F b, F c) { return maximum(minimum(a, b), c); });
    t.lanewise<T(T, T, T)>(n("v_maximumminimum"),
                           [](F a, F b, F c) { return minimum(maximum(a, b), c); });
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
  t.lanewise("v_fma_dx9_zero_f32 v_fmac_dx9_zero_f32 v_fma_legacy_f32 v_fmac_legacy_f32",
             [](f32 a, f32 b, f32 c) { return a == 0 || b == 0 ? c : std::fma(a, b, c); });
  // These round the product too, and know no denormals.
  t.vector("v_mad_f32 v_mac_f32 v_madak_f32 v_madmk_f32",
           [](f32 a, f32 b, f32 c) { return unfused(a, b, c); });
  t.lanewise("v_mad_legacy_f32 v_mac_legacy_f32",
             [](f32 a, f32 b, f32 c) { return a == 0 || b == 0 ? c : unfused(a, b, c); });
  t.lanewise<f16(f16, f16, f16)>(
      "v_mad_f16 v_mac_f16 v_madak_f16 v_madmk_f16 v_mad_legacy_f16", [](f32 a, f32 b, f32 c) {
        const auto flushed = [](f32 x) {
          return std::fabs(x) < 0x1p-14F ? std::copysign(0.F, x) : x;
        };
        return flushed(flushed(half_to_float(to_half(flushed(a) * flushed(b)))) + flushed(c));
      });
  t.lanewise("v_trig_preop_f64", [](f64 a, u32 segment) { return two_over_pi(a, segment); });
}

} // namespace gridtest::simulator::amdgcn
