#!/usr/bin/python3
"""Checks that random C programs print on the simulator what their native builds print."""
import subprocess
import sys
from pathlib import Path
from typing import Optional

from harness import Subject, compare_programs, parser_for, run

# csmith puts no bound on a program's loops, so one that is slow natively is passed over.
NATIVE_SECONDS = 1
# At its default size, one program can take a GPU back end minutes to compile.
SMALL = ["--max-funcs", "4", "--max-block-depth", "3", "--max-expr-complexity", "6",
         "--max-array-dim", "2", "--max-array-len-per-dim", "4"]
FLAGS = ["-w", "-std=gnu17", "-I/usr/include/csmith"]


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


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--small", action="store_true", help="programs of about a tenth the size")
    parser.add_argument("--plain-back-end", action="store_true",
                        help="AMD's -O0 back end, which `gridtest cc` avoids; for --levels 0")
    options = parser.parse_args()
    words = [*FLAGS, "test.c", *(["-Wl,--lto-CGO0"] if options.plain_back_end else [])]

    def make(seed: int, folder: Path) -> Optional[Subject]:
        expected = native_output(seed, options.small, folder)
        return None if expected is None else Subject(words, expected)

    return compare_programs(make, options)


if __name__ == "__main__":
    sys.exit(main())
