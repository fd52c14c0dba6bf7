"""Comparisons with native builds that need a compiler run of their own."""
import os
import shutil
import sys

import pytest

FOLDER = "integration/differential"
needs_csmith = pytest.mark.skipif(
    not (shutil.which("csmith") and os.path.exists("/usr/include/csmith")),
    reason="csmith is not installed")


def compare(tools, script, count, *flags, architectures=None):
    result = tools.run(sys.executable, tools.source / FOLDER / script, "--build", tools.build,
                       "--arch", ",".join(architectures or tools.architectures), "--count", count,
                       *flags, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"{count} matched, 0 differed" in result.stdout


@needs_csmith
def test_seeded_csmith_programs(tools):
    compare(tools, "csmith.py", 4, "--small")
    # The simulator must run that back end's code all the same.
    compare(tools, "csmith.py", 3, "--small", "--levels", 0, "--plain-back-end",
            architectures=["gfx942", "gfx1100"])


@needs_csmith
def test_csmith_programs_on_a_guest(tools, commits):
    """Each commit takes the next of the processors that ./dev processors covers."""
    guests = (tools.source / "cmake/guests.txt").read_text().split()
    compare(tools, "csmith.py", 4, "--small", architectures=[guests[commits % len(guests)]])


def test_seeded_ordinary_programs(tools):
    compare(tools, "ordinary.py", 2)


# Later processors have instructions of their own for bfloat16, packed integers and NaN.
@pytest.mark.parametrize("name, processor", [("edge_values", "sm_90"),
                                             ("ptx_instructions", "sm_90")])
@pytest.mark.parametrize("level", os.environ.get("GRIDTEST_LEVELS", "1").split(","))
def test_later_nvidia_processors(tools, name, processor, level):
    source = tools.source / FOLDER / f"{name}.cpp"
    image = tools.compile(processor, source.read_text(), f"-O{level}", "-fwrapv",
                          "-ffp-contract=off", "--cuda-feature=+ptx81", f"-I{source.parent}")
    expected = tools.run(tools.build / FOLDER / f"{name}-native").stdout.splitlines()
    assert len(expected) > 100
    for threads in (1, 80):
        result = tools.load(processor, image, flags=["--threads", threads])
        assert result.returncode == 0, result.stderr
        assert result.stdout.splitlines() == expected
    if tools.cuda_toolkit:
        assembled = tools.run(f"{tools.cuda_toolkit}/bin/ptxas", "-O0", f"-arch={processor}", image,
                              timeout=600)
        assert assembled.returncode == 0, assembled.stderr
