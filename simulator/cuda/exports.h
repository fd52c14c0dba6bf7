// How the simulated driver and runtime export a function under one of NVIDIA's names, so that an
// entry point can be a row of a table.
#pragma once

#include "simulator/cuda/api.h"

/// Exports `name` as another name for a function of this library, whatever its parameters. C++ has
/// no way to alias a template's instance, so the assembler does it. The function must be local to
/// its file, or the linker may drop it for another file's copy, and the name with it.
#define GRIDTEST_EXPORT(name, ...)                                                                 \
  [[gnu::used]] static void export_##name() {                                                      \
    asm(".globl " #name "\n.type " #name ", @function\n.set " #name ", %c0" ::"i"(__VA_ARGS__));   \
  }

/// Exports a function that fails by its name.
#define GRIDTEST_LACKING(name)                                                                     \
  extern "C" [[gnu::visibility("default")]] gridtest::protocol::cuda::Result name() {              \
    return gridtest::protocol::cuda::lack(#name);                                                  \
  }

namespace gridtest::protocol::cuda {

/// Each library defines it: what a function that it lacks does.
Result lack(const char *name);

namespace {

/// `call` is the function, but for a null stream meaning the calling thread's own.
template <auto Function> struct OnThreadStream;
template <typename... Parameters, Result (*Function)(Parameters...)>
struct OnThreadStream<Function> {
  static Result call(Parameters... arguments) {
    const bool before = gridtest_cuda_use_thread_stream(true);
    const Result result = Function(arguments...);
    gridtest_cuda_use_thread_stream(before);
    return result;
  }
};

} // namespace
} // namespace gridtest::protocol::cuda
