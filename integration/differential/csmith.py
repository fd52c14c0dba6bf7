#!/usr/bin/python3
"""Checks that random C programs print on the simulator what their native builds print."""
import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Optional, Union

# csmith puts no bound on a program's loops, so one that is slow natively is passed over.
NATIVE_SECONDS = 1
DEVICE_SECONDS = 300
# At its default size, one program can take a GPU back end minutes to compile.
SMALL = ["--max-funcs", "4", "--max-block-depth", "3", "--max-expr-complexity", "6",
         "--max-array-dim", "2", "--max-array-len-per-dim", "4"]
FLAGS = ["-w", "-std=gnu17", "-I/usr/include/csmith"]


def run(*command: Union[str, Path], folder: Path,
        timeout: Optional[int] = None) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=timeout)


def native_output(seed: int, small: bool, folder: Path) -> Optional[str]:
    run("csmith", "--seed", str(seed), *(SMALL if small else []), "-o", "test.c",
        folder=folder).check_returncode()
    # Some programs point into a packed struct. That is undefined, and NVIDIA's GPUs fault on it.
    run("clang-22", *FLAGS, "-O0", "-fsanitize=alignment", "-fsanitize-trap=alignment", "test.c",
        "-o", "native", folder=folder).check_returncode()
    try:
        result = run("./native", folder=folder, timeout=NATIVE_SECONDS)
    except subprocess.TimeoutExpired:
        return None
    return result.stdout if result.returncode == 0 and "checksum" in result.stdout else None


def difference(programs: Path, arch: str, level: str, expected: str, folder: Path) -> str:
    """Returns what went wrong on a device, or an empty string."""
    # `gridtest cc` avoids AMD's -O0 back end, whose code the simulator must run all the same.
    back_end = ["-Wl,--lto-CGO0"] if level == "0" and arch.startswith("gfx") else []
    built = run(programs / "gridtest", "cc", "--arch", arch, *FLAGS, f"-O{level}", *back_end,
                "test.c", "-o", "image", folder=folder)
    if built.returncode != 0:
        return "does not compile: " + built.stderr[:500]
    loader = "nvptx-loader" if arch.startswith("sm_") else "amdhsa-loader"
    result = run(programs / loader, "--device", "sim", "--timeout", str(DEVICE_SECONDS),
                 "--stack-size", "65536", "image", folder=folder)
    if result.returncode != 0:
        return f"exits with {result.returncode}: {result.stderr[:500]}"
    for got, wanted in zip(result.stdout.splitlines() + [""], expected.splitlines() + [""]):
        if got != wanted:
            return f"prints '{got}' instead of '{wanted}'"
    return ""


def check(seed: int, options: argparse.Namespace) -> str:
    with tempfile.TemporaryDirectory() as name:
        expected = native_output(seed, options.small, Path(name))
        if expected is None:
            return "skipped"
        verdict = "matched"
        for arch in options.arch.split(","):
            for level in options.levels.split(","):
                problem = difference(options.build.resolve() / "bin", arch, level, expected,
                                     Path(name))
                if problem:
                    print(f"seed {seed}, {arch}, -O{level}: {problem}", flush=True)
                    verdict = "differed"
        return verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--arch", default="sm_75,gfx942,gfx1100", help="a list, with commas")
    parser.add_argument("--levels", default="0,2", help="of optimisation; a list, with commas")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=300,
                        help="how many programs to compare; skipped ones do not count")
    parser.add_argument("--small", action="store_true", help="programs of about a tenth the size")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if options.count < 1 or options.jobs < 1:
        parser.error("--count and --jobs must be at least 1")

    tally: Counter[str] = Counter()
    seed = options.first_seed
    with ThreadPoolExecutor(options.jobs) as pool:
        while (left := options.count - tally["matched"] - tally["differed"]) > 0:
            if tally["skipped"] > options.count + 20:
                sys.exit("csmith.py: too few programs run natively")
            tally.update(pool.map(lambda each: check(each, options), range(seed, seed + left)))
            seed += left
    print(f"seeds {options.first_seed} to {seed - 1}: {tally['matched']} matched, "
          f"{tally['differed']} differed, {tally['skipped']} too slow or misaligned natively")
    return 1 if tally["differed"] else 0


if __name__ == "__main__":
    sys.exit(main())
