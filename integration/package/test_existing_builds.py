"""Builds that were written for the host: LIBRARIES as they ship, and whole projects cross-built."""
from pathlib import Path

import pytest

from test_support import TRIPLES, Project, succeeds

GOOGLETEST = Path("/usr/src/googletest")

SHIPPED = r"""
enable_language(C)
find_package(Gridtest REQUIRED)
find_package(GTest REQUIRED)
add_library(prebuilt STATIC IMPORTED)
set_target_properties(prebuilt PROPERTIES IMPORTED_LOCATION /nowhere/libprebuilt.a)
add_subdirectory(lib)
gridtest_add_test(t SOURCES t.cpp "$<$<BOOL:OFF>:bad.cpp>"
                  LIBRARIES whole prebuilt GTest::gtest_main)
target_compile_options(whole PRIVATE "SHELL:-D LATE=7")
"""
LIBRARY = r"""
add_custom_command(OUTPUT made.cpp VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/made.in made.cpp)
add_library(whole STATIC whole.cpp from_c.c made.cpp unbuilt.cpp notes.natvis $<TARGET_OBJECTS:part>
            "$<$<CXX_COMPILER_ID:GNU,Clang>:chosen.cpp;also chosen.cpp>"
            "$<$<CONFIG:Debug>:../bad.cpp>")
target_compile_options(whole PUBLIC -ffp-contract=off
                       PRIVATE -march=native -Werror -fstack-protector
                       $<$<COMPILE_LANGUAGE:C>:-funsigned-char> INTERFACE -fno-such-flag)
target_compile_features(whole PUBLIC cxx_std_23)
target_link_libraries(whole PRIVATE m unknown)
set_source_files_properties(whole.cpp PROPERTIES COMPILE_DEFINITIONS "TEXT=\"a\\\\ b\""
                            COMPILE_OPTIONS -fshort-enums)
set_source_files_properties(unbuilt.cpp PROPERTIES HEADER_FILE_ONLY ON)
add_library(part OBJECT part.cpp)
set_target_properties(part PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF COMPILE_FLAGS -DPART=5)
"""
FILES = {
    "lib/CMakeLists.txt": LIBRARY,
    "lib/whole.cpp": r"""enum Small { one };
        static_assert(sizeof(Small) == 1 && char(-1) < 0 && LATE == 7 && PROJECT == 1 && NDEBUG);
        static_assert(__cplusplus > 202002 && sizeof(TEXT) == sizeof("a\\ b"));
        float residue(float a, float p) { return a * a - p; }""",
    "lib/from_c.c": "int from_c(void) { return (char)-1; }",
    "lib/made.in": "int made() { return 1; }",
    "lib/unbuilt.cpp": "#error",
    "lib/notes.natvis": "",
    "lib/chosen.cpp": "int chosen() { return 2; }",
    "lib/also chosen.cpp": "int also() { return 3; }",
    "lib/part.cpp": "static_assert(__cplusplus == 201703 && __STRICT_ANSI__);"
                    "int part() { return PART; }",
    "bad.cpp": "#error",
    "t.cpp": """#include <gtest/gtest.h>
        #ifdef NDEBUG
        #error The test's own assertions are off.
        #endif
        static_assert(__cplusplus > 202002);
        extern "C" int from_c();
        int made(), chosen(), also(), part();
        float residue(float, float);
        volatile float a = 1.1f, p = 1.1f * 1.1f;
        TEST(L, Ships) {
          EXPECT_EQ(residue(a, p), 0.f);
          EXPECT_EQ(from_c() + made() + chosen() + also() + part(), 266);
        }""",
}


@pytest.mark.parametrize("generator, arch", [("Ninja", "sm_75"), ("Unix Makefiles", "gfx942")])
def test_a_library_is_built_as_it_ships(tools, prefix, generator, arch):
    project = Project(tools, SHIPPED, FILES)
    configured = succeeds(project.configure(
        f"-DCMAKE_PREFIX_PATH={prefix}", f"-DGRIDTEST_ARCHITECTURES={arch}",
        "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_FLAGS=-DPROJECT=1", generator=generator))
    assert "leaves out the code of prebuilt" in configured.stderr
    assert "leaves out unknown" in configured.stderr and configured.stderr.count("leaves out") == 2
    built = succeeds(project.make("check"))
    assert "whole leaves out -march=native -Werror -fstack-protector" in built.stdout + built.stderr
    assert "of t leaves out -fno-such-flag" in built.stdout + built.stderr
    assert "OK ] L.Ships" in built.stdout

    lists = project.source / "lib/CMakeLists.txt"
    lists.write_text(lists.read_text().replace("-DPART=5", "-DPART=6"))
    assert "Which is: 267" in project.make("check").stdout


def test_a_source_whose_name_is_computed_is_refused(tools, prefix):
    project = Project(tools, """find_package(Gridtest REQUIRED)
        add_library(l STATIC "$<CONFIG>/l.cpp")
        gridtest_add_test(t SOURCES program.cpp LIBRARIES l)""")
    result = project.configure(f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "but not make up its name" in " ".join(result.stderr.split())


CROSS = """
enable_language(C)
include(CheckTypeSize)
include(TestBigEndian)
check_type_size(short SHORT_BYTES)
test_big_endian(BIG)
message("short has ${SHORT_BYTES}, a pointer ${CMAKE_SIZEOF_VOID_P}, big ${BIG}")
set(CMAKE_CXX_FLAGS -Wall)
find_package(GTest REQUIRED)
enable_testing()
add_executable(words words.cpp)
target_link_libraries(words GTest::gmock GTest::gmock_main)
add_test(short words "a;b" "")
add_test(NAME by_file COMMAND $<TARGET_FILE:words> "a;b" "")
add_test(fails words)
add_test(on_the_host true)
add_subdirectory(below)
"""


@pytest.mark.parametrize("arch", TRIPLES)
def test_a_project_for_the_host_is_cross_built(tools, prefix, arch):
    project = Project(tools, CROSS, {
        "words.cpp": """#include <string.h>
            int main(int n, char **v) { return !(n == 3 && !strcmp(v[1], "a;b") && !*v[2]); }""",
        "below/CMakeLists.txt": """
            add_library(gtest STATIC vendored/gtest-all.cc)
            target_include_directories(gtest PUBLIC vendored)
            add_executable(t t.cpp)
            target_link_libraries(t gtest gtest_main)
            add_test(below t)""",
        "below/vendored/gtest-all.cc": "#error",
        "below/vendored/gtest/gtest.h": "#error",
        "below/t.cpp": '#include "gtest/gtest.h"\nTEST(A, B) {}'})
    configured = succeeds(project.configure(
        "--toolchain", prefix / f"lib/cmake/Gridtest/{TRIPLES[arch]}.cmake",
        "-DCMAKE_C_FLAGS=-Wall"))
    assert "short has 2, a pointer 8, big 0" in configured.stderr
    succeeds(project.make("all"))
    assert project.ctest() == {"short": "run", "by_file": "run", "fails": "fail",
                               "on_the_host": "run", "below": "run"}


@pytest.mark.skipif(not GOOGLETEST.exists(), reason=f"there is no {GOOGLETEST}")
def test_googletests_own_cmake_project_is_stood_in_for(tools, prefix):
    project = Project(tools, f"""
        add_subdirectory({GOOGLETEST} googletest)
        enable_testing()
        add_executable(t t.cpp)
        target_link_libraries(t gmock_main)
        add_test(t t)""", {"t.cpp": "#include <gmock/gmock.h>\nTEST(A, B) { EXPECT_THAT(1, 2); }"})
    toolchain = prefix / "lib/cmake/Gridtest/amdgcn-amd-amdhsa.cmake"
    succeeds(project.configure("--toolchain", toolchain))
    succeeds(project.make("all"))
    assert "Expected: is equal to 2" in tools.run("ctest", "--test-dir", project.build, "-V").stdout
