// Opens the simulated CUDA driver as a loader does. Each test has a process to itself, because
// initialisation and faults last as long as the process.
#pragma once

#include "gridtest/protocol/cuda.h"
#include "gridtest/protocol/simulator.h"

#include <gtest/gtest.h>

#include <chrono>
#include <dlfcn.h>
#include <future>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

namespace gridtest::simulator {

using namespace protocol::cuda;
using enum Result;

inline constexpr char k_ptx_header[] = ".version 7.3\n.target sm_75\n.address_size 64\n";

class Cuda : public testing::Test, public Api {
protected:
  /// Runs `body` in a child, and fails if it fails or takes a minute.
  template <typename Body> static void in_child(Body body) {
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      body();
      std::fflush(nullptr);
      _exit(HasFailure() ? 1 : 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }

  void open() {
    for (const char *name : {"CUDA_VISIBLE_DEVICES", "CUDA_LAUNCH_BLOCKING"})
      unsetenv(name);
    library = dlopen(GRIDTEST_SIM_CUDA, RTLD_NOW);
    ASSERT_NE(library, nullptr);
#define GRIDTEST_BIND(name, ...) name = reinterpret_cast<decltype(name)>(dlsym(library, #name));
    GRIDTEST_CUDA_FUNCTIONS(GRIDTEST_BIND)
#undef GRIDTEST_BIND
    simulator = reinterpret_cast<protocol::SimulatorEntry>(
        dlsym(library, protocol::k_simulator_entry))(protocol::k_simulator_version);
  }

  /// Makes a context current, and `words` a zeroed page that the host shares with kernels.
  void start() {
    ASSERT_EQ(cuInit(0), Success);
    ASSERT_EQ(cuDevicePrimaryCtxRetain(&context, 0), Success);
    ASSERT_EQ(cuCtxSetCurrent(context), Success);
    ASSERT_EQ(cuMemHostAlloc(reinterpret_cast<void **>(&words), 4096, k_host_alloc_device_map),
              Success);
    std::fill_n(words, 1024, 0);
  }

  Result load(const std::string &text) {
    return cuModuleLoadDataEx(&module, text.c_str(), 0, nullptr, nullptr);
  }

  /// A kernel that starts with its pointer argument in %rd0, its thread in %r0 and its block in
  /// %r1.
  Function kernel(const std::string &body, const std::string &before = "",
                  const std::string &tuning = "") {
    EXPECT_EQ(load(k_ptx_header + before + ".entry k(.param .u64 p) " + tuning +
                   "{ .reg .b64 %rd<9>; .reg .b32 %r<9>; .reg .pred %p<4>; ld.param.u64 %rd0, [p];"
                   "mov.u32 %r0, %tid.x; mov.u32 %r1, %ctaid.x;" +
                   body + "}"),
              Success);
    Function function = nullptr;
    EXPECT_EQ(cuModuleGetFunction(&function, module, "k"), Success);
    return function;
  }

  struct Shape {
    unsigned blocks = 1;
    unsigned threads = 1;
    unsigned shared_bytes = 0;
    Stream stream = nullptr;
    void *argument = nullptr; ///< By default `words`.
  };

  Result launch(Function function, Shape shape) {
    void *argument = shape.argument != nullptr ? shape.argument : words;
    void *parameters[] = {static_cast<void *>(&argument)};
    return cuLaunchKernel(function, shape.blocks, 1, 1, shape.threads, 1, 1, shape.shared_bytes,
                          shape.stream, parameters, nullptr);
  }

  Result run(Function function, Shape shape) {
    const Result result = launch(function, shape);
    return result != Success ? result : cuCtxSynchronize();
  }

  /// Sets word 0 when it starts, and ends when the host sets word 1.
  Function waiting_kernel() {
    return kernel("st.volatile.u32 [%rd0], 1; W: ld.volatile.u32 %r2, [%rd0+4];"
                  "setp.eq.u32 %p0, %r2, 0; @%p0 bra W;");
  }
  uint32_t peek(unsigned index) const { return __atomic_load_n(&words[index], __ATOMIC_ACQUIRE); }
  void end_waiting_kernel() const { __atomic_store_n(&words[1], 1, __ATOMIC_RELEASE); }

  template <typename Call> std::future<Result> on_other_thread(const Call &call) {
    return std::async(std::launch::async, [this, call] {
      cuCtxSetCurrent(context);
      return call();
    });
  }

  static bool is_stuck(const std::future<Result> &call) {
    return call.wait_for(std::chrono::milliseconds(30)) == std::future_status::timeout;
  }

  std::string findings() const {
    std::string text;
    simulator->take_findings(
        [](void *to, const protocol::Finding *finding) {
          static_cast<std::string *>(to)->append(finding->text).append("\n");
        },
        &text);
    return text;
  }

  void *library = nullptr;
  const protocol::Simulator *simulator = nullptr;
  Context context = nullptr;
  Module module = nullptr;
  uint32_t *words = nullptr;
};

#define CUDA_TEST(suite, name)                                                                     \
  class suite##name : public Cuda {                                                                \
  protected:                                                                                       \
    void body();                                                                                   \
  };                                                                                               \
  GTEST_TEST_(suite, name, suite##name, testing::internal::GetTypeId<Cuda>()) {                    \
    in_child([this] {                                                                              \
      open();                                                                                      \
      body();                                                                                      \
    });                                                                                            \
  }                                                                                                \
  void suite##name::body()

#define EXPECT_HAS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

} // namespace gridtest::simulator
