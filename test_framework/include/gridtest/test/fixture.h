// `testing::Test`, and the code that a test's kernel runs around its body.
#pragma once

#include <gridtest/test/check_macros.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {

class Test;

namespace internal {

/// What the body of a plain TEST can call. It has no virtual functions, which would only lengthen
/// the build. The answers are the calling thread's, in this launch.
class TestBase {
public:
  static bool HasFatalFailure() { return *__gridtest_thread_flags() & k_had_fatal_failure; }
  static bool HasNonfatalFailure() { return *__gridtest_thread_flags() & k_had_failure; }
  static bool HasFailure() { return HasFatalFailure() || HasNonfatalFailure(); }
  static bool IsSkipped() { return (*__gridtest_thread_flags() & k_had_skip) && !HasFailure(); }

  /// If several threads record one key, the lowest thread's value stands.
  template <class Key, class Value> static void RecordProperty(const Key &key, const Value &value) {
    const Token token = __gridtest_note(GRIDTEST_AT_(Property, Note, 0), nullptr, nullptr);
    Stream{token, operand_field(0)} << key;
    Stream{token, operand_field(1)} << value;
  }
};

struct FixtureSteps;

} // namespace internal

} // namespace testing
GRIDTEST_END_HOST_DEVICE

/// Each thread has an object of its own. `TestBody` is not virtual; see test_macros.h. In CUDA and
/// HIP modes an override must be for the same side as its base, and that is the device.
class testing::Test : public internal::TestBase {
public:
  Test(const Test &) = delete;
  Test &operator=(const Test &) = delete;
  GRIDTEST_DEVICE virtual ~Test() = default;

  GRIDTEST_DEVICE static void SetUpTestSuite() {}
  GRIDTEST_DEVICE static void TearDownTestSuite() {}
  GRIDTEST_DEVICE static void SetUpTestCase() {}
  GRIDTEST_DEVICE static void TearDownTestCase() {}

protected:
  GRIDTEST_DEVICE Test() = default;
  GRIDTEST_DEVICE virtual void SetUp() {}
  GRIDTEST_DEVICE virtual void TearDown() {}

private:
  friend struct internal::FixtureSteps;

  // A fixture that misspells SetUp would silently go without it. This makes that an error.
  struct SpellItSetUp;
  GRIDTEST_DEVICE virtual SpellItSetUp *Setup() { return nullptr; }
};

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {
namespace internal {

struct FixtureSteps {
  using Stage = ::gridtest::protocol::Stage;

  template <class T> [[clang::internal_linkage]] static void run(T &test) {
#if defined(__CUDA__) || defined(__HIP__)
    T &steps = test; // A SetUp for the wrong side overrides nothing, and must not be passed over.
#else
    Test &steps = test; // An override may be private.
#endif
    if (__gridtest_enter_stage(Stage::SetUp)) {
      steps.SetUp();
      if (__gridtest_enter_stage(Stage::Body))
        test.TestBody();
      __gridtest_enter_stage(Stage::TearDown);
      steps.TearDown();
    }
    __gridtest_enter_stage(Stage::Destructor);
  }
};

/// Half of the loader's default stack.
inline constexpr size_t k_largest_fixture_on_stack = 8192;

template <class T> static void run_with_fixture() {
  __gridtest_enter_stage(::gridtest::protocol::Stage::Constructor);
  if constexpr (sizeof(T) <= k_largest_fixture_on_stack) {
    T test;
    FixtureSteps::run(test);
  } else {
    T *const test = ::new (std::nothrow) T;
    if (!test)
      __gridtest_give_up("The heap has no room for this thread's fixture; raise --heap-size.");
    FixtureSteps::run(*test);
    ::delete test;
  }
}

/// It derives from the fixture because these functions are often protected.
template <class Fixture> struct SuiteSteps : Fixture {
  static constexpr bool k_any = &SuiteSteps::SetUpTestSuite != &Test::SetUpTestSuite ||
                                &SuiteSteps::TearDownTestSuite != &Test::TearDownTestSuite ||
                                &SuiteSteps::SetUpTestCase != &Test::SetUpTestCase ||
                                &SuiteSteps::TearDownTestCase != &Test::TearDownTestCase;

  GRIDTEST_DEVICE static void run() {
    if (__gridtest_context()->action == ::gridtest::protocol::Action::SetUp) {
      Fixture::SetUpTestSuite();
      Fixture::SetUpTestCase();
    } else {
      Fixture::TearDownTestCase();
      Fixture::TearDownTestSuite();
    }
  }
};

template <class Fixture> constexpr ::gridtest::protocol::Declaration::Function suite_kernel() {
  static_assert(__is_base_of(Test, Fixture), "a fixture must derive from testing::Test");
  if constexpr (SuiteSteps<Fixture>::k_any)
    return &SuiteSteps<Fixture>::run;
  return nullptr;
}

/// The plugin reads a type's name from this function's.
template <class T> void type_tag() {}

/// `Test` itself counts as no fixture, so its tests can share a suite with plain ones.
template <class T>
inline constexpr ::gridtest::protocol::Declaration::Function k_fixture_tag =
    __is_same(T, Test) ? nullptr : &type_tag<T>;

} // namespace internal

/// The test that is running.
class TestInfo {
public:
  const char *test_suite_name() const { return __gridtest_running_test()->suite; }
  const char *test_case_name() const { return test_suite_name(); }
  const char *name() const { return __gridtest_running_test()->name; }
  const char *type_param() const { return or_null(__gridtest_running_test()->type_param); }
  const char *value_param() const { return or_null(__gridtest_running_test()->value_param); }
  const char *file() const { return __gridtest_running_test()->file; }
  int line() const { return __gridtest_running_test()->line; }

private:
  static const char *or_null(const char *text) { return *text ? text : nullptr; }
};

class UnitTest {
public:
  static UnitTest *GetInstance() {
    static UnitTest instance;
    return &instance;
  }

  /// Null outside a test.
  const TestInfo *current_test_info() const { return *info_.name() ? &info_ : nullptr; }
  int random_seed() const { return static_cast<int>(__gridtest_context()->seed); }

  __attribute__((unavailable("Gridtest has no listeners; read --gtest_output=json"))) void
  listeners();

private:
  TestInfo info_;
};

/// The loader has read the flags already; this only removes them from the arguments.
inline void InitGoogleTest(int *argc, char **argv) { __gridtest_remove_flags(argc, argv); }
inline void InitGoogleTest() {}

} // namespace testing
GRIDTEST_END_HOST_DEVICE

#define RUN_ALL_TESTS() __gridtest_run_all_tests()
