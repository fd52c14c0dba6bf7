"""NVIDIA's driver compiles PTX when it loads it."""
import re
import time
from subprocess import PIPE

import pytest

HUNGRY = """#include <gridtest/gridtest.h>
volatile float in[120], out;
[[gnu::always_inline]] inline void work() {
  float kept[120], sum = 0;
  _Pragma("unroll") for (int i = 0; i < 120; ++i) kept[i] = in[i];
  _Pragma("unroll") for (int i = 120; i-- > 0;) sum = sum * in[0] + kept[i];
  if (gridtest::thread_index() == 0) out = sum;
}
TEST(Block, Of128, .threads = 128) { work(); }
TEST(Block, Of1024, .threads = 1024) { work(); EXPECT_EQ(in[0], 0); }
"""


def calls(tools, *arguments, flags=(), **env):
    trace = tools.folder / "trace"
    trace.unlink(missing_ok=True)
    tools.load("sm_75", "driver-suite", *arguments, flags=flags,
               env={"GRIDTEST_SIM_TRACE": trace, **env})
    return trace.read_text().split()


def test_tests_are_compiled_relocatably_and_once(tools):
    made = calls(tools, flags=["--timeout=5"], TRAP=3, STRAY=20)
    assert made.count("cuModuleLoadDataEx") == 3
    assert (made.count("cuLinkAddData_v2"), made.count("compile_whole_program")) == (1, 0)


def test_workers_that_are_lost_cost_one_more_compilation_in_all(tools):
    made = calls(tools, flags=["--setup-timeout=1"], GRIDTEST_SIM_HANG="cuModuleGetFunction:20")
    assert (made.count("cuModuleLoadDataEx"), made.count("cuLinkAddData_v2")) == (3, 2)


def test_benchmarks_are_compiled_whole(tools):
    made = calls(tools, "--benchmark")
    assert (made.count("cuLinkAddData_v2"), made.count("compile_whole_program")) == (0, 1)


def test_what_cannot_be_linked_is_compiled_whole(tools):
    made = calls(tools, GRIDTEST_SIM_FAIL="cuLinkComplete")
    assert made.count("compile_whole_program") == 1 and made.count("cuLaunchKernel") == 43


def test_compiling_needs_no_slot_and_waiting_no_context(tools):
    holder = tools.compile("sm_75", '#include <stdio.h>\nint main() { puts("in"); getchar(); }')
    trace = tools.folder / "trace"
    trace.touch()
    with tools.start(tools.loader("sm_75"), "--no-parallelism", holder, stdin=PIPE) as first:
        assert first.stdout.readline() == "in\n"
        with tools.start(tools.loader("sm_75"), "--no-parallelism",
                         tools.image("sm_75", "driver-suite"),
                         env={"GRIDTEST_SIM_TRACE": trace}) as second:
            end = time.monotonic() + 60
            while "Release" not in trace.read_text() and time.monotonic() < end:
                time.sleep(0.01)
            while_waiting = trace.read_text().split()
            first.communicate()
            assert "PASSED  ] 40 tests" in second.communicate()[0]
    assert "cuLinkComplete" in while_waiting and "cuLaunchKernel" not in while_waiting
    assert while_waiting[-1] == "cuDevicePrimaryCtxRelease_v2"
    assert trace.read_text().count("cuLinkComplete") == 1


def test_a_run_of_many_images_gives_up_its_slot_to_compile(tools):
    (tools.folder / "images").mkdir()
    for name in "ab":
        (tools.folder / "images" / name).write_bytes(
            tools.image("sm_75", "driver-suite").read_bytes())
    trace = tools.folder / "trace"
    trace.touch()
    env = {"GRIDTEST_SIM_TRACE": trace, "GRIDTEST_SIM_HANG": "cuLinkComplete:2"}
    with tools.start(tools.gridtest, "run", "-j1", "--no-parallelism", "images", env=env) as run:
        try:
            end = time.monotonic() + 60
            while "hangs" not in trace.read_text():
                assert time.monotonic() < end
                time.sleep(0.01)
            assert tools.load("sm_75", "driver-suite", flags=["--no-parallelism"],
                              timeout=30).returncode == 0
        finally:
            run.kill()


def test_registers_follow_the_block_and_the_cap(tools):
    if not tools.cuda_toolkit:
        pytest.skip("needs the CUDA toolkit")
    image = tools.compile("sm_90", HUNGRY, "-O2")

    def registers(*arguments, flags=(), toolkit=tools.cuda_toolkit):
        result = tools.load("sm_90", image, *arguments, flags=["--print-resource-usage", *flags],
                            env={"CUDA_PATH": toolkit})
        assert result.returncode == 0, result.stderr
        return re.findall(r"Block_Of\d+\w*: (\w+) registers", result.stderr)

    for arguments in ([], ["--benchmark"]):
        small, large = map(int, registers(*arguments))
        assert small > 120 and large == 64
        assert registers(*arguments, flags=["--max-registers=40"]) == ["40", "40"]
    assert registers(flags=["--max-registers=96"])[1] == "64"
    assert registers(toolkit=tools.folder) == ["unknown"] * 2
