// Takes the place of NVIDIA's driver, which no program on the simulator may ever load.
#include "gridtest/protocol/cuda.h"

#include <stdio.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

namespace gridtest::protocol::cuda {

#define DEFINE(name, ...)                                                                          \
  extern "C" [[gnu::visibility("default")]] Result name(__VA_ARGS__) { return Result::NoDevice; }
GRIDTEST_CUDA_FUNCTIONS(DEFINE)
DEFINE(cuFunctionOfTheFuture, void)

[[gnu::constructor]] static void announce() { puts("the vendor's driver was loaded"); }

} // namespace gridtest::protocol::cuda
