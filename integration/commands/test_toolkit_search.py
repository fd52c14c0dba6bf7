"""Which CUDA toolkit the project's own tests take."""
import os

import pytest

PARTS = ["bin/ptxas", "include/cuda.h", "include/cuda_runtime.h", "nvvm/libdevice/libdevice.10.bc"]


def make_toolkit(folder, parts):
    for part in parts:
        (folder / part).parent.mkdir(parents=True, exist_ok=True)
        (folder / part).touch(mode=0o755)
    return folder


def search(tools, toolkit, *definitions):
    """Returns the folder found and what was said, with a stray ptxas first on the PATH."""
    stray = make_toolkit(tools.folder / "wrappers", ["bin/ptxas"]) / "bin"
    (tools.folder / "search.cmake").write_text(
        "cmake_minimum_required(VERSION 3.25)\n"
        f'include("{tools.source}/cmake/CudaToolkit.cmake")\n'
        'file(WRITE found "${GRIDTEST_CUDA_TOOLKIT}")\n')
    result = tools.run("cmake", *definitions, "-P", "search.cmake",
                       env={"CUDA_PATH": toolkit, "PATH": f"{stray}:{os.environ['PATH']}"})
    assert result.returncode == 0, result.stderr
    return (tools.folder / "found").read_text(), result.stderr


def test_a_whole_toolkit_is_taken_whatever_is_on_the_path(tools):
    toolkit = make_toolkit(tools.folder / "a toolkit", PARTS)
    assert search(tools, toolkit) == (str(toolkit), "")
    assert search(tools, toolkit, "-DGRIDTEST_USE_CUDA_TOOLKIT=OFF")[0] == ""


@pytest.mark.parametrize("missing", PARTS)
def test_part_of_a_toolkit_is_left_out_with_the_reason(tools, missing):
    toolkit = make_toolkit(tools.folder / "toolkit", set(PARTS) - {missing})
    found, said = search(tools, toolkit)
    assert found == ""
    assert f"there is no {toolkit}/{missing}" in said
