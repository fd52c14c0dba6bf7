"""Around the repairs: their list, what is refused instead, and overruns that stay faults."""
import re

import pytest

REPAIRED = """#include <math.h>
#include <stdarg.h>
struct Padded { double d; char c; };
int variadic(int, ...) { return 0; }
[[gnu::noinline]] int quotient(short a, short b) { return a / b; }
volatile short input;
int main(int count, char **) {
  asm volatile("" : "+m"(count));
  variadic(0, Padded{});
  return quotient(input, input) + sin(count);
}
"""


def test_repairs_are_listed_with_their_lines(tools, arch):
    (tools.folder / "t.cpp").write_text(REPAIRED)
    command = [tools.gridtest, "cc", "--arch", arch, "-O2", "t.cpp"]
    assert tools.run(*command).stderr == ""
    run = tools.run(*command, "--print-repairs")
    own = ("9", "variadic-struct") if arch.startswith("sm_") else ("5", "signed-division")
    assert run.returncode == 0
    assert sorted(re.findall(r"^(?:t.cpp:(\d+)|.*): repair: \[(.*)\]", run.stderr, re.M)) == sorted(
        [own, ("7", "main-signature"), ("8", "asm-constraints"), ("10", "math-function")])


def test_a_call_may_follow_a_trap(tools):
    image = tools.compile("gfx1100", """
        [[gnu::noinline]] int seven() { return 7; }
        int main(int count, char **) {
          if (__builtin_amdgcn_readfirstlane(count) > 1)
            __builtin_trap();
          return seven();
        }""", "-O0")
    assert [tools.load("gfx1100", image, *words).returncode for words in ([], ["x"])] == [7, 134]


@pytest.mark.parametrize("level", ["-O1", "-O2"])
def test_a_condition_may_choose_a_locals_address(tools, level):
    image = tools.compile("gfx942", """
        int which = 1, other = 4, *volatile seen;
        [[gnu::noinline]] int choose() {
          int first = 1, second = 2;
          seen = &first;
          seen = __builtin_amdgcn_readfirstlane(which) ? &second : &other;
          return *seen;
        }
        [[gnu::noinline]] int fill() {
          int first = 10, second = 20, *all[4];
          seen = &first;
          _Pragma("nounroll") for (int i = 0; i < 4; ++i)
            all[i] = &second;
          seen = all[2];
          return *seen;
        }
        int main() { return choose() + fill(); }""", level)
    assert tools.load("gfx942", image).returncode == 22


def test_the_manual_lists_every_repair(tools):
    names = re.findall(r'^GRIDTEST_REPAIR\(\w+, "(.*?)"',
                       (tools.source / "toolchain/plugin/repairs.def").read_text(), re.M)
    listed = re.findall(r"^\| `([a-z-]+)` \|", (tools.source / "docs/repairs.md").read_text(), re.M)
    assert len(names) > 10 and sorted(names) == sorted(listed)


@pytest.mark.parametrize("arch, line, words", [
    ("sm_75", 'int main() { asm goto("" :::: end); end: return 0; }', "asm goto"),
    ("gfx942", 'int main(int n, char **) { asm("s_nop 0" : "+m"(n)); return n; }',
     "memory operand"),
    ("gfx942", "[[gnu::constructor]] void begin(double) {}", "main's arguments")])
def test_what_cannot_be_repaired_is_refused_at_its_line(tools, arch, line, words):
    (tools.folder / "t.cpp").write_text("\n" + line)
    run = tools.run(tools.gridtest, "cc", "--arch", arch, "t.cpp")
    assert run.returncode == 1 and re.search(f"t.cpp:2:.* error: .*{words}", run.stderr)


def test_overruns_by_one_element_are_faults(tools, arch):
    run = tools.load(arch, "overruns")
    assert "[  PASSED  ] 0 tests" in run.stdout
    assert len(re.findall("^Invalid (read|atomic update)", run.stdout, re.M)) == 10


@pytest.mark.parametrize("arch, statement", [
    ("sm_75", 'asm volatile("red.add.u64 [%0], 1;" :: "l"(&count) : "memory");'),
    ("gfx942", 'asm volatile("flat_atomic_add_x2 %0, %1" :: "v"(&count), "v"(1L) : "memory");')])
def test_an_atomic_on_the_stack_that_is_not_repaired_is_a_fault(tools, arch, statement):
    run = tools.load(arch, tools.compile(arch, f"int main() {{ long count = 0; {statement} }}"))
    assert run.returncode == 134 and "it is on the thread's stack" in run.stderr


@pytest.mark.parametrize("order, expected", [
    ("RELAXED", "atom"), ("ACQUIRE", "atom fence.acq_rel"), ("RELEASE", "fence.acq_rel atom"),
    ("ACQ_REL", "fence.acq_rel atom fence.acq_rel"), ("SEQ_CST", "fence.sc atom fence.acq_rel")])
@pytest.mark.parametrize("update", ["fetch_add", "exchange_n"])
def test_an_ordered_update_has_its_fences(tools, update, order, expected):
    """The simulator is sequentially consistent, so only the PTX can show them."""
    image = tools.compile("sm_90", f"""int count;
        extern "C" [[gnu::noinline]] int update(int by) {{
          return __atomic_{update}(&count, by, __ATOMIC_{order}); }}
        int main(int argc, char **) {{ return update(argc); }}""", "-O2")
    body = re.search(r"\bupdate\([^;{]*\{(.*?)^\}", image.read_text(), re.M | re.S)[1]
    assert " ".join(re.findall(r"^\s*(atom|fence\.\w+)", body, re.M)) == expected
