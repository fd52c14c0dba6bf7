// Built for the device and with host GoogleTest, whose output is the expected one. Every check that
// both have fails here at least once.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <iomanip>
#include <map>
#include <optional>
#include <string_view>

namespace {

using testing::AssertionResult;

// Not constants, so that the checks are made at run time.
int one = 1;
int two = 2;
const char *text = "ab";
const char *no_text = nullptr;

AssertionResult is_even(int number) {
  if (number % 2 != 0)
    return testing::AssertionFailure() << number << " is odd";
  return testing::AssertionSuccess() << number << " is even";
}

/// Says nothing if the statement has returned, as a failed ASSERT must.
#define RETURNS(statement)                                                                         \
  [&] {                                                                                            \
    statement;                                                                                     \
    puts("went on");                                                                               \
  }()

#define BOTH(check, ...)                                                                           \
  RETURNS(EXPECT_##check(__VA_ARGS__));                                                            \
  RETURNS(ASSERT_##check(__VA_ARGS__))

TEST(Fails, Booleans) {
  BOTH(TRUE, one == two);
  BOTH(FALSE, one);
  EXPECT_TRUE(no_text);
  EXPECT_TRUE(is_even(one));
  EXPECT_FALSE(is_even(two));
}

TEST(Fails, Comparisons) {
  BOTH(EQ, one, 2);
  BOTH(NE, one, 1);
  BOTH(LT, one, 1);
  BOTH(LE, two, one);
  BOTH(GT, one, 1);
  BOTH(GE, one, two);
  EXPECT_EQ(NULL, &one); // NOLINT(modernize-use-nullptr)
  EXPECT_EQ(text, nullptr);
  EXPECT_EQ(std::string("q"), text);
  EXPECT_EQ(std::string("a\nb\nc\nd\ne\nf\ng"), "a\nb\nc\nx\ne\nf\ng");
}

TEST(Fails, Strings) {
  BOTH(STREQ, text, "aB");
  BOTH(STRNE, text, "ab");
  BOTH(STRCASEEQ, text, "abc");
  BOTH(STRCASENE, text, "AB");
  EXPECT_STREQ(text, no_text);

  EXPECT_STREQ(L"wide", one ? L"\x1234" : L"");
}

TEST(Fails, FloatingPoint) {
  BOTH(FLOAT_EQ, one * 1.0f, 1 + 5 * FLT_EPSILON);
  BOTH(DOUBLE_EQ, one * 1.0, 1 + 5 * DBL_EPSILON);
  BOTH(NEAR, one, two, 0.1);
  const float nan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_FLOAT_EQ(nan, nan);
  EXPECT_NEAR(1, nan, 1);
  EXPECT_PRED_FORMAT2(testing::FloatLE, 2.5f, one);
  EXPECT_PRED_FORMAT2(testing::DoubleLE, 1.1, one);
}

TEST(Fails, Predicates) {
  const auto never = [](auto...) { return false; };
  const auto named = [](const char *first, auto...) {
    return testing::AssertionFailure() << first;
  };
  BOTH(PRED1, never, one);
  BOTH(PRED2, never, one, text);
  BOTH(PRED3, never, one, 'c', 3.5);
  BOTH(PRED4, never, one, two, 3, 4);
  BOTH(PRED5, never, one, two, 3, 4, true);
  BOTH(PRED_FORMAT1, named, one);
  BOTH(PRED_FORMAT2, named, two, 2);
  BOTH(PRED_FORMAT3, named, 3, 2, 1);
  BOTH(PRED_FORMAT4, named, 4, 3, 2, 1);
  BOTH(PRED_FORMAT5, named, 5, 4, 3, 2, 1);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "x", text);
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "b", text);
}

void fail_fatally() { FAIL() << "in a helper"; }
void fail_mildly() { ADD_FAILURE(); }

TEST(Fails, Explicitly) {
  printf("%d %d %d\n", HasFailure(), HasNonfatalFailure(), HasFatalFailure());
  ADD_FAILURE_AT("elsewhere.cc", 7) << "moved";
  printf("%d %d %d\n", HasFailure(), HasNonfatalFailure(), HasFatalFailure());
  RETURNS(FAIL());
  [] { GTEST_FAIL_AT("elsewhere.cc", 8); }();
  printf("%d %d %d\n", HasFailure(), HasNonfatalFailure(), HasFatalFailure());
  RETURNS(SUCCEED() << "unseen");
  RETURNS(ASSERT_NO_FATAL_FAILURE(fail_mildly()));
  RETURNS(EXPECT_NO_FATAL_FAILURE(fail_fatally()));
  RETURNS(ASSERT_NO_FATAL_FAILURE(fail_fatally()));
}

TEST(Fails, InALoopWithTraces) {
  SCOPED_TRACE("outer");
  for (int i = 0; i < 3; ++i) {
    SCOPED_TRACE(testing::Message()
                 << "a trace that is too long to stay off the heap, number " << i);
    EXPECT_EQ(i, 1) << "streamed";
  }
  fail_mildly();
}

struct Streamable {
  int value;
  bool operator==(const Streamable &other) const { return value == other.value; }
};
std::ostream &operator<<(std::ostream &stream, const Streamable &it) {
  return stream << "S" << it.value;
}

struct Printable {
  bool operator==(const Printable & /*other*/) const { return false; }
};
void PrintTo(const Printable & /*it*/, std::ostream *stream) { *stream << "printed"; }

template <int Size> struct Opaque {
  unsigned char bytes[Size] = {1, 2, 0xab};
};

enum Plain { k_three = 3 };
enum class Named { Red };
void PrintTo(Named /*it*/, std::ostream *stream) { *stream << "Red"; }

enum class Shown { Blue };
std::ostream &operator<<(std::ostream &stream, Shown /*it*/) { return stream << "Blue"; }

// NOLINTBEGIN(performance-avoid-endl)
TEST(Fails, WithStreamedValues) {
  ADD_FAILURE() << -one << ' ' << 2u << ' ' << 0.1 << ' ' << 0.1f << ' ' << true << ' ' << text
                << ' ' << no_text << ' ' << static_cast<void *>(nullptr) << ' ' << std::string("s")
                << ' ' << Streamable{4} << ' ' << k_three << std::endl
                << std::hex << 255 << ' ' << std::setw(6) << std::setfill('0') << 255 << std::dec
                << ' ' << 255 << ' ' << std::fixed << std::setprecision(2) << 1.0 / 3;
  EXPECT_EQ(Streamable{1}, Streamable{2});
}

// NOLINTEND(performance-avoid-endl)

struct Unequal {
  template <class T> bool operator==(const T & /*other*/) const { return false; }
};
template <class T> bool operator==(const Unequal & /*a*/, const std::optional<T> & /*b*/) {
  return false;
}
void PrintTo(const Unequal & /*it*/, std::ostream *stream) { *stream << "Unequal{}"; }

/// The loader formats the first, and the device the second.
#define PRINT(...)                                                                                 \
  EXPECT_EQ(Unequal{}, (__VA_ARGS__));                                                             \
  puts(testing::PrintToString(__VA_ARGS__).c_str())

TEST(Prints, Scalars) {
  PRINT('a');
  PRINT('\r');
  PRINT('\0');
  PRINT('\'');
  PRINT('\x7f');
  PRINT(static_cast<signed char>(-3));
  PRINT(static_cast<unsigned char>(200));
  PRINT(L'w');
  PRINT(U'\x1234');
  PRINT(true);
  PRINT(std::numeric_limits<long long>::min());
  PRINT(std::numeric_limits<unsigned long long>::max());
  PRINT(-(__int128_t{1} << 100));
  PRINT(~__uint128_t{0});
  PRINT(1.5f);
  PRINT(-1e100);
  PRINT(-std::numeric_limits<double>::infinity());
  PRINT(nullptr);
  PRINT(reinterpret_cast<int *>(16));
  PRINT(reinterpret_cast<unsigned char *>(16));
  PRINT(Shown::Blue);
  PRINT(k_three);
  PRINT(Named::Red);
}

TEST(Prints, Compounds) {
  PRINT(std::string("a\"b\\\t\x01"
                    "1"));
  PRINT(std::string("\xC3\xA9"));
  PRINT(std::string("\xC3\0x", 3));
  PRINT(std::string_view("view"));
  PRINT(std::vector<int>());
  PRINT(std::vector<int>(33, 7));
  PRINT(std::vector<bool>{true, false});
  PRINT(std::map<int, std::string>{{1, "a"}, {2, "b"}});
  PRINT(std::make_tuple(1, 'c', std::make_pair(text, Streamable{3})));
  PRINT(std::optional<int>());
  PRINT(std::optional<Printable>(Printable()));
  PRINT(std::make_unique<int>(3));
  PRINT(Opaque<5>());
  PRINT(Opaque<201>());
  const int numbers[19] = {1, 2};
  puts(testing::PrintToString(numbers).c_str());
}

TEST(Passes, EveryCheckAtItsBoundary) {
  EXPECT_TRUE(is_even(two));
  EXPECT_FALSE(is_even(one));
  EXPECT_EQ(one, 1);
  EXPECT_EQ(NULL, no_text); // NOLINT(modernize-use-nullptr)
  EXPECT_NE(one, two);
  EXPECT_LT(one, two);
  EXPECT_LE(one, 1);
  EXPECT_GT(two, one);
  EXPECT_GE(one, 1);
  EXPECT_STREQ(no_text, nullptr);
  EXPECT_STRNE("", no_text);
  EXPECT_STRCASEEQ(text, "AB");
  EXPECT_STRCASENE("[", "{");
  EXPECT_FLOAT_EQ(one * 1.0f, 1 + 4 * FLT_EPSILON);
  EXPECT_DOUBLE_EQ(-0.0, 4 * DBL_TRUE_MIN);
  EXPECT_NEAR(one, two, 1);
  int evaluations = 0;
  EXPECT_EQ(++evaluations, 1) << ++evaluations;
  if (evaluations == 0)
    ASSERT_TRUE(false);
  else
    printf("%d evaluation; %s\n", evaluations, is_even(one).message());
}

using namespace testing;

MATCHER(IsEven, "") {
  *result_listener << "the remainder is " << arg % 2;
  return arg % 2 == 0;
}
MATCHER_P2(IsBetween, low, high, "") { return low <= arg && arg <= high; }
MATCHER_P(Divides, number, negation ? "does not divide it" : "divides it") {
  return number % arg == 0;
}

class IsSquare : public MatcherInterface<int> {
public:
  bool MatchAndExplain(int number, MatchResultListener * /*listener*/) const override {
    return number == 1 || number == 4;
  }
  void DescribeTo(std::ostream *stream) const override { *stream << "is a square"; }
};

/// A matcher must fail on one value, and its negation on another.
#define MATCHES(good, bad, ...)                                                                    \
  EXPECT_THAT(good, __VA_ARGS__);                                                                  \
  EXPECT_THAT(bad, __VA_ARGS__)

TEST(Matchers, Values) {
  RETURNS(ASSERT_THAT(one, 2));
  MATCHES(two, one, Eq(2));
  MATCHES(one, two, Not(Ge(2)));
  MATCHES(one, two, AllOf(Gt(0), Lt(2), Ne(4), _));
  MATCHES(one, two, AnyOf(Le(1), 5));
  MATCHES(two, one, IsEven());
  MATCHES(one, two, Not(IsBetween(2, 3)));
  MATCHES(one, two, Divides(3));
  MATCHES(two, one, Not(MakeMatcher(new IsSquare)));
  MATCHES(no_text, &one, IsNull());
  MATCHES(&two, &one, Pointee(2));
  MATCHES(1.05, 1.5, DoubleNear(1, 0.1));
  MATCHES(1.0f, 1.5f, FloatEq(1));
  MATCHES(std::make_pair(1, 3), std::make_pair(1, 2), Pair(1, 3));
  MATCHES(Streamable{2}, Streamable{1}, Field(&Streamable::value, 2));
  MATCHES(std::optional<int>(1), std::optional<int>(), Optional(1));
  MATCHES("axb", "ab", HasSubstr("x"));
  MATCHES(text, "a", StartsWith("ab"));
  MATCHES(text, "b", EndsWith("ab"));
  MATCHES(text, std::string("abc"), StrCaseEq("AB"));
  MATCHES("a12", "a12b", MatchesRegex("a[0-9]+"));
  MATCHES("a12b", "ab", ContainsRegex("a[0-9]+"));
  MATCHES("b", "a", Not(MatchesRegex("a")));
  MATCHES("b", "a", Not(ContainsRegex("a")));
}

TEST(Matchers, Containers) {
  const std::vector<int> none, rising{1, 2}, falling{2, 1};
  MATCHES(rising, falling, ElementsAre(1, Gt(1)));
  MATCHES(rising, none, ElementsAreArray({1, 2}));
  MATCHES(falling, rising, Not(ElementsAre(1, 2)));
  MATCHES(none, rising, Each(1));
  MATCHES(rising, none, Contains(2));
  MATCHES(none, rising, IsEmpty());
  MATCHES(none, rising, SizeIs(0));
  MATCHES(rising, falling, Pointwise(Eq(), rising));
  printf("%d %d\n", Value(rising, UnorderedElementsAre(Ge(1), 1)),
         Value(rising, UnorderedElementsAre(1, Le(1))));
}

} // namespace
