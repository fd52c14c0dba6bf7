#!/usr/bin/python3
"""Checks that random programs in ordinary C++ print on the simulator what they print natively.

They have what csmith's lack: narrow division, library calls in loops, `new`, classes by value and
variadic calls, on threads that diverge. None has undefined behaviour, and the native build checks.
"""
import random
import sys
from pathlib import Path

from harness import Subject, compare_programs, parser_for, run

THREADS = 3
NARROW = ["int8_t", "uint8_t", "int16_t", "uint16_t"]
INTEGERS = NARROW + ["int32_t", "uint32_t", "int64_t", "uint64_t"]
EDGES = [0, 1, 2, 61, 127, 128, 255, 256, 32767, 32768, 65535, 2**23, 2**24 - 1, 2**31 - 1, 2**31,
         2**32 - 1, 2**63, -1, -1, -1, -13, -128, -32768, -2**23, -2**31]

HEAD = f"""#include <algorithm>
#include <math.h>
#include <memory>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <string>
#include <vector>
#if defined(__AMDGPU__) || defined(__NVPTX__)
#include <gpuintrin.h>
#define EACH_THREAD const unsigned id = __gpu_thread_id_x();
#else
#define EACH_THREAD for (unsigned id = 0; id < {THREADS}; ++id)
#endif
#define MIX(value) (hash = (hash ^ (uint64_t)(value)) * 0x100000001b3 + 1)
void *volatile escaped[{THREADS}];
"""


class Program:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.declarations: list[str] = []
        self.variables: list[tuple[str, str]] = []
        self.names = 0

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def variable(self, types: list[str]) -> str:
        return self.pick([name for kind, name in self.variables if kind in types])

    def divisor(self, types: list[str]) -> str:
        name = self.variable(types)
        return f"({name} ? {name} : (decltype({name}))1)"

    def integer(self, depth: int = 2) -> str:
        if depth == 0:
            return self.variable(INTEGERS)
        a, b = self.integer(depth - 1), self.integer(self.random.randrange(depth))
        kind, divide, bits = self.pick(INTEGERS), self.pick("/%"), self.pick([16, 32, 64])
        return "(" + self.pick([
            f"({kind})((uint64_t){a} {self.pick('+-*^&|')} (uint64_t){b})",
            f"{self.variable(NARROW)} {divide} {self.divisor(NARROW)}",
            f"{self.variable(NARROW)} {divide} (unsigned){self.divisor(NARROW)}",
            f"(int64_t)(int32_t){a} {divide} {self.divisor(INTEGERS[:6])}",
            f"(uint32_t)({a} & 0xffffff) {divide} (((uint32_t){b} & 0xffffff) | 1)",
            f"({kind}){a} {divide} {self.pick([3, 7, 16, 100])}",
            f"({kind}){a} >> ({b} & 7)",
            f"(uint{bits}_t){a} << ({b} & 15)",
            f"__builtin_bswap{bits}({a})",
            f"__builtin_popcountll({a}) + __builtin_clz((uint32_t){b} | 1)",
            f"std::{self.pick(['min', 'max'])}<{kind}>({a}, {b})",
            f"{a} < {b} ? ({kind}){a} : ({kind}){b}",
        ]) + ")"

    def struct(self) -> tuple[str, list[str]]:
        """Its name, and the types of its members m0, m1 and so on."""
        name = self.name("S")
        types = self.random.choices(INTEGERS + ["float", "double"], k=self.random.randint(1, 5))
        members = " ".join(f"{kind} m{index};" for index, kind in enumerate(types))
        self.declarations.append(f"struct {name} {{ {members} }};")
        return name, types

    def value(self, kind: str) -> str:
        return f"({kind})" + ("" if kind in INTEGERS else "(uint8_t)") + self.integer(1)

    def instance(self, name: str, types: list[str]) -> str:
        return f"{name}{{{', '.join(map(self.value, types))}}}"

    def function(self, result: str, parameters: str, body: str) -> str:
        name = self.name("f")
        inlining = self.pick(["", "[[gnu::noinline]] ", "[[gnu::noinline]] static "])
        self.declarations.append(f"{inlining}{result} {name}({parameters}) {{ {body} }}")
        return name

    @staticmethod
    def mix_members(name: str, types: list[str]) -> str:
        return " ".join(f"MIX({name}.m{index});" for index in range(len(types)))

    def arithmetic(self) -> str:
        return f"MIX({self.integer(3)}); {self.variable(INTEGERS)} = {self.integer()};"

    def narrow_function(self) -> str:
        a, b, wide = self.pick(NARROW), self.pick(NARROW), self.pick(["int", "unsigned", "long"])
        called = self.function(wide, f"{a} a, {b} b", f"return a {self.pick('/%')} ({wide})b;")
        return f"MIX({called}({self.variable(INTEGERS)}, {self.variable(INTEGERS)} | 1));"

    def mathematics(self) -> str:
        """It is rounded coarsely, since two libraries may differ in the last bits."""
        x = self.name("x")
        call = self.pick(["sin(X)", "cos(X)", "pow(X, 1.37)", "exp(X)", "log(X)", "sqrt(X)",
                          "atan2(X, 0.7)", "fmod(X * 1000, 7)", "tanh(X)", "sinf(X) / 64"])
        return (f"const double {x} = (uint8_t){self.integer(1)} / 61.0 + 0.1; "
                f"for (int i = {self.integer(1)} & 3; i >= 0; --i) "
                f"MIX(llround({call.replace('X', x)} * 999) + i);")

    def text(self) -> str:
        return "{ char text[40]; snprintf(text, sizeof text, " + self.pick([
            f'"%lld", (long long){self.integer(1)});',
            f'"%hhd|%.*s", (int){self.integer(1)}, (int)({self.integer(1)} & 7), "ordinary");',
        ]) + " MIX(strlen(text)); MIX(atoll(text)); MIX(strcmp(text, \"5\") < 0); }"

    def allocation(self) -> str:
        kind, count = self.pick(INTEGERS), self.random.randint(1, 13)
        return self.pick([
            f"{{ auto *p = new {kind}({self.integer(1)}); escaped[id] = p; {self.arithmetic()} "
            "MIX(*p); delete p; }",
            f"{{ auto p = std::make_unique<{kind}[]>({count}); escaped[id] = p.get(); "
            f"p[(uint8_t){self.integer(1)} % {count}] = {self.integer(1)}; "
            f"for (int i = 0; i < {count}; ++i) MIX(p[i]); }}",
            f"{{ std::vector<{kind}> v; for (int i = 0; i < {count}; ++i) "
            f"v.push_back((uint64_t){self.integer(1)} * (i + 5)); "
            "MIX(*std::max_element(v.begin(), v.end())); }",
        ])

    def by_value(self) -> str:
        name, types = self.struct()
        called = self.function(name, f"{name} s, uint8_t n",
                               f"s.m{self.random.randrange(len(types))} = n; return s;")
        return (f"{{ const {name} a = {self.instance(name, types)}, "
                f"b = {called}(a, {self.integer(1)}); "
                f"{self.mix_members('a', types)} {self.mix_members('b', types)} }}")

    def class_by_value(self) -> str:
        called = self.function("std::string", "std::string s, int n",
                               "std::string own = std::move(s); return own.append(n, 'b');")
        return f"MIX({called}(std::string({self.integer(1)} & 31, 'a'), id).size());"

    def variadic(self) -> str:
        reads, arguments = [], []
        for _ in range(self.random.randint(1, 5)):
            if self.random.random() < 0.4:
                name, types = self.struct()
                reads.append(f"{{ {name} s = va_arg(list, {name}); "
                             f"{self.mix_members('s', types)} }}")
                arguments.append(self.instance(name, types))
            else:
                kind = self.pick(INTEGERS + ["float", "double"])
                promoted = "int" if kind in NARROW else kind.replace("float", "double")
                reads.append(f"MIX(va_arg(list, {promoted}));")
                arguments.append(self.value(kind))
        called = self.function("uint64_t", "uint64_t hash, ...", "va_list list; "
                               f"va_start(list, hash); {' '.join(reads)} va_end(list); "
                               "return hash;")
        return f"hash = {called}(hash, {', '.join(arguments)});"

    def statements(self, count: int, depth: int) -> str:
        kinds = [self.arithmetic, self.arithmetic, self.narrow_function, self.mathematics,
                 self.text, self.allocation, self.by_value, self.class_by_value, self.variadic]
        lines = []
        for _ in range(count):
            if depth > 0 and self.random.random() < 0.3:
                head = self.pick([f"if ({self.integer(1)} & 1)",
                                  f"for (int n = {self.integer(1)} & 3; n >= 0; --n)"])
                lines.append(f"{head} {{\n{self.statements(2, depth - 1)}\n}}")
            else:
                lines.append(self.pick(kinds)())
        return "\n".join(lines)

    def source(self) -> str:
        self.variables = [(kind, self.name("v")) for kind in INTEGERS + NARROW]
        values = ", ".join(f"{self.pick(EDGES + [self.random.getrandbits(64)] * 8) % 2**64}U"
                           for _ in range(len(self.variables) + THREADS))
        start = " ".join(f"{kind} {name} = inputs[id + {index}];"
                         for index, (kind, name) in enumerate(self.variables))
        body = self.statements(10, 2)
        return "\n".join([HEAD, f"volatile uint64_t inputs[] = {{{values}}};", *self.declarations,
                          f"int main() {{ EACH_THREAD {{ uint64_t hash = 0; {start}", body,
                          'printf("%u: %llx\\n", id, (unsigned long long)hash); } }\n'])


def make(seed: int, folder: Path) -> Subject:
    (folder / "test.cpp").write_text(Program(seed).source())
    built = run("clang++-22", "-w", "-std=c++20", "-fsanitize=undefined",
                "-fsanitize-trap=undefined", "test.cpp", "-o", "native", folder=folder)
    native = run("./native", folder=folder) if built.returncode == 0 else built
    if native.returncode != 0 or len(native.stdout.splitlines()) != THREADS:
        sys.exit(f"seed {seed} fails natively, with {native.returncode}: {native.stderr[:500]}")
    return Subject(["-w", "test.cpp"], native.stdout, ["--threads", str(THREADS)])


if __name__ == "__main__":
    sys.exit(compare_programs(make, parser_for(__doc__).parse_args()))
