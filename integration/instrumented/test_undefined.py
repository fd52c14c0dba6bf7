"""-fsanitize=undefined: each kind fails its test once, at its line and with its values."""
import json
import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent / "undefined.cpp"
OVERFLOW = """#include <stdio.h>
volatile int most = 2147483647;
volatile unsigned all = ~0u;
int main() { printf("%d %u\\n", most + 1, all + 1); }
"""


def marks():
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1):
        if kind := re.match(r"KIND\((\w+)", line):
            name = kind[1]
        if mark := re.search(r"// FAILS(?: in (\w+))?: (.*)", line):
            yield mark[1] or name, (number + 1, mark[2].split("|"))


def assert_each_kind_fails_once(tools, arch, image):
    tools.load(arch, image, "--gtest_output=json:report.json")
    found = {suite["name"]: {test["name"]: [entry["failure"] for entry in test.get("failures", [])]
                             for test in suite["testsuite"]}
             for suite in json.loads((tools.folder / "report.json").read_text())["testsuites"]}
    expected = dict(marks())
    assert found["Clean"] == {name: [] for name in expected}
    for name, (line, texts) in expected.items():
        [failure] = found["Undefined"][name]
        assert f"undefined.cpp:{line}\n" in failure and all(text in failure for text in texts)


def test_each_kind_fails_once(tools, arch):
    assert_each_kind_fails_once(tools, arch, "undefined")


@pytest.mark.parametrize("flags", ["-O0", "-O3 -fno-sanitize-recover=all"])
def test_other_flags(tools, arch, flags):
    image = tools.compile(arch, SOURCE.read_text(), "-fsanitize=undefined", *flags.split(),
                          name=SOURCE.name)
    assert_each_kind_fails_once(tools, arch, image)


def test_cuda_and_hip_with_shared_memory(tools, arch):
    image = tools.compile(arch, """#include <gtest/gtest.h>
        TEST(Tile, IsTooSmall, .threads = 40) {
          __shared__ int tile[32];
          tile[threadIdx.x] = 1;
        }""", "-O2", "-fsanitize=undefined", name="tile.cu")
    result = tools.load(arch, image)
    assert result.stdout.count(": Failure") == 1 and "Failed on 8 of 40 threads" in result.stdout
    assert "tile.cu:4: Failure\nUndefined behaviour: the index 32 is" in result.stdout


def test_right_code_with_odd_addresses_is_clean(tools, arch):
    image = tools.compile(arch, """#include <gtest/gtest.h>
        #include <gpuintrin.h>
        __device__ volatile int count = 9;
        TEST(Stack, IsWalkedBackwards, .threads = 32) {
          int values[16], sum = 0;
          for (int index = 0; index < count; ++index)
            values[index] = dim3(blockDim).x;
          for (const int *value = values + count; value != values;)
            sum += *--value;
          EXPECT_EQ(__gpu_lane_scan_u32(0xffffffff, sum), 9 * 32 * (threadIdx.x + 1));
        }""", "-O2", "-fsanitize=undefined", name="clean.cu")
    result = tools.load(arch, image)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("flags, found", [
    ("-fsanitize=undefined", ["2147483647 + 1 overflows 'int'"]),
    ("-fsanitize=signed-integer-overflow,unsigned-integer-overflow",
     ["2147483647 + 1", "Sanitizer: 4294967295 + 1 overflows 'unsigned int'"]),
    ("-fsanitize=undefined -fno-sanitize=signed-integer-overflow", []),
    ("-fsanitize=undefined -fwrapv", []), ("-fsanitize=shift", [])])
def test_a_plain_program_prints_it_and_fails(tools, arch, flags, found):
    result = tools.load(arch, tools.compile(arch, OVERFLOW, "-O1", *flags.split(), name="a.c"))
    assert result.returncode == (1 if found else 0)
    assert result.stdout.count("a.c:4: Failure") == len(found)
    assert "-2147483648 0\n" in result.stdout
    assert all(text in result.stdout for text in found)


def test_a_trap_can_be_asked_for(tools, arch):
    result = tools.load(arch, tools.compile(arch, OVERFLOW, "-fsanitize=undefined",
                                            "-fsanitize-trap=all", name="a.c"))
    assert result.returncode == 134 and "-fsanitize-trap, at a.c:4" in result.stderr


@pytest.mark.parametrize("flag", [
    "-fsanitize=address", "-fsanitize=undefined,thread", "-fsanitize=function", "-fsanitize=memory",
    "-fsanitize=implicit-nonsense", "-fsanitize-coverage=trace-pc", "-fprofile-generate"])
def test_what_is_not_supported_is_refused(tools, arch, flag):
    (tools.folder / "a.c").write_text(OVERFLOW)
    result = tools.run(tools.gridtest, "cc", "--arch", arch, flag, "a.c", "-o", "a")
    assert result.returncode == 125 and flag.split(",")[-1].split("=")[-1] in result.stderr
    assert not (tools.folder / "a").exists()
