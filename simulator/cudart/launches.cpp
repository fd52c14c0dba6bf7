// Launching kernels, and their attributes and occupancy.
#include "simulator/cudart/runtime.h"

#include <algorithm>
#include <climits>

namespace gridtest::cudart {
namespace {

constexpr int k_attribute_cooperative = 2;

/// `<<<>>>` pushes its configuration before its arguments are evaluated, and they may launch too.
thread_local struct {
  Configuration items[16];
  size_t count;
} pushed;

bool fits(Dim3 size, DeviceAttribute first, Device device) {
  int attribute = static_cast<int>(first);
  return std::ranges::all_of(std::initializer_list{size.x, size.y, size.z}, [&](unsigned count) {
    int most = 0;
    cuDeviceGetAttribute(&most, DeviceAttribute{attribute++}, device);
    return count != 0 && count <= static_cast<unsigned>(most);
  });
}

/// The driver has one error for all that is wrong with a launch.
bool is_valid_shape(const Configuration &wanted) {
  Device device = 0;
  int most_threads = 0;
  cuCtxGetDevice(&device);
  cuDeviceGetAttribute(&most_threads, DeviceAttribute::MaxThreadsPerBlock, device);
  return fits(wanted.blocks, DeviceAttribute::MaxGridX, device) &&
         fits(wanted.threads, DeviceAttribute::MaxBlockX, device) &&
         wanted.threads.x * wanted.threads.y * wanted.threads.z <=
             static_cast<unsigned>(most_threads);
}

Result launch_with(const Configuration *wanted, const void *stub, void **arguments) {
  if (wanted == nullptr)
    return Result::InvalidValue;
  Function kernel = nullptr;
  GRIDTEST_CUDA_TRY(find_kernel(stub, kernel));
  const auto &[blocks, threads, shared_bytes, stream, attributes, attribute_count] = *wanted;
  const LaunchConfig config{{blocks.x, blocks.y, blocks.z},
                            {threads.x, threads.y, threads.z},
                            static_cast<unsigned>(std::min<size_t>(shared_bytes, UINT_MAX)),
                            stream,
                            attributes,
                            attribute_count};
  const Result result = cuLaunchKernelEx(&config, kernel, arguments, nullptr);
  return result == Result::InvalidValue && !is_valid_shape(*wanted) ? k_invalid_configuration
                                                                    : result;
}

Result launch(const void *stub, Dim3 blocks, Dim3 threads, void **arguments, size_t shared_bytes,
              Stream stream) {
  const Configuration wanted{blocks, threads, shared_bytes, stream};
  return launch_with(&wanted, stub, arguments);
}

Result launch_cooperatively(const void *stub, Dim3 blocks, Dim3 threads, void **arguments,
                            size_t shared_bytes, Stream stream) {
  LaunchAttribute cooperative{k_attribute_cooperative, {1}};
  const Configuration wanted{blocks, threads, shared_bytes, stream, &cooperative, 1};
  return launch_with(&wanted, stub, arguments);
}

/// `call` is a driver's function, but takes a host stub where that takes a kernel.
template <auto Call> struct ByStub;
template <typename... Parameters, Result (*Call)(Parameters...)> struct ByStub<Call> {
  static Result call(Parameters... arguments) {
    Result found = Result::Success;
    const auto translate = [&]<typename Argument>(Argument &argument) {
      if constexpr (std::is_same_v<Argument, Function>)
        found = find_kernel(argument, argument);
    };
    (translate(arguments), ...);
    return found == Result::Success ? Call(arguments...) : found;
  }
};

Result get_attributes(FunctionAttributes *attributes, Function kernel) {
  GRIDTEST_CUDA_TRY(give(attributes, FunctionAttributes{}));
  GRIDTEST_CUDA_TRY(
      cuFuncGetAttribute(&attributes->max_threads, FunctionAttribute::MaxThreadsPerBlock, kernel));
  int attribute = static_cast<int>(FunctionAttribute::SharedBytes), value = 0;
  for (size_t &bytes : attributes->bytes) {
    GRIDTEST_CUDA_TRY(cuFuncGetAttribute(&value, FunctionAttribute{attribute++}, kernel));
    bytes = value;
  }
  for (int &other : attributes->others)
    GRIDTEST_CUDA_TRY(cuFuncGetAttribute(&other, FunctionAttribute{attribute++}, kernel));
  return Result::Success;
}

Result get_kernel(Function *place, Function kernel) { return give(place, kernel); }

} // namespace

GRIDTEST_CUDART_PLAIN unsigned __cudaPushCallConfiguration(Dim3 blocks, Dim3 threads,
                                                           size_t shared_bytes, Stream stream) {
  if (pushed.count == std::size(pushed.items))
    return static_cast<unsigned>(lack("launches nested over 16 deep in each other's arguments"));
  pushed.items[pushed.count++] = {blocks, threads, shared_bytes, stream};
  return 0;
}

GRIDTEST_CUDART_PLAIN Result __cudaPopCallConfiguration(Dim3 *blocks, Dim3 *threads,
                                                        size_t *shared_bytes, Stream *stream) {
  if (pushed.count == 0)
    return remember(k_missing_configuration);
  const Configuration &wanted = pushed.items[--pushed.count];
  *blocks = wanted.blocks;
  *threads = wanted.threads;
  *shared_bytes = wanted.shared_bytes;
  *stream = wanted.stream;
  return Result::Success;
}

/// nvcc keeps the answer for good, so it is the stub itself, which cannot fail.
GRIDTEST_CUDART_PLAIN Result __cudaGetKernel(const void **kernel, const void *stub) {
  return give(kernel, stub);
}

GRIDTEST_CUDART_TWINS(__cudaLaunchKernel, ptsz, launch)
GRIDTEST_CUDART(cudaFuncGetAttributes, ByStub<get_attributes>::call)
GRIDTEST_CUDART(cudaFuncGetName, ByStub<cuFuncGetName>::call)
GRIDTEST_CUDART(cudaFuncSetAttribute, ByStub<cuFuncSetAttribute>::call)
GRIDTEST_CUDART(cudaFuncSetCacheConfig, ByStub<cuFuncSetCacheConfig>::call)
GRIDTEST_CUDART(cudaGetFuncBySymbol, ByStub<cuKernelGetFunction>::call)
GRIDTEST_CUDART(cudaGetKernel, ByStub<get_kernel>::call)
GRIDTEST_CUDART_TWINS(cudaLaunchCooperativeKernel, ptsz, launch_cooperatively)
GRIDTEST_CUDART_TWINS(cudaLaunchKernel, ptsz, launch)
GRIDTEST_CUDART_TWINS(cudaLaunchKernelExC, ptsz, launch_with)
GRIDTEST_CUDART(cudaLibraryGetGlobal, cuLibraryGetGlobal)
GRIDTEST_CUDART(cudaLibraryGetKernel, cuLibraryGetKernel)
GRIDTEST_CUDART(cudaLibraryLoadData, cuLibraryLoadData)
GRIDTEST_CUDART(cudaLibraryUnload, cuLibraryUnload)
GRIDTEST_CUDART(cudaOccupancyAvailableDynamicSMemPerBlock,
                ByStub<cuOccupancyAvailableDynamicSMemPerBlock>::call)
GRIDTEST_CUDART(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
                ByStub<cuOccupancyMaxActiveBlocksPerMultiprocessor>::call)
GRIDTEST_CUDART(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
                ByStub<cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags>::call)

} // namespace gridtest::cudart
