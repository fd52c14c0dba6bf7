"""gridtest run"""
import json
import os
import pty
import shutil
import signal
import xml.etree.ElementTree as ET

import pytest


def run(tools, *arguments, **options):
    return tools.run(tools.gridtest, "run", *arguments, **options)


def images(tools, *names):
    return [tools.image(arch, f"loader-{name}") for arch in tools.architectures for name in names]


def verdicts(report):
    return [(case.get("classname"), case.get("name"), [child.tag for child in case])
            for case in ET.parse(report).iter("testcase")]


def without_times(report):
    tree = ET.parse(report)
    for node in tree.iter():
        node.attrib.pop("time", None)
    return ET.tostring(tree.getroot())


def test_from_source_to_summary(tools):
    shutil.copy(tools.source / "integration/examples/warp_test.cpp", tools.folder)
    result = run(tools, "warp_test.cpp")
    assert result.returncode == 1
    assert result.stdout.endswith("""
                       gfx1100  gfx942   sm_75
warp_test.cpp
  Warp.CountsItsLanes  ok       ok       ok
  Warp.Has32Lanes      ok       FAILED   ok

gfx1100: 2 passed on simulated gfx1100
gfx942: 1 passed, 1 failed on simulated gfx942
sm_75: 2 passed on simulated sm_75
Total: 5 passed, 1 failed
""")
    command = result.stdout.split("To repeat: ")[1].splitlines()[0]
    assert "[  FAILED  ] Warp.Has32Lanes" in tools.run("sh", "-c", command).stdout


def test_compiler_flags_and_errors(tools):
    (tools.folder / "one.c").write_text("int helper(void); int main() { return helper() - WANT; }")
    (tools.folder / "helper.c").write_text("int helper(void) { return 4; }")
    assert run(tools, ".", "--arch", "sm_75", "--with", "helper.c", "-DWANT=4").returncode == 0
    result = run(tools, "one.c", "--arch", "sm_75")
    assert result.returncode == 125 and "ERROR (build)" in result.stdout and "WANT" in result.stdout


def test_three_shards_equal_one_run(tools):
    paths = images(tools, "suite", "hello")
    env = {"FAIL": 1}
    assert run(tools, *paths, "--junit", "whole.xml", env=env).returncode == 1
    for index in (1, 2, 3):
        run(tools, *paths, "--shard", f"{index}/3", "--junit", f"{index}.xml", env=env)
    shares = [verdicts(tools.folder / f"{index}.xml") for index in (1, 2, 3)]
    assert sorted(sum(shares, [])) == sorted(verdicts(tools.folder / "whole.xml"))
    assert all(shares) and sum(map(len, shares)) == 5 * len(tools.architectures)

    assert run(tools, "--merge", "3.xml", "1.xml", "2.xml", "--junit", "all.xml").returncode == 1
    assert without_times(tools.folder / "all.xml") == without_times(tools.folder / "whole.xml")
    for reports, complaint in [(["1.xml", "3.xml"], "shard 2/3 is missing"),
                               (["1.xml", "2.xml", "2.xml"], "both shard 2/3"),
                               (["1.xml", "whole.xml"], "not shards of one run")]:
        result = run(tools, "--merge", *reports)
        assert result.returncode == 125 and complaint in result.stderr


@pytest.mark.parametrize("env, shard", [
    ({"SLURM_STEP_NUM_TASKS": 4, "SLURM_PROCID": 2}, "3/4"),
    ({"SLURM_NTASKS": 4, "SLURM_PROCID": 0}, "1/1"),
    ({"SLURM_ARRAY_TASK_COUNT": 3, "SLURM_ARRAY_TASK_MIN": 10, "SLURM_ARRAY_TASK_MAX": 14,
      "SLURM_ARRAY_TASK_STEP": 2, "SLURM_ARRAY_TASK_ID": 12}, "2/3"),
])
def test_slurm(tools, env, shard):
    assert run(tools, *images(tools, "hello"), "--junit", "r.xml", env=env).returncode == 0
    name = "r.xml" if shard == "1/1" else f"r.{shard[0]}.xml"
    assert ET.parse(tools.folder / name).getroot().get("shard") == shard


def test_text_from_a_test_stays_text(tools):
    result = run(tools, images(tools, "suite")[0], "--junit", "r.xml", env={"FAIL": 1})
    assert "\x1b" not in result.stdout and "\\x1B[2J" in result.stdout
    assert "]]>" in ET.parse(tools.folder / "r.xml").find(".//failure").text


@pytest.mark.parametrize("name, arguments", [("suite", []), ("actions", ["--", "flaky", "mark"])])
def test_a_retry_that_passes_is_flaky(tools, name, arguments):
    result = run(tools, images(tools, name)[0], "--retries", "2", "--junit", "r.xml", *arguments,
                 env={"FAIL_ONCE": "mark"})
    assert result.returncode == 0 and "1 flaky" in result.stdout
    assert [tags for _, _, tags in verdicts(tools.folder / "r.xml")].count(["flakyFailure"]) == 1


def test_a_retry_hides_no_failure(tools):
    command = [images(tools, "suite")[0], "--retries", "1"]
    result = run(tools, *command, env={"FAIL_ONCE": "mark", "FAIL_LATER": 1})
    assert result.returncode == 1 and "1 failed, 1 flaky" in result.stdout
    result = run(tools, *command, "--gtest_repeat=2", env={"FAIL_AGAIN": 1})
    assert result.returncode == 1 and "flaky" not in result.stdout


@pytest.mark.parametrize("flags, env", [([], {"GTEST_FILTER": "*Last"}), (["--check=all"], {})])
def test_shards_must_agree(tools, flags, env):
    run(tools, images(tools, "suite")[0], "--shard=1/2", "--junit=1.xml", *flags, env=env)
    run(tools, images(tools, "suite")[0], "--shard=2/2", "--junit=2.xml")
    (tools.folder / "all.xml").write_text("an earlier report")
    result = run(tools, "--merge", "1.xml", "2.xml", "--junit=all.xml")
    assert result.returncode == 125 and "not shards of one run" in result.stderr
    assert not (tools.folder / "all.xml").exists()


@pytest.mark.parametrize("arch", ["sm_75", "gfx942"])
def test_tests_in_an_archive_run(tools, arch):
    member = tools.compile(arch, "#include <gtest/gtest.h>\nTEST(Member, Fails) { FAIL(); }", "-c")
    assert tools.run("llvm-ar-22", "rcs", "libtests.a", member).returncode == 0
    (tools.folder / "empty.c").write_text("int unused;")
    result = run(tools, "empty.c", "--with", "libtests.a", "--arch", arch)
    assert result.returncode == 1 and "FAILED Member.Fails" in result.stdout
    for named in [["-L.", "-ltests"], ["-l", ":libtests.a", "-L", "."], ["libtests.a"]]:
        image = tools.compile(arch, "int unused;", *named, name="unused.c")
        assert "[  FAILED  ] Member.Fails" in tools.load(arch, image).stdout


def test_rerun_failed(tools):
    paths = images(tools, "suite", "hello")
    assert "needs an earlier run" in run(tools, *paths, "--rerun-failed").stderr
    assert run(tools, *paths, "--retries", "1", env={"FAIL": 1}).returncode == 1
    assert run(tools, *images(tools, "hello")).returncode == 0
    assert run(tools, *paths, "--rerun-failed", "--junit", "r.xml").returncode == 0
    assert {name for _, name, _ in verdicts(tools.folder / "r.xml")} == {"Suite.Trouble"}


@pytest.mark.parametrize("flags, contexts", [([], 1), (["--isolate"], 3)])
def test_contexts_are_kept_and_images_start_fresh(tools, arch, flags, contexts):
    for name in "abc":
        shutil.copy(tools.image(arch, "loader-actions"), tools.folder / name)
    result = run(tools, "a", "b", "c", "-j1", *flags, "--", "fresh",
                 env={"GRIDTEST_SIM_TRACE": "trace"})
    assert result.returncode == 0 and "Total: 3 passed" in result.stdout
    calls = (tools.folder / "trace").read_text().split()
    assert calls.count("cuDevicePrimaryCtxRetain") + calls.count("hsa_queue_create") == contexts


def test_many_processes_share_one_job_slot(tools):
    result = run(tools, *images(tools, "suite", "hello"), "-j4", "--no-parallelism", timeout=60)
    assert result.returncode == 0


@pytest.mark.parametrize("saved", [
    b"a\nsub/b #1\n",
    b"\xef\xbb\xbfa\r\nsub/b #1\r\n",
    b"# A comment\n\n  a  # why\n\t\nsub/b #1",
    "a\r\nsub/b #1\r\n".encode("utf-16"),
    b"a\rsub/b #1\r",
])
def test_lists(tools, saved):
    (tools.folder / "lists/sub").mkdir(parents=True)
    for name in ("a", "sub/b #1"):
        shutil.copy(images(tools, "hello")[0], tools.folder / "lists" / name)
    (tools.folder / "lists/list").write_bytes(saved)
    assert run(tools, "--test-list", "lists/list", "--junit", "r.xml").returncode == 0
    files = [case.get("file") for case in ET.parse(tools.folder / "r.xml").iter("testcase")]
    assert files == ["lists/a", "lists/sub/b #1"]


def test_folders(tools):
    (tools.folder / "top/deep").mkdir(parents=True)
    (tools.folder / "top/notes.txt").write_text("not a test")
    whole = images(tools, "hello")[0].read_bytes()
    (tools.folder / "top/deep/good").write_bytes(whole)
    assert "--recursive looks deeper" in run(tools, "top").stderr
    assert "Total: 1 passed" in run(tools, "top", "--recursive").stdout
    (tools.folder / "top/cut").write_bytes(whole[:2000])
    result = run(tools, "top", "--recursive")
    assert result.returncode == 125 and "truncated" in result.stdout
    (tools.folder / "top/deep/empty.image").touch()
    assert "is empty" in run(tools, "top/deep").stdout


@pytest.mark.parametrize("flags, env", [
    (["--gtest_filter=None"], {}), (["--gtest_flagfile=flags"], {}), ([], {"GTEST_FILTER": "None"}),
    ([], {"GTEST_FLAGFILE": "flags"}), ([], {"TESTBRIDGE_TEST_ONLY": "None"})])
def test_a_plain_program_does_not_hide_a_filter_that_fits_nothing(tools, flags, env):
    (tools.folder / "flags").write_text("--gtest_filter=None\n")
    result = run(tools, *images(tools, "suite"), *images(tools, "hello"), *flags, env=env)
    assert result.returncode == 1 and "no test ran" in result.stderr


@pytest.mark.parametrize("flags, env, message", [
    (["--gtest_filtre=A"], {}, "did you mean --gtest_filter?"),
    (["--gtest_list_tests"], {}, "is for one image"),
    ([], {"GTEST_LIST_TESTS": 1}, "is for one image")])
def test_bad_test_flags_are_refused_before_any_build(tools, flags, env, message):
    (tools.folder / "test.cpp").touch()
    result = run(tools, "test.cpp", "--work-dir", "work", *flags, env=env)
    assert result.returncode == 125 and message in result.stderr
    assert not (tools.folder / "work").exists()


def test_a_run_of_nothing_fails(tools):
    paths = images(tools, "suite")
    assert "--arch is for sources" in run(tools, *paths, "--arch", "sm_75").stderr
    assert run(tools, *paths, "--gtest_filter=None", "--allow-no-tests").returncode == 0
    assert run(tools, *paths, "--gtest_repeat=0", "--allow-no-tests").returncode == 0
    empty = tools.compile("sm_75", "#include <gtest/gtest.h>")
    result = run(tools, empty, *paths)
    assert result.returncode == 1 and "No test ran" in result.stdout


def test_interrupt_leaves_a_whole_report(tools):
    with tools.start(tools.gridtest, "run", "-j1", *images(tools, "suite"), "--junit", "r.xml",
                     "--timeout", "6", env={"HANG": 1}) as process:
        assert "still running" in process.stderr.readline()
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=60)
    assert process.returncode == -signal.SIGTERM
    tags = sum((tags for _, _, tags in verdicts(tools.folder / "r.xml")), [])
    assert "failure" in tags and tags.count("error") >= len(tools.architectures) - 1


def test_progress_line_on_a_terminal(tools):
    reader, terminal = pty.openpty()
    run(tools, images(tools, "hello")[0], stdout=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    assert b"[1/1] running" in os.read(reader, 4096)
    os.close(reader)


def test_one_file_holds_the_benchmarks_of_many_images(tools):
    def rows(result):
        result.check_returncode()
        return json.loads((tools.folder / "out.json").read_text())["benchmarks"]

    flags = ["--gtest_filter=Copy.*", "--benchmark_out=out.json"]
    alone = {arch: rows(tools.load(arch, "test-library", *flags)) for arch in tools.architectures}
    named = {arch: tools.image(arch, "test-library") for arch in tools.architectures}
    assert rows(run(tools, named["sm_75"], "--", *flags)) == alone["sm_75"] != []

    together = rows(run(tools, *named.values(), "--", *flags))
    assert len({row["family_index"] for row in together}) == len(together)
    assert {row["name"]: (row["executable"], row["device"], row["simulated_warp_instructions"])
            for row in together} == {
        f"{row['name']}/{arch}": (str(named[arch]), f"simulated {arch}",
                                  row["simulated_warp_instructions"])
        for arch in named for row in alone[arch]}
