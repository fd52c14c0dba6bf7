"""`cost.py BUILD plain|covered` times each device test on the simulator, and compares the two."""
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path


def cpu_seconds(case: Path, settings: dict[str, str]) -> float | None:
    """Nothing for a test that does not give its result."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = subprocess.run(["sh", Path(__file__).parent.parent / "run_case.sh", case, "--once"],
                            env=os.environ | {"GRIDTEST_CHECK": ""} | settings,
                            capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    spent = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return spent if result.returncode == 0 else None


def main() -> None:
    build, kind = Path(sys.argv[1]), sys.argv[2]
    with tempfile.TemporaryDirectory() as folder:
        settings = {"GRIDTEST_COVERAGE": folder, "GRIDTEST_COVERAGE_ADD": "1"}
        times = {case: cpu_seconds(build / case, settings if kind == "covered" else {})
                 for case in (build / "cases/list").read_text().split()}
    (build / f"cost-{kind}.json").write_text(json.dumps(times))
    if kind != "covered":
        return
    plain: dict[str, float] = json.loads((build / "cost-plain.json").read_text())
    pairs = {case: (plain[case], time) for case, time in times.items() if time and plain.get(case)}
    for arch in sorted({Path(case).parent.name for case in pairs}):
        own = {Path(case).stem: pair for case, pair in pairs.items() if f"/{arch}/" in case}
        before, after = (sum(pair[side] for pair in own.values()) for side in (0, 1))
        worst = max(own, key=lambda name: own[name][1] / own[name][0])
        print(f"{arch}: {after / before:.2f}x over {len(own)} tests, from {before:.1f} s; "
              f"the worst is {worst} at {own[worst][1] / own[worst][0]:.1f}x")
    print("Left out, since they failed:", ", ".join(sorted(set(times) - set(pairs))) or "none")


if __name__ == "__main__":
    main()
