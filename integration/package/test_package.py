"""The CMake package, used by projects outside the checkout."""
import json
import os
import re
import shutil

import pytest

from test_support import TRIPLES, Project, succeeds

OTHER_COMPILER = "-DCMAKE_CXX_COMPILER=" + ("g++" if shutil.which("g++") else "clang++-22")
slow = pytest.mark.skipif(not os.environ.get("GRIDTEST_TEST_PACKAGING"),
                          reason="run by ./dev package-test")


def passes_then_fails(project, architectures):
    succeeds(project.make("check"))
    expected = {}
    for arch in architectures:
        expected[f"{arch}/program"] = "run"
        for test, status in [("Triples", "run"), ("InheritsDefinitions", "run"),
                             ("Skips", "notrun"), ("DISABLED_Fails", "disabled")]:
            expected[f"{arch}/scale_test/Scale.{test}"] = status
    assert project.ctest() == expected

    header = project.source / "include/scale.h"
    header.write_text(header.read_text().replace("= 1", "= 2"))
    failed = project.make("check")
    assert failed.returncode != 0 and "Which is: 8" in failed.stdout
    project.make("all")
    for arch in architectures:
        expected[f"{arch}/scale_test/Scale.Triples"] = "fail"
    assert project.ctest() == expected


def test_moved_install_tree(tools, prefix):
    project = Project(tools)
    succeeds(project.configure(f"-DCMAKE_PREFIX_PATH={prefix}", OTHER_COMPILER,
                               "-DLIBC_GPU_TEST_JOBS=2"))
    passes_then_fails(project, ["sm_75", "gfx942", "gfx1100"])
    assert re.search(r"pool gridtest_device\s+depth = 2",
                     (project.build / "CMakeFiles/rules.ninja").read_text())
    succeeds(project.make("check-integration"))
    succeeds(project.make("check-program-gfx942"))
    assert project.make("check-nvptx64-nvidia-cuda").returncode != 0

    for arch, triple in TRIPLES.items():
        folder = project.build / triple / arch
        entries = json.loads((folder / "compile_commands.json").read_text())
        assert len(entries) == 3
        entry = next(one for one in entries if one["file"].endswith("scale_test.cpp"))
        succeeds(tools.run(*entry["arguments"], "-fsyntax-only", "-Qunused-arguments"))
        assert "Scale.Skips" in tools.run(folder / "scale_test", "--gtest_filter=*Skips").stdout


def test_make_will_fail_and_an_empty_check(tools, prefix):
    project = Project(tools, """
find_package(Gridtest REQUIRED)
gridtest_add_integration_test(fails SOURCES program.cpp WILL_FAIL)
gridtest_add_integration_test(passes SOURCES program.cpp WILL_FAIL LOADER_ARGS --threads 2
                              ARGS x ENV EXPECTED=x)
gridtest_add_integration_test(cannot_run SOURCES program.cpp WILL_FAIL LOADER_ARGS --threads 0)
""")
    succeeds(project.configure(f"-DCMAKE_PREFIX_PATH={prefix}",
                               "-DLIBC_GPU_TEST_ARCHITECTURE=gfx942", generator="Unix Makefiles"))
    succeeds(project.make("all"))
    assert project.ctest() == {"gfx942/fails": "run", "gfx942/passes": "fail",
                               "gfx942/cannot_run": "fail"}
    succeeds(project.make("check-fails"))
    empty = project.make("check-hermetic")
    assert empty.returncode != 0 and "check-hermetic has no test to run" in empty.stdout
    (project.source / "program.cpp").write_text('#include "include/scale.h"\nint main() '
                                                "{ return k_offset; }")
    succeeds(project.make("check-fails"))
    (project.source / "include/scale.h").write_text("const int k_offset = 0;")
    assert project.make("check-fails").returncode != 0


def test_resource_groups_choose_the_gpu(tools, prefix):
    project = Project(tools, "find_package(Gridtest REQUIRED)\n"
                             "gridtest_add_integration_test(p SOURCES program.cpp "
                             f'ENV GRIDTEST_DEVICE=gpu LOADER_ARGS --driver '
                             f'"{prefix}/lib/gridtest/libgridtest-sim-hsa.so")')
    succeeds(project.configure(f"-DCMAKE_PREFIX_PATH={prefix}", "-DGRIDTEST_ARCHITECTURES=gfx942"))
    succeeds(project.make("all"))
    resources = tools.folder / "resources.json"
    resources.write_text('{"version": {"major": 1, "minor": 0},'
                         ' "local": [{"gpus": [{"id": "3"}]}]}')
    result = tools.run("ctest", "--test-dir", project.build, "--output-on-failure",
                       "--resource-spec-file", resources)
    assert "there is no gpu:3" in result.stdout


@pytest.mark.parametrize("arch", TRIPLES)
def test_cross_build(tools, prefix, arch):
    project = Project(tools, """
enable_testing()
find_package(GTest REQUIRED)
include(GoogleTest)
add_library(scale STATIC src/scale.cpp)
target_include_directories(scale PUBLIC include)
target_compile_definitions(scale PUBLIC "SCALE_NAME=\\"two words\\"" SCALE_FACTOR=3
                                        POINTER=${CMAKE_SIZEOF_VOID_P})
add_executable(scale_test scale_test.cpp)
target_link_libraries(scale_test scale GTest::gtest_main)
gtest_discover_tests(scale_test DISCOVERY_TIMEOUT 60)
add_executable(program program.cpp)
add_test(NAME program COMMAND program)
""")
    succeeds(project.configure("--toolchain", prefix / f"lib/cmake/Gridtest/{TRIPLES[arch]}.cmake"))
    assert "-DPOINTER=8" in (project.build / "build.ninja").read_text()
    succeeds(project.make("all"))
    assert project.ctest() == {"Scale.Triples": "run", "Scale.InheritsDefinitions": "run",
                               "Scale.Skips": "notrun", "Scale.Fails": "disabled",
                               "program": "fail"}


@pytest.mark.parametrize("call, complaint", [
    ("gridtest_add_test(t program.cpp)", "follows no keyword"),
    ("gridtest_add_test(t SOURCES program.cpp LIBRARIES nothing)", "is not a target"),
    ("gridtest_add_test(t SOURCES program.cpp ARCHITECTURES x86)", "is not a GPU architecture"),
])
def test_bad_call(tools, prefix, call, complaint):
    result = Project(tools, "find_package(Gridtest REQUIRED)\n" + call).configure(
        f"-DCMAKE_PREFIX_PATH={prefix}")
    assert result.returncode != 0 and complaint in " ".join(result.stderr.split())


def small_project(tools, prefix, lists, **files):
    """Configured for one architecture, with good.cpp, bad.cpp and any other `files` of C++."""
    project = Project(tools, "find_package(Gridtest REQUIRED)\n" + lists)
    for name, text in {"good": "TEST(Main, Good) {}", "bad": "TEST(Lib, Bad) { FAIL(); }",
                       **files}.items():
        (project.source / f"{name}.cpp").write_text(
            f"#include <gtest/gtest.h>\n#include <stdio.h>\n#include <stdlib.h>\n{text}\n")
    succeeds(project.configure(f"-DCMAKE_PREFIX_PATH={prefix}", "-DGRIDTEST_ARCHITECTURES=sm_75"))
    return project


def test_the_coverage_target(tools, prefix):
    project = Project(tools)
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DGRIDTEST_ARCHITECTURES=sm_75;gfx942",
               "-DGRIDTEST_COVERAGE=ON"]
    succeeds(project.configure(*options))
    report = project.build / "coverage-report"
    assert "src/scale.cpp" in succeeds(project.make("coverage")).stdout
    first = (report / "lcov.info").read_text()
    succeeds(project.make("check"))
    succeeds(project.configure(*options, "-DGRIDTEST_COVERAGE_THRESHOLD=100"))
    failed = project.make("coverage")
    assert failed.returncode != 0 and "the threshold is 100.0%" in failed.stdout
    assert (report / "lcov.info").read_text() == first and (report / "index.html").exists()


def test_no_library_loses_its_tests(tools, prefix):
    links = {"whole": '"$<LINK_LIBRARY:WHOLE_ARCHIVE,more>"', "chosen": '"$<$<BOOL:ON>:more>"',
             "unchosen": '"$<$<BOOL:OFF>:more>"', "late": "", "late_link": ""}
    project = small_project(tools, prefix, "add_library(more STATIC EXCLUDE_FROM_ALL bad.cpp)\n"
                            + "".join(f"""
add_library({name}_suite INTERFACE)
target_link_libraries({name}_suite INTERFACE {link})
gridtest_add_test({name} SOURCES good.cpp LIBRARIES {name}_suite)
""" for name, link in links.items()) + """
target_sources(late_suite INTERFACE bad.cpp)
target_link_libraries(late_link_suite INTERFACE more)
""")
    succeeds(project.make("all"))
    with_bad = set(links) - {"unchosen"}
    assert {name for name in links if project.make(f"check-{name}").returncode} == with_bad
    assert project.ctest() == {**{f"sm_75/{name}/Main.Good": "run" for name in links},
                               **{f"sm_75/{name}/Lib.Bad": "fail" for name in with_bad}}


def test_check_and_ctest_agree(tools, prefix):
    project = small_project(
        tools, prefix, """
gridtest_add_test(program SOURCES prints.cpp)
gridtest_add_test(repeats SOURCES skips_later.cpp ARGS --gtest_repeat=2)
gridtest_add_test(disabled SOURCES disabled.cpp)
gridtest_add_test(enabled SOURCES good.cpp disabled.cpp ARGS --gtest_also_run_disabled_tests)
gridtest_add_test(nothing SOURCES good.cpp ARGS --gtest_filter=None)
""", prints='int main(int argc, char **) { puts("hello"); return argc == 1; }',
        skips_later="int n; TEST(S, T) { if (n++) GTEST_SKIP(); FAIL(); }",
        disabled="TEST(S, DISABLED_T) { FAIL(); }")
    succeeds(project.make("all"))
    statuses = project.ctest()
    for name in ("program", "repeats", "disabled", "enabled", "nothing"):
        assert project.make(f"check-{name}").returncode != 0, name
        assert "fail" in [one for test, one in statuses.items() if test.split("/")[1] == name], name


def test_arguments_variables_and_the_prefix_stay_text(tools, prefix):
    odd = shutil.copytree(prefix, tools.folder / "v=1%2F", symlinks=True)
    project = small_project(tools, odd, """
gridtest_add_integration_test(words SOURCES words.cpp ARGS "x;y" "" "[" "-z" "]" ENV "A=b;true=%s")
gridtest_add_test(mode SOURCES mode.cpp ENV "MODE=a b")
gridtest_add_test(negative SOURCES good.cpp WILL_FAIL)
""", words='int main(int, char **v) { while (*++v) printf("<%s>", *v); puts(getenv("A")); }',
                            mode='TEST(S, T) { EXPECT_STRNE(getenv("MODE"), "a b"); }')
    assert "<x;y><><[><-z><]>b;true=%s\n" in succeeds(project.make("check-words")).stdout
    assert "WILL_FAIL says that it must not" in project.make("check-negative").stdout
    command = project.make("check-mode").stdout.split("To repeat: ")[1].splitlines()[0]
    assert tools.run("sh", "-c", command).returncode == 1


@slow
def test_deb(tools):
    """Unpacked, so that the test needs no root and changes nothing."""
    (deb,) = tools.build.glob("gridtest_*.deb")
    succeeds(tools.run("dpkg-deb", "--extract", deb, "root"))
    project = Project(tools)
    succeeds(project.configure(f"-DCMAKE_PREFIX_PATH={tools.folder}/root/usr"))
    passes_then_fails(project, ["sm_75", "gfx942", "gfx1100"])


@slow
def test_fetch_content(tools):
    project = Project(tools)
    succeeds(project.configure(f"-DGRIDTEST_REPOSITORY=file://{tools.source}",
                               OTHER_COMPILER))
    passes_then_fails(project, ["sm_75", "gfx942", "gfx1100"])


def test_host_tests(tools, prefix):
    project = Project(tools, """
find_package(Gridtest REQUIRED)
find_package(GTest REQUIRED)
add_library(tests OBJECT host_test.cpp)
foreach(name passes fails must_fail)
  add_executable(${name} $<TARGET_OBJECTS:tests>)
  target_link_libraries(${name} GTest::gtest_main)
endforeach()
gridtest_add_host_test(passes ARCHITECTURES sm_80 ENV "DEVICE=Simulated sm_80" TIMEOUT 50)
gridtest_add_host_test(fails ARGS --gtest_filter=Host.* LOADER_ARGS --check all)
gridtest_add_host_test(must_fail WILL_FAIL)
""")
    (project.source / "host_test.cpp").write_text("""
#include <dlfcn.h>
#include <gtest/gtest.h>
TEST(Host, SeesItsDevice) {
  char name[64] = "";
  void *cuda = dlopen("libcuda.so.1", RTLD_NOW);
  ((int (*)(int))dlsym(cuda, "cuInit"))(0);
  ((int (*)(char *, int, int))dlsym(cuda, "cuDeviceGetName"))(name, sizeof name, 0);
  EXPECT_STREQ(name, getenv("DEVICE"));
}
""")
    succeeds(project.configure(f"-DCMAKE_PREFIX_PATH={prefix}", OTHER_COMPILER))
    assert "1 passed on simulated sm_80" in succeeds(project.make("check-passes")).stdout
    for target in ["check", "check-host"]:
        failed = project.make(target)
        assert failed.returncode != 0 and "host_test.cpp:9: Failure" in failed.stdout
    succeeds(project.make("all"))
    assert project.ctest("-L", "host") == {"host/passes": "run", "host/fails": "fail",
                                           "host/must_fail": "run"}
    (project.source / "CMakeLists.txt").write_text(
        "project(P NONE)\nfind_package(Gridtest)\ngridtest_add_host_test(absent)\n")
    assert "not an executable target" in project.configure().stderr
