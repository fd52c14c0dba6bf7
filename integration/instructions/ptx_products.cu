// Every dense `mma`, against a plain product. CuTe issues each instruction and says which lane has
// which element, so neither comes from this project.
#ifdef __CUDA_ARCH_FEAT_SM120_ALL
// CuTe turns these on by nvcc's version.
#define CUTE_ARCH_F8F6F4_MMA_ENABLED
#define CUTE_ARCH_MXF8F6F4_MMA_ENABLED
#define CUTE_ARCH_MXF4NVF4_2X_UE8M0_MMA_ENABLED
#define CUTE_ARCH_MXF4NVF4_4X_UE4M3_MMA_ENABLED
#else
// sm_90 still has it.
#define CUTE_ARCH_MMA_B1_XOR_SM80_ENABLED
#endif

#include <cute/atom/mma_traits.hpp>
#include <cute/atom/mma_traits_sm70.hpp>
#include <cute/atom/mma_traits_sm80.hpp>
#include <cute/atom/mma_traits_sm89.hpp>
#include <cute/atom/mma_traits_sm90.hpp>
#include <gridtest/gridtest.h>
#ifdef __CUDA_ARCH_FEAT_SM120_ALL
#include <cute/atom/mma_traits_sm120.hpp>
#endif

#include <vector>

using namespace cute;

#pragma clang force_cuda_host_device begin

namespace {

enum Part : uint8_t { A, B, C, D, ScaleOfA, ScaleOfB, Parts };

struct Lane {
  uint64_t words[Parts][8];
};

/// One of an instruction's matrices.
struct Operand {
  int (*place)(int thread, int value); ///< By columns.
  uint64_t (*pattern)(double value);
  int values, bits;
  int least, most; ///< Both 0 for floats, which get a few values that every format has.
};

template <typename T> constexpr bool k_is_integer = std::is_integral_v<T>;
template <int Bits, bool IsSigned>
constexpr bool k_is_integer<cutlass::integer_subbyte<Bits, IsSigned>> = true;

template <typename T> constexpr bool k_is_signed = std::is_signed_v<T>;
template <int Bits> constexpr bool k_is_signed<cutlass::integer_subbyte<Bits, true>> = true;

template <typename T> uint64_t pattern_of(double value) {
  using Wide = std::conditional_t<k_is_integer<T>, int, float>;
  const T narrow(static_cast<Wide>(value));
  uint64_t pattern = 0;
  __builtin_memcpy(&pattern, &narrow, sizeof narrow);
  return pattern & ~uint64_t{0} >> (64 - sizeof_bits_v<T>);
}

template <typename T, typename Places> Operand operand(int bits = sizeof_bits_v<T>) {
  Operand made{[](int thread, int value) -> int { return Places()(thread, value); },
               pattern_of<T>,
               size<1>(Places()),
               bits,
               0,
               0};
  if constexpr (k_is_integer<T>) {
    const int span = 1 << std::min(bits, 12);
    made.least = k_is_signed<T> ? -span / 2 : 0;
    made.most = made.least + span - 1;
  }
  return made;
}

template <typename Registers> struct Words {
  static constexpr auto k_indices = make_int_sequence<std::extent_v<Registers>>();
  Registers registers;

  explicit Words(const uint64_t *from) { __builtin_memcpy(registers, from, sizeof registers); }
};

#pragma clang force_cuda_host_device end
template <typename Op> __global__ void issue(Lane *lanes) {
  auto &words = lanes[threadIdx.x].words;
  Words<typename Op::ARegisters> a(words[A]);
  Words<typename Op::BRegisters> b(words[B]);
  Words<typename Op::CRegisters> c(words[C]);
  Words<typename Op::DRegisters> d(words[D]);
  const auto with_scales = [&](auto &&...scales) {
    detail::explode([&](auto &...registers) { Op::fma(registers..., scales...); }, d.registers,
                    d.k_indices, a.registers, a.k_indices, b.registers, b.k_indices, c.registers,
                    c.k_indices);
  };
  if constexpr (requires { typename Op::SFARegisters; })
    with_scales(words[ScaleOfA][0], words[ScaleOfB][0]);
  else
    with_scales();
  __builtin_memcpy(words[D], d.registers, sizeof d.registers);
}

#pragma clang force_cuda_host_device begin

enum class Sum : uint8_t { Products, Saturated, Differences };

struct Instruction {
  void (*kernel)(Lane *);
  int (*lane)(int thread);
  int threads, m, n, k;
  Operand operands[Parts];
  int scaled_run = 0; ///< How many steps of k share a factor.
};

uint32_t random_below(uint32_t bound) {
  static uint32_t state;
  state = state * 1664525 + 1013904223;
  return (state >> 8) % bound;
}

std::vector<double> draw(const Operand &operand, int count) {
  constexpr double k_floats[] = {0, 0.5, 1, 1.5, 2, 3, -0.5, -1, -1.5, -2, -3};
  std::vector<double> matrix(count);
  for (double &value : matrix)
    value = operand.most == 0
                ? k_floats[random_below(std::size(k_floats))]
                : operand.least + 1.0 * random_below(operand.most - operand.least + 1);
  return matrix;
}

/// Eight threads make one product, or else all 32. Every sum is exact, however it is rounded.
void compare(const Instruction &op, Sum sum) {
  std::vector<Lane> lanes(32), expected(32);
  for (int product = 0; product < 32 / op.threads; ++product) {
    const auto put = [&](std::vector<Lane> &into, Part part, const std::vector<double> &matrix) {
      const Operand &operand = op.operands[part];
      const int step = part >= ScaleOfA ? op.scaled_run : 1;
      for (int thread = 0; thread < op.threads; ++thread)
        for (int value = 0, bit = 0; value < operand.values; value += step, bit += operand.bits)
          into[op.lane(thread) + 4 * product].words[part][bit / 64] |=
              operand.pattern(matrix[operand.place(thread, value)]) << bit % 64;
    };
    std::vector<double> a = draw(op.operands[A], op.m * op.k),
                        b = draw(op.operands[B], op.n * op.k),
                        c = draw(op.operands[C], op.m * op.n);
    for (size_t index = 0; index < c.size() && sum == Sum::Saturated; index += 3)
      c[index] = INT32_MAX - std::abs(c[index]);
    put(lanes, A, a);
    put(lanes, B, b);
    put(lanes, C, c);
    const auto scale = [&](Part part, std::vector<double> &matrix, int rows) {
      std::vector<double> factors(matrix.size());
      for (int index = 0; index < rows * op.k; ++index)
        matrix[index] *= factors[index] = index / rows % op.scaled_run == 0
                                              ? 0.5 * (1 << random_below(4))
                                              : factors[index - rows];
      put(lanes, part, factors);
    };
    if (op.scaled_run != 0) {
      scale(ScaleOfA, a, op.m);
      scale(ScaleOfB, b, op.n);
    }
    for (int index = 0; index < op.m * op.n; ++index) {
      for (int k = 0; k < op.k; ++k) {
        const double x = a[k * op.m + index % op.m], y = b[k * op.n + index / op.m];
        c[index] += sum == Sum::Differences ? std::abs(x - y) : x * y;
      }
      c[index] = std::min<double>(c[index], INT32_MAX);
    }
    put(expected, D, c);
  }
  gridtest::launch({.threads = 32}, op.kernel, lanes.data());
  for (int word = 0; word < 32 * 8; ++word)
    ASSERT_EQ(lanes[word / 8].words[D][word % 8], expected[word / 8].words[D][word % 8])
        << "lane " << word / 8;
}

template <typename Op, typename Traits = MMA_Traits<Op>, typename Left = Traits::ValTypeA,
          typename Right = Traits::ValTypeB>
Instruction instruction() {
  using Shape = Traits::Shape_MNK;
  return {issue<Op>,
          [](int thread) -> int { return typename Traits::ThrID()(thread); },
          size(typename Traits::ThrID()),
          size<0>(Shape()),
          size<1>(Shape()),
          size<2>(Shape()),
          {operand<Left, typename Traits::ALayout>(sizeof_bits_v<typename Traits::ValTypeA>),
           operand<Right, typename Traits::BLayout>(sizeof_bits_v<typename Traits::ValTypeB>),
           operand<typename Traits::ValTypeC, typename Traits::CLayout>(),
           operand<typename Traits::ValTypeD, typename Traits::CLayout>()}};
}

/// CuTe lacks this shape for 8-bit floats. The manual gives it the layouts of the integers.
struct ShortOfFloats : SM80_16x8x16_S32S8S8S32_TN {
  using CRegisters = float[4];
  using DRegisters = float[4];

  static void fma(float &d0, float &d1, float &d2, float &d3, uint32_t a0, uint32_t a1, uint32_t b,
                  float c0, float c1, float c2, float c3) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.e4m3.e5m2.f32 {%0, %1, %2, %3}, {%4, %5}, {%6},"
        "{%7, %8, %9, %10};"
        : "=f"(d0), "=f"(d1), "=f"(d2), "=f"(d3)
        : "r"(a0), "r"(a1), "r"(b), "f"(c0), "f"(c1), "f"(c2), "f"(c3));
  }

  struct Traits : MMA_Traits<SM80_16x8x16_S32S8S8S32_TN> {
    using ValTypeC = float;
    using ValTypeD = float;
  };
};

} // namespace

#define SUM(Op, sum)                                                                               \
  TEST(Mma, Op) { compare(instruction<Op>(), Sum::sum); }
#define PRODUCT(Op) SUM(Op, Products)

#ifndef __CUDA_ARCH_FEAT_SM120_ALL
PRODUCT(SM70_8x8x4_F16F16F16F16_TN)
PRODUCT(SM70_8x8x4_F16F16F16F16_NT)
PRODUCT(SM70_8x8x4_F32F16F16F32_NN)
PRODUCT(SM70_8x8x4_F32F16F16F32_TT)
PRODUCT(SM80_16x8x8_F16F16F16F16_TN)
PRODUCT(SM80_16x8x16_F16F16F16F16_TN)
PRODUCT(SM80_16x8x8_F32F16F16F32_TN)
PRODUCT(SM80_16x8x16_F32F16F16F32_TN)
PRODUCT(SM80_16x8x8_F32BF16BF16F32_TN)
PRODUCT(SM80_16x8x16_F32BF16BF16F32_TN)
PRODUCT(SM80_16x8x4_F32TF32TF32F32_TN)
PRODUCT(SM80_16x8x8_F32TF32TF32F32_TN)
PRODUCT(SM80_8x8x4_F64F64F64F64_TN)
PRODUCT(SM90_16x8x4_F64F64F64F64_TN)
PRODUCT(SM90_16x8x8_F64F64F64F64_TN)
PRODUCT(SM90_16x8x16_F64F64F64F64_TN)
PRODUCT(SM80_8x8x16_S32S8S8S32_TN)
PRODUCT(SM80_16x8x16_S32S8U8S32_TN)
PRODUCT(SM80_16x8x32_S32U8S8S32_TN)
SUM(SM80_16x8x32_S32U8U8S32_TN_SATURATE, Saturated)
PRODUCT(SM80_8x8x32_S32S4S4S32_TN)
TEST(Mma, ShortOfNibbles) {
  using Op = SM80_16x8x32_S32S4U4S32_TN;
  // In CuTe 4.3's layout of this B, lanes overlap. The smaller shape has the same matrix.
  struct Traits : MMA_Traits<Op> {
    using BLayout = MMA_Traits<SM80_8x8x32_S32S4S4S32_TN>::BLayout;
  };
  compare(instruction<Op, Traits>(), Sum::Products);
}
PRODUCT(SM80_16x8x64_S32U4S4S32_TN)
SUM(SM80_8x8x32_S32U4U4S32_TN_SATURATE, Saturated)
PRODUCT(SM80_8x8x128_S32U1U1S32_TN_ANDPOPC)
TEST(Mma, Differences) {
  using Op = SM80_16x8x128_S32U1U1S32_TN_XORPOPC;
  // CuTe 4.3 has these numbers with one pair of brackets too many.
  struct Traits : MMA_Traits<Op> {
    using ALayout =
        Layout<Shape<Shape<_4, _8>, Shape<_32, _2>>, Stride<Stride<_512, _1>, Stride<_16, _8>>>;
  };
  compare(instruction<Op, Traits>(), Sum::Differences);
}
PRODUCT(SM80_16x8x256_S32U1U1S32_TN_ANDPOPC)
PRODUCT(SM89_16x8x32_F32E4M3E5M2F32_TN)
PRODUCT(SM89_16x8x32_F16E5M2E4M3F16_TN)
#else
namespace {

/// In a byte, a 4-bit float starts at bit 2.
template <typename Op, typename Left, typename Right> Instruction padded() {
  Instruction op = instruction<Op, MMA_Traits<Op>, Left, Right>();
  for (const Part part : {A, B})
    if ((part == A ? sizeof_bits_v<Left> : sizeof_bits_v<Right>) == 4 && op.k == 32)
      op.operands[part].pattern = [](double value) { return pattern_of<float_e2m1_t>(value) << 2; };
  return op;
}

template <typename Left, typename Right, typename Total> void compare_padded() {
  compare(padded<SM120_16x8x32_TN<Left, Right, Total>, Left, Right>(), Sum::Products);
}

template <template <typename, typename, typename, typename, int> class Shape, typename Left,
          typename Right, typename Scale, int Run>
void compare_scaled() {
  using Op = Shape<Left, Right, float, Scale, Run>;
  Instruction op = padded<Op, Left, Right>();
  op.operands[ScaleOfA] = operand<Scale, typename MMA_Traits<Op>::SFALayout>();
  op.operands[ScaleOfB] = operand<Scale, typename MMA_Traits<Op>::SFBLayout>();
  op.scaled_run = Run;
  compare(op, Sum::Products);
}

} // namespace

using SM120::BLOCKSCALED::SM120_16x8x32_TN_VS;
using SM120::BLOCKSCALED::SM120_16x8x64_TN_VS;

TEST(Mma, FourAndSixBits) {
  compare_padded<float_e2m1_t, float_e3m2_t, float>();
  compare_padded<float_e2m3_t, float_e4m3_t, half_t>();
  compare_padded<float_e5m2_t, float_e2m1_t, float>();
}

TEST(Mma, BlockScaled) {
  compare_scaled<SM120_16x8x32_TN_VS, float_e4m3_t, float_e2m1_t, float_ue8m0_t, 32>();
  compare_scaled<SM120_16x8x64_TN_VS, float_e2m1_t, float_e2m1_t, float_ue8m0_t, 32>();
  compare_scaled<SM120_16x8x64_TN_VS, float_e2m1_t, float_e2m1_t, float_ue4m3_t, 16>();
}
#endif

TEST(Mma, ShortOfFloats) {
  compare(instruction<ShortOfFloats, ShortOfFloats::Traits, float_e4m3_t, float_e5m2_t>(),
          Sum::Products);
}

#pragma clang force_cuda_host_device end
