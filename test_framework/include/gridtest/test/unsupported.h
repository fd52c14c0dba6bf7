// The parts of GoogleTest that have no meaning on a device. Each says so when it is compiled.
#pragma once

#include <gridtest/test/check_macros.h>

namespace testing {

#define GRIDTEST_NO_LISTENERS_                                                                     \
  __attribute__((unavailable("Gridtest has no listeners; read --gtest_output=json")))
class GRIDTEST_NO_LISTENERS_ TestEventListener {};
class GRIDTEST_NO_LISTENERS_ EmptyTestEventListener {};
class GRIDTEST_NO_LISTENERS_ TestEventListeners {};

template <class... Arguments>
__attribute__((unavailable("a test must be known when it is compiled; use TEST_P"))) void
RegisterTest(Arguments... arguments);

namespace internal {

struct IgnoredFlag {
  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  template <class T> constexpr void operator=(const T & /*value*/) const {}
};

} // namespace internal

/// This one is often set, and changes nothing here.
inline constexpr internal::IgnoredFlag FLAGS_gtest_death_test_style;

#define GRIDTEST_LOADER_FLAG_(name)                                                                \
  __attribute__((unavailable("flags are read before main runs; pass --gtest_" #name                \
                             " to the loader"))) extern internal::IgnoredFlag FLAGS_gtest_##name
GRIDTEST_LOADER_FLAG_(filter);
GRIDTEST_LOADER_FLAG_(output);
GRIDTEST_LOADER_FLAG_(repeat);
GRIDTEST_LOADER_FLAG_(shuffle);
GRIDTEST_LOADER_FLAG_(random_seed);
GRIDTEST_LOADER_FLAG_(color);
#undef GRIDTEST_LOADER_FLAG_

} // namespace testing

#define GTEST_FLAG(name) FLAGS_gtest_##name
#define GTEST_FLAG_SET(name, value) (::testing::GTEST_FLAG(name) = (value))
