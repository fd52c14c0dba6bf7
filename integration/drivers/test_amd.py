"""AMD's runtime reports page faults late, and charges for scratch memory."""
import re

import pytest


def load(tools, *arguments, late_ms, waits_s, **env):
    result = tools.load("gfx942", "driver-suite", *arguments, flags=[f"--fault-delay={waits_s}"],
                        env={"GRIDTEST_SIM_FAULT_DELAY": late_ms, **env}, timeout=60)
    assert result.returncode == 1
    return result.stdout, set(re.findall(r"FAILED  \] \w+\.T(\d\d)", result.stdout))


@pytest.mark.parametrize("number", ["12", "39"])
def test_a_stray_store_that_is_reported_late_fails_its_own_test(tools, number):
    out, failed = load(tools, f"--gtest_filter=*.T{number[0]}*", late_ms=20, waits_s=0.25,
                       STRAY=number)
    assert failed == {number} and "faulted on address 0x12345000" in out
    assert "PASSED  ] 9 tests" in out


def test_so_does_one_in_a_test_that_printed(tools):
    out, failed = load(tools, "--gtest_filter=*.T1*", late_ms=20, waits_s=0.25, STRAY=15, PRINT=15)
    assert failed == {"15"} and out.count("odd") == 1


def test_a_late_fault_that_does_not_come_again_still_fails(tools):
    out, failed = load(tools, "--gtest_filter=*.T0*", late_ms=20, waits_s=0.25, PRINT=2,
                       STRAY_IF_ALL_RAN=3)
    assert len(failed) == 1 and "none did so again" in out


def test_without_the_delay_the_test_would_pass(tools):
    out, failed = load(tools, "--gtest_filter=*.T1*", late_ms=500, waits_s=0, STRAY=12, HANG=13)
    assert "OK ] One.T12" in out and failed == {"13"}


def test_only_code_that_needs_it_gets_a_dynamic_stack(tools):
    image = tools.compile("gfx942", """#include <gtest/gtest.h>
        volatile int depth = 20;
        [[gnu::noinline]] int pong(int n);
        [[gnu::noinline]] int ping(int n) { volatile int kept = n; return n ? pong(n) + kept : 0; }
        int pong(int n) { volatile int kept = 1; return ping(n - 1) + kept; }
        TEST(Stack, Plain, .threads = 64) { EXPECT_EQ(depth, 20); }
        TEST(Stack, Recursive) { EXPECT_EQ(ping(depth), 230); }""", "-O2")
    result = tools.load("gfx942", image, flags=["--print-resource-usage"])
    assert result.returncode == 0
    dynamic = re.findall(r"__gridtest_test_Stack_([A-Za-z]+)_.*a dynamic one", result.stderr)
    assert dynamic == ["Recursive"]

    def slow_dispatches(name):
        tools.load("gfx942", image, f"--gtest_filter=*.{name}", env={"GRIDTEST_SIM_TRACE": name})
        return (tools.folder / name).read_text().count("single_use_scratch")

    assert slow_dispatches("Recursive") == slow_dispatches("Plain") + 1
