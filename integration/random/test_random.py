"""Random programs with divergence, calls, lane operations and barriers match the host model.

GRIDTEST_RANDOM_PROGRAMS sets how many run for each architecture and optimisation level.
"""
import os

import pytest

from programs import BLOCKS, THREADS, Program, source_of

PER_IMAGE = 5
COUNT = int(os.environ.get("GRIDTEST_RANDOM_PROGRAMS", PER_IMAGE))


def check(tools, arch, width, first, *options):
    programs = [Program(seed, width) for seed in range(first, first + PER_IMAGE)]
    image = tools.compile(arch, source_of(programs), "-w", *options)
    result = tools.load(arch, image, flags=["--blocks", BLOCKS, "--threads", THREADS])
    assert result.returncode == 0, result.stderr
    lines = result.stdout.splitlines()
    assert len(lines) == len(programs)
    for program, line in zip(programs, lines):
        assert [int(word) for word in line.split()] == program.results(), f"seed {program.seed}"


@pytest.mark.parametrize("first", range(0, COUNT, PER_IMAGE))
@pytest.mark.parametrize("level", [0, 2])
def test_matches_the_model(tools, arch, level, first):
    check(tools, arch, 64 if arch.startswith("gfx9") else 32, first + 1000 * level, f"-O{level}")
