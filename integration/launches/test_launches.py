"""Every way in which a launch from a test fails, and the tools that work across launches."""
import re
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent


def place(mark):
    (found,) = [f"{source}:{number}" for source in ("kernels.cu", "callables.cpp")
                for number, line in enumerate((FOLDER / source).read_text().splitlines(), 1)
                if line.endswith(f"// {mark}")]
    return found


def run(tools, arch, pattern, **options):
    """Returns the process, and each test's failures."""
    result = tools.load(arch, "launches-O2", f"--gtest_filter={pattern}",
                        "--gtest_also_run_disabled_tests", "--gtest_output=xml:report.xml",
                        **options)
    root = ElementTree.parse(tools.folder / "report.xml").getroot()
    return result, {case.get("name"): [one.text for one in case if one.tag == "failure"]
                    for case in root.iter("testcase") if case.get("status") == "run"}


def test_refusals_give_the_line_and_the_reason(tools, arch):
    result, failures = run(tools, arch, "DISABLED_Fails.*:Kernels.Form*")
    assert result.returncode == 1 and failures["FormAPipelineOnTwoGrids"] == []
    for name, reason in {
            "Bounds": r"the kernel .*narrow\(int\*\): .*65 threads.* limit of 64",
            "Shared": "bytes of shared memory are over", "Stack": "points to the test's stack",
            "StackInAStruct": "points to the test's stack", "Capture": "points to the test's stack",
            "NoKernel": "not a kernel", "ManyThreads": "runs on one thread",
            "Nested": "cannot launch another", "Huge": "limited to 16777216 threads"}.items():
        (text,) = failures[name]
        assert text.splitlines()[0].endswith(place(name)) and re.search(reason, text), text
    assert ".blocks has a size of 0" in failures["NoBlocks"][0]


def test_checks_inside_count_for_the_test(tools, arch):
    result, failures = run(tools, arch, "*Fails.Checks:*Fails.Assertion")
    before, first, second, after = failures["Checks"]
    assert "before" in before and "after" in after and first == second
    assert first.splitlines()[0].endswith(place("Inside")) and "Failed on 3 of 300 threads" in first
    assert re.search(f"In the callable, launched at .*{place('Checks')}", first)
    assert len(failures["Assertion"]) == 1 and "fatal: 1" in result.stdout


def test_a_death_names_the_kernel_and_the_launch(tools, arch):
    _, failures = run(tools, arch, "*.Trap:*.Fault:*.Hang:*.Chevrons:Kernels.Form*")
    assert failures.pop("FormAPipelineOnTwoGrids") == []
    assert len(failures) == 3 + arch.startswith("sm_")
    for name, (text,) in failures.items():
        kernel = "the callable" if name == "Hang" else r"the kernel .*crash\(int\*\)"
        assert re.search(f" in {kernel}, launched at .*{place(name)}", text), text
    assert "timed out after 0.3 s" in failures["Hang"][0] and "2 threads at" in failures["Hang"][0]
    assert place("Overrun") in failures["Fault"][0]


def test_checkers_see_across_launches(tools, arch):
    _, failures = run(tools, arch, "*Checked.*", flags=["--check=all"])
    assert len(failures) == 3
    for name, (text,) in failures.items():
        assert text.splitlines()[0].endswith(place(name)) and name.lower() in text.lower()


def test_a_seed_reaches_the_launch_and_repeats(tools, arch):
    def count(*flags):
        return re.search(r"count: (\d+)", run(tools, arch, "*Seeded.*", flags=flags)[0].stdout)[1]

    seeded = [count(f"--schedule-seed={seed}") for seed in (1, 2, 3, 1)]
    assert count() == "16" and seeded[0] == seeded[3] and set(seeded) != {"16"}


def test_a_benchmark_counts_the_launched_kernel(tools, arch):
    outputs = {re.search("Simulated counts.*",
                         tools.load(arch, "launches-O2", "--gtest_filter=Bench.*",
                                    "--benchmark").stdout)[0] for _ in range(2)}
    assert len(outputs) == 1 and "256 bytes stored" in outputs.pop()


@pytest.mark.parametrize("timing", ["blocking", "late"])
def test_either_timing_of_launches(tools, arch, timing):
    result, _ = run(tools, arch, "Kernels.*", env={"GRIDTEST_SIM_LAUNCH": timing})
    assert result.returncode == 0


@pytest.mark.parametrize("arch, variable, value, cause", [
    ("sm_75", "CUDA_LAUNCH_BLOCKING", 1, "CUDA_LAUNCH_BLOCKING is set"),
    ("gfx942", "GRIDTEST_RPC_PORTS", 1, "raise --rpc-ports"),
    ("sm_75", "GRIDTEST_SIM_LAUNCH", "serial", "a profiler"),
    ("gfx942", "GRIDTEST_SIM_LAUNCH", "serial", "a profiler")])
def test_a_device_that_cannot_overlap(tools, arch, variable, value, cause):
    result, failures = run(tools, arch, "Kernels.MayBe*:*FreshErrno", env={variable: value})
    assert result.returncode == 1 and failures.pop("LeavesTheNextTestAFreshErrno") == []
    assert len(failures) == 3 and all(cause in texts[0] for texts in failures.values())


def test_a_constructor_cannot_launch(tools, arch):
    result, _ = run(tools, arch, "Kernels.Form*", env={"TOO_EARLY": 1})
    assert result.returncode == 1 and place("Count") in result.stdout
    assert "only a test, a fixture, a set-up or main can launch" in result.stdout


def test_a_plain_program_launches(tools, arch):
    image = tools.compile(arch, """#include <gridtest/gridtest.h>
        int sum;
        int main() {
          gridtest::launch({.threads = 9}, [] { __atomic_fetch_add(&sum, 2, __ATOMIC_RELAXED); });
          return sum;
        }""", "-O1", "-std=c++17", "-Wno-c++20-designator")
    assert tools.load(arch, image).returncode == 18
    many = tools.load(arch, image, flags=["--threads=2"])
    assert many.returncode == 1 and "runs on one thread" in many.stdout


def test_kernels_in_other_files_and_of_one_name(tools, arch):
    common = """
        template <int N> __global__ void add(int *sum) { *sum += N; }
        static __global__ void own(int *sum) { *sum += OWN; }
        """
    other = tools.compile(arch, """template <int N> __global__ void add(int *sum) { *sum += N; }
        template __global__ void add<1>(int *);
        __global__ void far(int *sum) { *sum += 10; }""", "-c", "-O2", "-nogpuinc", name="far.cu")
    assert tools.run("llvm-ar-22", "rcs", "libfar.a", other).returncode == 0
    (tools.folder / "second.cu").write_text(
        "#define OWN 100\n" + common + "__device__ void (*second())(int *) { return own; }")
    image = tools.compile(arch, "#define OWN 1000\n" + common + """#include <gridtest/gridtest.h>
        __global__ void far(int *);
        __device__ void (*second())(int *);
        __device__ int sum;
        TEST(Files, Launch) {
          for (auto kernel : {&add<1>, &far, second(), &own}) gridtest::launch({}, kernel, &sum);
          EXPECT_EQ(sum, 1111);
        }""", "second.cu", "libfar.a", "-O1", "-nogpuinc", name="first.cu")
    result = tools.load(arch, image)
    assert result.returncode == 0, result.stdout


def test_too_many_bytes_of_arguments_do_not_compile(tools):
    (tools.folder / "large.cpp").write_text("""#include <gridtest/gridtest.h>
        struct { char bytes[4097]; } large;
        int main() { gridtest::launch({}, [](auto) {}, large); }""")
    result = tools.run(tools.gridtest, "cc", "--arch", "sm_75", "-fsyntax-only", "large.cpp")
    assert result.returncode == 1 and "limited to 4096 bytes" in result.stderr


def test_a_barrier_of_the_whole_grid_says_why_it_cannot_work(tools):
    if not tools.cuda_toolkit:
        pytest.skip("needs the CUDA toolkit")
    image = tools.compile("sm_80", """#include <cooperative_groups.h>
        #include <gridtest/gridtest.h>
        __global__ void wait() { cooperative_groups::this_grid().sync(); }
        TEST(Grid, Syncs) { wait<<<2, 64>>>(); }""", "-O2",
                          f"--cuda-path={tools.cuda_toolkit}", name="grid.cu")
    result = tools.load("sm_80", image)
    assert result.returncode == 1 and "needs a cooperative launch" in result.stdout
    assert "In the kernel wait(), launched at grid.cu:4" in result.stdout
