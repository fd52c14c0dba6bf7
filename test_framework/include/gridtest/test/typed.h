// Typed and type-parameterised tests. Each type gives a test a kernel and a record of its own.
#pragma once

#include <gridtest/test/test_macros.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {

template <class... Ts> struct Types {};

namespace internal {

/// A suite's types, which may be a single one, and its name generator if it has one.
template <class List, class Names = void> struct TypedSuite : TypedSuite<Types<List>, Names> {};

template <class... Ts, class Names> struct TypedSuite<Types<Ts...>, Names> {
  static_assert(sizeof...(Ts) != 0, "a typed suite needs at least one type");

  template <class T, unsigned Index> GRIDTEST_DEVICE static void send_name() {
    const Token token = __gridtest_note(GRIDTEST_AT_(TypeName, Note, 0), nullptr, nullptr);
    Stream{token, operand_field()} << Names::template GetName<T>(Index);
  }

  template <class T, unsigned Index>
  static constexpr ::gridtest::protocol::Declaration::Function name_kernel() {
    if constexpr (!std::is_void_v<Names>)
      return &send_name<T, Index>;
    return nullptr;
  }

  /// `Origin` has the prefix and the order, and these types as `Suite`.
  template <class Origin, template <class> class Test, unsigned Position, unsigned... Index>
  static void declare_each(std::integer_sequence<unsigned, Index...> /*indices*/) {
    (Test<Ts>::template gridtest_declare<Origin, Position, Index>(), ...);
  }
  template <class Origin, template <class> class Test, unsigned Position = 0>
  static void declare() {
    declare_each<Origin, Test, Position>(std::make_integer_sequence<unsigned, sizeof...(Ts)>());
  }
};

/// What REGISTER_TYPED_TEST_SUITE_P lists.
template <template <class> class... Tests> struct TypedTests {
  template <class Origin, unsigned... Position>
  static void declare_each(std::integer_sequence<unsigned, Position...> /*positions*/) {
    (Origin::Suite::template declare<Origin, Tests, Position>(), ...);
  }
  template <class Origin> static void declare() {
    declare_each<Origin>(std::make_integer_sequence<unsigned, sizeof...(Tests)>());
  }
};

} // namespace internal
} // namespace testing
GRIDTEST_END_HOST_DEVICE

#define GRIDTEST_TYPED_CLASS_(type, suite, name, ...)                                              \
  GRIDTEST_NEEDS_NAMES_(suite, name);                                                              \
  template <class gridtest_Type> class type final : public suite<gridtest_Type> {                  \
    friend struct ::testing::internal::FixtureSteps;                                               \
    using TestFixture = suite<gridtest_Type>;                                                      \
    using TypeParam = gridtest_Type;                                                               \
    GRIDTEST_INTERNAL_ void TestBody();                                                            \
                                                                                                   \
  public:                                                                                          \
    template <class gridtest_Origin, unsigned gridtest_position, unsigned gridtest_index>          \
    GRIDTEST_DEVICE static void gridtest_declare() {                                               \
      GRIDTEST_DECLARE_(GRIDTEST_HEAD_(Test, gridtest_Origin::k_order, gridtest_position,          \
                                       gridtest_index, __VA_ARGS__),                               \
                        gridtest_Origin::k_prefix, #suite, #name, __FILE__,                        \
                        &::testing::internal::run_with_fixture<type>,                              \
                        ::testing::internal::suite_kernel<TestFixture>(),                          \
                        gridtest_Origin::Suite::template name_kernel<TypeParam, gridtest_index>(), \
                        &::testing::internal::type_tag<TypeParam>,                                 \
                        &::testing::internal::type_tag<TestFixture>);                              \
    }                                                                                              \
  }

#define GRIDTEST_TYPED_SITE_(site, prefix, ...)                                                    \
  namespace {                                                                                      \
  struct site {                                                                                    \
    using Suite = __VA_ARGS__;                                                                     \
    static constexpr const char *k_prefix = prefix;                                                \
    static constexpr unsigned k_order = __COUNTER__;                                               \
  };                                                                                               \
  }

#define TYPED_TEST_SUITE(suite, ...)                                                               \
  using gridtest_types_of_##suite = ::testing::internal::TypedSuite<__VA_ARGS__>

#define TYPED_TEST(suite, name, ...)                                                               \
  GRIDTEST_TYPED_CLASS_(suite##_##name##_Test, suite, name, __VA_ARGS__);                          \
  GRIDTEST_TYPED_SITE_(gridtest_site_##suite##_##name, nullptr, gridtest_types_of_##suite)         \
  GRIDTEST_ANCHOR_ void gridtest_anchor_##suite##_##name() {                                       \
    gridtest_types_of_##suite::declare<gridtest_site_##suite##_##name, suite##_##name##_Test>();   \
  }                                                                                                \
  template <class gridtest_Type>                                                                   \
  GRIDTEST_DEVICE void suite##_##name##_Test<gridtest_Type>::TestBody()

#define TYPED_TEST_SUITE_P(suite)                                                                  \
  namespace gridtest_suite_##suite {}                                                              \
  static_assert(true)

#define TYPED_TEST_P(suite, name, ...)                                                             \
  namespace gridtest_suite_##suite {                                                               \
    GRIDTEST_TYPED_CLASS_(name, suite, name, __VA_ARGS__);                                         \
    GRIDTEST_ANCHOR_ void gridtest_anchor_##name() {                                               \
      GRIDTEST_DECLARE_(GRIDTEST_HEAD_(TypedPattern, __COUNTER__, 0, 0), nullptr, #suite, #name,   \
                        __FILE__);                                                                 \
    }                                                                                              \
  }                                                                                                \
  template <class gridtest_Type>                                                                   \
  GRIDTEST_DEVICE void gridtest_suite_##suite::name<gridtest_Type>::TestBody()

#define REGISTER_TYPED_TEST_SUITE_P(suite, ...)                                                    \
  namespace gridtest_suite_##suite {                                                               \
    using gridtest_Tests = ::testing::internal::TypedTests<__VA_ARGS__>;                           \
  }                                                                                                \
  static_assert(true)

#define INSTANTIATE_TYPED_TEST_SUITE_P(prefix, suite, ...)                                         \
  GRIDTEST_TYPED_SITE_(gridtest_site_##prefix##_##suite, #prefix,                                  \
                       ::testing::internal::TypedSuite<__VA_ARGS__>)                               \
  GRIDTEST_ANCHOR_ void gridtest_anchor_##prefix##_##suite() {                                     \
    gridtest_suite_##suite::gridtest_Tests::declare<gridtest_site_##prefix##_##suite>();           \
  }                                                                                                \
  static_assert(true)

// The names that these had before.
#define TYPED_TEST_CASE TYPED_TEST_SUITE
#define TYPED_TEST_CASE_P TYPED_TEST_SUITE_P
#define REGISTER_TYPED_TEST_CASE_P REGISTER_TYPED_TEST_SUITE_P
#define INSTANTIATE_TYPED_TEST_CASE_P INSTANTIATE_TYPED_TEST_SUITE_P
