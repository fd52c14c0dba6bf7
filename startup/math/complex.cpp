// The multiplication and division of complex numbers that compiled code calls out for.
#include <math.h>

namespace {

template <class T> struct Complex {
  T real;
  T imaginary;

  bool is_lost() const { return __builtin_isnan(real) && __builtin_isnan(imaginary); }
  bool is_infinite() const { return __builtin_isinf(real) || __builtin_isinf(imaginary); }
  bool is_finite() const { return __builtin_isfinite(real) && __builtin_isfinite(imaginary); }
  Complex conjugate() const { return {real, -imaginary}; }
  Complex times(T factor) const { return {real * factor, imaginary * factor}; }

  Complex times(Complex other) const {
#pragma clang fp contract(off)
    return {real * other.real - imaginary * other.imaginary,
            real * other.imaginary + imaginary * other.real};
  }

  /// A finite stand-in that points the same way: an infinite part is 1, and any other beside it 0.
  Complex direction() const {
    const auto part = [&](T value) {
      const bool kept = !is_infinite() && !__builtin_isnan(value);
      return kept ? value : __builtin_elementwise_copysign(T(__builtin_isinf(value) != 0), value);
    };
    return {part(real), part(imaginary)};
  }
};

/// C wants a product with an infinite factor to be infinite, where the formula gives NaN twice.
template <class T> Complex<T> multiply(Complex<T> left, Complex<T> right) {
  const Complex<T> product = left.times(right);
  if (product.is_lost() && (left.is_infinite() || right.is_infinite()))
    return left.direction().times(right.direction()).times(T(INFINITY));
  return product;
}

/// In double, with the divisor scaled so that its squared length cannot overflow.
Complex<double> divide(Complex<double> left, Complex<double> right) {
  if (right.real == 0 && right.imaginary == 0)
    return left.times(copysign(HUGE_VAL, right.real));
  if (left.is_infinite() && right.is_finite())
    return left.direction().times(right.conjugate()).times(HUGE_VAL);
  if (left.is_finite() && right.is_infinite())
    return left.times(right.direction().conjugate()).times(0.0);
  const int scale = right.is_finite() ? -ilogb(fmax(fabs(right.real), fabs(right.imaginary))) : 0;
  right = {ldexp(right.real, scale), ldexp(right.imaginary, scale)};
  const double norm = right.times(right.conjugate()).real;
  const Complex<double> product = left.times(right.conjugate());
  return {ldexp(product.real / norm, scale), ldexp(product.imaginary / norm, scale)};
}

} // namespace

extern "C" _Complex float __mulsc3(float a, float b, float c, float d) {
  const auto [real, imaginary] = multiply<float>({a, b}, {c, d});
  return __builtin_complex(real, imaginary);
}

extern "C" _Complex double __muldc3(double a, double b, double c, double d) {
  const auto [real, imaginary] = multiply<double>({a, b}, {c, d});
  return __builtin_complex(real, imaginary);
}

extern "C" _Complex float __divsc3(float a, float b, float c, float d) {
  const auto [real, imaginary] = divide({a, b}, {c, d});
  return __builtin_complex(static_cast<float>(real), static_cast<float>(imaginary));
}

extern "C" _Complex double __divdc3(double a, double b, double c, double d) {
  const auto [real, imaginary] = divide({a, b}, {c, d});
  return __builtin_complex(real, imaginary);
}
