"""Whatever a test does in place of finishing its work, it does not pass."""
import json
import re
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
XML = "--gtest_output=xml:report.xml"
CAUSES = {"Null": "null pointer", "Unreachable": "unreachable", "Assumption": "assumption",
          "Default": "unreachable", "Noreturn": "unreachable", "KernelCall": "call of a kernel"}


def results(tools):
    """Maps each test's name to the tag and the text of each of its failures and errors."""
    root = ElementTree.parse(tools.folder / "report.xml").getroot()
    return {f"{case.get('classname')}.{case.get('name')}": [(one.tag, one.text) for one in case]
            for case in root.iter("testcase") if case.get("status") == "run"}


def marked_line(name):
    (place,) = [f"{source}:{number}" for source in ("unearned.cpp", "kernel_calls.cu")
                for number, line in enumerate((FOLDER / source).read_text().splitlines(), 1)
                if line.endswith(f"// {name}")]
    return place


@pytest.mark.parametrize("level", ["O0", "O2"])
def test_undefined_behaviour_is_reported_at_its_line(tools, arch, level):
    run = tools.load(arch, f"unearned-{level}", "--gtest_filter=Undefined.*:Finished.*", XML)
    assert run.returncode == 1
    found = results(tools)
    for name, cause in CAUSES.items():
        ((_, text),) = found.pop(f"Undefined.{name}")
        # Unoptimised, the pointer is not known to be null, and the access faults.
        assert cause in text and ("undefined behaviour" in text or (name, level) == ("Null", "O0"))
        assert text.splitlines()[0].endswith(marked_line(name)), text
    assert list(found.values()) == [[]] * 3


def test_a_test_that_no_thread_finished_fails(tools, arch):
    assert tools.load(arch, "unearned-O2", "--gtest_filter=*inished.*", XML).returncode == 1
    found = results(tools)
    assert len(found) == 8
    for name, failures in found.items():
        assert ["no thread got to its end" in text for _, text in failures] == (
            [True] if name.startswith("Unfinished") else []), name


@pytest.mark.parametrize("step, blamed", [
    ("global constructor", "A global constructor"), ("generator", "The generator of Steps"),
    ("environment", "SetUp of the environment"), ("SetUpTestSuite", "SetUpTestSuite of All/Steps"),
    ("constructor", "constructor"), ("SetUp", "SetUp()"), ("body", "The test"),
    ("TearDown", "TearDown()"), ("destructor", "destructor"),
    ("TearDownTestSuite", "TearDownTestSuite of"), ("environment's end", "TearDown of the env"),
    ("global destructor", "A global destructor"), ("nothing", None)])
def test_every_step_must_finish(tools, arch, step, blamed):
    run = tools.load(arch, "unearned-O2", "--gtest_filter=*Steps*", env={"LEAVE": step})
    assert run.returncode == (1 if blamed else 0)
    assert not blamed or (blamed in run.stdout and "did not finish" in run.stdout)


@pytest.mark.parametrize("body, status, words", [
    ("__gpu_exit();", 134, "main did not finish"),
    ("char unset[8]; if (strcmp(unset, unset)) abort();", 134, "undefined behaviour"),
    # Another thread's exit(0) must not hide a failure.
    ("static volatile int done; if (!__gpu_block_id_x()) return done = 3;"
     "while (!done) {} exit(0);", 3, "")])
def test_a_program_must_finish(tools, arch, body, status, words):
    text = ("#include <gpuintrin.h>\n#include <stdlib.h>\n#include <string.h>\n"
            f"int main() {{{body}}}")
    image = tools.compile(arch, text, "-O2", "-w", name="main.c")
    run = tools.load(arch, image, flags=["--blocks", 2])
    assert run.returncode == status and words in run.stderr


def test_calling_a_kernel_by_name_is_refused(tools, arch):
    (tools.folder / "call.cpp").write_text(
        "#include <gpuintrin.h>\n__gpu_kernel void kernel() {}\nint main() { kernel(); }\n")
    run = tools.run(tools.gridtest, "cc", "--arch", arch, "call.cpp")
    assert run.returncode == 1 and re.search(r"call.cpp:3:.*error: .*kernel", run.stderr)


def test_an_unsupported_instruction_costs_one_test(tools, arch):
    chosen = "--gtest_filter=Unsupported.*"
    run = tools.load(arch, "unearned-O2", chosen, XML)
    assert run.returncode == 125 and "[  FAILED  ] 3 tests" in run.stdout
    assert {name: [tag for tag, _ in found] for name, found in results(tools).items()} == {
        "Unsupported.Instruction": ["error"], "Unsupported.IsNoDeath": ["error"],
        "Unsupported.SparesTheNext": [], "Unsupported.HidesNoFailure": ["failure"]}
    tools.load(arch, "unearned-O2", chosen, "--gtest_output=json:report.json")
    report = json.loads((tools.folder / "report.json").read_text())
    assert (report["tests"], report["errors"], report["failures"]) == (4, 2, 1)
    run = tools.run(tools.gridtest, "run", tools.image(arch, "unearned-O2"), chosen)
    assert run.returncode == 125 and "Total: 1 passed, 1 failed, 2 could not run" in run.stdout


def check_nan_verdicts(tools, arch, image):
    assert tools.load(arch, image, XML).returncode == 1
    found = results(tools)
    assert len(found) == 3 * (FOLDER / "not_a_number.cpp").read_text().count("\nFAILS(") + 3
    assert [name for name, failures in found.items()
            if len(failures) != name.startswith("Fails") or
            any(re.search("undefined behaviour|trapped|faulted", text)
                for _, text in failures)] == []


def test_every_check_fails_on_a_nan_under_fast_math(tools, arch):
    check_nan_verdicts(tools, arch, "not-a-number")


@pytest.mark.parametrize("arch, flags", [
    ("sm_75", "-O0 -ffinite-math-only -fdenormal-fp-math=preserve-sign"),
    ("gfx1100", "-O1 -ffast-math -fdenormal-fp-math=preserve-sign")])
def test_and_under_other_flags(tools, arch, flags):
    text = (FOLDER / "not_a_number.cpp").read_text()
    check_nan_verdicts(tools, arch, tools.compile(arch, text, "-w", *flags.split()))


def test_the_code_under_test_keeps_its_flags(tools, arch):
    """It ships with them, so its test for a NaN must be as dead here as it is there."""
    image = tools.compile(arch, """#include <cmath>
#include <gtest/gtest.h>
volatile float zero = 0;
float or_one(float x) { return std::isnan(x) ? 1 : x; }
TEST(Shipped, Code) { EXPECT_EQ(or_one(zero / zero), 1); }
""", "-O2", "-w", "-ffast-math")
    assert "Which is: nan" in tools.load(arch, image).stdout.replace("-nan", "nan")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_hip_test_that_needs_no_positions_still_proves_that_it_finished(tools, level):
    """Compiling it finds that it reads no block's or thread's position, but the proof does."""
    (tools.folder / "empty.hip").write_text("""#include <gridtest/gridtest.h>
TEST(Empty, Alone) {}
TEST(Empty, OnAGrid, .blocks = 3, .threads = 70) {}
""")
    tools.run(tools.gridtest, "cc", "--arch", "gfx942", "-O2", "-c", "empty.hip", "-o", "empty.o")
    tools.run(tools.gridtest, "cc", "--arch", "gfx942", level, "empty.o", "-o", "empty")
    assert "[  PASSED  ] 2 tests" in tools.load("gfx942", tools.folder / "empty").stdout
