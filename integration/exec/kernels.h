// A few kernels, each with one fault or none, and their launch through the driver's API.
#pragma once

#include "gridtest/protocol/cuda.h"

namespace gridtest::protocol::cuda {

#define DECLARE(name, ...) extern "C" Result name(__VA_ARGS__);
GRIDTEST_CUDA_FUNCTIONS(DECLARE)
#undef DECLARE

/// Each is given 32 words, and has a line of its own in kernels.cu.
inline constexpr char k_kernels[] = R"(
.version 7.0
.target sm_75
.address_size 64
.file 1 "kernels.cu"
.visible .entry fill(.param .u64 to) {
  .reg .u64 a, b; .reg .u32 t;
  ld.param.u64 a, [to]; mov.u32 t, %tid.x; mul.wide.u32 b, t, 4; add.u64 a, a, b;
  .loc 1 10 1
  st.global.u32 [a], t; ret;
}
.visible .entry overrun(.param .u64 to) {
  .reg .u64 a;
  ld.param.u64 a, [to];
  .loc 1 20 1
  st.global.u32 [a+128], 1; ret;
}
.visible .entry race(.param .u64 to) {
  .reg .u64 a; .reg .u32 t;
  ld.param.u64 a, [to]; mov.u32 t, %ctaid.x;
  .loc 1 30 1
  st.global.u32 [a], t; ret;
}
.visible .entry spin(.param .u64 to) {
  .reg .u64 a; .reg .u32 t; .reg .pred p;
  ld.param.u64 a, [to];
  .loc 1 40 1
again:
  ld.volatile.global.u32 t, [a]; setp.ne.u32 p, t, 12345; @p bra again; ret;
}
.visible .entry last_wins(.param .u64 to) {
  .reg .u64 a; .reg .u32 t;
  ld.param.u64 a, [to]; mov.u32 t, %ctaid.x; atom.global.exch.b32 t, [a], t; ret;
}
.visible .entry stop(.param .u64 to) {
  .loc 1 50 1
  trap;
}
.visible .entry unknown(.param .u64 to) {
  .loc 1 60 1
  pmevent 1; ret;
}
)";

inline DevicePointer allocate() {
  Context context = nullptr;
  DevicePointer words = 0;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  cuMemAlloc_v2(&words, 128);
  return words;
}

/// Ignores every error, and does not wait.
inline void launch(const char *name, DevicePointer words, unsigned blocks = 1) {
  Module module = nullptr;
  Function kernel = nullptr;
  void *arguments[] = {&words};
  cuModuleLoadDataEx(&module, k_kernels, 0, nullptr, nullptr);
  cuModuleGetFunction(&kernel, module, name);
  cuLaunchKernel(kernel, blocks, 1, 1, 32 / blocks, 1, 1, 0, nullptr, arguments, nullptr);
}

/// Returns the first word and the last, added up.
inline unsigned run(const char *name, unsigned blocks = 1) {
  unsigned result[32] = {};
  const DevicePointer words = allocate();
  cuMemsetD8_v2(words, 0, sizeof result);
  launch(name, words, blocks);
  cuMemcpyDtoH_v2(result, words, sizeof result);
  cuMemFree_v2(words);
  return result[0] + result[31];
}

} // namespace gridtest::protocol::cuda
