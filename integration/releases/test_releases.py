"""What each release wrote, and what was written against it, still works. See store.sh."""
import tarfile
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

ARCHITECTURES = ["sm_75", "gfx942", "gfx1100"]
ENDINGS = {"Stored.Passes": [], "Stored.Fails": ["failure"], "Stored.Traps": ["failure"],
           "Stored.Skips": ["skipped"], "Stored.Dies": [], "Stored.Prints": []}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda path: path.name)
def release(request, tools):
    with tarfile.open(request.param / "stored.tar.xz") as archive:
        archive.extractall(tools.folder)
    return request.param


def run(tools, *arguments):
    result = tools.run(tools.gridtest, *arguments, "--junit=new.xml")
    assert (tools.folder / "new.xml").exists(), result.stderr
    return result, {(case.get("architecture"), case.get("name")): [child.tag for child in case]
                    for case in ET.parse(tools.folder / "new.xml").iter("testcase")}


def on_each(endings):
    return {(arch, name): ending for arch in ARCHITECTURES for name, ending in endings.items()}


IMAGES = [f"stored_test.{arch}.image" for arch in ARCHITECTURES]


@pytest.mark.parametrize("words", [IMAGES, ["--merge", "shard1.xml", "shard2.xml"]],
                         ids=["images", "reports"])
def test_tests_end_as_they_did(tools, release, words):
    result, endings = run(tools, "run", *words)
    assert result.returncode == 1 and endings == on_each(ENDINGS)
    assert "actual: 3 vs 3\na message\nFailed on 1 of 4 threads" in result.stdout


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_programs(tools, release, arch):
    result = tools.load(arch, tools.folder / f"program.{arch}.image", "word", env={"STATUS": 7},
                        flags=["--threads", "2", "--blocks", "3"])
    assert (result.returncode, result.stdout) == (7, "word\n" * 6)


def test_the_record_of_failures(tools, release):
    failed = on_each({name: ending for name, ending in ENDINGS.items() if ending == ["failure"]})
    for _ in ("from the release's record", "from ours"):
        assert run(tools, "run", *IMAGES, "--rerun-failed")[1] == failed


def test_cases(tools, release):
    result, endings = run(tools, "cases", "run", "cases", "--recursive", "--arch=sm_75")
    assert result.returncode == 0
    assert len(endings) == len(list(tools.folder.glob("cases/**/desc.json"))) > 0


def test_project(tools, release):
    for command in [["cmake", "-S", release / "project", "-B", "b", "-GNinja",
                     f"-DCMAKE_PREFIX_PATH={tools.build}", "-DLIBC_GPU_TEST_ARCHITECTURE=sm_75"],
                    ["ninja", "-C", "b", "all", "check"],
                    ["ctest", "--test-dir", "b"]]:
        result = tools.run(*command)
        assert result.returncode == 0, result.stdout + result.stderr
    for name in ("sm_75/interface/Grid.Reverses", "gfx942/failing", "sm_75/program"):
        assert name in result.stdout
