// Built for the device and with host GoogleTest, whose output is the expected one: every kind of
// test and suite, and the order in which their parts run.
#include <gtest/gtest.h>

#include <cassert>

class Secretive {
  FRIEND_TEST(Friend, SeesPrivateMembers);
  int hidden_ = 7;
};

TEST(Friend, SeesPrivateMembers) { EXPECT_EQ(Secretive().hidden_, 7); }

namespace {

class Announcer : public testing::Environment {
public:
  explicit Announcer(const char *name) : name_(name) {}
  void SetUp() override { printf("set up %s\n", name_); }
  void TearDown() override { printf("tear down %s\n", name_); }

private:
  const char *name_;
};

class Counted : public testing::TestWithParam<int> {};
TEST_P(Counted, IsOdd) { EXPECT_EQ(GetParam() % 2, 1); }
TEST_P(Counted, KnowsItsName) {
  const testing::TestInfo &info = *testing::UnitTest::GetInstance()->current_test_info();
  printf("%s %s %s %d\n", info.test_suite_name(), info.name(), info.value_param(), info.line());
}
const short k_listed[] = {5, 7};
INSTANTIATE_TEST_SUITE_P(Values, Counted, testing::Values(1, 2L));
INSTANTIATE_TEST_SUITE_P(Range, Counted, testing::Range(9, 14, 4),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, Counted, testing::ValuesIn(std::vector<int>(k_listed, k_listed + 2)));

class Combined : public testing::TestWithParam<std::tuple<bool, std::string>> {};
TEST_P(Combined, Prints) {
  printf("%d %s\n", std::get<0>(GetParam()), std::get<1>(GetParam()).c_str());
}
INSTANTIATE_TEST_SUITE_P(Named, Combined,
                         testing::Combine(testing::Bool(), testing::Values("a<\n", "b")),
                         [](const auto &info) { return "case" + std::to_string(info.index); });

class Unused : public testing::TestWithParam<int> {};
TEST_P(Unused, IsAllowed) { FAIL(); }
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Unused);

class Steps : public testing::Test {
protected:
  Steps() { puts("constructor"); }
  ~Steps() override { puts("destructor"); }
  static void SetUpTestSuite() {
    puts("set up suite");
    RecordProperty("of_suite", "yes");
  }
  static void TearDownTestSuite() { puts("tear down suite"); }
  void SetUp() override {
    const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
    ASSERT_NE(name, "FailsInSetUp");
    if (name == "SkipsInSetUp")
      GTEST_SKIP() << "early";
  }
  void TearDown() override { puts("tear down"); }
};

TEST_F(Steps, Passes) { puts("body"); }
TEST_F(Steps, FailsInSetUp) { puts("body"); }
TEST_F(Steps, SkipsInSetUp) { puts("body"); }
TEST_F(Steps, DISABLED_Fails) { FAIL(); }

TEST(Plain, Skips) { GTEST_SKIP(); }
TEST(DISABLED_Suite, Passes) {}
TEST(Plain, RecordsProperties) {
  RecordProperty("number", 1);
  RecordProperty("text", "<&\"'\n>");
  RecordProperty("number", 2);
}
TEST(Plain, FailsWithMarkup) { FAIL() << "]]> <a href=\"x\">&amp; \\ \xC3\xA9"; }

template <class T> class Typed : public testing::Test {
protected:
  static void SetUpTestSuite() { printf("suite of %zu bytes\n", sizeof(T)); }
};
struct Local {};
using SomeTypes = testing::Types<char, std::pair<int, std::pair<Local, const float *>>>;
TYPED_TEST_SUITE(Typed, SomeTypes);
TYPED_TEST(Typed, IsSmall) { EXPECT_EQ(sizeof(TypeParam), 1u); }
TYPED_TEST(Typed, Passes) {}

struct BySize {
  template <class T> static std::string GetName(int index) {
    return "bytes" + std::to_string(sizeof(T)) + "_" + std::to_string(index);
  }
};

template <class T> class Pattern : public testing::Test {};
TYPED_TEST_SUITE_P(Pattern);
TYPED_TEST_P(Pattern, WrittenFirst) {}
TYPED_TEST_P(Pattern, RegisteredFirst) { EXPECT_LT(TypeParam(-1), TypeParam(0)); }
REGISTER_TYPED_TEST_SUITE_P(Pattern, RegisteredFirst, WrittenFirst);
using Integers = testing::Types<short, unsigned>;
INSTANTIATE_TYPED_TEST_SUITE_P(Sized, Pattern, Integers, BySize);
INSTANTIATE_TYPED_TEST_SUITE_P(Single, Pattern, double);

int effects = 0;

void complain_and_abort() {
  ++effects;
  fputs("last words\n", stderr);
  abort();
}

TEST(ADeathTest, Passes) {
  puts("before");
  EXPECT_DEATH(complain_and_abort(), "last w.rds");
  puts("between");
  ASSERT_EXIT(exit(3), testing::ExitedWithCode(3), "");
  EXPECT_EXIT(abort(), testing::KilledBySignal(6), "");
  EXPECT_DEATH(__builtin_trap(), "");
  EXPECT_DEBUG_DEATH(assert(effects == 5), "effects == 5");
  EXPECT_DEATH_IF_SUPPORTED(*reinterpret_cast<volatile int *>(16) = 0, "");
  printf("%d effects\n", effects);
}

TEST(ADeathTest, Fails) {
  EXPECT_EQ(effects, 1) << "reported once";
  EXPECT_DEATH(++effects, "") << "streamed";
  EXPECT_DEATH(complain_and_abort(), "other words");
  EXPECT_DEATH(exit(0), "");
  EXPECT_EXIT(exit(2), testing::ExitedWithCode(1), "");
  EXPECT_DEATH(return, "");
  printf("%d effects\n", effects);
  EXPECT_DEBUG_DEATH({}, "");
  EXPECT_DEATH_IF_SUPPORTED({}, "");
  [] {
    ASSERT_EXIT(exit(0), testing::KilledBySignal(6), "");
    puts("went on");
  }();
  ASSERT_DEATH({}, "");
  puts("went on");
}

} // namespace

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  GTEST_FLAG_SET(death_test_style, "fast");

  for (int i = 1; i < argc; ++i)
    printf("argument %s\n", argv[i]);
  testing::AddGlobalTestEnvironment(new Announcer("first"));
  testing::AddGlobalTestEnvironment(new Announcer("second"));
  return RUN_ALL_TESTS();
}
