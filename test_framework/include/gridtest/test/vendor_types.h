// The narrow floats and the vectors of CUDA and HIP, as numbers.
//
// They are told by their names and read by their bits. So no vendor's header is needed here, and
// it does not matter which of their conversions and operators a project has switched off.
#pragma once

#include <gridtest/test/formats.h>
#include <gridtest/test/interface.h>
#include <gridtest/test/standard.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing::internal {

/// A type that is `lanes` numbers of one format.
struct Packing {
  Format format{};
  int lanes = 0;

  constexpr int lane_bytes() const { return format.fraction_bits > 3 ? 2 : 1; }
};

#if defined(__CUDA__) || defined(__HIP__)

/// Whether a type's name has the pattern's form: [...] is one of some characters, and * any rest.
constexpr bool is_named(const char *name, const char *pattern) {
  for (; *pattern != 0 && *pattern != '*'; ++pattern, ++name) {
    bool fits = *name == *pattern;
    if (*pattern == '[')
      while (*++pattern != ']')
        fits |= *name == *pattern;
    if (!fits)
      return false;
  }
  return *pattern == '*' || *name == ']';
}

/// The name is followed by a bracket.
template <class T> constexpr const char *name_of() {
  const char *name = __PRETTY_FUNCTION__;
  while (*name != '=')
    ++name;
  return name + 2;
}

constexpr Packing packing_of(const char *name) {
  if (is_named(name, "hip_bfloat16"))
    return {k_bfloat, 1};
  if (is_named(name, "__half") || is_named(name, "__half2"))
    return {k_half, is_named(name, "__half") ? 1 : 2};
  if (!is_named(name, "__nv_*") && !is_named(name, "__hip_*"))
    return {};
  name += name[2] == 'n' ? sizeof "__nv" : sizeof "__hip";
  if (is_named(name, "bfloat16") || is_named(name, "bfloat162"))
    return {k_bfloat, is_named(name, "bfloat16") ? 1 : 2};
  if (!is_named(name, "fp8_*") && !is_named(name, "fp8x[24]_*"))
    return {};
  const int lanes = name[3] == 'x' ? name[4] - '0' : 1;
  name += lanes == 1 ? sizeof "fp8" : sizeof "fp8x2";
  return is_named(name, "e4m3")        ? Packing{{4, 3, Format::AllOnes}, lanes}
         : is_named(name, "e5m2")      ? Packing{{5, 2, Format::Ieee}, lanes}
         : is_named(name, "e8m0")      ? Packing{{8, 0, Format::AllOnes}, lanes}
         : is_named(name, "e4m3_fnuz") ? Packing{{4, 3, Format::MinusZero}, lanes}
         : is_named(name, "e5m2_fnuz") ? Packing{{5, 2, Format::MinusZero}, lanes}
                                       : Packing{};
}

constexpr bool names_a_vector(const char *name) {
  if (is_named(name, "dim3") || is_named(name, "HIP_vector_type<*"))
    return true;
  name += *name == 'u';
  for (const char *pattern :
       {"char[1234]", "short[1234]", "int[1234]", "long[1234]", "longlong[1234]", "float[1234]",
        "double[1234]", "long4_[13][62]a", "longlong4_[13][62]a", "double4_[13][62]a"})
    if (is_named(name, pattern))
      return true;
  return false;
}

template <class T, bool = __is_class(T)> inline constexpr Packing k_packing{};
template <class T>
inline constexpr Packing k_packing<T, true> = packing_of(name_of<std::remove_cv_t<T>>());
template <class T> inline constexpr bool is_vendor_vector = names_a_vector(name_of<T>());

#else

template <class T> inline constexpr Packing k_packing{};
template <class T> inline constexpr bool is_vendor_vector = false;

#endif

template <class T> inline constexpr bool is_vendor_float = k_packing<T>.lanes == 1;

template <class T> uint16_t lane_bits(const T &value, int lane = 0) {
  constexpr int k_bytes = k_packing<T>.lane_bytes();
  uint16_t bits = 0;
  __builtin_memcpy(&bits, (const char *)__builtin_addressof(value) + lane * k_bytes, k_bytes);
  return bits;
}

/// The size that bits without a sign stand for, as if no pattern were special.
constexpr double magnitude_of(Format format, uint64_t size) {
  const int bias = (1 << (format.exponent_bits - 1)) - (format.specials != Format::MinusZero);
  const uint64_t one = uint64_t{1} << format.fraction_bits;
  const bool is_denormal = size < one && format.fraction_bits != 0;
  const uint64_t exponent = is_denormal ? 1 : size >> format.fraction_bits;
  const uint64_t unit = (exponent + 1023 - bias - format.fraction_bits) << 52;
  return static_cast<double>(is_denormal ? size : one + size % one) *
         __builtin_bit_cast(double, unit);
}

/// The bits of the `float` that has a vendor's number's value.
constexpr uint32_t float_bits_of(Format format, uint32_t bits) {
  if (format.is_nan(bits))
    return 0x7fc00000;
  const uint32_t sign = bits & format.sign() ? 0x80000000 : 0, size = bits & ~format.sign();
  if (!format.is_finite(bits))
    return sign | 0x7f800000;
  // These two have the exponents of a `float`, whose denormals a conversion might flush.
  if (format.exponent_bits == 8)
    return sign | (size == 0 && format.fraction_bits == 0 ? 1U << 22
                                                          : size << (23 - format.fraction_bits));
  return sign | __builtin_bit_cast(uint32_t, static_cast<float>(magnitude_of(format, size)));
}

/// The bits of the nearest number, ties to even. What overflows is an infinity, or else a NaN.
[[gnu::noinline]] constexpr uint64_t nearest_bits(Format format, double value) {
  const uint64_t wide = __builtin_bit_cast(uint64_t, value);
  const bool is_negative = (wide & k_double.sign()) != 0;
  if (k_double.is_nan(wide) || (is_negative && format.fraction_bits == 0))
    return format.nan();
  const uint64_t overflow = format.specials == Format::Ieee ? format.infinity() : format.nan();
  const double wanted = __builtin_fabs(value);
  uint64_t size = 0;
  for (uint64_t step = format.sign(); step != 0; step /= 2) {
    if (const uint64_t next = size + step; next <= overflow) {
      const double middle = (magnitude_of(format, next - 1) + magnitude_of(format, next)) / 2;
      if (wanted > middle || (wanted == middle && next % 2 == 0))
        size = next;
    }
  }
  const bool has_sign = is_negative && (size != 0 || format.specials != Format::MinusZero);
  return has_sign ? size | format.sign() : size;
}

/// A vendor's number as a `float`, and any other value as it is.
template <class T> [[gnu::nodebug]] decltype(auto) widened(const T &value) {
  if constexpr (is_vendor_float<T>) {
    __gridtest_exact();
    constexpr Format k_format = k_packing<T>.format;
    return __builtin_bit_cast(float, float_bits_of(k_format, lane_bits(value)));
  } else {
    return value;
  }
}

#if defined(__CUDA__) || defined(__HIP__)

/// A parameter of type `F` that also takes a vendor's number.
template <class F> struct Real {
  F value;

  [[gnu::nodebug]] Real(F value) : value(value) { __gridtest_exact(); }
  template <
      class T, class Bare = std::remove_reference_t<T>,
      class = std::enable_if_t<is_vendor_float<Bare> ||
                               ((__is_class(Bare) || __is_union(Bare)) && __is_convertible(T, F))>>
  Real(T &&other) {
    __gridtest_exact();
    if constexpr (is_vendor_float<Bare>)
      value = widened(other);
    else
      value = std::forward<T>(other);
  }
  [[gnu::nodebug]] operator F() const {
    __gridtest_exact();
    return value;
  }
};

/// Beside anything but a number, a vendor's is left to the user's operator.
template <class Other, class T> [[gnu::nodebug]] decltype(auto) beside(const T &value) {
  using Bare = std::remove_reference_t<Other>;
  if constexpr (is_vendor_float<T> && (is_vendor_float<Bare> || __is_arithmetic(Bare)))
    return widened(value);
  else
    return value;
}
#define GRIDTEST_COMPARE_(a, op, b)                                                                \
  (::testing::internal::beside<decltype(b)>(a) op ::testing::internal::beside<decltype(a)>(b))

#else

template <class F> using Real = F;
#define GRIDTEST_COMPARE_(a, op, b) ((a)op(b))

#endif

} // namespace testing::internal
GRIDTEST_END_HOST_DEVICE
