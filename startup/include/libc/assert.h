// assert. It has no include guard, because each inclusion follows NDEBUG anew.
#include <gridtest/linkage.h>

#ifndef GRIDTEST_ASSERT_DECLARED
#define GRIDTEST_ASSERT_DECLARED
GRIDTEST_BEGIN_TOOLKIT_C
__attribute__((noreturn)) void __assert_fail(const char *, const char *, unsigned, const char *);
GRIDTEST_END_TOOLKIT_C
#endif

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...)                                                                                \
  ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif

#if !defined(__cplusplus) && __STDC_VERSION__ < 202311L
#define static_assert _Static_assert
#endif
