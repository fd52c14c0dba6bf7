"""An installed tree finds clang when it runs, and names nothing of the machine that built it."""
import re

import pytest


def command(tools, prefix, **variables):
    return tools.run(prefix / "bin/gridtest", "cc", "--arch", "gfx942", "--print-command",
                     env=variables)


def impostor(tools, name, resources):
    """A program that answers as a clang with its headers there would."""
    program = tools.folder / name
    program.write_text(f"#!/bin/sh\necho {resources}\n")
    program.chmod(0o755)
    return program


def test_no_path_of_this_machine(tools, prefix):
    clang = (tools.build / "bin/clang-22").resolve()
    paths = [tools.source, tools.build, clang.parents[1] / "include", clang.parents[1] / "lib"]
    # Those are Debian's usual place, which only plain clang is sent to.
    assert [(file, path) for file in prefix.rglob("*") for path in paths
            if file.is_file() and file.name != "clang.cfg" and file.suffix != ".md"
            and bytes(path) + b"/" in file.read_bytes()] == []
    config = (prefix / "lib/gridtest/clang.cfg").read_text()
    assert re.findall(r'"(.*?)/(?:include|lib/clang)', config) == ["/usr/lib/llvm-22"] * 2


def test_it_needs_only_glibc_2_34(tools, prefix):
    for file in [*prefix.glob("bin/*"), *prefix.glob("lib/gridtest/**/*.so*")]:
        versions = re.findall(r"GLIBC_2\.(\d+)", tools.run("llvm-readelf-22", "-V", file).stdout)
        assert max(map(int, versions)) <= 34, file


def test_the_variable_names_it(tools, prefix):
    clang = (tools.build / "bin/clang-22").resolve()
    flags = command(tools, prefix, GRIDTEST_CLANG=clang, PATH="").stdout.splitlines()
    assert flags[0] == str(clang)
    assert f"-stdlib++-isystem{clang.parent.parent}/include/c++/v1" in flags


def test_another_version_on_the_path_is_passed_over(tools, prefix):
    impostor(tools, "clang-22", "/opt/new/lib/clang/23")
    clang = (tools.build / "bin/clang-22").resolve()
    result = command(tools, prefix, PATH=f"{tools.folder}:{clang.parent}")
    assert result.returncode == 0 and "/opt/new" not in result.stdout


@pytest.mark.parametrize("resources, complaint", [
    ("/opt/new/lib/clang/23", "named is clang 23"),
    ("/opt/old/lib/clang/14.0.6", "named is clang 14"),
    ("gcc: unrecognised option", "named is not clang"),
    ("/opt/bare/lib/clang/22", "the clang in /opt/bare lacks ld.lld"),
    (None, "which is no program"),
])
def test_a_wrong_one_is_refused_by_name(tools, prefix, resources, complaint):
    program = impostor(tools, "named", resources) if resources else "absent"
    result = command(tools, prefix, GRIDTEST_CLANG=program)
    assert result.returncode == 125 and complaint in result.stderr
