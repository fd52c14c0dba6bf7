"""Compiles each public header of the CUDA toolkit's libraries in a test file.

A header must compile unless docs/vendors.md lists it, and one that is listed must not.
"""
import argparse
import fnmatch
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MANUAL = Path(__file__).resolve().parents[2] / "docs/vendors.md"
LIBRARIES = ["cuda", "cub", "thrust", "cooperative_groups"]
SINGLE_HEADERS = ["cooperative_groups.h", "mma.h", "curand_kernel.h"]
PRIVATE = re.compile(r"(^|/)(__|(details?|internal|agent|dispatch|specializations|cmake)/)")
TEST = "#include <gtest/gtest.h>\nTEST(Header, Compiles) { EXPECT_EQ(threadIdx.x, 0U); }\n"


def public_headers(toolkit: Path) -> list[str]:
    roots = [folder for include in (toolkit / "include", *toolkit.glob("targets/*/include"))
             for folder in (include, include / "cccl")]
    found = {str(path.relative_to(root)) for root in roots for library in LIBRARIES
             for path in (root / library).rglob("*")
             if path.is_file() and path.suffix in ("", ".h", ".cuh")}
    if not found:
        sys.exit(f"sweep: there are no headers of {', '.join(LIBRARIES)} in {toolkit}")
    return sorted(name for name in found if not PRIVATE.search(name)) + SINGLE_HEADERS


def listed_patterns() -> list[str]:
    section = MANUAL.read_text().split("### Headers that do not compile")[1].split("\n#")[0]
    cells = [line.split("|")[1] for line in section.splitlines() if line.startswith("|")]
    return re.findall(r"`<(.*?)>`", " ".join(cells))


def first_error(command: list[str], headers: list[str]) -> str:
    text = "".join(f"#include <{name}>\n" for name in headers) + TEST
    result = subprocess.run(command, input=text, text=True, capture_output=True)
    errors = re.findall(r".*error.*", result.stderr) or [f"status {result.returncode}"]
    return str(errors[0]) if result.returncode else ""


def failures(command: list[str], headers: list[str]) -> dict[str, str]:
    """Halves a group that fails until the headers at fault stand alone."""
    error = first_error(command, headers)
    if not error:
        return {}
    middle = len(headers) // 2
    parts = failures(command, headers[:middle]) | failures(command, headers[middle:]) \
        if middle else {}
    return parts or {" with ".join(headers): error}


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev headers", description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--cuda-path", type=Path,
                        default=Path(os.environ.get("CUDA_PATH") or "/usr/local/cuda"))
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--alone", action="store_true",
                        help="a file for each header, and not for each folder")
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as 'cub/warp/*'")
    arguments = parser.parse_args()
    command = [str(arguments.build / "bin/gridtest"), "cc", "--arch", arguments.arch,
               f"--cuda-path={arguments.cuda_path}", "-fsyntax-only", "-x", "cuda", "-"]

    def among(name: str, patterns: list[str]) -> bool:
        return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)

    headers = [name for name in public_headers(arguments.cuda_path)
               if among(name, arguments.patterns)]
    if not headers:
        parser.error("no public header matches")
    patterns = listed_patterns()
    listed = {name for name in headers if among(name, patterns)}
    groups: dict[str, list[str]] = {}
    for name in headers:
        is_alone = arguments.alone or name in listed
        groups.setdefault(name if is_alone else os.path.dirname(name) + "/", []).append(name)

    failed: dict[str, str] = {}
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for found in pool.map(lambda group: failures(command, group), groups.values()):
            failed |= found
            for name in found.keys() - listed:
                print(f"{name}: {found[name]}", flush=True)
    for name in sorted(listed - failed.keys()):
        print(f"{name}: it compiles, but the manual lists it")
    print(f"{len(headers)} headers, {len(failed)} do not compile, {len(listed)} are listed")
    return 0 if failed.keys() == listed else 1


if __name__ == "__main__":
    sys.exit(main())
