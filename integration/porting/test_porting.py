"""What a file for host GoogleTest takes for granted, and what fails when it should."""
import json
import re
from pathlib import Path

import pytest

MUST_FAIL = {
    "Failures.None": "Actual: 0 failures",
    "Failures.Two": "Actual: 2 failures",
    "Failures.OtherKind": "Actual: 1 fatal failure",
    "Failures.OtherText": 'Expected: 1 fatal failure containing "unsaid"',
    "Failures.Skip": "Actual: 0 failures",
    "Failures.Trap": "trap",
    "Failures.OnAGrid": "only on one thread",
    "Failures.Later": "afterwards",
    "Throws.Reached": "abort",
    "Throws.SkipHidesNoFailure": "Which is: 2",
    "MatchersDeathTest.OtherOutput":
        'Expected: has substring "unsaid"\nActual msg:\n[  DEATH   ] said',
}


def test_unmet_expectations_fail(tools, arch):
    result = tools.load(arch, "expectations", "--gtest_also_run_disabled_tests",
                        "--gtest_filter=DISABLED_*:Throws.*Skip", "--gtest_output=json:report")
    failures = {f"{suite['name'].removeprefix('DISABLED_')}.{test['name']}":
                "\n".join(one["failure"] for one in test["failures"])
                for suite in json.loads((tools.folder / "report").read_text())["testsuites"]
                for test in suite["testsuite"] if "failures" in test}
    assert failures.keys() == MUST_FAIL.keys()
    assert {name: text for name, text in failures.items() if MUST_FAIL[name] not in text} == {}
    assert "EXPECT_THROW was not checked, since device code cannot catch" in result.stdout


@pytest.mark.parametrize("flags", [[], ["-std=c++17", "-O0", "-fexceptions"]])
def test_what_googletests_header_brings(tools, one_arch, flags):
    image = tools.compile(one_arch, """#include "gtest/gtest.h"
        #include <vector>
        #ifdef __CUDA_ARCH__
        #error This file has none of CUDA's words.
        #endif
        struct Value {};
        using namespace testing;
        TEST(Brings, Much) {
          const Matcher<int> small = Lt(3);
          std::map<int, std::set<std::wstring>> unused;
          std::cout << std::setw(3) << std::abs(-2) << std::vector<ssize_t>(1).at(0) << std::endl;
          assert(small.Matches(2) && sizeof(Value) == 1);
        }""", *flags, "-lgtest", "-lgtest_main", "-lpthread")
    result = tools.load(one_arch, image)
    assert result.returncode == 0 and "  20\n" in result.stdout


def test_the_architecture_macro_can_be_kept(tools):
    source = "#include <gpuintrin.h>\nstatic_assert(__CUDA_ARCH__ == 800);"
    tools.compile("sm_80", source, "-c", "-DGRIDTEST_KEEP_CUDA_ARCH")
    result = tools.run(tools.gridtest, "cc", "--arch", "sm_80", "-c", "test.cpp")
    assert "undeclared identifier '__CUDA_ARCH__'" in result.stderr


@pytest.mark.parametrize("standard", ["c++11", "gnu++14"])
def test_an_old_standard_gets_one_error(tools, one_arch, standard):
    (tools.folder / "old.cpp").write_text("#include <gmock/gmock.h>\nTEST(Old, Standard) {}\n")
    result = tools.run(tools.gridtest, "cc", "--arch", one_arch, f"-std={standard}", "old.cpp")
    assert result.returncode == 1 and result.stderr.count("error:") == 1
    assert "need C++17 or later" in result.stderr


def names_in(paths):
    """Without comments, texts, the names of headers, and the parameters of macros."""
    text = "\n".join(path.read_text(errors="replace") for path in paths if path.is_file())
    text = re.sub(r"""//.*|"(\\.|[^"\\\n])*"|'(\\.|[^'\\])'|#\s*(include|pragma).*""", "", text)
    text = re.sub(r"#\s*define \w+\((.*\\\n)*.*", "", text)
    return set(re.findall(r"\b(?<![.\d])[A-Za-z]\w*", text))


def test_our_standard_headers_use_only_reserved_names(tools):
    """A name is the standard's if libc++'s own headers have it."""
    config = (tools.build / "lib/gridtest/clang.cfg").read_text()
    theirs = names_in(Path(re.search(r'"(.*/v1)"', config)[1]).rglob("*"))
    include = tools.source / "startup/include"
    ours = names_in([*include.glob("libcxx/*"), *include.glob("host_cxx/*")])
    assert {name for name in ours - theirs if not name.startswith("GRIDTEST_")} == set()
    names = "N T C A V Stream text buffer kind".split()
    macros = "".join(f"#define {name} 256\n" for name in names)
    tools.compile("gfx942", macros + "#include <complex>\n#include <iomanip>\n#include <iostream>",
                  "-c")


def test_many_skips_are_no_failure(tools, one_arch):
    image = tools.compile(one_arch, """#include <gtest/gtest.h>
        TEST(Throws, Often) { for (int i = 0; i < 2100; ++i) EXPECT_THROW(throw i, int); }""")
    result = tools.load(one_arch, image)
    assert result.returncode == 0 and "[  SKIPPED ] Throws.Often" in result.stdout
