// A product of two 512 by 512 matrices of halves, in tiles of 16 by 16, which prints a checksum.
// `half_product matrix` has a warp for each tile, and `half_product scalar` a block of 256 threads.
#include <gpuintrin.h>
#include <stdint.h>
#include <stdio.h>

namespace {

constexpr uint32_t k_side = 512, k_tile = 16, k_tiles = k_side / k_tile;

/// A lies by rows and B by columns. They hold small whole numbers, so that every sum is exact.
alignas(32) _Float16 a[k_side * k_side], b[k_side * k_side];
uint32_t checksum;

template <typename T, int k_count> using Vector = T __attribute__((ext_vector_type(k_count)));

/// On one thread, and counted in the time on both sides.
[[gnu::constructor]] void fill_matrices() {
  constexpr _Float16 k_values[] = {0, 1, 2, 3, 4, 5, 6, 7, 1, 3, 2, 0, 5, 4, 2, 1, 6, 3, 7, 2};
  for (uint32_t i = 0; i < k_side * k_side; i += 8) {
    __builtin_memcpy(&a[i], &k_values[i % 7], 16);
    __builtin_memcpy(&b[i], &k_values[i % 13], 16);
  }
}

[[gnu::destructor]] void report() { printf("%u\n", checksum); }

struct Tile {
  uint32_t number;

  const _Float16 *row(uint32_t i) const { return &a[(number / k_tiles * k_tile + i) * k_side]; }
  const _Float16 *column(uint32_t j) const { return &b[(number % k_tiles * k_tile + j) * k_side]; }
  uint32_t weigh(float sum, uint32_t i, uint32_t j) const {
    return static_cast<uint32_t>(sum) * (2 * ((number * k_tile + i) * k_tile + j) + 1);
  }
};

uint32_t by_scalars(Tile tile) {
  [[clang::loader_uninitialized]] static __gpu_local _Float16 left[k_tile][k_tile];
  [[clang::loader_uninitialized]] static __gpu_local _Float16 right[k_tile][k_tile];
  const uint32_t i = __gpu_thread_id_x() / k_tile, j = __gpu_thread_id_x() % k_tile;
  float sum = 0;
  for (uint32_t k = 0; k < k_side; k += k_tile) {
    left[i][j] = tile.row(i)[k + j];
    right[i][j] = tile.column(i)[k + j];
    __gpu_sync_threads();
    for (uint32_t step = 0; step < k_tile; ++step)
      sum += static_cast<float>(left[i][step]) * static_cast<float>(right[j][step]);
    __gpu_sync_threads();
  }
  return tile.weigh(sum, i, j);
}

template <int k_count> auto halves(const _Float16 *first) {
  return *reinterpret_cast<const Vector<_Float16, k_count> *>(first);
}

uint32_t by_matrices(Tile tile) {
  const uint32_t lane = __gpu_lane_id();
  [[maybe_unused]] const uint32_t own = lane % 16, group = lane / 16;
  uint32_t total = 0;
#ifdef __NVPTX__
  float sums[8] = {};
  for (uint32_t k = 0; k < k_side; k += k_tile) {
    int left[8], right[8];
    __hmma_m16n16k16_ld_a(left, reinterpret_cast<const int *>(tile.row(0) + k), k_side, 0);
    __hmma_m16n16k16_ld_b(right, reinterpret_cast<const int *>(tile.column(0) + k), k_side, 1);
    __hmma_m16n16k16_mma_f32f32(sums, left, right, sums, 1, 0);
  }
  [[clang::loader_uninitialized]] alignas(32) static __gpu_local float stored[8][k_tile * k_tile];
  auto *own_tile = (float *)stored[__gpu_thread_id_x() / 32];
  __hmma_m16n16k16_st_c_f32(own_tile, sums, k_tile, 0);
  __gpu_sync_threads();
  for (uint32_t index = lane; index < k_tile * k_tile; index += 32)
    total += tile.weigh(own_tile[index], index / k_tile, index % k_tile);
#elif defined(__GFX9__)
  Vector<float, 4> sums = 0;
  for (uint32_t k = 4 * group; k < k_side; k += k_tile)
    sums = __builtin_amdgcn_mfma_f32_16x16x16f16(halves<4>(tile.row(own) + k),
                                                 halves<4>(tile.column(own) + k), sums, 0, 0, 0);
  for (uint32_t item = 0; item < 4; ++item)
    total += tile.weigh(sums[item], 4 * group + item, own);
#elif defined(__GFX11__)
  Vector<float, 8> sums = 0;
  for (uint32_t k = 0; k < k_side; k += k_tile)
    sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(halves<16>(tile.row(own) + k),
                                                      halves<16>(tile.column(own) + k), sums);
  for (uint32_t item = 0; item < 8; ++item)
    total += tile.weigh(sums[item], 2 * item + group, own);
#elif defined(__GFX12__)
  Vector<float, 8> sums = 0;
  for (uint32_t k = 8 * group; k < k_side; k += k_tile)
    sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(halves<8>(tile.row(own) + k),
                                                            halves<8>(tile.column(own) + k), sums);
  for (uint32_t item = 0; item < 8; ++item)
    total += tile.weigh(sums[item], 8 * group + item, own);
#else
#error "This processor has no matrix instructions."
#endif
  return total;
}

} // namespace

int main(int, char **argv) {
  const uint32_t thread = __gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x();
  const uint32_t own =
      argv[1][0] == 's' ? by_scalars({thread / 256}) : by_matrices({thread / __gpu_num_lanes()});
  __atomic_fetch_add(&checksum, own, __ATOMIC_RELAXED);
  return 0;
}
