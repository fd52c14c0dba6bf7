// Prints a value of any type as pieces: as an operand of a check, or streamed with `<<`.
//
// Only a user's own `PrintTo` or `operator<<` needs a real stream and formatting on the device.
#pragma once

#include <gridtest/test/outputs.h>
#include <gridtest/test/traits.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing::internal {

namespace lookup {
template <class T> void call_print_to(const T &value, std::ostream *stream) {
  PrintTo(value, stream);
}
} // namespace lookup

template <class Out, class Stored> void print(Out &out, const Stored &stored);

template <class Out> void put_stream(Out &out, const std::ostringstream &stream) {
  const auto text = stream.str();
  if (!text.empty())
    out.sized(Tag::Text, text.data(), text.size());
}

template <class Out, class Char> void print_string(Out &out, const Char *text, size_t length) {
  if constexpr (!__is_same(Char, char))
    put(out, __is_same(Char, wchar_t) ? "L"
             : sizeof(Char) == 1      ? "u8"
             : sizeof(Char) == 2      ? "u"
                                      : "U");
  out.sized(sizeof(Char) == 1   ? Tag::String
            : sizeof(Char) == 2 ? Tag::String16
                                : Tag::String32,
            text, length * sizeof(Char));
}

template <class Out, class Char> void print_c_string(Out &out, const Char *text) {
  if (text)
    print_string(out, text, length_of(text));
  else
    out.scalar(Tag::Pointer, 0);
}

/// Of a large object, only the ends.
template <class Out> void print_bytes(Out &out, const char *bytes, size_t size) {
  constexpr size_t k_most = 131;
  constexpr size_t k_end = 64;
  out.scalar(Tag::Unsigned, size);
  put(out, "-byte object <");
  out.sized(Tag::Bytes, bytes, size <= k_most ? size : k_end);
  if (size > k_most) {
    const size_t resume = (size - k_end + 1) / 2 * 2;
    put(out, " ... ");
    out.sized(Tag::Bytes, bytes + resume, size - resume);
  }
  put(out, ">");
}

template <class Out, class T> void print_array(Out &out, const T *elements, size_t count) {
  constexpr size_t k_most = 18;
  constexpr size_t k_end = 8;
  for (size_t i = 0; i < count; ++i) {
    put(out, i == 0 ? "{ " : ", ");
    if (i == k_end && count > k_most) {
      put(out, "..., ");
      i = count - k_end;
    }
    internal::print(out, elements[i]);
  }
  put(out, " }");
}

template <class Out, class Range> void print_range(Out &out, const Range &range) {
  constexpr size_t k_most = 32;
  size_t count = 0;
  for (auto at = range.begin(); at != range.end(); ++at) {
    put(out, count == 0 ? "{ " : ", ");
    if (count++ == k_most) {
      put(out, "...");
      break;
    }
    if constexpr (std::is_convertible_v<decltype(*at), bool> &&
                  !std::is_reference_v<decltype(*at)> && std::is_class_v<decltype(*at)>)
      out.scalar(Tag::Bool, static_cast<bool>(*at)); // The proxy of `vector<bool>`.
    else
      internal::print(out, *at);
  }
  put(out, count == 0 ? "{}" : " }");
}

template <class Out, class Tuple, size_t... Index>
void print_tuple(Out &out, const Tuple &tuple, std::index_sequence<Index...> /*indices*/) {
  using std::get;
  put(out, "(");
  ((Index == 0 ? void() : put(out, ", "), internal::print(out, get<Index>(tuple))), ...);
  put(out, ")");
}

template <class Out, class Pointer> void print_smart_pointer(Out &out, const Pointer &pointer) {
  if (pointer.get() == nullptr)
    return put(out, "(nullptr)");
  put(out, "(ptr = ");
  out.scalar(Tag::Pointer, reinterpret_cast<uintptr_t>(pointer.get()));
  if constexpr (!std::is_void_v<typename Pointer::element_type>) {
    put(out, ", value = ");
    internal::print(out, *pointer.get());
  }
  put(out, ")");
}

GRIDTEST_TRAIT_(has_y, value.y);
GRIDTEST_TRAIT_(has_z, value.z);
GRIDTEST_TRAIT_(has_w, value.w);

/// Like a tuple. The elements of `char4` are numbers too.
template <class Out, class T> void print_vector(Out &out, const T &vector) {
  constexpr int k_packed = k_packing<T>.lanes;
  for (int lane = 0; lane < (k_packed ? k_packed : 1 + has_y<T> + has_z<T> + has_w<T>); ++lane) {
    put(out, lane == 0 ? "(" : ", ");
    if constexpr (k_packed != 0)
      out.scalar(lane_tag<T>(), lane_scalar(vector, lane));
    else
      internal::print(out, +reinterpret_cast<const decltype(vector.x) *>(&vector)[lane]);
  }
  put(out, ")");
}

template <class T> constexpr bool is_printed_as_vector() {
  if constexpr (k_packing<T>.lanes > 1 || is_vendor_vector<T>)
    return !lookup::has_own_insertion<T>;
  return false;
}

template <class T> constexpr bool is_printed_as_range() {
  if constexpr (is_range<T>) // A range of itself would never end.
    return !__is_same(std::decay_t<decltype(*std::declval<const T &>().begin())>, T);
  return false;
}

/// The plugin knows this function by name. It drops the call if the operator is not in the image,
/// as that of a library for the host is not.
template <class T> [[gnu::noinline]] void insert_if_defined(std::ostream &stream, const T &value) {
  stream << value;
}

template <class Out, class T> void print_by_insertion(Out &out, const T &value) {
  constexpr int k_untouched = -1; // Even an empty text would reset it.
  std::ostringstream stream;
  stream.width(k_untouched);
  insert_if_defined(stream, value);
  if (stream.width() == k_untouched && stream.view().empty())
    print_bytes(out, &reinterpret_cast<const char &>(value), sizeof value);
  else
    put_stream(out, stream);
}

template <class Out, class T> void print_object(Out &out, const T &value) {
  if constexpr (lookup::has_print_to<T>) {
    std::ostringstream stream;
    lookup::call_print_to(value, &stream);
    put_stream(out, stream);
  } else if constexpr (is_printed_as_vector<T>()) {
    print_vector(out, value);
  } else if constexpr (is_string<T>) {
    print_string(out, value.data(), value.size());
  } else if constexpr (is_optional<T>) {
    put(out, "(");
    value.has_value() ? internal::print(out, *value) : put(out, "nullopt");
    put(out, ")");
  } else if constexpr (is_printed_as_range<T>()) {
    print_range(out, value);
  } else if constexpr (is_pair<T> || (is_tuple<T> && !has_insertion<T>)) {
    print_tuple(out, value, std::make_index_sequence<std::tuple_size<T>::value>());
  } else if constexpr (is_variant<T>) {
    put(out, "(index ");
    out.scalar(Tag::Unsigned, value.index());
    put(out, " with value ");
    visit([&](const auto &held) { internal::print(out, held); }, value);
    put(out, ")");
  } else if constexpr (is_smart_pointer<T>) {
    print_smart_pointer(out, value);
  } else if constexpr (is_reference_wrapper<T>) {
    internal::print(out, value.get());
  } else if constexpr (has_insertion<T> && !std::is_member_pointer_v<T>) {
    print_by_insertion(out, value);
  } else {
    print_bytes(out, &reinterpret_cast<const char &>(value), sizeof value);
  }
}

template <class Out, class Stored> void print(Out &out, const Stored &stored) {
  using T = Plain<Stored>;
  if constexpr (std::is_array_v<Stored>) {
    constexpr size_t count = std::extent_v<Stored>;
    if constexpr (is_character<std::remove_const_t<std::remove_extent_t<Stored>>>) {
      const bool ended = stored[count - 1] == 0;
      print_string(out, stored, count - ended);
      if (!ended)
        put(out, " (no terminating NUL)");
    } else {
      print_array(out, stored, count);
    }
  } else if constexpr (std::is_function_v<Stored>) {
    out.scalar(Tag::Pointer, reinterpret_cast<uintptr_t>(&stored));
  } else if constexpr (is_c_string<T>()) {
    out.scalar(Tag::Pointer, reinterpret_cast<uintptr_t>(stored));
    if (stored) {
      put(out, " pointing to ");
      print_c_string(out, stored);
    }
  } else if constexpr (k_scalar_tag<T> != Tag::None) {
    out.scalar(k_scalar_tag<T>, scalar_bits(stored));
  } else if constexpr (is_one_of<T, __int128_t, __uint128_t>) {
    const T value = stored;
    out.sized(__is_same(T, __int128_t) ? Tag::Signed128 : Tag::Unsigned128, &value, sizeof value);
  } else {
    // Only a C-style cast can drop an address space.
    print_object(out, *(const T *)__builtin_addressof(stored));
  }
}

/// A C string without its address.
template <class Out, class T> void print_tersely(Out &out, const T &value) {
  if constexpr (is_c_string<std::decay_t<const T>>())
    print_c_string(out, +value);
  else
    internal::print(out, value);
}

template <class Out> void stream_flags(Out &out, std::ios_base &(*manipulator)(std::ios_base &)) {
  using namespace ::gridtest::protocol;
  using Base = std::ios_base;
  // What a manipulator sets shows on a stream with no flags, and what it clears on one with all.
  const auto applied = [&](Base::fmtflags before) -> uint64_t {
    std::ostringstream stream;
    stream.flags(before);
    manipulator(stream);
    const auto bit = [&](Base::fmtflags flag, FormatFlag ours) -> uint32_t {
      return stream.flags() & flag ? ours : 0;
    };
    return bit(Base::hex, k_format_hex) | bit(Base::oct, k_format_octal) |
           bit(Base::uppercase, k_format_uppercase) | bit(Base::showbase, k_format_show_base) |
           bit(Base::showpos, k_format_show_plus) | bit(Base::fixed, k_format_fixed) |
           bit(Base::scientific, k_format_scientific) | bit(Base::left, k_format_left);
  };
  out.scalar(Tag::Flags, applied(Base::fmtflags()) | ~applied(~Base::fmtflags()) << 32);
}

/// The value may be a manipulator such as `std::setw`.
template <class Out, class T> void stream_object(Out &out, const T &value) {
  std::ostringstream stream;
  stream.precision(::gridtest::protocol::k_streamed_precision);
  stream << value;
  put_stream(out, stream);
  if (stream.width() != 0)
    out.scalar(Tag::Width, stream.width());
  if (stream.precision() != ::gridtest::protocol::k_streamed_precision)
    out.scalar(Tag::Precision, stream.precision());
  if (stream.fill() != ' ')
    out.scalar(Tag::Fill, stream.fill());
}

/// As `<<` on a stream. A type that has no such operator is printed as an operand.
template <class Out, class Stored> void stream(Out &out, const Stored &stored) {
  using T = Plain<std::decay_t<const Stored>>;
  using Manipulator = std::ios_base &(*)(std::ios_base &);
  constexpr Tag tag = k_scalar_tag<T>;
  if constexpr (is_one_of<T, char *, const char *>) {
    const char *const text = stored;
    put(out, text ? text : "(null)");
  } else if constexpr (__is_same(T, Manipulator)) {
    stream_flags(out, stored);
  } else if constexpr (tag == Tag::Char) {
    const char character = static_cast<char>(stored);
    out.sized(Tag::Text, &character, 1);
  } else if constexpr (tag == Tag::Float || tag == Tag::Double) {
    out.scalar(Tag::Streamed, scalar_bits(static_cast<double>(widened(stored))));
  } else if constexpr (tag == Tag::Pointer) {
    const uint64_t address = scalar_bits<T>(stored);
    address != 0 ? out.scalar(tag, address) : put(out, "(null)");
  } else if constexpr (is_string<T>) {
    if constexpr (sizeof *stored.data() == 1)
      out.sized(Tag::Text, stored.data(), stored.size());
    else
      internal::print(out, stored);
  } else if constexpr (tag == Tag::None && !std::is_integral_v<T> && !is_vendor_float<T> &&
                       has_insertion<T>) {
    stream_object(out, stored);
  } else {
    internal::print(out, stored);
  }
}

} // namespace testing::internal
GRIDTEST_END_HOST_DEVICE
