"""`gridtest run` with a GoogleTest program for the host."""
import os
import shlex
import shutil
import signal
import time
import xml.etree.ElementTree as ET

import pytest
from subjects import built, compile_c, fat_binary, with_sections

QUICK = "--gtest_filter=-Slow.*:Odd.*"
FAILING = {"Bad.Fails", "Bad.Crashes", "Bad.Overruns", "Bad.LeavesATrap", "Bad.Forges",
           "Few/Valued.IsOdd/1", "KernelDeathTest.Survives"}
SKIPPING = {"Good.Skips", "Bad.Skips"}
PASSING = {"Good.Fills", "Good.Succeeds", "Typed/0.HasFourBytes", "Typed/1.HasFourBytes",
           "Few/Valued.IsOdd/0", "KernelDeathTest.Forked", "KernelDeathTest.Executed", "Bad.Races",
           "Bad.Leaks", "Bad.Fills", "Fixture.First", "Fixture.Second", "Last.Fills"}
ALL = {**dict.fromkeys(FAILING, "failure"), **dict.fromkeys(SKIPPING, "skipped"),
       **dict.fromkeys(PASSING, "ok")}


class Run:
    def __init__(self, tools, *words, program=None, report="report.xml", **options):
        (tools.folder / "starts").write_text("")
        program = program or built(tools, "exec-suite")
        result = tools.run(tools.gridtest, "run", "--junit", report, program, *words, **options)
        self.status, self.text = result.returncode, result.stdout + result.stderr
        self.starts = (tools.folder / "starts").read_text().split()
        cases = list(ET.parse(tools.folder / report).iter("testcase"))
        self.cases = {case.get("name"): case for case in cases}
        self.marks = {case.get("name"): case[0].tag if len(case) else "ok" for case in cases}

    def why(self, name):
        return self.cases[name][0].text


@pytest.fixture
def gpu(tools):
    """An environment in which the simulator's library is found as the vendor's driver."""
    (tools.folder / "driver").mkdir()
    os.symlink(tools.build / "lib/gridtest/libgridtest-sim-cuda.so",
               tools.folder / "driver/libcuda.so.1")
    return {"LD_LIBRARY_PATH": tools.folder / "driver", "GRIDTEST_DEVICE": "gpu"}


def test_sound_tests_share_one_process(tools):
    run = Run(tools, "--check", "all", "--gtest_filter=Good.*:Typed*:*DeathTest.*ed:Last.*")
    assert (run.status, len(run.marks), len(run.starts)) == (0, 8, 2)  # And one death test's.
    assert "7 passed, 1 skipped on simulated sm_75" in run.text


def test_damage_costs_one_test(tools):
    run = Run(tools, QUICK)
    assert (run.status, run.marks) == (1, ALL)
    assert len(run.starts) == 1 + 4 + 1  # Four are damaged, and a death test starts one.
    assert run.why("Bad.Fails").startswith("a&b.cpp:12: Failure\nFailed\n100% <wrong>\n")
    assert run.why("Bad.Fails").count("wrong") == 1 and "\033" not in run.text
    assert "suite.cpp:" in run.why("Bad.Crashes") and "last words" in run.why("Bad.Crashes")
    assert "killed by signal 6" in run.why("Bad.Crashes")
    assert run.why("Bad.Overruns").startswith("kernels.cu:20: Failure\nInvalid write")
    assert run.why("Bad.LeavesATrap").startswith("kernels.cu:50: Failure\nA trap")
    assert "exited with status 0" in run.why("Bad.Forges")
    assert "Failed to find a reason" in run.why("Good.Skips")


def test_findings_fail_the_test_that_made_them(tools):
    run = Run(tools, "--check", "all", "--gtest_filter=Bad.Races:Bad.Leaks:*.Fills")
    assert {name for name, mark in run.marks.items() if mark != "ok"} == {"Bad.Races", "Bad.Leaks"}
    assert "kernels.cu:30" in run.why("Bad.Races") and "Leak: 128 bytes" in run.why("Bad.Leaks")
    assert len(run.starts) == 1
    again = tools.run(*shlex.split(run.cases["Bad.Races"].get("command")))
    assert again.returncode == 1 and "Total: 1 failed\n" in again.stdout


def test_a_hang(tools):
    run = Run(tools, "--timeout", "2", "--gtest_filter=Slow.*")
    assert run.marks == {"Slow.Spins": "failure", "Slow.Fills": "ok"}
    assert "timed out after 2 s.\n32 threads at kernels.cu:40" in run.why("Slow.Spins")


def test_what_is_not_simulated_is_an_error(tools):
    run = Run(tools, "--gtest_filter=Odd.IsNot*:Last.*")
    assert (run.status, run.marks) == (125, {"Odd.IsNotSimulated": "error", "Last.Fills": "ok"})


def test_skips_are_told_from_failures_with_no_console(tools):
    for patterns in ["Bad.Skips:Bad.Fails:Good.*", "Good.*:Bad.Crashes"]:
        run = Run(tools, f"--gtest_filter={patterns}", env={"TROUBLE": "no-printer"})
        assert len(run.marks) > 3 and run.marks.items() <= ALL.items()


@pytest.mark.parametrize("trouble, fixture, last, outside", [
    ("suite-fails", "failure", "ok", "(suite Fixture)"),
    ("suite-crashes", "failure", "ok", "(suite Fixture)"),
    ("suite-races", "ok", "ok", "(suite Fixture)"),
    ("tear-down-crashes", "ok", "ok", "(suite Fixture)"),
    ("environment-fails", "failure", "failure", "(outside the tests)"),
    ("environment-skips", "skipped", "skipped", None),
    ("runs-nothing", "failure", "failure", "(outside the tests)"),
    ("bad-status", "ok", "ok", "(outside the tests)")])
def test_trouble_outside_the_tests(tools, trouble, fixture, last, outside):
    run = Run(tools, "--check", "race", "--gtest_filter=Fixture.*:Last.*", env={"TROUBLE": trouble})
    expected = {"Fixture.First": fixture, "Fixture.Second": fixture, "Last.Fills": last}
    assert run.marks == {**expected, **({outside: "failure"} if outside else {})}
    assert run.status == (1 if outside else 0)


def test_a_test_that_main_filters_out_is_not_green(tools):
    run = Run(tools, "--gtest_filter=Good.Fills:Last.*", env={"TROUBLE": "own-filter"})
    assert run.marks == {"Good.Fills": "failure", "Last.Fills": "ok"}


def test_disabled_tests_and_an_empty_filter(tools):
    assert Run(tools, "--gtest_filter=*Sleeps").status == 1
    run = Run(tools, "--gtest_filter=*Sleeps", "--gtest_also_run_disabled_tests")
    assert "it was woken" in run.why("Good.DISABLED_Sleeps")


def test_retries_and_a_second_run(tools):
    run = Run(tools, "--retries", "1", "--gtest_filter=Odd.FailsOnce:Bad.Crashes:Last.*")
    assert "1 passed, 1 failed, 1 flaky" in run.text
    assert Run(tools, "--rerun-failed").marks == {"Bad.Crashes": "failure"}


def test_repeats_and_fail_fast(tools):
    run = Run(tools, "--gtest_repeat=3", "--gtest_shuffle", "--gtest_filter=Odd.FailsOnce:Last.*")
    assert (run.marks["Odd.FailsOnce"], len(run.starts)) == ("failure", 3)
    run = Run(tools, "--gtest_fail_fast", "--gtest_filter=Bad.Skips:Bad.Fails:Bad.Fills")
    assert "1 failed, 1 not run, 1 skipped" in run.text


def test_shards_divide_the_tests_and_merge(tools):
    shares = [Run(tools, QUICK, "--shard", f"{i}/3", report=f"{i}.xml",
                  env={"GTEST_TOTAL_SHARDS": 2, "GTEST_SHARD_INDEX": 1}).marks for i in (1, 2, 3)]
    assert sorted(len(share) for share in shares) == [7, 7, 8]
    assert Run(tools, "--merge", "2.xml", "3.xml", program="1.xml").marks == ALL


def test_a_selection_too_long_for_a_command_line(tools):
    run = Run(tools, "--gtest_filter=Many.*", "--shard", "1/2", env={"TROUBLE": "many"})
    assert (run.status, len(run.marks), len(run.starts)) == (0, 1000, 1)


def test_one_table_with_images_and_architectures(tools):
    (tools.folder / "list").write_text(f"{built(tools, 'exec-suite')}\n")
    run = Run(tools, "--test-list", "list", "--arch", "sm_75,sm_90,gfx942",
              "--gtest_filter=Last.*:Suite.First", program=tools.image("gfx942", "loader-suite"))
    assert all(f" on simulated {name}\n" in run.text for name in ["sm_75", "sm_90", "gfx942"])
    assert "exec-suite on gfx942" not in run.text


def test_a_program_in_a_folder_is_never_run(tools):
    (tools.folder / "tests").mkdir()
    for name in ["suite", "suite.image"]:
        shutil.copy(built(tools, "exec-suite"), tools.folder / "tests" / name)
    run = Run(tools, program="tests")
    assert (run.status, run.marks, run.starts) == (125, {"(run)": "error"}, [])


def test_programs_that_cannot_run(tools):
    assert "run it with 'gridtest exec'" in Run(tools, program=built(tools, "exec-actions")).text
    suite = with_sections(tools, {".nv_fatbin": fat_binary(cubins=[80])},
                          built(tools, "exec-suite"))
    run = Run(tools, program=suite)
    assert run.status == 125 and "has no PTX" in run.why("(run)")
    mute = compile_c(tools, "mute", 'const char *a = "gtest_streaming_protocol_version=";'
                     "int main(void) {}")
    assert "cannot list its tests: it exited with status 0" in Run(tools, program=mute).why("(run)")


def test_on_a_gpu_a_poisoned_context_costs_one_test(tools, gpu):
    run = Run(tools, QUICK, env=gpu)
    assert run.marks == ALL
    assert "poisoned, with CUDA_ERROR_ILLEGAL_ADDRESS" in run.why("Bad.Overruns")
    assert "kernels.cu" not in run.text  # No simulator's table was used.


def test_choosing_a_gpu(tools, gpu):
    two = {**gpu, "GRIDTEST_SIM_DEVICES": 4, "CUDA_VISIBLE_DEVICES": "3,2"}
    assert Run(tools, "--device", "gpu:1", "--gtest_filter=Last.*", env=two).starts == ["2"]
    assert Run(tools, "--gtest_filter=Last.*",
               env={**two, "CTEST_RESOURCE_GROUP_0_GPUS": "id:0,slots:1"}).starts == ["3"]
    newer = with_sections(tools, {".nv_fatbin": fat_binary([90])}, built(tools, "exec-suite"))
    assert "the GPU is sm_75, and the program has no" in Run(tools, program=newer, env=gpu).text
    run = Run(tools, "--device", "auto", "--gtest_filter=Last.*", program=newer, env=gpu)
    assert run.status == 0 and "the simulator, not a GPU, ran sm_90" in run.text
    run = Run(tools, "--device", "auto", env={**gpu, "GRIDTEST_SIM_FAIL": "cuInit"})
    assert run.status == 125 and "cuInit failed" in run.text


def start_waiting(tools, *flags):
    process = tools.start(tools.gridtest, "run", *flags, built(tools, "exec-suite"),
                          "--gtest_filter=Odd.Waits*:Last.*")
    while not (tools.folder / "waiting").exists():
        assert process.poll() is None
        time.sleep(0.01)
    return process


def test_the_job_limit(tools):
    with start_waiting(tools, "--device-jobs", "1") as first:
        with tools.start(tools.gridtest, "run", "--device-jobs", "1", built(tools, "exec-suite"),
                         "--gtest_filter=Last.*") as second:
            note = second.stderr.readline()
            (tools.folder / "go").touch()
            assert "waiting for one of 1 job slots" in note
            assert (first.wait(), second.wait()) == (0, 0)


def test_an_interrupted_run_has_a_whole_report(tools):
    with start_waiting(tools, "--junit", "report.xml") as process:
        process.terminate()
        assert "1 failed, 1 not run" in process.communicate()[0]
    assert process.returncode == -signal.SIGTERM
    assert len(list(ET.parse(tools.folder / "report.xml").iter("testcase"))) == 2


def test_a_program_that_runs_no_test_fails(tools):
    run = Run(tools, "--gtest_repeat=0")
    assert run.status == 1 and "No test ran" in run.why("(outside the tests)")
    assert Run(tools, "--gtest_repeat=0", "--allow-no-tests").status == 0
