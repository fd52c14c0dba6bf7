"""Our AMD programs and our HSA runtime, with LLVM's offload library between them."""
import pytest

from conftest import ARCHITECTURES


@pytest.fixture(params=[arch for arch in ARCHITECTURES if arch.startswith("gfx")])
def arch(request):
    return request.param


@pytest.fixture(params=["O0", "O2"])
def offload(request, tools, arch):
    """Runs the program, with the simulator standing in for the library that LLVM opens."""
    for name in "libhsa-runtime64.so", "libhsa-runtime64.so.1":
        (tools.folder / name).symlink_to(tools.build / "lib/gridtest/libgridtest-sim-hsa.so")
    environment = {"LD_LIBRARY_PATH": tools.folder, "GRIDTEST_SIM_PROCESSOR": arch,
                   "GRIDTEST_SIM_LLVM_OFFLOAD": 1, "CUDA_VISIBLE_DEVICES": ""}
    image = tools.image(arch, f"offload-program-{request.param}")
    return lambda *words: tools.run(tools.build / "integration/offload/offload-client", image,
                                    *words, env=environment, timeout=20)


def test_prints_from_divergent_lanes(offload):
    result = offload(70, "print")
    text = "a text that is too long for a single slot of the port, by some way"
    expected = [f"thread {n} has {text} and {n / 4:.2f}" for n in range(0, 70, 3)] + ["plain"] * 23
    assert sorted(result.stderr.splitlines()) == sorted(f"error {n}" for n in range(2, 70, 3))
    assert sorted(result.stdout.splitlines()) == sorted(expected)
    assert result.returncode == 7


def test_reads_a_file(tools, offload):
    rest = "0123456789" * 15 + "\n"
    (tools.folder / "data").write_text("one\n" + rest)
    result = offload(1, "read", "data")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == f"first: one\n{rest}at 155, end 1\n"
    assert offload(1, "read", "missing").returncode == 2


def test_exits(offload):
    result = offload(1, "exit")
    assert (result.returncode, result.stdout, result.stderr) == (42, "leaving\nhandler\n", "")
