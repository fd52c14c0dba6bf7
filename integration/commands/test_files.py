"""The files that the commands write, and paths that stay text."""
import os
import select
import shutil
import signal
import stat
import time

import pytest


def run(tools, *arguments, **options):
    return tools.run(tools.gridtest, "run", *arguments, **options)


@pytest.fixture
def image(tools):
    return shutil.copy(tools.image("sm_75", "loader-suite"), tools.folder / "t.image")


@pytest.mark.parametrize("victim", ["other.cpp", "other.h", "copy", "list", "t.image"])
def test_a_report_replaces_no_input_source_or_image(tools, image, victim):
    (tools.folder / "other.cpp").write_text("int kept;")
    (tools.folder / "other.h").write_text("int kept;")
    (tools.folder / "list").write_text("t.image")
    shutil.copy(image, tools.folder / "copy")
    before = (tools.folder / victim).read_bytes()
    results = [run(tools, "--junit", victim, "--test-list", "list"),
               run(tools, "--test-list", "list", env={"GTEST_OUTPUT": f"xml:{victim}"})]
    if victim != "list":
        results.append(tools.load("sm_75", image, f"--gtest_output=xml:{victim}"))
    for result in results:
        assert result.returncode == 125 and victim in result.stderr
    assert (tools.folder / victim).read_bytes() == before


def test_the_compiler_replaces_no_source(tools):
    for name in ("a.c", "b.c"):
        (tools.folder / name).write_text("int main(void) {}")
    for name in ("a.c", "b.c"):
        assert tools.run(tools.gridtest, "cc", "--arch=sm_75", "-o", name, "b.c").returncode == 125
        assert (tools.folder / name).read_text() == "int main(void) {}"


@pytest.mark.parametrize("trouble", [
    ["--test-list", "missing"], ["missing.cpp"], ["t.image", "--threads=0"], ["--no-such-flag"]])
def test_an_old_report_is_gone_before_a_run_fails(tools, image, trouble):
    assert run(tools, image, "--junit=r.xml").returncode == 0
    assert run(tools, *trouble, "--junit=r.xml").returncode == 125
    assert not (tools.folder / "r.xml").exists()


@pytest.mark.parametrize("flags, size", [([], 3000), (["--threads=0"], None)])
def test_an_old_report_is_gone_before_a_loader_fails(tools, image, flags, size):
    assert tools.load("sm_75", image, "--gtest_output=xml:r.xml").returncode == 0
    image.write_bytes(image.read_bytes()[:size])
    assert tools.load("sm_75", image, "--gtest_output=xml:r.xml", flags=flags).returncode == 125
    assert not (tools.folder / "r.xml").exists()


@pytest.mark.parametrize("name", ["feature%2Fx", "a=b", "a;b", "a b", "-a", "a'$b"])
def test_a_path_stays_text(tools, name):
    (tools.folder / name).mkdir()
    (tools.folder / name / f"{name}.cpp").write_text(
        "#include <gtest/gtest.h>\nTEST(S, Fails) { FAIL(); }")
    for _ in range(2):
        result = run(tools, f"./{name}", "--arch=sm_75", f"--work-dir={name}/work",
                     f"--junit={name}/r.xml")
        assert result.returncode == 1 and (tools.folder / name / "r.xml").exists(), result.stderr
    command = result.stdout.split("To repeat: ")[1].splitlines()[0]
    again = tools.run("sh", "-c", command + ' "--gtest_output=xml:$0/own.xml"', name)
    assert again.returncode == 1 and (tools.folder / name / "own.xml").exists()


def test_a_new_folder_follows_the_umask(tools, image):
    assert run(tools, image, "--junit=reports/r.xml", umask=0o022).returncode == 0
    assert stat.S_IMODE((tools.folder / "reports").stat().st_mode) == 0o755


@pytest.mark.parametrize("encoding, end", [("utf-8", "\r"), ("utf-8-sig", "\r\n"),
                                           ("utf-16", "\r\n")])
def test_flag_files(tools, image, encoding, end):
    (tools.folder / "flags").write_bytes(
        f"--gtest_filter=*First{end}--gtest_output=xml:r.xml{end}".encode(encoding))
    result = tools.load("sm_75", image, "--gtest_flagfile=flags")
    assert "[  PASSED  ] 1 test." in result.stdout and (tools.folder / "r.xml").exists()


def test_a_signal_behind_a_blocked_stdout_still_leaves_a_report(tools):
    loud = tools.compile("sm_75", """#include <gtest/gtest.h>
        #include <stdio.h>
        TEST(S, Loud) { for (volatile bool forever = true; forever;) printf("%5000d\\n", 1); }""")
    reader, writer = os.pipe()
    with tools.start(tools.loader("sm_75"), loud, "--gtest_output=xml:r.xml",
                     stdout=writer) as process:
        while select.select([], [writer], [], 0)[1] and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=60)
    os.close(reader)
    os.close(writer)
    assert process.returncode == -signal.SIGTERM
    assert 'failures="1"' in (tools.folder / "r.xml").read_text()
