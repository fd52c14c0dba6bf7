"""Random programs that synchronise, and a slow model of which of their accesses race.

A program is a list of steps, in an order in which they could run. Threads wait until a flag has had
all its writes, so what each observes does not depend on the schedule. The model builds
happens-before as a graph, by the rules of docs/checkers.md.
"""
import itertools
import random
from dataclasses import dataclass

BLOCK, DEVICE = 1, 2
ORDERS = {(False, False): "relaxed", (True, False): "acquire", (False, True): "release",
          (True, True): "acq_rel"}
# Clang ignores a builtin's scope for NVPTX, so there the steps are PTX.
WORDS = {
    "nvptx": {
        BLOCK: "cta", DEVICE: "gpu", "register": "r",
        "store": 'asm volatile("st.{order}.{scope}.b32 [%0], 1;" :: "l"(flag) : "memory")',
        "add": 'asm volatile("red.{order}.{scope}.add.u32 [%0], 1;" :: "l"(flag) : "memory")',
        "load": 'asm volatile("ld.{order}.{scope}.b32 %0, [%1];" : "=r"(v) : "l"(flag) : "memory")',
        "fence": 'asm volatile("fence.{order}.{scope};" ::: "memory")'},
    "amdgcn": {
        BLOCK: "__MEMORY_SCOPE_WRKGRP", DEVICE: "__MEMORY_SCOPE_DEVICE", "register": "v",
        "store": "__scoped_atomic_store_n(flag, 1, __ATOMIC_{ORDER}, {scope})",
        "add": "__scoped_atomic_fetch_add(flag, 1, __ATOMIC_{ORDER}, {scope})",
        "load": "v = __scoped_atomic_load_n(flag, __ATOMIC_{ORDER}, {scope})",
        "fence": "__scoped_atomic_thread_fence(__ATOMIC_{ORDER}, {scope})"}}


@dataclass(eq=False)
class Step:
    kind: str  # read, write, signal, wait, fence, barrier or lanes
    threads: list[tuple[int, int]]  # Each is a block and a thread in it.
    place: int = 0
    scope: int = DEVICE
    acquires: bool = False
    releases: bool = False
    line: int = 0


class Generator:
    def __init__(self, seed: int, target: str) -> None:
        self.random = random.Random(seed)
        self.target = target
        lanes = (0, 1, 2) if target == "nvptx" else (0,)
        self.everybody = [(block, warp * 64 + lane)
                          for block in range(3) for warp in range(2) for lane in lanes]
        self.steps: list[Step] = []
        self.flags = 0

    def often(self) -> bool:
        return self.random.random() < 0.88

    def scope(self) -> int:
        return DEVICE if self.often() else BLOCK

    def meet(self, thread: tuple[int, int]) -> tuple[int, int]:
        """A barrier of the thread's block or warp. Returns one of those who were there."""
        block = [other for other in self.everybody if other[0] == thread[0]]
        warp = [other for other in block if other[1] // 64 == thread[1] // 64]
        lanes = [other for other in warp if other == thread or self.often()]
        is_of_lanes = len(lanes) > 1 and self.random.random() < 0.5
        self.steps.append(Step("lanes", lanes) if is_of_lanes else Step("barrier", block))
        return self.random.choice(self.steps[-1].threads)

    def fence(self, thread: tuple[int, int], acquires: bool, releases: bool) -> None:
        """PTX for sm_75 has no fence that does only one of the two."""
        if self.target != "nvptx" or acquires and releases:
            self.steps.append(Step("fence", [thread], 0, self.scope(), acquires, releases))

    def hand_over(self, senders: list[tuple[int, int]]) -> tuple[int, int]:
        self.flags += 1
        for sender in senders:
            by_fence = self.random.random() < 0.5
            if by_fence:
                self.fence(sender, True, self.often())
                sender = self.meet(sender) if self.random.random() < 0.3 else sender
            self.steps.append(Step("signal", [sender], self.flags, self.scope(),
                                   releases=not by_fence and self.often()))
        receiver = self.random.choice(self.everybody)
        by_fence = self.random.random() < 0.5
        self.steps.append(Step("wait", [receiver], self.flags, self.scope(),
                               not by_fence and self.often()))
        if by_fence:
            receiver = self.meet(receiver) if self.random.random() < 0.3 else receiver
            self.fence(receiver, self.often(), True)
        return receiver

    def program(self) -> list[Step]:
        """Each variable goes from thread to thread, and most handovers are sound."""
        for variable in range(3):
            holder = self.random.choice(self.everybody)
            for _ in range(3):
                if self.random.random() < 0.25:
                    readers = [self.hand_over([holder]) for _ in range(self.random.randint(2, 5))]
                    self.steps += [Step("read", [reader], variable) for reader in readers]
                    holder = self.hand_over(readers)
                else:
                    self.steps.append(Step(self.random.choice(["read", "write", "write"]),
                                           [holder], variable))
                    way = self.random.random()
                    holder = (self.hand_over([holder]) if way < 0.6 else
                              self.meet(holder) if way < 0.93 else
                              self.random.choice(self.everybody))
        return self.steps


def statement(step: Step, steps: list[Step]) -> str:
    how = f"_{ORDERS[step.acquires, step.releases]}_{step.scope}(&flags[{step.place}])"
    signals = sum(other.kind == "signal" and other.place == step.place for other in steps)
    mask = sum(1 << thread % 64 for _, thread in step.threads)
    action = {
        "read": f"keep(data[{step.place}])",
        "write": f"data[{step.place}] = __LINE__",
        "signal": ("flag_store" if signals == 1 else "flag_add") + how,
        "wait": f"while (flag_load{how} != {signals}) {{}}",
        "fence": f"flag_fence{how}",
        "barrier": "gridtest::barrier()",
        "lanes": f"__gpu_sync_lane({mask})"}[step.kind]
    who = (f"me / 128 == {step.threads[0][0]}" if step.kind == "barrier" else
           " || ".join(f"me == {block * 128 + thread}" for block, thread in step.threads))
    return f"  if ({who}) {{ {action}; keep(__LINE__); }} keep(0);"


def source(programs: dict[str, list[Step]], target: str) -> str:
    """Also gives each step its line."""
    words = WORDS[target]
    lines = ["#include <gpuintrin.h>", "#include <gridtest/gridtest.h>",
             f'#define keep(x) asm volatile("" :: "{words["register"]}"(x) : "memory")']
    for kind, orders in {"store": "relaxed release", "add": "relaxed release",
                         "load": "relaxed acquire", "fence": "acquire release acq_rel"}.items():
        for order, scope in itertools.product(orders.split(), (BLOCK, DEVICE)):
            action = words[kind].format(order=order, ORDER=order.upper(), scope=words[scope])
            lines.append(f"inline int flag_{kind}_{order}_{scope}(int *flag) "
                         f"{{ int v = 0; {action}; return v; }}")
    for name, steps in programs.items():
        lines += [f"[[gnu::used]] int data_{name}[3], flags_{name}[64];",
                  f"TEST(Litmus, {name}, .blocks = 3, .threads = 128) {{",
                  f"  int *data = data_{name}, *flags = flags_{name};",
                  "  const int me = gridtest::thread_index();"]
        for step in steps:
            lines.append(statement(step, steps))
            step.line = len(lines)
        lines.append("}")
    return "\n".join(lines) + "\n"


Edges = set[tuple[Step, Step]]


def closure(steps: list[Step], edges: Edges) -> Edges:
    """Every edge leads forwards in the list."""
    earlier: dict[Step, set[Step]] = {}
    for step in steps:
        earlier[step] = {step}.union(*(earlier[first] for first, second in edges
                                       if second is step and first is not step))
    return {(first, step) for step in steps for first in earlier[step]}


def conflicts(steps: list[Step]) -> dict[tuple[int, int], tuple[int, str]]:
    """For the lines of two accesses that are unordered: their variable, and the report's title."""
    pairs = list(itertools.combinations(steps, 2))
    local = closure(steps, {(a, b) for a, b in pairs if set(a.threads) & set(b.threads)})
    observed = {(a, b) for a, b in pairs
                if (a.kind, b.kind) == ("signal", "wait") and a.place == b.place}
    synchronised = set()
    for signal, wait in observed:
        needed = BLOCK if signal.threads[0][0] == wait.threads[0][0] else DEVICE
        releases = [step for step in steps if step.releases and step.scope >= needed and
                    (step is signal or step.kind == "fence" and (step, signal) in local)]
        acquires = [step for step in steps if step.acquires and step.scope >= needed and
                    (step is wait or step.kind == "fence" and (wait, step) in local)]
        if min(signal.scope, wait.scope) >= needed:
            synchronised |= set(itertools.product(releases, acquires))
    promised = closure(steps, local | synchronised)
    meant = closure(steps, local | observed)
    return {(a.line, b.line): (a.place, "Missing fence" if (a, b) in meant else "Race")
            for a, b in pairs if {a.kind, b.kind} in ({"write"}, {"read", "write"}) and
            a.place == b.place and (a, b) not in promised}
