"""Times each row beside its peer, in turns, and prints the ratio of the medians."""
import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from sources import FILES

NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")


@dataclass
class Command:
    words: list[str | Path]
    env: dict[str, str] = field(default_factory=dict)
    status: int = 0
    output: bytes = b""
    edits: Path | None = None  # A source whose code is changed before each run.

    def run(self) -> tuple[float, float]:
        """Seconds on the wall and on the CPU."""
        if self.edits:
            edited = f"int v = input + 0 * {time.time_ns()}"
            self.edits.write_text(FILES[self.edits.name].replace("int v = input", edited))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        start = time.perf_counter()
        result = subprocess.run(self.words, env=os.environ | self.env, capture_output=True)
        wall = time.perf_counter() - start
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        if result.returncode != self.status:
            sys.exit(f"{self.words} exited with {result.returncode}:\n{result.stderr.decode()}")
        self.output = result.stdout
        return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


class Bench:
    def __init__(self, build: Path) -> None:
        self.bin = build / "bin"
        self.folder = build / "bench"
        self.folder.mkdir(exist_ok=True)
        self.built: set[Path] = set()
        for name, text in FILES.items():
            (self.folder / name).write_text(text)

    def compile(self, name: str, arch: str) -> Command:
        compilers: dict[str, list[str | Path]] = {
            "host": ["clang++-22", "-std=c++20", "-fuse-ld=lld", "-lgtest", "-lgtest_main"],
            "scalar": ["clang++-22", "-std=c++20", "-fno-vectorize", "-fno-slp-vectorize"],
            "nvcc": [NVCC or "nvcc", "-arch=sm_75", "-cudart=shared", "-lgtest", "-lgtest_main"]}
        words = compilers.get(arch, [self.bin / "gridtest", "cc", "--arch", arch])
        exact = ["-ffp-contract=off"] if name == "workloads" else []
        source = self.folder / (name + (".cu" if arch == "nvcc" else ".cpp"))
        return Command([*words, source, "-O2", *exact, "-o",
                        self.folder / f"{name}.{arch}"])

    def program(self, name: str, arch: str, *arguments: str, threads: int = 1) -> Command:
        path = self.folder / f"{name}.{arch}"
        if path not in self.built:
            self.compile(name, arch).run()
            self.built.add(path)
        if arch in ("host", "scalar", "nvcc"):
            return Command([path, *arguments])
        loader = "nvptx-loader" if arch.startswith("sm_") else "amdhsa-loader"
        block = min(threads, 256)
        return Command([self.bin / loader, "--device", "sim", "--threads", str(block), "--blocks",
                        str(threads // block), path, *arguments])

    def verdict(self, name: str, arch: str, is_edited: bool) -> Command:
        return Command([self.bin / "gridtest", "run", "--device=sim", "--arch", arch, "--work-dir",
                        self.folder / "work", self.folder / name],
                       edits=self.folder / name if is_edited else None)

    def on_the_runtime(self, name: str) -> Command:
        return Command([self.bin / "gridtest", "exec", *self.program(name, "nvcc").words])

    def workload(self, arch: str, name: str, size: int, threads: int, cores: int = 1) -> Command:
        command = self.program("workloads", arch, name, str(size), str(threads), threads=threads)
        command.env = {"GRIDTEST_SIM_CORES": str(cores)}
        if name == "matmul":
            command.env["MATRICES"] = "1"
        return command

    def checked(self, arch: str, check: str) -> Command:
        command = self.workload(arch, "matmul", 0, 512 * 512)
        command.env["GRIDTEST_CHECK"] = check
        return command

    def half_product(self, arch: str, way: str) -> Command:
        each_tile = 256 if way == "scalar" else 64 if arch.startswith("gfx9") else 32
        command = self.program("half_product", arch, way, threads=32 * 32 * each_tile)
        command.env = {"GRIDTEST_SIM_CORES": "1"}
        return command

    def wide(self, arch: str, test: str, threads: int = 1 << 20) -> Command:
        command = self.program("wide", arch, f"--gtest_filter=*{test}", threads=threads)
        command.status = int(test == "Fails")
        return command


@dataclass
class Row:
    title: str
    target: float
    command: Callable[[Bench, str], Command]
    peer: Callable[[Bench, str], Command]
    cpu: bool = False
    same_output: bool = False
    needs_nvcc: bool = False
    only_nvidia: bool = False


def against_native(title: str, target: float, name: str, size: int, threads: int) -> Row:
    return Row(title, target, lambda b, arch: b.workload(arch, name, size, threads),
               lambda b, _: b.workload("scalar", name, size, threads), same_output=True)


def building(title: str, target: float, name: str, peer: str) -> Row:
    return Row(title, target, lambda b, arch: b.compile(name, arch),
               lambda b, _: b.compile(name, peer), cpu=True, needs_nvcc=peer == "nvcc")


def with_traps(bench: Bench, arch: str) -> Command:
    return Command(bench.program("traps", arch).words, status=1)


ROWS = {
    "edit": Row("Edit a one-test file and run it, against building it with host GoogleTest", 0.2,
                lambda b, arch: b.verdict("one.cpp", arch, True),
                lambda b, _: b.compile("one", "host")),
    "unchanged": Row("The same, unchanged", 0.03, lambda b, arch: b.verdict("one.cpp", arch, False),
                     lambda b, _: b.compile("one", "host")),
    "edit-cuda": Row("Edit a test with the toolkit's headers, against nvcc and GoogleTest", 0.2,
                     lambda b, arch: b.verdict("toolkit_test.cu", arch, True),
                     lambda b, _: b.compile("toolkit", "nvcc"), needs_nvcc=True, only_nvidia=True),
    "build": building("Build 200 tests, against host GoogleTest", 0.3, "many", "host"),
    "nvcc": building("The same, against nvcc and GoogleTest", 0.25, "many", "nvcc"),
    "build-one": building("Build one test, against host GoogleTest", 0.5, "one", "host"),
    "run": Row("Run 200 tests, against host GoogleTest", 5,
               lambda b, arch: b.program("many", arch), lambda b, _: b.program("many", "host")),
    "list": Row("List them, against host GoogleTest", 4,
                lambda b, arch: b.program("many", arch, "--gtest_list_tests"),
                lambda b, _: b.program("many", "host", "--gtest_list_tests"), same_output=True),
    "integers": against_native("Integer loop on full warps", 0.7, "integers", 50_000, 8192),
    "floats": against_native("Float loop on full warps", 1, "floats", 20_000, 8192),
    "thread": against_native("Arithmetic loop on one thread", 10, "integers", 40_000_000, 1),
    "containers": against_native("Sort and map look-ups on one thread", 80, "containers",
                                 200_000, 1),
    "matmul": against_native("Tiled matmul", 1, "matmul", 0, 512 * 512),
    "checked": Row("The same under --check all, against unchecked", 6,
                   lambda b, arch: b.checked(arch, "all"), lambda b, arch: b.checked(arch, ""),
                   cpu=True, same_output=True),
    "matrices": Row("A 512³ half product on matrix instructions, against scalar code", 1 / 4,
                    lambda b, arch: b.half_product(arch, "matrix"),
                    lambda b, arch: b.half_product(arch, "scalar"), same_output=True),
    "cores": Row("Independent blocks on two cores, against one", 1 / 1.7,
                 lambda b, arch: b.workload(arch, "integers", 20_000, 65536, 2),
                 lambda b, arch: b.workload(arch, "integers", 20_000, 65536), same_output=True),
    "failing": Row("A check failing on 1,048,576 threads, against passing", 2.5,
                   lambda b, arch: b.wide(arch, "Fails"), lambda b, arch: b.wide(arch, "Passes")),
    "sort": Row("Thrust's sort of a million keys under `gridtest exec`, against std::sort", 20,
                lambda b, _: b.on_the_runtime("sort"), lambda b, _: b.program("sort", "scalar"),
                same_output=True, needs_nvcc=True, only_nvidia=True),
    "traps": Row("200 tests of which 20 trap, against none", 20, with_traps,
                 lambda b, arch: b.program("many", arch)),
    "more-tests": Row("Ten times the tests", 12, lambda b, arch: b.program("more", arch),
                      lambda b, arch: b.program("many", arch)),
    "more-threads": Row("Ten times the threads", 12,
                        lambda b, arch: b.wide(arch, "Passes", 10 << 20),
                        lambda b, arch: b.wide(arch, "Passes")),
}


def measure(row: Row, bench: Bench, arch: str, repeats: int) -> tuple[float, float]:
    command, peer = row.command(bench, arch), row.peer(bench, arch)
    command.run()  # This makes any precompiled header.
    ours: list[float] = []
    theirs: list[float] = []
    start = time.perf_counter()
    while len(ours) < repeats or time.perf_counter() - start < 1:
        ours.append(command.run()[row.cpu])
        theirs.append(peer.run()[row.cpu])
    if row.same_output and not peer.output.endswith(command.output or b"?"):
        sys.exit(f"{row.title} on {arch}: {command.output!r} is not the peer's {peer.output!r}")
    return statistics.median(ours), statistics.median(theirs)


def cell(row: Row, bench: Bench, arch: str, repeats: int) -> str:
    if row.only_nvidia and not arch.startswith("sm_"):
        return ""
    ours, theirs = measure(row, bench, arch, repeats)
    return (f"{ours / theirs:.{2 + (row.target < 0.1)}f}x"
            f"{' (missed)' * (ours / theirs > row.target)}, {ours * 1000:.0f} ms")


def peak_megabytes(command: Command) -> float:
    """Of the larger process, which is the worker."""
    process = subprocess.Popen(command.words, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command.words} failed")
    return int(usage.ru_maxrss) / 1024


def compile_at_load(bench: Bench, level: str, whole: bool, repeats: int) -> float:
    """CPU seconds for `ptxas` and `nvlink` to do for sm_90 what the driver would with 200 tests."""
    image, output = bench.folder / f"many{level}.ptx", bench.folder / "many.o"
    Command([bench.bin / "gridtest", "cc", "--arch", "sm_75", level, bench.folder / "many.cpp",
             "-o", image]).run()
    tools = Path(NVCC or "nvcc").resolve().parent
    steps = [Command([tools / "ptxas", "-arch=sm_90", *([] if whole else ["-c"]), image,
                      "-o", output])]
    if not whole:
        steps.append(Command([tools / "nvlink", "-arch=sm_90", output, "-o", f"{output}.cubin"]))
    return statistics.median(sum(step.run()[1] for step in steps) for _ in range(repeats))


def traffic(bench: Bench, arch: str) -> tuple[float, float]:
    """Driver calls and round trips for each of the tests that 2,000 have more than 200."""
    totals: list[tuple[int, int]] = []
    for name in ("many", "more"):
        trace = bench.folder / "trace"
        trace.unlink(missing_ok=True)
        told = subprocess.run(bench.program(name, arch).words, capture_output=True, check=True,
                              env=os.environ | {"GRIDTEST_SIM_TRACE": str(trace),
                                                "GRIDTEST_PRINT_TRAFFIC": "1"}).stderr
        calls = sum(call.startswith(("cu", "hsa_")) for call in trace.read_text().split())
        totals.append((calls, int(told.split()[-3])))
    return (totals[1][0] - totals[0][0]) / 1800, (totals[1][1] - totals[0][1]) / 1800


def counted_rows(name: str, bench: Bench, architectures: list[str],
                 repeats: int) -> list[list[str]]:
    """The rows that have no peer, each as its title, its target and its cells."""
    if name == "memory":
        return [["Memory for 1,048,576 threads", "256 MB",
                 *(f"{peak_megabytes(bench.wide(arch, 'Passes')):.0f} MB"
                   for arch in architectures)]]
    if name == "traffic":
        counts = [traffic(bench, arch) for arch in architectures]
        return [[f"{what} for each passing test", target, *(f"{one[index]:.2f}" for one in counts)]
                for index, (what, target) in enumerate([("Driver calls", ""),
                                                        ("Round trips", "0")])]
    if name == "launches":
        return [["1,000 launches from one test", "1 s",
                 *(f"{median_wall(bench.program('launches', arch), repeats) * 1000:.0f} ms"
                   for arch in architectures)]]
    if name == "print":
        commands = [bench.program("print", arch, threads=1_000_192) for arch in architectures]
        return [["Print 100 MB from a grid, CPU time", "3.8 s",
                 *(f"{statistics.median(one.run()[1] for _ in range(repeats)):.1f} s"
                   for one in commands)]]
    if name == "exec":
        return host_program_rows(bench, architectures, repeats) if NVCC else []
    rows = [("-O2", False, "2 s"), ("-O0", False, "4 s"), ("-O2", True, "")] if NVCC else []
    return [[f"Compile 200 tests at load, {level}{', as a whole program' * whole}", target,
             *(f"{compile_at_load(bench, level, whole, 1 if whole else repeats):.1f} s"
               if arch.startswith("sm_") else "" for arch in architectures)]
            for level, whole, target in rows]


def host_program_rows(bench: Bench, architectures: list[str], repeats: int) -> list[list[str]]:
    def row(title: str, target: str, name: str, *words: str | Path) -> list[str]:
        command = Command([bench.bin / "gridtest", *words, *bench.program(name, "nvcc").words])
        return [title, target, *(f"{median_wall(command, repeats) * 1000:.0f} ms"
                                 if arch.startswith("sm_") else "" for arch in architectures)]
    return [row("A small CUDA program under `gridtest exec`", "50 ms", "small", "exec"),
            row("200 host tests, a kernel each, under `gridtest run`", "", "many", "run",
                "--device=sim", "--work-dir", bench.folder / "work")]


def median_wall(command: Command, repeats: int) -> float:
    return statistics.median(command.run()[0] for _ in range(repeats))


def main() -> None:
    known = [*ROWS, "memory", "traffic", "launches", "print", "exec", "load"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("rows", nargs="*", help="some of: " + ", ".join(known))
    parser.add_argument("--arch", default="sm_75,gfx942,gfx1100")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_intermixed_args()
    names = arguments.rows or known
    if unknown := set(names) - set(known):
        parser.error("unknown rows: " + ", ".join(unknown))
    architectures = arguments.arch.split(",")
    bench = Bench(arguments.build.resolve())

    print("| Work | At most | " + " | ".join(architectures) + " |")
    print("|---|---|" + "---|" * len(architectures))
    for name in names:
        if name not in ROWS:
            for cells in counted_rows(name, bench, architectures, arguments.repeats):
                print("| " + " | ".join(cells) + " |", flush=True)
        elif NVCC or not ROWS[name].needs_nvcc:
            row = ROWS[name]
            cells = [cell(row, bench, arch, arguments.repeats) for arch in architectures]
            print(f"| {row.title} | {row.target:.2g}x | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
