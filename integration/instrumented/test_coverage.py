"""Coverage: exact counts, what survives a fault, merging, thresholds and the files written."""
import os
import random
import re
import shutil
import subprocess
from pathlib import Path
from signal import SIGKILL

import pytest

import lcov

FOLDER = Path(__file__).parent
FAULTS = """#include <gtest/gtest.h>
#include <stdlib.h>
volatile int yes = 1;
TEST(Early, Passes) {
  yes = 1;
}
TEST(Then, Traps) {
  if (yes)
    __builtin_trap();
}
TEST(Then, Hangs, .timeout_s = 0.2) {
  while (yes) {
  }
}
TEST(DeathTest, Aborts) {
  const auto die = [] {
    abort();
  };
  EXPECT_DEATH(die(), "");
}
TEST(Late, Passes) {
  yes = 1;
}
"""


def copy(tools, *names):
    for name in names:
        shutil.copy(FOLDER / name, tools.folder)


def counts(tools, folder="report"):
    return lcov.read((tools.folder / folder / "lcov.info").read_text())


def run(tools, *words, status=0):
    result = tools.run(tools.gridtest, *words, timeout=300)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def closed_form(architectures):
    """For each marked line of grid.cu, its count over these architectures."""
    return {number: int(mark[1]) * sum(arch.startswith(mark[2] or "") for arch in architectures)
            for number, line in enumerate((FOLDER / "grid.cu").read_text().splitlines(), 1)
            if (mark := re.search(r"// RUNS (\d+)(?: on (\w+))?", line)) and
            any(arch.startswith(mark[2] or "") for arch in architectures)}


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    for command in (["clang++-22", "-std=c++20", "-fprofile-instr-generate", "-fcoverage-mapping",
                     FOLDER / "counted.cpp", "-lgtest", "-lgtest_main"], ["./a.out"],
                    ["llvm-profdata-22", "merge", "default.profraw", "-o", "profile"],
                    ["llvm-cov-22", "export", "-format=lcov", "a.out", "-instr-profile=profile"]):
        text = subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout
    return lcov.read(text.decode())


def test_one_thread_counts_as_a_native_build_does(tools, arch, native, commits):
    copy(tools, "counted.cpp", "counted.h")
    run(tools, "run", "--arch", arch, "--coverage", "report", "counted.cpp",
        ["-O0", "-O2", "-Os"][(commits + len(arch)) % 3])
    ours = counts(tools)
    assert ours.keys() == {"counted.cpp", "counted.h"}
    for name, theirs in native.items():
        assert ours[name].lines == theirs.lines
        # llvm-cov also lists a check's own branches, and lists a macro's twice.
        source = (FOLDER / name).read_text().splitlines()
        plain = [line for line in theirs.branches if not re.search("[A-Z]{4}", source[line - 1])]
        assert len(plain) >= 5
        assert {line: ours[name].branches.pop(line) for line in plain} == {
            line: theirs.branches[line] for line in plain}
    assert (ours["counted.cpp"].branches, ours["counted.h"].branches) == ({}, {46: [1, 0, 1, 0]})
    assert ours["counted.h"].functions["_Z10never_usedi"] == 0


@pytest.mark.skipif(not shutil.which("genhtml"), reason="lcov is not installed")
def test_a_grid_counts_threads_and_architectures_merge(tools):
    copy(tools, "grid.cu")
    result = run(tools, "run", "--coverage", "report", "grid.cu", "--check", "all", "-nogpuinc",
                 "--arch", ",".join(tools.architectures))
    lines, expected = counts(tools)["grid.cu"].lines, closed_form(tools.architectures)
    assert len(expected) >= 8 and {line: lines[line] for line in expected} == expected

    # Other tools agree with the table.
    total = re.search(r"^Total +(\d+)/(\d+) \D*[\d.]+% +(\d+)/(\d+) \D*[\d.]+% +(\d+)/(\d+)",
                      result.stdout, re.M).groups()
    page = (tools.folder / "report/index.html").read_text()
    summary = tools.run("lcov", "--rc", "lcov_branch_coverage=1", "--summary", "report/lcov.info")
    for covered, of in zip(total[::2], total[1::2]):
        assert f"({covered}/{of})" in page
        assert f"({covered} of {of} " in summary.stdout + summary.stderr
    pages = tools.run("genhtml", "--branch-coverage", "report/lcov.info", "-o", "pages")
    assert pages.returncode == 0 and "WARNING" not in pages.stderr


def test_counters_hide_no_race(tools, arch):
    image = tools.compile(arch, """#include <gridtest/gridtest.h>
        [[gnu::used]] int cell;
        TEST(Blocks, Race, .blocks = 2) { if (gridtest::thread_index() < 9) ++cell; }""",
                          "-O2", "--coverage")
    result = tools.load(arch, image, flags=["--check", "all", "--coverage", "report"])
    assert result.returncode == 1 and "Race: " in result.stdout and "fence" not in result.stdout


def test_counts_outlast_faults(tools, arch):
    image = tools.compile(arch, FAULTS, "-O2", "--coverage")
    result = tools.load(arch, image, flags=["--coverage", "report"])
    assert result.returncode == 1 and "2 FAILED TESTS" in result.stdout
    assert "were lost" not in result.stdout
    lines = counts(tools)["test.cpp"].lines
    assert [lines[number] for number in (5, 9, 17, 22)] == [1, 1, 1, 1] and lines[12] > 100


def test_lost_counts_are_told_of(tools, one_arch):
    text = FAULTS.replace(", .timeout_s = 0.2) {", ') { puts("Hanging"); fflush(stdout);')
    image = tools.compile(one_arch, text, "-O2", "--coverage", "-include", "stdio.h")
    with tools.start(tools.loader(one_arch), "--coverage", "report", image,
                     "--gtest_filter=*Passes:Then.Hangs") as loader:
        assert "Hanging\n" in iter(loader.stdout.readline, "")
        os.kill(int(Path(f"/proc/{loader.pid}/task/{loader.pid}/children").read_text()), SIGKILL)
        assert "could not be read after 1 launch." in loader.stdout.read()
    lines = counts(tools)["test.cpp"].lines
    assert [lines[number] for number in (5, 12, 22)] == [1, 0, 1]


def test_shards_merge_and_runs_replace(tools, one_arch):
    copy(tools, "counted.cpp", "counted.h")
    common = ["run", "--arch", one_arch, "counted.cpp", "--coverage"]
    for _ in range(2):
        run(tools, *common, "report")
    for folder, shard in ("a", "1/3"), ("a", "2/3"), ("a", "2/3"), ("b", "3/3"):
        run(tools, *common, folder, "--shard", shard, "--coverage-threshold", "99")
    run(tools, "coverage", "a", "b", "./a")
    assert counts(tools, "a") == counts(tools) and counts(tools)["counted.h"].lines[10] == 2

    for threshold, status in ("81.5", 0), ("81.6", 1), ("functions=71", 1), ("1,branches=5", 0):
        result = run(tools, "coverage", "report", "--coverage-threshold", threshold, status=status)
        assert ("FAILED: " in result.stdout) == bool(status)
    run(tools, *common, "report", "--coverage-threshold", "90", status=1)

    with (tools.folder / "counted.h").open("a") as header:
        header.write("// Edited.\n")
    assert "older version of" in run(tools, "coverage", "report").stdout
    assert counts(tools).keys() == {"counted.cpp"}
    assert "cannot be judged" in run(tools, "coverage", "report", "--coverage-threshold", "1",
                                     status=1).stdout


def test_a_function_that_one_image_only_mentions(tools, one_arch):
    copy(tools, "counted.h")
    (tools.folder / "a.cpp").write_text('#include "counted.h"\nint main() {}\n')
    (tools.folder / "b.cpp").write_text(
        '#include "counted.h"\nint main() { return never_used(1) - 1; }\n')
    (tools.folder / "c.c").write_text("int main(int count, char **) {\n  return count > 1;\n}\n")
    run(tools, "run", "--arch", one_arch, "--coverage", "report", "a.cpp", "b.cpp", "c.c", "-w")
    lines = counts(tools)["counted.h"].lines
    assert (lines.get(29), lines[30], lines[19]) == (None, 1, 0)
    assert counts(tools)["c.c"].lines[2] == 1


def test_bad_input(tools, one_arch):
    plain = tools.compile(one_arch, "int main() {}", name="plain.cpp")
    covered = tools.compile(one_arch, (FOLDER / "counted.h").read_text() + "int main() {}", "-w",
                            "--coverage")
    for image, flags, words in [
            (plain, ["--coverage", "report"], "give --coverage to 'gridtest cc'"),
            (covered, ["--coverage", "."], "holds other files"),
            (covered, ["--coverage-threshold", "5"], "needs --coverage"),
            (covered, ["--coverage", "report", "--coverage-add", "--coverage-threshold", "5"],
             "makes no report"),
            (covered, ["--coverage", "report", "--coverage-threshold", "101"], "a percentage")]:
        result = tools.load(one_arch, image, flags=flags)
        assert result.returncode == 125 and words in result.stderr
    assert "nothing was counted" in run(tools, "coverage", "report", status=125).stderr

    result = tools.load(one_arch, covered, flags=["--coverage", "report"])
    assert (result.returncode, result.stdout) == (0, "") and "test.cpp" in result.stderr
    [file] = (tools.folder / "report/counts").iterdir()
    whole = file.read_bytes()
    file.write_bytes(whole[:16] + b"\x02" + whole[17:])
    assert "from a later Gridtest" in run(tools, "coverage", "report", status=125).stderr
    choose = random.Random(1)
    for _ in range(40):
        damaged = bytearray(whole[:choose.choice([len(whole), 8 * choose.randrange(60)])])
        for _ in range(3 if damaged else 0):
            damaged[choose.randrange(min(len(damaged), 400))] = choose.randrange(256)
        file.write_bytes(damaged)
        assert tools.run(tools.gridtest, "coverage", "report").returncode in (0, 125)
