"""The checkers take a whole warp's regular accesses in one piece, and must still name each lane."""
import random
import re

PROGRAM = """#include <gpuintrin.h>
#include <stdlib.h>
template <int N> using Words [[clang::ext_vector_type(N)]] = int;
alignas(64) int global[1024];
int sums[128], number[10];
template <int N> [[gnu::noinline]] int read(const int *from) {
  const int me = __gpu_thread_id(0), gaps = me / number[8] * 4;
  return __builtin_reduce_add(*(const Words<N> *)(from + (me + gaps) * N));
}
[[gnu::constructor]] void parse() {
  char *rest = getenv("NUMBERS");
  for (int &each : number)
    each = strtol(rest, &rest, 10);
}
int main() {
  const int me = __gpu_block_id(0) * 64 + __gpu_thread_id(0);
  int sum = 0;
#pragma nounroll
  for (int pass = 0; pass < 6 && me < number[9]; pass += 2) {
    const int *from = global + number[pass + 1];
    sum += number[pass] == 1 ? read<1>(from) : number[pass] == 2 ? read<2>(from) : read<4>(from);
  }
  sums[me] = sum;
  asm volatile("" ::: "memory");
  if (me == number[7])
    global[number[6]] = 1;
}"""


def test_a_write_races_with_exactly_those_who_read_its_word(tools, arch, commits):
    image = tools.compile(arch, PROGRAM, "-O1")
    choose = random.Random(commits)
    together = 1 if arch.startswith("sm_") else 64 if arch.startswith("gfx9") else 32
    outcomes = set()
    for _ in range(90):
        passes = [(size, size * choose.randrange(12)) for size in choose.choices((1, 2, 4), k=3)]
        passes = passes[:1] * 3 if choose.random() < 0.4 else passes
        word = choose.choice([choose.randrange(16), choose.randrange(320)])
        row, active = choose.choice([64, 64, 16, 5, 3]), choose.choice([64, 64, 61])
        readers = {me for me in range(active) for size, start in passes
                   if (word - start) // size == me + me // row * 4}
        writer = choose.choice([64, 64, min(readers, default=0), min(readers, default=0) ^ 1])
        rivals = {reader for reader in readers if reader // together != writer // together}
        numbers = " ".join(map(str, [*sum(passes, ()), word, writer, row, active]))
        result = tools.load(arch, image, env={"NUMBERS": numbers},
                            flags=["--check", "race", "--threads", 64, "--blocks", 2])
        assert result.returncode == bool(rivals), (numbers, result.stderr)
        named = {int(thread) for thread in
                 re.findall(r"block \(0,0,0\), thread \((\d+)", result.stderr)}
        assert named - {writer} <= rivals and bool(named - {writer}) == bool(rivals), numbers
        outcomes.add(bool(rivals))
    assert outcomes == {False, True}


TILE = """#include <gpuintrin.h>
#include <stdlib.h>
[[clang::loader_uninitialized]] __gpu_local int tile[80];
int sums[64];
int main(int, char **argv) {
  const int me = __gpu_thread_id(0), written = atoi(argv[1]), start = atoi(argv[2]);
  for (int at = me; at < written; at += 64)
    tile[at] = at;
  __gpu_sync_threads();
  __gpu_local int *mine = tile + me + start;
  int sum = mine[0];
  asm volatile("" ::: "memory");
  sum += mine[3];
  asm volatile("" ::: "memory");
  sum += mine[9];
  sums[me] = sum;
  if (me == 0 && argv[3])
    tile[atoi(argv[3])] = -1;
  return sum != 3 * (me + start) + 12;
}"""


def test_later_loads_from_one_address_register_are_checked(tools, arch):
    image = tools.compile(arch, TILE, "-O2")
    cases = [([80, 7], 0, "^$"), ([73, 0], 0, "^$"), ([80, 0, 73], 0, "^$"),
             ([72, 0], 1, "Uninitialised read of 4 bytes: nothing has written offset 288 "),
             ([80, 8], None, r"(?s)(Invalid read|Out of bounds).*thread \(63,0,0\)")]
    for arguments, status, text in cases:
        result = tools.load(arch, image, *arguments, flags=["--check", "all", "--threads", 64])
        assert re.search(text, result.stderr), (arguments, result.stderr)
        assert result.returncode == status if status is not None else result.returncode != 0
    for start, is_valid in (7, True), (8, False):
        result = tools.load(arch, image, 80, start, flags=["--threads", 64])
        assert (result.returncode == 0) == is_valid
    raced = tools.load(arch, image, 80, 0, 72, flags=["--check", "race", "--threads", 64])
    assert ("thread (63,0,0)" in raced.stderr) == (not arch.startswith("gfx9"))
