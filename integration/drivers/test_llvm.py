"""What programs that are built with LLVM's libc need. They are stood in for by our own."""
import pytest

KERNELS = """
#define KERNEL extern "C" [[clang::device_kernel, gnu::visibility("protected")]] void
KERNEL _begin(int, char **, char **) {}
KERNEL _end() {}
"""

DRIVER_CALLS = KERNELS + r"""
extern "C" void *malloc(unsigned long);
extern "C" void free(void *);
extern "C" int printf(const char *, ...);
extern "C" void __assertfail(const char *, const char *, unsigned, const char *, unsigned long);
KERNEL _start(int, char **argv, char **, int *status) {
  volatile char *volatile block = (char *)malloc(argv[1][0] == 'l' ? 20 << 20 : 24);
  if (!block) { *status = 9; return; }
  block[23] = 1;
  switch (argv[1][0]) {
  case 'p':
    *status = printf("%3d|%-4s|%.2s|%lld|%#x|%c|%6.2f|%*d|100%%\n", -5, "ab", "xyz", 1LL << 40, 255,
                     'q', 2.5, 3, 7);
    break;
  case 'a': __assertfail("x > 0", "f.cu", 12, "void f()", 1); break;
  case 'o': block[24] = 1; break;
  case 'u': free((void *)block); *status = block[0]; return;
  case 'd': free((void *)block);
  }
  free((void *)block);
}
"""

# As in LLVM's rpc.h after release 22. It calls for exit(0) by hand, after ringing if it may.
DOORBELL_CLIENT = KERNELS + """
struct Doorbell { unsigned long *value, *mailbox; unsigned event; };
struct Header { unsigned long mask; unsigned opcode; };
extern "C" { [[gnu::visibility("protected")]] struct {
  unsigned ports; Doorbell *doorbell; unsigned *inbox, *outbox; Header *header;
  unsigned long *slots; unsigned locks[LOCKS / 32];
} __llvm_rpc_client; }
KERNEL _start(int, char **, char **, int *status) {
  auto &client = __llvm_rpc_client;
  client.header[0] = {1, 0x63008000};
  client.slots[0] = 41;
  __atomic_store_n(client.outbox, 1, __ATOMIC_RELEASE);
  while (!__atomic_load_n(client.inbox, __ATOMIC_ACQUIRE)) {}
  *status = client.doorbell->value || client.locks[LOCKS / 32 - 1] ? 1 : client.slots[0];
}
"""

# Some functions that both libraries have, and the client.
OTHER_LIBRARY = """
extern "C" {
[[gnu::visibility("protected")]] struct { unsigned long words[69]; } __llvm_rpc_client;
unsigned long strlen(const char *text) { return *text ? 1 + strlen(text + 1) : 0; }
int isalpha(int c) { return c == '!'; }
}
namespace __llvm_libc {
unsigned long ports() { return __llvm_rpc_client.words[0]; }
}
"""

UNIT_TESTS = """#include <gtest/gtest.h>
namespace __llvm_libc {
namespace testing { using ::testing::Matcher; using ::testing::Test; }
unsigned long ports();
}
int (*volatile is_alpha)(int) = isalpha, (*volatile is_digit)(int) = isdigit;
TEST(Libc, Traps) { __builtin_trap(); }
TEST(Libc, SharesTheClient) { EXPECT_EQ(__llvm_libc::ports(), 256U); puts("served"); }
TEST(Libc, ComesFirst) { EXPECT_TRUE(is_alpha('!') && is_digit('1') && !strcmp(getenv("A"), "")); }
"""


def bare(tools, arch, text, *flags):
    """Built by plain clang, with nothing of ours."""
    (tools.folder / "bare.cpp").write_text(text)
    target = (["--target=nvptx64-nvidia-cuda", f"-march={arch}", "-Wl,--lto-emit-asm",
               "--cuda-feature=+ptx78", "-Wno-unknown-cuda-version"] if arch.startswith("sm_")
              else ["--target=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-nogpulib"])
    result = tools.run("clang++-22", *target, "-O1", "-flto", "-nostdlib", *flags, "bare.cpp",
                       "-o", "bare")
    assert result.returncode == 0, result.stderr
    return tools.folder / "bare"


def test_the_cuda_driver_s_own_functions(tools):
    image = bare(tools, "sm_75", DRIVER_CALLS)
    printed = tools.load("sm_75", image, "print")
    assert printed.stdout == " -5|ab  |xy|1099511627776|0xff|q|  2.50|  7|100%\n"
    assert printed.returncode == 9, "it returns the number of arguments"
    assert tools.load("sm_75", image, "large", flags=["--threads=3"]).returncode == 0
    full = tools.load("sm_75", image, "large", flags=["--heap-size=16M"])
    assert full.returncode == 9 and "--heap-size gives more" in full.stderr
    for action, said in {
            "assert": "f.cu:12: void f(): block: [0,0,0], thread: [0,0,0] Assertion `x > 0` failed",
            "overrun": "0 bytes past the end", "use": "freed", "double": "Double free"}.items():
        result = tools.load("sm_75", image, action)
        assert result.returncode == 134 and said in result.stderr, result.stderr


@pytest.mark.parametrize("locks, status", [(4096, 42), (16384, 42), (8192, 125)])
def test_the_client_with_a_doorbell(tools, arch, locks, status):
    image = bare(tools, arch, DOORBELL_CLIENT, f"-DLOCKS={locks}")
    assert tools.load(arch, image).returncode == status


@pytest.mark.parametrize("arch", ["sm_75", "gfx942"])
def test_its_library_links_beside_ours(tools, arch):
    other = tools.compile(arch, OTHER_LIBRARY, "-c", "-O2", "-fno-builtin", name="other.cpp")
    assert tools.run("llvm-ar-22", "rcs", "libother.a", other).returncode == 0
    result = tools.load(arch, tools.compile(arch, UNIT_TESTS, "-O2", "libother.a"), env={"A": ""})
    assert result.returncode == 1 and "PASSED  ] 2 tests" in result.stdout, result.stdout
    assert "served" in result.stdout
