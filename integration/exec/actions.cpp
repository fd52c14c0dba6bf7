// Does what its arguments say, in order.
#include "integration/exec/kernels.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

using namespace gridtest::protocol::cuda;

static struct Owner {
  DevicePointer words = 0;
  ~Owner() {
    if (words != 0)
      cuMemFree_v2(words);
  }
} owner;

static void print_device() {
  char name[64] = "no device";
  cuInit(0);
  cuDeviceGetName(name, sizeof name, 0);
  puts(name);
}

/// The name of the last agent, which is a GPU.
static void print_agent() {
  using Visit = int (*)(uint64_t, void *);
  static void *hsa = dlopen("libhsa-runtime64.so.1", RTLD_NOW);
  char name[64] = "no agent";
  reinterpret_cast<int (*)()>(dlsym(hsa, "hsa_init"))();
  reinterpret_cast<int (*)(Visit, void *)>(dlsym(hsa, "hsa_iterate_agents"))(
      [](uint64_t agent, void *to) {
        using Ask = int (*)(uint64_t, int, void *);
        return reinterpret_cast<Ask>(dlsym(hsa, "hsa_agent_get_info"))(agent, 0, to);
      },
      name);
  puts(name);
}

static void open_library(const char *name) {
  void *library = dlopen(name, RTLD_NOW);
  puts(!library ? dlerror() : dlsym(library, "gridtest_simulator") ? "simulator" : "other");
}

int main(int, char **word) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  while (*++word != nullptr) {
    const auto is = [&](const char *name) { return strcmp(*word, name) == 0; };
    if (is("device"))
      print_device();
    else if (is("agent"))
      print_agent();
    else if (is("open"))
      open_library(*++word);
    else if (is("launch"))
      launch(*++word, allocate());
    else if (is("leak"))
      allocate();
    else if (is("own"))
      owner.words = allocate();
    else if (is("abort"))
      abort();
    else if (is("_exit"))
      _exit(0);
    else if (is("fail"))
      return 7;
    else if (is("pause"))
      pause();
    else
      printf("%u\n", run(*word, is("race") || is("last_wins") ? 32 : 1));
  }
}
