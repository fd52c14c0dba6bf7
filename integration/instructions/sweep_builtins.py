"""Calls each of clang's GPU builtins, and lists the instructions that the simulator refuses.

Fails unless that is the list in the manual, which --write replaces."""
import argparse
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Iterator, NamedTuple

MANUAL = Path(__file__).resolve().parents[2] / "docs/refused-instructions.md"
TABLES = Path("/usr/lib/llvm-22/include/clang/Basic")
NVIDIA = ["sm_75", "sm_80", "sm_89", "sm_90a", "sm_100a", "sm_120a"]
AMD = ["gfx90a/64", "gfx942/64", "gfx950/64", "gfx1030/32", "gfx1030/64", "gfx1100/32",
       "gfx1100/64", "gfx1201/32", "gfx1201/64"]
BASIC = {"v": "void", "b": "_Bool", "c": "char", "s": "short", "i": "int", "h": "__fp16",
         "x": "_Float16", "y": "__bf16", "f": "float", "d": "double", "z": "unsigned long",
         "Qb": "__amdgpu_buffer_rsrc_t", "Qt": "__amdgpu_texture_t"}
PREFIXES = {"U": "unsigned ", "S": "signed ", "L": "long ", "W": "long ", "Z": "", "I": ""}
TYPE = re.compile(r"(?:[VE](\d+))?([IUSLWZ]*)(Q.|[a-z])((?:[CD]|\*\d*)*)")
# Each is tried for all of a builtin's constants at once, and for each constant by itself.
CONSTANTS = (0, 1, 4)
# The back end stops at its first failure, so a file is compiled once for each.
CALLS_IN_A_FILE = 100


class Call(NamedTuple):
    builtin: str
    body: str


def builtins(is_amd: bool) -> list[tuple[str, str]]:
    """The name and the signature of each, from clang's own table."""
    if is_amd:
        return re.findall(r'BUILTIN\((__builtin_amdgcn_\w+),\s*"([^"]*)"',
                          (TABLES / "BuiltinsAMDGPU.def").read_text())
    return re.findall(r"StrOffsets\{\d+ /\* (\w+) \*/, \d+ /\* (\S+) \*/",
                      (TABLES / "BuiltinsNVPTX.inc").read_text())


def spell(match: re.Match[str]) -> str:
    length, prefixes, letter, suffixes = match.groups()
    text = "".join(PREFIXES[prefix] for prefix in prefixes) + BASIC[letter]
    if length:
        text = f"__typeof__({text} __attribute__((ext_vector_type({length}))))"
    for space in re.findall(r"\*(\d*)", suffixes):
        text = f"__typeof__({text} __attribute__((address_space({space or 0}))) *)"
    return text


def bodies(name: str, signature: str) -> Iterator[str]:
    """Function bodies. The operands come from memory, so that nothing is folded."""
    result, *parameters = TYPE.finditer(signature)
    constant = [index for index, each in enumerate(parameters) if "I" in each[2]]
    choices = [{index: value * (chosen in (index, None)) for index in constant}
               for chosen in [None, *constant] for value in CONSTANTS]
    # Some need constants that their signatures do not show.
    integers = [index for index, each in enumerate(parameters) if re.fullmatch("I?[ib]", each[0])]
    choices += [{index: int(index == chosen) for index in integers} for chosen in integers[:1]]
    for values in {str(choice): choice for choice in choices}.values():
        arguments = [str(values[index]) if index in values else
                     '"agent"' if each[0] == "cC*" else
                     "5" if "cC*" in signature and each[0] == "Ui" else
                     f"*({spell(each)} *)(p + {256 * index})"
                     for index, each in enumerate(parameters)]
        call = f"{name}({', '.join(arguments)});"
        yield call if result[0] == "v" else f"*({spell(result)} *)p = {call}"


def compile_what_compiles(flags: list[str], calls: dict[int, Call], output: Path) -> bool:
    """Drops the calls that clang cannot compile for this processor. Returns whether any is left."""
    source = output.with_suffix(".c")
    while True:
        source.write_text("".join(f"#if __has_builtin({name})\n#line {number}\n"
                                  f"KERNEL void f{number}(char *p) {{ {body} }}\n#endif\n"
                                  for number, (name, body) in calls.items()))
        result = subprocess.run(["clang-22", *flags, "-O1", "-w", "-nogpulib", "-ferror-limit=0",
                                 "-Wno-incompatible-pointer-types", "-fno-crash-diagnostics",
                                 str(source), "-o", str(output)],
                                capture_output=True, text=True,
                                env=os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"})
        if result.returncode == 0:
            return bool(calls)
        blamed = re.findall(r"\.c:(\d+):\d+: error|function:? '?@?f(\d+)", result.stderr)
        numbers = {int(line or function) for line, function in blamed} & set(calls)
        if not numbers and len(calls) > 1:
            numbers = {number for number, call in calls.items()
                       if not compile_what_compiles(flags, {number: call}, output)}
        if not calls or (not numbers and len(calls) > 1):
            sys.exit(f"builtins: clang {' '.join(flags)} failed:\n{result.stderr[-2000:]}")
        for number in numbers or list(calls):
            del calls[number]


def refused_among(build: Path, target: str, calls: dict[int, Call], output: Path) -> set[str]:
    processor, _, lanes = target.partition("/")
    if lanes:
        width = "-mwavefrontsize64" if lanes == "64" else "-mno-wavefrontsize64"
        compile_what_compiles(["--target=amdgcn-amd-amdhsa", f"-mcpu={processor}", width, "-c",
                               "-DKERNEL=__attribute__((amdgpu_kernel))"], calls, output)
        subprocess.run(["llvm-objcopy-22", "--dump-section", f".text={output}.text", output],
                       check=True)
        output = output.with_suffix(".text")
    else:
        compile_what_compiles(["--target=nvptx64-nvidia-cuda", f"-march={processor}",
                               "--cuda-feature=+ptx88", "-S", "-DKERNEL="], calls, output)
    listed = subprocess.run([str(build / "bin/list-refusals"), *target.split("/")], check=True,
                            input=output.read_bytes(), stdout=subprocess.PIPE).stdout.decode()
    found = set()
    for reason, text in (line.split("\t") for line in listed.splitlines()):
        if lanes:
            mnemonic = re.sub(r"_e32|_e64", "", text.split()[0])
            if reason != "a broadcast that is not defined":
                found.add(mnemonic if reason == "the instruction" else f"{mnemonic}*")
        else:
            register = re.search(r"read_ptx_sreg_(\w+)", calls[int(reason[1:])].builtin)
            found.add(f"%{register[1]}" if register else re.sub(r"\.sync.*\.", "….", text))
    return found


def refusals(build: Path, target: str) -> tuple[set[str], set[str]]:
    """The refused instructions, and the builtins that clang offers here but cannot compile."""
    is_amd = target in AMD
    calls = list(enumerate((Call(name, body) for name, signature in builtins(is_amd)
                            for body in bodies(name, signature)), 1))
    found: set[str] = set()
    kept: set[str] = set()
    with tempfile.TemporaryDirectory() as folder:
        for first in range(0, len(calls), CALLS_IN_A_FILE):
            some = dict(calls[first:first + CALLS_IN_A_FILE])
            found |= refused_among(build, target, some, Path(folder) / "code")
            kept |= {call.builtin for call in some.values()}
    return found, {call.builtin for _, call in calls} - kept


def section(title: str, found: dict[str, set[str]]) -> str:
    processors = defaultdict(list)
    for name in sorted(set().union(*found.values())):
        where = [target.split("/")[0] for target in found if name in found[target]]
        processors[", ".join(dict.fromkeys(where))].append(f"`{name}`")
    items = [textwrap.fill(f"- **{where}:** {', '.join(names)}", 100, subsequent_indent="  ")
             for where, names in sorted(processors.items())]
    return f"## {title}\n\n" + "\n".join(items) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    found: dict[str, set[str]] = {}
    with ThreadPoolExecutor(2) as pool:
        results = pool.map(lambda target: refusals(arguments.build, target), NVIDIA + AMD)
        for target, (names, failed) in zip(NVIDIA + AMD, results):
            found[target] = names
            print(f"{target}: {len(names)} refused instructions. Clang compiles no call of:",
                  *sorted(name.removeprefix("__builtin_amdgcn_") for name in failed), flush=True)
    manual = MANUAL.read_text()
    wanted = (manual.split("## NVIDIA")[0] + section("NVIDIA", {key: found[key] for key in NVIDIA})
              + "\n" + section("AMD", {key: found[key] for key in AMD}))
    if arguments.write:
        MANUAL.write_text(wanted)
    elif wanted != manual:
        print(f"builtins: {MANUAL.name} is out of date; run ./dev builtins --write")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
