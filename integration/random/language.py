"""A small SIMT language: each construct prints itself as C++ and runs itself on a host model.

The model knows nothing of machine code or of reconvergence. It runs a statement for a list of
threads, and a branch splits the list. The C++ carries the same set as an explicit lane mask, made
by a ballot at every branch, so a program means the same on both vendors.
"""
from __future__ import annotations

from dataclasses import dataclass, field
from typing import Callable, Protocol, Sequence

VARIABLES = 4
LOCAL_WORDS = 8
WORD = 2**32


@dataclass
class Thread:
    number: int
    lane: int
    warp: int
    v: list[int]
    local: list[int] = field(default_factory=lambda: list(range(LOCAL_WORDS)))


class Expression(Protocol):
    def text(self) -> str: ...

    def value(self, thread: Thread) -> int: ...


class Statement(Protocol):
    def text(self) -> str: ...

    def run(self, threads: list[Thread]) -> None: ...


@dataclass
class Leaf:
    code: str
    read: Callable[[Thread], int]

    def text(self) -> str:
        return self.code

    def value(self, thread: Thread) -> int:
        return self.read(thread)


@dataclass
class Operation:
    pattern: str
    meaning: Callable[..., int]
    operands: Sequence[Expression]

    def text(self) -> str:
        return "u32(" + self.pattern.format(*(each.text() for each in self.operands)) + ")"

    def value(self, thread: Thread) -> int:
        return int(self.meaning(*(each.value(thread) for each in self.operands))) % WORD


def text_of(statements: Sequence[Statement]) -> str:
    return "\n".join(each.text() for each in statements)


def run_all(statements: Sequence[Statement], threads: list[Thread]) -> None:
    for each in statements:
        each.run(threads)


@dataclass
class Assign:
    target: int
    source: Expression

    def text(self) -> str:
        return f"s.v[{self.target}] = s.v[{self.target}] * 3 + {self.source.text()};"

    def run(self, threads: list[Thread]) -> None:
        for thread in threads:
            thread.v[self.target] = (thread.v[self.target] * 3 + self.source.value(thread)) % WORD


@dataclass
class StoreLocal:
    index: Expression
    source: Expression

    def text(self) -> str:
        return f"local[{self.index.text()} % {LOCAL_WORDS}] = {self.source.text()};"

    def run(self, threads: list[Thread]) -> None:
        for thread in threads:
            thread.local[self.index.value(thread) % LOCAL_WORDS] = self.source.value(thread)


@dataclass
class Branch:
    condition: Expression
    taken: Sequence[Statement]
    other: Sequence[Statement]

    def text(self) -> str:
        return (f"{{ bool c = {self.condition.text()} & 1;\n"
                "u64 yes = __gpu_ballot(mask, c), no = mask & ~yes;\n"
                f"if (c) {{ u64 mask = yes;\n{text_of(self.taken)}\n}}"
                f" else {{ u64 mask = no;\n{text_of(self.other)}\n}} }}")

    def run(self, threads: list[Thread]) -> None:
        taken = [each for each in threads if self.condition.value(each) & 1]
        other = [each for each in threads if not self.condition.value(each) & 1]
        run_all(self.taken, taken)
        run_all(self.other, other)


@dataclass
class Loop:
    """Each thread has its own count, and leaves early when `stop` is a multiple of 4."""
    count: Expression
    stop: Expression
    body: Sequence[Statement]

    def text(self) -> str:
        return (f"{{ u64 rest = mask; for (u32 left = {self.count.text()} % 4;; --left) {{\n"
                f"bool stays = left != 0 && {self.stop.text()} % 4 != 0;\n"
                "u64 mask = rest = __gpu_ballot(rest, stays);\n"
                f"if (!stays) break;\n{text_of(self.body)}\n}} }}")

    def run(self, threads: list[Thread]) -> None:
        counts = {each.number: self.count.value(each) % 4 for each in threads}
        for done in range(3):
            threads = [each for each in threads
                       if counts[each.number] > done and self.stop.value(each) % 4 != 0]
            run_all(self.body, threads)


@dataclass
class Call:
    name: str
    body: Sequence[Statement]

    def text(self) -> str:
        return f"s = {self.name}(s, local, mask);"

    def definition(self) -> str:
        return (f"[[gnu::noinline]] static State {self.name}(State s, u32 *local, u64 mask) {{\n"
                f"{text_of(self.body)}\nreturn s;\n}}")

    def run(self, threads: list[Thread]) -> None:
        run_all(self.body, threads)


@dataclass
class LaneOperation:
    """`meaning` gets the thread's lane and the operand of each lane that takes part."""
    pattern: str
    meaning: Callable[[int, dict[int, int]], int]
    target: int
    source: Expression

    def text(self) -> str:
        return f"s.v[{self.target}] ^= {self.pattern.format(self.source.text())};"

    def run(self, threads: list[Thread]) -> None:
        warps: dict[int, dict[int, int]] = {}
        for each in threads:
            warps.setdefault(each.warp, {})[each.lane] = self.source.value(each)
        for each in threads:
            each.v[self.target] ^= self.meaning(each.lane, warps[each.warp]) % WORD


@dataclass
class Exchange:
    """The whole block writes shared memory, updates it atomically and reads it back."""
    target: int
    source: Expression
    index: Expression
    function: str
    meaning: Callable[[int, int], int]

    def text(self) -> str:
        place = f"shared[{self.index.text()} % __gpu_num_threads(0)]"
        return (f"shared[__gpu_thread_id(0)] = s.v[{self.target}];\n__gridtest_barrier();\n"
                f"{self.function}(&{place}, {self.source.text()}, __ATOMIC_RELAXED);\n"
                f"__gridtest_barrier();\ns.v[{self.target}] += {place};\n__gridtest_barrier();")

    def run(self, threads: list[Thread]) -> None:
        shared = [each.v[self.target] for each in threads]
        places = [self.index.value(each) % len(threads) for each in threads]
        for each, place in zip(threads, places):
            shared[place] = self.meaning(shared[place], self.source.value(each)) % WORD
        for each, place in zip(threads, places):
            each.v[self.target] = (each.v[self.target] + shared[place]) % WORD


@dataclass
class Repeat:
    """A loop that all threads go through together, so it may hold barriers."""
    count: int
    body: Sequence[Statement]

    def text(self) -> str:
        return f"for (int i = 0; i < {self.count}; ++i) {{\n{text_of(self.body)}\n}}"

    def run(self, threads: list[Thread]) -> None:
        for _ in range(self.count):
            run_all(self.body, threads)
