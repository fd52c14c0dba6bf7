""".npy files as NumPy writes them, on the host and the device, and descriptions as people do."""
import io
import json
import os
import struct

import numpy as np
import pytest

TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]


def saved(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text.encode() + data


def compare(tools, actual, expected, *flags):
    for name, content in ("actual.npy", actual), ("expected.npy", expected):
        (tools.folder / name).write_bytes(content if isinstance(content, bytes) else saved(content))
    return tools.run(tools.gridtest, "cases", "compare", *flags, "actual.npy", "expected.npy")


@pytest.mark.parametrize("kind", TYPES)
def test_every_layout_holds_the_same_elements(tools, kind):
    plain = (np.arange(24) * 5 % 7).reshape(2, 3, 4).astype(kind)
    swapped = plain.astype(plain.dtype.newbyteorder(">"))
    for form in (saved(plain, (2, 0)), saved(swapped, (3, 0)), saved(np.asfortranarray(plain)),
                 saved(np.asfortranarray(swapped), (2, 0))):
        assert compare(tools, form, plain).returncode == 0
    changed = swapped.copy(order="F")
    changed[1, 0, 2] = 1
    result = compare(tools, changed, plain)
    assert result.returncode == 1
    assert result.stdout == (f"actual.npy is {plain.dtype.name}[2,3,4], and 1 of 24 elements "
                             "differs:\n  first [1,0,2]: 1, expected 0\n"
                             "  worst [1,0,2]: 1, expected 0\n")


@pytest.mark.parametrize("shape, text", [((), "[]"), ((0,), "[0]"), ((3, 0, 2), "[3,0,2]")])
def test_scalars_and_empty_arrays(tools, shape, text):
    array = np.ones(shape, "f2")
    assert f"is float16{text}, and agrees" in compare(tools, array, array).stdout
    result = compare(tools, array, np.ones(1, "f2"))
    assert result.returncode == 1 and "but float16[1] is expected" in result.stdout


def test_headers_of_other_writers(tools):
    other = with_header('{"shape":(2L,),"fortran_order":False,"descr":"=i2"}', b"\1\0\2\0")
    assert compare(tools, other, np.array([1, 2], "i2")).returncode == 0
    assert compare(tools, np.array([2], "u1").view("?"), np.array([True])).returncode == 0


@pytest.mark.parametrize("actual, expected, kind, flags, status", [
    (1 + 2**-9, 1, "f2", ["--ulps", "2"], 0),
    (1 + 2**-9, 1, "f2", ["--ulps", "1"], 1),
    (2**-24, -2**-24, "f2", ["--ulps=2"], 0),
    (2**-24, 0, "f2", ["--absolute", "5.9e-8"], 1),
    (2**-24, 0, "f2", ["--absolute", "6e-8"], 0),
    (-101, -100, "f8", ["--relative", "0.0101"], 0),
    (-101, -100, "f8", ["--relative", "0.00995"], 1),
    (-0.0, 0.0, "f4", [], 0),
    (-np.nan, np.nan, "f4", [], 0),
    (np.nan, 1, "f4", ["--absolute", "1e300"], 1),
    (np.inf, 65504, "f2", ["--ulps", "9"], 1),
    (np.inf, -np.inf, "f8", ["--relative", "9"], 1),
    (2**62 + 1, 2**62, "i8", ["--absolute", "9"], 1),
    (1, 1, "f4", ["--ulps", "-1"], 125),
    (1, 1, "f4", ["--absolute", "inf"], 125),
])
def test_tolerances(tools, actual, expected, kind, flags, status):
    arrays = np.array(actual, kind), np.array(expected, kind)
    assert compare(tools, *arrays, *flags).returncode == status


def test_the_first_and_the_worst(tools):
    actual, expected = np.array([[[0, -1], [-128, 5]], [[0, 1], [127, 6]]], "i1")
    result = compare(tools, actual, expected)
    assert "3 of 4 elements differ:\n  first [0,1]: -1, expected 1\n" in result.stdout
    assert "worst [1,0]: -128, expected 127\n" in result.stdout


def shaped(shape):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}")


GOOD = saved(np.arange(4, dtype="f4"))


@pytest.mark.parametrize("content, message", [
    (np.array([{}, 1], object), "holds Python objects"),
    (np.zeros(2, "i4,f4"), "structured array"),
    (np.zeros(2, "c8"), "element type"),
    (np.array(["text"]), "element type"),
    (np.zeros(2, "M8[s]"), "element type"),
    (np.zeros([1] * 9), "at most 8 axes"),
    (b"", "is empty"),
    (b"1,2,3\n", "not a .npy file"),
    (b"PK\3\4", ".npz archive"),
    (GOOD[:-1], "is truncated"),
    (GOOD[:40], "truncated inside its header"),
    (GOOD + GOOD, "after its last element"),
    (GOOD[:6] + b"\4" + GOOD[7:], "format version"),
    (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "header of over"),
    (shaped((10**30,)), "too large"),
    (shaped((2**32, 2**32)), "too large"),
    (shaped((0, 2**29, 2**29)), "too large"),
    (shaped((2**26,)), "is truncated"),
    (shaped((-1,)), "damaged header"),
    (with_header("{'descr': '<f4', 'shape': ()}"), "damaged header"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_refused_files(tools, content, message):
    result = compare(tools, content, GOOD)
    assert result.returncode == 125
    assert "actual.npy " in result.stderr and message in result.stderr


def test_a_pipe_is_not_waited_for(tools):
    os.mkfifo(tools.folder / "pipe")
    result = tools.run(tools.gridtest, "cases", "compare", "pipe", "pipe", timeout=20)
    assert "not a regular file" in result.stderr


def test_the_device_loads_what_numpy_saved(tools, arch):
    values = np.arange(24).reshape(2, 3, 4) - 5
    arrays = [values[0, :2, :3].astype("f4"), np.asfortranarray(values.astype(">f2")), values > 3,
              np.array(2.5, ">f8"), np.zeros((2, 0), "u2"), np.arange(2100, dtype="i8") ** 3]
    expected = ""
    for number, array in enumerate(arrays):
        (tools.folder / f"{number}.npy").write_bytes(saved(array, (number % 3 + 1, 0)))
        digest = 0
        for bits in array.astype(array.dtype.name).ravel().view(f"u{array.itemsize}"):
            digest = (digest * 31 + int(bits)) % 2**64
        expected += f"{number}.npy {array.dtype.name} {array.ndim} {array.size} {digest}\n"
    (tools.folder / "short.npy").write_bytes(GOOD[:-1])
    result = tools.load(arch, "tensors", "--gtest_filter=*File*", flags=["--check", "all"])
    assert expected + "[       OK ] Files.Print" in result.stdout
    assert "0.npy holds float32[2,3], not float32[3,2]" in result.stdout
    assert "short.npy is truncated" in result.stdout and " 2 FAILED TESTS" in result.stdout


DESCRIPTION = {"version": 1, "kernel": "clamp", "attributes": {"min": 0, "max": 2},
               "ifm_name": ["x"], "ifm_file": ["data/x.npy"], "ofm_name": ["y"],
               "ofm_file": ["y.npy"], "tolerance": {"ulps": 0}, "tags": ["größe"]}


def run_description(tools, content):
    (tools.folder / "case/data").mkdir(parents=True)
    np.save(tools.folder / "case/data/x.npy", np.array([-1.0, 1, 3]))
    np.save(tools.folder / "case/y.npy", np.array([0.0, 1, 2]))
    if isinstance(content, dict):
        content = json.dumps({**DESCRIPTION, **content}).encode()
    (tools.folder / "case/desc.json").write_bytes(content)
    return tools.run(tools.gridtest, "cases", "run", "--sut", "reference", "case", "--tag", "größe")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_marks_and_line_ends_change_nothing(tools, encoding, newline):
    text = json.dumps(DESCRIPTION, indent=2, ensure_ascii=False).replace("\n", newline)
    result = run_description(tools, text.encode(encoding))
    assert result.returncode == 0 and "Total: 1 passed" in result.stdout


@pytest.mark.parametrize("content, message", [
    ({"version": None}, "'version' must be given"),
    ({"version": 2, "novelty": 1}, "'version' is 2, which needs a later Gridtest"),
    ({"kernel": None}, "'kernel' is missing"),
    ({"kernel": 5}, "'kernel' must be a non-empty string"),
    ({"ifm_file": "x.npy"}, "'ifm_file' must be a list"),
    ({"ifm_file": ["lost.npy"]}, "'ifm_file': cannot read case/lost.npy"),
    ({"ifm_name": []}, "'ifm_name' has 0 items, but 'ifm_file' has 1"),
    ({"ofm_name": ["../y"]}, "'ofm_name' must have different names without '/'"),
    ({"ofm_name": [], "ofm_file": []}, "'ofm_file' must name an expected output"),
    ({"expected_failure": "false"}, "'expected_failure' must be true or false"),
    ({"expected_rule": "rank"}, "'expected_rule' needs 'expected_failure'"),
    ({"tolerence": {}}, "'tolerence' is not a field; did you mean 'tolerance'?"),
    ({"tolerance": 0.1}, "'tolerance' must be an object"),
    ({"tolerance": {"atol": 1}}, "'tolerance.atol' is not a field"),
    ({"tolerance": {"ulps": 1.5}}, "'tolerance.ulps' must be a whole number"),
    ({"tolerance": {"relative": -1}}, "'tolerance.relative' must be a finite number"),
    ({"grid": {"threads": [1, 0]}}, "'grid.threads' must be"),
    ({"attributes": {"min": "0", "max": 2}}, "'attributes.min' must be a number"),
    (b'{"version": 1, "kernel": "a", "kernel": "b"}', "'kernel' is given twice"),
    (b'{"version": 1, "kernel": "a", "attributes": {"n": [{"m": -1e999}]}}',
     "'attributes.n' must be within the range"),
    (b'{"version": 1,}', "not JSON"),
    (b'{"kernel": "\xe9"}', "not UTF-8"),
    (b"[" * 500_000, "nested more than"),
    (b"[]", "must be a JSON object"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_refused_descriptions(tools, content, message):
    result = run_description(tools, content)
    assert result.returncode == 125 and message in result.stdout
