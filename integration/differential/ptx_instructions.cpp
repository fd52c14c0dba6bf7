// PTX instructions that only inline assembly and NVIDIA's builtins reach, on edge values.
//
// A device runs the instruction. The host runs a model of it, which follows the PTX manual bit by
// bit or uses the host's rounding modes, and shares no code with the simulator.
#include "table.h"

#ifndef __NVPTX__
#include <cfenv>
#include <cmath>
#endif

using namespace differential;

namespace {

#ifdef __NVPTX__
/// Operands travel in 64-bit registers. The text has them as a, b and c and its result as d, each
/// with the width in its name; p is a spare predicate.
#define EVALUATE(R, text, model)                                                                   \
  u64 bits = 0;                                                                                    \
  asm("{ .reg .b64 a64, b64, c64, d64; .reg .b32 a32, b32, c32, d32; .reg .pred p, q;"             \
      ".reg .b16 a16, b16, c16, d16; mov.b64 a64, %1; mov.b64 b64, %2; mov.b64 c64, %3;"           \
      "cvt.u32.u64 a32, a64; cvt.u32.u64 b32, b64; cvt.u32.u64 c32, c64; cvt.u16.u32 a16, a32;"    \
      "cvt.u16.u32 b16, b32; cvt.u16.u32 c16, c32; mov.b64 d64, 0; mov.b32 d32, 0;"                \
      "mov.b16 d16, 0;" text "; cvt.u64.u32 a64, d32; cvt.u64.u16 b64, d16;"                       \
      "or.b64 d64, d64, a64; or.b64 %0, d64, b64; }"                                               \
      : "=l"(bits)                                                                                 \
      : "l"(raw(a)), "l"(raw(b)), "l"(raw(c)));                                                    \
  return from_bits<R>(bits)

template <typename T> u64 raw(T value) {
  u64 bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return bits;
}
#else
#define EVALUATE(R, text, model) return static_cast<R>(model)

bool bit(u64 value, unsigned position) { return (value >> position & 1) != 0; }

u64 extract(u64 a, u32 b, u32 c, unsigned top, bool is_signed) {
  const unsigned position = b & 0xff;
  const unsigned length = c & 0xff;
  const bool sign =
      is_signed && length != 0 && bit(a, position + length - 1 < top ? position + length - 1 : top);
  u64 result = 0;
  for (unsigned i = 0; i <= top; ++i)
    result |= u64{i < length && position + i <= top ? bit(a, position + i) : sign} << i;
  return result;
}

u64 insert(u64 a, u64 b, unsigned position, unsigned length, unsigned top) {
  for (unsigned i = 0; i < length && position + i <= top; ++i)
    b = (b & ~(u64{1} << (position + i))) | u64{bit(a, i)} << (position + i);
  return b;
}

u32 find_bit(u64 a, int top, bool is_signed, bool as_shift) {
  for (int i = top; i >= 0; --i)
    if (bit(a, i) != (is_signed && bit(a, top)))
      return as_shift ? top - i : i;
  return ~0U;
}

/// `source(i)` is the selector of byte i.
template <typename F> u32 permute(u32 a, u32 b, F source) {
  u32 result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const u8 byte = (u64{b} << 32 | a) >> 8 * (source(i) & 7);
    result |= u32{bit(source(i), 3) ? u8(s8(byte) >> 7) : byte} << 8 * i;
  }
  return result;
}
#define PERMUTE(selector)                                                                          \
  permute(a, b, [&]([[maybe_unused]] unsigned i) -> unsigned { return selector; })

template <typename T> s64 clamped(__int128 value) {
  const __int128 most = T(-1) < 0 ? (__int128{1} << (8 * sizeof(T) - 1)) - 1 : T(-1);
  const __int128 least = T(-1) < 0 ? -most - 1 : 0;
  return static_cast<s64>(value < least ? least : value > most ? most : value);
}

template <typename T, typename F> T converted(F value) {
  if (std::isnan(value))
    return sizeof(F) == 8 || sizeof(T) == 8 ? T(u64{1} << (8 * sizeof(T) - 1)) : 0;
  return clamped<T>(static_cast<__int128>(std::fmax(std::fmin(value, 0x1p70), -0x1p70)));
}

template <typename F> auto rounding(int mode, F function) {
  std::fesetround(mode);
  const volatile auto result = function();
  std::fesetround(FE_TONEAREST);
  return result;
}
#define UP(expression) rounding(FE_UPWARD, [&] { return expression; })
#define DOWN(expression) rounding(FE_DOWNWARD, [&] { return expression; })
#define TO_ZERO(expression) rounding(FE_TOWARDZERO, [&] { return expression; })

/// The nearest value of a 16-bit format, moved by one if it is on the wrong side.
template <typename T> T narrowed(long double value, bool is_up) {
  const T nearest = static_cast<T>(static_cast<double>(value));
  const long double back = static_cast<float>(nearest);
  if (std::isnan(value) || (is_up ? back >= value : back <= value))
    return nearest;
  return from_bits<T>(to_bits(nearest) + (std::signbit(back) == is_up ? -1 : 1));
}

float flushed(float a) { return std::fpclassify(a) == FP_SUBNORMAL ? a * 0 : a; }
float unit(float a) { return a >= 1 ? 1 : a > 0 ? a : 0; }
s64 low24(s32 a) { return a << 8 >> 8; }
s32 byte_of(u32 a, int i, bool is_signed) { return is_signed ? s8(a >> 8 * i) : u8(a >> 8 * i); }

/// The four bytes, or two halves, that `part(i)` gives.
template <int Count, typename F> u32 joined(F part) {
  u32 word = 0;
  for (int i = 0; i < Count; ++i)
    word |= (u32(part(i)) & ((1U << 32 / Count) - 1)) << 32 / Count * i;
  return word;
}
#define BYTES(part) joined<4>([&](int i) { return part; })
#define HALVES(part) joined<2>([&](int i) { return part; })

/// Keeps ten bits of the fraction, once `half_step` has been added to its pattern.
float to_tf32(float a, u32 half_step) {
  return std::isfinite(a) ? from_bits<float>((to_bits(a) + half_step) & ~0x1fffU) : a;
}
#endif

#define ROW1(R, A, text, model)                                                                    \
  row<A>(text, "", [](A a) -> R {                                                                  \
    [[maybe_unused]] const int b = 0, c = 0;                                                       \
    EVALUATE(R, text, model);                                                                      \
  })
#define ROW2(R, A, B, text, model)                                                                 \
  row<A, B>(text, "", [](A a, B b) -> R {                                                          \
    [[maybe_unused]] const int c = 0;                                                              \
    EVALUATE(R, text, model);                                                                      \
  })
#define ROW3(R, A, B, C, text, model)                                                              \
  row<A, B, C>(text, "", [](A a, [[maybe_unused]] B b, [[maybe_unused]] C c) -> R {                \
    EVALUATE(R, text, model);                                                                      \
  })

#define WORDS(text, model) ROW3(u32, u32, u32, u32, text, model)
#define LONGS(text, model) ROW3(u64, u64, u64, u64, text, model)
#define ROUNDED(name, suffix, arity, model, ...)                                                   \
  arity(__VA_ARGS__, name ".rp" suffix, UP(model)),                                                \
      arity(__VA_ARGS__, name ".rm" suffix, DOWN(model)),                                          \
      arity(__VA_ARGS__, name ".rz" suffix, TO_ZERO(model))

constexpr Operation k_integer_rows[] = {
    WORDS("bfe.u32 d32, a32, b32, c32", extract(a, b, c, 31, false)),
    WORDS("bfe.s32 d32, a32, b32, c32", extract(a, b, c, 31, true)),
    LONGS("bfe.u64 d64, a64, b32, c32", extract(a, b, c, 63, false)),
    LONGS("bfe.s64 d64, a64, b32, c32", extract(a, b, c, 63, true)),
    WORDS("bfi.b32 d32, a32, b32, c32, 9", insert(a, b, c & 0xff, 9, 31)),
    LONGS("bfi.b64 d64, a64, b64, 5, c32", insert(a, b, 5, c & 0xff, 63)),
    ROW1(u32, u32, "bfind.u32 d32, a32", find_bit(a, 31, false, false)),
    ROW1(u32, u32, "bfind.shiftamt.s32 d32, a32", find_bit(a, 31, true, true)),
    ROW1(u32, u64, "bfind.s64 d32, a64", find_bit(a, 63, true, false)),
    WORDS("prmt.b32 d32, a32, b32, c32", PERMUTE(c >> 4 * i & 15)),
    WORDS("prmt.b32.f4e d32, a32, b32, c32", PERMUTE((c & 3) + i)),
    WORDS("prmt.b32.b4e d32, a32, b32, c32", PERMUTE(((c & 3) - i) & 7)),
    WORDS("prmt.b32.rc8 d32, a32, b32, c32", PERMUTE(c & 3)),
    WORDS("prmt.b32.ecl d32, a32, b32, c32", PERMUTE(i > (c & 3) ? i : c & 3)),
    WORDS("prmt.b32.ecr d32, a32, b32, c32", PERMUTE(i < (c & 3) ? i : c & 3)),
    WORDS("prmt.b32.rc16 d32, a32, b32, c32", PERMUTE((c & 1) * 2 + (i & 1))),
    WORDS("lop3.b32 d32, a32, b32, c32, 0x1a", ((a & b) | c) ^ a),
    WORDS("shf.l.wrap.b32 d32, a32, b32, c32", (u64{b} << 32 | a) << (c & 31) >> 32),
    WORDS("shf.r.wrap.b32 d32, a32, b32, c32", (u64{b} << 32 | a) >> (c & 31)),
    WORDS("shf.l.clamp.b32 d32, a32, b32, c32", c >= 32 ? a : (u64{b} << 32 | a) << c >> 32),
    WORDS("shf.r.clamp.b32 d32, a32, b32, c32", c >= 32 ? b : (u64{b} << 32 | a) >> c),
    ROW2(u16, u16, u32, "shl.b16 d16, a16, b32", b > 15 ? 0 : a << b),
    ROW2(u32, s32, u32, "shr.s32 d32, a32, b32", b > 31 ? -(a < 0) : a >> b),
    ROW2(u64, u64, u32, "shr.u64 d64, a64, b32", b > 63 ? 0 : a >> b),
    ROW2(u32, u32, u32, "bmsk.wrap.b32 d32, a32, b32", insert(~u64{0}, 0, a & 31, b & 31, 31)),
    ROW2(u32, u32, u32, "bmsk.clamp.b32 d32, a32, b32", a > 31 ? 0 : insert(~u64{0}, 0, a, b, 31)),
    ROW2(u32, u32, u32, "szext.wrap.s32 d32, a32, b32", extract(a, 0, b & 31, 31, true)),
    ROW2(u32, u32, u32, "szext.clamp.u32 d32, a32, b32", b > 31 ? a : extract(a, 0, b, 31, false)),
    ROW2(u32, s32, s32, "mul24.lo.s32 d32, a32, b32", low24(a) * low24(b)),
    ROW2(u32, u32, u32, "mul24.hi.u32 d32, a32, b32", u64{a & 0xffffff} * (b & 0xffffff) >> 16),
    WORDS("mad24.hi.s32 d32, a32, b32, c32", (low24(a) * low24(b) >> 16) + c),
    WORDS("mad.hi.s32 d32, a32, b32, c32", (s64{s32(a)} * s32(b) >> 32) + c),
    WORDS("mad.hi.sat.s32 d32, a32, b32, c32", clamped<s32>((s64{s32(a)} * s32(b) >> 32) + s32(c))),
    LONGS("mad.wide.s32 d64, a32, b32, c64", s64{s32(a)} * s32(b) + c),
    ROW2(s32, s32, s32, "add.sat.s32 d32, a32, b32", clamped<s32>(s64{a} + b)),
    ROW2(s32, s32, s32, "sub.sat.s32 d32, a32, b32", clamped<s32>(s64{a} - b)),
    ROW2(s32, s32, s32, "min.relu.s32 d32, a32, b32",
         a < 0 || b < 0 ? 0
         : a < b        ? a
                        : b),
    WORDS("sad.s32 d32, a32, b32, c32", c + (s32(a) < s32(b) ? b - a : a - b)),
    WORDS("dp4a.s32.u32 d32, a32, b32, c32", c + byte_of(a, 0, true) * byte_of(b, 0, false) +
                                                 byte_of(a, 1, true) * byte_of(b, 1, false) +
                                                 byte_of(a, 2, true) * byte_of(b, 2, false) +
                                                 byte_of(a, 3, true) * byte_of(b, 3, false)),
    WORDS("dp2a.hi.u32.s32 d32, a32, b32, c32",
          c + u16(a) * byte_of(b, 2, true) + (a >> 16) * byte_of(b, 3, true)),
    WORDS("add.cc.u32 d32, a32, b32; addc.cc.u32 d32, d32, c32; addc.u32 d32, d32, d32",
          [&] {
            const u64 sum = u64{a + b} + c + (u64{a} + b) / (u64{1} << 32);
            return 2 * sum + (sum >> 32);
          }()),
    LONGS("sub.cc.u64 d64, a64, b64; subc.u64 d64, c64, d64", c - (a - b) - (a < b)),
    WORDS("mad.lo.cc.u32 d32, a32, b32, c32; madc.hi.u32 d32, a32, b32, 0", (u64{a} * b + c) >> 32),
    WORDS("slct.u32.s32 d32, a32, b32, c32", s32(c) >= 0 ? a : b),
    WORDS("setp.ne.u32 q, c32, 0; setp.hi.and.u32 p|q, a32, b32, !q; @p mov.b32 d32, 1; @!q "
          "add.u32 d32, d32, 2",
          (a > b && c == 0) + 2 * !(a <= b && c == 0)),
    ROW2(u32, s32, s32, "set.ge.u32.s32 d32, a32, b32", a >= b ? ~0U : 0),
    ROW2(float, s32, s32, "set.lt.f32.s32 d32, a32, b32", a < b),
    ROW1(u32, u32, "cnot.b32 d32, a32", a == 0),
    ROW1(u64, u64, "mov.b64 {a16, _, c16, b16}, a64; mov.b64 d64, {b16, c16, a16, a16}",
         a >> 48 | (a >> 32 & 0xffff) << 16 | (a & 0xffff) * 0x1000100000000),
    ROW1(u32, s64, "cvt.sat.s8.s64 d32, a64", clamped<s8>(a)),
    ROW1(u32, s32, "cvt.sat.u16.s32 d32, a32", clamped<u16>(a)),
    ROW1(u64, u64, "cvt.sat.s64.u64 d64, a64", clamped<s64>(a)),
    ROW1(u64, u32, "cvt.s16.u8 d64, a32", u8(a)),
    ROW1(u32, u32, "cvt.u16.s8 d32, a32", u16(s8(a)))};

constexpr Operation k_video_rows[] = {
    WORDS("vadd.s32.u32.s32.sat d32, a32, b32.h1", clamped<s32>(s64{a} + s16(b >> 16))),
    WORDS("vsub.u32.s32.u32.sat d32.b2, a32.b1, b32.b0, c32",
          insert(clamped<u8>(s8(a >> 8) - u8(b)), c, 16, 8, 31)),
    WORDS("vabsdiff.u32.u32.s32.add d32, a32, b32, c32", std::abs(s64{a} - s32(b)) + c),
    WORDS("vmin.s32.s32.s32.max d32, a32, b32, c32", std::fmax(std::fmin(s32(a), s32(b)), s32(c))),
    WORDS("vshl.u32.u32.u32.wrap.add d32, a32, b32, c32", (a << b % 32) + c),
    WORDS("vshr.s32.s32.u32.clamp d32, a32, b32.b0", s32(a) >> (u8(b) > 31 ? 31 : u8(b))),
    WORDS("vset.s32.u32.lt.add d32, a32, b32, c32", (s64{s32(a)} < s64{b}) + c),
    WORDS("vmad.s32.s32.u32.sat d32, a32.h0, b32, -c32", clamped<s32>(s16(a) * s64{b} - s32(c))),
    WORDS("vmad.u32.u32.u32.po.shr7 d32, a32.h1, b32.b0, c32", (u64{a >> 16} * u8(b) + c + 1) >> 7),
    WORDS("vadd2.s32.s32.u32.sat d32, a32, b32, c32",
          HALVES(clamped<s16>(s16(a >> 16 * i) + u16(b >> 16 * i)))),
    WORDS("vavrg2.u32.u32.u32 d32.h1, a32.h02, b32.h13, c32",
          HALVES(i == 0 ? c : (u16(a) + (a >> 16) + 1) / 2)),
    WORDS("vsub4.u32.u32.u32.sat d32, a32, b32, c32",
          BYTES(clamped<u8>(byte_of(a, i, false) - byte_of(b, i, false)))),
    WORDS("vmax4.s32.s32.s32 d32.b20, a32.b0123, b32, c32",
          BYTES(i % 2 == 1 ? byte_of(c, i, true)
                           : int(std::fmax(byte_of(a, 3 - i, true), byte_of(b, i, true))))),
    WORDS("vabsdiff4.u32.u32.u32.add d32.b10, a32, b32, c32",
          c + std::abs(u8(a) - u8(b)) + std::abs(u8(a >> 8) - u8(b >> 8))),
    WORDS("vset4.s32.s32.ge d32, a32, b32, c32", BYTES(byte_of(a, i, true) >= byte_of(b, i, true))),
    WORDS("cvt.pack.sat.s16.s32 d32, a32, b32", HALVES(clamped<s16>(s32(i == 0 ? b : a)))),
    WORDS("cvt.pack.sat.u8.s32.b32 d32, a32, b32, c32",
          c << 16 | clamped<u8>(s32(a)) << 8 | clamped<u8>(s32(b))),
    ROW1(float, float, "cvt.rna.tf32.f32 d32, a32", to_tf32(a, 0x1000)),
    ROW1(float, float, "cvt.rn.tf32.f32 d32, a32", to_tf32(a, 0xfff + bit(to_bits(a), 13))),
    ROW1(float, float, "cvt.rz.relu.tf32.f32 d32, a32", a <= 0 ? 0 : to_tf32(a, 0))};

constexpr Operation k_float_rows[] = {
    ROUNDED("add", ".f32 d32, a32, b32", ROW2, a + b, float, float, float),
    ROUNDED("sub", ".f64 d64, a64, b64", ROW2, a - b, double, double, double),
    ROUNDED("mul", ".f32 d32, a32, b32", ROW2, a *b, float, float, float),
    ROUNDED("div", ".f64 d64, a64, b64", ROW2, a / b, double, double, double),
    ROUNDED("fma", ".f32 d32, a32, b32, c32", ROW3, std::fma(a, b, c), float, float, float, float),
    ROUNDED("sqrt", ".f32 d32, a32", ROW1, std::sqrt(a), float, float),
    ROUNDED("rcp", ".f64 d64, a64", ROW1, 1 / a, double, double),
    ROUNDED("cvt", ".f32.f64 d32, a64", ROW1, float(a), float, double),
    ROUNDED("cvt", ".f32.s32 d32, a32", ROW1, float(a), float, s32),
    ROUNDED("cvt", ".f32.u64 d32, a64", ROW1, float(static_cast<long double>(a)), float, u64),
    ROUNDED("cvt", ".f64.s64 d64, a64", ROW1, double(a), double, s64),
    ROW1(f16, float, "cvt.rp.f16.f32 d16, a32", narrowed<f16>(a, true)),
    ROW1(f16, double, "cvt.rm.f16.f64 d16, a64", narrowed<f16>(a, false)),
    ROW1(f16, s64, "cvt.rz.f16.s64 d16, a64", narrowed<f16>(a, a < 0)),
    ROW1(bf16, float, "cvt.rz.bf16.f32 d16, a32", narrowed<bf16>(a, a < 0)),
    ROW1(bf16, u64, "cvt.rp.bf16.u64 d16, a64", narrowed<bf16>(a, true)),
    ROW1(f16, float, "cvt.rn.relu.f16.f32 d16, a32", a <= 0 ? 0 : a),
    ROW1(f16, float, "cvt.rn.satfinite.f16.f32 d16, a32",
         a > 65504    ? 65504
         : a < -65504 ? -65504
                      : a),
    ROW2(f16, float, float, "cvt.rn.f16x2.f32 c32, a32, b32; mov.b32 {_, d16}, c32", (void(b), a)),
    ROW1(s32, float, "cvt.rni.s32.f32 d32, a32", converted<s32>(std::nearbyint(a))),
    ROW1(u32, float, "cvt.rpi.u32.f32 d32, a32", converted<u32>(std::ceil(a))),
    ROW1(s32, float, "cvt.rmi.ftz.s32.f32 d32, a32", converted<s32>(std::floor(flushed(a)))),
    ROW1(s64, float, "cvt.rzi.s64.f32 d64, a32", converted<s64>(a)),
    ROW1(s32, double, "cvt.rmi.s32.f64 d32, a64", converted<s32>(std::floor(a))),
    ROW1(u64, double, "cvt.rzi.u64.f64 d64, a64", converted<u64>(a)),
    ROW1(s16, f16, "cvt.rni.s16.f16 d16, a16", converted<s16>(std::nearbyint(float(a)))),
    ROW1(float, float, "cvt.sat.f32.f32 d32, a32", unit(a)),
    ROW1(double, float, "cvt.ftz.f64.f32 d64, a32", flushed(a)),
    ROW2(float, float, float, "add.ftz.f32 d32, a32, b32", flushed(flushed(a) + flushed(b))),
    ROW2(float, float, float, "mul.rn.sat.f32 d32, a32, b32", unit(a *b)),
    ROW2(float, float, float, "min.f32 d32, a32, b32",
         a == b && std::signbit(b) ? b
         : a == b                  ? a
                                   : std::fmin(a, b)),
    ROW2(float, float, float, "max.xorsign.abs.f32 d32, a32, b32",
         (std::signbit(a) != std::signbit(b) ? -1 : 1) * std::fmax(std::fabs(a), std::fabs(b))),
    ROW2(u32, float, float, "setp.lt.ftz.f32 p, a32, b32; selp.u32 d32, 1, 0, p",
         flushed(a) < flushed(b)),
    ROW2(u32, double, double, "setp.equ.f64 p, a64, b64; selp.u32 d32, 1, 0, p", !(a < b || a > b)),
    ROW2(u32, f16, f16,
         "mov.b32 a32, {a16, b16}; mov.b32 b32, {b16, a16}; set.gtu.u32.f16x2 d32, a32, b32",
         (a <= b ? 0 : 0xffff) | (b <= a ? 0 : 0xffff0000)),
    ROW1(u32, float, "testp.subnormal.f32 p, a32; selp.u32 d32, 1, 0, p",
         std::fpclassify(a) == FP_SUBNORMAL),
    ROW1(u32, double, "testp.finite.f64 p, a64; selp.u32 d32, 1, 0, p", std::isfinite(a)),
    ROW3(f16, f16, f16, f16, "fma.rn.f16 d16, a16, b16, c16",
         static_cast<__float128>(double(a) * double(b)) + double(c)),
    ROW2(f16, f16, f16, "add.sat.f16 d16, a16, b16", unit(f16(a + b)))};

} // namespace

int main(int argc, char **argv) {
  run(k_integer_rows, argc > 1 ? argv[1] : nullptr);
  run(k_video_rows, argc > 1 ? argv[1] : nullptr);
  run(k_float_rows, argc > 1 ? argv[1] : nullptr);
}
