"""Makes seeded random programs, their C++ source, and what that must print."""
from __future__ import annotations

import operator
import random
from typing import Callable, Sequence

import language
from language import LOCAL_WORDS, VARIABLES, WORD, Expression, Statement, Thread

BLOCKS = 2
THREADS = 83  # The last warp is partial at either width.

PRELUDE = f"""#include <gpuintrin.h>
#include <gridtest/device.h>
#include <stdio.h>
using u32 = unsigned;
using u64 = unsigned long long;
struct State {{ u32 v[{VARIABLES}]; }};
[[clang::loader_uninitialized]] static __gpu_local u32 shared[{THREADS}];
[[gnu::noinline]] static u32 gcd(u32 a, u32 b) {{ return b == 0 ? a : gcd(b, a % b) * 2 + 1; }}
static u32 (*const volatile table[])(u32, u32) = {{
    [](u32 a, u32 b) {{ return a + b; }}, [](u32 a, u32 b) {{ return a ^ b; }}, gcd}};
static u32 from_lane(u64 mask, u32 x) {{
  u32 lane = x % __gpu_num_lanes();
  return __gpu_shuffle_idx_u32(mask, mask >> lane & 1 ? lane : __gpu_lane_id(), x,
                               __gpu_num_lanes());
}}
static u32 fold(u64 x) {{ return u32(x) + u32(x >> 32) * 5; }}
"""


def signed(value: int, bits: int = 32) -> int:
    value %= 1 << bits
    return value - (1 << bits) if value >> bits - 1 else value


def gcd(a: int, b: int) -> int:
    return a if b == 0 else (gcd(b, a % b) * 2 + 1) % WORD


def fold(lanes: Sequence[int]) -> int:
    mask = sum(1 << lane for lane in lanes)
    return mask % WORD + (mask >> 32) * 5


OPERATIONS: list[tuple[str, Callable[[int, int], int]]] = [
    ("{} + {}", operator.add),
    ("{} - {}", operator.sub),
    ("{} * {}", operator.mul),
    ("{} ^ {}", operator.xor),
    ("{} | {}", operator.or_),
    ("{} < {}", operator.lt),
    ("{} / ({} | 1)", lambda a, b: a // (b | 1)),
    ("{} % ({} % 1000 + 1)", lambda a, b: a % (b % 1000 + 1)),
    ("{} >> ({} & 31)", lambda a, b: a >> b % 32),
    ("int({}) >> ({} & 31)", lambda a, b: signed(a) >> b % 32),
    ("u64({}) * {} >> 19", lambda a, b: a * b >> 19),
    ("(u64({}) << 27) / ({} | 1) >> 3", lambda a, b: (a << 27) // (b | 1) >> 3),
    ("(signed char)({}) * short({})", lambda a, b: signed(a, 8) * signed(b, 16)),
    ("(unsigned short)({} + ({} >> 16))", lambda a, b: (a + (b >> 16)) % 2**16),
    ("float({} % 4096) * float({} % 2048) + 1", lambda a, b: a % 4096 * (b % 2048) + 1),
    ("double({}) / ({} % 64 + 1)", lambda a, b: a // (b % 64 + 1)),
    ("__builtin_popcount({}) + __builtin_clz({} | 1)",
     lambda a, b: bin(a).count("1") + 32 - (b | 1).bit_length()),
    ("table[{0} % 3]({0}, {1} % 50)",
     lambda a, b: (a + b % 50, a ^ b % 50, gcd(a, b % 50))[a % 3]),
]

ATOMICS: list[tuple[str, Callable[[int, int], int]]] = [
    ("__atomic_fetch_add", operator.add), ("__atomic_fetch_xor", operator.xor),
    ("__atomic_fetch_max", max), ("__atomic_fetch_and", operator.and_)]


def lane_operations(width: int) -> list[tuple[str, Callable[[int, dict[int, int]], int]]]:
    return [
        ("fold(__gpu_ballot(mask, {} & 2))", lambda own, x: fold([n for n in x if x[n] & 2])),
        ("__gpu_read_first_lane_u32(mask, {})", lambda own, x: x[min(x)]),
        ("from_lane(mask, {})", lambda own, x: x.get(x[own] % width, x[own])),
        ("fold(__gpu_match_any_u32(mask, {} % 5))",
         lambda own, x: fold([n for n in x if x[n] % 5 == x[own] % 5])),
    ]


class Program:
    def __init__(self, seed: int, width: int):
        self.seed = seed
        self.width = width
        self.random = random.Random(seed)
        self.calls: list[language.Call] = []
        self.body = self.uniform(2)

    def expression(self, depth: int = 2) -> Expression:
        choose = self.random
        if depth > 0 and choose.random() < 0.1:
            index = self.expression(0)
            return language.Leaf(f"local[{index.text()} % {LOCAL_WORDS}]",
                                 lambda thread: thread.local[index.value(thread) % LOCAL_WORDS])
        if depth > 0 and choose.random() < 0.8:
            return language.Operation(*choose.choice(OPERATIONS),
                                      [self.expression(depth - 1), self.expression(0)])
        number = choose.choice([choose.randrange(8), choose.randrange(WORD), WORD - 1])
        variable = choose.randrange(VARIABLES)
        return choose.choices([
            language.Leaf(f"{number}u", lambda thread: number),
            language.Leaf("__gpu_lane_id()", lambda thread: thread.lane),
            language.Leaf(f"s.v[{variable}]", lambda thread: thread.v[variable])], [1, 1, 6])[0]

    def target(self) -> int:
        return self.random.randrange(VARIABLES)

    def call(self, depth: int) -> Statement:
        body = self.divergent(depth)
        self.calls.append(language.Call(f"f{self.seed}_{len(self.calls)}", body))
        return self.calls[-1]

    def divergent(self, depth: int) -> list[Statement]:
        makers: list[Callable[[], Statement]] = [
            lambda: language.Assign(self.target(), self.expression()),
            lambda: language.StoreLocal(self.expression(0), self.expression(1)),
            lambda: language.LaneOperation(*self.random.choice(lane_operations(self.width)),
                                           self.target(), self.expression(1)),
            lambda: language.Branch(self.expression(1), self.divergent(depth - 1),
                                    self.divergent(depth - 1)),
            lambda: language.Loop(self.expression(1), self.expression(1),
                                  self.divergent(depth - 1)),
            lambda: self.call(depth - 1)]
        weights = [2, 1, 2] + [2 if depth > 0 else 0] * 3
        return [make() for make in self.random.choices(makers, weights, k=2)]

    def uniform(self, depth: int) -> list[Statement]:
        exchange = language.Exchange(self.target(), self.expression(1), self.expression(1),
                                     *self.random.choice(ATOMICS))
        rest = [language.Repeat(self.random.randint(1, 3), self.uniform(depth - 1))
                ] if depth > 1 else []
        return [*self.divergent(3), exchange, *rest]

    def source(self) -> str:
        return "\n".join([
            *(call.definition() for call in self.calls),
            f"[[gnu::noinline]] static u32 program{self.seed}(u32 id, u64 mask) {{",
            "State s = {{id, id * 2654435761u, ~id, id / 7}};",
            f"u32 local[] = {{{', '.join(map(str, range(LOCAL_WORDS)))}}}, hash = 0;",
            language.text_of(self.body),
            "for (u32 word : s.v) hash = hash * 31 + word;",
            "for (u32 word : local) hash = hash * 31 + word;",
            "return hash;\n}"])

    def results(self) -> list[int]:
        hashes = []
        for block in range(BLOCKS):
            threads = [Thread(n, n % self.width, n // self.width,
                              [id, id * 2654435761 % WORD, ~id % WORD, id // 7])
                       for n, id in enumerate(range(block * THREADS, (block + 1) * THREADS))]
            language.run_all(self.body, threads)
            for thread in threads:
                words = thread.v + thread.local
                hashes.append(sum(word * 31**i for i, word in enumerate(reversed(words))) % WORD)
        return hashes


def source_of(programs: Sequence[Program]) -> str:
    """One image for many programs. It prints a line for each, with every thread's result."""
    return "\n".join([
        PRELUDE, *(program.source() for program in programs),
        f"static u32 results[{len(programs)}][{BLOCKS * THREADS}];",
        "[[gnu::destructor]] static void print() { for (auto &row : results) {",
        'for (u32 result : row) printf("%u ", result);\nputs(""); } }',
        "int main() {",
        f"u32 id = __gpu_block_id(0) * {THREADS} + __gpu_thread_id(0);",
        f"u32 lanes = {THREADS} - (__gpu_thread_id(0) - __gpu_lane_id());",
        "u64 mask = ~0ull >> (64 - __builtin_elementwise_min(lanes, __gpu_num_lanes()));",
        *(f"results[{i}][id] = program{program.seed}(id, mask);"
          for i, program in enumerate(programs)),
        "}\n"])
