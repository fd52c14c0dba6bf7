// Writes the cases of the libm test: math_reference CASES_PER_FUNCTION FILE. The true results come
// from the host's long double functions, which have at least 11 bits more than a double.
#include "integration/libraries/math_cases.h"

#include <limits>
#include <random>
#include <stdio.h>
#include <stdlib.h>

static_assert(std::numeric_limits<long double>::digits >= 64);

namespace {

std::mt19937_64 engine; // NOLINT(bugprone-random-generator-seed): every build gets the same cases.

template <class T> T special(uint64_t index) {
  using Limits = std::numeric_limits<T>;
  const T values[] = {0,
                      1,
                      0.5,
                      2.5,
                      3,
                      Limits::denorm_min(),
                      Limits::min(),
                      Limits::max(),
                      Limits::infinity(),
                      Limits::quiet_NaN()};
  return values[index / 2 % 10] * (index % 2 == 0 ? 1 : -1);
}

/// Near zero, near one, moderate, up to where exp overflows, or of any size.
template <class T> T random_value() {
  using Limits = std::numeric_limits<T>;
  const double unit = static_cast<double>(static_cast<int64_t>(engine())) / 0x1p63;
  const int exponents = Limits::max_exponent - Limits::min_exponent + Limits::digits;
  switch (engine() % 8) {
  case 0: return static_cast<T>(ldexp(unit, -static_cast<int>(engine() % 60)));
  case 1: return static_cast<T>(1 + ldexp(unit, -static_cast<int>(engine() % Limits::digits)));
  case 2: return static_cast<T>(unit);
  case 3: return static_cast<T>(unit * 4);
  case 4: return static_cast<T>(unit * 30);
  case 5: return static_cast<T>(unit * Limits::max_exponent * 0.75);
  case 6: return static_cast<T>(unit * Limits::max_exponent * 0.2);
  default:
    return static_cast<T>(
        ldexp(unit, Limits::max_exponent - static_cast<int>(engine() % exponents)));
  }
}

template <class T> MathCase make_case(unsigned function, unsigned index) {
  using Limits = std::numeric_limits<T>;
  const T x =
      index < 20 || index % 16 == 0 ? special<T>(index < 20 ? index : engine()) : random_value<T>();
  const T y = index < 20 || index % 8 == 1 ? special<T>(engine()) : random_value<T>();
  // These depend on the type, or are exact in it, and a wider result would be rounded twice.
  if (function == k_nextafter || function == k_nexttoward || function == k_fma ||
      function == k_fdim || function == k_sqrt)
    return {x, y, evaluate(function, x, y), 0};
  const long double exact =
      evaluate(function, static_cast<long double>(x), static_cast<long double>(y));
  const auto rounded = static_cast<T>(exact);
  if (!std::isfinite(rounded))
    return {x, y, rounded, 0};
  const int exponent =
      std::max(rounded == 0 ? Limits::min_exponent : ilogb(rounded) + 1, Limits::min_exponent);
  return {x, y, rounded, static_cast<double>(ldexpl(exact - rounded, Limits::digits - exponent))};
}

} // namespace

int main(int argc, char **argv) {
  FILE *file = argc == 3 ? fopen(argv[2], "wb") : nullptr;
  if (!file) {
    fputs("usage: math_reference CASES_PER_FUNCTION FILE\n", stderr);
    return 1;
  }
  const unsigned count = strtoul(argv[1], nullptr, 10);
  for (unsigned function = 0; function < k_math_functions; ++function) {
    for (unsigned index = 0; index < 2 * count; ++index) {
      const MathCase made = index < count ? make_case<float>(function, index)
                                          : make_case<double>(function, index - count);
      fwrite(&made, sizeof made, 1, file);
    }
  }
  return ferror(file) != 0 || fclose(file) != 0;
}
