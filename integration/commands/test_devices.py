"""Choosing a device, sharing it, and surviving its driver."""
import os
import random
import select
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE

import pytest

no_gpu = pytest.mark.skipif(os.path.exists("/dev/kfd") or os.path.exists("/dev/nvidiactl"),
                            reason="this machine has a GPU")


def as_gpu(tools, arch, device="gpu"):
    """Flags that give the simulator's library the place of the vendor's."""
    name = "libgridtest-sim-cuda.so" if arch.startswith("sm_") else "libgridtest-sim-hsa.so"
    return ["--device", device, "--driver", tools.build / "lib/gridtest" / name]


@no_gpu
def test_auto_takes_the_simulator_and_gpu_does_not(tools, arch):
    result = tools.load(arch, "loader-hello", flags=["--device", "auto"])
    assert (result.returncode, result.stdout) == (0, "hello\n")
    assert "running on the simulator, because" in result.stderr
    result = tools.load(arch, "loader-hello", flags=["--device", "gpu"])
    assert (result.returncode, result.stdout) == (125, "")
    assert "no GPU can run" in result.stderr
    assert arch.startswith("sm_") or "the HSA runtime finds no /dev/kfd" in result.stderr


@no_gpu
def test_devices_command(tools):
    listing = tools.run(tools.gridtest, "devices").stdout
    assert listing.count("  none: ") == 2 and "/dev/kfd" in listing
    assert all(f"simulated {name}" in listing for name in ["sm_75", "gfx942", "gfx1100"])


def test_a_named_driver_must_exist(tools, arch):
    result = tools.load(arch, "loader-hello", flags=["--device", "auto", "--driver", "./none.so"])
    assert result.returncode == 125 and "./none.so was not found" in result.stderr


def test_a_broken_driver_is_no_reason_to_fall_back(tools, arch):
    first = "cuInit" if arch.startswith("sm_") else "hsa_init"
    result = tools.load(arch, "loader-hello", flags=as_gpu(tools, arch, "auto"),
                        env={"GRIDTEST_SIM_FAIL": first})
    assert result.returncode == 125 and f"{first} failed" in result.stderr


def test_a_gpu_that_does_not_fit(tools):
    result = tools.load("gfx942", "loader-hello", flags=as_gpu(tools, "gfx942"),
                        env={"GRIDTEST_SIM_PROCESSOR": "gfx1100"})
    assert result.returncode == 125
    assert "the image is for gfx942 and the GPU is gfx1100" in result.stderr
    image = tools.compile("gfx942:xnack+", "int main() {}")
    assert ("the image is for gfx942:xnack+ and the GPU is gfx942:sramecc+:xnack-"
            in tools.load("gfx942", image).stderr)
    assert tools.load("sm_75", "loader-hello", flags=as_gpu(tools, "sm_75"),
                      env={"GRIDTEST_SIM_PROCESSOR": "sm_90"}).stdout == "hello\n"


@pytest.mark.parametrize("target", ["gfx9-4-generic", "gfx11-generic"])
def test_generic_targets(tools, target):
    image = tools.compile(target, "int main() { return 7; }", "-mcode-object-version=6")
    assert tools.load(target, image).returncode == 7


def test_rocm_comes_before_the_distribution_s_runtime(tools):
    runtime = tools.folder / "rocm/lib/libhsa-runtime64.so.1"
    runtime.parent.mkdir(parents=True)
    runtime.symlink_to(tools.build / "lib/gridtest/libgridtest-sim-hsa.so")
    env = {"ROCM_PATH": tools.folder / "rocm", "LD_LIBRARY_PATH": None}
    assert tools.load("gfx942", "loader-hello", flags=["--device=gpu"], env=env).stdout == "hello\n"
    if os.path.exists("/dev/kfd"):
        return
    assert f"driver {runtime}\n" in tools.run(tools.gridtest, "devices", env=env).stdout
    denied = tools.load("gfx942", "loader-hello", flags=["--device=gpu"],
                        env={**env, "GRIDTEST_SIM_FAIL": "hsa_init"})
    assert denied.returncode == 125 and "the group 'render'" in denied.stderr


def test_a_trap_leaves_no_core_file(tools):
    image = tools.compile("gfx942", "int main() { __builtin_trap(); }")
    result = tools.run("sh", "-c", 'ulimit -Sc "$(ulimit -Hc)"; exec "$@"', "sh",
                       tools.loader("gfx942"), image)
    assert result.returncode == 134 and not list(tools.folder.glob("*core*"))


def test_a_tall_grid_counts_blocks(tools):
    image = tools.compile("gfx1100", "int main() {}", "-O2")
    assert tools.load("gfx1100", image, flags=["--threads-y=64", "--blocks-y=1100"]).returncode == 0
    assert tools.load("gfx1100", image, flags=["--blocks-y=70000"]).returncode == 0
    assert "1 to 4194303" in tools.load("gfx1100", image,
                                        flags=["--threads-y=1024", "--blocks-y=4194304"]).stderr


def test_one_loader_for_both_vendors(tools, arch):
    result = tools.run(tools.build / "bin/llvm-gpu-loader", "--threads", "0x2",
                       "--no-parallelism=true", tools.image(arch, "loader-hello"))
    assert (result.returncode, result.stdout) == (0, "hello\n" * 2)


def test_visible_devices(tools, arch):
    variable = "CUDA_VISIBLE_DEVICES" if arch.startswith("sm_") else "ROCR_VISIBLE_DEVICES"

    def load(device, visible):
        return tools.load(arch, "loader-hello", flags=as_gpu(tools, arch, device),
                          env={"GRIDTEST_SIM_DEVICES": 3, variable: visible})

    assert load("gpu:1", "2,0").stdout == "hello\n"
    assert "there is no gpu:2" in load("gpu:2", "2,0").stderr
    assert "finds no GPU" in load("gpu", "").stderr


def test_each_driver_call_failing_in_turn(tools, arch):
    trace = tools.folder / "trace"
    assert tools.load(arch, "loader-suite", env={"GRIDTEST_SIM_TRACE": trace}).returncode == 0
    calls = trace.read_text().split()
    assert len(calls) > 40

    def attempt(number):
        return tools.load(arch, "loader-suite", env={"GRIDTEST_SIM_FAIL": number}, timeout=60)

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(attempt, range(1, len(calls) + 1)))
    for call, result in zip(calls, results):
        told = f"{call}: {result.stdout}{result.stderr}"
        assert result.returncode in (0, 1, 125) and "killed by signal" not in told, told
        if result.returncode == 0:
            assert result.stdout.count("first ran") == 2 and "last ran" in result.stdout, told
    assert sum(result.returncode != 0 for result in results) > len(calls) // 2


@pytest.mark.parametrize("launch", ["blocking", "late"])
def test_either_kind_of_launch(tools, arch, launch):
    result = tools.load(arch, "loader-suite", env={"GRIDTEST_SIM_LAUNCH": launch})
    assert result.returncode == 0 and "last ran" in result.stdout


def test_a_teardown_that_hangs_changes_nothing(tools, arch):
    result = tools.load(arch, "loader-hello", env={"GRIDTEST_SIM_HANG": "teardown"}, timeout=60)
    assert (result.returncode, result.stdout) == (0, "hello\n")


def test_a_driver_that_hangs(tools, arch):
    result = tools.load(arch, "loader-hello", flags=["--setup-timeout", "0.3"],
                        env={"GRIDTEST_SIM_HANG": 3}, timeout=60)
    assert result.returncode == 125 and "stuck in the driver" in result.stderr


def hold(tools, arch, *flags, **options):
    """Prints a line once it has the device, and keeps it until its input ends."""
    return tools.start(tools.loader(arch), *flags, tools.image(arch, "loader-actions"), "hold",
                       stdin=PIPE, **options)


def entered(processes, timeout):
    ready = select.select([process.stdout for process in processes], [], [], timeout)[0]
    return [process for process in processes if process.stdout in ready]


def finish(process):
    out, err = process.communicate(timeout=60)
    assert (process.returncode, out) == (0, "line of thread 0\n"), err
    return err


def test_64_loaders_never_exceed_a_limit_of_2(tools, arch):
    chance = random.Random(arch)
    alive = [hold(tools, arch, "--device-jobs", "2") for _ in range(64)]
    survivors = 0
    try:
        while alive:
            end = time.monotonic() + 60
            while len(entered(alive, 0)) < min(2, len(alive)):
                assert time.monotonic() < end, "a free slot was not taken"
                time.sleep(0.005)
            time.sleep(0.02)
            inside = entered(alive, 0)
            assert len(inside) <= 2
            fate = chance.random()
            process = chance.choice(alive if fate < 0.15 else inside)
            alive.remove(process)
            if fate < 0.4:
                process.kill()
                process.communicate()
            else:
                finish(process)
                survivors += 1
    finally:
        for process in alive:
            process.kill()
    assert survivors > 20


def test_a_wait_is_told_and_not_timed(tools, arch):
    with hold(tools, arch, "--device-jobs", "4") as holder:
        assert entered([holder], 60)
        with tools.start(tools.loader(arch), "--no-parallelism", "--timeout", "1.5",
                         tools.image(arch, "loader-hello")) as waiter:
            note = waiter.stderr.readline()
            finish(holder)
            assert "waiting for one of 1 job slots" in note and "held by process" in note
            assert (waiter.stdout.read(), waiter.wait()) == ("hello\n", 0)


def test_a_free_gpu_is_taken(tools, arch):
    options = dict(env={"GRIDTEST_SIM_DEVICES": 2})
    with hold(tools, arch, "--no-parallelism", **options) as first, \
            hold(tools, arch, "--no-parallelism", **options) as second:
        assert entered([first], 60) and entered([second], 60)
        with hold(tools, arch, "--no-parallelism", **options) as third:
            crowded = entered([third], 0.5)
            for process in (first, second, third):
                finish(process)
            assert not crowded


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_the_limit_holds_across_users(tools):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        for part in ["bin/nvptx-loader", "lib/gridtest/libgridtest-sim-cuda.so"]:
            os.makedirs(os.path.dirname(f"{folder}/{part}"))
            shutil.copy(tools.build / part, f"{folder}/{part}")
        shutil.copy(tools.image("sm_75", "loader-actions"), folder)
        env = {"GRIDTEST_LOCK_DIR": f"{folder}/locks", "GRIDTEST_DEVICE_JOBS": 1}
        with hold(tools, "sm_75", env=env, umask=0o077) as ours:
            assert entered([ours], 60)
            with tools.start("bin/nvptx-loader", "loader-actions", "hold", stdin=PIPE, env=env,
                             cwd=folder, user=65534) as theirs:
                crowded = entered([theirs], 0.5)
                finish(ours)
                finish(theirs)
                assert not crowded
