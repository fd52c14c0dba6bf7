"""The built programs, and copies of them with device code added."""
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

VENDORS_WORDS = "the vendor's driver was loaded"


def built(tools: Any, name: str) -> Path:
    return Path(tools.build, "integration/exec", name)


def execute(tools: Any, *words: object, **options: Any) -> Any:
    result = tools.run(tools.gridtest, "exec", *words, **options)
    assert VENDORS_WORDS not in result.stdout
    return result


def compile_c(tools: Any, name: str, text: str, *flags: object) -> Path:
    (tools.folder / f"{name}.c").write_text(text)
    result = tools.run("clang-22", f"{name}.c", "-o", name, *flags, "-ldl", "-lrt", "-pthread")
    assert result.returncode == 0, result.stderr
    return Path(tools.folder, name)


def with_sections(tools: Any, sections: dict[str, bytes], source: Path | None = None,
                  name: str = "program") -> Path:
    """A copy of the program that prints its device's name, or of `source`."""
    flags = []
    for index, (section, contents) in enumerate(sections.items()):
        (tools.folder / f"section{index}").write_bytes(contents)
        flags.append(f"--add-section={section}=section{index}")
    result = tools.run("llvm-objcopy-22", *flags, source or built(tools, "exec-actions"), name)
    assert result.returncode == 0, result.stderr
    return Path(tools.folder, name)


def fat_binary(ptx: Sequence[int] = (), cubins: Sequence[int] = ()) -> bytes:
    """With an entry of eight bytes for each of these capabilities."""
    entries = b"".join(
        struct.pack("<HHIQ12xI32x", kind, 0x101, 64, 8, capability) + b"// none\0"
        for kind, capabilities in [(1, ptx), (2, cubins)] for capability in capabilities)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def offload_bundle(tools: Any, targets: list[str], *flags: str, env: object = None) -> bytes:
    """As clang writes it."""
    (tools.folder / "code").write_bytes(bytes(range(256)) * 1024)
    names = ["host-x86_64-unknown-linux-gnu"]
    names += [f"hipv4-amdgcn-amd-amdhsa--{target}" for target in targets]
    result = tools.run("clang-offload-bundler-22", "-type=o", "-targets=" + ",".join(names),
                       *["-input=code"] * len(names), "-output=bundle", *flags, env=env)
    assert result.returncode == 0, result.stderr
    return Path(tools.folder, "bundle").read_bytes()
