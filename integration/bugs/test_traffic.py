"""A benchmark's counts for the 64 threads of traffic.cu, against the vendors' rules."""
import json


def test_counts_follow_the_rules(tools, arch):
    tools.load(arch, "traffic", "--benchmark_out=out.json").check_returncode()
    counts = {one["name"].split(".")[1]: one
              for one in json.loads((tools.folder / "out.json").read_text())["benchmarks"]}
    lanes = 64 if arch.startswith("gfx9") else 32
    warps, sector = 64 // lanes, 32 if arch.startswith("sm") else 128
    # Words are served 32 lanes at a time, pairs 16 and fours 8.
    conflicts = {"Broadcast": 0, "Row": 0, "EveryOther": 2, "Column": 2 * 31, "PaddedColumn": 0,
                 "RowOfPairs": 0, "RowOfFours": 0, "EveryOtherFour": 8}
    sectors = {"Coalesced": 256 // sector, "Shifted": 256 // sector + warps, "Scattered": 64}
    for expected, count, requests in ((conflicts, "bank_conflicts", "shared_requests"),
                                      (sectors, "global_sectors", "global_requests")):
        assert {name: counts[name][f"simulated_{count}"] for name in expected} == expected
        assert {counts[name][f"simulated_{requests}"] for name in expected} == {warps}
    assert counts["Row"]["simulated_active_lanes"] == lanes
    assert 0.2 < counts["Diverged"]["simulated_active_lanes"] / lanes < 0.3
