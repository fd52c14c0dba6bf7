// matmul: [m,k] x [k,n]. batched_matmul: [b,m,k] x [b,k,n], or [b,m,k] x [k,n] with one right
// matrix for the whole batch.
//
// A block makes one tile of the output at a time, and steps along k through tiles of the inputs in
// shared memory. The running sums are there too, since a small block has many for each thread.
// Every sum takes its products in the order of k, so the result does not depend on the grid.
#include "numbers.h"

#include <stdio.h>

namespace gridtest::kernels {
namespace {

constexpr Index k_tile = 16;
constexpr Index k_tile_cells = k_tile * k_tile;

struct Sizes {
  explicit Sizes(const KernelContext &context) {
    const Shape &a = context.input(0).shape, &b = context.input(1).shape;
    batch = a.rank == 3 ? a[0] : 1;
    m = a[-2];
    k = a[-1];
    n = b[-1];
    right_stride = b.rank == 3 ? k * n : 0;
  }

  Index batch, m, k, n;
  Index right_stride; ///< From one right matrix to the next.
};

Refusal check_factors(const KernelContext &context) {
  if (context.input(0).shape[-1] != context.input(1).shape[-2])
    return {"inner-extent", "the left input must have as many columns as the right has rows"};
  return check_types(context);
}

Refusal matmul_shapes(KernelContext &context) {
  const Shape &a = context.input(0).shape, &b = context.input(1).shape;
  if (a.rank != 2 || b.rank != 2)
    return {"rank", "the inputs must be [m,k] and [k,n]"};
  context.add_output(context.input(0).type, {a[0], b[1]});
  return check_factors(context);
}

Refusal batched_shapes(KernelContext &context) {
  const Shape &a = context.input(0).shape, &b = context.input(1).shape;
  if (a.rank != 3 || (b.rank != 2 && b.rank != 3))
    return {"rank", "the inputs must be [b,m,k], and [k,n] or [b,k,n]"};
  if (b.rank == 3 && a[0] != b[0])
    return {"batch", "the inputs must have the same number of matrices"};
  context.add_output(context.input(0).type, {a[0], a[1], b[-1]});
  return check_factors(context);
}

/// The part of a tile that lies inside its matrix.
struct Window {
  Index offset; ///< Of its first element in the tensor.
  Index rows, columns;
  Index pitch; ///< From row to row in the tensor.
};

Index clipped(Index first, Index extent) {
  return __builtin_elementwise_min(k_tile, extent - first);
}

/// Calls `function(row, column)` for the calling thread's share, which is always the same.
template <class Function> void for_each_cell(const Window &window, Function function) {
  const Index stride = block_size();
#pragma clang loop unroll(disable)
  for (Index cell = index_in_block(); cell < window.rows * k_tile; cell += stride)
    if (cell % k_tile < window.columns)
      function(cell / k_tile, cell % k_tile);
}

template <class Sum> using Tile = __gpu_local Sum[k_tile][k_tile];

/// The left, the right and the sums. Every element type uses the same memory.
[[clang::loader_uninitialized]] __gpu_local uint64_t tile_memory[3 * k_tile_cells];

template <class T, class Sum> void load_tile(Tile<Sum> &tile, const T *tensor, Window window) {
  for_each_cell(window, [&](Index row, Index column) {
    tile[row][column] = static_cast<Sum>(tensor[window.offset + row * window.pitch + column]);
  });
}

/// `left` and `right` are the windows at the start of k, and `out` is what they make.
template <class T, class Sum>
void multiply_tile(const KernelContext &context, Index k, Window left, Window right, Window out) {
  auto &[a, b, sums] = *reinterpret_cast<Tile<Sum>(*)[3]>(&tile_memory);
  for_each_cell(out, [&](Index row, Index column) { sums[row][column] = 0; });
  for (Index done = 0; done < k; done += k_tile) {
    const Index depth = left.columns = right.rows = clipped(done, k);
    load_tile<T, Sum>(a, context.read<T>(0), left);
    load_tile<T, Sum>(b, context.read<T>(1), right);
    barrier();
    for_each_cell(out, [&](Index row, Index column) {
      Sum sum = sums[row][column];
#pragma clang loop unroll(disable)
      for (Index step = 0; step < depth; ++step)
        sum += a[row][step] * b[step][column];
      sums[row][column] = sum;
    });
    barrier();
    left.offset += k_tile;
    right.offset += k_tile * right.pitch;
  }
  T *const product = context.write<T>(0);
  for_each_cell(out, [&](Index row, Index column) {
    product[out.offset + row * out.pitch + column] = static_cast<T>(sums[row][column]);
  });
}

void matmul_run(const KernelContext &context) {
  const Sizes sizes(context);
  const Index down = divide_up(sizes.m, k_tile), across = divide_up(sizes.n, k_tile);
  for_each_block(sizes.batch * down * across, [&](Index tile) {
    const Index matrix = tile / (down * across);
    const Index top = tile / across % down * k_tile, side = tile % across * k_tile;
    const Index row = matrix * sizes.m + top;
    const Index rows = clipped(top, sizes.m), columns = clipped(side, sizes.n);
    with_numbers(context.input(0).type, [&]<class T, class Sum>(Numbers<T, Sum>) {
      multiply_tile<T, Sum>(context, sizes.k, {row * sizes.k, rows, 0, sizes.k},
                            {matrix * sizes.right_stride + side, 0, columns, sizes.n},
                            {row * sizes.n + side, rows, columns, sizes.n});
    });
  });
}

void matmul_trace(const KernelContext &context) {
  const Sizes sizes(context);
  printf("%u products of [%u,%u] x [%u,%u], each %u x %u tiles of %u, in %u steps\n", sizes.batch,
         sizes.m, sizes.k, sizes.k, sizes.n, divide_up(sizes.m, k_tile), divide_up(sizes.n, k_tile),
         k_tile, divide_up(sizes.k, k_tile));
}

} // namespace

GRIDTEST_KERNEL(matmul, .inputs = 2, .shapes = matmul_shapes, .run = matmul_run,
                .trace = matmul_trace);
GRIDTEST_KERNEL(batched_matmul, .inputs = 2, .shapes = batched_shapes, .run = matmul_run,
                .trace = matmul_trace);

} // namespace gridtest::kernels
