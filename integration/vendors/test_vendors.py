"""Which vendor's headers a source gets, what its host code may use, and its narrow floats."""
import re
from pathlib import Path

import pytest

NO_TOOLKIT_NAMED = dict(CUDA_PATH=None, ROCM_PATH=None, HIP_DEVICE_LIB_PATH=None, CONDA_PREFIX=None)
ROCM_LIBRARIES = Path("/usr/lib/x86_64-linux-gnu/amdgcn/bitcode")
needs_rocm = pytest.mark.skipif(
    not (ROCM_LIBRARIES.exists() and Path("/usr/include/rocprim").exists()),
    reason="needs Debian's librocprim-dev and rocm-device-libs")


def cc(tools, arch, text, *flags, **variables):
    (tools.folder / "source.cu").write_text(text)
    return tools.run(tools.gridtest, "cc", "--arch", arch, "source.cu", *flags,
                     env={**NO_TOOLKIT_NAMED, **variables})


def make_prefix(tools, links):
    prefix = tools.folder / "a [conda] prefix"
    for name, target in links.items():
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).symlink_to(target)
    return prefix


@pytest.mark.parametrize("processor, flags, variables, message", [
    ("sm_75", ["--cuda-path=."], {}, "--cuda-path names '.', which holds no CUDA toolkit"),
    ("sm_75", [], {"CUDA_PATH": "absent"}, "$CUDA_PATH names 'absent'"),
    ("gfx942", ["--rocm-path", "."], {}, "there is no include/hip/hip_runtime.h"),
    ("gfx942", [], {"ROCM_PATH": "absent"}, "$ROCM_PATH names 'absent'"),
    ("gfx942", ["--rocm-device-lib-path=."], {}, "there is no ocml.bc"),
])
def test_a_path_without_a_toolkit_is_an_error(tools, processor, flags, variables, message):
    result = cc(tools, processor, "", "-c", *flags, **variables)
    assert result.returncode == 125 and message in result.stderr
    assert cc(tools, processor, "", "-###", "-c", "-nogpuinc", *flags, **variables).returncode == 0


def test_condas_cuda(tools):
    if not tools.cuda_toolkit:
        pytest.skip("needs the CUDA toolkit")
    toolkit = Path(tools.cuda_toolkit)
    prefix = make_prefix(tools, {"targets/x86_64-linux/include": toolkit / "include",
                                 "bin": toolkit / "bin"})
    (prefix / "include").mkdir()
    result = cc(tools, "sm_75", "", "-c", f"--cuda-path={prefix}")
    assert result.returncode == 125 and "no nvvm/libdevice/libdevice.10.bc" in result.stderr
    (prefix / "nvvm").symlink_to(toolkit / "nvvm")
    result = cc(tools, "sm_75", "static_assert(__CUDACC_VER_MAJOR__ == CUDART_VERSION / 1000);",
                "-c", "-MD", "-MF", "rule", f"--cuda-path={prefix}")
    assert (result.returncode, result.stderr) == (0, "")
    assert "targets/x86_64-linux/include/cuda_runtime.h" in (tools.folder / "rule").read_text()


@needs_rocm
def test_rocm_serves_the_sources_that_include_it(tools):
    def has_rocm(text, *flags, **variables):
        result = cc(tools, "gfx942", text, "-c", "-MD", "-MF", "rule", *flags, **variables)
        assert (result.returncode, result.stderr) == (0, "")
        return re.findall(r"(\S*)/hip/hip_version.h", (tools.folder / "rule").read_text())

    (tools.folder / "project.h").write_text("#ifdef USE\n#include <hip/hip_runtime.h>\n#endif\n")
    assert not has_rocm('#include "project.h"')
    assert has_rocm('#include "project.h"', "-DUSE")
    prefix = make_prefix(tools, {"include/hip": "/usr/include/hip"})
    result = cc(tools, "gfx942", "", "-c", ROCM_PATH=prefix)
    assert result.returncode == 125 and "ocml.bc" in result.stderr
    make_prefix(tools, {"lib/amdgcn/bitcode": ROCM_LIBRARIES})
    assert has_rocm('#include "project.h"', "-DUSE", ROCM_PATH=prefix) == ["prefix/include"]


@needs_rocm
def test_what_rocm_refuses_still_builds(tools):
    result = cc(tools, "gfx942", "#include <hip/hip_runtime.h>\n"
                "__device__ float4 origin() { return {.x = 0, .y = 0, .z = 0, .w = 1}; }",
                "-c", "-o", "source.o")
    assert result.returncode == 0 and "so it is built without" in result.stderr
    assert (tools.folder / "source.o").exists()


def test_run_builds_again_for_another_toolkit(tools):
    (tools.folder / "test.hip").write_text('extern "C" __device__ int unused() { return 0; }')
    command = tools.gridtest, "run", "--arch", "gfx942", "test.hip"
    tools.run(*command, env=NO_TOOLKIT_NAMED)
    assert list(tools.folder.glob(".gridtest/*/builds/test-*.o"))
    result = tools.run(*command, env={**NO_TOOLKIT_NAMED, "ROCM_PATH": "absent"})
    assert "$ROCM_PATH names 'absent'" in result.stdout + result.stderr
    result = tools.run(*command, "--rocm-path=.", env=NO_TOOLKIT_NAMED)
    assert "--rocm-path names '.'" in result.stdout + result.stderr


def test_the_cmake_package_passes_its_paths_on(tools):
    (tools.folder / "test.cu").touch()
    (tools.folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(sample NONE)\n"
        "find_package(Gridtest REQUIRED)\n"
        "gridtest_add_test(sample SOURCES test.cu ARCHITECTURES sm_75 gfx942)\n")
    result = tools.run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={tools.build}",
                       "-DGRIDTEST_CUDA_PATH=/no/cuda", "-DGRIDTEST_ROCM_PATH=/no/rocm")
    assert result.returncode == 0, result.stderr
    said = tools.run("ninja", "-C", "build", "-k0").stdout
    assert "--cuda-path names '/no/cuda'" in said and "--rocm-path names '/no/rocm'" in said


@pytest.mark.parametrize("processor", ["sm_75", "gfx942"])
def test_the_hosts_library_is_refused_on_the_device_by_name(tools, processor):
    calls = {"getpid": "", "ctime": "nullptr", "nvtxRangePop": "", "cudaDeviceSynchronize": "",
             "typeid": "int"}
    result = cc(tools, processor,
                "#include <cuda_runtime.h>\n#include <nvToolsExt.h>\n#include <unistd.h>\n"
                "__device__ void use() {" + "".join(f"{f}({a});" for f, a in calls.items()) + "}",
                "-nogpuinc", "-fsyntax-only")
    for name in calls:
        assert re.search(f"error: .* '_*{name}", result.stderr), result.stderr


def test_the_hosts_classes_are_refused_on_the_device_by_name(tools):
    result = cc(tools, "gfx942", "#include <fstream>\n#include <mutex>\n"
                "__device__ __attribute__((used, retain)) void use(std::mutex &guard) {"
                '  guard.lock(); std::ofstream("log"); }\n'
                '__global__ void kernel(std::mutex *guard) { use(*guard); }', "-nogpuinc")
    assert result.returncode == 1
    assert re.search("undefined.* symbol: .*mutex::lock", result.stderr), result.stderr
    assert re.search("undefined.* symbol: .*file_stream", result.stderr), result.stderr


@pytest.mark.parametrize("processor, name, passing, steps", [
    ("sm_75", "narrow_floats", 8, [512, 4]), ("gfx942", "narrow_floats-rocm", 5, [64])])
def test_narrow_floats(tools, processor, name, passing, steps):
    """`steps` is the number of each type's values from 1.5 to 2."""
    if not tools.image(processor, name).exists():
        pytest.skip(f"{name} needs the vendor's headers")
    result = tools.load(processor, name, "--gtest_filter=-Fails*")
    assert result.returncode == 0, result.stdout
    assert f"PASSED  ] {passing} tests" in result.stdout

    source = Path(__file__).with_name("narrow_floats.cu").read_text().splitlines()
    first = source.index("TYPED_TEST(Fails, EveryCheck) {")
    checks = [index + 1 for index in range(first, source.index("}", first))
              if "EXPECT_" in source[index]]
    for index, count in enumerate(steps):
        said = tools.load(processor, name, f"--gtest_filter=Fails/{index}.*").stdout
        assert [int(line) for line in re.findall(r"cu:(\d+): Failure", said)] == checks
        assert "byte object" not in said
        for text in ["low\n    Which is: 1.5\n  high\n    Which is: 2\n", "actual: 1.5 vs 2\n",
                     f"off by {count} ULP, absolute 0.5, relative 0.25\n", "[1] 2 vs 3\n",
                     "Which is: -0 with bits 0x80", f"on {count + 1} inputs\n   Input: 2\n"]:
            assert text in said
