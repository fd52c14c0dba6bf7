// What the printers need to know about a type.
//
// Library types are told by their members instead of by name, so that their likes in other
// libraries print the same.
#pragma once

#include <gridtest/test/interface.h>
#include <gridtest/test/standard.h>
#include <gridtest/test/vendor_types.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing::internal {

template <class T> struct WithoutAddressSpace {
  using type = T;
};
#define GRIDTEST_ADDRESS_SPACE_(number)                                                            \
  template <class T> struct WithoutAddressSpace<T __attribute__((address_space(number)))> {        \
    using type = T;                                                                                \
  };
GRIDTEST_ADDRESS_SPACE_(1)
GRIDTEST_ADDRESS_SPACE_(3)
GRIDTEST_ADDRESS_SPACE_(4)
GRIDTEST_ADDRESS_SPACE_(5)
#undef GRIDTEST_ADDRESS_SPACE_

/// The type of a value, wherever it is stored: an element of a `__gpu_local` array is an `int` too.
template <class T> using Plain = std::remove_cv_t<typename WithoutAddressSpace<T>::type>;

template <class T, class... Others> inline constexpr bool is_one_of = (__is_same(T, Others) || ...);

template <class T>
inline constexpr bool is_character = is_one_of<T, char, wchar_t, char16_t, char32_t>;
#ifdef __cpp_char8_t
template <> inline constexpr bool is_character<char8_t> = true;
#endif

/// Defines `name<T>`: whether the expression is valid for a `const T &value`.
#define GRIDTEST_TRAIT_(name, ...)                                                                 \
  template <class T>                                                                               \
  auto name##_probe(const T &value, int) -> decltype(void((__VA_ARGS__)), char());                 \
  template <class T> int name##_probe(const T &, long);                                            \
  template <class T>                                                                               \
  inline constexpr bool name = sizeof(name##_probe<T>(std::declval<const T &>(), 0)) == 1

// These have a namespace of their own, in which only the user's functions can be found.
namespace lookup {
void PrintTo();
// It beats an operator that the value would have to be converted for.
template <class T> void operator<<(std::ostream &, const T &) = delete;

GRIDTEST_TRAIT_(has_print_to, PrintTo(value, std::declval<std::ostream *>()));
GRIDTEST_TRAIT_(has_own_insertion, operator<<(std::declval<std::ostream &>(), value));
} // namespace lookup

GRIDTEST_TRAIT_(has_insertion, std::declval<std::ostream &>() << value);
GRIDTEST_TRAIT_(is_string, value.data(), value.size(), sizeof(typename T::traits_type));
GRIDTEST_TRAIT_(is_range, value.begin() != value.end(), *value.begin());
GRIDTEST_TRAIT_(is_pair, value.first, value.second, sizeof(typename T::first_type *));
GRIDTEST_TRAIT_(is_tuple, std::tuple_size<T>::value);
GRIDTEST_TRAIT_(is_optional, value.has_value(), *value);
GRIDTEST_TRAIT_(is_variant, value.valueless_by_exception(), value.index());
GRIDTEST_TRAIT_(is_smart_pointer, value.get() == nullptr, sizeof(typename T::element_type *));
GRIDTEST_TRAIT_(is_reference_wrapper, &value.get(), sizeof(typename T::type *));

template <class T> constexpr bool is_c_string() {
  if constexpr (std::is_pointer_v<T>)
    return is_character<std::remove_const_t<std::remove_pointer_t<T>>>;
  return false;
}

/// Whether the user has said how to print a pointer or an enumerator. The library's own operators
/// do not count: they would read a pointer to bytes as a string.
template <class T> constexpr bool has_own_printer() {
  if constexpr (std::is_arithmetic_v<std::remove_pointer_t<T>>)
    return false;
  else
    return lookup::has_print_to<T> || lookup::has_own_insertion<T>;
}

/// A vendor's 8-bit number travels as a `float`.
template <class T> constexpr Tag lane_tag() {
  return k_packing<T>.lane_bytes() == 1           ? Tag::Float
         : k_packing<T>.format.exponent_bits == 8 ? Tag::BFloat
                                                  : Tag::Half;
}

template <class T> uint64_t lane_scalar(const T &value, int lane) {
  constexpr Format k_format = k_packing<T>.format;
  const uint16_t bits = lane_bits(value, lane);
  return lane_tag<T>() == Tag::Float ? float_bits_of(k_format, bits) : bits;
}

/// The tag of a type that travels as one scalar, else `None`.
template <class T> constexpr Tag scalar_tag() {
  if constexpr (__is_same(T, bool))
    return Tag::Bool;
  else if constexpr (is_one_of<T, char, signed char, unsigned char>)
    return Tag::Char;
  else if constexpr (is_character<T>)
    return __is_same(T, wchar_t) ? Tag::WideChar : Tag::CodePoint;
  else if constexpr (std::is_integral_v<T>)
    return sizeof(T) > sizeof(uint64_t) ? Tag::None : T(-1) < T(0) ? Tag::Signed : Tag::Unsigned;
  else if constexpr (is_one_of<T, _Float16, __fp16>)
    return Tag::Half;
  else if constexpr (__is_same(T, __bf16))
    return Tag::BFloat;
  else if constexpr (std::is_floating_point_v<T>)
    return __is_same(T, float) ? Tag::Float : Tag::Double;
  else if constexpr (std::is_null_pointer_v<T>)
    return Tag::NullPointer;
  else if constexpr (std::is_pointer_v<T>)
    return has_own_printer<T>() ? Tag::None : Tag::Pointer;
  else if constexpr (std::is_enum_v<T>)
    return has_own_printer<T>()                          ? Tag::None
           : std::is_signed_v<std::underlying_type_t<T>> ? Tag::Signed
                                                         : Tag::Unsigned;
  else if constexpr (is_vendor_float<T>)
    return lookup::has_print_to<T> ? Tag::None : lane_tag<T>();
  else
    return Tag::None;
}

template <class T> inline constexpr Tag k_scalar_tag = scalar_tag<Plain<T>>();

template <class T, std::enable_if_t<is_vendor_float<T>, int> = 0>
uint64_t scalar_bits(const T &value) {
  return lane_scalar(value, 0);
}

template <class Stored, std::enable_if_t<!is_vendor_float<Stored>, int> = 0>
uint64_t scalar_bits(const Stored &stored) {
  using T = Plain<Stored>;
  const T value = stored;
  if constexpr (__is_same(T, char))
    return static_cast<unsigned char>(value);
  else if constexpr (k_scalar_tag<T> == Tag::Half || k_scalar_tag<T> == Tag::BFloat)
    return __builtin_bit_cast(uint16_t, value);
  else if constexpr (__is_same(T, float))
    return __builtin_bit_cast(uint32_t, value);
  else if constexpr (std::is_floating_point_v<T>)
    return __builtin_bit_cast(uint64_t, static_cast<double>(value));
  else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>)
    return reinterpret_cast<uintptr_t>(value);
  else
    return static_cast<uint64_t>(value);
}

} // namespace testing::internal
GRIDTEST_END_HOST_DEVICE
