"""Reads a tracefile."""
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Counts:
    lines: dict[int, int] = field(default_factory=dict)
    branches: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    functions: dict[str, int] = field(default_factory=dict)


def read(text: str) -> dict[str, Counts]:
    """By each file's name without its folder."""
    files = {}
    for row in text.splitlines():
        kind, _, rest = row.partition(":")
        values = rest.split(",")
        if kind == "SF":
            counts = files[Path(rest).name] = Counts()
        elif kind == "DA":
            counts.lines[int(values[0])] = int(values[1])
        elif kind == "BRDA":
            counts.branches[int(values[0])].append(int(values[3].replace("-", "0")))
        elif kind == "FNDA":
            counts.functions[values[1]] = int(values[0])
    return files
