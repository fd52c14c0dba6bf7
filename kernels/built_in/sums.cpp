// reduce_sum and inclusive_scan, along one axis.
//
// The elements along that axis form a *line*, which is cut into chunks so that many blocks can
// share a long one. Phase 0 sums each chunk. For the reduction, phase 1 adds up those sums. For the
// scan, phase 1 scans them, and phase 2 scans each chunk on top of the sum of all before it.
#include "block_scan.h"

#include <stdio.h>

namespace gridtest::kernels {
namespace {

constexpr Index k_chunk = 256;

struct Lines {
  explicit Lines(const KernelContext &context) {
    const Shape &shape = context.input(0).shape;
    const int64_t given = context.attribute("axis").integer;
    axis = given < 0 ? given + shape.rank : given;
    length = shape[axis];
    stride = shape.count(axis + 1, shape.rank);
    count = shape.count(0, axis) * stride;
    chunks = divide_up(length, k_chunk);
  }

  /// The index of the first element of a chunk. Chunks are numbered line after line.
  Index start_of(Index chunk) const {
    const Index line = chunk / chunks;
    return (line / stride * length + chunk % chunks * k_chunk) * stride + line % stride;
  }
  Index size_of(Index chunk) const {
    return __builtin_elementwise_min(k_chunk, length - chunk % chunks * k_chunk);
  }

  Index axis, length, stride, count, chunks;
};

Refusal check_axis(KernelContext &context) {
  if (const Refusal refusal = check_types(context); refusal.rule)
    return refusal;
  const Attribute &axis = context.attribute("axis");
  const int64_t rank = context.input(0).shape.rank;
  if (!axis.is_integer || axis.integer < -rank || axis.integer >= rank)
    return {"axis", "axis must be a whole number from -rank to rank - 1"};
  const Lines lines(context);
  with_numbers(context.input(0).type, [&]<class T, class Sum>(Numbers<T, Sum>) {
    context.need_scratch(element_type_of<Sum>(), {lines.count, lines.chunks});
  });
  return {};
}

Refusal reduce_shapes(KernelContext &context) {
  if (const Refusal refusal = check_axis(context); refusal.rule)
    return refusal;
  const Attribute *const keep = context.find_attribute("keepdims");
  if (keep && keep->real != 0 && keep->real != 1)
    return {"keepdims", "keepdims must be false or true"};
  const Shape &input = context.input(0).shape;
  const Lines lines(context);
  Shape shape;
  for (Index axis = 0; axis < input.rank; ++axis)
    if (axis != lines.axis || (keep && keep->integer == 1))
      shape.append(axis == lines.axis ? 1 : input[axis]);
  context.add_output(context.input(0).type, shape);
  return {};
}

Refusal scan_shapes(KernelContext &context) {
  context.add_output(context.input(0).type, context.input(0).shape);
  return check_axis(context);
}

/// The block scans `count` values that lie `stride` apart, and returns their sum with `carry`.
/// `out` may be `in`.
template <class Sum, class T>
Sum scan_values(const T *in, T *out, Index count, Index stride, Sum carry) {
  for (Index first = 0; first < count; first += block_size()) {
    const Index index = first + index_in_block();
    const auto sums = scan_block<Sum>(index < count ? static_cast<Sum>(in[index * stride]) : 0);
    if (index < count)
      out[index * stride] = static_cast<T>(carry + sums.through_thread);
    carry += sums.total;
  }
  return carry;
}

template <class Sum, class T> Sum sum_values(const T *in, Index count, Index stride) {
  Sum own = 0;
#pragma clang loop unroll(disable)
  for (Index index = index_in_block(); index < count; index += block_size())
    own += static_cast<Sum>(in[index * stride]);
  return scan_block(own).total;
}

void sum_chunks(const KernelContext &context, const Lines &lines) {
  for_each_block(lines.count * lines.chunks, [&](Index chunk) {
    const Index start = lines.start_of(chunk), size = lines.size_of(chunk);
    with_numbers(context.input(0).type, [&]<class T, class Sum>(Numbers<T, Sum>) {
      const Sum sum = sum_values<Sum>(context.read<T>(0) + start, size, lines.stride);
      if (index_in_block() == 0)
        context.scratch<Sum>()[chunk] = sum;
    });
  });
}

void reduce_run(const KernelContext &context) {
  const Lines lines(context);
  if (context.phase() == 0)
    return sum_chunks(context, lines);
  for_each_block(lines.count, [&](Index line) {
    with_numbers(context.input(0).type, [&]<class T, class Sum>(Numbers<T, Sum>) {
      const Sum *const sums = context.scratch<Sum>() + line * lines.chunks;
      const Sum total = sum_values<Sum>(sums, lines.chunks, 1);
      if (index_in_block() == 0)
        context.write<T>(0)[line] = static_cast<T>(total);
    });
  });
}

void scan_chunk_sums(const KernelContext &context, const Lines &lines) {
  for_each_block(lines.count, [&](Index line) {
    with_numbers(context.input(0).type, [&]<class T, class Sum>(Numbers<T, Sum>) {
      Sum *const sums = context.scratch<Sum>() + line * lines.chunks;
      scan_values<Sum>(sums, sums, lines.chunks, 1, 0);
    });
  });
}

void scan_chunks(const KernelContext &context, const Lines &lines) {
  for_each_block(lines.count * lines.chunks, [&](Index chunk) {
    const Index start = lines.start_of(chunk), size = lines.size_of(chunk);
    with_numbers(context.input(0).type, [&]<class T, class Sum>(Numbers<T, Sum>) {
      const Sum before = chunk % lines.chunks == 0 ? 0 : context.scratch<Sum>()[chunk - 1];
      scan_values(context.read<T>(0) + start, context.write<T>(0) + start, size, lines.stride,
                  before);
    });
  });
}

void scan_run(const KernelContext &context) {
  const Lines lines(context);
  if (context.phase() == 2)
    scan_chunks(context, lines);
  else if (lines.chunks <= 1)
    return; // A line's first chunk has nothing before it.
  else if (context.phase() == 0)
    sum_chunks(context, lines);
  else
    scan_chunk_sums(context, lines);
}

void lines_trace(const KernelContext &context) {
  const Lines lines(context);
  printf("axis %u: %u lines of %u elements, %u apart, each in %u chunks of up to %u\n", lines.axis,
         lines.count, lines.length, lines.stride, lines.chunks, k_chunk);
}

} // namespace

GRIDTEST_KERNEL(reduce_sum, .attributes = {"axis"}, .optional_attributes = {"keepdims"},
                .shapes = reduce_shapes, .run = reduce_run, .phases = 2, .trace = lines_trace);
GRIDTEST_KERNEL(inclusive_scan, .attributes = {"axis"}, .shapes = scan_shapes, .run = scan_run,
                .phases = 3, .trace = lines_trace);

} // namespace gridtest::kernels
