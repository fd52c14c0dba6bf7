"""HIP programs on AMD's own runtime, over the simulated HSA runtime. `./dev hip` runs these."""
import os
import re
import subprocess
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
RUNTIME = os.environ.get("GRIDTEST_TEST_HIP_RUNTIME")
PROCESSORS = ["gfx942", "gfx1100"]

# A test of the suite Bug, and what its finding says.
BUGS = {
    "Race": "Race: ",
    "RaceInManagedMemory": "of a managed allocation of 4 bytes",
    "Overrun": "0 bytes past the end of a device allocation of 400 bytes",
    "Uninitialised": "nothing has written offset 252",
    "UseAfterFree": "which was freed at",
    "Leak": "Leak: 123 bytes",
    "Assertion": "`threadIdx.x < 64' failed",
}

pytestmark = pytest.mark.skipif(not RUNTIME, reason="./dev hip installs AMD's HIP runtime")


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Builds as docs/hip-programs.md says, each program once."""
    folder = tmp_path_factory.mktemp("programs")

    def program(name, level="-O2"):
        path = folder / (name + level)
        if not path.exists():
            subprocess.run(
                ["clang++-22", "-std=c++17", level, "-g", f"--offload-arch={','.join(PROCESSORS)}",
                 "--rocm-path=/usr", f"--rocm-device-lib-path={RUNTIME}/lib/amdgcn/bitcode",
                 "-include", "rocm5.h", f"{name}.hip", "-lgtest", "-lgtest_main", "-no-hip-rt",
                 f"-L{RUNTIME}/lib", "-lamdhip64", f"-Wl,-rpath,{RUNTIME}/lib",
                 "-Wl,--allow-shlib-undefined", "-o", path], cwd=HERE, check=True)
        return path
    return program


def places(bug):
    """The lines that the comments in the source mark for a bug."""
    lines = (HERE / "rocprim_test.hip").read_text().splitlines()
    return [f"rocprim_test.hip:{number}" for number, line in enumerate(lines, 1)
            if re.search(rf"// (Bug|Allocates): .*\b{bug}\b", line)]


def assert_reported(bug, text):
    assert places(bug)
    for part in [BUGS[bug], *places(bug)]:
        assert part in text, text


@pytest.mark.parametrize("processor", PROCESSORS)
@pytest.mark.parametrize("level, flags", [("-O2", []), ("-O0", ["--check", "all"]),
                                          ("-O2", ["--check", "all", "--schedule-seed", "1"])])
def test_the_runtime_works(tools, build, processor, level, flags):
    result = tools.run(tools.gridtest, "exec", "--arch", processor, *flags,
                       build("runtime_test", level))
    assert result.returncode == 0, result.stdout + result.stderr
    count = len(re.findall("^TEST", (HERE / "runtime_test.hip").read_text(), re.MULTILINE))
    assert f"[  PASSED  ] {count} tests" in result.stdout


@pytest.mark.parametrize("processor", PROCESSORS)
def test_rocprim_reduces_and_scans(tools, build, processor):
    result = tools.run(tools.gridtest, "exec", "--arch", processor, "--check", "all",
                       build("rocprim_test"), "--gtest_filter=Rocprim*")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "[  PASSED  ] 2 tests" in result.stdout


@pytest.mark.parametrize("processor", PROCESSORS)
@pytest.mark.parametrize("bug", BUGS)
def test_exec_finds_a_bug_at_its_line(tools, build, processor, bug):
    result = tools.run(tools.gridtest, "exec", "--arch", processor, "--check", "all",
                       build("rocprim_test"), f"--gtest_filter=Bug.{bug}")
    assert result.returncode not in (0, 124, 125), result.stderr
    assert_reported(bug, result.stderr)


@pytest.mark.parametrize("processor", PROCESSORS)
def test_each_bug_fails_only_its_own_test(tools, build, processor):
    result = tools.run(tools.gridtest, "run", "--arch", processor, "--check", "all",
                       "--junit", "report.xml", build("rocprim_test"))
    assert result.returncode == 1, result.stdout + result.stderr
    cases = {case.get("name").split(".")[-1]: case
             for case in ElementTree.parse(tools.folder / "report.xml").iter("testcase")}
    failed = {name for name, case in cases.items() if case.find("failure") is not None}
    assert failed == set(BUGS) and set(cases) - failed == {"Reduces", "Scans"}
    for bug in BUGS:
        assert_reported(bug, "".join(cases[bug].itertext()))


def test_every_import_of_the_runtime_exists(tools):
    def symbols(flag, library):
        return set(re.findall(r"\bhsa_\w+", tools.run("nm", "-D", flag, library).stdout))
    imports = symbols("--undefined-only", f"{RUNTIME}/lib/libamdhip64.so")
    exports = symbols("--defined-only", tools.build / "lib/gridtest/libgridtest-sim-hsa.so")
    assert "hsa_init" in imports and imports - exports == set()


@pytest.mark.parametrize("processor", PROCESSORS)
def test_kernels_have_line_coverage(tools, build, processor):
    result = tools.run(tools.gridtest, "exec", "--arch", processor, "--coverage", "report",
                       build("runtime_test"), "--gtest_filter=*SynchronizeAGrid")
    assert result.returncode == 0, result.stderr
    rows = (tools.folder / "report/lcov.info").read_text().split()
    lines = (HERE / "runtime_test.hip").read_text().splitlines()
    assert f"SF:{HERE}/runtime_test.hip" in rows
    assert f"DA:{lines.index('    values[blockIdx.x] = next;') + 1},24" in rows
    assert any(re.fullmatch(r"FNDA:0,\w*make_lists\w*", row) for row in rows)
