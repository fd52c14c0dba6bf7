"""A plain program cannot hang or crash its loader, and nothing that it prints is lost."""
import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

RUNS = int(os.environ.get("GRIDTEST_TEST_RUNS", 40))


@pytest.mark.parametrize("action, status", [("return", 0), ("trap", 134)])
def test_last_words(tools, arch, action, status):
    def attempt(number):
        threads = [1, 3, 70][number % 3]
        result = tools.load(arch, "loader-actions", action, flags=["--threads", threads])
        assert result.returncode == status, result.stderr
        assert sorted(result.stdout.splitlines()) == sorted(
            f"line of thread {thread}" for thread in range(threads))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(attempt, range(RUNS)))


def test_timeout_keeps_the_output_and_says_where(tools, arch):
    result = tools.load(arch, "loader-actions", "hang", flags=["--timeout", "1"])
    assert (result.returncode, result.stdout) == (124, "line of thread 0\nunfinished")
    assert "main is still running" in result.stderr and "main timed out after" in result.stderr
    assert re.search(r"actions\.cpp:\d+", result.stderr)


@pytest.mark.parametrize("action, complaint", [
    ("scribble", "overwrote the mailbox"),
    ("opcode", "opcode 0x3039 is not known"),
    ("length", "over the limit of 1 MiB"),
    ("unfinished", "in the middle of a host call"),
    ("handle", "file handle 0x1000 is not open"),
])
def test_broken_host_calls(tools, arch, action, complaint):
    result = tools.load(arch, "loader-actions", action)
    assert (result.returncode, result.stdout) == (134, "line of thread 0\n")
    assert complaint in result.stderr


def test_a_scribble_costs_one_test(tools, arch):
    result = tools.load(arch, "loader-suite", env={"SCRIBBLE": 1})
    assert result.returncode == 1 and "overwrote the mailbox" in result.stdout
    assert "[  FAILED  ] Suite.Trouble" in result.stdout and "OK ] Suite.Last" in result.stdout


def test_closed_pipe_and_full_disk(tools, arch):
    command = [tools.loader(arch), tools.image(arch, "loader-actions"), "flood"]
    with tools.start(*command) as process:
        process.stdout.readline()
        process.stdout.close()
        assert "Broken pipe" in process.stderr.read() and process.wait(60) == 125
    with open("/dev/full", "w") as full:
        result = tools.run(*command, stdout=full)
    assert result.returncode == 125 and "No space left" in result.stderr


def children(process):
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        if state_and_parent(entry.name)[1] == process.pid:
            found.append(int(entry.name))
    return found


def state_and_parent(pid):
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
        return state, int(parent)
    except OSError:
        return "Z", 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_its_supervisor(tools, arch, number):
    with tools.start(tools.loader(arch), tools.image(arch, "loader-actions"), "hang") as process:
        process.stdout.readline()
        (worker,) = children(process)
        process.send_signal(number)
        assert process.wait(60) == -number
    end = time.monotonic() + 30
    while state_and_parent(worker)[0] != "Z":
        assert time.monotonic() < end
        time.sleep(0.01)


@pytest.mark.parametrize("number, complaint", [(signal.SIGKILL, "killed by signal 9"),
                                               (signal.SIGSTOP, "timed out")])
def test_a_killed_or_stuck_worker_costs_one_test(tools, arch, number, complaint):
    with tools.start(tools.loader(arch), "--timeout", "2", tools.image(arch, "loader-suite"),
                     env={"HANG": 1}) as process:
        while process.stdout.readline() not in ("hanging\n", ""):
            pass
        os.kill(*children(process), number)
        rest = process.stdout.read()
    assert process.returncode == 1 and complaint in rest
    assert "[  FAILED  ] Suite.Trouble" in rest and "OK ] Suite.Last" in rest


def test_resource_usage(tools, arch):
    usage = tools.load(arch, "loader-hello", flags=["--print-resource-usage"],
                       env={"CUDA_PATH": tools.folder}).stderr
    registers = "unknown registers" if arch.startswith("sm_") else r"[1-9]\d* vector registers"
    assert re.search(f"_start: {registers}, .* bytes of shared memory", usage)
