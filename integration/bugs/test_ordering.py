"""Missing fences and narrow scopes: the pairs in ordering/, and random programs against a model."""
import os
import re

import pytest

import litmus
from ordering.expected import is_explained
from reports import failures

CHECKED = ["--check", "all"]
SHOWN = 10


def test_each_mistake_is_explained_in_one_run(tools, arch):
    found = failures(tools, arch, "ordering", "--gtest_filter=Buggy.*", flags=CHECKED)
    assert len(found) == (72 if arch.startswith("gfx") else 44)
    assert not {name: texts for name, texts in found.items() if not is_explained(name, texts)}


def test_only_the_fence_check_finds_them(tools, arch):
    for check, fails in ("fence", True), ("race,uninit,sync", False):
        found = failures(tools, arch, "ordering", "--gtest_filter=Buggy.*",
                         flags=["--check", check])
        assert {bool(texts) for texts in found.values()} == {fails}


def test_the_twins_are_clean_in_any_schedule(tools, arch):
    assert tools.load(arch, "ordering", "--gtest_filter=Fixed.*", "--gtest_repeat=5",
                      flags=[*CHECKED, "--schedule-seed", 1]).returncode == 0


@pytest.mark.parametrize("share", range(int(os.environ.get("GRIDTEST_LITMUS_SHARES", 1))))
def test_random_programs_agree_with_the_model(tools, arch, commits, share):
    first = 30 * (commits + share) % 600
    target = "nvptx" if arch.startswith("sm") else "amdgcn"
    programs = {f"Seed{seed}": litmus.Generator(seed, target).program()
                for seed in range(first, first + 30)}
    image = tools.compile(arch, litmus.source(programs, target), "-O1", name="litmus.cpp")
    expected = {name: litmus.conflicts(steps) for name, steps in programs.items()}
    assert {title for each in expected.values() for _, title in each.values()} == {
        "Race", "Missing fence"}
    # The model is of the data, and not of two flags' scopes that leave each other out.
    (tools.folder / "flags.txt").write_text("fence:^flag_\n")
    for flags in [], ["--schedule-seed", first]:
        found = failures(tools, arch, image,
                         flags=["--check", "race,fence", "--suppress", "flags.txt", *flags])
        for name, conflicts in expected.items():
            variables = set()
            for text in found[name][:SHOWN]:
                lines = sorted(map(int, re.findall(r"#0 .*litmus.cpp:(\d+)", text)))
                variable, title = conflicts.get(tuple(lines), (None, "nothing"))
                assert f"\n{title}: " in text, name
                variables.add(variable)
            if len(found[name]) <= SHOWN:
                assert variables == {variable for variable, _ in conflicts.values()}, name
