"""Failures that only Gridtest has, and GoogleTest's samples with their code broken."""
import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SAMPLES = Path(os.environ.get("GRIDTEST_GOOGLETEST_SAMPLES",
                              "/usr/src/googletest/googletest/samples"))


def test_golden_output(tools, arch):
    expected = (HERE / "failures.out").read_text().split("\n")
    for flags in [], ["--schedule-seed", 5, "--check", "all"]:
        result = tools.load(arch, "gtest-failures", "--gtest_print_time=0", flags=flags)
        assert result.returncode == 1
        text = re.sub(r"^(Note: Device = |To repeat: ).*\n", "", result.stdout, flags=re.M)
        assert text.split("\n") == expected


def test_a_failure_on_every_thread_is_short(tools, arch):
    result = tools.load(arch, "gtest-failures", "--gtest_filter=Threads.All")
    assert "Failed on all 65536 threads." in result.stdout
    assert result.stdout.count("\n") < 30


def test_ctest_sees_a_failure_among_skips(tools, arch):
    """The properties are those that gtest_discover_tests sets."""
    lines = []
    for name in "AllButOneThatFails", "Some":
        lines.append(f'add_test({name} "{tools.loader(arch)}" '
                     f'"{tools.image(arch, "gtest-failures")}" --gtest_filter=Skips.{name})\n'
                     f'set_tests_properties({name} PROPERTIES '
                     'SKIP_REGULAR_EXPRESSION [=[\\[  SKIPPED \\]]=])\n')
    (tools.folder / "CTestTestfile.cmake").write_text("".join(lines))
    result = tools.run("ctest")
    assert "AllButOneThatFails (Failed)" in result.stdout
    assert "Some (Skipped)" in result.stdout


def test_the_repeat_command_repeats(tools, arch):
    shutil.copy(tools.image(arch, "gtest-failures"), tools.folder / "it's here")
    first = tools.load(arch, tools.folder / "it's here", "--gtest_filter=Random.*",
                       "--gtest_repeat=3", "--gtest_random_seed=7", flags=["--schedule-seed", 40])
    numbers = re.findall(r"drew (\d+)", first.stdout)
    commands = re.findall(r"^To repeat: (.*)", first.stdout, flags=re.M)
    assert len(set(numbers)) == 3
    assert "--schedule-seed=42" in commands[2] and "--gtest_random_seed=9" in commands[2]
    again = tools.run(*shlex.split(commands[2]))
    assert re.findall(r"drew (\d+)", again.stdout) == numbers[2:]


# The file, the mistake, the check that catches it, and the values that it must show.
MISTAKES = [
    ("sample1.cc", "result *= i;", "result += i;", "sample1_unittest.cc",
     "EXPECT_EQ(6, Factorial(3));", "  6\n  Factorial(3)\n    Which is: 7"),
    ("sample2.cc", "len + 1);", "len + 1);\n  clone[0] = 'J';", "sample2_unittest.cc",
     "EXPECT_EQ(0, strcmp(s2.c_string(), kHelloString));",
     "  0\n  strcmp(s2.c_string(), kHelloString)\n    Which is: 2"),
    ("sample3-inl.h", "size_--;", "", "sample3_unittest.cc",
     "EXPECT_EQ(0u, q1_.Size());", "  0u\n    Which is: 0\n  q1_.Size()\n    Which is: 1"),
    ("sample4.cc", "return counter_++;", "return ++counter_;", "sample4_unittest.cc",
     "EXPECT_EQ(2, c.Increment());", "  2\n  c.Increment()\n    Which is: 3"),
]


@pytest.mark.skipif(not SAMPLES.exists(), reason="GoogleTest's samples are not installed")
def test_broken_samples_fail_at_the_right_line(tools, one_arch):
    for path in SAMPLES.glob("sample[1-4][-._]*"):
        shutil.copy(path, tools.folder)
    for name, right, wrong, *_ in MISTAKES:
        text = (tools.folder / name).read_text()
        assert right in text
        (tools.folder / name).write_text(text.replace(right, wrong))
    sources = sorted(path.name for path in tools.folder.glob("*.cc"))
    image = tools.compile(one_arch, "".join(f'#include "{name}"\n' for name in sources))
    result = tools.load(one_arch, image)
    assert result.returncode == 1
    assert "14 tests from" in result.stdout
    for _, _, _, name, check, values in MISTAKES:
        lines = [line.strip() for line in (tools.folder / name).read_text().split("\n")]
        assert (f"{name}:{lines.index(check) + 1}: Failure\n"
                f"Expected equality of these values:\n{values}\n") in result.stdout


def test_a_thousand_tests(tools, one_arch):
    text = "#include <gtest/gtest.h>\nvolatile int zero;\n" + "".join(
        f"TEST(S{n // 100}, T{n}) {{ EXPECT_NE(zero + {n}, 999); }}\n" for n in range(1000))
    result = tools.load(one_arch, tools.compile(one_arch, text), "--gtest_brief")
    assert "[  PASSED  ] 999 tests." in result.stdout
    assert "[  FAILED  ] S9.T999" in result.stdout


def test_benchmarks_give_counts_on_the_simulator(tools, arch):
    result = tools.load(arch, "test-library", "--benchmark_out=out.json",
                        "--gtest_filter=Copy.*:Loop.*")
    assert result.returncode == 0, result.stdout
    assert "3 tests from" in result.stdout and "not times" in result.stdout
    report = json.loads((tools.folder / "out.json").read_text())
    assert report["context"]["simulated"]
    copy = report["benchmarks"][0]
    assert (copy["name"], copy["items"], copy["bytes"]) == ("Copy.OneWord", 64, 512)
    assert copy["simulated_bytes_stored"] == 512
    assert copy["simulated_bytes_loaded"] >= 512
    assert copy["simulated_thread_instructions"] > copy["simulated_warp_instructions"] > 0
    assert not any("time" in key for key in copy)


def test_bad_regular_expressions_fail_their_tests(tools, one_arch):
    patterns = {
        "is not valid": ["(a", "[a", "*a", "a{2,1}", "a{}", "a{1", "[b-a]", "[[:word:]]", "a\\",
                         "[[.a.]]", "^*", "a{99999999999999999999}"],
        "can escape only": ["\\d", "(a)\\1", "\\<"],
        "nests more than 16": ["(" * 17 + ")" * 17],
        "is too long": ["(a{100}){100}"]}
    cases = [(pattern, words) for words, some in patterns.items() for pattern in some]
    source = "#include <gmock/gmock.h>\n" + "".join(
        f'TEST(Bad, N{n}) {{ EXPECT_THAT("", Not(testing::MatchesRegex(R"~({pattern})~"))); }}\n'
        for n, (pattern, _) in enumerate(cases))
    outputs = tools.load(one_arch, tools.compile(one_arch, source)).stdout.split("[ RUN      ]")[1:]
    assert len(outputs) == len(cases)
    for output, (pattern, words) in zip(outputs, cases):
        assert "A regular expression " + words in output and "[  FAILED  ]" in output, pattern


def test_a_partial_sweep_fails_though_the_tally_is_full(tools, one_arch):
    sweep = "EXPECT_CLOSE_OVER(gridtest::inputs(0.f, 1.f, 8), same, same, gridtest::ulps(0));\n"
    image = tools.compile(one_arch, f"""#include <gridtest/gridtest.h>
        float same(float x) {{ return x; }}
        [[gnu::noinline]] void fill() {{ {sweep * 64} }}
        TEST(Sweeps, Whole, .threads = 4) {{ fill(); {sweep} }}
        TEST(Sweeps, Partial, .threads = 4) {{
          fill();
          if (gridtest::thread_index() != 0) {{ {sweep} }}
        }}
        TEST(Sweeps, Halves, .threads = 4) {{
          fill();
          if (gridtest::thread_index() < 2) {{ {sweep} }} else {{ {sweep} }}
        }}
        TEST(Sweeps, Excused, .threads = 4) {{
          fill();
          if (gridtest::thread_index() == 1) GTEST_SKIP();
          {sweep}
        }}
        """, "-O1")
    result = tools.load(one_arch, image)
    assert "[       OK ] Sweeps.Whole" in result.stdout
    assert "[  FAILED  ] Sweeps.Partial" in result.stdout
    assert "[  FAILED  ] Sweeps.Halves" in result.stdout
    assert "Sweeps.Excused" in result.stdout and "[  FAILED  ] Sweeps.Excused" not in result.stdout
    assert "not all threads reached the sweep" in result.stdout
