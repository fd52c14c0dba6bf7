"""A passing test costs one launch, and what goes wrong is still put down to the right test."""
import re
import time
from collections import Counter

import pytest


def failed(result):
    return set(re.findall(r"FAILED  \] \w+\.T(\d\d)", result.stdout))


def test_a_passing_test_costs_a_launch_and_no_round_trip(tools, arch):
    def costs(pattern):
        trace = tools.folder / "trace"
        trace.unlink(missing_ok=True)
        result = tools.load(arch, "driver-suite", f"--gtest_filter={pattern}",
                            flags=["--print-traffic"], env={"GRIDTEST_SIM_TRACE": trace})
        assert result.returncode == 0
        launches, trips = re.search(r"(\d+) launches, (\d+) round trips", result.stderr).groups()
        return Counter(trace.read_text().split()) + Counter(launch=int(launches), trip=int(trips))

    further = costs("*") - costs("*.T00")
    del further["single_use_scratch"]
    assert further == ({"launch": 39, "cuModuleGetFunction": 39, "cuLaunchKernel": 39,
                        "cuStreamSynchronize": 39} if arch.startswith("sm_") else
                       {"launch": 39, "hsa_executable_get_symbol_by_name": 39,
                        "hsa_executable_symbol_get_info": 4 * 39})


@pytest.mark.parametrize("delay", [0, 0.02])
def test_blame_is_exact(tools, arch, delay):
    result = tools.load(arch, "driver-suite", flags=["--timeout=1", f"--fault-delay={delay}"],
                        env={"TRAP": 7, "FAIL": 12, "STRAY": 19, "HANG": 26, "PRINT": 11})
    assert failed(result) == {"07", "12", "19", "26"} and "PASSED  ] 36 tests" in result.stdout
    assert re.findall(r"RUN +\] \w+\.T(\d\d)\n(odd|even)\n", result.stdout) == [
        ("00", "even"), ("11", "odd"), ("22", "even"), ("33", "odd")]
    assert len(re.findall("^(odd|even)$", result.stdout, re.MULTILINE)) == 4


def test_no_test_runs_after_a_fast_failure(tools, arch):
    result = tools.load(arch, "driver-suite", "--gtest_fail_fast", flags=["--print-traffic"],
                        env={"FAIL": 20, "GRIDTEST_SIM_TRACE": "trace"})
    looked_up = re.findall("cuModuleGetFunction|get_symbol_by_name",
                           (tools.folder / "trace").read_text())
    whole = tools.load(arch, "driver-suite", "--gtest_filter=*.T0*:*.T1*:*.T20",
                       env={"FAIL": 20, "GRIDTEST_SIM_TRACE": "whole"})
    assert failed(result) == failed(whole) == {"20"}
    assert looked_up == re.findall("cuModuleGetFunction|get_symbol_by_name",
                                   (tools.folder / "whole").read_text())


def test_a_slow_reader_lifts_no_timeout(tools):
    image = tools.compile("sm_75", """#include <gtest/gtest.h>
        TEST(Reader, Stalls) { printf("%100000d\\n", 1); }
        TEST(Reader, Overruns, .timeout_s = 0.001) {
          for (volatile int i = 0; i < 3000000;) i = i + 1;
        }""", "-O2")
    with tools.start(tools.loader("sm_75"), image) as process:
        time.sleep(0.5)
        out = process.communicate()[0]
    assert "OK ] Reader.Stalls" in out and "timed out after 0.001 s" in out


def test_a_test_finds_its_errno_fresh(tools, arch):
    assert tools.load(arch, "driver-suite", env={"ERRNO": 14}).returncode == 0
