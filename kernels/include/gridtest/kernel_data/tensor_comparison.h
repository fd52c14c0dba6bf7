// Compares tensors and words the result, so that a check on the device and a case on the host give
// one verdict in the same words.
//
// Text goes to an `Out`, which has `text(const char *)`, `number(int64_t)` and
// `element(ElementType, uint64_t bits)`.
#pragma once

#include <gridtest/kernel_data/tensors.h>
#include <gridtest/shared_logic/narrow_floats.h>
#include <gridtest/shared_logic/tolerance.h>

namespace gridtest::kernel_data {

constexpr int64_t sign_extended(ElementType type, uint64_t bits) {
  const unsigned unused = 64 - 8 * traits_of(type).size;
  return static_cast<int64_t>(bits << unused) >> unused;
}

/// The exact value of a floating-point element.
constexpr double real_value(ElementType type, uint64_t bits) {
  if (type == ElementType::Float64)
    return __builtin_bit_cast(double, bits);
  if (type == ElementType::Float32)
    return __builtin_bit_cast(float, static_cast<uint32_t>(bits));
  return type == ElementType::Float16 ? shared_logic::half_to_float(bits)
                                      : shared_logic::bfloat_to_float(bits);
}

/// How wrong an element is: negative if it is close enough, and otherwise its distance from the
/// expected value, which is infinite if either is not finite. A NaN is close to NaNs, an infinity
/// to itself, and the zeros are equal. Other types must be equal.
constexpr double element_error(ElementType type, uint64_t actual, uint64_t expected,
                               const Tolerance &bounds) {
  if (actual == expected)
    return -1;
  const uint64_t sign = (all_ones(type) >> 1) + 1;
  const auto apart = [](uint64_t a, uint64_t b) { return a < b ? b - a : a - b; };
  if (!is_floating(type)) {
    const uint64_t bias = traits_of(type).kind == 'i' ? sign : 0;
    return static_cast<double>(apart(actual ^ bias, expected ^ bias));
  }
  const unsigned fraction = traits_of(type).fraction_bits;
  const uint64_t infinity = (sign - 1) >> fraction << fraction;
  const uint64_t a = actual & ~sign, b = expected & ~sign;
  if (a >= infinity || b >= infinity)
    return a > infinity && b > infinity ? -1 : __builtin_inf();
  const uint64_t ulps = (actual ^ expected) & sign ? a + b : apart(a, b);
  const double distance = __builtin_fabs(real_value(type, actual) - real_value(type, expected));
  return ulps == 0 || bounds.admits(ulps, distance, real_value(type, b)) ? -1 : distance;
}

template <class Out> constexpr void describe_tensor(Out &out, const TensorView &tensor) {
  out.text(traits_of(tensor.type).name);
  out.text("[");
  for (int64_t axis = 0; axis < tensor.shape.rank; ++axis) {
    out.text(axis == 0 ? "" : ",");
    out.number(tensor.shape[axis]);
  }
  out.text("]");
}

template <class Out> constexpr void describe_index(Out &out, const Shape &shape, int64_t index) {
  out.text("[");
  for (int64_t axis = 0; axis < shape.rank; ++axis) {
    out.text(axis == 0 ? "" : ",");
    out.number(index / shape.count(axis + 1, shape.rank) % shape[axis]);
  }
  out.text("]");
}

template <class Out> constexpr void describe_damage(Out &out, const GuardDamage &damage) {
  out.text(damage.after != 0 ? "was written past its end, from byte "
                             : "was written before its start, from byte ");
  out.number(damage.after != 0 ? damage.after : damage.before);
  out.text(" of the guard band");
}

class Comparison {
public:
  /// If `actual` was `poisoned`, an element that still holds its poison differs from any other.
  constexpr Comparison(const TensorView &actual, const TensorView &expected,
                       const Tolerance &bounds, bool poisoned)
      : actual_(actual), expected_(expected), poisoned_(poisoned),
        alike_(actual.type == expected.type && actual.shape == expected.shape) {
    const int64_t count = alike_ ? actual.shape.count() : 0;
    double worst_error = -1;
    for (int64_t index = 0; index < count; ++index) {
      const bool unwritten = is_unwritten(index);
      const double error =
          unwritten ? __builtin_inf()
                    : element_error(actual.type, actual.bits(index), expected.bits(index), bounds);
      if (error < 0)
        continue;
      unwritten_ += unwritten;
      if (mismatches_++ == 0)
        first_ = index;
      if (error > worst_error) {
        worst_error = error;
        worst_ = index;
      }
    }
  }

  constexpr bool passed() const { return alike_ && mismatches_ == 0; }

  /// Follows the tensor's name. It has several lines and no final newline.
  template <class Out> constexpr void describe(Out &out) const {
    out.text("is ");
    describe_tensor(out, actual_);
    if (!alike_) {
      out.text(", but ");
      describe_tensor(out, expected_);
      out.text(" is expected");
      return;
    }
    out.text(", and ");
    out.number(mismatches_);
    out.text(" of ");
    out.number(actual_.shape.count());
    out.text(mismatches_ == 1 ? " elements differs" : " elements differ");
    if (unwritten_ != 0) {
      out.text(", ");
      out.number(unwritten_);
      out.text(" never written");
    }
    describe_element(out, ":\n  first ", first_);
    describe_element(out, "\n  worst ", worst_);
  }

private:
  constexpr bool is_unwritten(int64_t index) const {
    return poisoned_ && actual_.bits(index) == poison_unlike(actual_.type, expected_.bits(index));
  }

  template <class Out>
  constexpr void describe_element(Out &out, const char *label, int64_t index) const {
    out.text(label);
    describe_index(out, actual_.shape, index);
    out.text(": ");
    if (is_unwritten(index))
      out.text("never written");
    else
      out.element(actual_.type, actual_.bits(index));
    out.text(", expected ");
    out.element(actual_.type, expected_.bits(index));
  }

  const TensorView &actual_;
  const TensorView &expected_;
  bool poisoned_;
  bool alike_;
  int64_t mismatches_ = 0;
  int64_t unwritten_ = 0;
  int64_t first_ = 0;
  int64_t worst_ = 0;
};

} // namespace gridtest::kernel_data
