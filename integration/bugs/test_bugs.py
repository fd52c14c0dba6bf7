"""Each buggy kernel is caught at its marked line; corpus.h explains the marks."""
import json
import re
from pathlib import Path

from reports import failures

FOLDER = Path(__file__).parent


def marks(arch, files):
    """Yields each case that is a bug on `arch`, with its place and the words of its report."""
    for source in sorted(FOLDER.glob(files)):
        for number, line in enumerate(source.read_text().splitlines(), 1):
            if case := re.match(r"CASE\((\w+)", line):
                name = case[1]
            mark = re.search(r"// BUG(?: in (\w+))?(?: on ([\w ]+))?: (.*)", line)
            if mark and (not mark[2] or arch in mark[2].split()):
                yield mark[1] or name, f"{source.name}:{number + 1}", mark[3]


def blames(failure, place, words):
    """A race has two sides and a timeout many, and the mark may be on any."""
    blamed = failure if words in ("Race", "threads at") else failure.splitlines()[0]
    return words in failure and re.search(re.escape(place) + r"\b", blamed)


def assert_each_is_caught(tools, arch, image, files, least):
    expected = list(marks(arch, files))
    assert len(expected) >= least
    chosen = ":".join(f"Buggy.{name}" for name, _, _ in expected)
    found = failures(tools, arch, image, f"--gtest_filter={chosen}", flags=["--check", "all"])
    missed = [f"{name}: wanted '{words}' at {place}, got {found[name]}"
              for name, place, words in expected
              if not any(blames(failure, place, words) for failure in found[name])]
    assert not missed, "\n".join(missed)
    return found


def test_each_subtle_bug_is_caught_at_its_line(tools, arch):
    assert_each_is_caught(tools, arch, "subtle", "subtle.cu", 12)


def test_each_bug_is_caught_at_its_line(tools, arch):
    found = assert_each_is_caught(tools, arch, "bugs", "*.cpp", 40)
    assert "the test's kernel at" in found["HaloOneTooFar"][0]
    assert "__gridtest_test_" not in json.dumps(found)


def test_each_vendors_rules_apply_to_it_alone(tools, arch):
    name = "WarpTakenForLockstep" if arch.startswith("gfx") else "SpinLockForEachLane"
    assert failures(tools, arch, "bugs", f"--gtest_filter=Buggy.{name}",
                    flags=["--check", "all"]) == {name: []}


def test_a_check_is_off_unless_named(tools, arch):
    cases = {"race": "OutputIndexWithoutBlock", "uninit": "HaloNeverLoaded",
             "leak": "OnlyOneThreadFrees", "sync": "BarrierInsideACondition"}
    chosen = "--gtest_filter=" + ":".join(f"Buggy.{name}" for name in cases.values())
    for check, name in cases.items():
        found = failures(tools, arch, "bugs", chosen, flags=["--check", check])
        assert [test for test, entries in found.items() if entries] == [name]


def test_the_suggested_stack_size_is_enough(tools, arch):
    chosen = "--gtest_filter=Buggy.RecursionTooDeep"
    size = re.search(r"--stack-size (\d+)", tools.load(arch, "bugs", chosen).stdout)[1]
    assert tools.load(arch, "bugs", chosen, flags=["--stack-size", size]).returncode == 0


def test_a_seed_finds_a_lost_update_and_replays_it(tools, arch):
    chosen = "--gtest_filter=Schedule.*"
    assert tools.load(arch, "bugs", chosen, "--gtest_repeat=20").returncode == 0
    search = tools.load(arch, "bugs", chosen, "--gtest_repeat=20", flags=["--schedule-seed", 1])
    assert "[       OK ]" in search.stdout
    seed = re.search(r"--schedule-seed=(\d+)", search.stdout)[1]
    for _ in range(100):
        replay = tools.load(arch, "bugs", chosen, flags=["--schedule-seed", seed])
        assert replay.returncode == 1 and "Which is: 1" in replay.stdout
