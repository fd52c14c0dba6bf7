"""Where the flags differ from GoogleTest's, and what must not compile."""
import json

import pytest

ONE = "--gtest_filter=Skips.Some"


@pytest.fixture
def run(tools):
    return lambda *arguments, **options: tools.load(tools.architectures[0], "gtest-failures",
                                                    *arguments, **options)


def test_a_listing_opens_no_driver(tools, arch):
    result = tools.load(arch, "test-library-O0", "--gtest_list_tests", "--gtest_filter=Grid.*",
                        flags=["--driver", "/no/such/library"], env={"GRIDTEST_DEVICE": "gpu"})
    assert result.returncode == 125  # This image has value-parameterised tests.
    image = tools.compile(arch, "#include <gtest/gtest.h>\nnamespace { TEST(A, B) {} }\n")
    result = tools.load(arch, image, "--gtest_list_tests",
                        flags=["--driver", "/no/such/library"], env={"GRIDTEST_DEVICE": "gpu"})
    assert (result.returncode, result.stdout, result.stderr) == (0, "A.\n  B\n", "")


def test_running_no_test_fails(run):
    result = run("--gtest_filter=Nothing")
    assert result.returncode == 1 and "--allow-no-tests" in result.stdout
    assert run(ONE, "--gtest_repeat=0").returncode == 1
    assert run("--gtest_filter=Nothing", flags=["--allow-no-tests"]).returncode == 0
    assert run(ONE, env={"GTEST_TOTAL_SHARDS": 2, "GTEST_SHARD_INDEX": 1}).returncode == 0


@pytest.mark.parametrize("argument, env, words", [
    ("--gtest_fliter=A", {}, "did you mean --gtest_filter?"),
    ("--gtest-filter=A", {}, "did you mean --gtest_filter?"),
    ("--gtest_filter", {}, "needs a value"),
    ("--gtest_repeat=many", {}, "32-bit integer"),
    ("--gtest_repeat=99999999999", {}, "32-bit integer"),
    ("--gtest_output=yaml", {}, "xml or json"),
    ("--gtest_flagfile=missing", {}, "No such file"),
    ("--gtest_flagfile=loop", {}, "includes itself"),
    (ONE, {"GTEST_TOTAL_SHARDS": 2}, "GTEST_SHARD_INDEX"),
    (ONE, {"GTEST_TOTAL_SHARDS": 2, "GTEST_SHARD_INDEX": 2}, "GTEST_SHARD_INDEX"),
])
def test_bad_flags(tools, run, argument, env, words):
    (tools.folder / "loop").write_text("--gtest_flagfile=loop\r\n")
    result = run(argument, env=env)
    assert (result.returncode, result.stdout) == (125, "")
    assert words in result.stderr and result.stderr.count("\n") == 1


def test_help_is_what_ides_look_for(run):
    result = run("--help")
    assert result.returncode == 0
    assert result.stdout.startswith("This program contains tests written using Google Test")
    assert "--gtest_list_tests" in result.stdout


def test_files_for_bazel(tools, run):
    result = run(ONE, env={"XML_OUTPUT_FILE": "new/test.xml", "TEST_PREMATURE_EXIT_FILE": "early",
                           "GTEST_SHARD_STATUS_FILE": "shards"})
    assert result.returncode == 0
    assert (tools.folder / "new/test.xml").exists() and (tools.folder / "shards").exists()
    assert not (tools.folder / "early").exists()


def test_reports_in_a_folder_are_kept_apart(tools, run):
    for _ in range(2):
        run(ONE, "--gtest_output=json:out/")
    assert sorted(path.name for path in (tools.folder / "out").iterdir()) == [
        "gtest-failures.json", "gtest-failures_1.json"]


def test_a_run_that_cannot_start_leaves_a_failed_report(tools, run):
    result = run("--gtest_output=json:report", flags=["--driver", "/no/such/library"],
                 env={"GRIDTEST_DEVICE": "gpu"})
    assert result.returncode == 125
    assert json.loads((tools.folder / "report").read_text())["failures"] == 1


REFUSED = {
    "auto m = testing::Throws<int>();": "device code cannot catch an exception",
    "struct M { MOCK_METHOD(int, f, ()); };": "Gridtest has no mocks",
    "struct L : testing::EmptyTestEventListener {};": "Gridtest has no listeners",
    'void f() { GTEST_FLAG_SET(filter, "A"); }': "pass --gtest_filter to the loader",
    "struct F : testing::Test { void Setup() {} };": "SpellItSetUp",
}


def compile_errors(tools, text, *flags):
    (tools.folder / "bad.cpp").write_text(f"#include <gmock/gmock.h>\n{text}\n")
    result = tools.run(tools.gridtest, "cc", "--arch", tools.architectures[0], "bad.cpp", *flags)
    assert result.returncode != 0
    return result.stderr


def test_what_is_left_out_says_so(tools):
    errors = compile_errors(tools, "\n".join(REFUSED), "-fsyntax-only")
    assert [words for words in REFUSED.values() if words not in errors] == []


@pytest.mark.parametrize("text", [
    "int main() { int status = RUN_ALL_TESTS(); puts(\"too early\"); return status; }",
    "int main() { RUN_ALL_TESTS(); }",
    "int all() { return RUN_ALL_TESTS(); }",
])
def test_run_all_tests_must_be_returned_from_main(tools, text):
    assert "'return RUN_ALL_TESTS();' in main" in compile_errors(tools, text, "-c")


def test_tests_do_not_build_without_the_plugin(tools):
    triple = "amdgcn-amd-amdhsa"
    (tools.folder / "a.cpp").write_text("#include <gtest/gtest.h>\nTEST(A, B) {}\n")
    result = tools.run("clang++-22", "-mcpu=gfx942", "-c", "-fno-lto", "a.cpp",
                       f"--config={tools.build}/lib/gridtest/config/{triple}-compile.cfg",
                       f"--config={tools.build}/lib/gridtest/clang.cfg")
    assert result.returncode != 0 and "need Gridtest's compiler plugin" in result.stderr
