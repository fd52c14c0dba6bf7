// Comparisons of both units. A greater-than is a less-than with its sources reversed.
#include "simulator/amdgcn/table.h"

namespace gridtest::simulator::amdgcn {
namespace {

constexpr auto equal = [](auto a, auto b) { return a == b; };
constexpr auto unequal = [](auto a, auto b) { return a != b; };
constexpr auto less = [](auto a, auto b) { return a < b; };
constexpr auto at_most = [](auto a, auto b) { return a <= b; };

template <typename T, typename F> void add_predicate(Table &t, const std::string &names, F f) {
  if constexpr (std::is_same_v<T, f16>)
    t.lanewise<bool(T, T)>(names, f);
  else
    t.vector<bool(T, T)>(names, f);
}

template <typename T> void add_vector(Table &t, const char *suffix) {
  const auto n = [&](const char *names) { return Table::typed(names, suffix); };
  add_predicate<T>(t, n("v_cmp_eq"), equal);
  add_predicate<T>(t, n("v_cmp_ne v_cmp_neq"), unequal);
  add_predicate<T>(t, n("v_cmp_lt"), less);
  add_predicate<T>(t, n("v_cmp_le"), at_most);
  t.reversed(n("v_cmp_gt"), n("v_cmp_lt"));
  t.reversed(n("v_cmp_ge"), n("v_cmp_le"));
  if constexpr (!std::is_integral_v<T>) {
    add_predicate<T>(t, n("v_cmp_lg"), [](auto a, auto b) { return std::islessgreater(a, b); });
    add_predicate<T>(t, n("v_cmp_nlg"), [](auto a, auto b) { return !std::islessgreater(a, b); });
    add_predicate<T>(t, n("v_cmp_u"), [](auto a, auto b) { return std::isunordered(a, b); });
    add_predicate<T>(t, n("v_cmp_o"), [](auto a, auto b) { return !std::isunordered(a, b); });
    add_predicate<T>(t, n("v_cmp_nlt"), [](auto a, auto b) { return !(a < b); });
    add_predicate<T>(t, n("v_cmp_nle"), [](auto a, auto b) { return !(a <= b); });
    t.reversed(n("v_cmp_ngt"), n("v_cmp_nlt"));
    t.reversed(n("v_cmp_nge"), n("v_cmp_nle"));
  }
}

template <typename T> void add_scalar(Table &t, const char *suffix) {
  const auto n = [&](const char *names) { return Table::typed(names, suffix); };
  t.scalar<bool(T, T)>(n("s_cmp_eq s_cmpk_eq"), equal);
  t.scalar<bool(T, T)>(n("s_cmp_lg s_cmpk_lg"), unequal);
  if constexpr (sizeof(T) == 4) {
    t.scalar<bool(T, T)>(n("s_cmp_lt s_cmpk_lt"), less);
    t.scalar<bool(T, T)>(n("s_cmp_le s_cmpk_le"), at_most);
    t.reversed(n("s_cmp_gt s_cmpk_gt"), n("s_cmp_lt"));
    t.reversed(n("s_cmp_ge s_cmpk_ge"), n("s_cmp_le"));
  }
}

/// Bits 0 and 1 of `classes` are the signalling and the quiet NaN. Bits 2 to 9 go from -infinity
/// through normal, denormal and zero to +infinity.
template <unsigned k_fraction, typename T> bool is_in_classes(T bits, u32 classes) {
  constexpr T k_sign = T{1} << (sizeof(T) * 8 - 1);
  constexpr T k_normal = T{1} << k_fraction;
  constexpr T k_infinity = k_sign - k_normal;
  const T magnitude = bits & (k_sign - 1);
  const u32 rank = u32{magnitude != 0} + u32{magnitude >= k_normal} + u32{magnitude == k_infinity};
  const u32 bit = magnitude > k_infinity ? u32{(magnitude & k_normal / 2) != 0}
                  : (bits & k_sign) != 0 ? 5 - rank
                                         : 6 + rank;
  return (classes >> bit & 1) != 0;
}

} // namespace

void add_comparison_rows(Table &t) {
  add_vector<u16>(t, "_u16");
  add_vector<i16>(t, "_i16");
  add_vector<u32>(t, "_u32");
  add_vector<i32>(t, "_i32");
  add_vector<u64>(t, "_u64");
  add_vector<i64>(t, "_i64");
  add_vector<f16>(t, "_f16");
  add_vector<f32>(t, "_f32");
  add_vector<f64>(t, "_f64");
  add_scalar<u32>(t, "_u32");
  add_scalar<i32>(t, "_i32");
  add_scalar<u64>(t, "_u64");
  // These look at bits, so that the denormal mode leaves them alone.
  t.vector("v_cmp_class_f16", [](u16 a, u16 classes) { return is_in_classes<10>(a, classes); });
  t.vector("v_cmp_class_f32", [](u32 a, u32 classes) { return is_in_classes<23>(a, classes); });
  t.vector("v_cmp_class_f64", [](u64 a, u32 classes) { return is_in_classes<52>(a, classes); });
}

} // namespace gridtest::simulator::amdgcn
