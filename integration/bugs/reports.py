"""Reads what a loader found."""
import json
from pathlib import Path
from typing import Any, Sequence


def failures(tools: Any, arch: str, image: str | Path, *arguments: str,
             flags: Sequence[object] = ()) -> dict[str, list[str]]:
    """Maps each test's name to its failures, read from the JSON report."""
    report = tools.folder / "report.json"
    tools.load(arch, image, f"--gtest_output=json:{report}", *arguments, flags=flags, timeout=300)
    return {test["name"]: [entry["failure"] for entry in test.get("failures", [])]
            for suite in json.loads(report.read_text())["testsuites"]
            for test in suite["testsuite"]}
