"""Reads the manual's pages: their code blocks, links and headings.

docs/contributing.md says, under "Change the manual", how examples are written and marked.
"""
import re
from dataclasses import dataclass
from pathlib import Path

FENCED = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\S*)\n(.*?)^```$", re.M | re.S)
FILE_NAME = re.compile(r"(?://|#) ([\w/-]+\.\w+)\n")
MARKS = {"file", "fragment", "from", "in checkout", "needs", "not run", "status"}
LANGUAGES = {"cmake", "cpp", "diff", "ini", "json", "output", "sh", "text", "yaml"}


@dataclass
class Block:
    place: str
    language: str
    text: str
    marks: dict[str, str]

    @property
    def file(self) -> str | None:
        """The name under which the reader is to save the block."""
        if self.language in ("sh", "output", "diff"):
            return None
        named = FILE_NAME.match(self.text)
        return named[1] if named else self.marks.get("file")

    @property
    def is_run(self) -> bool:
        return self.language == "sh" and "not run" not in self.marks


def read_blocks(page: Path) -> list[Block]:
    text = page.read_text()
    blocks = []
    for found in FENCED.finditer(text):
        line = text.count("\n", 0, found.start(2)) + 1
        marks = [mark.partition(": ") for mark in found[1].split("; ")] if found[1] else []
        blocks.append(Block(f"{page.name}:{line}", found[2], found[3],
                            {name: value for name, _, value in marks}))
    return blocks


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def unused_files(blocks: list[Block]) -> list[Block]:
    """The files that no later command names, either itself or through another file."""
    unused = []
    users = ""
    for index in reversed(range(len(blocks))):
        if blocks[index].is_run:
            users += re.sub(r"\bcmake\b", "CMakeLists.txt", blocks[index].text)
        elif blocks[index].file:
            unused.append((blocks[index], users))
    while used := [block for block, later in unused if is_named(block, later)]:
        more = "".join(block.text for block in used)
        unused = [(block, later and later + more) for block, later in unused if block not in used]
    return [block for block, _ in unused]


def is_named(block: Block, text: str) -> bool:
    """A file counts as named if its folder is."""
    return any(re.search(rf"(?<![\w.]){re.escape(part)}(?![\w.])", text)
               for part in Path(block.file or "").parts)


def apply_diff(diff: str, folder: Path) -> None:
    """The first line is `--- FILE`. What the rest replaces must be in that file exactly once."""
    head, *lines = diff.splitlines(keepends=True)
    file = folder / head.removeprefix("--- ").strip()
    old, new = ("".join(line[1:] or "\n" for line in lines if line[0] != other) for other in "+-")
    text = file.read_text()
    if not old:
        file.write_text(text + new)
    elif text.count(old) == 1:
        file.write_text(text.replace(old, new))
    else:
        raise ValueError(f"{file.name} does not have this exactly once:\n{old}")


def shows(excerpt: str, output: str) -> bool:
    """Whether the output has these lines in a row. `...` is any text, or alone any lines."""
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r" *\n"
        for line in excerpt.splitlines())
    return bool(re.search("^" + pattern, output + "\n", re.M))


def links(page: Path) -> list[str]:
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [target for target in targets if "://" not in target]


def anchors(page: Path) -> set[str]:
    """As GitHub and GitLab name the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def quoted_messages(page: Path) -> list[str]:
    """The code in the first column of the page's tables."""
    cells = re.findall(r"^\| (.*?) \|", prose(page), re.M)
    return [message for cell in cells for message in re.findall(r"`(.*?)`", cell)]


def joined_literals(source: str) -> str:
    """Joins the string literals that a line break has split."""
    return re.sub(r'"\s*\\?\n\s*"', "", source)
