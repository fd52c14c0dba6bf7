"""What `gridtest cases run` and the device's tensor checks say of faulty kernels and commands."""
import json
import os
import re
import shlex
import shutil
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

# The last element looks like poison.
VALUES = np.array([[1, 2], [3, -0x5a5a5a5b]], "i4")


def write_case(tools, name, fault=0, values=VALUES, **fields):
    """A case of the kernel in kernels/tests/faulty_kernels.cpp."""
    folder = tools.folder / "cases" / name
    folder.mkdir(parents=True)
    np.save(folder / "x.npy", values)
    (folder / "desc.json").write_text(json.dumps({
        "version": 1, "kernel": "copy", "attributes": {"fault": fault}, "ifm_name": ["x"],
        "ifm_file": ["x.npy"], "ofm_name": ["y"], "ofm_file": ["x.npy"], **fields}))


def run_cases(tools, *flags):
    """Returns the result, and each case's kind of failure and its text."""
    result = tools.run(tools.gridtest, "cases", "run", "--junit", "report.xml", *flags)
    assert (tools.folder / "report.xml").exists(), result.stderr
    verdicts = {case.get("name"): "".join(f"{child.tag}: {child.text}" for child in case)
                for case in ElementTree.parse(tools.folder / "report.xml").iter("testcase")}
    return result, verdicts


FAULTS = {
    1: "Output y is int32[2,2], and 1 of 4 elements differs, 1 never written:\n"
       "  first [1,1]: never written, expected -1515870811\n",
    2: "Output y was written past its end, from byte ",
    3: "Output y was written before its start, from byte 5 of the guard band",
    4: "Input x was changed",
    5: "The scratch tensor was written past its end, from byte 1 ",
    6: "Output y is int32[1,4], but int32[2,2] is expected",
}


def test_faulty_kernels_fail_their_cases(tools, arch):
    faults = {**FAULTS, 7: "In phase 1, the device ", 9: "leak", 10: "as another type"}
    for fault in faults:
        write_case(tools, f"{fault}", fault)
        write_case(tools, f"{fault}_then_sound")
    result, verdicts = run_cases(tools, "cases", "--check", "all",
                                 "--kernels", tools.image(arch, "tensors"))
    assert result.returncode == 1
    for fault, text in faults.items():
        verdict = verdicts[f"{fault}"]
        assert verdict.startswith("failure") and text.lower() in verdict.lower()
        assert (f"Its trace:\ncopy had fault {fault}" in verdict) == (fault != 7)
        assert verdicts[f"{fault}_then_sound"] == ""
    again = tools.run(*shlex.split(re.search("To repeat: (.*)", result.stdout)[1]))
    assert again.returncode == 1 and "Total: 1 failed" in again.stdout


def test_faulty_kernels_fail_tests_on_the_device(tools, arch):
    result = tools.load(arch, "tensors", "--gtest_filter=Faulty.*-*File*")
    assert result.returncode == 1 and "[  PASSED  ] 0 tests" in result.stdout
    for fault, text in FAULTS.items():
        assert text.replace("put y", "put 0").replace("put x", "put 0") in result.stdout
        assert f"copy had fault {fault}\n" in result.stdout
    for text in ["got is float32[2,3], and 2 of 6 elements differ:\n"
                 "  first [0,1]: 1.5, expected 1\n  worst [1,2]: 9, expected 5\n",
                 "got is float32[2,3], but float32[3,2] is expected",
                 "got is float32[2,3], but int32[2,3] is expected",
                 "first [0]: never written, expected nan",
                 "The tensor that was built here was changed, though it is an input",
                 "The tensor that was built here was written past its end",
                 "has 1 of 2 elements never written, the first at [1]",
                 "No kernel is registered as cpoy. There are: copy",
                 "copy refused its inputs: too few inputs (input-count)\n"
                 "copy should refuse its inputs by rule element-type",
                 "copy should refuse its inputs by rule rank",
                 "This test needs .phases = 4",
                 "test_kernel needs .phases = 3 or more"]:
        assert text in result.stdout


def test_only_the_right_refusal_passes_a_negative_case(tools):
    floats = VALUES.astype("f4")
    write_case(tools, "refused", values=floats, expected_failure=True, expected_rule="element-type")
    write_case(tools, "other_rule", values=floats, expected_failure=True, expected_rule="rank")
    write_case(tools, "accepted", expected_failure=True)
    write_case(tools, "positive", values=floats)
    write_case(tools, "unknown", kernel="cpoy", expected_failure=True)
    write_case(tools, "two", ofm_name=["y", "z"], ofm_file=["x.npy", "x.npy"])
    write_case(tools, "huge_block", grid={"threads": 4096})
    result, verdicts = run_cases(tools, "cases", "--kernels",
                                 tools.image(tools.architectures[0], "tensors"))
    assert result.returncode == 125 and verdicts["refused"] == ""
    assert "They should be refused by rule rank" in verdicts["other_rule"]
    assert verdicts["accepted"].startswith("failure: The inputs were accepted")
    assert verdicts["positive"].startswith("failure: The inputs were refused: copy takes int32")
    assert re.match("error: 'kernel' is cpoy, but .* has only copy", verdicts["unknown"])
    assert "There are 1 outputs, but 'ofm_file' has 2" in verdicts["two"]
    assert verdicts["huge_block"].startswith("error")


def test_a_hung_kernel_times_out(tools):
    write_case(tools, "hangs", 8)
    result, verdicts = run_cases(tools, "cases", "--timeout", "1", "--threads", "1", "--kernels",
                                 tools.image(tools.architectures[0], "tensors"))
    assert result.returncode == 1 and "timed out after 1 s" in verdicts["hangs"]


SUBJECT = """
import json, pathlib, shutil, sys
description, folder = map(pathlib.Path, sys.argv[1:])
fault = json.loads(description.read_text())["attributes"]["fault"]
print("fault", fault)
if fault == 0:
    shutil.copy(description.parent / "x.npy", folder / "y.npy")
if fault == 4:
    shutil.copy(description.parent.parent / "zeros.npy", folder / "y.npy")
sys.exit(fault if fault < 4 else 0)
"""


def test_an_outside_command(tools):
    (tools.folder / "subject.py").write_text(SUBJECT)
    write_case(tools, "it's $(right)")
    write_case(tools, "refuses", 3, expected_failure=True, expected_rule="rank")
    write_case(tools, "crashes", 1, expected_failure=True)
    write_case(tools, "wrong", 4)
    write_case(tools, "silent", 5)
    np.save(tools.folder / "cases/zeros.npy", VALUES * 0)
    result, verdicts = run_cases(tools, "cases", "--sut", f"{sys.executable} subject.py")
    assert result.returncode == 1 and verdicts["it's $(right)"] == verdicts["refuses"] == ""
    assert "exit status 1.\nIt printed:\nfault 1" in verdicts["crashes"]
    assert "4 of 4 elements differ" in verdicts["wrong"]
    assert verdicts["silent"].startswith("failure: Output y: cannot read")

    result, verdicts = run_cases(tools, "cases/refuses", "--sut", "./missing")
    assert result.returncode == 125 and "cannot run --sut './missing'" in verdicts["refuses"]
    result, verdicts = run_cases(tools, "cases/refuses", "--sut", "sleep 60; :", "--timeout", "0.1")
    assert result.returncode == 1 and "timed out" in verdicts["refuses"]


def test_a_command_s_output_is_capped_as_it_arrives(tools):
    write_case(tools, "loud")
    (tools.folder / "loud.sh").write_text("""head -c 300000000 /dev/zero | tr '\\0' x
        echo the end; exit 1""")
    limited = ["sh", "-c", 'ulimit -d 200000 -f 2000; exec "$@"', "sh", tools.gridtest]
    result = tools.run(*limited, "cases", "run", "cases", "--sut", "sh loud.sh")
    assert result.returncode == 1 and "xthe end" in result.stdout and len(result.stdout) < 70000


def test_folders_lists_shards_and_reruns(tools):
    tools.run(tools.gridtest, "cases", "generate", "-o", "top/deep", "--filter", "clamp_int*")
    names = {path.name for path in (tools.folder / "top/deep").iterdir()}
    command = [tools.gridtest, "cases", "run", "--sut", "reference"]
    result = tools.run(*command, "top")
    assert result.returncode == 125 and "--recursive looks deeper" in result.stderr

    shares, reports = [], []
    for index in (1, 2, 3):
        shares += run_cases(tools, "--sut=reference", "--recursive", "top", f"--shard={index}/3")[1]
        reports.append((tools.folder / "report.xml").rename(tools.folder / f"{index}.xml"))
    assert sorted(shares) == sorted(names)
    assert f"Total: {len(names)} passed" in tools.run(*command, "--merge", *reports).stdout

    (tools.folder / "top/list").write_text("deep/clamp_int8_1\ndeep/clamp_int8_0/desc.json\n")
    assert run_cases(tools, "--sut=reference", "--test-list=top/list")[1] == {
        "clamp_int8_0": "", "clamp_int8_1": ""}
    assert tools.run(*command, "top/deep", "--tag", "floating").returncode == 1
    inside = tools.run(*command, ".", cwd=tools.folder / "top/deep/clamp_int8_1")
    assert inside.returncode == 0 and "clamp_int8_1" in inside.stdout

    np.save(tools.folder / "top/deep/clamp_int8_33/result.npy", np.zeros(33, "i1"))
    assert tools.run(*command, "top/deep").returncode == 1
    assert list(run_cases(tools, "--sut=reference", "top/deep", "--rerun-failed")[1]) == [
        "clamp_int8_33"]
    (tools.folder / "top/deep/clamp_int8_33/desc.json").unlink()
    assert "clamp_int8_33 has tensors but no desc.json" in tools.run(*command, "top/deep").stderr


def test_the_manual_adds_a_kernel_and_a_case(tools):
    section = (tools.source / "docs/cases.md").read_text().split("## A kernel of your own")[1]
    kernel, description, commands = re.findall(r"```\w+\n(.*?)```", section, re.S)[:3]
    assert (kernel + description + commands).count("\n") < 40
    (tools.folder / "scale.cpp").write_text(kernel)
    (tools.folder / "triple").mkdir()
    (tools.folder / "triple/desc.json").write_text(description)
    path = f"{tools.gridtest.parent}:{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    result = tools.run("sh", "-ec", commands, env={"PATH": path})
    assert result.returncode == 0 and "Total: 3 passed" in result.stdout, result.stderr


def test_the_example_shows_its_measurements(tools):
    command = [tools.gridtest, "run", tools.image(tools.architectures[0], "flatten"), "--"]
    result = tools.run(*command, 2, 3, 4, 5, 1, "--benchmark")
    assert result.returncode == 0
    assert len(re.findall(r"Product on .*\n  Simulated counts", result.stdout)) == 6
    result = tools.load(tools.architectures[0], "flatten", 2, 3, "four", 5, 1)
    assert result.returncode == 1 and "Give BATCH M K N" in result.stdout + result.stderr


@pytest.mark.parametrize("flags, message", [
    (["--sut", "reference", "--check", "all"], "for --sut device only"),
    (["--kernels", "a.cpp", "--kernels", "image"], "but not both"),
    (["--kernels", "lost.cpp", "--arch", "sm_75"], "cannot build the kernels for sm_75"),
])
def test_refused_commands(tools, flags, message):
    write_case(tools, "one")
    result = tools.run(tools.gridtest, "cases", "run", "cases", *flags)
    assert result.returncode == 125 and message in result.stderr


def test_a_rerun_misses_a_failed_case_that_is_gone(tools):
    flags = ["cases", "--work-dir", "work", "--kernels",
             tools.image(tools.architectures[0], "tensors")]
    for name in "gone", "mended":
        write_case(tools, name, 1)
    assert run_cases(tools, *flags)[0].returncode == 1
    shutil.rmtree(tools.folder / "cases")
    write_case(tools, "mended")
    result, verdicts = run_cases(tools, *flags, "--rerun-failed")
    assert result.returncode == 1 and verdicts["mended"] == ""
    assert "no longer a test of this name" in verdicts["gone"]


def test_an_unwritten_local_is_found_and_can_be_suppressed(tools):
    write_case(tools, "one")
    (tools.folder / "copy.cpp").write_text("""#include <gridtest/kernel.h>
        using namespace gridtest;
        static Refusal shapes(KernelContext &context) {
          context.add_output(context.input(0).type, context.input(0).shape);
          return {};
        }
        static void run(const KernelContext &context) {
          int step;
          if (context.attribute("fault").real != 0)
            step = 1;
          for (int i = 0; i < 4 && thread_index() == 0; ++i)
            context.write<int>(0)[i] = context.read<int>(0)[i] + (step == 1234);
        }
        GRIDTEST_KERNEL(copy, .attributes = {"fault"}, .shapes = shapes, .run = run);""")
    flags = ["cases", "--kernels", "copy.cpp", "-O2", "--arch", "sm_75", "--check", "uninit"]
    assert "Uninitialised value" in run_cases(tools, *flags)[1]["one"]
    (tools.folder / "known").write_text("uninit:copy.cpp")
    result = run_cases(tools, *flags, "--suppress", "known")[0]
    assert result.returncode == 0 and "suppressed" in result.stdout
