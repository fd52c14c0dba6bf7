"""The CUDA programs at every level, by both compilers and by CUDA 12. `./dev programs` runs it."""
import os
from pathlib import Path

import pytest
from test_programs import (CUTLASS, FOLDER, assert_each_bug_is_caught, assert_passes, clang, nvcc,
                           write)

CUDA_12 = Path(os.environ.get("GRIDTEST_TEST_CUDA_12", "/no/toolkit"))
GTEST = ["-lgtest_main", "-lgtest"]
PROGRAMS = {"answers": (38, ["launches.cu", "memory.cu", "streams.cu"]),
            "libraries": (6, ["libraries.cu"])}
needs_cuda_12 = pytest.mark.skipif(not CUDA_12.exists(), reason="CUDA 12 is not installed")


def unite(tools, files):
    return write(tools, "all.cu", "".join(f'#include "{FOLDER / file}"\n' for file in files))


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("flags", [
    "-arch=sm_75 -G", "-arch=sm_80 -G -dopt=on", "-arch=sm_86 -O3 --use_fast_math",
    "-arch=sm_90 --default-stream per-thread", "-arch=sm_120 -rdc=true -lineinfo"])
def test_nvcc(tools, name, flags):
    count, files = PROGRAMS[name]
    assert_passes(tools, nvcc(tools, unite(tools, files), *flags.split(), *GTEST), count)


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("level", ["-O0", "-O3"])
def test_clang(tools, name, level):
    count, files = PROGRAMS[name]
    # Clang has no __managed__ variables.
    assert_passes(tools, clang(tools, unite(tools, files), level, "-g", *GTEST),
                  count - (name == "answers"))


@needs_cuda_12
@pytest.mark.parametrize("name", PROGRAMS)
def test_cuda_12(tools, name):
    count, files = PROGRAMS[name]
    program = nvcc(tools, unite(tools, files), "-arch=sm_80", f"-L{CUDA_12}/lib", *GTEST,
                   toolkit=CUDA_12)
    assert "libcudart.so.12" in tools.run("readelf", "-d", program).stdout
    assert_passes(tools, program, count)


@needs_cuda_12
def test_cuda_12_has_our_layouts(tools):
    result = tools.run("clang++-22", "-std=c++20", "-fsyntax-only", f"-I{tools.source}",
                       f"-I{tools.source}/protocol/include",
                       f"-isystem{CUDA_12}/targets/x86_64-linux/include",
                       tools.source / "simulator/tests/cuda_declarations.cpp")
    assert result.returncode == 0, result.stderr


def test_the_bugs_are_caught_without_optimisation(tools):
    source = unite(tools, ["mistakes.cu", "../bugs/bounds.cpp", "../bugs/races.cpp",
                           "../bugs/state.cpp"])
    # Under -G the first is loaded by its members, and the second's value passes through a call.
    assert_each_bug_is_caught(
        tools, nvcc(tools, source, "-std=c++20", "-G", "-g", *GTEST),
        absent=["Buggy.VectorLoadAtAnOddElement", "Buggy.ShuffleInAPartialWarp"])


@pytest.mark.parametrize("flags", ["-arch=sm_80 -G", "-arch=sm_89", "-arch=sm_120a"])
@pytest.mark.parametrize("file", ["tensor_cores.cu", "gemms.cu"])
def test_tensor_cores(tools, file, flags):
    if file == "gemms.cu" and not CUTLASS.exists():
        pytest.skip("CUTLASS is not installed")
    program = nvcc(tools, FOLDER / file, "-std=c++20", *flags.split(), f"-I{CUTLASS}",
                   "--expt-relaxed-constexpr", *GTEST)
    assert_passes(tools, program, 6 if file == "gemms.cu" else 5, "--check", "all")
