"""A run answers to its plan, whatever selects from it."""
import fnmatch
import os
import random
import shutil
import xml.etree.ElementTree as ET

import pytest

NAMES = ["A.T0", "A.T1", "A.T2", "B.T3", "B.T4", "B.T5", "C.T6", "C.T7"]
VENDORS = {"nvptx": "sm_75", "amdgcn": "gfx942"}
# How many attempts each letter of scripted.cpp fails.
FAILURES = {"p": 0, "s": 0, "1": 1, "k": 1, "2": 2, "f": 99, "c": 99}
SEEDS = range(int(os.environ.get("GRIDTEST_PLAN_SEEDS", "60")))


def run(tools, script, *arguments):
    return tools.run(tools.gridtest, "run", *arguments, env={"SCRIPT": script})


def take_attempts(tools):
    """What the device saw since the last call: attempts by vendor and test."""
    folder = tools.folder / "attempts"
    seen = {(file.stem, NAMES[int(file.suffix[1:])]): file.stat().st_size
            for file in folder.glob("*")}
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return seen


@pytest.fixture
def image(tools):
    take_attempts(tools)
    return shutil.copy(tools.image("sm_75", "loader-scripted"), tools.folder / "a.image")


def admits(pattern, name):
    wanted, _, unwanted = pattern.partition("-")
    return (any(fnmatch.fnmatchcase(name, one) for one in (wanted or "*").split(":"))
            and not any(fnmatch.fnmatchcase(name, one) for one in unwanted.split(":")))


@pytest.mark.parametrize("seed", SEEDS)
def test_status_is_that_of_the_model(tools, seed):
    draw = random.Random(seed)
    take_attempts(tools)
    vendors = draw.sample(sorted(VENDORS), draw.randint(1, 2))
    images = [tools.image(VENDORS[vendor], "loader-scripted") for vendor in vendors]
    everything = {(vendor, name) for vendor in vendors for name in NAMES}
    owed = set()
    for step in range(3):
        letters = draw.choice(["ppps1k", "pps12k", "pppppps1kfc", "pfc", "ps"])
        script = "".join(draw.choice(letters) for _ in NAMES)
        failures = {name: FAILURES[letter] for name, letter in zip(NAMES, script)}
        pattern = draw.choice(["*", "*", "*", "A.*", "-B.*", "*T1:C.*-*7", "B.T4", "Nope"])
        retries, shards = draw.choice([0, 0, 1, 2]), draw.choice([1, 1, 2, 3])
        fail_fast, again = draw.random() < 0.4, bool(owed) and draw.random() < 0.7
        flags = [*images, f"--gtest_filter={pattern}", f"--retries={retries}",
                 *["--gtest_fail_fast"] * fail_fast, *["--rerun-failed"] * again]
        story = f"step {step}: SCRIPT={script} {flags} in {shards} shards"

        plan = {test for test in (owed if again else everything) if admits(pattern, test[1])}
        all_pass = all(failures[name] <= retries for _, name in plan)
        reports = [f"{index + 1}.xml" for index in range(shards)]
        statuses = [run(tools, script, *flags, f"--shard={index + 1}/{shards}",
                        f"--junit={report}").returncode for index, report in enumerate(reports)]
        merged = run(tools, script, "--merge", *reports, "--junit=all.xml")
        assert merged.returncode == (0 if plan and all_pass else 1), story + merged.stderr
        # No shard of a second run can tell that the others have nothing either.
        if plan or not again or shards == 1:
            assert max(statuses) == merged.returncode, story

        attempts = take_attempts(tools)
        whole = {test: min(failures[test[1]], retries) + 1 for test in plan}
        if all_pass or not fail_fast:
            assert attempts == whole, story
        assert all(count <= whole.get(test, 0) for test, count in attempts.items()), story
        green = {test for test, count in attempts.items() if count > failures[test[1]]}
        cases = list(ET.parse(tools.folder / "all.xml").iter("testcase"))
        assert sorted(case.get("name") for case in cases) == sorted(name for _, name in plan), story
        assert sum(case.find("skipped") is not None for case in cases) == sum(
            script[NAMES.index(name)] == "s" for _, name in green), story
        owed = (owed | plan) - green


def test_a_test_that_did_not_run_is_not_skipped(tools, image):
    result = run(tools, "fsppppps", image, "--gtest_fail_fast", "--junit=r.xml")
    assert result.returncode == 1 and "1 failed, 7 not run" in result.stdout
    root = ET.parse(tools.folder / "r.xml").getroot()
    assert root.get("skipped") == "0" and len(root.findall(".//error[@type='not run']")) == 7


def test_rerun_failed_knows_a_file_by_any_path(tools, image):
    run(tools, "pfpppppp", image.name)
    os.symlink(image, tools.folder / "link.image")
    for path in (image, "./a.image", "link.image"):
        take_attempts(tools)
        assert run(tools, "pfpppppp", "--rerun-failed", path).returncode == 1
        assert take_attempts(tools) == {("nvptx", "A.T1"): 1}


def test_a_failed_test_that_is_gone_does_not_pass(tools, image):
    run(tools, "pfpppppp", image)
    shutil.copy(tools.image("sm_75", "loader-suite"), image)
    result = run(tools, "", image, "--rerun-failed")
    assert result.returncode == 1 and "no longer a test of this name" in result.stdout


def test_merge_refuses_a_shard_of_other_content(tools):
    for index, body in [(1, ""), (2, "SUCCEED();")]:
        (tools.folder / "t.cpp").write_text(
            f"#include <gtest/gtest.h>\nTEST(S, A) {{ {body} }}\nTEST(S, B) {{}}")
        assert run(tools, "", "t.cpp", "--arch=sm_75", f"--shard={index}/2",
                   f"--junit={index}.xml").returncode == 0
    result = run(tools, "", "--merge", "1.xml", "2.xml")
    assert result.returncode == 125 and "different versions of t.cpp on sm_75" in result.stderr


def test_merge_misses_a_result_that_was_cut_out(tools, image):
    for index in (1, 2):
        run(tools, "fppppppp", image, f"--shard={index}/2", f"--junit={index}.xml")
    tree = ET.parse(tools.folder / "1.xml")
    suite = tree.find("testsuite")
    suite.remove(suite.find("testcase[failure]"))
    for total, complaint in [("4", "as many tests as it says"), ("3", "7 results for the 8 tests")]:
        tree.getroot().set("tests", total)
        tree.write(tools.folder / "1.xml")
        result = run(tools, "", "--merge", "1.xml", "2.xml")
        assert result.returncode == 125 and complaint in result.stderr


def test_a_program_argument_drops_no_test(tools, image):
    result = run(tools, "fppppppp", image, tools.image("sm_75", "loader-hello"), "--", "-h")
    assert result.returncode == 1 and "FAILED A.T0" in result.stdout


def test_what_cannot_be_read_is_an_error(tools, image):
    os.symlink("moved/bad.cpp", tools.folder / "bad_test.cpp")
    result = run(tools, "pppppppp", ".", "--arch=sm_75")
    assert result.returncode == 125 and "bad_test.cpp" in result.stdout


@pytest.mark.parametrize("words, env", [
    (["@words"], {}), (["-Wl,-L.", "-lbad"], {}), (["-lbad"], {"LIBRARY_PATH": "."})])
def test_an_archive_keeps_its_tests_however_it_is_named(tools, words, env):
    member = tools.compile("sm_75", "#include <gtest/gtest.h>\nTEST(Lib, Bad) { FAIL(); }", "-c")
    assert tools.run("llvm-ar-22", "rcs", "libbad.a", member).returncode == 0
    (tools.folder / "words").write_text("libbad.a\n")
    (tools.folder / "empty.c").write_text("int unused;")
    built = tools.run(tools.gridtest, "cc", "--arch=sm_75", "empty.c", *words, "-o", "i", env=env)
    assert (built.returncode, built.stderr) == (0, "")
    assert "FAILED Lib.Bad" in run(tools, "", "i").stdout
