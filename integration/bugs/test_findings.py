"""Suppressions, the checkers' limits, and findings on several cores."""
from xml.etree import ElementTree

import pytest

from reports import failures

RACE = "--gtest_filter=Buggy.OutputIndexWithoutBlock"


def suppressing(tools, text, encoding="utf-8"):
    (tools.folder / "known.supp").write_text(text, encoding)
    return ["--check", "all", "--suppress", "known.supp"]


@pytest.mark.parametrize("line, matches", [
    ("race:races.cpp", True), ("race:bugs/*.cpp$", True), (" race : ^OutputIndex*Block ", True),
    ("race:*", True), ("fence:races.cpp", False), ("race:^aces.cpp", False),
    ("race:races$", False), ("race:races.c?p", False), ("race:cpp*races", False)])
def test_a_pattern_matches_files_and_functions(tools, arch, line, matches):
    result = tools.load(arch, "bugs", RACE, flags=suppressing(tools, f"# Known.\r\n\r\n{line}"))
    assert result.returncode == (0 if matches else 1)
    assert ("Note: 1 finding was suppressed." in result.stdout) == matches


@pytest.mark.parametrize("check, image, name", [
    ("uninit", "bugs", "HaloNeverLoaded"), ("leak", "bugs", "OnlyOneThreadFrees"),
    ("sync", "subtle", "BarrierInEachBranch"), ("fence", "subtle", "BlockAtomicsAcrossBlocks"),
    ("volatile", "subtle", "VolatileGlobalWithoutFence"),
    ("bounds", "subtle", "LocalArrayRunsIntoTheNext")])
def test_each_check_answers_to_its_name(tools, arch, check, image, name):
    chosen = f"--gtest_filter=Buggy.{name}"
    assert tools.load(arch, image, chosen, flags=["--check", check]).returncode == 1
    for line, status in (f"{check}:/bugs/", 0), ("race:/bugs/", 1):
        flags = suppressing(tools, line, "utf-16")
        assert tools.load(arch, image, chosen, flags=flags).returncode == status


def test_volatile_global_memory_is_atomic_without_its_check(tools, arch):
    assert tools.load(arch, "subtle", "--gtest_filter=Buggy.VolatileGlobalWithoutFence",
                      flags=["--check", "race,fence"]).returncode == 0


@pytest.mark.parametrize("line, words", [
    ("races.cpp", "is no suppression"), ("race:", "is no suppression"),
    ("all:x", "no checker named 'all'"), ("race:" + "x" * 40000, "limit of 32 KiB")],
    ids=["no check", "no pattern", "unknown", "long"])
def test_a_bad_line_is_an_error_with_its_number(tools, one_arch, line, words):
    result = tools.load(one_arch, "bugs", RACE, flags=suppressing(tools, f"race:a\n\n{line}\n"))
    assert result.returncode == 125 and "known.supp:3: " in result.stderr and words in result.stderr


def test_a_run_counts_what_was_suppressed(tools):
    images = [tools.image(arch, "bugs") for arch in tools.architectures]
    result = tools.run(tools.gridtest, "run", *images, RACE, "--junit", "report.xml",
                       *suppressing(tools, "race:races.cpp"))
    assert result.returncode == 0
    assert f"Total: {len(images)} passed, {len(images)} findings were suppressed" in result.stdout
    tests = ElementTree.parse(tools.folder / "report.xml").iter("testcase")
    assert [test.get("suppressed") for test in tests] == ["1"] * len(images)


LARGE = """#include <gridtest/gridtest.h>
[[gnu::used]] int large[1 << 20], cell;
TEST(Late, Race, .blocks = 2, .threads = 256) {
  for (size_t at = gridtest::thread_index() * 64; at < 1 << 20; at += 512 * 64)
    large[at] = 1;
  gridtest::barrier();
  cell = gridtest::thread_index();
}
TEST(Long, Unwritten, .blocks = 64, .threads = 64, .shared_bytes = 8) {
  int *unwritten = gridtest::dynamic_shared<int>();
  for (volatile int turn = 0; turn < 2000; turn = turn + 1) {}
  if (gridtest::thread_index() % 640 == 639)
    large[gridtest::thread_index()] = unwritten[0];
  if (gridtest::thread_index() > 3000)
    large[gridtest::thread_index() + 5000] = unwritten[1];
}
"""


def test_large_launches(tools, one_arch):
    image = tools.compile(one_arch, LARGE, "-O2")
    assert "'cell'" in failures(tools, one_arch, image, flags=["--check", "race"])["Race"][0]
    short = tools.load(one_arch, image, "--gtest_filter=Late.*", flags=["--check", "race"],
                       env={"GRIDTEST_SIM_CHECK_MEMORY": 2})
    assert short.returncode == 1 and "they would need over 2 MiB" in short.stdout
    one, several = (tools.load(one_arch, image, "--gtest_filter=Long.*", "--gtest_print_time=0",
                               flags=["--check", "uninit"],
                               env={"GRIDTEST_SIM_CORES": cores}).stdout
                    for cores in (1, 4))
    assert one == several and one.count("Uninitialised read") == 2 and "block (9,0,0)" in one


def test_unwritten_memory_is_nan(tools, arch):
    assert "[  PASSED  ] 1 test" in tools.load(arch, "subtle", "--gtest_filter=Poison.*").stdout


def test_facts_from_a_later_release_are_refused(tools, arch):
    image = tools.folder / "later"
    image.write_bytes(tools.image(arch, "bugs").read_bytes().replace(b"gridtest-facts 1",
                                                                     b"gridtest-facts 9"))
    result = tools.load(arch, image, RACE, flags=["--check", "race"])
    assert result.returncode == 125 and "of version 9" in result.stdout + result.stderr


def test_a_suppressed_use_hides_no_other(tools, one_arch):
    image = tools.compile(one_arch, """#include <gtest/gtest.h>
        volatile int out;
        [[gnu::noinline]] void known(int value) { out = value + 1; }
        [[gnu::noinline]] void unknown(int value) { out = value + 2; }
        TEST(Two, Uses) {
          volatile int *const block = new int;
          const int unwritten = *block;
          known(unwritten), unknown(unwritten);
        }""", "-O1")
    flags = ["--check", "uninit", *suppressing(tools, "uninit:^known")]
    result = tools.load(one_arch, image, flags=flags)
    assert result.returncode == 1 and "test.cpp:4" in result.stdout


def test_a_run_counts_what_was_suppressed_in_a_plain_program(tools, one_arch):
    image = tools.compile(one_arch, "int *volatile kept; int main() { kept = new int; }")
    result = tools.run(tools.gridtest, "run", image, *suppressing(tools, "leak:main"))
    assert result.returncode == 0 and "1 finding was suppressed" in result.stdout
