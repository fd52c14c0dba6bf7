// Our CUDA runtime. Its handles and most of its errors are the driver's, so most of its functions
// are the driver's too, behind a wrapper that finds a context and remembers the last error.
#pragma once

#include "simulator/cuda/exports.h"
#include "simulator/cudart/types.h"

namespace gridtest::cudart {

// The errors that only the runtime has.
inline constexpr Result k_invalid_configuration{9};
inline constexpr Result k_invalid_pitch{12};
inline constexpr Result k_invalid_symbol{13};
inline constexpr Result k_invalid_direction{21};
inline constexpr Result k_missing_configuration{52};
inline constexpr Result k_invalid_device_function{98};

/// What a function needs before it is called.
enum class Needs : uint8_t { Nothing, Driver, Context };

Result prepare(Needs needs);

/// Keeps a failure for `cudaGetLastError`.
Result remember(Result result);

namespace {

template <auto Function, Needs Needed = Needs::Context> struct Entry;
template <typename... Parameters, Result (*Function)(Parameters...), Needs Needed>
struct Entry<Function, Needed> {
  static Result call(Parameters... arguments) {
    const Result ready = prepare(Needed);
    return remember(ready != Result::Success ? ready : Function(arguments...));
  }
};

} // namespace

/// A row of a table of exports: NVIDIA's name, our function and, if not a context, what it needs.
#define GRIDTEST_CUDART(name, ...) GRIDTEST_EXPORT(name, Entry<__VA_ARGS__>::call)

/// The same with the twin that --default-stream per-thread calls, whose name has this suffix.
#define GRIDTEST_CUDART_TWINS(name, suffix, function)                                              \
  GRIDTEST_CUDART(name, function)                                                                  \
  GRIDTEST_EXPORT(name##_##suffix, OnThreadStream<Entry<function>::call>::call)

/// Exports a function as it is, without `Entry` around it.
#define GRIDTEST_CUDART_PLAIN extern "C" [[gnu::visibility("default")]]

inline DevicePointer address_of(const void *pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

/// The driver's kernel for a host stub, or for a handle that `cudaGetKernel` gave.
Result find_kernel(const void *stub, Function &kernel);
Result find_variable(const void *symbol, DevicePointer &address, size_t &size);
/// After a reset of the device, gives each `__managed__` variable its new memory.
void renew_managed_variables();

Result read_properties(DeviceProperties12 *properties, Device device);
Result read_properties(DeviceProperties13 *properties, Device device);

} // namespace gridtest::cudart
