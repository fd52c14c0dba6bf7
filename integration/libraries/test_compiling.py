"""gridtest cc, the config files and the plugin: what builds, and what is refused by name."""
import shutil

import pytest

HELLO = '#include <stdio.h>\nint main() { printf("hello %d\\n", 42); }\n'


def cc(tools, arch, *arguments):
    return tools.run(tools.gridtest, "cc", "--arch", arch, *arguments)


def output_of(tools, arch, image):
    result = tools.load(arch, tools.folder / image)
    assert result.returncode == 0, result.stderr
    return result.stdout


def triple_and_flag(arch):
    if arch.startswith("sm_"):
        return "nvptx64-nvidia-cuda", f"-march={arch}"
    return "amdgcn-amd-amdhsa", f"-mcpu={arch}"


@pytest.mark.parametrize("arguments, message", [
    (["x.cpp"], "no architecture"),
    (["--arch"], "--arch needs a value"),
    (["--arch", "gfx9999"], "'gfx9999' is not a GPU architecture"),
    (["--arch", "x86-64"], "'x86-64' is not a GPU architecture"),
    (["--arch=sm_61"], "too old"),
    (["--arch=sm_75", "--arch=gfx942"], "one architecture"),
    (["--arch=sm_75", "-x", "ada", "x"], "-x ada is not supported"),
    (["--arch=sm_75", "-c", "a.c", "b.cpp", "-o", "x.o"], "several sources"),
])
def test_bad_usage(tools, arguments, message):
    result = tools.run(tools.gridtest, "cc", *arguments)
    assert result.returncode == 125
    assert message in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("text, message", [
    ('#include <stdio.h>\nint main() { return !tmpfile(); }', "undefined symbol: tmpfile"),
    ("extern int absent; int main() { return absent; }", "undefined symbol: absent"),
    ("thread_local volatile int own; int main() { return own; }", "thread-local storage"),
    ("struct A { virtual ~A(); }; struct B : A {};\n"
     "bool is_b(A *a) { return dynamic_cast<B *>(a); }", "dynamic_cast"),
])
def test_refused_by_name(tools, arch, text, message):
    (tools.folder / "bad.cpp").write_text(text)
    result = cc(tools, arch, "bad.cpp", "-o", "image")
    assert result.returncode == 1
    assert message in result.stderr and "PLEASE submit" not in result.stderr
    assert not (tools.folder / "image").exists()


@pytest.mark.parametrize("text, message", [
    ("int main(int count, char **) { return !new char[count << 30]; }", "raise --heap-size"),
    ("#include <array>\nint main(int count, char **) { return std::array{1}.at(count); }",
     "out_of_range"),
])
def test_what_would_throw_aborts(tools, arch, text, message):
    result = tools.load(arch, tools.compile(arch, text))
    assert result.returncode == 134 and message in result.stderr


def test_languages_mix_in_one_command(tools, arch):
    (tools.folder / "a.c").write_text("int from_c(void) { int new = 1; return new; }")
    (tools.folder / "b.hip").write_text(
        '#include <hip/hip_runtime.h>\n#include "two.h"\n'
        'extern "C" __device__ int from_hip() { return TWO * blockDim.x; }')
    (tools.folder / "two.h").write_text("#define TWO 2\n")
    (tools.folder / "main.cpp").write_text(
        '#include <stdio.h>\nextern "C" int from_c(), from_hip();\n'
        "[[gnu::weak]] extern int absent;\n"
        'int main() { printf("%d %d %d\\n", from_c(), from_hip(), !&absent); }')
    result = cc(tools, arch, "-nogpuinc", "-Wall", "-Werror", "-std=c++17", "a.c", "main.cpp",
                "b.hip", "-o", "image")
    assert (result.returncode, result.stderr) == (0, "")
    assert output_of(tools, arch, "image") == "1 2 1\n"

    result = cc(tools, arch, "-nogpuinc", "-c", "b.hip", "-o", "b.o", "-MD", "-MF", "b.d")
    assert (result.returncode, result.stderr) == (0, "")
    assert "two.h" in (tools.folder / "b.d").read_text()


def test_fast_math_and_vectors_reach_libm(tools, arch):
    image = tools.compile(arch, """
        #include <math.h>
        #include <stdio.h>
        typedef float Pair __attribute__((ext_vector_type(2)));
        int main(int one, char **) {
          const Pair sines = __builtin_elementwise_sin(Pair{0.5f, 1} * float(one));
          double sine, cosine;
          sincos(one, &sine, &cosine);
          printf("%.4f %.4f %.4f %.4f %.4f\\n", sines.x, sines.y, cosine, exp2(0.5 * one),
                 __builtin_powi(1.5, one + 1));
        }""", "-O2", "-ffast-math")
    assert output_of(tools, arch, image) == "0.4794 0.8415 0.5403 1.4142 2.2500\n"


def test_divergent_library_code_is_right_without_optimisation(tools, arch):
    source = """#include <gmock/gmock.h>
    #include <gridtest/gridtest.h>
    TEST(Lanes, Leave, .threads = 2) {
      const std::string text(2 + gridtest::thread_index(), 't');
      EXPECT_THAT(text, testing::Not(testing::MatchesRegex("t")));
    }"""
    result = tools.load(arch, tools.compile(arch, source, "-O0"))
    assert result.returncode == 0, result.stdout


def test_config_file_in_a_moved_tree(tools, arch):
    moved = tools.folder / "a moved, tree"
    shutil.copytree(tools.build / "lib/gridtest", moved, ignore=shutil.ignore_patterns("*sim*"))
    triple, flag = triple_and_flag(arch)
    (tools.folder / "hello.cpp").write_text(HELLO)
    result = tools.run("clang++-22", f"--config={moved}/{triple}.cfg", flag, "-Wall", "-Werror",
                       "hello.cpp", "-o", "image", "-v")
    assert result.returncode == 0 and f"{tools.build}/lib" not in result.stderr
    assert output_of(tools, arch, "image") == "hello 42\n"


def test_flags_spelt_out(tools, arch):
    triple, flag = triple_and_flag(arch)
    library = tools.build / "lib/gridtest"
    extra = (["--cuda-feature=+ptx78", "-Wl,--lto-emit-asm"] if arch.startswith("sm_")
             else ["-nogpulib"])
    (tools.folder / "hello.cpp").write_text(HELLO)
    result = tools.run("clang++-22", f"--target={triple}", flag, *extra, "-O2", "-flto",
                       "-nostdlib", "-nostdlibinc", "-fno-exceptions", "-isystem",
                       library / "include", "-idirafter", library / "include/libc", "hello.cpp",
                       library / triple / "crt1.o", library / triple / "libgridtest-c.a",
                       "-o", "image")
    assert result.returncode == 0, result.stderr
    assert output_of(tools, arch, "image") == "hello 42\n"


@pytest.mark.parametrize("processor", ["sm_70", "sm_89", "sm_120", "gfx900", "gfx90a:xnack+",
                                       "gfx1030", "gfx1201", "gfx11-generic"])
def test_one_runtime_serves_every_processor(tools, processor):
    flags = ["-mcode-object-version=6"] if "generic" in processor else []
    image = tools.compile(processor, HELLO, "-O2", *flags)
    assert processor.encode() in image.read_bytes()


def test_wave64_on_a_wave32_processor(tools):
    image = tools.compile("gfx1100", """
        #include <gpuintrin.h>
        #include <stdio.h>
        int main() { if (__gpu_thread_id_x() == 50) printf("lane %u\\n", __gpu_lane_id()); }
        """, "-O2", "-mwavefrontsize64")
    assert tools.load("gfx1100", image, flags=["--threads", "64"]).stdout == "lane 50\n"


@pytest.mark.parametrize("other", [["gfx942"], ["gfx1100", "-mwavefrontsize64"]])
def test_objects_for_two_processors_are_refused(tools, other):
    (tools.folder / "part.cpp").write_text("int part() { return 0; }")
    (tools.folder / "main.cpp").write_text("int part(); int main() { return part(); }")
    assert cc(tools, *other, "-c", "part.cpp").returncode == 0
    result = cc(tools, "gfx1100", "main.cpp", "part.o")
    assert result.returncode == 1 and "compile every file of an image" in result.stderr


def test_a_link_for_another_processor_is_refused(tools):
    (tools.folder / "main.cpp").write_text("int main() {}")
    assert cc(tools, "gfx942", "-c", "main.cpp").returncode == 0
    result = cc(tools, "gfx1100", "main.o")
    assert result.returncode == 1 and "the link is for gfx1100" in result.stderr
