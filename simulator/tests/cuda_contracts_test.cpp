// Breaks each rule that the simulated CUDA driver enforces, and is refused.
#include "simulator/tests/cuda_fixture.h"

#include <thread>

namespace gridtest::simulator {
namespace {

CUDA_TEST(Binding, UnsuffixedNamesFail) {
  start();
  for (const char *name : {"cuMemAlloc", "cuMemFree", "cuMemAllocHost", "cuMemHostGetDevicePointer",
                           "cuMemcpyHtoD", "cuMemcpyDtoH", "cuModuleGetGlobal", "cuStreamDestroy",
                           "cuCtxDestroy", "cuDevicePrimaryCtxRelease"})
    EXPECT_EQ(reinterpret_cast<Result (*)()>(dlsym(library, name))(), InvalidContext) << name;
}

CUDA_TEST(Binding, CallsNeedInitialisationAndAContextOnTheirThread) {
  int count = 0;
  EXPECT_EQ(cuDeviceGetCount(&count), NotInitialized);
  EXPECT_EQ(cuInit(1), InvalidValue);
  EXPECT_EQ(cuInit(0), Success);
  EXPECT_EQ(cuCtxSynchronize(), InvalidContext);
  start();
  EXPECT_EQ(cuCtxSynchronize(), Success);
  std::thread([&] { EXPECT_EQ(cuCtxSynchronize(), InvalidContext); }).join();
  EXPECT_EQ(cuDevicePrimaryCtxRelease_v2(0), Success);
  EXPECT_EQ(cuCtxSynchronize(), InvalidContext);
}

CUDA_TEST(Binding, VisibleDevicesAreFilteredAndRenumbered) {
  setenv("GRIDTEST_SIM_DEVICES", "4", 1);
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  EXPECT_EQ(cuInit(0), NoDevice);
  setenv("CUDA_VISIBLE_DEVICES", "2,0,9,1", 1);
  ASSERT_EQ(cuInit(0), Success);
  int count = 0;
  char id[16];
  cuDeviceGetCount(&count);
  cuDeviceGetPCIBusId(id, sizeof id, 0);
  EXPECT_EQ(count, 2);
  EXPECT_STREQ(id, "ffff:02:00.0");
  EXPECT_EQ(cuDeviceGet(&count, 2), InvalidDevice);
}

CUDA_TEST(Binding, AForkedChildCannotUseTheDriver) {
  start();
  in_child([&] {
    EXPECT_EQ(cuCtxSynchronize(), NotInitialized);
    EXPECT_EQ(cuInit(0), NotInitialized);
  });
}

CUDA_TEST(Modules, EachBadImageHasItsError) {
  start();
  const std::string header = k_ptx_header;
  EXPECT_EQ(load("hello"), InvalidImage);
  EXPECT_EQ(load("\177ELF"), NoBinaryForGpu);
  EXPECT_EQ(load(".version 7.3 .target sm_80 .address_size 64"), NoBinaryForGpu);
  EXPECT_EQ(load(".version 9.9 .target sm_75 .address_size 64"), UnsupportedPtxVersion);
  EXPECT_EQ(load(header + "bytes after a missing NUL"), InvalidPtx);
  EXPECT_EQ(load(header + ".extern .func missing();"), InvalidPtx);
  EXPECT_EQ(load(header + ".extern .global .b8 __init_array_start[];"), InvalidPtx);
  EXPECT_EQ(load(header + ".const .b8 c[65537];"), InvalidPtx);
  EXPECT_EQ(load(header + ".entry k(.param .b8 p[4097]) {}"), InvalidPtx);
  setenv("CUDA_DISABLE_PTX_JIT", "1", 1);
  EXPECT_EQ(load(header), JitCompilationDisabled);
}

CUDA_TEST(Modules, SymbolsAndHandlesAreChecked) {
  start();
  Function function = kernel("", ".func helper() { ret; }");
  Function other = nullptr;
  DevicePointer address = 0;
  EXPECT_EQ(cuModuleGetFunction(&other, module, "helper"), NotFound);
  EXPECT_EQ(cuModuleGetGlobal_v2(&address, nullptr, module, "k"), NotFound);
  EXPECT_EQ(cuModuleUnload(module), Success);
  EXPECT_EQ(cuModuleUnload(module), InvalidHandle);
  EXPECT_EQ(launch(function, {}), InvalidHandle);
}

CUDA_TEST(Modules, TheLogIsCutToItsSizeWhichCountsTheNul) {
  start();
  char log[] = "xxxxxxxxxxxx";
  JitOption options[] = {JitOption::ErrorLog, JitOption::ErrorLogSize};
  void *values[] = {log, reinterpret_cast<void *>(7)};
  EXPECT_EQ(cuModuleLoadDataEx(&module, ".version 7.3\n?", 2, options, values), InvalidPtx);
  EXPECT_STREQ(log, "line 2");
  EXPECT_EQ(values[1], reinterpret_cast<void *>(7));
}

CUDA_TEST(Memory, RangesAndFreesAreChecked) {
  start();
  DevicePointer address = 0;
  uint32_t word = 0;
  EXPECT_EQ(cuMemAlloc_v2(&address, 0), InvalidValue);
  EXPECT_EQ(cuMemAlloc_v2(&address, size_t{1} << 40), OutOfMemory);
  ASSERT_EQ(cuMemAlloc_v2(&address, 1 << 20), Success);
  EXPECT_EQ(cuMemcpyDtoH_v2(&word, address + (1 << 20) - 4, 4), Success);
  EXPECT_EQ(word, 0xffff7fff);
  EXPECT_EQ(cuMemcpyDtoH_v2(&word, address + (1 << 20) - 3, 4), InvalidValue);
  EXPECT_EQ(cuMemcpyHtoD_v2(address - 1, &word, 4), InvalidValue);
  EXPECT_EQ(cuMemsetD8_v2(address, 0, (1 << 20) + 1), InvalidValue);
  EXPECT_EQ(cuMemFree_v2(address + 8), InvalidValue);
  EXPECT_EQ(cuMemFreeHost(reinterpret_cast<void *>(address)), InvalidValue);
  EXPECT_EQ(cuMemFree_v2(address), Success);
  EXPECT_EQ(cuMemFree_v2(address), InvalidValue);
  EXPECT_EQ(run(kernel("st.u32 [%rd0], 1;"), {.argument = reinterpret_cast<void *>(address)}),
            IllegalAddress);
  EXPECT_HAS(findings(), "that has been freed");
}

CUDA_TEST(Memory, KernelsReachOnlyMappedHostMemory) {
  start();
  void *memory = nullptr;
  DevicePointer address = 0;
  for (const unsigned flags : {k_host_alloc_device_map | k_host_alloc_write_combined, 0U}) {
    ASSERT_EQ(cuMemHostAlloc(&memory, 64, flags), Success);
    EXPECT_EQ(cuMemHostGetDevicePointer_v2(&address, memory, 0), InvalidValue);
  }
  EXPECT_EQ(run(kernel("st.u32 [%rd0], 1;"), {.argument = memory}), IllegalAddress);
}

CUDA_TEST(Memory, AKernelCannotReachTheHostsOwnMemory) {
  start();
  uint32_t word = 0;
  EXPECT_EQ(run(kernel("st.u32 [%rd0], 1;"), {.argument = &word}), IllegalAddress);
  EXPECT_EQ(word, 0U);
}

CUDA_TEST(Memory, HostMemoryHasNoAtomicUpdates) {
  start();
  EXPECT_EQ(run(kernel("red.add.u32 [%rd0], 1;"), {}), IllegalAddress);
  EXPECT_HAS(findings(), "not atomic");
}

CUDA_TEST(Memory, ANonBlockingStreamDoesNotWaitForCopies) {
  start();
  DevicePointer address = 0;
  Stream stream = nullptr;
  const uint32_t seven = 7;
  Function copy = kernel("ld.u32 %r2, [g]; st.u32 [%rd0], %r2;", ".global .u32 g;");
  cuModuleGetGlobal_v2(&address, nullptr, module, "g");
  cuStreamCreate(&stream, k_stream_non_blocking);
  cuMemcpyHtoD_v2(address, &seven, 4);
  EXPECT_EQ(run(copy, {.stream = stream}), Success);
  EXPECT_EQ(words[0], 0U);
  cuMemsetD8_v2(address, 1, 4);
  EXPECT_EQ(run(copy, {.stream = stream}), Success);
  EXPECT_EQ(words[0], 7U);
}

CUDA_TEST(Blocking, CallsWaitForARunningKernel) {
  start();
  DevicePointer address = 0;
  DevicePointer other = 0;
  Function function = nullptr;
  cuMemAlloc_v2(&address, 4);
  Function waiting = waiting_kernel();
  const std::function<Result()> calls[] = {
      [&] { return cuMemAlloc_v2(&other, 4); },
      [&] { return cuMemcpyDtoH_v2(&other, address, 4); },
      [&] { return cuMemFree_v2(address); },
      [&] { return cuCtxSetLimit(Limit::StackSize, 2048); },
      [&] { return cuModuleGetFunction(&function, module, "k"); },
      [&] { return cuModuleUnload(module); }};
  for (const auto &call : calls) {
    words[1] = 0;
    ASSERT_EQ(launch(waiting, {}), Success);
    EXPECT_EQ(cuStreamQuery(nullptr), NotReady);
    std::future<Result> result = on_other_thread(call);
    EXPECT_TRUE(is_stuck(result)) << &call - calls;
    end_waiting_kernel();
    EXPECT_EQ(result.get(), Success);
  }
}

CUDA_TEST(Blocking, ALaunchMayBlock) {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
  start();
  std::future<Result> result = on_other_thread([&] { return launch(waiting_kernel(), {}); });
  EXPECT_TRUE(is_stuck(result));
  end_waiting_kernel();
  EXPECT_EQ(result.get(), Success);
}

CUDA_TEST(Blocking, ALaunchMayNotStartUntilItIsQueried) {
  setenv("GRIDTEST_SIM_LAUNCH", "late", 1);
  start();
  end_waiting_kernel();
  launch(waiting_kernel(), {});
  EXPECT_EQ(cuStreamQuery(nullptr), NotReady);
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  EXPECT_EQ(peek(0), 0U);
  while (cuStreamQuery(nullptr) == NotReady)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_EQ(peek(0), 1U);
}

CUDA_TEST(Launch, TheGridHasLimits) {
  start();
  Function function = kernel("");
  void *parameters[] = {static_cast<void *>(&words)};
  for (const auto &[bx, by, tx, ty, tz] :
       std::initializer_list<std::array<unsigned, 5>>{{0, 1, 1, 1, 1},
                                                      {1, 1, 1, 0, 1},
                                                      {1U << 31, 1, 1, 1, 1},
                                                      {1, 65536, 1, 1, 1},
                                                      {1, 1, 1025, 1, 1},
                                                      {1, 1, 1, 1, 65},
                                                      {1, 1, 33, 32, 1}})
    EXPECT_EQ(cuLaunchKernel(function, bx, by, 1, tx, ty, tz, 0, nullptr, parameters, nullptr),
              InvalidValue);
  EXPECT_EQ(run(function, {.threads = 1024}), Success);
  EXPECT_EQ(run(kernel("", "", ".maxntid 64"), {.threads = 65}), LaunchOutOfResources);
  EXPECT_EQ(run(kernel("", "", ".reqntid 64"), {.threads = 32}), InvalidValue);
}

CUDA_TEST(Launch, ArgumentsComeInOneWayAndTheRightSize) {
  start();
  Function function = kernel("st.u32 [%rd0], 5;");
  size_t size = 4;
  void *parameters[] = {static_cast<void *>(&words)};
  void *extra[] = {reinterpret_cast<void *>(1), parameters[0], reinterpret_cast<void *>(2), &size,
                   nullptr};
  const auto launch_with = [&](void **list, void **packed) {
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, list, packed);
  };
  EXPECT_EQ(launch_with(nullptr, nullptr), InvalidValue);
  EXPECT_EQ(launch_with(parameters, extra), InvalidValue);
  EXPECT_EQ(launch_with(nullptr, extra), LaunchOutOfResources);
  size = 8;
  EXPECT_EQ(launch_with(nullptr, extra), Success);
  cuCtxSynchronize();
  EXPECT_EQ(words[0], 5U);
}

CUDA_TEST(Launch, MuchSharedMemoryMustBeAskedFor) {
  start();
  Function function = kernel("st.shared.u32 [s], 1;", ".shared .u32 s[256];");
  EXPECT_EQ(run(function, {.shared_bytes = 47 << 10}), Success);
  EXPECT_EQ(run(function, {.shared_bytes = 48 << 10}), InvalidValue);
  EXPECT_EQ(cuFuncSetAttribute(function, FunctionAttribute::MaxDynamicSharedBytes, 64 << 10),
            InvalidValue);
  EXPECT_EQ(cuFuncSetAttribute(function, FunctionAttribute::MaxDynamicSharedBytes, 63 << 10),
            Success);
  EXPECT_EQ(run(function, {.shared_bytes = 63 << 10}), Success);
  load(std::string(k_ptx_header) + ".entry k() { .shared .b8 s[49153]; }");
  EXPECT_EQ(cuModuleGetFunction(&function, module, "k"), InvalidPtx);
}

CUDA_TEST(Launch, RecursionNeedsAStackLimit) {
  start();
  Function function =
      kernel("{ .param .u32 a; st.param.u32 [a], 50; call f, (a); }",
             ".func f(.param .u32 n) { .local .b8 l[100]; .reg .b32 r; .reg .pred p;"
             "ld.param.u32 r, [n]; setp.eq.u32 p, r, 0; @p ret; sub.u32 r, r, 1;"
             "{ .param .u32 a; st.param.u32 [a], r; call f, (a); } }");
  EXPECT_EQ(run(kernel(".local .b8 big[9000]; st.local.u8 [big+8999], 1;"), {}), Success);
  EXPECT_EQ(cuCtxSetLimit(Limit::StackSize, 8192), Success);
  EXPECT_EQ(run(function, {}), Success);
  EXPECT_EQ(cuCtxSetLimit(Limit::StackSize, 1024), Success);
  EXPECT_EQ(run(function, {}), HardwareStackError);
  EXPECT_HAS(findings(), "Try --stack-size 8192");
}

CUDA_TEST(Launch, StacksCostMemoryWhateverTheGrid) {
  start();
  DevicePointer address = 0;
  EXPECT_EQ(cuCtxSetLimit(Limit::StackSize, (512 << 10) + 1), InvalidValue);
  ASSERT_EQ(cuMemAlloc_v2(&address, size_t{15} << 30), Success);
  EXPECT_EQ(cuCtxSetLimit(Limit::StackSize, 512 << 10), OutOfMemory);
}

CUDA_TEST(Launch, BlocksAreNotAllResident) {
  start();
  launch(kernel("mad.wide.u32 %rd1, %r1, 4, %rd0; st.volatile.u32 [%rd1+8], 1;"
                "W: ld.volatile.u32 %r2, [%rd0+4]; setp.eq.u32 %p0, %r2, 0; @%p0 bra W;"),
         {.blocks = 100});
  while (peek(2 + 1) == 0)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_EQ(peek(2 + 99), 0U);
  end_waiting_kernel();
  EXPECT_EQ(cuCtxSynchronize(), Success);
  EXPECT_EQ(peek(2 + 99), 1U);
}

CUDA_TEST(Launch, AWarpMustReachOneAlignedBarrier) {
  start();
  const auto split = [&](const std::string &barrier) {
    return kernel("setp.eq.u32 %p0, %r0, 0; @%p0 " + barrier + " 0; @!%p0 " + barrier + " 0;");
  };
  EXPECT_EQ(run(split("barrier.sync"), {.threads = 32}), Success);
  EXPECT_EQ(run(split("bar.sync"), {.threads = 32}), LaunchFailed);
  EXPECT_HAS(findings(), "different barriers");
}

CUDA_TEST(Launch, ASecondStreamRunsWhileAKernelWaits) {
  start();
  Stream other = nullptr;
  cuStreamCreate(&other, k_stream_non_blocking);
  Function small = kernel("st.u32 [%rd0+8], 5;");
  Function large = kernel(".local .b8 big[9000]; st.local.u8 [big], 1;");
  launch(waiting_kernel(), {});
  while (peek(0) == 0)
    std::this_thread::yield();
  EXPECT_EQ(launch(small, {.stream = other}), Success);
  EXPECT_EQ(cuStreamSynchronize(other), Success);
  EXPECT_EQ(peek(2), 5U);
  std::future<Result> more_stack =
      on_other_thread([&] { return launch(large, {.stream = other}); });
  std::future<Result> more_shared = on_other_thread(
      [&] { return cuFuncSetAttribute(small, FunctionAttribute::MaxDynamicSharedBytes, 50000); });
  EXPECT_TRUE(is_stuck(more_stack));
  EXPECT_TRUE(is_stuck(more_shared));
  end_waiting_kernel();
  EXPECT_EQ(more_stack.get(), Success);
}

/// Returns the result, and the log of information or of errors.
std::pair<Result, std::string> link(const Api &api, const std::string &tuning, uintptr_t cap) {
  std::string text = k_ptx_header + (".func f() {} .entry k() " + tuning) + "{ call f; }";
  char info[200] = {}, errors[200] = {};
  JitOption options[] = {JitOption::InfoLog, JitOption::InfoLogSize, JitOption::ErrorLog,
                         JitOption::ErrorLogSize, JitOption::MaxRegisters};
  void *values[] = {info, reinterpret_cast<void *>(sizeof info), errors,
                    reinterpret_cast<void *>(sizeof errors), reinterpret_cast<void *>(cap)};
  LinkState state = nullptr;
  EXPECT_EQ(api.cuLinkCreate_v2(cap != 0 ? 5 : 4, options, values, &state), Success);
  EXPECT_EQ(api.cuLinkAddData_v2(state, JitInput::Ptx, text.data(), text.size(), "", 0, {}, {}),
            InvalidValue);
  EXPECT_EQ(api.cuLinkAddData_v2(state, JitInput::Ptx, text.data(), text.size() + 1, "", 0, {}, {}),
            Success);
  void *cubin = nullptr;
  const Result result = api.cuLinkComplete(state, &cubin, nullptr);
  return {result, result == Success ? info : errors};
}

CUDA_TEST(Link, CalleesMustFitWithinTheLargestBlock) {
  start();
  EXPECT_EQ(link(*this, "", 0).first, Success);
  EXPECT_EQ(link(*this, ".maxntid 1024", 0).first, InvalidPtx);
  EXPECT_HAS(link(*this, ".maxntid 1024", 72).second, "may have 64 registers, and calls");
  EXPECT_EQ(link(*this, ".maxntid 1024", 64).first, Success);
}

CUDA_TEST(Link, ABoundAloneHalvesTheRegistersAndOverridesTheCap) {
  start();
  EXPECT_HAS(link(*this, ".maxntid 1024", 64).second, "at most 32 registers");
  EXPECT_HAS(link(*this, ".maxntid 1024 .minnctapersm 1", 40).second, "at most 64 registers");
  EXPECT_HAS(link(*this, "", 40).second, "at most 40 registers");
}

CUDA_TEST(Failure, AFaultComesLateAndLastsForEver) {
  start();
  DevicePointer address = 0;
  EXPECT_EQ(launch(kernel("trap;"), {}), Success);
  EXPECT_EQ(cuMemAlloc_v2(&address, 4), LaunchFailed);
  EXPECT_EQ(cuCtxSynchronize(), LaunchFailed);
  cuDevicePrimaryCtxRelease_v2(0);
  EXPECT_EQ(cuDevicePrimaryCtxRetain(&context, 0), LaunchFailed);
}

CUDA_TEST(Failure, TeardownDoesNotCancelAKernel) {
  start();
  launch(waiting_kernel(), {});
  std::future<Result> result = on_other_thread([&] { return cuDevicePrimaryCtxRelease_v2(0); });
  EXPECT_TRUE(is_stuck(result));
  Context again = nullptr;
  cuDevicePrimaryCtxRetain(&again, 0);
  end_waiting_kernel();
  EXPECT_EQ(result.get(), Success);
}

CUDA_TEST(Injection, TheChosenCallFailsAndNoOther) {
  setenv("GRIDTEST_SIM_FAIL", "cuCtxSynchronize:2", 1);
  start();
  EXPECT_EQ(cuCtxSynchronize(), Success);
  EXPECT_EQ(cuCtxSynchronize(), Unknown);
  EXPECT_EQ(cuCtxSynchronize(), Success);
}

CUDA_TEST(Injection, BadSettingsAreRefusedByName) {
  setenv("GRIDTEST_SIM_DEVICES", "many", 1);
  EXPECT_EQ(cuInit(0), InvalidValue);
  EXPECT_HAS(findings(), "GRIDTEST_SIM_DEVICES is 'many'");
  EXPECT_HAS(simulator->configure("processor", "sm_70"), "sm_75, sm_80");
  EXPECT_HAS(simulator->configure("check", "race,"), "no checker named ''");
  EXPECT_HAS(simulator->configure("schedule-seed", "-1"), "not a number");
}

} // namespace
} // namespace gridtest::simulator
