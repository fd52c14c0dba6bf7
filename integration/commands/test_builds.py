"""What `gridtest run` builds, and what it takes from its work folder."""
import os
import time

import pytest

PROGRAM = '#include "outer.h"\nint main() { return VALUE; }\n'


@pytest.fixture
def project(tools):
    for name, text in {"main.cpp": PROGRAM, "first/empty.h": "",
                       "second/outer.h": "#include <in ner$#.h>\n",
                       "system/in ner$#.h": "#ifndef VALUE\n#define VALUE 0\n#endif\n"}.items():
        (tools.folder / name).parent.mkdir(exist_ok=True)
        (tools.folder / name).write_text(text)
    return tools.folder


def run(tools, *arguments, arch="sm_75", source="main.cpp", **options):
    """The status, and how many times clang ran by its own count."""
    log = tools.folder / "clang.log"
    log.write_text("")
    result = tools.run(tools.gridtest, "run", source, "--arch", arch, "-Ifirst", "-I", "second",
                       "-isystem", "system", *arguments,
                       env={"CC_PRINT_OPTIONS": 1, "CC_PRINT_OPTIONS_FILE": log}, **options)
    return result.returncode, log.read_text().count("[Logging clang options]")


@pytest.mark.parametrize("source", ["main.cpp", "main.cu", "main.hip"])
def test_unchanged_sources_start_no_compiler(tools, project, source):
    arch = "gfx942" if source.endswith("hip") else "sm_75"
    (project / source).write_text(PROGRAM.replace("int main", "__device__ int main")
                                  if source != "main.cpp" else PROGRAM)
    status, compilers = run(tools, source=source, arch=arch)
    assert status == 0 and compilers >= 2
    os.utime(project / "second/outer.h")
    assert run(tools, source=source, arch=arch) == (0, 0)
    (project / "second/outer.h").write_text("#define VALUE 1")
    assert run(tools, source=source, arch=arch)[0] == 1


@pytest.mark.parametrize("name", ["main.cpp", "second/outer.h", "system/in ner$#.h"])
def test_an_edit_rebuilds_though_size_and_time_stay(tools, project, name):
    file = project / name
    before = file.read_text()
    file.write_text("#define VALUE 0\n" + before)
    assert run(tools)[0] == 0
    times = file.stat()
    file.write_text("#define VALUE 1\n" + before)
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert run(tools)[0] == 1
    file.write_text("#define VALUE 0\n" + before)
    assert run(tools) == (0, 0)


@pytest.mark.parametrize("name", ["outer.h", "first/outer.h", "first/in ner$#.h"])
def test_a_new_header_that_comes_first_rebuilds(tools, project, name):
    assert run(tools)[0] == 0
    (project / name).write_text("#define VALUE 1")
    assert run(tools)[0] == 1


def test_flags_reach_the_compiler_and_rebuild(tools, project):
    assert run(tools, "-DVALUE=1")[0] == 1
    assert run(tools, "-DVALUE=1", "-U", "VALUE", "-w", "-g", "-mllvm", "-inline-threshold=9",
               "-Xclang", "-fno-builtin")[0] == 0
    for value in (0, 1):
        (project / "forced.h").write_text(f"#define VALUE {value}")
        assert run(tools, "-include", "forced.h")[0] == value
    assert run(tools, "-mllvm", "-no-such-option")[0] == 125


def test_a_changed_archive_is_linked_again(tools, project):
    (project / "main.cpp").write_text("int value();\nint main() { return value(); }")
    for value in (0, 1):
        member = tools.compile("sm_75", f"int value() {{ return {value}; }}", "-c")
        assert tools.run("llvm-ar-22", "rcs", "libvalue.a", member).returncode == 0
        assert run(tools, "--with", "libvalue.a")[0] == value


def test_the_folder_is_bounded_and_ignores_itself(tools, project):
    def size():
        return sum(file.stat().st_size for file in project.glob(".gridtest/*/builds/*"))

    run(tools)
    one = size()
    for value in range(3):
        assert run(tools, f"-DOTHER={value}", f"--cache-size={one * 5 // 2}")[0] == 0
        assert size() <= one * 5 // 2
    assert run(tools, "-DOTHER=2") == (0, 0) and run(tools)[1] > 0
    tools.run("git", "init")
    listed = tools.run("git", "status", "--porcelain").stdout
    assert "main.cpp" in listed and ".gridtest" not in listed


def test_two_runs_in_one_folder_do_not_meet(tools):
    sources = {"one/a.c": '#include <stdio.h>\nint main(void) { fclose(fopen("started", "w")); '
                          'while (!fopen("go", "r")) {} }',
               "one/t.c": "int main(void) { return 1; }", "two/t.c": "int main(void) {}"}
    for name, text in sources.items():
        (tools.folder / name).parent.mkdir(exist_ok=True)
        (tools.folder / name).write_text(text)
    command = [tools.gridtest, "run", ".", "-j1", "--arch=sm_75", "--work-dir=../work",
               "--cache-size=1"]
    with tools.start(*command, cwd=tools.folder / "one") as first:
        while not (tools.folder / "one/started").exists() and first.poll() is None:
            time.sleep(0.05)
        second = tools.run(*command, cwd=tools.folder / "two")
        (tools.folder / "one/go").touch()
        out, _ = first.communicate(timeout=60)
    assert (second.returncode, first.returncode) == (0, 1)
    assert "Total: 1 passed, 1 failed" in out


def test_a_new_header_on_the_environments_path_rebuilds(tools, project, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("headers")
    (project / "main.cpp").write_text("#include <outer.h>\nint main() { return VALUE; }")
    for status in 0, 1:
        result = tools.run(tools.gridtest, "run", "main.cpp", "--arch", "sm_75",
                           env={"CPATH": f"{elsewhere}:second:system"})
        assert result.returncode == status
        (elsewhere / "outer.h").write_text("#define VALUE 1")
