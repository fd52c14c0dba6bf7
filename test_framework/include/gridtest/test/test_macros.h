// TEST and TEST_F, and the parts that the other kinds of test share with them.
//
// A test is a class with its body and a *declaration*: a constant that names the function which
// the plugin is to make a kernel of. That function calls the body directly, because a kernel that
// called it through a pointer would pay for the registers and shared memory of every other test.
// Bodies have internal linkage, so that the linker cannot merge two tests of one name.
#pragma once

#include <gridtest/test/fixture.h>

#define GRIDTEST_CLASS_(suite, name) suite##_##name##_Test

#define GRIDTEST_INTERNAL_ __attribute__((internal_linkage)) GRIDTEST_DEVICE
#define GRIDTEST_ANCHOR_ __attribute__((used)) GRIDTEST_INTERNAL_

#define GRIDTEST_HEAD_(kind, order, position, type_index, ...)                                     \
  {                                                                                                \
    ::gridtest::protocol::k_test_version, ::gridtest::protocol::RecordKind::kind, __LINE__, order, \
        position, type_index, {                                                                    \
      __VA_ARGS__                                                                                  \
    }                                                                                              \
  }

#define GRIDTEST_DECLARE_(...)                                                                     \
  static constexpr ::gridtest::protocol::Declaration gridtest_declaration{__VA_ARGS__};            \
  __gridtest_declare(&gridtest_declaration)

#define GRIDTEST_NEEDS_NAMES_(suite, name)                                                         \
  static_assert(sizeof(#suite) > 1 && sizeof(#name) > 1, "a test needs a suite and a name")

#define GRIDTEST_PLAIN_TEST_(suite, name, ...)                                                     \
  GRIDTEST_NEEDS_NAMES_(suite, name);                                                              \
  class GRIDTEST_CLASS_(suite, name) : public ::testing::internal::TestBase {                      \
    GRIDTEST_INTERNAL_ void TestBody();                                                            \
    GRIDTEST_INTERNAL_ static void gridtest_run() { GRIDTEST_CLASS_(suite, name)().TestBody(); }   \
    GRIDTEST_ANCHOR_ static void gridtest_anchor() {                                               \
      GRIDTEST_DECLARE_(GRIDTEST_HEAD_(Test, __COUNTER__, 0, 0, __VA_ARGS__), nullptr, #suite,     \
                        #name, __FILE__, &gridtest_run);                                           \
    }                                                                                              \
  };                                                                                               \
  GRIDTEST_DEVICE void GRIDTEST_CLASS_(suite, name)::TestBody()

#define GRIDTEST_FIXTURE_ANCHOR_(kind, fixture, suite, name, ...)                                  \
  GRIDTEST_NEEDS_NAMES_(suite, name);                                                              \
  GRIDTEST_DEVICE void GRIDTEST_CLASS_(suite, name)::gridtest_anchor() {                           \
    GRIDTEST_DECLARE_(GRIDTEST_HEAD_(kind, __COUNTER__, 0, 0, __VA_ARGS__), nullptr, #suite,       \
                      #name, __FILE__,                                                             \
                      &::testing::internal::run_with_fixture<GRIDTEST_CLASS_(suite, name)>,        \
                      ::testing::internal::suite_kernel<fixture>(), nullptr, nullptr,              \
                      ::testing::internal::k_fixture_tag<fixture>);                                \
  }

#define GRIDTEST_FIXTURE_TEST_(kind, suite, name, ...)                                             \
  class GRIDTEST_CLASS_(suite, name) final : public suite {                                        \
    friend struct ::testing::internal::FixtureSteps;                                               \
    GRIDTEST_INTERNAL_ void TestBody();                                                            \
    GRIDTEST_ANCHOR_ static void gridtest_anchor();                                                \
  };                                                                                               \
  GRIDTEST_FIXTURE_ANCHOR_(kind, suite, suite, name, __VA_ARGS__)                                  \
  GRIDTEST_DEVICE void GRIDTEST_CLASS_(suite, name)::TestBody()

#define GTEST_TEST(suite, name, ...) GRIDTEST_PLAIN_TEST_(suite, name, __VA_ARGS__)
#define GTEST_TEST_F(suite, name, ...) GRIDTEST_FIXTURE_TEST_(Test, suite, name, __VA_ARGS__)
#if !defined(GTEST_DONT_DEFINE_TEST) || !GTEST_DONT_DEFINE_TEST
#define TEST(...) GTEST_TEST(__VA_ARGS__)
#endif
#if !defined(GTEST_DONT_DEFINE_TEST_F) || !GTEST_DONT_DEFINE_TEST_F
#define TEST_F(...) GTEST_TEST_F(__VA_ARGS__)
#endif

#define GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(suite)                                       \
  GRIDTEST_ANCHOR_ void gridtest_anchor_allow_##suite() {                                          \
    GRIDTEST_DECLARE_(GRIDTEST_HEAD_(AllowUninstantiated, __COUNTER__, 0, 0), nullptr, #suite,     \
                      nullptr, __FILE__);                                                          \
  }                                                                                                \
  static_assert(true)
