"""Runs generated programs on the simulator, and compares them with their native builds."""
import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Optional, Union

DEVICE_SECONDS = 300
LEVELS = ["0", "1", "g", "2", "3", "s"]


@dataclass
class Subject:
    """A program in the folder, and the lines that it must print, in any order."""

    compiler_words: list[str]
    expected: str
    loader_flags: list[str] = field(default_factory=list)


# Makes the program for a seed in a folder, or returns None to pass the seed over.
Maker = Callable[[int, Path], Optional[Subject]]


def run(*command: Union[str, Path], folder: Path,
        timeout: Optional[int] = None) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=timeout)


def difference(subject: Subject, programs: Path, arch: str, level: str, folder: Path) -> str:
    """Returns what went wrong on a device, or an empty string."""
    built = run(programs / "gridtest", "cc", "--arch", arch, f"-O{level}", *subject.compiler_words,
                "-o", "image", folder=folder)
    if built.returncode != 0:
        return "does not compile: " + built.stderr[:500]
    loader = "nvptx-loader" if arch.startswith("sm_") else "amdhsa-loader"
    result = run(programs / loader, "--device", "sim", "--timeout", str(DEVICE_SECONDS),
                 "--stack-size", "65536", *subject.loader_flags, "image", folder=folder)
    if result.returncode != 0:
        return f"exits with {result.returncode}: {result.stderr[:500]}"
    for got, wanted in zip(sorted(result.stdout.splitlines()) + [""],
                           sorted(subject.expected.splitlines()) + [""]):
        if got != wanted:
            return f"prints '{got}' instead of '{wanted}'"
    return ""


def check(seed: int, make: Maker, options: argparse.Namespace) -> str:
    with tempfile.TemporaryDirectory() as name:
        subject = make(seed, Path(name))
        if subject is None:
            return "skipped"
        verdict = "matched"
        for turn, arch in enumerate(options.arch.split(","), seed):
            for level in options.levels.split(",") if options.levels else [LEVELS[turn % 6]]:
                problem = difference(subject, options.build.resolve() / "bin", arch, level,
                                     Path(name))
                if problem:
                    print(f"seed {seed}, {arch}, -O{level}: {problem}", flush=True)
                    verdict = "differed"
        return verdict


def parser_for(description: Optional[str]) -> argparse.ArgumentParser:
    def positive(text: str) -> int:
        if int(text) < 1:
            raise argparse.ArgumentTypeError("must be at least 1")
        return int(text)

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--arch", default="sm_75,gfx942,gfx1100", help="a list, with commas")
    parser.add_argument("--levels", help="of optimisation; a list, with commas. By default each "
                        "build takes the next of " + ",".join(LEVELS))
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--count", type=positive, default=300,
                        help="how many programs to compare; skipped ones do not count")
    parser.add_argument("--jobs", type=positive, default=1)
    return parser


def compare_programs(make: Maker, options: argparse.Namespace) -> int:
    """Returns the exit status."""
    tally: Counter[str] = Counter()
    seed = options.first_seed
    with ThreadPoolExecutor(options.jobs) as pool:
        while (left := options.count - tally["matched"] - tally["differed"]) > 0:
            if tally["skipped"] > options.count + 20:
                sys.exit("too few programs run natively")
            tally.update(pool.map(lambda each: check(each, make, options),
                                  range(seed, seed + left)))
            seed += left
    print(f"seeds {options.first_seed} to {seed - 1}: {tally['matched']} matched, "
          f"{tally['differed']} differed, {tally['skipped']} passed over")
    return 1 if tally["differed"] else 0
