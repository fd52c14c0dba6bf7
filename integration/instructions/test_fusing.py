"""Fusing changes no result: each operation that has a formula, against the interpreter's own."""
import re

import pytest

# %0 and %1 are results, and %2 to %4 are sources.
PTX = [f"{name} %0, %2;" for name in "mov.b32 neg.s32 not.b32".split()] + [
    f"{name} %0, %2, %3;" for name in
    "add.s32 sub.s32 mul.lo.s32 mul.hi.u32 and.b32 or.b32 xor.b32 shl.b32 shr.u32 shr.s32 "
    "min.s32 max.s32 min.u32 max.u32".split()] + [
    f"{name} %0, %2, {by};" for name in "shl.b32 shr.u32 shr.s32".split() for by in (7, 32)] + [
    f"{name} %0, %2, %3, %4;" for name in "mad.lo.s32 shf.l.wrap.b32 shf.r.wrap.b32".split()] + [
    f"{{ .reg .pred p, q; setp.lt.u32 p, %2, %3; setp.lt.s32 q, %3, %4; {last}; "
    "selp.b32 %0, %2, %4, p; selp.b32 %1, 1, 0, p; }" for last in
    [f"setp.{name} p, %2, %3" for name in "eq.s32 ne.s32 lt.s32 le.s32 lt.u32 le.u32".split()] +
    ["not.pred p, p", "and.pred p, p, q", "or.pred p, p, q"]]

COMPARISONS = "eq_u32 lt_u32 le_u32 lt_i32 le_i32".split()
# The pairs s[20:21] and v[20:21] begin as %2 and %3, and those after them as %4 and %2.
SCALAR = ["s_mov_b32 s20, %3", "s_movk_i32 s20, 0x8001", "s_mov_b64 s[20:21], s[22:23]"] + [
    f"s_{name} s20, %2, %3" for name in
    "cselect_b32 and_b32 or_b32 xor_b32 andn2_b32 lshl_b32 lshr_b32 add_i32 sub_i32 add_u32 "
    "sub_u32 addc_u32 mul_i32 mul_hi_u32".split()] + [
    f"s_{name}_b64 s[20:21], s[20:21], s[22:23]" for name in "and or xor andn2".split()] + [
    f"s_cmp_{name} %2, %3" for name in COMPARISONS + "eq_i32 lg_u32 lg_i32".split()]
VECTOR = ["v_mov_b32 v20, %3", "v_not_b32 v20, %2", "v_cndmask_b32 v20, %2, %3, vcc",
          "v_add_co_u32 v20, vcc, %2, %3", "v_sub_co_u32 v20, vcc, %2, %3",
          "v_lshlrev_b32 v20, 33, %2", "v_lshrrev_b32 v20, 5, %2", "v_ashrrev_i32 v20, 5, %2"] + [
    f"v_{name} v20, %2, %3" for name in
    "and_b32 or_b32 xor_b32 lshlrev_b32 lshrrev_b32 ashrrev_i32 add_u32 sub_u32 mul_lo_u32 "
    "mul_hi_u32 mul_u32_u24 min_u32 max_u32 min_i32 max_i32".split()] + [
    f"v_{name} v20, %2, %3, %4" for name in
    "or3_b32 and_or_b32 bfi_b32 bfe_u32 lshl_or_b32 alignbit_b32 add3_u32 xad_u32 add_lshl_u32 "
    "lshl_add_u32 mad_u32_u24".split()] + [
    f"v_cmp_{name} vcc, %2, %3" for name in COMPARISONS + ["ne_u32"]]
WIDE = ["v_mov_b64 v[20:21], v[22:23]", "v_addc_co_u32 v20, vcc, %2, %3, vcc"]
NARROW = ["v_xor3_b32 v20, %2, %3, %4", "v_add_co_ci_u32 v20, vcc, %2, %3, vcc",
          "v_mad_u64_u32 v[20:21], null, %2, %3, v[22:23]"]

# Loops of one trace, which end by SCC and by EXEC.
LOOPS = {
    "s": [r"s_and_b32 s21, %3, 0x3f\n 1: s_mul_i32 s20, s20, %4\n s_sub_i32 s21, s21, 1\n"
          rf"s_cmp_{test}_i32 s21, 0\n s_cbranch_scc{scc} 1b"
          for test, scc in (("lt", 0), ("gt", 1))],
    "v": [r"s_mov_MASK SAVED, EXEC\n s_mov_MASK DONE, 0\n v_and_b32 v21, 15, %3\n"
          r"s_mov_b32 s24, 0\n 1: v_xad_u32 v20, v20, s24, %4\n s_add_i32 s24, s24, 1\n"
          r"v_cmp_gt_u32 vcc, s24, v21\n s_or_MASK DONE, vcc, DONE\n"
          r"s_andn2_MASK EXEC, EXEC, DONE\n s_cbranch_execnz 1b\n s_mov_MASK EXEC, SAVED"]}
WORDS = {True: dict(MASK="b64", EXEC="exec", SAVED="s[26:27]", DONE="s[28:29]"),
         False: dict(MASK="b32", EXEC="exec_lo", SAVED="s26", DONE="s28", vcc="vcc_lo")}

PROGRAM = """#include <gpuintrin.h>
#include <stdio.h>
volatile unsigned edges[] = {0, 1, 5, 31, 32, 33, 0xffffff, 0x1000000, 0x7fffffff, 0x80000000,
                             0x80000001, 0xdeadbeef, ~1U, ~0U, 0x12345678};
unsigned sums[200], count;
[[gnu::destructor]] void print() { for (unsigned i = 0; i < count; ++i) printf("%u\\n", sums[i]); }
[[gnu::noinline]] void add(unsigned index, unsigned at, unsigned low, unsigned high) {
  __atomic_fetch_add(&sums[index], (low ^ low >> 15) * (at | 1) + high * (at * at | 1), 0);
  count = index + 1;
}
int main(int argc, char **) {
  const unsigned lane = __gpu_thread_id(0);
  if (argc > 1 && lane != 37)
    return 0;
  for (unsigned turn = 0; turn < 15 * 15 * 3; ++turn) {
    const unsigned at = turn + lane * 41, mixed = at * 2654435761U;
    const unsigned a = edges[at % 15], b = edges[at / 15 % 15], c = edges[(mixed >> 9) % 15];
    unsigned low = 0, high = 0;
    BODY
  }
}"""


def statements(arch):
    if arch.startswith("sm_"):
        return [f'"{text}" : "=&r"(low), "+&r"(high) : "r"(a), "r"(b), "r"(c)' for text in PTX]

    is_wide = arch.startswith("gfx9")

    def around(unit, text, before, after):
        moves = [f"{unit}_mov_b32 {unit}{20 + at}, %{source}" for at, source in enumerate("2342")]
        lines = [*moves, before, text, after, f"{unit}_mov_b32 %0, {unit}20",
                 f"{unit}_xor_b32 %1, %1, {unit}21"]
        lines = [re.sub("|".join(WORDS[is_wide]), lambda word: WORDS[is_wide][word[0]], line)
                 for line in lines]
        first = "__builtin_amdgcn_readfirstlane" * (unit == "s")
        return ('"' + "\\n".join(lines) + f'" : "=&{unit}"(low), "=&{unit}"(high) : ' +
                ", ".join(f'"{unit}"({first}({name}))' for name in "abc") + " : " +
                ", ".join(f'"{unit}{20 + at}"' for at in range(4)) +
                ', "s24", "s26", "s27", "s28", "s29", "scc", "vcc"')

    texts = [around("s", text, "s_cmp_lt_i32 %3, %4", "s_cselect_b32 %1, 1, 0")
             for text in SCALAR + LOOPS["s"]]
    texts += [around("v", text, "v_cmp_lt_i32 vcc, %3, %4", "v_cndmask_b32 %1, 0, 1, vcc")
              for text in VECTOR + LOOPS["v"] + (WIDE if is_wide else NARROW)]
    return texts


def test_each_operation(tools, arch):
    if arch not in ("gfx942", "gfx1100") and not arch.startswith("sm_"):
        pytest.skip("the mnemonics are those of gfx942 and gfx1100")
    texts = statements(arch)
    body = "\n".join(f"asm volatile({text}); add({index}, mixed, low, high);"
                     for index, text in enumerate(texts))
    image = tools.compile(arch, PROGRAM.replace("BODY", body), "-O1")
    for threads, arguments in (1, []), (64, []), (64, ["one lane"]), (44, []):
        plain, fused = (tools.load(arch, image, *arguments, flags=["--threads", threads], env=env)
                        for env in ({"GRIDTEST_SIM_VECTORS": 0}, {"GRIDTEST_SIM_FUSE_AFTER": 0}))
        assert (plain.returncode, fused.returncode) == (0, 0), plain.stderr + fused.stderr
        assert not [text for text, ours, theirs in
                    zip(texts, fused.stdout.split(), plain.stdout.split(), strict=True)
                    if ours != theirs], (threads, arguments)


@pytest.mark.parametrize("folder, texts", [("ptx", PTX),
                                           ("amdgcn", SCALAR + VECTOR + WIDE + NARROW)])
def test_every_formula_is_tried(tools, folder, texts):
    source = (tools.source / "simulator" / folder / "formulas.cpp").read_text()
    names = " ".join(re.findall(r'^    \{"(.*?)"', source, re.MULTILINE)).split()
    tried = " ".join(texts).split()
    assert len(names) > 20 and not [name for name in names if name.split("/")[0] not in tried]
