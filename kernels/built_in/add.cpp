// add: the sum of two tensors, broadcast as NumPy does. Shapes are aligned at their last axes, and
// an axis of 1, or one that is missing, is repeated to fit the other.
#include "numbers.h"

#include <stdio.h>

namespace gridtest::kernels {
namespace {

/// `back` counts from the last axis, which is 1.
int64_t extent_from_end(const Shape &shape, int64_t back) {
  return back <= shape.rank ? shape[-back] : 1;
}

Refusal add_shapes(KernelContext &context) {
  if (const Refusal refusal = check_types(context); refusal.rule)
    return refusal;
  const Shape &a = context.input(0).shape, &b = context.input(1).shape;
  Shape shape;
  for (int64_t back = a.rank > b.rank ? a.rank : b.rank; back > 0; --back) {
    const int64_t left = extent_from_end(a, back), right = extent_from_end(b, back);
    if (left != right && left != 1 && right != 1)
      return {"broadcast", "on each axis the extents must be equal, or one of them 1"};
    shape.append(left == 1 ? right : left);
  }
  context.add_output(context.input(0).type, shape);
  return {};
}

/// Which element of an input lands at `index` of the output.
[[gnu::noinline]] Index source_index(const Shape &input, const Shape &output, Index index) {
  Index source = 0, stride = 1;
  for (int64_t back = 1; back <= input.rank; ++back) {
    const Index extent = output[-back];
    if (input[-back] != 1)
      source += index % extent * stride;
    stride *= input[-back];
    index /= extent;
  }
  return source;
}

void add_run(const KernelContext &context) {
  const Shape &shape = context.output(0).shape;
  for_each_in_grid(shape.count(), [&](Index index) {
    const Index left = source_index(context.input(0).shape, shape, index);
    const Index right = source_index(context.input(1).shape, shape, index);
    with_numbers(context.input(0).type, [&]<class T, class Sum>(Numbers<T, Sum>) {
      const Sum a = context.read<T>(0)[left], b = context.read<T>(1)[right];
      context.write<T>(0)[index] = static_cast<T>(a + b);
    });
  });
}

void add_trace(const KernelContext &context) {
  const Shape &shape = context.output(0).shape;
  for (int axis = 0; axis < shape.rank; ++axis)
    printf("add: axis %d has %d from %d and %d\n", axis, static_cast<int>(shape[axis]),
           static_cast<int>(extent_from_end(context.input(0).shape, shape.rank - axis)),
           static_cast<int>(extent_from_end(context.input(1).shape, shape.rank - axis)));
}

} // namespace

GRIDTEST_KERNEL(add, .inputs = 2, .shapes = add_shapes, .run = add_run, .trace = add_trace);

} // namespace gridtest::kernels
