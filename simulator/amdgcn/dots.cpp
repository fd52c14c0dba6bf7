// Dot products and sums of differences, over the fields of two words.
#include "simulator/amdgcn/meanings.h"
#include "simulator/amdgcn/translation.h"
#include "simulator/core/formats.h"

namespace gridtest::simulator::amdgcn {
namespace {

/// Adds `term` of each pair of fields to `sum`. A field is extended as its word's type is.
template <unsigned k_bits, typename A, typename B, typename Term>
i64 sum_fields(A a, B b, i64 sum, Term term) {
  for (unsigned offset = 0; offset < 32; offset += k_bits)
    sum += term(i64{meaning::bit_field(a, offset, k_bits)},
                i64{meaning::bit_field(b, offset, k_bits)});
  return sum;
}

template <unsigned k_bits, typename T, typename A = T, typename B = T>
void add_dot(Table &t, const std::string &names) {
  constexpr auto dot = [](A a, B b, T c) {
    return sum_fields<k_bits>(a, b, c, [](i64 x, i64 y) { return x * y; });
  };
  t.lanewise<T(A, B, T)>(names, dot);
  t.lanewise(Table::typed(names, "/clamp"),
             [](A a, B b, T c) { return meaning::saturated<T>(decltype(dot){}(a, b, c)); });
}

/// The number at the end of each name is neg_lo, which says which sources are signed.
template <unsigned k_bits> void add_mixed_sign_dots(Table &t, const std::string &name) {
  add_dot<k_bits, i32, u32, u32>(t, name + "/0");
  add_dot<k_bits, i32, i32, u32>(t, name + "/1");
  add_dot<k_bits, i32, u32, i32>(t, name + "/2");
  add_dot<k_bits, i32, i32, i32>(t, name + "/3");
  t.special(name, [](Translation &x) {
    const std::string chosen =
        std::string(x.statement.mnemonic) + "/" + std::to_string(x.statement.take_number("neg_lo"));
    translate_vector_as(x, chosen);
  });
}

constexpr auto distance = [](i64 x, i64 y) { return x > y ? x - y : y - x; };

template <unsigned k_bits> void add_distance(Table &t, const char *name) {
  t.lanewise(name, [](u32 a, u32 b, u32 c) { return u32(sum_fields<k_bits>(a, b, c, distance)); });
}

/// The products are exact, and the sum is rounded once more by whoever narrows it.
f64 float_dot(const Format &left, const Format &right, u32 a, u32 b, f64 sum) {
  for (unsigned offset = 0; offset < 32; offset += left.bits)
    sum += left.value_of(a >> offset) * right.value_of(b >> offset);
  return sum;
}

template <const Format &k_left, const Format &k_right>
void add_byte_dot(Table &t, const char *name) {
  t.lanewise(name, [](u32 a, u32 b, f32 c) { return f32(float_dot(k_left, k_right, a, b, c)); });
}

} // namespace

void add_dot_rows(Table &t) {
  add_dot<16, u32>(t, "v_dot2_u32_u16");
  add_dot<16, i32>(t, "v_dot2_i32_i16 v_dot2c_i32_i16");
  add_dot<8, u32>(t, "v_dot4_u32_u8");
  add_dot<8, i32>(t, "v_dot4_i32_i8 v_dot4c_i32_i8");
  add_dot<4, u32>(t, "v_dot8_u32_u4");
  add_dot<4, i32>(t, "v_dot8_i32_i4 v_dot8c_i32_i4");
  add_mixed_sign_dots<8>(t, "v_dot4_i32_iu8");
  add_mixed_sign_dots<4>(t, "v_dot8_i32_iu4");

  add_distance<8>(t, "v_sad_u8");
  add_distance<16>(t, "v_sad_u16");
  add_distance<32>(t, "v_sad_u32");
  t.lanewise("v_sad_hi_u8",
             [](u32 a, u32 b, u32 c) { return u32(sum_fields<8>(a, b, 0, distance) << 16) + c; });
  t.lanewise("v_msad_u8", [](u32 a, u32 b, u32 c) {
    return u32(sum_fields<8>(a, b, c, [](i64 x, i64 y) { return y == 0 ? 0 : distance(x, y); }));
  });

  t.lanewise("v_dot2_f32_f16 v_dot2c_f32_f16 v_dot2acc_f32_f16", [](u32 a, u32 b, f32 c) {
    const auto product = [&](unsigned at) {
      return f64{from_bits<f16>(a >> at)} * from_bits<f16>(b >> at);
    };
    return flush_denormal(static_cast<f32>(product(0) + product(16) + flush_denormal(c)));
  });
  t.lanewise("v_dot2_f32_bf16 v_dot2c_f32_bf16 v_dot2acc_f32_bf16", [](u32 a, u32 b, f32 c) {
    return flush_denormal(f32(float_dot(formats::bf16, formats::bf16, a, b, flush_denormal(c))));
  });
  t.lanewise<f16(u32, u32, f16)>("v_dot2_f16_f16", [](u32 a, u32 b, f32 c) {
    return float_dot(formats::f16, formats::f16, a, b, c);
  });
  t.lanewise("v_dot2_bf16_bf16", [](u32 a, u32 b, u16 c) {
    return to_bfloat(float_dot(formats::bf16, formats::bf16, a, b, bfloat_to_float(c)));
  });
  add_byte_dot<formats::e4m3, formats::e4m3>(t, "v_dot4_f32_fp8_fp8");
  add_byte_dot<formats::e4m3, formats::e5m2>(t, "v_dot4_f32_fp8_bf8");
  add_byte_dot<formats::e5m2, formats::e4m3>(t, "v_dot4_f32_bf8_fp8");
  add_byte_dot<formats::e5m2, formats::e5m2>(t, "v_dot4_f32_bf8_bf8");
}

} // namespace gridtest::simulator::amdgcn
