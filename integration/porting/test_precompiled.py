"""A precompiled header gives what a plain compilation would, and is never stale."""
import json
import os
import shutil

import pytest

TEST = "#include <gtest/gtest.h>\nTEST(A, B) { EXPECT_EQ(std::vector<int>(2)[1], 0); }\n"


class Compiler:
    def __init__(self, tools, arch):
        self.tools, self.arch, self.gridtest = tools, arch, tools.gridtest
        self.cache = tools.folder / "cache"

    def run(self, text, *flags, name="test.cpp", **variables):
        (self.tools.folder / name).write_text(text)
        return self.tools.run(self.gridtest, "cc", "--arch", self.arch, "-v", "-c", name, "-o",
                              "x.o", *flags, env={"GRIDTEST_CACHE_DIR": self.cache, **variables})

    def uses_header(self, text, *flags, **options):
        result = self.run(text, *flags, **options)
        assert result.returncode == 0, result.stderr
        return "-include-pch" in result.stderr

    def headers(self):
        return list(self.cache.glob("*/*.pch"))


@pytest.fixture
def compiler(tools, one_arch):
    return Compiler(tools, one_arch)


def test_one_header_serves_a_project(tools, compiler):
    (tools.folder / "include").mkdir()
    assert compiler.uses_header("// A licence.\n/* More. */ #include <cmath>\n" + TEST)
    assert compiler.uses_header(TEST + "static_assert(OWN == 2);", "-DOWN=2", "-Iinclude", "-Wall",
                                "-MD", "-MF", "x.d", "-MJ", "x.json")
    assert len(compiler.headers()) == 1
    assert "gridtest/test/checks.h" in (tools.folder / "x.d").read_text()
    entry = json.loads((tools.folder / "x.json").read_text().rstrip(",\n"))
    assert "-include-pch" not in entry["arguments"]


def test_it_follows_the_flags(compiler):
    hardened = TEST + "static_assert(_LIBCPP_HARDENING_MODE == _LIBCPP_HARDENING_MODE_FAST);"
    assert compiler.uses_header(hardened, "-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_FAST")
    assert compiler.uses_header(TEST + "#ifdef FAIL\n#error\n#endif\nstatic_assert(char(-1) > 0);",
                                "-DGTEST_DONT_DEFINE_FAIL", "-funsigned-char")
    assert len(compiler.headers()) == 2


def test_what_comes_first_in_a_source_still_counts(tools, compiler):
    (tools.folder / "own.h").write_text("#define GTEST_DONT_DEFINE_FAIL 1\n#define NDEBUG\n")
    source = '#include "own.h"\n' + TEST + "#ifdef FAIL\n#error\n#endif\nvoid f() { assert(no); }"
    assert compiler.uses_header(source)
    (tools.folder / "own.h").write_text(
        "#define _LIBCPP_HARDENING_MODE _LIBCPP_HARDENING_MODE_FAST\n")
    assert not compiler.uses_header('#include "own.h"\n' + TEST, "-Werror")
    assert not compiler.uses_header(
        "#include <vector>\nint cout, set;\nusing namespace std;\nint x = cout;")


def test_it_is_never_stale(tools, compiler):
    for part in ("bin", "lib/gridtest"):
        shutil.copytree(tools.build / part, tools.folder / part, symlinks=True,
                        ignore=shutil.ignore_patterns("*-loader", "*sim*"))
    compiler.gridtest = tools.folder / "bin/gridtest"
    assert compiler.uses_header(TEST)

    header = tools.folder / "lib/gridtest/include/gtest/gtest.h"
    before = header.stat()
    header.write_text(header.read_text().replace("#define GRIDTEST 1", "#define GRIDTEST 2"))
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert compiler.uses_header(TEST + "static_assert(GRIDTEST == 2);")

    for damaged in compiler.headers():
        damaged.write_bytes(b"cut short")
    assert compiler.uses_header(TEST)

    (tools.folder / "own/sys").mkdir(parents=True)
    (tools.folder / "own/sys/types.h").write_text("#define SHADOWS 1\n")
    assert not compiler.uses_header(TEST + "static_assert(SHADOWS);", "-Iown")


def test_a_cuda_source_has_one_too(compiler):
    assert compiler.uses_header("__global__ void kernel() {}", "-nogpuinc", name="kernel.cu")


def test_a_toolkits_headers_are_in_it(tools):
    if not tools.cuda_toolkit:
        pytest.skip("there is no CUDA toolkit")
    assert Compiler(tools, "sm_75").uses_header("#include <cuda_fp16.h>\n__half h;", name="half.cu")


@pytest.mark.parametrize("folder", ["", "/dev/null/cache"])
def test_without_a_cache_it_still_builds(compiler, folder):
    assert not compiler.uses_header(TEST, GRIDTEST_CACHE_DIR=folder)
