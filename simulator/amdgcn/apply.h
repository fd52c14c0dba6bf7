// Turns the meaning of an operation, a function of one lane's values, into handlers.
//
// The function's signature gives the operands' types. `bool` is a lane's bit of a lane mask, or SCC
// in a scalar operation. A 16-bit value is the low half of a word, and results clear the high half.
#pragma once

#include "simulator/amdgcn/wave.h"
#include "simulator/core/arithmetic.h"

#include <bit>
#include <type_traits>
#include <utility>

namespace gridtest::simulator::amdgcn {

/// Meanings receive a half as a `float`, and what they return is rounded to one.
struct f16 {
  explicit f16(double value) : bits(to_half(value)) {}
  u16 bits;
};

/// A result with a second one of one bit: a carry, or SCC.
template <typename T> struct Flagged {
  T value;
  bool flag;
};

/// A result that sets SCC unless it is zero.
template <typename T> struct Tested : Flagged<T> {
  explicit Tested(T result) : Flagged<T>{result, result != 0} {}
};

template <typename R> struct ResultOf {
  using Value = R;
  static constexpr bool k_flagged = std::is_same_v<R, bool>;
};
template <typename T> struct ResultOf<Flagged<T>> {
  using Value = T;
  static constexpr bool k_flagged = true;
};
template <typename T> struct ResultOf<Tested<T>> : ResultOf<Flagged<T>> {};

template <typename T> using BitsOf = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <typename T> [[gnu::always_inline]] inline auto from_bits(BitsOf<T> bits) {
  if constexpr (std::is_same_v<T, f16>)
    return half_to_float(static_cast<u16>(bits));
  else if constexpr (std::is_floating_point_v<T>)
    return __builtin_bit_cast(T, bits);
  else
    return static_cast<T>(bits);
}

template <typename T> [[gnu::always_inline]] inline BitsOf<T> to_bits(T value) {
  if constexpr (std::is_same_v<T, f16>)
    return value.bits;
  else if constexpr (std::is_floating_point_v<T>)
    return __builtin_bit_cast(BitsOf<T>, value);
  else
    return static_cast<std::make_unsigned_t<T>>(value);
}

/// Whole rows, 32 lanes at a time, in the host's vector registers.
namespace rows {

inline constexpr unsigned k_chunk = 32;
using Words [[clang::ext_vector_type(k_chunk), gnu::aligned(4), gnu::may_alias]] = u32;
/// One host register. The compiler makes poor code of a comparison that is any wider.
inline constexpr unsigned k_piece = 8;
using Piece [[clang::ext_vector_type(k_piece), gnu::aligned(4), gnu::may_alias]] = u32;
using Bits [[clang::ext_vector_type(k_chunk)]] = bool;

/// Some lanes of an operand. The optimiser keeps them in registers.
struct Chunk {
  u32 low[k_chunk];
  u32 high[k_chunk];
};

[[gnu::always_inline]] inline Words &words_at(u32 *first) {
  return *reinterpret_cast<Words *>(first);
}

[[gnu::always_inline]] inline void copy(u32 *to, const u32 *from) {
#pragma clang loop unroll(full)
  for (size_t first = 0; first < k_chunk; first += k_piece)
    *reinterpret_cast<Piece *>(to + first) = *reinterpret_cast<const Piece *>(from + first);
}

[[gnu::always_inline]] inline void fill(u32 *to, u32 word) {
#pragma clang loop unroll(full)
  for (size_t first = 0; first < k_chunk; first += k_piece)
    *reinterpret_cast<Piece *>(to + first) = word;
}

template <typename T>
[[gnu::always_inline]] inline void fetch(Chunk &to, Wave &wave, const Location &from, size_t base) {
  if constexpr (std::is_same_v<T, bool>) {
    const auto mask = static_cast<u32>(wave.read64(from, 0) >> base);
    words_at(to.low) = __builtin_convertvector(__builtin_bit_cast(Bits, mask), Words);
  } else if (from.is_vector()) [[likely]] {
    copy(to.low, &wave.words[from.word[0] + base]);
    if constexpr (sizeof(T) == 8)
      copy(to.high, &wave.words[from.word[1] + base]);
  } else {
    fill(to.low, wave.words[from.word[0]] ^ from.constant[0]);
    if constexpr (sizeof(T) == 8)
      fill(to.high, wave.words[from.word[1]] ^ from.constant[1]);
  }
}

template <typename T> [[gnu::always_inline]] inline auto element(const Chunk &from, size_t lane) {
  if constexpr (sizeof(T) == 8)
    return from_bits<T>(u64{from.high[lane]} << 32 | from.low[lane]);
  else
    return from_bits<T>(from.low[lane]);
}

[[gnu::always_inline]] inline void put(u32 *to, u32 *from, u32 mask) {
  if (mask == ~0U) [[likely]]
    words_at(to) = words_at(from);
  else
    words_at(to) = __builtin_bit_cast(Bits, mask) ? words_at(from) : words_at(to);
}

/// The top bit of each word.
GRIDTEST_VECTORIZED [[gnu::always_inline]] inline u32 signs(const u32 (&from)[k_piece]) {
  const Piece piece = *reinterpret_cast<const Piece *>(from);
#ifdef __x86_64__
  // Given the intrinsic, the compiler merges pieces at four times the cost.
  u32 bits = 0;
  asm("vmovmskps %1, %0" : "=r"(bits) : "x"(piece));
  return bits;
#else
  using Signs [[clang::ext_vector_type(k_piece)]] = bool;
  return __builtin_bit_cast(u8, __builtin_convertvector(piece >= 1U << 31, Signs));
#endif
}

/// Copies the active lanes of a row. It may be called only where `host_has_vectors()`.
void merge(u32 *to, u32 *from, LaneMask active);

} // namespace rows

/// Runs a step's one-lane handler for each active lane. Any host can, and it is all that rare
/// operations have.
void for_each_lane(Wave &wave, const Step *step, unsigned lane);

template <typename Meaning, typename Signature, typename Positions> struct Apply;

template <typename Meaning, typename R, typename... A, size_t... I>
struct Apply<Meaning, R(A...), std::index_sequence<I...>> {
  using Value = typename ResultOf<R>::Value;
  static constexpr bool k_flagged = ResultOf<R>::k_flagged;
  static constexpr bool k_has_value = !std::is_same_v<R, bool>;
  static constexpr bool k_wide = sizeof(Value) == 8;

  static void scalar(Wave &wave, const Step *step, unsigned lane) {
    const R result = compute(wave, *step, 0);
    if constexpr (k_flagged)
      wave.words[k_scc] = flag_of(result);
    GRIDTEST_NEXT_STEP(wave, step + 1, lane);
  }

  static void one_lane(Wave &wave, const Step *step, unsigned lane) {
    // Most tests have one thread, whose operands are found with less arithmetic.
    const R result = lane == 0 ? compute(wave, *step, 0) : compute(wave, *step, lane);
    if constexpr (k_flagged)
      wave.write64(step->flag, 0, u64{flag_of(result)} << lane);
    [[clang::musttail]] return step[1].run[0](wave, step + 1, lane);
  }

  GRIDTEST_VECTORIZED static void all_lanes(Wave &wave, const Step *step, unsigned lane) {
    // A full wave has too little work to hide the cost of a loop and of masks.
    const LaneMask active = wave.active;
    if (active != ~u32{0} && active != ~u64{0}) [[clang::musttail]]
      return any_lanes(wave, step, lane);
    LaneMask flags = compute_chunk(wave, *step, 0, ~u32{0});
    if (active == ~u64{0})
      flags |= u64{compute_chunk(wave, *step, rows::k_chunk, ~u32{0})} << rows::k_chunk;
    if constexpr (k_flagged)
      wave.write64(step->flag, 0, flags);
    [[clang::musttail]] return step[1].run[1](wave, step + 1, lane);
  }

private:
  GRIDTEST_VECTORIZED [[gnu::noinline]] static void any_lanes(Wave &wave, const Step *step,
                                                              unsigned lane) {
    LaneMask flags = 0;
    size_t base = 0;
#pragma clang loop unroll(disable)
    for (LaneMask rest = wave.active; rest != 0; rest >>= rows::k_chunk, base += rows::k_chunk)
      flags |= u64{compute_chunk(wave, *step, base, static_cast<u32>(rest))} << base;
    if constexpr (k_flagged)
      wave.write64(step->flag, 0, flags);
    [[clang::musttail]] return step[1].run[1](wave, step + 1, lane);
  }

  /// Returns the flags. Computes inactive lanes too, so a meaning must be defined for all operands.
  GRIDTEST_VECTORIZED [[gnu::always_inline]] static u32 compute_chunk(Wave &wave, const Step &step,
                                                                      size_t base, u32 active) {
    rows::Chunk in[sizeof...(A)];
    rows::Chunk out;
    u32 flags = 0;
    (rows::fetch<A>(in[I], wave, step.source[I], base), ...);
#pragma clang loop unroll(full)
    for (size_t first = 0; first < rows::k_chunk; first += rows::k_piece) {
      u32 flagged[rows::k_piece];
#pragma clang loop vectorize_width(rows::k_piece)
      for (size_t i = first; i < first + rows::k_piece; ++i) {
        const R result = static_cast<R>(Meaning{}(rows::element<A>(in[I], i)...));
        if constexpr (k_flagged)
          flagged[i - first] = flag_of(result) ? ~0U : 0;
        if constexpr (k_has_value)
          out.low[i] = static_cast<u32>(bits_of(result));
        if constexpr (k_wide)
          out.high[i] = static_cast<u32>(bits_of(result) >> 32);
      }
      if constexpr (k_flagged)
        flags |= rows::signs(flagged) << first;
    }
    if constexpr (k_has_value)
      rows::put(&wave.words[step.result[0] + base], out.low, active);
    if constexpr (k_wide)
      rows::put(&wave.words[step.result[1] + base], out.high, active);
    return flags & active;
  }

  [[gnu::always_inline]] static bool flag_of(const R &result) {
    if constexpr (k_has_value)
      return result.flag;
    else
      return result;
  }

  [[gnu::always_inline]] static auto bits_of(const R &result) {
    if constexpr (k_flagged)
      return to_bits(result.value);
    else
      return to_bits(result);
  }

  template <typename T>
  [[gnu::always_inline]] static auto read(const Wave &wave, const Location &from, unsigned lane) {
    if constexpr (std::is_same_v<T, bool>)
      return has_lane(wave.read64(from, 0), lane);
    else if constexpr (sizeof(T) == 8)
      return from_bits<T>(wave.read64(from, lane));
    else
      return from_bits<T>(wave.read32(from, lane));
  }

  [[gnu::always_inline]] static R compute(Wave &wave, const Step &step, unsigned lane) {
    const R result = static_cast<R>(Meaning{}(read<A>(wave, step.source[I], lane)...));
    if constexpr (k_wide)
      wave.write64(step.result, lane, bits_of(result));
    else if constexpr (k_has_value)
      wave.words[step.result[0] + lane] = bits_of(result);
    return result;
  }
};

} // namespace gridtest::simulator::amdgcn
