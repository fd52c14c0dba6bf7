// Every arithmetic operation of C++ and of clang's portable builtins, on edge values. Cases that
// the language leaves undefined are kept out by the rows themselves.
#include "table.h"

#include <limits>
#include <type_traits>

using namespace differential;

namespace {

#define UNARY(name, expression) row<T>(name, Name, [](T a) { return expression; })
#define BINARY(name, expression) row<T, T>(name, Name, [](T a, T b) { return expression; })
#define TERNARY(name, expression) row<T, T, T>(name, Name, [](T a, T b, T c) { return expression; })

template <typename T> bool can_divide(T a, T b) {
  return b != 0 && !(std::is_signed_v<T> && a == std::numeric_limits<T>::min() && b == T(-1));
}

template <typename T> int compare(T a, T b) {
  return (a == b) | (a != b) << 1 | (a < b) << 2 | (a <= b) << 3 | (a > b) << 4 | (a >= b) << 5 |
         !(a < b) << 6 | !(a >= b) << 7;
}

template <typename T> using Vector [[clang::ext_vector_type(2)]] = T;

/// Applies a function to a vector, where narrow operands are not promoted, and folds the result.
template <typename T, typename F> u64 paired(T a, T b, F function) {
  const Vector<T> result = function(Vector<T>{a, b}, Vector<T>{b, T(a * a)});
  return to_bits<T>(result.x) * 0x10003 + to_bits<T>(result.y);
}

#define PAIRED(name, expression)                                                                   \
  BINARY(name, paired(a, b, [](auto x, [[maybe_unused]] auto y) { return expression; }))

template <typename T> u64 with_overflow(T a, T b, bool (*operation)(T, T, T *)) {
  T result;
  const bool overflows = operation(a, b, &result);
  return to_bits(result) * 3 + overflows;
}

#define OVERFLOW(name, builtin)                                                                    \
  BINARY(name, with_overflow<T>(a, b, [](T x, T y, T *r) { return builtin(x, y, r); }))

template <typename T> constexpr unsigned k_width = 8 * sizeof(T);
template <typename T> using Unsigned = std::make_unsigned_t<T>;
template <typename T>
using Widest = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;

template <typename T> T rotate_left(Unsigned<T> a, unsigned count) {
  return a << count % k_width<T> | a >> -count % k_width<T>;
}

template <typename T, const char *Name>
constexpr Operation k_integer_rows[] = {
    BINARY("add", T(a + b)),
    BINARY("subtract", T(a - b)),
    BINARY("multiply", T(a *b)),
    BINARY("multiply-high", T(Widest<T>(a) * b >> k_width<T>)),
    BINARY("multiply-wide", u64(a) * u64(b)),
    BINARY("divide", can_divide(a, b) ? T(a / b) : T(0)),
    BINARY("remainder", can_divide(a, b) ? T(a % b) : T(0)),
    UNARY("divide-by-constants", T(a / 7 + a % 10 + a / 8)),
    UNARY("negate", T(-a)),
    UNARY("absolute", T(a < 0 ? -a : a)),
    UNARY("complement", T(~a)),
    BINARY("and", T(a &b)),
    BINARY("or", T(a | b)),
    BINARY("xor", T(a ^ b)),
    BINARY("shift-left", T(u64(a) << Unsigned<T>(b) % k_width<T>)),
    BINARY("shift-right", T(a >> Unsigned<T>(b) % k_width<T>)),
    BINARY("shift-clamped", T(u32(b) < k_width<T> ? a >> u32(b) : 0)),
    BINARY("shift-clamped-wide", T(u64(b) < k_width<T> ? a >> u64(b) : 0)),
    BINARY("shift-left-clamped-wide", T(u64(b) > 63 ? 0 : u64(a) << u64(b))),
    BINARY("shift-word-clamped-wide", T(u64(b) < 32 ? u32(a) >> u64(b) : 0)),
    BINARY("rotate", rotate_left<T>(a, b)),
    UNARY("bit-field", T(T(u64(a) << 2) >> 5)),
    BINARY("compare", compare(a, b)),
    BINARY("minimum", a < b ? a : b),
    BINARY("maximum", a > b ? a : b),
    BINARY("distance", T(a > b ? a - b : b - a)),
    PAIRED("add-saturating", __builtin_elementwise_add_sat(x, y)),
    PAIRED("subtract-saturating", __builtin_elementwise_sub_sat(x, y)),
    PAIRED("vector", (x + y) * x - __builtin_elementwise_max(x, y)),
    PAIRED("reverse-bits", __builtin_elementwise_bitreverse(x)),
    OVERFLOW("add-overflow", __builtin_add_overflow),
    OVERFLOW("subtract-overflow", __builtin_sub_overflow),
    OVERFLOW("multiply-overflow", __builtin_mul_overflow),
    UNARY("count-ones", __builtin_popcountg(Unsigned<T>(a))),
    UNARY("leading-zeros", __builtin_clzg(Unsigned<T>(a), -1)),
    UNARY("trailing-zeros", __builtin_ctzg(Unsigned<T>(a), -1)),
    UNARY("swap-bytes", T(__builtin_bswap64(a) >> (64 - k_width<T>))),
    UNARY("narrow",
          s8(a) + u8(a) * 3 + s16(a) * 5 + u16(a) * 7 + s64(s32(a)) * 11 + u64(u32(a)) * 13),
    UNARY("to-float", float(a)),
    UNARY("to-double", double(a)),
    UNARY("to-half", f16(a)),
    TERNARY("multiply-add", T(a *b + c))};

template <typename T> Widest<T> join(T high, T low) { return Widest<T>(high) << 64 | u64(low); }
u64 fold(unsigned __int128 value) { return u64(value >> 64) * 3 + u64(value); }

template <typename T, const char *Name>
constexpr Operation k_128_bit_rows[] = {
    BINARY("add-128", fold(join(a, b) + join(b, ~a))),
    BINARY("subtract-128", fold(join(a, b) - join(b, a))),
    BINARY("multiply-128", fold(join(a, b) * join(b, a))),
    BINARY("divide-128", b == 0 || b == T(-1) ? 0 : fold(join(a, b) / b) + fold(join(a, a) % b)),
    BINARY("shift-128", fold(join(a, ~a) >> (b & 127)) ^ fold(join(~a, a) << (b & 127))),
    BINARY("compare-128", compare(join(a, b), join(b, a))),
    BINARY("128-to-double", double(join(a, b)))};

/// 1 for a value that the integer type cannot hold.
template <typename Integer, typename T> Integer truncated(T a) {
  using Limits = std::numeric_limits<Integer>;
  const double value = a;
  const bool fits = (value > double(Limits::min()) - 1 || value == double(Limits::min())) &&
                    value < double(Limits::max()) + 1;
  return fits ? Integer(a) : 1;
}

/// Written so that a compiler can use a saturating instruction.
template <typename T> s32 saturated(T a) {
  return __builtin_isnan(a)     ? 0
         : double(a) >= 0x1p31  ? INT32_MAX
         : double(a) <= -0x1p31 ? INT32_MIN
                                : s32(a);
}

/// The two 16-bit formats do not convert to each other directly.
template <typename T> std::conditional_t<sizeof(T) == 2, float, T> widened(T a) { return a; }

/// Which zero `fmin` gives is unspecified.
template <typename T> T unsigned_zero(T a) { return a == 0 ? T(0) : a; }

template <typename T, const char *Name>
constexpr Operation k_float_rows[] = {
    BINARY("add", T(a + b)),
    BINARY("subtract", T(a - b)),
    BINARY("multiply", T(a *b)),
    UNARY("negate", T(-a)),
    UNARY("absolute", __builtin_elementwise_abs(a)),
    BINARY("copy-sign", b == b ? __builtin_elementwise_copysign(a, b) : a),
    BINARY("compare",
           compare(a, b) | __builtin_isunordered(a, b) << 8 | __builtin_islessgreater(a, b) << 9),
    BINARY("select", a < b ? a : b),
    BINARY("minimum", unsigned_zero(__builtin_elementwise_minnum(a, b))),
    BINARY("maximum", unsigned_zero(__builtin_elementwise_maxnum(a, b))),
    BINARY("minimum-with-nan", __builtin_elementwise_minimum(a, b)),
    BINARY("maximum-with-nan", __builtin_elementwise_maximum(a, b)),
    UNARY("clamp",
          unsigned_zero(__builtin_elementwise_minnum(__builtin_elementwise_maxnum(a, T(0)), T(1)))),
    PAIRED("vector-add", x + y),
    PAIRED("vector-multiply", x * -y),
    UNARY("floor", __builtin_elementwise_floor(a)),
    UNARY("ceiling", __builtin_elementwise_ceil(a)),
    UNARY("truncate", __builtin_elementwise_trunc(a)),
    UNARY("round", __builtin_elementwise_round(a)),
    UNARY("round-to-even", __builtin_elementwise_rint(a)),
    UNARY("classify", __builtin_fpclassify(0, 1, 2, 3, 4, a)),
    UNARY("to-s8", truncated<s8>(a)),
    UNARY("to-u8", truncated<u8>(a)),
    UNARY("to-s16", truncated<s16>(a)),
    UNARY("to-u16", truncated<u16>(a)),
    UNARY("to-s32", truncated<s32>(a)),
    UNARY("to-u32", truncated<u32>(a)),
    UNARY("to-s64", truncated<s64>(a)),
    UNARY("to-u64", truncated<u64>(a)),
    UNARY("to-s32-saturating", saturated(a)),
    UNARY("to-float", float(a)),
    UNARY("to-double", double(a)),
    UNARY("to-half", f16(widened(a))),
    UNARY("to-bfloat", bf16(widened(a)))};

// The 16-bit formats have no division of their own, and hosts do not fuse for them.
template <typename T, const char *Name>
constexpr Operation k_wide_float_rows[] = {
    BINARY("divide", a / b), UNARY("reciprocal", 1 / a),
    UNARY("square-root", __builtin_elementwise_sqrt(a)),
    TERNARY("fused-multiply-add", __builtin_elementwise_fma(a, b, c))};

constexpr char k_s8[] = "s8", k_u8[] = "u8", k_s16[] = "s16", k_u16[] = "u16", k_s32[] = "s32",
               k_u32[] = "u32", k_s64[] = "s64", k_u64[] = "u64", k_f16[] = "f16",
               k_bf16[] = "bf16", k_f32[] = "f32", k_f64[] = "f64";

} // namespace

int main(int argc, char **argv) {
  const char *shown = argc > 1 ? argv[1] : nullptr;
  run(k_integer_rows<s8, k_s8>, shown);
  run(k_integer_rows<u8, k_u8>, shown);
  run(k_integer_rows<s16, k_s16>, shown);
  run(k_integer_rows<u16, k_u16>, shown);
  run(k_integer_rows<s32, k_s32>, shown);
  run(k_integer_rows<u32, k_u32>, shown);
  run(k_integer_rows<s64, k_s64>, shown);
  run(k_integer_rows<u64, k_u64>, shown);
  run(k_128_bit_rows<s64, k_s64>, shown);
  run(k_128_bit_rows<u64, k_u64>, shown);
  run(k_float_rows<f16, k_f16>, shown);
  run(k_float_rows<bf16, k_bf16>, shown);
  run(k_float_rows<float, k_f32>, shown);
  run(k_float_rows<double, k_f64>, shown);
  run(k_wide_float_rows<float, k_f32>, shown);
  run(k_wide_float_rows<double, k_f64>, shown);
}
