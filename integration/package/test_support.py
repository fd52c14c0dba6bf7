"""A CMake project outside the checkout, for the tests in this folder."""
import shutil
import xml.etree.ElementTree as ET
from pathlib import Path

SAMPLE = Path(__file__).parent / "sample"
TRIPLES = {"sm_75": "nvptx64-nvidia-cuda", "gfx942": "amdgcn-amd-amdhsa"}


class Project:
    def __init__(self, tools, lists=None, files=None):
        self.tools = tools
        self.source = shutil.copytree(SAMPLE, tools.folder / "my project")
        self.build = tools.folder / "my build"
        if lists:
            (self.source / "CMakeLists.txt").write_text(
                "cmake_minimum_required(VERSION 3.25)\nproject(P LANGUAGES CXX)\n" + lists)
        for name, text in (files or {}).items():
            (self.source / name).parent.mkdir(parents=True, exist_ok=True)
            (self.source / name).write_text(text)

    def configure(self, *options, generator="Ninja"):
        return self.tools.run("cmake", "-S", self.source, "-B", self.build, "-G", generator,
                              *options, timeout=3000)

    def make(self, target):
        return self.tools.run("cmake", "--build", self.build, "--target", target)

    def ctest(self, *flags):
        """Each test's status by its name."""
        report = self.tools.folder / "ctest.xml"
        result = self.tools.run("ctest", "--test-dir", self.build, "-j16", "--output-junit", report,
                                *flags)
        statuses = {case.get("name"): case.get("status")
                    for case in ET.parse(report).iter("testcase")}
        assert (result.returncode != 0) == ("fail" in statuses.values()), result.stdout
        return statuses


def succeeds(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return result
