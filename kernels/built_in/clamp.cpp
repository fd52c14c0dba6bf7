// clamp: each element, moved into the range from `min` to `max`. A NaN stays a NaN.
#include "numbers.h"

namespace gridtest::kernels {
namespace {

bool is_value_of(ElementType type, const Attribute &bound) {
  const int64_t largest = static_cast<int64_t>(kernel_data::all_ones(type) >> 1);
  return bound.is_integer && bound.integer >= -largest - 1 && bound.integer <= largest;
}

Refusal clamp_shapes(KernelContext &context) {
  if (const Refusal refusal = check_types(context); refusal.rule)
    return refusal;
  const TensorView &input = context.input(0);
  const Attribute &low = context.attribute("min"), &high = context.attribute("max");
  const bool floating = kernel_data::is_floating(input.type);
  if (!floating && !(is_value_of(input.type, low) && is_value_of(input.type, high)))
    return {"bound-range", "for integers, min and max must be values of the element type"};
  if (!(floating ? low.real <= high.real : low.integer <= high.integer))
    return {"bound-order", "min must be at most max"};
  context.add_output(input.type, input.shape);
  return {};
}

template <class T> T bound_as(const Attribute &bound) {
  if constexpr (__is_integral(T))
    return static_cast<T>(bound.integer);
  else
    return static_cast<T>(bound.real);
}

void clamp_run(const KernelContext &context) {
  const Attribute &min = context.attribute("min"), &max = context.attribute("max");
  const Index count = context.input(0).shape.count();
  with_numbers(context.input(0).type, [&]<class T, class Sum>(Numbers<T, Sum>) {
    const T low = bound_as<T>(min), high = bound_as<T>(max);
    const T *const in = context.read<T>(0);
    T *const out = context.write<T>(0);
    for_each_in_grid(count, [&](Index index) {
      const T value = in[index];
      out[index] = value < low ? low : value > high ? high : value;
    });
  });
}

} // namespace

GRIDTEST_KERNEL(clamp, .attributes = {"min", "max"}, .shapes = clamp_shapes, .run = clamp_run);

} // namespace gridtest::kernels
