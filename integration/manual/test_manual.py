"""The manual's examples run as shown, and its links, names and messages lead somewhere."""
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from manual_pages import (LANGUAGES, MARKS, anchors, apply_diff, joined_literals, links, prose,
                          quoted_messages, read_blocks, shows, unused_files)

SOURCE = Path(__file__).resolve().parents[2]
DOCS = SOURCE / "docs"
PAGES = [SOURCE / "README.md", *sorted(DOCS.glob("*.md"))]
PRODUCT = ["coverage", "kernels", "loader", "protocol", "runner", "shared_logic", "simulator",
           "startup", "test_framework", "toolchain", "cmake"]
# Their commands take minutes or a GPU, and their figures are measurements.
NOT_EXAMPLES = {"hardware.md", "performance.md", "refused-instructions.md"}
WITH_EXAMPLES = [page for page in PAGES if page.name not in NOT_EXAMPLES]


def needs_of(page):
    return sorted({block.marks.get("needs", "") for block in read_blocks(page) if block.is_run})


def search_path(tools, need):
    """The PATH for examples that need this compiler. Skips the test if it is absent."""
    folders = [tools.gridtest.parent, Path(sys.executable).parent, os.environ["PATH"]]
    if need:
        root = {"nvcc": tools.cuda_toolkit, "hipcc": os.environ.get("ROCM_PATH", "/opt/rocm")}[need]
        if not root or not Path(root, "bin", need).exists():
            pytest.skip(f"it needs {need}")
        folders.insert(0, Path(root, "bin"))
    return os.pathsep.join(map(str, folders))


def imitate_checkout(tools):
    """Links to what examples read, so that nothing is written in the real checkout."""
    for name, target in [("build/bin", tools.build / "bin"), ("build/lib", tools.build / "lib"),
                         ("integration", SOURCE / "integration"), ("kernels", SOURCE / "kernels")]:
        link = tools.folder / name
        link.parent.mkdir(exist_ok=True)
        if not link.exists():
            link.symlink_to(target)


def run_commands(tools, block, path):
    """Every command must succeed but the last, which must have the status that is marked."""
    if "in checkout" in block.marks:
        imitate_checkout(tools)
    *first, last = block.text.replace("\\\n", "").splitlines()
    script = "\n".join(["set -e", *first, "set +e", last, 'echo "status $?"'])
    result = tools.run("bash", "-c", script, stderr=subprocess.STDOUT, timeout=600,
                       env={"PATH": path, "CMAKE_PREFIX_PATH": tools.build, "CXX": "clang++-22"})
    assert result.stdout.endswith(f"status {block.marks.get('status', 0)}\n"), (
        f"{block.place}:\n{result.stdout}")
    return result.stdout.replace(f"{tools.folder}/", "")


@pytest.mark.parametrize("page, need", [
    pytest.param(page, need, id=f"{page.stem}-{need}".strip("-"))
    for page in WITH_EXAMPLES for need in needs_of(page)])
def test_examples_run_as_shown(tools, page, need):
    path = search_path(tools, need)
    output = None
    wrong = []
    for block in read_blocks(page):
        if block.file:
            (tools.folder / block.file).parent.mkdir(parents=True, exist_ok=True)
            (tools.folder / block.file).write_text(block.text)
        elif block.language == "diff":
            apply_diff(block.text, tools.folder)
        elif block.language == "sh":
            is_ours = block.is_run and block.marks.get("needs", "") == need
            output = run_commands(tools, block, path) if is_ours else None
        elif block.language == "output" and output is not None and not shows(block.text, output):
            wrong.append(f"{block.place} is not what was printed:\n{output}")
    if wrong:
        pytest.fail("\n".join(wrong), pytrace=False)


def unchecked_blocks(page):
    """Yields a complaint for each block that could go out of date unnoticed."""
    blocks = read_blocks(page)
    if "```" in prose(page) or "<!--" in re.sub(r"`[^`\n]*`", "", prose(page)):
        yield f"{page.name}: a block is indented, or a mark is not directly above its block"
    for block in unused_files(blocks):
        yield f"{block.place}: no command that is run uses {block.file}"
    after_commands = False
    for block in blocks:
        if block.language not in LANGUAGES or not set(block.marks) <= MARKS:
            yield f"{block.place}: unknown language or mark"
        elif "from" in block.marks:
            if block.text.strip() not in (SOURCE / block.marks["from"]).read_text():
                yield f"{block.place}: this is not in {block.marks['from']}"
        elif block.language in ("cpp", "cmake") and not (block.file or "fragment" in block.marks):
            yield f"{block.place}: name the file and run it, or mark the block as a fragment"
        elif block.language == "output" and not after_commands:
            yield f"{block.place}: no command that is run comes before this output"
        elif block.marks.get("not run") == "":
            yield f"{block.place}: say why it is not run"
        after_commands = block.is_run or (after_commands and block.language == "output")


def test_every_example_is_run_or_marked():
    assert not [complaint for page in WITH_EXAMPLES for complaint in unchecked_blocks(page)]


@pytest.mark.parametrize("text, complaint", [
    ("```cpp\nint x;\n```\n", "mark the block as a fragment"),
    ("```c++\nint x;\n```\n", "unknown language"),
    ("```cpp\n// a.cpp\n```\n```sh\ncat data.cpp\n```\n", "uses a.cpp"),
    ("```sh\ncat a.cpp\n```\n```cpp\n// a.cpp\n```\n", "uses a.cpp"),
    ("```cpp\n// a.cpp\n```\n<!-- not run: slow -->\n```sh\ncat a.cpp\n```\n", "uses a.cpp"),
    ("```output\nok\n```\n", "before this output"),
    ("<!-- from: LICENSE -->\n```cpp\nint x;\n```\n", "not in LICENSE"),
    ("- item\n  ```cpp\n  int x;\n  ```\n", "indented"),
])
def test_an_unchecked_example_is_noticed(tmp_path, text, complaint):
    (tmp_path / "page.md").write_text(text)
    assert complaint in "".join(unchecked_blocks(tmp_path / "page.md"))


def test_output_must_match_by_whole_lines():
    output = "one\ntwo (3 ms)\nthree\n"
    assert shows("one\ntwo (... ms)\n", output) and shows("one\n...\nthree\n", output)
    assert not any(shows(wrong, output) for wrong in ("two\n", "ne\n", "one\nthree\n"))


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for link in links(page):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken


def test_the_readme_lists_every_page():
    assert not {f"docs/{page.name}" for page in PAGES[1:]} - set(links(PAGES[0]))


@pytest.fixture(scope="module")
def product_text():
    files = [file for folder in PRODUCT for file in (SOURCE / folder).rglob("*")
             if file.is_file() and "tests" not in file.relative_to(SOURCE).parts]
    return "\n".join(joined_literals(file.read_text(errors="replace")) for file in files)


def test_troubleshooting_quotes_real_messages(product_text):
    messages = quoted_messages(DOCS / "troubleshooting.md")
    code = re.sub(r"^\s*//.*", "", product_text, flags=re.M)
    assert len(messages) > 30
    assert not [message for message in messages
                if not all(part.strip() in code for part in message.split("..."))]


def test_contributing_names_real_files_and_functions(product_text):
    quoted = re.findall(r"`([^`\n]+)`", prose(DOCS / "contributing.md").split("## Change the")[0])
    paths = [name for name in quoted if re.fullmatch(r"\w+(/[\w.-]+)+", name)]
    functions = [name.removesuffix("()") for name in quoted if name.endswith("()")]
    assert len(paths) > 20 and len(functions) > 20
    assert not [path for path in paths if not (SOURCE / path).exists()]
    assert not [name for name in functions if not re.search(rf"\b{name}\b", product_text)]
