// A kernel's attributes, and how many of its blocks fit on a multiprocessor.
#include "simulator/cuda/driver.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace gridtest::simulator::cuda {
namespace {

constexpr int k_last_function_attribute = 15;
constexpr unsigned k_shared_granule = 256;

/// Runs a call in a device's primary context.
template <typename Action> Result in_primary_context(protocol::cuda::Device device, Action action) {
  using namespace protocol::cuda;
  Context context = nullptr;
  GRIDTEST_CUDA_TRY(cuDevicePrimaryCtxRetain(&context, device));
  GRIDTEST_CUDA_TRY(cuCtxPushCurrent_v2(context));
  const Result result = action();
  cuCtxPopCurrent_v2(nullptr);
  return result;
}

} // namespace

unsigned LoadedFunction::max_threads() const {
  return kernel->max_threads == 0
             ? k_max_threads_per_block
             : std::min<uint64_t>(kernel->max_threads, k_max_threads_per_block);
}

unsigned LoadedFunction::occupancy(uint64_t threads, uint64_t dynamic_shared_bytes) const {
  if (threads > max_threads() || dynamic_shared_bytes > max_dynamic_shared_bytes)
    return 0;
  const Processor &processor = *driver().processor;
  const uint64_t shared =
      llvm::alignTo(static_shared_bytes + dynamic_shared_bytes + processor.reserved_shared_bytes(),
                    processor.capability >= 80 ? k_shared_granule / 2 : k_shared_granule);
  return std::min<uint64_t>(
      {k_blocks_per_multiprocessor,
       ptx::k_threads_per_multiprocessor / llvm::alignTo(threads, ptx::k_lanes),
       processor.shared_bytes_in_all() / std::max<uint64_t>(shared, 1)});
}

} // namespace gridtest::simulator::cuda

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

/// Opens an entry point that takes `function`, whose state is then `state`.
#define GRIDTEST_CUDA_FUNCTION_CALL(needs)                                                         \
  GRIDTEST_CUDA_CALL(needs);                                                                       \
  LoadedFunction *state = nullptr;                                                                 \
  GRIDTEST_CUDA_TRY(find_function(call, function, state))

Result cuFuncGetAttribute(int *value, FunctionAttribute attribute, Function function) {
  GRIDTEST_CUDA_FUNCTION_CALL(Needs::Context);
  switch (attribute) {
  case FunctionAttribute::MaxThreadsPerBlock: return give(value, state->max_threads());
  case FunctionAttribute::SharedBytes: return give(value, state->static_shared_bytes);
  case FunctionAttribute::ConstantBytes: return give(value, state->program->constant_bytes());
  case FunctionAttribute::LocalBytes:
    return give(value, state->program->local_bytes(*state->kernel));
  case FunctionAttribute::PtxVersion: return give(value, state->program->module().capability());
  case FunctionAttribute::BinaryVersion: return give(value, driver().processor->capability);
  case FunctionAttribute::MaxDynamicSharedBytes:
    return give(value, state->max_dynamic_shared_bytes);
  case FunctionAttribute::Carveout: return give(value, state->carveout);
  case FunctionAttribute::Registers: break; // PTX does not say; no real kernel has none.
  }
  return static_cast<unsigned>(attribute) <= k_last_function_attribute ? give(value, 0)
                                                                       : Result::InvalidValue;
}

Result cuFuncSetAttribute(Function function, FunctionAttribute attribute, int value) {
  GRIDTEST_CUDA_FUNCTION_CALL(Needs::IdleDevice);
  if (attribute == FunctionAttribute::Carveout && value >= -1 && value <= 100)
    return give(&state->carveout, value);
  if (attribute > FunctionAttribute::Carveout &&
      static_cast<int>(attribute) <= k_last_function_attribute)
    return gridtest_cuda_unsupported("clusters");
  if (attribute != FunctionAttribute::MaxDynamicSharedBytes || value < 0 ||
      state->static_shared_bytes + value > driver().processor->max_shared_bytes)
    return Result::InvalidValue;
  return give(&state->max_dynamic_shared_bytes, value);
}

Result cuKernelGetAttribute(int *value, FunctionAttribute attribute, Function kernel,
                            Device device) {
  return in_primary_context(device, [&] { return cuFuncGetAttribute(value, attribute, kernel); });
}

Result cuKernelSetAttribute(FunctionAttribute attribute, int value, Function kernel,
                            Device device) {
  return in_primary_context(device, [&] { return cuFuncSetAttribute(kernel, attribute, value); });
}

Result cuFuncGetName(const char **name, Function function) {
  GRIDTEST_CUDA_FUNCTION_CALL(Needs::Context);
  return give(name, state->name.c_str());
}

Result cuFuncSetCacheConfig(Function function, int preference) {
  GRIDTEST_CUDA_FUNCTION_CALL(Needs::Context);
  return preference >= 0 && preference <= 3 ? Result::Success : Result::InvalidValue;
}

Result cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Function function, int threads,
                                                   size_t shared_bytes) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                              shared_bytes, 0);
}

Result cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, Function function,
                                                            int threads, size_t shared_bytes,
                                                            unsigned flags) {
  GRIDTEST_CUDA_FUNCTION_CALL(Needs::Context);
  return threads <= 0 || flags > 1 ? Result::InvalidValue
                                   : give(blocks, state->occupancy(threads, shared_bytes));
}

Result cuOccupancyMaxPotentialBlockSize(int *blocks, int *threads, Function function,
                                        SharedForBlock shared_for, size_t shared_bytes,
                                        int most_threads) {
  GRIDTEST_CUDA_FUNCTION_CALL(Needs::Context);
  if (blocks == nullptr || threads == nullptr || most_threads < 0)
    return Result::InvalidValue;
  *blocks = *threads = 0;
  const int most =
      most_threads == 0 ? state->max_threads() : std::min<int>(most_threads, state->max_threads());
  for (int size = most; size > 0; size = (size - 1) / ptx::k_lanes * ptx::k_lanes) {
    const int fitting =
        ptx::k_multiprocessors *
        state->occupancy(size, shared_for != nullptr ? shared_for(size) : shared_bytes);
    if (fitting * size > *blocks * *threads) {
      *blocks = fitting;
      *threads = size;
    }
  }
  return Result::Success;
}

Result cuOccupancyAvailableDynamicSMemPerBlock(size_t *shared_bytes, Function function, int blocks,
                                               int threads) {
  GRIDTEST_CUDA_FUNCTION_CALL(Needs::Context);
  if (blocks <= 0 || threads <= 0 || state->occupancy(threads, 0) < static_cast<unsigned>(blocks))
    return Result::InvalidValue;
  size_t bytes = state->max_dynamic_shared_bytes;
  while (state->occupancy(threads, bytes) < static_cast<unsigned>(blocks))
    --bytes;
  return give(shared_bytes, bytes);
}

#undef GRIDTEST_CUDA_FUNCTION_CALL

} // namespace gridtest::protocol::cuda
