// Checks on many elements at once, and on `errno`.
#pragma once

#include <errno.h>
#include <gridtest/test/tolerance.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing::internal {

inline constexpr size_t k_differences_shown = 8;

/// `agree(i)` compares and `describe(text, i)` prints the elements at an index.
template <class Agree, class Describe>
Token check_elements(GRIDTEST_SITE_, const char *relation, const char *noun, size_t count,
                     Agree agree, Describe describe) {
  size_t differences = 0;
  for (size_t i = 0; i < count; ++i)
    differences += !agree(i);
  if (differences == 0)
    return k_passed;
  const Stream text{fail(place, file, source), operand_field()};
  if (text.token == k_quiet)
    return k_quiet;
  argument(text << "Expected ", source, 0) << relation;
  argument(text, source, 1) << ", but " << differences << " of " << count << noun
                            << (differences == 1 ? " differs:" : " differ:");
  for (size_t i = 0, shown = 0; i < count && shown < k_differences_shown; ++i) {
    if (!agree(i)) {
      describe(text << "\n  [" << i << "] ", i);
      ++shown;
    }
  }
  if (differences > k_differences_shown)
    text << "\n  and " << differences - k_differences_shown << " more";
  return text.token;
}

template <class A, class B>
Token check_arrays(GRIDTEST_SITE_, const A &a, const B &b, size_t count) {
  return check_elements(
      place, file, source, " to equal ", " elements", count,
      [&](size_t i) {
        __gridtest_exact();
        return GRIDTEST_COMPARE_(a[i], ==, b[i]);
      },
      [&](Stream text, size_t i) { exactly(exactly(text, a[i]) << " vs ", b[i]); });
}

template <class A, class B>
Token check_arrays_close(GRIDTEST_SITE_, const A &a, const B &b, size_t count,
                         ::gridtest::Tolerance tolerance) {
  using Element = Deviation<Plain<std::remove_reference_t<decltype(a[0])>>>;
  return check_elements(
      place, file, source, " to be close to ", " elements", count,
      [&](size_t i) { return Element(a[i], b[i], tolerance).is_close(); },
      [&](Stream text, size_t i) {
        exactly(exactly(text, a[i]) << " vs ", b[i]) << ", ";
        Element(a[i], b[i], tolerance).describe(text);
      });
}

template <class A, class B>
Token check_memory(GRIDTEST_SITE_, const A *a, const B *b, size_t size) {
  // Only a C-style cast can drop an address space.
  const auto *const left = (const unsigned char *)a;
  const auto *const right = (const unsigned char *)b;
  return check_elements(
      place, file, source, " to hold the same as ", " bytes", size,
      [&](size_t i) { return left[i] == right[i]; },
      [&](Stream text, size_t i) {
        (text.scalar(Tag::Hex, left[i]) << " vs ").scalar(Tag::Hex, right[i]);
      });
}

/// Clears `errno`, so that the next check sees only what follows this one.
inline Token check_errno(GRIDTEST_SITE_, int expected) {
  const int actual = errno;
  errno = 0;
  if (actual == expected)
    return k_passed;
  return fail_scalars(place, file, source, Tag::Signed, actual, Tag::Signed, expected);
}

} // namespace testing::internal
GRIDTEST_END_HOST_DEVICE

#define GRIDTEST_ELEMENTS_(severity, function, a, b, ...)                                          \
  GRIDTEST_CHECK_(severity, Worded, function, #a "\037" #b, a, b, __VA_ARGS__)
#define EXPECT_ARRAY_EQ(a, b, count) GRIDTEST_ELEMENTS_(Failure, check_arrays, a, b, count)
#define ASSERT_ARRAY_EQ(a, b, count) GRIDTEST_ELEMENTS_(Fatal, check_arrays, a, b, count)
#define EXPECT_ARRAY_CLOSE(a, b, count, tolerance)                                                 \
  GRIDTEST_ELEMENTS_(Failure, check_arrays_close, a, b, count, tolerance)
#define ASSERT_ARRAY_CLOSE(a, b, count, tolerance)                                                 \
  GRIDTEST_ELEMENTS_(Fatal, check_arrays_close, a, b, count, tolerance)
#define EXPECT_MEMORY_EQ(a, b, size) GRIDTEST_ELEMENTS_(Failure, check_memory, a, b, size)
#define ASSERT_MEMORY_EQ(a, b, size) GRIDTEST_ELEMENTS_(Fatal, check_memory, a, b, size)

#define EXPECT_ERRNO_EQ(expected) GRIDTEST_CHECK_(Failure, Errno, check_errno, #expected, expected)
#define ASSERT_ERRNO_EQ(expected) GRIDTEST_CHECK_(Fatal, Errno, check_errno, #expected, expected)
