"""CUDA programs built by nvcc and clang, on our runtime. test_sweep.py has the slow variants."""
import ctypes
import os
import re
import runpy
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
TOOLKIT = Path(os.environ.get("GRIDTEST_TEST_CUDA_TOOLKIT") or "/no/toolkit")
CUTLASS = FOLDER.parent.parent / "build/conda/include"
pytestmark = pytest.mark.skipif(not (TOOLKIT / "bin/nvcc").exists(), reason="there is no nvcc")
STICKY = {"Assertion": "An assertion failed", "Trap": "rap", "StrayStore": "a null pointer",
          "MisalignedStore": "Misaligned write"}


def nvcc(tools, *words, toolkit=TOOLKIT):
    result = tools.run(toolkit / "bin/nvcc", "-std=c++17", "-cudart", "shared", *words,
                       "-o", "program", timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
    return tools.folder / "program"


def clang(tools, *words):
    result = tools.run("clang++-22", "-std=c++17", f"--cuda-path={TOOLKIT}",
                       "--cuda-gpu-arch=sm_75", "--cuda-include-ptx=all",
                       "-Wno-unknown-cuda-version",
                       f"-isystem{TOOLKIT}/include/cccl", *words, f"-L{TOOLKIT}/lib64", "-lcudart",
                       "-o", "program", timeout=900)
    assert result.returncode == 0, result.stderr
    return tools.folder / "program"


def write(tools, name, text):
    (tools.folder / name).write_text(text)
    return name


def assert_passes(tools, program, count, *flags, **options):
    result = tools.run(tools.gridtest, "exec", *flags, program, timeout=900, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"[  PASSED  ] {count} tests" in result.stdout


@pytest.mark.parametrize("name, count, flags", [
    ("answers", 38, ["--check", "all"]), ("answers", 38, ["--arch", "sm_90"]),
    ("libraries", 6, []), ("libraries", 6, ["--check", "race,leak", "--schedule-seed", "1"]),
    ("driver", 4, ["--check", "all"])])
def test_a_sound_program_passes(tools, name, count, flags):
    assert_passes(tools, tools.build / "programs" / name, count, *flags,
                  env={"LD_LIBRARY_PATH": TOOLKIT / "lib64"})


def test_tensor_cores_match_the_host(tools):
    count = 11 if (CUTLASS / "cute").exists() else 5
    assert_passes(tools, tools.build / "programs/matrices", count, "--check", "all")


@pytest.mark.parametrize("settings", [{"GRIDTEST_SIM_DEVICES": 3}, {"CUDA_LAUNCH_BLOCKING": 1}])
def test_the_answers_hold_in_other_settings(tools, settings):
    assert_passes(tools, tools.build / "programs/answers", 38, env=settings)


@pytest.mark.parametrize("name", STICKY)
def test_a_fault_is_sticky_and_a_finding(tools, name):
    result = tools.run(tools.gridtest, "exec", tools.build / "programs/answers",
                       "--gtest_also_run_disabled_tests", f"--gtest_filter=DISABLED_Sticky.{name}")
    assert result.returncode == 1 and "[  PASSED  ] 1 test" in result.stdout, result.stdout
    assert STICKY[name] in result.stderr and "misbehave(int, char*) at" in result.stderr
    assert ("Assertion `how != 0` failed." in result.stderr) == (name == "Assertion")


def marks():
    """Yields each test that must fail, with the line to be blamed and the words of its report."""
    for source in [FOLDER / "mistakes.cu", *sorted(FOLDER.parent.glob("bugs/*.cpp"))]:
        suite = "Mistake" if source.name == "mistakes.cu" else "Buggy"
        for number, line in enumerate(source.read_text().splitlines(), 1):
            if case := re.match(r"(?:CASE\(|TEST\(Mistake, )(\w+)", line):
                name = case[1]
            mark = re.search(r"// BUG(?: in (\w+))?(?: on ([\w ]+))?: (.*)", line)
            if (mark and "sm_75" in (mark[2] or "sm_75")
                    and (mark[1] or name) != "PointerIntoAGrownVector"):
                yield f"{suite}.{mark[1] or name}", f"{source.name}:{number + 1}", mark[3]


def failures(tools, program, chosen, *flags):
    tools.run(tools.gridtest, "run", program, "--check", "all", "--junit", "report.xml", *flags,
              f"--gtest_filter={chosen}", timeout=600)
    return {test.get("name"): "\n".join(entry.text or "" for entry in test
                                        if entry.tag in ("failure", "error"))
            for test in ElementTree.parse(tools.folder / "report.xml").iter("testcase")}


def assert_each_bug_is_caught(tools, program, absent=()):
    expected = [mark for mark in marks() if mark[0] not in absent]
    assert len(expected) >= 60
    hangs = [name for name, _, words in expected if words == "threads at"]
    others = [name for name, _, _ in expected if name not in hangs]
    found = failures(tools, program, ":".join(others))
    found |= failures(tools, program, ":".join(hangs), "--timeout", "1")
    missed = [f"{name}: wanted '{words}' at {place}, got {found[name]}"
              for name, place, words in expected
              if words not in found[name] or not re.search(re.escape(place) + r"\b", found[name])]
    assert not missed, "\n".join(missed)
    assert re.search(r"made at \S*mistakes.cu:\d+", found["Mistake.CopyTooShort"])
    twins = failures(tools, program, "Fixed.*")
    assert len(twins) >= 50 and not any(twins.values()), twins


def test_each_bug_is_caught_at_its_line(tools):
    assert_each_bug_is_caught(tools, tools.build / "programs/bugs")


def test_missing_fences_are_explained_from_the_instructions_alone(tools):
    is_explained = runpy.run_path(str(FOLDER.parent / "bugs/ordering/expected.py"))["is_explained"]
    found = failures(tools, tools.build / "programs/ordering", "*")
    assert len(found) == 56
    assert not {name: text for name, text in found.items()
                if (text if name.startswith("Fixed") else not is_explained(name, [text]))}


COVERED = """#include <gtest/gtest.h>
__global__ void fill(int *values, int count) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count)
    values[index] = index / 7;
  if (count < 0)
    printf("negative\\n");
}
TEST(Fill, Runs) {
  int *values;
  cudaMalloc(&values, 4000);
  fill<<<4, 256>>>(values, 1000);
  cudaFree(values);
}
TEST(Fill, ThenCrashes) { abort(); }
"""


def test_kernels_have_line_coverage(tools):
    idle = write(tools, "idle.cu", "__global__ void idle(int *to) {\n  to[1] = 2;\n}\n")
    program = nvcc(tools, write(tools, "fill.cu", COVERED), idle, "-lineinfo", "-lgtest_main",
                   "-lgtest")
    for command in ["exec", "--coverage", "report", program], ["run", program, "--coverage=report"]:
        result = tools.run(tools.gridtest, *command)
        assert result.returncode != 0 and "idle.cu" in result.stdout + result.stderr
        fill, idle = (tools.folder / "report/lcov.info").read_text().split("end_of_record")[:2]
        assert {"DA:3,1024", "DA:5,1000", "DA:7,0"} <= set(fill.split()) and "DA:2,0" in idle


def test_clang_builds_a_program_too(tools):
    assert_passes(tools, clang(tools, FOLDER / "memory.cu", "-O1", "-lgtest_main", "-lgtest"), 13)


def test_separately_compiled_files_are_linked(tools):
    first = write(tools, "first.cu", """#include <cstdio>
        extern __device__ int base;
        __device__ int twice(int);
        static __device__ __noinline__ int own() { return 1; }
        template <class T> __device__ __noinline__ T same(T x) { return x; }
        __global__ void show() { printf("%d\\n", twice(base) + same(own())); }
        int main() { show<<<1, 1>>>(); return cudaDeviceSynchronize(); }""")
    second = write(tools, "second.cu", """__device__ int base = 20;
        static __device__ __noinline__ int own() { return 2; }
        template <class T> __device__ __noinline__ T same(T x) { return x; }
        __device__ int twice(int x) { return same(own()) * x; }""")
    program = nvcc(tools, "-rdc=true", "-arch=sm_80", first, second)
    result = tools.run(tools.gridtest, "exec", program)
    assert (result.returncode, result.stdout) == (0, "41\n"), result.stderr


def exports(tools, library):
    listing = tools.run("nm", "-D", "--defined-only", library).stdout
    return set(re.findall(r" T (\S+)", listing))


def test_every_function_of_nvidias_libraries_is_exported(tools):
    ours = tools.build / "lib/gridtest"
    theirs = next((TOOLKIT / "lib64").glob("libcudart.so.1?"))
    driver = TOOLKIT / "lib64/stubs/libcuda.so"
    for library, original in [(ours / "cudart" / theirs.name, theirs),
                              (ours / "libgridtest-sim-cuda.so", driver)]:
        wanted = exports(tools, original)
        assert len(wanted) > 400 and wanted - exports(tools, library) == set()


def test_errors_have_the_names_and_texts_of_nvidias_runtime(tools):
    theirs = ctypes.CDLL(str(next((TOOLKIT / "lib64").glob("libcudart.so.1?"))))
    ours = ctypes.CDLL(str(tools.build / "lib/gridtest/cudart/libcudart.so.13"))
    for runtime in (ours, theirs):
        runtime.cudaGetErrorName.restype = runtime.cudaGetErrorString.restype = ctypes.c_char_p
    known = [code for code in range(1000) if ours.cudaGetErrorName(code).startswith(b"cuda")]
    driver = (tools.source / "protocol/include/gridtest/protocol/cuda.h").read_text()
    assert {int(code) for code in re.findall(r"CUDA_\w+, (\d+)\)", driver)} <= set(known)
    for code in known + [-1]:
        assert ours.cudaGetErrorName(code) == theirs.cudaGetErrorName(code)
        assert ours.cudaGetErrorString(code) == theirs.cudaGetErrorString(code)


def test_a_stack_overflow_names_the_runtimes_limit(tools):
    source = write(tools, "deep.cu", """
        __device__ __noinline__ int down(volatile int n) { return n ? down(n - 1) + n : 0; }
        __global__ void start() { down(300); }
        int main() { start<<<1, 1>>>(); cudaDeviceSynchronize(); }""")
    result = tools.run(tools.gridtest, "exec", nvcc(tools, "-G", source))
    assert result.returncode == 1 and "Try cudaLimitStackSize" in result.stderr, result.stderr
