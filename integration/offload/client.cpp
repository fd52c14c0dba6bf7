// Runs a plain AMD program under LLVM's offload library, whose own server answers its host calls.
//
//   offload-client IMAGE THREADS [ARGUMENT...]
#include <OffloadAPI.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <span>
#include <string>

namespace {

constexpr int k_failed = 125;

void check(ol_result_t result) {
  if (result == nullptr)
    return;
  std::fprintf(stderr, "offload-client: %s\n", result->Details);
  std::exit(k_failed);
}

ol_device_handle_t find_amd_gpu() {
  ol_device_handle_t found = nullptr;
  const auto visit = [](ol_device_handle_t device, void *result) {
    ol_platform_handle_t platform = nullptr;
    ol_platform_backend_t backend = {};
    check(olGetDeviceInfo(device, OL_DEVICE_INFO_PLATFORM, sizeof(void *),
                          static_cast<void *>(&platform)));
    check(olGetPlatformInfo(platform, OL_PLATFORM_INFO_BACKEND, sizeof backend, &backend));
    if (backend == OL_PLATFORM_BACKEND_AMDGPU)
      *static_cast<ol_device_handle_t *>(result) = device;
    return backend != OL_PLATFORM_BACKEND_AMDGPU;
  };
  check(olIterateDevices(visit, static_cast<void *>(&found)));
  if (found == nullptr) {
    std::fputs("offload-client: there is no AMD GPU\n", stderr);
    std::exit(k_failed);
  }
  return found;
}

/// Zeroed host memory that the device can reach.
template <typename T> T *allocate(ol_device_handle_t device, size_t count) {
  void *memory = nullptr;
  check(olMemAlloc(device, OL_ALLOC_TYPE_HOST, count * sizeof(T), &memory));
  return static_cast<T *>(std::memset(memory, 0, count * sizeof(T)));
}

char **copy_list(ol_device_handle_t device, std::span<char *> words) {
  char **list = allocate<char *>(device, words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) {
    const size_t size = std::strlen(words[i]) + 1;
    list[i] = static_cast<char *>(std::memcpy(allocate<char>(device, size), words[i], size));
  }
  return list;
}

/// Those of `_start`. `_begin` takes the first three.
struct Arguments {
  int argc;
  char **argv;
  char **envp;
  void *result;
};

} // namespace

int main(int argc, char **argv) {
  if (argc < 3)
    return k_failed;
  std::ifstream file(argv[1], std::ios::binary);
  const std::string image(std::istreambuf_iterator<char>(file), {});
  const auto threads = static_cast<uint32_t>(std::strtoul(argv[2], nullptr, 10));

  // LLVM's server ends the process for the device's `exit`, and flushes nothing.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  check(olInit());
  ol_device_handle_t device = find_amd_gpu();
  ol_program_handle_t program = nullptr;
  ol_queue_handle_t queue = nullptr;
  check(olCreateProgram(device, image.data(), image.size(), &program));
  check(olCreateQueue(device, &queue));

  argv[2] = argv[1];
  Arguments arguments{argc - 2, copy_list(device, {argv + 2, argv + argc}), copy_list(device, {}),
                      nullptr};
  int *status = allocate<int>(device, 1);
  check(olMemAlloc(device, OL_ALLOC_TYPE_DEVICE, sizeof *status, &arguments.result));
  check(olMemFill(queue, arguments.result, sizeof *status, status, sizeof *status));
  const auto launch = [&](const char *name, size_t argument_bytes, uint32_t size) {
    ol_symbol_handle_t kernel = nullptr;
    const ol_kernel_launch_size_args_t grid{1, {1, 1, 1}, {size, 1, 1}, 0};
    check(olGetSymbol(program, name, OL_SYMBOL_KIND_KERNEL, &kernel));
    check(olLaunchKernel(queue, device, kernel, argument_bytes != 0 ? &arguments : nullptr,
                         argument_bytes, &grid));
    check(olSyncQueue(queue));
  };
  launch("_begin", offsetof(Arguments, result), 1);
  launch("_start", sizeof arguments, threads);
  launch("_end", 0, 1);

  check(olMemcpy(queue, status, device, arguments.result, device, sizeof *status));
  check(olSyncQueue(queue));
  const int result = *status;
  check(olDestroyQueue(queue));
  check(olDestroyProgram(program));
  check(olShutDown());
  return result;
}
