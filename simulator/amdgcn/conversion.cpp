// Conversions to, from and between floating-point formats. Those to integers saturate.
#include "simulator/amdgcn/table.h"

#include <algorithm>

namespace gridtest::simulator::amdgcn {
namespace {

constexpr auto convert = [](auto a) { return a; };

template <typename Integer>
constexpr auto truncate = [](auto a) { return saturate_to<Integer>(a); };

template <unsigned k_byte> void add_byte_row(Table &t) {
  t.vector("v_cvt_f32_ubyte" + std::to_string(k_byte),
           [](u32 a) { return static_cast<f32>(static_cast<u8>(a >> k_byte * 8)); });
}

u32 pack(u16 low, u16 high) { return u32{high} << 16 | low; }

/// From -1 or 0 to 1, in the integer's whole range.
template <typename Integer> u16 normalised(f64 a) {
  constexpr f64 k_most = std::numeric_limits<Integer>::max();
  return saturate_to<Integer>(std::nearbyint(std::clamp(a, -1.0, 1.0) * k_most));
}

template <typename Integer> void add_normalising_rows(Table &t, const std::string &to) {
  constexpr auto both = [](f32 a, f32 b) {
    return pack(normalised<Integer>(a), normalised<Integer>(b));
  };
  const std::string names = Table::typed("v_cvt_pknorm v_cvt_pk_norm", to);
  t.lanewise<u32(f32, f32)>(Table::typed(names, "_f32"), both);
  t.lanewise<u32(f16, f16)>(Table::typed(names, "_f16"), both);
  t.lanewise<u16(f16)>("v_cvt_norm" + to + "_f16", [](f32 a) { return normalised<Integer>(a); });
  t.lanewise("v_cvt_pk" + to + "_f32",
             [](f32 a, f32 b) { return pack(saturate_to<Integer>(a), saturate_to<Integer>(b)); });
}

} // namespace

void add_conversion_rows(Table &t) {
  t.vector<f32(i32)>("v_cvt_f32_i32", convert);
  t.vector<f32(u32)>("v_cvt_f32_u32", convert);
  t.vector<f64(i32)>("v_cvt_f64_i32", convert);
  t.vector<f64(u32)>("v_cvt_f64_u32", convert);
  t.vector<f32(f64)>("v_cvt_f32_f64", convert);
  t.vector<f64(f32)>("v_cvt_f64_f32", convert);
  t.lanewise<f16(f32)>("v_cvt_f16_f32", convert);
  t.lanewise<f32(f16)>("v_cvt_f32_f16", [](f32 a) { return std::isnan(a) ? a + a : a; });
  t.lanewise<f16(i16)>("v_cvt_f16_i16", convert);
  t.lanewise<f16(u16)>("v_cvt_f16_u16", convert);
  add_byte_row<0>(t);
  add_byte_row<1>(t);
  add_byte_row<2>(t);
  add_byte_row<3>(t);

  t.vector<i32(f32)>("v_cvt_i32_f32", truncate<i32>);
  t.vector<u32(f32)>("v_cvt_u32_f32", truncate<u32>);
  t.vector<i32(f64)>("v_cvt_i32_f64", truncate<i32>);
  t.vector<u32(f64)>("v_cvt_u32_f64", truncate<u32>);
  t.lanewise<i16(f16)>("v_cvt_i16_f16", truncate<i16>);
  t.lanewise<u16(f16)>("v_cvt_u16_f16", truncate<u16>);
  t.lanewise("v_cvt_flr_i32_f32 v_cvt_floor_i32_f32",
             [](f32 a) { return saturate_to<i32>(std::floor(a)); });
  t.lanewise("v_cvt_rpi_i32_f32 v_cvt_nearest_i32_f32",
             [](f32 a) { return saturate_to<i32>(std::floor(a + 0.5)); });

  t.lanewise<u32(f16, f16)>("v_pack_b32_f16",
                            [](f32 a, f32 b) { return pack(to_half(a), to_half(b)); });
  t.lanewise("v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32", [](f32 a, f32 b) {
    return pack(to_half(a, Rounding::Zero), to_half(b, Rounding::Zero));
  });
  t.lanewise("v_cvt_pk_f16_f32", [](f32 a, f32 b) { return pack(to_half(a), to_half(b)); });
  t.lanewise("v_cvt_pk_bf16_f32", [](f32 a, f32 b) { return pack(to_bfloat(a), to_bfloat(b)); });
  t.lanewise("v_cvt_f32_bf16", [](u16 a) { return bfloat_to_float(a); });
  t.lanewise("v_cvt_off_f32_i4",
             [](u32 a) { return static_cast<f32>(static_cast<i32>(a << 28)) * 0x1p-32F; });
  t.lanewise("v_cvt_pk_u8_f32", [](f32 a, u32 byte, u32 old) {
    const u32 at = byte % 4 * 8;
    return (old & ~(0xffU << at)) | u32{saturate_to<u8>(std::nearbyint(a))} << at;
  });
  add_normalising_rows<i16>(t, "_i16");
  add_normalising_rows<u16>(t, "_u16");
}

} // namespace gridtest::simulator::amdgcn
