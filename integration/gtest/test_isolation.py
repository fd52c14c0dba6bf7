"""Whatever dies, the right part is blamed, the other tests run, and the report is whole."""
import json
import os
import signal
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

XML = "--gtest_output=xml:report.xml"


def results(tools):
    """Maps each test's name to the texts of its failures, or to None if it did not run."""
    root = ElementTree.parse(tools.folder / "report.xml").getroot()
    found = {f"{case.get('classname')}.{case.get('name')}":
             [failure.text for failure in case.iter("failure")]
             if case.get("status") == "run" else None for case in root.iter("testcase")}
    assert int(root.get("tests")) == len(found)
    assert int(root.get("failures")) == sum(map(bool, found.values()))
    return found


DEATHS = {
    "Trap": "trapped", "Abort": "called abort", "Assert": "called abort", "BadAccess": "faulted",
    "StackOverflow": "Stack overflow", "Exit": "called exit(0)", "Timeout": "timed out after 1 s",
}
REFUSALS = {"TooManyThreads": "2048 threads", "TooMuchSharedMemory": "1048576 bytes"}
STAGES = {
    "InConstructor": "the fixture's constructor", "InSetUp": "SetUp()",
    "InTearDown": "TearDown()", "InDestructor": "the fixture's destructor",
}


def test_each_death_costs_one_test(tools, arch):
    run = tools.load(arch, "gtest-isolation", "--gtest_filter=Deaths.*:In*:Three/*", XML)
    assert run.returncode == 1
    found = results(tools)
    for name, words in DEATHS.items():
        check, death = found.pop(f"Deaths.{name}")
        assert f"failed in {name}" in check and words in death
        assert f"[ RUN      ] Deaths.{name}\nprinted in {name}\n" in run.stdout
    for name, words in REFUSALS.items():
        (refusal,) = found.pop(f"Deaths.{name}")
        assert "cannot run on this device" in refusal and words in refusal
    for name, words in STAGES.items():
        (death,) = found.pop(f"{name}.Dies")
        assert f"It was in {words}." in death
    assert found.pop("Three/Shared.IsSetUpAgain/1")
    assert list(found.values()) == [[]] * 12
    assert run.stdout.count("environment is up") == 1
    assert "Deaths.Timeout is still running" in run.stderr


# The part that dies, the words that blame it, and whether each of two tests then passes.
@pytest.mark.parametrize("part, words, passes", [
    ("constructor", "A global constructor trapped", (False, False)),
    ("main", "main trapped", (False, False)),
    ("main-returns", "main returned 0 instead of RUN_ALL_TESTS()", (False, False)),
    ("environment", "SetUp of the environment (anonymous namespace)::Database trapped",
     (False, False)),
    ("environment-check", "In SetUp of the environment (anonymous", (False, False)),
    ("suite", "SetUpTestSuite of Three/Shared trapped", (True, False)),
    ("suite-check", "In SetUpTestSuite of Three/Shared.", (True, False)),
    ("generator", "The generator of Shared trapped", (True, False)),
    ("suite-tear-down", "TearDownTestSuite of Three/Shared trapped", (True, True)),
    ("environment-tear-down", "TearDown of the environment (anonymous", (True, True)),
    ("destructor", "A global destructor or exit handler trapped", (True, True)),
])
def test_blame_outside_the_tests(tools, arch, part, words, passes):
    run = tools.load(arch, "gtest-isolation", XML,
                     "--gtest_filter=Waits.Before:Three/*/0:*FailedInstantiation*",
                     env={"DIE_IN": part})
    assert run.returncode == 1
    assert words in run.stdout and "SKIPPED" not in run.stdout
    found = results(tools)
    assert any(words in text for texts in found.values() for text in texts)
    assert (found["Waits.Before"] == [], found.get("Three/Shared.IsSetUpAgain/0") == []) == passes


def test_an_environment_can_skip_every_test(tools, arch):
    run = tools.load(arch, "gtest-isolation", "--gtest_filter=Deaths.Trap",
                     env={"DIE_IN": "environment-skip"})
    assert run.returncode == 0
    assert "[  SKIPPED ] Deaths.Trap" in run.stdout


def test_a_failed_assertion_leads_the_report(tools):
    """The architectures run side by side, since each waits out the loader's grace."""
    processes = {arch: tools.start(tools.loader(arch), tools.image(arch, "gtest-isolation"),
                                   "--gtest_filter=Stuck.*", f"--gtest_output=json:{arch}")
                 for arch in tools.architectures}
    for arch, process in processes.items():
        with process:
            process.communicate(timeout=50)  # The tests' own limit is 60 s.
        (suite,) = json.loads((tools.folder / arch).read_text())["testsuites"]
        barrier, flag, fault = [test["failures"][0]["failure"] for test in suite["testsuite"]]
        assert "actual: 7 vs 7\nFailed on " in barrier
        assert "Value of: never" in flag
        assert "actual: 0 vs 64\nFailed on at least" in fault


def test_hostile_tests_leave_valid_reports(tools, arch):
    run = tools.load(arch, "gtest-isolation", "--gtest_filter=Hostile.*", XML)
    found = results(tools)
    assert "makes no sense" in found["Hostile.SendsNonsense"][0]
    assert len(found["Hostile.FailsWithoutEnd"]) == 1001
    assert "failed 500 more times" in found["Hostile.FailsWithoutEnd"][-1]
    assert len(found["Hostile.FailsInTooManyPlaces"]) == 64 + 2
    assert "failed 11 more times" in found["Hostile.FailsInTooManyPlaces"][-1]
    assert "\\x00\\x01" in found["Hostile.FailsWithEveryByte"][0]
    assert "\033" not in run.stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_a_whole_report(tools, arch, number):
    with tools.start(tools.loader(arch), tools.image(arch, "gtest-isolation"),
                     "--gtest_filter=Waits.*", XML) as process:
        assert "waiting\n" in iter(process.stdout.readline, "")
        process.send_signal(number)
        process.communicate(timeout=30)
    assert process.returncode == -number
    found = results(tools)
    assert found["Waits.Before"] == [] and found["Waits.After"] is None
    assert "interrupted" in found["Waits.ForASignal"][0]


def test_a_worker_killed_from_outside_costs_one_test(tools, arch):
    with tools.start(tools.loader(arch), tools.image(arch, "gtest-isolation"),
                     "--gtest_filter=Waits.*", XML) as process:
        assert "waiting\n" in iter(process.stdout.readline, "")
        (worker,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(int(worker), signal.SIGKILL)
        process.communicate(timeout=30)
    assert process.returncode == 1
    found = results(tools)
    assert found["Waits.ForASignal"] and found["Waits.Before"] == found["Waits.After"] == []


def test_a_closed_pipe_is_an_error(tools, arch):
    with tools.start(tools.loader(arch), tools.image(arch, "gtest-isolation"),
                     "--gtest_filter=Waits.Before", "--gtest_repeat=-1", XML) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(timeout=30) == 125
        assert "stdout" in process.stderr.read()
    assert "Waits.Before" in results(tools)


def test_a_full_disk_is_an_error(tools, arch):
    chosen = "--gtest_filter=Waits.Before"
    with open("/dev/full", "w") as full:
        run = tools.load(arch, "gtest-isolation", chosen, stdout=full)
    assert run.returncode == 125 and "No space left" in run.stderr
    run = tools.load(arch, "gtest-isolation", chosen, "--gtest_output=xml:/dev/full")
    assert run.returncode == 125 and "No space left" in run.stderr


def test_a_finding_fails_the_test_that_made_it(tools, arch):
    run = tools.load(arch, "gtest-isolation", "--gtest_filter=Findings.*", XML,
                     flags=["--check", "all"])
    assert run.returncode == 1
    found = results(tools)
    assert "24 bytes" in found["Findings.Leak"][0]
    assert found["Findings.None"] == []
