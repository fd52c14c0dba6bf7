// Every dense MFMA and WMMA, against a plain product. Where each element lies is the arithmetic of
// the ISA manuals, which shares nothing with the simulator's tables.
#include <gpuintrin.h>
#include <gridtest/gridtest.h>

#if defined(__GFX9__) || defined(__GFX11__) || defined(__GFX12__)

namespace {

#if defined(__GFX9__) || defined(WIDE_WAVES)
constexpr int k_lanes = 64;
#else
constexpr int k_lanes = 32;
#endif

struct Number {
  int bits;
  int fraction = 0, bias = 0; ///< Both 0 for an integer.
  bool is_signed = true;
};

#ifdef __gfx942__
constexpr int k_byte_bias = 1;
#else
constexpr int k_byte_bias = 0;
#endif

[[maybe_unused]] constexpr Number f64{64, 52, 1023}, f32{32, 23, 127}, f16{16, 10, 15},
    bf16{16, 7, 127}, fp8{8, 3, 7 + k_byte_bias}, bf8{8, 2, 15 + k_byte_bias}, fp6{6, 3, 1},
    bf6{6, 2, 3}, fp4{4, 1, 1}, i32{32}, i8{8}, u8{8, 0, 0, false}, i4{4}, u4{4, 0, 0, false};

uint64_t pattern_of(Number number, double value) {
  if (number.bias == 0)
    return static_cast<int64_t>(value) & ((int64_t{1} << number.bits) - 1);
  if (value == 0)
    return 0;
  int exponent = 0;
  __builtin_frexp(value, &exponent);
  exponent = __builtin_elementwise_max(exponent - 1, 1 - number.bias);
  const auto units =
      static_cast<uint64_t>(__builtin_ldexp(__builtin_fabs(value), number.fraction - exponent));
  return uint64_t{value < 0} << (number.bits - 1) |
         ((static_cast<uint64_t>(exponent + number.bias - 1) << number.fraction) + units);
}

enum Part : uint8_t { A, B, C, D };

/// The bits of a place in a matrix. In A and B, `across` is i or j and `along` is k.
uint32_t scramble(int part, int block, int across, int along) {
  uint32_t mixed = (((part * 16 + block) * 32 + across) * 128 + along + 1) * 0x9e3779b1;
  mixed = (mixed ^ mixed >> 15) * 0x85ebca6b;
  return mixed >> 13;
}

struct Place {
  int lane, item;
};

/// A lane's registers. They become whatever type a builtin wants.
struct Words {
  uint32_t words[33] = {};

  void put(int first_bit, uint64_t pattern) {
    words[first_bit / 32] |= pattern << first_bit % 32;
    words[first_bit / 32 + 1] |= pattern << first_bit % 32 >> 32;
  }
  template <typename T> operator T() const { // NOLINT(google-explicit-constructor)
    T value;
    __builtin_memcpy(&value, words, sizeof value);
    return value;
  }
};

struct Case {
  int m, k, blocks;
  Number left, right, sum;
  int only_block = -1; ///< Of A, if it is broadcast.
  int next_block = 0;  ///< How far on B's block is from the result's.
  int signs = 0;       ///< A bit each for A, B and C, which negates it.
  int high_half = 0;
  bool is_scaled = false;

  /// Every sum is exact, in whatever order it is made.
  double value(Part part, int block, int across, int along) const {
    const Number number = part == A ? left : part == B ? right : sum;
    const auto choice = static_cast<int>(scramble(part, block, across, along));
    const int span = 1 << __builtin_elementwise_min(number.bits, 12);
    if (number.bias == 0)
      return choice % span - (number.is_signed ? span / 2 : 0);
    return sum.bits == 16 ? choice % 5 - 2 : (choice % 9 - 4) * 0.5;
  }

  int scale_exponent(Part part, int across, int run) const {
    return is_scaled ? static_cast<int>(scramble(part + 4, 0, across, run) % 4) - 1 : 0;
  }

#ifdef __GFX9__
  Place input(Number number, int block, int across, int along) const {
    const int run = k / (64 / (m * blocks));
    if (number.bits == 8 && run == 32)
      return {across + m * (along % (k / 2) / 16), along % 16 + 16 * (along / (k / 2))};
    return {across + m * (block + blocks * (along / run)), along % run};
  }

  Place output(int block, int i, int j) const {
    // The manual's rule does not give this one. AMD's own example does.
    if (sum.bits == 64 && m == 4)
      return {16 * i + 4 * block + j, 0};
    const int height = sum.bits == 64 ? 1 : 4, each = m * m / height;
    const int together = (64 + each - 1) / each, rows = 64 / together / m;
    const int groups = m / (height * rows);
    return {j + m * (i / height % rows + rows * (block % together)),
            i % height + height * (i / (height * rows) + groups * (block / together))};
  }
#elif defined(__GFX11__)
  static Place input(Number /*number*/, int /*block*/, int across, int along) {
    return {static_cast<int>(__gpu_lane_id()) / 16 * 16 + across, along};
  }

  Place output(int /*block*/, int i, int j) const {
    const int item = i / (k_lanes / 16);
    return {i % (k_lanes / 16) * 16 + j, sum.bits == 16 ? 2 * item + high_half : item};
  }
#else
  Place input(Number number, int /*block*/, int across, int along) const {
    const int top = along / (k / 2), run = k / 4;
    if (number.bits == 16)
      return k_lanes == 32 ? Place{along / 4 % 2 * 16 + across, top * 4 + along % 4}
                           : Place{along / 4 * 16 + across, along % 4};
    if (k_lanes == 32 || number.bits * k == 64)
      return {top * 16 + across, along % (k / 2)};
    return {along / run % 2 * 32 + top * 16 + across, along % run};
  }

  static Place output(int /*block*/, int i, int j) {
    return k_lanes == 32 ? Place{i / 8 * 16 + j, i % 8}
                         : Place{i / 4 % 2 * 32 + i / 8 * 16 + j, i % 4};
  }
#endif

  [[gnu::noinline]] Words factor(Part part) const {
    const Number number = part == A ? left : right;
    const int lane = static_cast<int>(__gpu_lane_id()), across = lane % m;
    Words own;
    for (int index = 0; index < blocks * k; ++index)
      if (const Place at = input(number, index / k, across, index % k); at.lane == lane)
        own.put(at.item * number.bits,
                pattern_of(number, value(part, index / k, across, index % k)));
    return own;
  }

  double result(int block, int i, int j) const {
    double total = value(C, block, i, j) * ((signs & 4) != 0 ? -1 : 1);
    for (int step = 0; step < k; ++step)
      total += __builtin_ldexp(value(A, only_block < 0 ? block : only_block, i, step) *
                                   value(B, (block + next_block) % blocks, j, step),
                               scale_exponent(A, i, step / 32) + scale_exponent(B, j, step / 32)) *
               (((signs ^ signs >> 1) & 1) != 0 ? -1 : 1);
    return total;
  }

  [[gnu::noinline]] Words sums(Part part) const {
    const int lane = static_cast<int>(__gpu_lane_id()), j = lane % m;
    Words own;
    for (int index = 0; index < blocks * m; ++index) {
      const int block = index / m, i = index % m;
      if (const Place at = output(block, i, j); at.lane == lane)
        own.put(at.item * sum.bits,
                pattern_of(sum, part == C ? value(C, block, i, j) : result(block, i, j)));
    }
    return own;
  }

  /// The exponent of this lane's run of 32, in one byte among others that are not numbers.
  int scale(Part part, int byte) const {
    const int lane = static_cast<int>(__gpu_lane_id());
    return static_cast<int>(~((128U - scale_exponent(part, lane % m, lane / m)) << 8 * byte));
  }
};

/// Returns the first register that differs, or -1.
[[gnu::noinline]] int first_wrong(const Case &one, const void *result, int bytes) {
  const Words expected = one.sums(D);
  for (int word = 0; word < bytes / 4; ++word)
    if (static_cast<const uint32_t *>(result)[word] != expected.words[word])
      return word;
  return -1;
}

template <typename Issue> int try_product(const Case &one, Issue issue) {
  const auto result = issue(one.factor(A), one.factor(B), one.sums(C));
  return first_wrong(one, &result, sizeof result);
}

} // namespace

#define CHECK(call, ...)                                                                           \
  EXPECT_EQ(try_product({__VA_ARGS__},                                                             \
                        [&](const Words &a, const Words &b, const Words &c) { return call; }),     \
            -1)
#define WAVE_TEST(suite, name) TEST(suite, name, .threads = k_lanes)

#ifdef __GFX9__

#define MFMA(name, ...) CHECK(__builtin_amdgcn_mfma_##name(a, b, c, 0, 0, 0), __VA_ARGS__)

WAVE_TEST(Mfma, Floats) {
  MFMA(f32_32x32x1f32, 32, 1, 2, f32, f32, f32);
  MFMA(f32_16x16x1f32, 16, 1, 4, f32, f32, f32);
  MFMA(f32_4x4x1f32, 4, 1, 16, f32, f32, f32);
  MFMA(f32_32x32x2f32, 32, 2, 1, f32, f32, f32);
  MFMA(f32_16x16x4f32, 16, 4, 1, f32, f32, f32);
  MFMA(f64_16x16x4f64, 16, 4, 1, f64, f64, f64);
  MFMA(f64_4x4x4f64, 4, 4, 4, f64, f64, f64);
}

WAVE_TEST(Mfma, Halves) {
  MFMA(f32_32x32x4f16, 32, 4, 2, f16, f16, f32);
  MFMA(f32_16x16x4f16, 16, 4, 4, f16, f16, f32);
  MFMA(f32_4x4x4f16, 4, 4, 16, f16, f16, f32);
  MFMA(f32_32x32x8f16, 32, 8, 1, f16, f16, f32);
  MFMA(f32_16x16x16f16, 16, 16, 1, f16, f16, f32);
  MFMA(f32_32x32x4bf16_1k, 32, 4, 2, bf16, bf16, f32);
  MFMA(f32_16x16x4bf16_1k, 16, 4, 4, bf16, bf16, f32);
  MFMA(f32_4x4x4bf16_1k, 4, 4, 16, bf16, bf16, f32);
  MFMA(f32_32x32x8bf16_1k, 32, 8, 1, bf16, bf16, f32);
  MFMA(f32_16x16x16bf16_1k, 16, 16, 1, bf16, bf16, f32);
}

WAVE_TEST(Mfma, Bytes) {
  MFMA(i32_32x32x4i8, 32, 4, 2, i8, i8, i32);
  MFMA(i32_16x16x4i8, 16, 4, 4, i8, i8, i32);
  MFMA(i32_4x4x4i8, 4, 4, 16, i8, i8, i32);
}

WAVE_TEST(Mfma, Broadcasts) {
  CHECK(__builtin_amdgcn_mfma_f32_16x16x4f16(a, b, c, 2, 3, 0), 16, 4, 4, f16, f16, f32, 3);
  CHECK(__builtin_amdgcn_mfma_f32_16x16x1f32(a, b, c, 0, 0, 3), 16, 1, 4, f32, f32, f32, -1, 1);
}

WAVE_TEST(Mfma, AddsAConstantToEveryElement) {
  using Four = float __attribute__((ext_vector_type(4)));
  const float one = __gpu_lane_id() < 64 ? 1 : 0;
  const Four sums = __builtin_amdgcn_mfma_f32_16x16x4f32(one, one, Four{2, 2, 2, 2}, 0, 0, 0);
  EXPECT_EQ(sums.x + 10 * sums.w, 66);
  EXPECT_EQ(__builtin_amdgcn_mfma_f64_4x4x4f64(one, one, 2, 0, 0, 0), 6);
}

WAVE_TEST(Mfma, Denormals) {
  using Halves = _Float16 __attribute__((ext_vector_type(4)));
  using Four = float __attribute__((ext_vector_type(4)));
  const Four sums = __builtin_amdgcn_mfma_f32_4x4x4f16(Halves(0x1p-20), Halves(1), Four{}, 0, 0, 0);
#ifdef __gfx90a__
  EXPECT_EQ(+sums.x, 0);
#else
  EXPECT_EQ(+sums.x, 0x1p-18);
#endif
}

#ifdef __gfx90a__
WAVE_TEST(Mfma, OfThisProcessor) {
  MFMA(f32_32x32x2bf16, 32, 2, 2, bf16, bf16, f32);
  MFMA(f32_16x16x2bf16, 16, 2, 4, bf16, bf16, f32);
  MFMA(f32_4x4x2bf16, 4, 2, 16, bf16, bf16, f32);
  MFMA(f32_32x32x4bf16, 32, 4, 1, bf16, bf16, f32);
  MFMA(f32_16x16x8bf16, 16, 8, 1, bf16, bf16, f32);
  MFMA(i32_32x32x8i8, 32, 8, 1, i8, i8, i32);
  MFMA(i32_16x16x16i8, 16, 16, 1, i8, i8, i32);
}
#else
WAVE_TEST(Mfma, LongerRowsOfBytes) {
  MFMA(i32_16x16x32_i8, 16, 32, 1, i8, i8, i32);
  MFMA(i32_32x32x16_i8, 32, 16, 1, i8, i8, i32);
  MFMA(f32_16x16x32_fp8_fp8, 16, 32, 1, fp8, fp8, f32);
  MFMA(f32_16x16x32_bf8_fp8, 16, 32, 1, bf8, fp8, f32);
  MFMA(f32_32x32x16_fp8_bf8, 32, 16, 1, fp8, bf8, f32);
  MFMA(f32_32x32x16_bf8_bf8, 32, 16, 1, bf8, bf8, f32);
}

WAVE_TEST(Mfma, NegatesDoubles) {
  CHECK(__builtin_amdgcn_mfma_f64_16x16x4f64(a, b, c, 0, 0, 2), 16, 4, 1, f64, f64, f64, -1, 0, 2);
  CHECK(__builtin_amdgcn_mfma_f64_4x4x4f64(a, b, c, 0, 0, 4), 4, 4, 4, f64, f64, f64, -1, 0, 4);
}
#endif

#ifdef __gfx942__
WAVE_TEST(Mfma, OfThisProcessor) {
  MFMA(f32_16x16x8_xf32, 16, 8, 1, f32, f32, f32);
  MFMA(f32_32x32x4_xf32, 32, 4, 1, f32, f32, f32);
}
#elif defined(__gfx950__)
WAVE_TEST(Mfma, OfThisProcessor) {
  MFMA(f32_16x16x32_f16, 16, 32, 1, f16, f16, f32);
  MFMA(f32_32x32x16_f16, 32, 16, 1, f16, f16, f32);
  MFMA(f32_16x16x32_bf16, 16, 32, 1, bf16, bf16, f32);
  MFMA(f32_32x32x16_bf16, 32, 16, 1, bf16, bf16, f32);
  MFMA(i32_16x16x64_i8, 16, 64, 1, i8, i8, i32);
  MFMA(i32_32x32x32_i8, 32, 32, 1, i8, i8, i32);
}

WAVE_TEST(Mfma, FourToEightBits) {
#define NARROW __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4
#define WIDE __builtin_amdgcn_mfma_scale_f32_32x32x64_f8f6f4
  CHECK(NARROW(a, b, c, 0, 4, 0, 0, 0, 0), 16, 128, 1, fp8, fp4, f32);
  CHECK(WIDE(a, b, c, 2, 1, 0, 0, 0, 0), 32, 64, 1, fp6, bf8, f32);
  const Case narrow{
      .m = 16, .k = 128, .blocks = 1, .left = bf6, .right = fp8, .sum = f32, .is_scaled = true};
  CHECK(NARROW(a, b, c, 3, 0, 1, narrow.scale(A, 1), 2, narrow.scale(B, 2)), narrow);
  const Case wide{
      .m = 32, .k = 64, .blocks = 1, .left = bf8, .right = fp4, .sum = f32, .is_scaled = true};
  CHECK(WIDE(a, b, c, 1, 4, 3, wide.scale(A, 3), 0, wide.scale(B, 0)), wide);
}
#endif

#else

#if defined(__GFX11__) && defined(WIDE_WAVES)
#define WMMA(name) __builtin_amdgcn_wmma_##name##_w64
#elif defined(__GFX11__)
#define WMMA(name) __builtin_amdgcn_wmma_##name##_w32
#elif defined(WIDE_WAVES)
#define WMMA(name) __builtin_amdgcn_wmma_##name##_w64_gfx12
#else
#define WMMA(name) __builtin_amdgcn_wmma_##name##_w32_gfx12
#endif

WAVE_TEST(Wmma, Halves) {
  CHECK(WMMA(f32_16x16x16_f16)(a, b, c), 16, 16, 1, f16, f16, f32);
  CHECK(WMMA(f32_16x16x16_bf16)(a, b, c), 16, 16, 1, bf16, bf16, f32);
#ifdef __GFX11__
  CHECK(WMMA(f16_16x16x16_f16_tied)(a, b, c, true), 16, 16, 1, f16, f16, f16, -1, 0, 0, 1);
  CHECK(WMMA(bf16_16x16x16_bf16_tied)(a, b, c, false), 16, 16, 1, bf16, bf16, bf16);
#else
  CHECK(WMMA(f16_16x16x16_f16)(a, b, c), 16, 16, 1, f16, f16, f16);
  CHECK(WMMA(bf16_16x16x16_bf16)(a, b, c), 16, 16, 1, bf16, bf16, bf16);
#endif
}

WAVE_TEST(Wmma, Integers) {
  CHECK(WMMA(i32_16x16x16_iu8)(true, a, false, b, c, false), 16, 16, 1, i8, u8, i32);
  CHECK(WMMA(i32_16x16x16_iu4)(false, a, true, b, c, true), 16, 16, 1, u4, i4, i32);
}

#ifdef __GFX12__
WAVE_TEST(Wmma, OfThisProcessor) {
  CHECK(WMMA(i32_16x16x32_iu4)(true, a, true, b, c, false), 16, 32, 1, i4, i4, i32);
  CHECK(WMMA(f32_16x16x16_fp8_bf8)(a, b, c), 16, 16, 1, fp8, bf8, f32);
  CHECK(WMMA(f32_16x16x16_bf8_fp8)(a, b, c), 16, 16, 1, bf8, fp8, f32);
}

/// The compiler folds these signs into the instruction.
WAVE_TEST(Wmma, Negates) {
  using Halves = _Float16 __attribute__((ext_vector_type(256 / k_lanes)));
  using Floats = float __attribute__((ext_vector_type(256 / k_lanes)));
  CHECK(WMMA(f32_16x16x16_f16)(-a.operator Halves(), b, -c.operator Floats()), 16, 16, 1, f16, f16,
        f32, -1, 0, 5);
}
#endif

#endif
#endif
