// What the built-in kernels share: their element types, their arithmetic, and their place in a
// grid.
#pragma once

#include <gridtest/kernel.h>

namespace gridtest::kernels {

/// A tensor has at most 2^29 bytes, and 32-bit division is much the cheaper on a GPU.
using Index = uint32_t;

template <class T, class Wide> struct Numbers {
  using Element = T;
  /// What sums and products are made in. Integers wrap, as NumPy's do, and so are unsigned here.
  using Sum = Wide;
};

/// Calls `function(Numbers<...>())`. Returns false for a type that the kernels do not take.
template <class Function> bool with_numbers(ElementType type, Function function) {
  switch (type) {
  case ElementType::Int8: function(Numbers<int8_t, uint32_t>()); return true;
  case ElementType::Int32: function(Numbers<int32_t, uint32_t>()); return true;
  case ElementType::Int64: function(Numbers<int64_t, uint64_t>()); return true;
  case ElementType::Float16: function(Numbers<_Float16, float>()); return true;
  case ElementType::BFloat16: function(Numbers<__bf16, float>()); return true;
  case ElementType::Float32: function(Numbers<float, float>()); return true;
  case ElementType::Float64: function(Numbers<double, double>()); return true;
  default: return false;
  }
}

inline Refusal check_types(const KernelContext &context) {
  const ElementType type = context.input(0).type;
  if (!with_numbers(type, [](auto) {}))
    return {"element-type", "elements must be int8, int32, int64 or floating-point"};
  if (context.input(context.inputs() - 1).type != type)
    return {"same-type", "the inputs must have one element type"};
  return {};
}

/// Calls `function(index)` for the calling thread's share of `count` items.
template <class Function> void for_each_in_grid(Index count, Function function) {
  const uint64_t stride = thread_count();
  for (uint64_t index = thread_index(); index < count; index += stride)
    function(static_cast<Index>(index));
}

/// The same for the calling block's share. All its threads get the same items.
template <class Function> void for_each_block(Index count, Function function) {
  const uint64_t x = __gpu_num_blocks_x(), y = __gpu_num_blocks_y(), z = __gpu_num_blocks_z();
  for (uint64_t index = (__gpu_block_id_z() * y + __gpu_block_id_y()) * x + __gpu_block_id_x();
       index < count; index += x * y * z)
    function(static_cast<Index>(index));
}

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }

} // namespace gridtest::kernels
