"""The same sources on the device and with host GoogleTest must give the same output."""
import json
import re
import xml.etree.ElementTree as ElementTree

import pytest

ADDITIONS = r"(?:\033\[0;33m)?(Note: Device = |^To repeat: ).*\n(?:\033\[m)?"
VARYING = [
    (r"\(\d+ ms", "(N ms"),
    (r"0x[0-9a-f]{6,}", "ADDRESS"),
    (r"\S*/(parity_\w+\.cpp)", r"\1"),
    (r" \(of type [^)]*\)", ""),  # Device code has no run-time type information.
    ("\u00c3\u00a9", "\u00e9"),  # GoogleTest's JSON takes each byte of UTF-8 for a character.
]
# Few enough to be quick, and without the messages that hold addresses.
SOME = "--gtest_filter=-Fails.*:Prints.*:Matchers.*:ADeathTest.*"


def plain(text):
    text = re.sub(ADDITIONS, "", text, flags=re.M)
    for pattern, replacement in VARYING:
        text = re.sub(pattern, replacement, text)
    return text


def xml_tree(element):
    fields = {key: plain(value) for key, value in element.attrib.items()
              if key not in ("time", "timestamp", "device")}
    timed = "time" in element.attrib and "timestamp" in element.attrib
    return (element.tag, fields, timed, plain((element.text or "").strip()),
            [xml_tree(child) for child in element])


def json_tree(value):
    if isinstance(value, dict):
        return {key: key in ("time", "timestamp") or json_tree(member)
                for key, member in value.items() if key != "device"}
    if isinstance(value, list):
        return [json_tree(member) for member in value]
    return plain(value) if isinstance(value, str) else value


READERS = {
    "xml": lambda path: xml_tree(ElementTree.parse(path).getroot()),
    "json": lambda path: json_tree(json.loads(path.read_text())),
}


def compare(tools, arch, *arguments, env=None, report=None):
    """Returns the device's run, once its status, stdout and report have matched the host's."""
    def flags(side):
        return [*arguments, *([f"--gtest_output={report}:{side}"] if report else [])]

    host = tools.run(tools.build / "integration/gtest/gtest-parity-host", *flags("host"), env=env)
    device = tools.load(arch, "gtest-parity", *flags("device"), env=env)
    assert plain(device.stdout).split("\n") == plain(host.stdout).split("\n"), device.stderr
    assert device.returncode == host.returncode
    if report:
        assert READERS[report](tools.folder / "device") == READERS[report](tools.folder / "host")
    return device


@pytest.mark.parametrize("arch", ["sm_75", "gfx942"])
@pytest.mark.parametrize("report", READERS)
def test_whole_run(tools, arch, report):
    device = compare(tools, arch, "one", "--two", report=report)
    assert device.returncode == 1
    assert device.stdout.count(": Failure\n") > 150
    assert f"simulated {arch}" in (tools.folder / "device").read_text()


@pytest.mark.parametrize("arch", ["sm_75", "gfx942"])
@pytest.mark.parametrize("report", READERS)
def test_listing(tools, arch, report):
    device = compare(tools, arch, "--gtest_list_tests", report=report,
                     env={"GRIDTEST_DEVICE": None})
    assert "  IsOdd/13  # GetParam() = 13\n" in device.stdout
    assert device.stderr == ""


@pytest.mark.parametrize("arguments", [
    [SOME, "--gtest_brief"],
    [SOME, "--gtest_color=yes", "--gtest_print_time=0"],
    [SOME, "--gtest_also_run_disabled_tests"],
    ["--gtest_filter=Steps.*", "--gtest_fail_fast"],
    ["--gtest_filter=Fr*.S?es*:*/Counted.IsOdd/?-*/1", "--gtest_repeat=2"],
    ["--gtest_filter=Friend.*", "--gtest_repeat=2", "--gtest_recreate_environments_when_repeating"],
    ["--gtest_filter=Friend.*", "--gtest_catch_exceptions=0", "--gtest_death_test_style=fast"],
    ["--gtest_list_tests", "--gtest_filter=*Typed*"],
])
def test_flags(tools, arguments):
    result = compare(tools, tools.architectures[0], *arguments)
    assert result.stdout


def test_shuffled_order(tools):
    def order(result):
        return re.findall(r"^\[ RUN      \] (.*)|seed of (\d+)", result.stdout, flags=re.M)

    flags = [SOME, "--gtest_shuffle", "--gtest_random_seed=99999", "--gtest_repeat=2"]
    host = tools.run(tools.build / "integration/gtest/gtest-parity-host", *flags)
    assert order(tools.load(tools.architectures[0], "gtest-parity", *flags)) == order(host)
    assert len(order(host)) > 50


@pytest.mark.parametrize("shard", range(3))
def test_shards(tools, shard):
    shards = {"GTEST_TOTAL_SHARDS": 3, "GTEST_SHARD_INDEX": shard}
    compare(tools, tools.architectures[0], SOME, report="xml", env=shards)
    compare(tools, tools.architectures[0], "--gtest_list_tests", env=shards)


def test_environment_and_flag_file(tools):
    (tools.folder / "flags").write_text("--gtest_filter=Plain.*\n\n--gtest_print_time=0\n")
    arch = tools.architectures[0]
    assert "Plain.Skips" in compare(tools, arch, "--gtest_flagfile=flags").stdout
    assert "1 test from" in compare(tools, arch, env={"GTEST_FILTER": "Friend.*"}).stdout
    assert "1 test from" in compare(tools, arch, env={"TESTBRIDGE_TEST_ONLY": "Friend.*"}).stdout
