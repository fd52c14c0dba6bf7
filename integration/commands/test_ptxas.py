"""NVIDIA's assembler as the judge of our PTX, and as a source of real cubins."""
import os
from pathlib import Path

import pytest

BUILD = Path(os.environ["GRIDTEST_TEST_BUILD"])


def assemble(tools, image, arch, level="-O0", flags=()):
    cubin = tools.folder / "image.cubin"
    result = tools.run(f"{tools.cuda_toolkit}/bin/ptxas", f"-arch={arch}", level, *flags, image,
                       "-o", cubin, timeout=600)
    assert result.returncode == 0, result.stderr
    return cubin


# The further optimisation levels would more than double the time.
IMAGES = [image for image in sorted(BUILD.glob("images/sm_*/*"))
          if not image.name.endswith(("-O1", "-Og", "-O3", "-Os"))]


@pytest.mark.parametrize("image", IMAGES, ids=lambda path: path.name)
def test_ptxas_accepts(tools, image):
    # As a whole program, each kernel has its callees compiled again: minutes for a large image.
    is_large = image.stat().st_size > 1 << 20
    assemble(tools, image, image.parent.name, flags=["-c"] if is_large else [])


@pytest.mark.parametrize("arch", ["sm_75", "sm_90", "sm_120"])
def test_a_cubin_is_listed_but_not_simulated(tools, arch):
    ptx = tools.image("sm_75", "loader-suite")
    cubin = assemble(tools, ptx, arch)
    listing = tools.load(arch, cubin, "--gtest_list_tests").stdout
    assert "Trouble" in listing and listing == tools.load(arch, ptx, "--gtest_list_tests").stdout
    result = tools.load(arch, cubin)
    assert result.returncode == 125 and "is a cubin, which only a GPU can run" in result.stderr
    assert f"is an image for {arch};" in tools.load("gfx942", cubin).stderr
    cubin.write_bytes(cubin.read_bytes()[:-8])
    assert "truncated" in tools.load(arch, cubin).stderr
