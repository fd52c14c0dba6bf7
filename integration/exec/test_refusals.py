"""What `gridtest exec` cannot run gets status 125, the cause and the cure."""
import os
import random
import shutil

import pytest
from subjects import built, compile_c, execute, fat_binary, offload_bundle, with_sections

needs_nvcc = pytest.mark.skipif(
    not os.path.exists(os.environ.get("GRIDTEST_TEST_CUDA_TOOLKIT", "") + "/bin/nvcc")
    or not os.environ.get("GRIDTEST_TEST_CUDA_TOOLKIT"), reason="there is no CUDA toolkit")


def refused(result, *phrases):
    assert (result.returncode, result.stdout) == (125, ""), result.stderr
    assert result.stderr.startswith("gridtest: error: ") and result.stderr.count("\n") == 1
    for phrase in phrases:
        assert phrase in result.stderr


def linked_to(tools, soname):
    """The library is then removed, as on a machine that only runs tests."""
    library = compile_c(tools, "library", "void f(void) {}", "-shared", f"-Wl,-soname,{soname}")
    program = compile_c(tools, "linked", "void f(void); int main(void) { f(); }", library)
    library.unlink()
    return program


@pytest.mark.parametrize("words, phrase", [
    ([], "no program was named"), (["--chek", "all", "true"], "did you mean --check?"),
    (["--check", "races", "true"], "--check cannot be 'races'"),
    (["--threads", "2", "true"], "unknown flag --threads"),
    (["--arch", "sm_70", "true"], "sm_70 is not simulated"),
    (["--arch", "gfx906", "true"], "gfx906 is not simulated"),
    (["absent"], "absent does not exist"), (["/"], "not a file")])
def test_bad_commands(tools, words, phrase):
    refused(execute(tools, *words), phrase)


def test_what_is_not_a_program(tools):
    actions = built(tools, "exec-actions").read_bytes()
    for name, contents, mode, phrase in [
            ("a.cu", b"", 0o755, "build it first"), ("notes", b"text", 0o644, "permissions"),
            ("text", b"text", 0o755, "nor a script"), ("sh", b"#!/none\n", 0o755, "interpreter"),
            ("cut", actions[:3000], 0o755, "truncated or damaged"),
            ("mighty", actions, 0o4755, "set-user-ID")]:
        (tools.folder / name).write_bytes(contents)
        (tools.folder / name).chmod(mode)
        refused(execute(tools, f"./{name}"), phrase)
    refused(execute(tools, built(tools, "vendor/libcuda.so.1")), "is a library")
    refused(execute(tools, tools.image("sm_75", "loader-suite")), "use 'gridtest run'")
    static = compile_c(tools, "static", "void _start(void) {}", "-static", "-nostdlib")
    refused(execute(tools, static), "without -static")
    foreign = compile_c(tools, "foreign", "int main(void) {}", "-Wl,-I/lib/ld-musl-x86_64.so.1")
    refused(execute(tools, foreign), "build it for glibc")


@pytest.mark.parametrize("code, flags, phrases", [
    (fat_binary(cubins=[80]), [], ["no PTX, only machine code for sm_80", "-arch=sm_75"]),
    (fat_binary([130, 140]), [], ["PTX only for sm_140, sm_130", "build for one of sm_75"]),
    (fat_binary([90]), ["--arch", "sm_80"], ["which sm_80 cannot run", "leave out --arch"]),
    (fat_binary([90]), ["--arch", "gfx942"], ["another vendor's"]),
    (fat_binary([75])[:-9], [], ["damaged", ".nv_fatbin"])],
    ids=["cubin", "too-new", "too-old", "other-vendor", "cut-short"])
def test_cuda_code_that_cannot_run(tools, code, flags, phrases):
    refused(execute(tools, *flags, with_sections(tools, {".nv_fatbin": code}), "device"), *phrases)


def test_hip_code_that_cannot_run(tools):
    def attempt(bundle, *flags):
        return execute(tools, *flags, with_sections(tools, {".hip_fatbin": bundle}), "agent")
    refused(attempt(offload_bundle(tools, ["gfx906"])), "only for gfx906", "--offload-arch=gfx942")
    refused(attempt(offload_bundle(tools, ["gfx942:xnack+"])), "only for gfx942:xnack+")
    bundle = offload_bundle(tools, ["gfx942"])
    refused(attempt(bundle, "--arch", "gfx1100"), "--offload-arch=gfx1100")
    refused(attempt(bundle[:60]), "cut short")
    refused(attempt(b"CCOB\x09\0\1\0" + bytes(40)), "version 9")
    refused(attempt(b"CCOB\3\0\1\0" + random.Random(1).randbytes(99)), "does not start as")


def test_a_static_runtime_in_the_program_or_a_child(tools):
    program = with_sections(tools, {".nv_fatbin": fat_binary([75]), ".nvFatBinSegment": bytes(24)})
    refused(execute(tools, program, "device"), "linked statically", "-cudart shared")
    refused(execute(tools, "sh", "-c", f"'{program}' device; exit 0"), "-cudart shared")


@needs_nvcc
def test_nvidias_static_runtime_with_no_kernel_and_no_symbols(tools):
    program = compile_c(tools, "static", "int cudaFree(void *); int main(void) { cudaFree(0); }",
                        f"-L{tools.cuda_toolkit}/lib64", "-lcudart_static", "-lstdc++", "-s")
    refused(execute(tools, program), "linked statically", "-cudart shared")


@pytest.mark.parametrize("soname, phrases", [
    ("libcublas.so.13", ["uses libcublas", "run this one on a GPU"]),
    ("libcudart.so.11.0", ["version 11 of the CUDA runtime", "12 and 13"])])
def test_a_library_that_cannot_be_simulated(tools, soname, phrases):
    program = linked_to(tools, soname)
    refused(execute(tools, program), *phrases)
    refused(execute(tools, "sh", "-c", f"'{program}' 2>/dev/null; exit 0"), *phrases)
    refused(execute(tools, built(tools, "exec-actions"), "open", f"/opt/{soname}"), *phrases)


def test_an_import_that_is_lacking(tools):
    program = compile_c(tools, "future", """
        int cuInit(int), cuFunctionOfTheFuture(void), puts(const char *);
        int main(int count, char **_) {
          puts("ran");
          return count > 1 ? cuFunctionOfTheFuture() : cuInit(0);
        }""", built(tools, "vendor/libcuda.so"))
    refused(execute(tools, program), "needs cuFunctionOfTheFuture, which")


def test_an_installation_without_its_auditor(tools):
    (tools.folder / "bin").mkdir()
    (tools.folder / "lib/gridtest").mkdir(parents=True)
    for library in (tools.build / "lib/gridtest").glob("libgridtest-[as]*.so"):
        os.symlink(library, tools.folder / "lib/gridtest" / library.name)
    command = shutil.copy(tools.gridtest, tools.folder / "bin")
    refused(tools.run(command, "exec", built(tools, "exec-actions")), "redirect.so is missing")
