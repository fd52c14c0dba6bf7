// The functions behind GoogleTest's checks. Each returns `k_passed` or a report's token.
//
// What is inlined into a test is the comparison and one call. The first three parameters are always
// the check's place, its file, and the text of its arguments.
#pragma once

#include <gridtest/test/floating.h>
#include <gridtest/test/message.h>

#define GRIDTEST_SITE_ ::testing::internal::Place place, const char *file, const char *source

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {
namespace internal {

using FailureToken = Token;

#ifdef __AMDGPU__
/// A wave runs the two sides of a branch in turn, and the compiler tends to leave a side that
/// returns for last. If the other lanes then spin, waiting for the failed ones, no report is ever
/// sent. This destructor is on both paths and cannot be duplicated, so the report comes before
/// either goes on.
struct FatalToken {
  Token token;

  [[gnu::always_inline, gnu::nodebug]] FatalToken(Token token) : token(token) {}
  [[gnu::always_inline, gnu::nodebug]] ~FatalToken() { __builtin_amdgcn_wave_barrier(); }
  [[gnu::always_inline, gnu::nodebug]] operator Token() const { return token; }
};
#else
using FatalToken = Token;
#endif

// Setting the low bit tells the optimiser that a report's token is never `k_passed`.
[[gnu::nodebug]] inline Token fail(GRIDTEST_SITE_) {
  return __gridtest_fail(place, file, source) | 1;
}

[[gnu::nodebug]] inline Token fail_scalars(GRIDTEST_SITE_, Tag first_tag, uint64_t first,
                                           Tag second_tag, uint64_t second) {
  const uint32_t tags = static_cast<uint32_t>(first_tag) | static_cast<uint32_t>(second_tag) << 8;
  return __gridtest_fail_scalars(place, file, source, tags, first, second) | 1;
}

/// A C string or an array is compared by address, and so printed as one, unless the other side is
/// a string.
template <class Other, class T> void send_operand(Token token, unsigned index, const T &value) {
  using Decayed = Plain<std::decay_t<const T>>;
  Wire wire{token, operand_field(index)};
  if constexpr (is_c_string<Decayed>() && is_string<std::decay_t<Other>>)
    print_c_string(wire, +value);
  else if constexpr (is_c_string<Decayed>() || std::is_array_v<T>)
    wire.scalar(Tag::Pointer, reinterpret_cast<uintptr_t>(+value));
  else
    internal::print(wire, value);
}

template <class A, class B>
[[gnu::noinline, gnu::cold]] Token fail_objects(GRIDTEST_SITE_, const A &a, const B &b) {
  const Token token = fail(place, file, source);
  if (token != k_quiet) {
    send_operand<B>(token, 0, a);
    send_operand<A>(token, 1, b);
  }
  return token;
}

template <class A, class B>
[[gnu::nodebug]] Token fail_comparison(GRIDTEST_SITE_, const A &a, const B &b) {
  if constexpr (k_scalar_tag<A> != Tag::None && k_scalar_tag<B> != Tag::None)
    return fail_scalars(place, file, source, k_scalar_tag<A>, scalar_bits(a), k_scalar_tag<B>,
                        scalar_bits(b));
  else
    return fail_objects(place, file, source, a, b) | 1;
}

// The operands' types are the caller's business, and here a literal no longer looks like one.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wsign-compare"
#define GRIDTEST_COMPARISON_(name, op)                                                             \
  template <class A, class B>                                                                      \
  [[gnu::nodebug]] Token name(GRIDTEST_SITE_, const A &a, const B &b) {                            \
    __gridtest_exact();                                                                            \
    if (GRIDTEST_COMPARE_(a, op, b))                                                               \
      return k_passed;                                                                             \
    return fail_comparison(place, file, source, a, b);                                             \
  }
GRIDTEST_COMPARISON_(check_not_equal, !=)
GRIDTEST_COMPARISON_(check_less, <)
GRIDTEST_COMPARISON_(check_less_equal, <=)
GRIDTEST_COMPARISON_(check_greater, >)
GRIDTEST_COMPARISON_(check_greater_equal, >=)
#undef GRIDTEST_COMPARISON_

template <class A, class B, class = std::enable_if_t<!__is_integral(A) || !__is_pointer(B)>>
[[gnu::nodebug]] Token check_equal(GRIDTEST_SITE_, const A &a, const B &b) {
  __gridtest_exact();
  if (GRIDTEST_COMPARE_(a, ==, b))
    return k_passed;
  return fail_comparison(place, file, source, a, b);
}
#pragma clang diagnostic pop

/// For `EXPECT_EQ(NULL, pointer)`.
template <class T> Token check_equal(GRIDTEST_SITE_, std::nullptr_t /*null*/, T *pointer) {
  return pointer ? fail_comparison(place, file, source, static_cast<T *>(nullptr), pointer)
                 : k_passed;
}

template <class T> [[gnu::nodebug]] Token check_true(GRIDTEST_SITE_, const T &condition) {
  return condition ? k_passed : fail(place, file, source);
}

inline Token check_true(GRIDTEST_SITE_, const AssertionResult &result) {
  if (result)
    return k_passed;
  Wire wire{fail(place, file, source), operand_field()};
  result.text().copy_to(wire);
  return wire.token;
}

template <class Char> bool strings_equal(const Char *a, const Char *b, bool ignore_case) {
  if (!a || !b)
    return a == b;
  const auto folded = [&](Char c) { return ignore_case && c >= 'A' && c <= 'Z' ? c + 32 : c; };
  for (; folded(*a) == folded(*b); ++a, ++b)
    if (*a == 0)
      return true;
  return false;
}

template <class Char>
[[gnu::noinline]] Token compare_strings(GRIDTEST_SITE_, const Char *a, const Char *b) {
  const auto kind = static_cast<ReportKind>(place >> 32 & 0xff);
  const bool ignore_case = kind == ReportKind::CaseEqual || kind == ReportKind::CaseNotEqual;
  const bool wanted = kind == ReportKind::Equal || kind == ReportKind::CaseEqual;
  if (strings_equal(a, b, ignore_case) == wanted)
    return k_passed;
  const Token token = fail(place, file, source);
  Stream{token, operand_field(0)}.value(a);
  Stream{token, operand_field(1)}.value(b);
  return token;
}

inline Token check_strings(GRIDTEST_SITE_, const char *a, const char *b) {
  return compare_strings(place, file, source, a, b);
}
template <class = void> Token check_strings(GRIDTEST_SITE_, const wchar_t *a, const wchar_t *b) {
  return compare_strings(place, file, source, a, b);
}

template <class T> [[gnu::nodebug]] Token check_almost_equal(GRIDTEST_SITE_, Real<T> a, Real<T> b) {
  if (Floating<T>::almost_equal(a, b))
    return k_passed;
  return fail_scalars(place, file, source, k_full_tag<T>, scalar_bits<T>(a), k_full_tag<T>,
                      scalar_bits<T>(b));
}

[[gnu::nodebug]] inline Token check_near(GRIDTEST_SITE_, Real<double> a, Real<double> b,
                                         Real<double> bound) {
  __gridtest_exact();
  if (__builtin_fabs(a - b) <= bound)
    return k_passed;
  const Token token = fail_scalars(place, file, source, Tag::FullDouble, scalar_bits<double>(a),
                                   Tag::FullDouble, scalar_bits<double>(b));
  return Stream{token, operand_field(2)}.scalar(Tag::FullDouble, scalar_bits<double>(bound)).token;
}

template <class Predicate, class... Values>
Token check_predicate(GRIDTEST_SITE_, Predicate predicate, const Values &...values) {
  __gridtest_exact();
  if (predicate(values...))
    return k_passed;
  const Token token = fail(place, file, source);
  unsigned index = 0;
  (Stream{token, operand_field(index++)}.value(values), ...);
  return token;
}

/// Notices the fatal failures of one statement.
class FatalFailureWatch {
public:
  FatalFailureWatch() : earlier_(*flags_ & k_had_new_fatal_failure) {
    *flags_ &= ~k_had_new_fatal_failure;
  }
  FatalFailureWatch(const FatalFailureWatch &) = delete;
  ~FatalFailureWatch() { *flags_ |= earlier_; }

  bool next_pass() { return ++pass_ <= 2; }
  bool is_first_pass() const { return pass_ == 1; }
  Token check(GRIDTEST_SITE_) const {
    return *flags_ & k_had_new_fatal_failure ? fail(place, file, source) : k_passed;
  }

private:
  uint32_t *flags_ = __gridtest_thread_flags();
  uint32_t earlier_;
  int pass_ = 0;
};

template <class T> AssertionResult at_most(const char *a_text, const char *b_text, T a, T b) {
  __gridtest_exact();
  AssertionResult result(a < b || Floating<T>::almost_equal(a, b));
  if (!result) {
    result << "Expected: (" << a_text << ") <= (" << b_text << ")\n  Actual: ";
    result.text().scalar(k_full_tag<T>, scalar_bits(a));
    result << " vs ";
    result.text().scalar(k_full_tag<T>, scalar_bits(b));
  }
  return result;
}

/// The characters of a C string or a string; `data` is null for a null C string.
struct Characters {
  const char *data;
  size_t size;

  Characters(const char *text) : data(text), size(text ? length_of(text) : 0) {}
  template <class String, class = std::enable_if_t<is_string<String>>>
  Characters(const String &text) : data(text.data() ? text.data() : ""), size(text.size()) {}

  bool has_at(size_t offset, Characters part) const {
    if (!data || !part.data || offset > size || part.size > size - offset)
      return false;
    for (size_t i = 0; i < part.size; ++i)
      if (data[offset + i] != part.data[i])
        return false;
    return true;
  }
  bool contains(Characters part) const {
    for (size_t offset = 0; offset <= size; ++offset)
      if (has_at(offset, part))
        return true;
    return false;
  }
};

template <class Needle, class Haystack>
AssertionResult substring(bool wanted, const char *needle_text, const char *haystack_text,
                          const Needle &needle, const Haystack &haystack) {
  const Characters part(needle), whole(haystack);
  AssertionResult result((whole.contains(part) || (!part.data && !whole.data)) == wanted);
  if (!result)
    result << "Value of: " << needle_text << "\n  Actual: \"" << needle
           << "\"\nExpected: " << (wanted ? "" : "not ") << "a substring of " << haystack_text
           << "\nWhich is: \"" << haystack << "\"";
  return result;
}

} // namespace internal

// For EXPECT_PRED_FORMAT2.
template <class = void>
AssertionResult FloatLE(const char *a_text, const char *b_text, internal::Real<float> a,
                        internal::Real<float> b) {
  return internal::at_most<float>(a_text, b_text, a, b);
}
template <class = void>
AssertionResult DoubleLE(const char *a_text, const char *b_text, internal::Real<double> a,
                         internal::Real<double> b) {
  return internal::at_most<double>(a_text, b_text, a, b);
}
template <class Needle, class Haystack>
AssertionResult IsSubstring(const char *needle_text, const char *haystack_text,
                            const Needle &needle, const Haystack &haystack) {
  return internal::substring(true, needle_text, haystack_text, needle, haystack);
}
template <class Needle, class Haystack>
AssertionResult IsNotSubstring(const char *needle_text, const char *haystack_text,
                               const Needle &needle, const Haystack &haystack) {
  return internal::substring(false, needle_text, haystack_text, needle, haystack);
}

template <class A, class B> constexpr bool StaticAssertTypeEq() {
  static_assert(__is_same(A, B), "the two types are not the same");
  return true;
}

} // namespace testing
GRIDTEST_END_HOST_DEVICE
