"""Tests of header libraries from the system's packages build with no flag, and pass."""
from pathlib import Path

import pytest

ABSEIL = r"""
#include <absl/container/inlined_vector.h>
#include <absl/numeric/int128.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>
#include <gmock/gmock.h>
using testing::ElementsAre;
volatile int three = 3;

TEST(Abseil, Span) {
  int numbers[] = {1, 2, 3, 4};
  const absl::Span<int> all(numbers);
  EXPECT_THAT(all.first(three), ElementsAre(1, 2, 3));
  EXPECT_THAT(all.subspan(three), ElementsAre(4));
  EXPECT_EQ(all.at(three), 4);
  EXPECT_EQ(absl::MakeConstSpan(std::vector{1, 2, 3, 4}), all);
}
TEST(AbseilDeathTest, OutOfRange) { EXPECT_DEATH(absl::Span<int>().at(three), ""); }
TEST(Abseil, InlinedVector) {
  absl::InlinedVector<std::string, 2> words = {"a", "b"};
  words.insert(words.begin() + 1, three, "grown");
  words.erase(words.begin() + 2);
  EXPECT_THAT(words, ElementsAre("a", "grown", "grown", "b"));
  EXPECT_EQ(words.at(three), "b");
}
TEST(Abseil, Int128) {
  const absl::uint128 large = absl::MakeUint128(three, 5);
  EXPECT_EQ(large * large, absl::MakeUint128(30, 25));
  EXPECT_EQ(large / 3, absl::MakeUint128(1, 1));
  EXPECT_LT(-absl::int128(three) << 100, absl::int128(0));
}
TEST(Abseil, StringView) {
  absl::string_view text = "on the device";
  text.remove_prefix(three);
  EXPECT_EQ(text.size(), 10U);
  EXPECT_EQ(text.substr(0, three), "the");
  EXPECT_LT(text, absl::string_view("zero"));
  EXPECT_EQ(std::string(text), "the device");
}
"""

FMT = r"""
#define FMT_HEADER_ONLY
#include <fmt/format.h>
#include <fmt/ostream.h>
#include <fmt/printf.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>
volatile double third = 1 / 3.;

TEST(Fmt, Formats) {
  EXPECT_EQ(fmt::format("{:>5}|{:#x}|{}", "ab", 255, +third), "   ab|0xff|0.3333333333333333");
  EXPECT_EQ(fmt::format("{:.3e} {}", +third, std::vector{1, 2}), "3.333e-01 [1, 2]");
  EXPECT_EQ(fmt::sprintf("%05d", 42), "00042");
  EXPECT_EQ(fmt::format("{}", fmt::streamed(std::quoted("q"))), "\"q\"");
}
TEST(FmtDeathTest, RefusesAFormat) {
  EXPECT_DEATH((void)fmt::format(fmt::runtime("{:d}"), "text"), "invalid type specifier");
}
"""

GSL = r"""
#include <gsl/gsl>
#include <gsl/narrow>
#include <gtest/gtest.h>
volatile int large = 300;

TEST(Gsl, Works) {
  int numbers[] = {1, 2, 3}, ended = 0;
  const gsl::span<int> all(numbers);
  EXPECT_EQ(all.last(2)[1], 3);
  EXPECT_EQ(*gsl::not_null<int *>(numbers), 1);
  EXPECT_EQ(gsl::narrow<short>(+large), 300);
  { auto last = gsl::finally([&] { ++ended; }); }
  EXPECT_EQ(ended, 1);
}
TEST(GslDeathTest, Terminates) {
  std::set_terminate([] { std::cerr << "the handler ran"; std::abort(); });
  int numbers[] = {1, 2, 3};
  EXPECT_DEATH(gsl::span<int>{numbers}[large], "the handler ran");
  EXPECT_DEATH(gsl::narrow<char>(+large), "gsl::narrowing_error was thrown");
}
"""

FP16 = r"""
#include <fp16.h>
#include <gtest/gtest.h>

TEST(Fp16, AgreesWithTheDevice) {
  for (unsigned bits = 1; bits < 0x7c00; bits += 97) {
    const float value = __builtin_bit_cast(_Float16, uint16_t(bits));
    ASSERT_EQ(fp16_ieee_to_fp32_value(bits), value);
    ASSERT_EQ(fp16_ieee_to_fp32_bits(bits), fp32_to_bits(value));
    ASSERT_EQ(fp16_ieee_from_fp32_value(value), bits);
  }
}
"""

FXDIV = r"""
#include <fxdiv.h>
#include <gtest/gtest.h>

TEST(Fxdiv, AgreesWithDivision) {
  for (uint64_t divisor = 1; divisor < 1ULL << 62; divisor = divisor * 3 + 1) {
    ASSERT_EQ(fxdiv_quotient_uint64_t(~0ULL, fxdiv_init_uint64_t(divisor)), ~0ULL / divisor);
    const uint32_t small = divisor | 1;
    ASSERT_EQ(fxdiv_divide_uint32_t(~0U, fxdiv_init_uint32_t(small)).remainder, ~0U % small);
  }
}
"""

PACKAGES = {"absl": ABSEIL, "fmt": FMT, "gsl/gsl": GSL, "fp16.h": FP16, "fxdiv.h": FXDIV}


@pytest.mark.parametrize("header", PACKAGES)
def test_package(tools, one_arch, header):
    if not Path("/usr/include", header).exists():
        pytest.skip(f"there is no /usr/include/{header}")
    (tools.folder / "package.cpp").write_text(PACKAGES[header])
    result = tools.run(tools.gridtest, "run", "--arch", one_arch, "package.cpp")
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"{PACKAGES[header].count('TEST(')} passed" in result.stdout


def test_the_hosts_own_headers_stay_hidden(tools, one_arch):
    hidden = "unistd.h pthread.h features.h sys/mman.h linux/limits.h gmock/gmock-actions.h"
    tools.compile(one_arch, "".join(f"#if __has_include(<{name}>)\n#error {name}\n#endif\n"
                                    for name in hidden.split()), "-c")


def test_what_a_host_library_holds(tools, one_arch):
    """A printer is done without, and a function that returns is named."""
    source = """#include <gtest/gtest.h>
        struct Far { short number; bool operator==(const Far &) const = default; };
        std::ostream &operator<<(std::ostream &, Far);
        TEST(Far, Differs) { EXPECT_EQ(Far{1}, Far{258}); }"""
    result = tools.load(one_arch, tools.compile(one_arch, source, "-O2"))
    assert result.returncode == 1 and "Which is: 2-byte object <02-01>" in result.stdout
    (tools.folder / "test.cpp").write_text(source + "TEST(Far, Prints) { std::cout << Far{}; }")
    result = tools.run(tools.gridtest, "cc", "--arch", one_arch, "test.cpp")
    assert result.returncode == 1 and "undefined symbol: operator<<(" in result.stderr


def test_a_missing_function_passes_no_death_test(tools, one_arch):
    (tools.folder / "test.cpp").write_text("""#include <gtest/gtest.h>
        [[noreturn]] void throw_never_written(int);
        TEST(ADeathTest, Missing) { EXPECT_DEATH(throw_never_written(1), ""); }""")
    result = tools.run(tools.gridtest, "cc", "--arch", one_arch, "test.cpp")
    assert result.returncode == 1 and "undefined symbol: throw_never_written(int)" in result.stderr


def test_only_a_call_of_a_throwing_function_is_a_trap(tools, one_arch):
    (tools.folder / "test.cpp").write_text("""#include <stdio.h>
        namespace absl { [[noreturn]] void ThrowLater(); }
        int main() { printf("%p", absl::ThrowLater); }""")
    result = tools.run(tools.gridtest, "cc", "--arch", one_arch, "test.cpp")
    assert result.returncode == 1 and "undefined symbol: absl::ThrowLater()" in result.stderr
