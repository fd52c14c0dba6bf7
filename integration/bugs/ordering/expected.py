"""What the checkers must say of each pair in this folder."""
import re
from pathlib import Path

LINES = (Path(__file__).parent / "patterns.h").read_text().splitlines()
FUNCTIONS = {"Message": "pass_message", "Lock": "count_under_lock", "LastSums": "sum_in_last",
             "LookBack": "scan_looking_back"}
NARROW = " is for its block only"
SENTENCES = {"NoRelease": ("There is no release fence before line {}.", "RELEASES"),
             "NoAcquire": ("There is no acquire fence after line {}.", "ACQUIRES"),
             "NarrowRelease": ("The release fence before line {}" + NARROW, "RELEASES"),
             "NarrowAcquire": ("The acquire fence after line {}" + NARROW, "ACQUIRES"),
             "NarrowAtomics": ("The atomic at line {}" + NARROW, "RELEASES")}


def marked(function: str, mark: str) -> list[int]:
    """The numbers of a pattern's lines that have the mark."""
    first = next(at for at, line in enumerate(LINES) if f" {function}(" in line)
    return [at + 1 for at in range(first, LINES.index("}", first))
            if re.search(f"// .*{mark}", LINES[at])]


def is_explained(name: str, failures: list[str]) -> bool:
    """Whether one report is at the data, shows both sides, and names the mistake and its line."""
    _, pattern, _, mistake = name.split("_")
    sentence, mark = SENTENCES[mistake]
    data = "|".join(map(str, marked(FUNCTIONS[pattern], "DATA")))
    sides = (rf"patterns.h:({data})\b.*\nMissing fence: [^@]*\nIt must come after [^@]*"
             rf"patterns.h:({data})\b[^@]*\nOnly these lie between them:")
    return any(re.search(sides, failure) and sentence.format(line) in failure
               for failure in failures for line in marked(FUNCTIONS[pattern], mark))
