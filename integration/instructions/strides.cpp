// Whole warps load and store at each kind of stride, which a simulator may move in one piece.
#include <gpuintrin.h>
#include <gridtest/gridtest.h>

namespace {

constexpr unsigned k_threads = 64;
constexpr unsigned k_elements = 2048;

using Quad [[clang::ext_vector_type(4)]] = int32_t;

/// Lanes are `stride` apart, and each eight begin `gap` further on. One may be out of line.
struct Pattern {
  unsigned stride, gap, stray = k_threads;

  unsigned index(unsigned thread) const {
    return thread == stray ? k_elements - 1 : 5 + thread * stride + thread / 8 * gap;
  }
};

volatile Pattern patterns[] = {{0, 0},   {0, 9},    {1, 0},    {1, 40},    {2, 0},     {3, 7},
                               {17, 11}, {1, 0, 0}, {1, 0, 1}, {1, 0, 28}, {1, 0, 63}, {0, 0, 47}};

/// Half of them are negative.
int value_at(unsigned index) { return static_cast<int>(index * 37 % 251) - 125; }

template <typename T> int64_t widened(T value) { return value; }
int64_t widened(Quad value) { return value.x == value.w ? value.y : INT64_MIN; }

template <typename T> [[gnu::always_inline]] inline void move_in(T *elements) {
  const unsigned thread = gridtest::thread_index();
  for (const volatile Pattern &kept : patterns) {
    const Pattern pattern = {kept.stride, kept.gap, kept.stray};
    const unsigned index = pattern.index(thread);
    for (unsigned at = thread; at < k_elements; at += k_threads)
      elements[at] = static_cast<T>(value_at(at));
    gridtest::barrier();
    EXPECT_EQ(widened(elements[index]), widened(static_cast<T>(value_at(index))));
    gridtest::barrier();
    if (pattern.stride == 0)
      continue;
    elements[index] = static_cast<T>(-value_at(index));
    gridtest::barrier();
    unsigned wrong = 0;
    for (unsigned at = 0, next = 0; thread == 0 && at < k_elements; ++at) {
      next += next == pattern.stray ? 1 : 0;
      const bool is_next = next < k_threads && at == pattern.index(next);
      const bool was_stored = is_next || (at == k_elements - 1 && pattern.stray < k_threads);
      next += is_next ? 1 : 0;
      wrong += widened(elements[at]) !=
               widened(static_cast<T>(was_stored ? -value_at(at) : value_at(at)));
    }
    EXPECT_EQ(wrong, 0U);
    gridtest::barrier();
  }
}

template <typename T> struct Strides : testing::Test {};
using Elements = testing::Types<int8_t, uint8_t, int16_t, uint32_t, int64_t, Quad>;
TYPED_TEST_SUITE(Strides, Elements);

TYPED_TEST(Strides, InGlobalMemory, .threads = k_threads) {
  static TypeParam elements[k_elements];
  move_in(elements);
}

TYPED_TEST(Strides, InSharedMemory, .threads = k_threads) {
  [[clang::loader_uninitialized]] static __gpu_local TypeParam elements[k_elements];
  move_in((TypeParam *)elements);
}

} // namespace
