"""NVIDIA's assembler as the judge of our PTX, and as a source of real cubins."""
import os
import random
import re
from pathlib import Path

import pytest

BUILD = Path(os.environ["GRIDTEST_TEST_BUILD"])
SEED = os.environ.get("GRIDTEST_PTXAS_SEED", "1")
IMAGES = sorted(BUILD.glob("images/sm_*/*"))
if SEED != "all":
    # Large images take ten seconds and more each.
    IMAGES = [image for image in IMAGES
              if random.Random(SEED + image.name).random() < 100_000 / image.stat().st_size
              or image.name in ("launches-O2", "test-library-O0")]


def run_tool(tools, name, *arguments):
    result = tools.run(f"{tools.cuda_toolkit}/bin/{name}", *arguments, timeout=600)
    assert result.returncode == 0, result.stderr


def assemble(tools, image, arch):
    run_tool(tools, "ptxas", f"-arch={arch}", "-O0", image, "-o", "image.cubin")
    return tools.folder / "image.cubin"


@pytest.mark.parametrize("image", IMAGES, ids=lambda path: path.name)
def test_an_image_compiles_as_the_driver_would_be_asked_to(tools, image):
    """That is relocatably and optimised. The cubin must keep all that the loader may look up."""
    arch = image.parent.name
    run_tool(tools, "ptxas", f"-arch={arch}", "-c", "-maxrregcount=64", image, "-o", "image.o")
    run_tool(tools, "nvlink", f"-arch={arch}", "image.o", "-o", "image.cubin")
    names = re.findall(r"^\.(?:visible|weak) \.(?:entry|global) (?:\S+ \d+ \S+ )?([\w$]+)",
                       image.read_text(), re.MULTILINE)
    symbols = tools.run("llvm-readelf-22", "--symbols", "image.cubin").stdout.split()
    assert "_start" in names and not set(names) - set(symbols)


@pytest.mark.parametrize("arch", ["sm_75", "sm_90", "sm_120"])
def test_a_cubin_is_listed_but_not_simulated(tools, arch):
    ptx = tools.image("sm_75", "loader-suite")
    cubin = assemble(tools, ptx, arch)
    listing = tools.load(arch, cubin, "--gtest_list_tests").stdout
    assert "Trouble" in listing and listing == tools.load(arch, ptx, "--gtest_list_tests").stdout
    result = tools.load(arch, cubin)
    assert result.returncode == 125 and "is a cubin, which only a GPU can run" in result.stderr
    assert "-Wl,--lto-emit-asm" in result.stderr
    assert f"is an image for {arch};" in tools.load("gfx942", cubin).stderr
    cubin.write_bytes(cubin.read_bytes()[:-8])
    assert "truncated" in tools.load(arch, cubin).stderr
