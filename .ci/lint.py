"""Runs every linter on the project's files, or on those that are named."""
import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMPILED = {".c", ".cpp", ".cu", ".hip"}
NEED_A_TOOLKIT = ("vendors", "cuda_programs", "hip_programs", "offload")
Command = list[str]


def project_files() -> list[Path]:
    listing = subprocess.run(["git", "ls-files", "-z", "--cached", "--others",
                              "--exclude-standard"], cwd=ROOT, check=True, capture_output=True)
    paths = [ROOT / os.fsdecode(name) for name in listing.stdout.split(b"\0") if name]
    return [path for path in paths if path.is_file()]


def is_cpp(path: Path) -> bool:
    """Standard headers, such as <ostream>, have no suffix."""
    return path.suffix in COMPILED | {".h"} or (
        not path.suffix and not path.name.startswith(".") and path.read_bytes().startswith(b"//"))


def is_shell(path: Path) -> bool:
    return bool(re.match(rb"#!.*\b(ba)?sh\b", path.read_bytes()[:80]))


def sources_of(unit: Path) -> set[Path]:
    """A unity build compiles one file that includes several."""
    if unit.parent.name != "Unity":
        return {unit}
    return {Path(name) for name in re.findall(r'#include "(.*)"', unit.read_text())}


def tidy_commands(build: Path, files: list[Path]) -> tuple[list[Command], set[Path]]:
    """A command for each unit that compiles one of `files`, and the files that none compiles."""
    commands = []
    unseen = {path for path in files if path.suffix in COMPILED}
    wanted = set(unseen)
    for folder in (build, build / "device"):
        entries = json.loads((folder / "compile_commands.json").read_text())
        for unit in sorted({Path(entry["file"]) for entry in entries}):
            sources = sources_of(unit)
            if sources & wanted:
                unseen -= sources
                unity = ["--checks=-bugprone-suspicious-include"] if unit not in sources else []
                commands.append(["clang-tidy-22", "--quiet", "-p", str(folder), *unity, str(unit)])
    return commands, unseen


def with_files(command: Command, files: list[Path]) -> list[Command]:
    return [command + [str(path) for path in files]] if files else []


def run(command: Command) -> bool:
    result = subprocess.run(command, cwd=ROOT, text=True, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT)
    if result.returncode != 0:
        print(result.stdout, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", action="store_true", help="apply clang-format and stop")
    parser.add_argument("build", type=Path)
    parser.add_argument("files", type=Path, nargs="*", help="files or folders")
    arguments = parser.parse_args()
    named = [path.resolve() for path in arguments.files] or [ROOT]
    files = [path for path in project_files() if any(path.is_relative_to(one) for one in named)]
    if not files:
        parser.error("none of the project's files was named")
    cpp = [path for path in files if is_cpp(path)]
    if arguments.format:
        return 0 if all(map(run, with_files(["clang-format-22", "-i"], cpp))) else 1

    python = [path for path in files if path.suffix == ".py"]
    typed = [path for path in python if not path.name.startswith(("test_", "conftest"))]
    build = arguments.build.resolve()
    commands, unseen = tidy_commands(build, cpp)
    commands += with_files(["clang-format-22", "--dry-run", "-Werror"], cpp)
    commands += with_files(["shellcheck", "--external-sources"],
                           [path for path in files if is_shell(path)])
    commands += with_files([sys.executable, "-m", "flake8"], python)
    commands += with_files([sys.executable, "-m", "mypy", "--strict", "--scripts-are-modules",
                            f"--cache-dir={build / 'mypy'}"], typed)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(run, commands)).count(False)

    # Without a vendor's toolkit, the sources that need it are not part of the build.
    unseen = {path for path in unseen if path.parent.name not in NEED_A_TOOLKIT and
              not re.search(r"<cub/|<cute/|<cuda\.h>", path.read_text())}
    for path in sorted(unseen):
        print(f"{path.relative_to(ROOT)}: no target compiles it, so clang-tidy cannot check it")
    print(f"lint: {len(files)} files, {len(commands)} commands, {failures + len(unseen)} failed")
    return 1 if failures or unseen else 0


if __name__ == "__main__":
    sys.exit(main())
