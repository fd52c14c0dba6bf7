"""Generated cases: what they cover, that NumPy agrees with them, and that they catch bugs."""
import hashlib
import json
import re
import subprocess

import numpy as np
import pytest
from conftest import ARCHITECTURES, SOURCE, Tools

SOURCES = {"add": "add.cpp", "clamp": "clamp.cpp", "reduce_sum": "sums.cpp",
           "inclusive_scan": "sums.cpp", "matmul": "matmul.cpp", "batched_matmul": "matmul.cpp"}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    subprocess.run([Tools.gridtest, "cases", "generate", "--seed", "1", "-o", folder], check=True)
    return folder


def descriptions(folder):
    return {path.parent: json.loads(path.read_text()) for path in folder.glob("*/desc.json")}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.glob("*/*"))}


def test_the_bytes_depend_on_the_seed_alone(tools, cases):
    def generate(folder, *flags):
        assert tools.run(tools.gridtest, "cases", "generate", "-o", folder, *flags).returncode == 0
        return contents(tools.folder / folder)

    whole = contents(cases)
    part = generate("part", "--seed=1", "--filter", "clamp_*", "--filter", "*_random1")
    assert part.items() <= whole.items()
    assert {"clamp_int8_33/a.npy", "matmul_float16_random1/b.npy"} <= part.keys()
    assert "add_int8_33_33/a.npy" not in part
    other = generate("other", "--seed=2", "--filter", "clamp_int8_33")
    assert other["clamp_int8_33/a.npy"] != whole["clamp_int8_33/a.npy"]
    # Holds for every host and build. It changes only when the recipes or the formats do.
    digest = hashlib.sha256(b"".join(name.encode() + data for name, data in whole.items()))
    assert digest.hexdigest()[:16] == "e8c975047d4479e8"


def test_profiles_and_test_types(tools):
    for profile, kind in ("integer", "negative"), ("floating", "positive"):
        tools.run(tools.gridtest, "cases", "generate", "-o", profile, "--profile", profile,
                  "--test-type", kind, "--filter", "clamp*")
        made = descriptions(tools.folder / profile)
        assert {tuple(one["tags"][:2]) for one in made.values()} == {(kind, profile)}
        assert {one["expected_failure"] for one in made.values()} == {kind == "negative"}
    for flags in ["--filter=nothing"], ["--seed=-1"], ["--profile=real"], ["--test-type=all"]:
        result = tools.run(tools.gridtest, "cases", "generate", "-o", "none", *flags)
        assert result.returncode == 125 and flags[0].split("=")[0] in result.stderr


def test_every_stated_rule_is_broken(cases):
    def stated(path):
        return set(re.findall(r'return \{\s*"([a-z-]+)",', (SOURCE / path).read_text()))

    common = stated("kernels/built_in/numbers.h") | stated("kernels/tensors/registry.cpp")
    broken = {kernel: set() for kernel in SOURCES}
    for description in descriptions(cases).values():
        if description["expected_failure"]:
            broken[description["kernel"]].add(description["expected_rule"])
    assert set().union(*broken.values()) >= common
    for source in set(SOURCES.values()):
        together = set().union(*(broken[name] for name in SOURCES if SOURCES[name] == source))
        assert together - common == stated(f"kernels/built_in/{source}")


def load(path):
    """Floats are widened. A bfloat16 is the upper half of a float32."""
    array = np.load(path)
    if array.dtype.kind == "V":
        array = (array.view("<u2").astype("<u4") << np.uint32(16)).view("<f4")
    return array.astype(np.longdouble) if array.dtype.kind == "f" else array


def by_numpy(kernel, inputs, attributes):
    a = inputs[0]
    if kernel == "add":
        return a + inputs[1]
    if kernel == "clamp":
        return np.clip(a, attributes["min"], attributes["max"])
    if kernel == "reduce_sum":
        return a.sum(attributes["axis"], a.dtype, keepdims=attributes.get("keepdims", False))
    if kernel == "inclusive_scan":
        return a.cumsum(attributes["axis"], a.dtype)
    return a @ inputs[1]


# The bits of precision, and the exponent of the least normal number.
FORMATS = {"float16": (11, -14), "bfloat16": (8, -126), "float32": (24, -126),
           "float64": (53, -1022)}


def rounded(values, name):
    precision, least = FORMATS[name]
    step = np.ldexp(np.longdouble(1), np.maximum(np.frexp(values)[1], least + 1) - precision)
    result = np.rint(values / step) * step
    return np.where(abs(result) >= np.ldexp(np.longdouble(1), 2 - least), values * np.inf, result)


@np.errstate(all="ignore")
def test_numpy_agrees_with_the_reference(cases):
    checked = 0
    for folder, description in descriptions(cases).items():
        inputs = [load(folder / file) for file in description["ifm_file"]]
        if description["expected_failure"]:
            continue
        kernel, name = description["kernel"], description["tags"][2]
        expected = load(folder / "result.npy")
        actual = np.asarray(by_numpy(kernel, inputs, description["attributes"]))
        assert actual.shape == expected.shape, folder
        if name == "float64":
            # A long double has too few bits more to round these as the reference does.
            np.testing.assert_allclose(rounded(actual, name), expected, rtol=2**-52,
                                       atol=2**-56 if description["tolerance"] else 0,
                                       err_msg=str(folder))
        else:
            np.testing.assert_array_equal(rounded(actual, name) if name in FORMATS else actual,
                                          expected, str(folder))
        checked += 1
    assert checked >= 700


def test_they_pass_under_every_checker(tools, cases, arch):
    """Each architecture takes another ninth."""
    shard = f"{ARCHITECTURES.index(arch) % 9 + 1}/9"
    result = tools.run(tools.gridtest, "cases", "run", cases, "--arch", arch, "--check", "all",
                       "--shard", shard, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    assert int(re.search(r"Total: (\d+) passed\n", result.stdout)[1]) >= 80


BUGS = [
    ("add", "stride *= input[-back];", "stride *= extent;"),
    ("clamp", "value < low ? low :", "!(value >= low) ? low :"),
    ("reduce_sum", "sum_values<Sum>(sums, lines.chunks, 1)",
     "sum_values<Sum>(sums, lines.length / k_chunk + (lines.length < k_chunk), 1)"),
    ("inclusive_scan", "carry += sums.total;", "carry = sums.total;"),
    ("matmul", "right.offset += k_tile * right.pitch;", "right.offset += k_tile * left.pitch;"),
    ("batched_matmul", "b.rank == 3 ? k * n : 0", "0"),
]


@pytest.mark.parametrize("kernel, right, wrong", BUGS, ids=[bug[0] for bug in BUGS])
def test_a_planted_bug_is_caught(tools, cases, kernel, right, wrong):
    text = (SOURCE / "kernels/built_in" / SOURCES[kernel]).read_text()
    assert text.count(right) == 1
    (tools.folder / "planted.cpp").write_text(text.replace(right, wrong))
    result = tools.run(tools.gridtest, "cases", "run", cases, "--filter", f"{kernel}_float32_*",
                       "--arch", ARCHITECTURES[0], "--kernels", "planted.cpp", "-O1",
                       "-I", SOURCE / "kernels/built_in")
    assert result.returncode == 1, result.stdout + result.stderr
    assert re.search(r"Total: \d+ passed, \d+ failed\n", result.stdout)
    assert re.search(r"Output result is float32\[.*\], and \d+ of", result.stdout)
