"""What a loader cannot run gets status 125 and one line with the cause and the cure."""
import re

import pytest


def refused(result, cause):
    assert (result.returncode, result.stdout) == (125, ""), result.stderr
    assert result.stderr.count("\n") == 1, result.stderr
    assert re.search(f"error: .*{cause}.*; .", result.stderr), result.stderr


def test_bad_files(tools, arch):
    refused(tools.load(arch, tools.folder / "missing"), "No such file")
    refused(tools.load(arch, tools.folder), "is not a file")
    refused(tools.load(arch, tools.gridtest), "for a CPU")
    refused(tools.load(arch, tools.source / "LICENSE"), "is neither PTX")
    (tools.folder / "empty").touch()
    refused(tools.load(arch, tools.folder / "empty"), "is empty")


def test_truncated_image(tools, arch):
    whole = tools.image(arch, "loader-hello").read_bytes()
    cut = tools.folder / "cut"
    code = whole.rfind(b"ret;") if arch.startswith("sm_") else len(whole) - 1
    for size in [code * part // 20 for part in range(1, 21)]:
        cut.write_bytes(whole[:size])
        refused(tools.load(arch, cut), "truncated")


def test_wrong_vendor(tools, arch):
    other = "gfx942" if arch.startswith("sm_") else "sm_75"
    result = tools.load(other, tools.image(arch, "loader-hello"))
    refused(result, f"is an image for {arch}")
    assert tools.loader(arch).name in result.stderr


@pytest.mark.parametrize("flags, cause", [
    (["--thread", "2"], "unknown flag --thread"),
    (["--gtest_filter=A"], "the tests' flag"),
    (["--threads", "0"], "--threads cannot be '0'"),
    (["--blocks", "-1"], "--blocks cannot be '-1'"),
    (["--threads", "1025"], "--threads cannot be '1025'"),
    (["--threads-x", "64", "--threads-y", "32"], "2048 threads"),
    (["--blocks", "4294967297"], "--blocks cannot be"),
    (["--blocks-x", "2147483647", "--blocks-y", "2147483647", "--threads", "1024"], "blocks along"),
    (["--device", "cpu"], "--device cannot be 'cpu'"),
    (["--check", "races"], "--check cannot be 'races'"),
    (["--stack-size", "1G"], "--stack-size cannot be"),
])
def test_bad_flags(tools, arch, flags, cause):
    refused(tools.load(arch, "loader-hello", flags=flags), cause)


@pytest.mark.parametrize("words", [["--device", "gpu"], ["--check=all"], ["--no-parallelism"]])
def test_a_loaders_flag_after_a_test_image(tools, words):
    refused(tools.load("sm_75", "loader-suite", *words), "is the loader's flag")
    assert tools.load("sm_75", "loader-suite", "--", *words).returncode == 0


def test_a_processor_that_is_not_simulated(tools):
    result = tools.load("gfx803", tools.compile("gfx803", "int main() {}"))
    assert result.returncode == 125
    assert all(name in result.stderr for name in ["gfx803", "gfx942", "gfx1100"])


@pytest.mark.parametrize("pattern, change, cause", [
    (r"(__gridtest_runtime_version = )2", r"\g<1>3", "a later Gridtest"),
    (r"__llvm_rpc_client", "__llvm_libc_rpc_client", "LLVM 19"),
    (r"(__llvm_rpc_client\[)552", r"\g<1>560", "an LLVM after 22"),
])
def test_another_runtime(tools, pattern, change, cause):
    image = tools.compile("sm_75", '#include <stdio.h>\nint main() { puts(""); }')
    image.write_text(re.sub(pattern, change, image.read_text()))
    refused(tools.load("sm_75", image), cause)


@pytest.mark.parametrize("name", ["amdhsa-loader", "amdhsa_loader", "nvptx-loader", "nvptx_loader"])
def test_help_and_version(tools, name):
    program = tools.build / "bin" / name
    assert "--device-jobs N" in tools.run(program, "--help").stdout
    assert re.fullmatch(r"\S+ \(Gridtest\) \d+\.\d+\.\d+\n", tools.run(program, "--version").stdout)
    refused(tools.run(program), "no image")


def test_a_bad_variable_of_the_simulator_is_named(tools, arch):
    result = tools.load(arch, tools.compile(arch, "int main() {}"),
                        env={"GRIDTEST_SIM_FUSE_AFTER": "soon"})
    assert result.returncode == 125
    assert "GRIDTEST_SIM_FUSE_AFTER is 'soon', but must be a number" in result.stderr
