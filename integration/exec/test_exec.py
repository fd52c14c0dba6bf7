"""`gridtest exec`: the wrapper, its findings, its choice of processor, and its hold on drivers."""
import os
import shutil
import signal
import struct
import zlib
from pathlib import Path
from subprocess import PIPE

import pytest
from subjects import (VENDORS_WORDS, built, compile_c, execute, fat_binary, offload_bundle,
                      with_sections)


@pytest.fixture
def actions(tools):
    return built(tools, "exec-actions")


def test_a_sound_program(tools, actions):
    assert VENDORS_WORDS in tools.run(actions, "device").stdout
    result = execute(tools, "--check", "all", actions, "device", "fill", "own")
    assert (result.returncode, result.stdout, result.stderr) == (0, "Simulated sm_75\n31\n", "")


def test_streams_arguments_and_status(tools):
    script = 'cat; echo "$0|$1|$2" >&2; exit 42'
    with tools.start(tools.gridtest, "exec", "--", "sh", "-c", script, "--help", "", "a b",
                     stdin=PIPE) as process:
        assert process.communicate("in\033\n") == ("in\033\n", "--help||a b\n")
    assert process.returncode == 42


@pytest.mark.parametrize("ending, status", [
    ([], 1), (["_exit"], 1), (["fail"], 7), (["abort"], -signal.SIGABRT)])
def test_a_finding_outlasts_any_ending(tools, actions, ending, status):
    result = execute(tools, "--check", "race", actions, "race", *ending)
    assert result.returncode == status
    assert "kernels.cu:30: Race: write" in result.stderr and "made 1 finding in" in result.stderr


def test_checks_are_off_unless_asked_for(tools, actions):
    assert execute(tools, actions, "race", "leak").returncode == 0
    assert execute(tools, actions, "race", env={"GRIDTEST_CHECK": "race"}).returncode == 1


def test_an_ignored_fault_names_its_kernel_line_and_allocation(tools, actions):
    result = execute(tools, actions, "overrun")
    assert result.returncode == 1
    assert "overrun at kernels.cu:20" in result.stderr and "of 128 bytes" in result.stderr


def test_work_that_nothing_waited_for(tools, actions):
    result = execute(tools, actions, "launch", "stop")
    assert result.returncode == 1 and "kernels.cu:50: A trap" in result.stderr


def test_what_is_not_simulated(tools, actions):
    result = execute(tools, actions, "unknown", "fail")
    assert result.returncode == 125 and "'pmevent'" in result.stderr


def test_leaks_come_after_static_destructors(tools, actions):
    result = execute(tools, "--check", "leak", actions, "own", "leak")
    assert result.returncode == 1 and "Leak: 128 bytes in 1 allocation" in result.stderr
    assert "main at " in result.stderr and "actions.cpp:" in result.stderr


def test_the_simulator_exports_only_entry_points(tools):
    """A program's libraries could bind to anything else, and mix two allocators."""
    for library in (tools.build / "lib/gridtest").glob("libgridtest-sim-*.so"):
        names = tools.run("llvm-nm-22", "-DjU", library).stdout.split()
        assert names and not [name for name in names if name.startswith("_Z")]


def test_a_library_may_free_in_its_destructor(tools):
    library = compile_c(tools, "libowner.so", """
        #include <dlfcn.h>
        static void *cuda, *context, *words;
        #define CALL(name, ...) ((int (*)(__VA_ARGS__))dlsym(cuda, #name))
        void own(void) {
          cuda = dlopen("libcuda.so.1", RTLD_NOW);
          CALL(cuInit, int)(0);
          CALL(cuDevicePrimaryCtxRetain, void *, int)(&context, 0);
          CALL(cuCtxSetCurrent, void *)(context);
          CALL(cuMemAlloc_v2, void *, long)(&words, 64);
        }
        void keep(void) { words = 0; }
        __attribute__((destructor)) static void end(void) { CALL(cuMemFree_v2, void *)(words); }
        """, "-shared", "-fPIC")
    program = compile_c(tools, "owner", "void own(void), keep(void);"
                        "int main(int count, char **_) { own(); if (count > 1) keep(); }", library)
    assert execute(tools, "--check", "leak", program).returncode == 0
    assert "Leak: 64 bytes" in execute(tools, "--check", "leak", program, "keep").stderr


def test_a_seed_varies_the_schedule(tools, actions):
    def last(seed):
        return execute(tools, "--schedule-seed", seed, actions, "last_wins",
                       env={"GRIDTEST_SIM_CORES": 1}).stdout
    results = [last(seed) for seed in range(6)]
    assert len(set(results)) > 1 and last(3) == results[3]


def test_a_scripts_children(tools, actions):
    script = f"'{actions}' fill; '{actions}' overrun 2>/dev/null; exit 0"
    result = execute(tools, "sh", "-c", script)
    assert (result.returncode, result.stdout) == (1, "31\n0\n") and "kernels.cu:20" in result.stderr


def test_a_timeout_shows_threads_and_kills_all(tools, actions):
    script = f"setsid sleep 600 & echo $! >sleeper; '{actions}' spin"
    result = execute(tools, "--timeout", "2", "sh", "-c", script)
    assert result.returncode == 124
    assert "32 threads at kernels.cu:40" in result.stderr and "timed out after 2 s" in result.stderr
    assert not Path("/proc", (tools.folder / "sleeper").read_text().strip()).exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_signals_reach_the_program(tools, actions, number):
    with tools.start(tools.gridtest, "exec", actions, "fill", "pause",
                     preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        assert process.stdout.readline() == "31\n"
        process.send_signal(number)
        assert process.communicate(timeout=60)[0] == ""  # The program has let go of the pipe.
    assert process.returncode == -number


def test_a_signal_that_the_program_handles(tools):
    script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.01; done"
    with tools.start(tools.gridtest, "exec", "sh", "-c", script) as process:
        assert process.stdout.readline() == "ready\n"
        process.terminate()
        assert process.wait(timeout=60) == 9


def test_death_tests_may_trap(tools):
    suite = built(tools, "exec-suite")
    result = execute(tools, "--check", "all", suite, "--gtest_filter=*DeathTest.*ed")
    assert result.returncode == 0 and "[  PASSED  ] 2 tests" in result.stdout


def test_a_loader_keeps_its_own_findings(tools):
    command = [tools.loader("sm_75"), tools.image("sm_75", "loader-suite")]
    alone, inside = tools.run(*command), execute(tools, *command)
    assert (inside.returncode, inside.stderr) == (alone.returncode, alone.stderr)
    assert execute(tools, tools.gridtest, "--version").returncode == 0


@pytest.mark.parametrize("ptx, flags, processor", [
    ([75, 86, 80], [], "sm_86"), ([80, 130], [], "sm_80"), ([52], [], "sm_75"),
    ([75, 90], ["--arch", "sm_80"], "sm_80")])
def test_the_processor_comes_from_the_ptx(tools, ptx, flags, processor):
    program = with_sections(tools, {".nv_fatbin": fat_binary(ptx, cubins=[90])})
    assert execute(tools, *flags, program, "device").stdout == f"Simulated {processor}\n"


def test_a_library_and_a_child_choose_too(tools, actions):
    empty = compile_c(tools, "empty.so", "", "-shared")
    library = with_sections(tools, {".nv_fatbin": fat_binary([89])}, empty, "libkernels.so")
    assert execute(tools, actions, "device",
                   env={"LD_PRELOAD": library}).stdout == "Simulated sm_89\n"
    child = with_sections(tools, {"__nv_relfatbin": fat_binary([86])})
    assert (execute(tools, "sh", "-c", f"'{child}' device; '{actions}' device").stdout
            == "Simulated sm_86\nSimulated sm_75\n")


@pytest.mark.parametrize("version", [None, "2", "3"])
def test_the_processor_comes_from_an_offload_bundle(tools, version):
    bundle = offload_bundle(tools, ["gfx906", "gfx1100"], *(["-compress"] if version else []),
                            env={"COMPRESSED_BUNDLE_FORMAT_VERSION": version})
    assert bundle.startswith(b"CCOB" + bytes([int(version)]) if version else b"__CLANG")
    program = with_sections(tools, {".hip_fatbin": bundle + bytes(100)})
    assert execute(tools, program, "agent").stdout == "gfx1100\n"


@pytest.mark.parametrize("targets, flags, chosen", [
    (["gfx906", "gfx90a:xnack-"], [], "gfx90a"), (["gfx10-3-generic"], [], "gfx1030"),
    (["gfx942", "gfx1201"], ["--arch", "gfx1201"], "gfx1201"),
    (["gfx9-4-generic"], ["--arch", "gfx950"], "gfx950")])
def test_any_simulated_amd_processor_can_be_chosen(tools, targets, flags, chosen):
    program = with_sections(tools, {".hip_fatbin": offload_bundle(tools, targets)})
    assert execute(tools, *flags, program, "agent").stdout == chosen + "\n"


def test_a_bundle_of_the_first_compressed_format(tools):
    plain = offload_bundle(tools, ["gfx1100", "gfx942:xnack-"])
    bundle = b"CCOB" + struct.pack("<HHIQ", 1, 0, len(plain), 0) + zlib.compress(plain)
    program = with_sections(tools, {".hip_fatbin": bundle})
    assert execute(tools, program, "agent").stdout == "gfx942\n"
    assert execute(tools, "--arch", "gfx1100", program, "agent").stdout == "gfx1100\n"


def test_no_way_of_opening_finds_the_vendors_driver(tools, actions):
    vendor = built(tools, "vendor/libcuda.so.1")
    os.symlink(vendor, tools.folder / "link")
    shutil.copy(vendor, tools.folder / "libcuda-1a2b3c.so.1")
    for name in ["libcuda.so", vendor, "./link", "./libcuda-1a2b3c.so.1", "libhsa-runtime64.so.1"]:
        assert execute(tools, actions, "open", name).stdout == "simulator\n"
    shutil.copy(vendor, tools.folder / "disguised")
    result = execute(tools, actions, "open", "./disguised")
    assert result.returncode == 125 and "libcuda.so.1 under another name" in result.stderr


def test_a_child_with_no_environment_cannot_open_a_gpu(tools):
    """In a mount namespace of its own, whose /dev has plain files."""
    def in_namespace(*words):
        script = 'mount -t tmpfs none /dev && cd /dev && : >null >nvidia0 >kfd && cd - && "$@"'
        return tools.run("unshare", "-Urm", "sh", "-c", script, "sh", *words)
    probe = compile_c(tools, "probe", "#include <unistd.h>\n"
                      "int main(void) { return syscall(444, 0, 0, 1) < 2; }")
    if in_namespace(probe).returncode != 0:
        pytest.skip("there are no user namespaces, or no Landlock")
    script = ("mkdir -p a; : >b; ln -f b a/b; "
              "for node in null nvidia0 kfd; do cat /dev/$node && echo $node; done")
    assert in_namespace("sh", "-c", script).stdout.split()[1:] == ["null", "nvidia0", "kfd"]
    result = in_namespace(tools.gridtest, "exec", "env", "-i", "/bin/sh", "-c", script)
    assert result.stdout.split()[1:] == ["null"] and len(result.stderr.splitlines()) == 2


@pytest.mark.parametrize("compiler, sanitizer", [
    ("clang++-22", "address"), ("g++", "address"), ("g++", "leak")])
def test_a_program_with_a_sanitizer(tools, compiler, sanitizer):
    """It exports a template of the C++ library, which the simulator must not take for its own."""
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    (tools.folder / "sanitized.cpp").write_text("""
        #include "integration/exec/kernels.h"
        #include <string>
        template class std::basic_string<char>;
        int main() { return gridtest::protocol::cuda::run("fill"); }
        """)
    tools.run(compiler, "-std=c++20", f"-fsanitize={sanitizer}", "-rdynamic", "sanitized.cpp",
              f"-I{tools.source}", f"-I{tools.source}/protocol/include",
              built(tools, "vendor/libcuda.so")).check_returncode()
    result = execute(tools, "--check", "all", "--timeout", "100", "./a.out")
    assert (result.returncode, result.stderr) == (31, "")
