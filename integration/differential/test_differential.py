"""Comparisons with native builds that need a compiler run of their own."""
import shutil
import sys

import pytest

FOLDER = "integration/differential"


def test_seeded_csmith_programs(tools):
    if not shutil.which("csmith"):
        pytest.fail("csmith is not installed")
    result = tools.run(sys.executable, tools.source / FOLDER / "csmith.py", "--build", tools.build,
                       "--arch", ",".join(tools.architectures), "--small", "--count", 5,
                       timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "5 matched, 0 differed" in result.stdout


# Later processors have instructions of their own for bfloat16, packed integers and NaN.
@pytest.mark.parametrize("name, processor", [("edge_values", "sm_90"),
                                             ("ptx_instructions", "sm_90")])
def test_later_nvidia_processors(tools, name, processor):
    source = tools.source / FOLDER / f"{name}.cpp"
    image = tools.compile(processor, source.read_text(), "-O1", "-fwrapv", "-ffp-contract=off",
                          "--cuda-feature=+ptx81", f"-I{source.parent}")
    expected = tools.run(tools.build / FOLDER / f"{name}-native").stdout.splitlines()
    assert len(expected) > 100
    for threads in (1, 80):
        result = tools.load(processor, image, flags=["--threads", threads])
        assert result.returncode == 0, result.stderr
        assert result.stdout.splitlines() == expected
    if tools.cuda_toolkit:
        assembled = tools.run(f"{tools.cuda_toolkit}/bin/ptxas", "-O0", f"-arch={processor}", image)
        assert assembled.returncode == 0, assembled.stderr
