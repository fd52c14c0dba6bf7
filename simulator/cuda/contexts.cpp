// Contexts, each thread's stack of them, and their limits.
#include "simulator/cuda/driver.h"

#include <algorithm>

namespace gridtest::simulator::cuda {
namespace {

constexpr size_t k_max_stack_bytes = size_t{512} << 10;
constexpr unsigned k_context_flags = 0xff;
constexpr unsigned k_schedule_flags = 7;
constexpr int k_cache_preferences = 4;

/// Below the current one. It has no destructor, since exit handlers may still use it.
thread_local struct {
  ContextState *items[64];
  size_t count;
} pushed_contexts;

ContextState *find_context(protocol::cuda::Context handle) {
  for (ContextState &context : driver().contexts)
    if (&context == static_cast<void *>(handle) && context.references != 0)
      return &context;
  return nullptr;
}

bool are_context_flags(unsigned flags) {
  return flags <= k_context_flags && std::popcount(flags & k_schedule_flags) <= 1;
}

/// The handles of the context's own among `items`.
template <typename Handle, typename Items>
std::vector<Handle> owned(const ContextState &context, const Items &items) {
  std::vector<Handle> handles;
  for (const auto &[handle, item] : items)
    if (item.context == &context)
      handles.push_back(std::bit_cast<Handle>(handle)); // NOLINT(bugprone-bitwise-pointer-cast)
  return handles;
}

void clear(Call &call, ContextState &context) {
  using namespace protocol::cuda;
  call.wait_for_all();
  for (const uint64_t address : owned<uint64_t>(context, driver().allocations)) {
    forget_allocation(address);
    memory().release(address);
  }
  for (const Module module : owned<Module>(context, driver().modules.all()))
    unload_module(module);
  for (const Stream stream : owned<Stream>(context, driver().streams.all()))
    destroy_stream(stream);
  for (const Event event : owned<Event>(context, driver().events.all()))
    driver().events.remove(event);
  for (auto &[handle, library] : driver().libraries.all())
    library.modules.erase(&context);
  context.heap->clear();
  context = {context.device, context.ordinal, context.references};
}

Result push(ContextState *context) {
  if (current_context() != nullptr && pushed_contexts.count == std::size(pushed_contexts.items))
    return protocol::cuda::gridtest_cuda_unsupported("a stack of over 64 contexts");
  if (current_context() != nullptr)
    pushed_contexts.items[pushed_contexts.count++] = current_context();
  current_context() = context;
  return Result::Success;
}

void pop() {
  current_context() =
      pushed_contexts.count == 0 ? nullptr : pushed_contexts.items[--pushed_contexts.count];
}

Result synchronize(Call &call) {
  for (const auto &capture : driver().captures)
    spoil(*capture, Result::CaptureUnsupported);
  return driver().captures.empty() ? call.wait_for_all() : Result::CaptureUnsupported;
}

} // namespace

ContextState *&current_context() {
  thread_local ContextState *context = nullptr;
  return context;
}

} // namespace gridtest::simulator::cuda

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

Result cuDevicePrimaryCtxRetain(Context *context, Device device) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  ContextState *state = primary_context(device);
  if (state == nullptr || context == nullptr)
    return state == nullptr ? Result::InvalidDevice : Result::InvalidValue;
  GRIDTEST_CUDA_TRY(driver().queue.error());
  ++state->references;
  return give(context, reinterpret_cast<Context>(state));
}

Result cuDevicePrimaryCtxRelease_v2(Device device) {
  GRIDTEST_CUDA_CALL(Needs::Initialization, CallKind::Teardown);
  ContextState *state = primary_context(device);
  if (state == nullptr)
    return Result::InvalidDevice;
  if (!environment().is_host_program)
    call.wait_for_all();
  if (state->references == 0)
    return Result::InvalidContext;
  if (--state->references == 0)
    clear(call, *state);
  return Result::Success;
}

Result cuDevicePrimaryCtxReset_v2(Device device) {
  GRIDTEST_CUDA_CALL(Needs::Initialization, CallKind::Teardown);
  if (primary_context(device) == nullptr)
    return Result::InvalidDevice;
  clear(call, *primary_context(device));
  return Result::Success;
}

Result cuDevicePrimaryCtxSetFlags_v2(Device device, unsigned flags) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  if (primary_context(device) == nullptr)
    return Result::InvalidDevice;
  return are_context_flags(flags) ? give(&primary_context(device)->flags, flags)
                                  : Result::InvalidValue;
}

Result cuDevicePrimaryCtxGetState(Device device, unsigned *flags, int *is_active) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  if (primary_context(device) == nullptr)
    return Result::InvalidDevice;
  GRIDTEST_CUDA_TRY(give(flags, primary_context(device)->flags));
  return give(is_active, primary_context(device)->references != 0);
}

Result cuCtxCreate_v4(Context *context, void *, unsigned flags, Device device) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  const ContextState *primary = primary_context(device);
  if (primary == nullptr)
    return Result::InvalidDevice;
  if (context == nullptr || !are_context_flags(flags))
    return Result::InvalidValue;
  GRIDTEST_CUDA_TRY(driver().queue.error());
  driver().contexts.push_back({primary->device, primary->ordinal, 1, flags});
  *context = reinterpret_cast<Context>(&driver().contexts.back());
  return push(&driver().contexts.back());
}

Result cuCtxDestroy_v2(Context context) {
  GRIDTEST_CUDA_CALL(Needs::Initialization, CallKind::Teardown);
  ContextState *state = find_context(context);
  if (state == nullptr || state == primary_context(state->ordinal))
    return context == nullptr ? Result::InvalidValue : Result::InvalidContext;
  clear(call, *state);
  state->references = 0;
  if (state == current_context())
    pop();
  return Result::Success;
}

Result cuCtxSetCurrent(Context context) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  if (context == nullptr)
    pop();
  else if (find_context(context) != nullptr)
    current_context() = find_context(context);
  else
    return Result::InvalidContext;
  return Result::Success;
}

Result cuCtxGetCurrent(Context *context) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  return give(context, reinterpret_cast<Context>(current_context()));
}

Result cuCtxPushCurrent_v2(Context context) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  return find_context(context) != nullptr ? push(find_context(context)) : Result::InvalidContext;
}

Result cuCtxPopCurrent_v2(Context *context) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  if (current_context() == nullptr)
    return Result::InvalidContext;
  give(context, reinterpret_cast<Context>(current_context()));
  pop();
  return Result::Success;
}

Result cuCtxGetDevice(Device *device) { return cuCtxGetDevice_v2(device, nullptr); }

Result cuCtxGetDevice_v2(Device *device, Context context) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  const ContextState *state = context == nullptr ? current_context() : find_context(context);
  return state != nullptr ? give(device, state->ordinal) : Result::InvalidContext;
}

Result cuCtxSynchronize() {
  GRIDTEST_CUDA_CALL(Needs::Context);
  return synchronize(call);
}

Result cuCtxSynchronize_v2(Context context) {
  GRIDTEST_CUDA_CALL(context == nullptr ? Needs::Context : Needs::Initialization);
  return context == nullptr || find_context(context) != nullptr ? synchronize(call)
                                                                : Result::InvalidContext;
}

Result cuCtxGetFlags(unsigned *flags) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  return give(flags, call.context().flags);
}

Result cuCtxGetApiVersion(Context context, unsigned *version) {
  GRIDTEST_CUDA_CALL(context == nullptr ? Needs::Context : Needs::Initialization);
  return context == nullptr || find_context(context) != nullptr ? give(version, 3020)
                                                                : Result::InvalidContext;
}

Result cuCtxGetStreamPriorityRange(int *least, int *greatest) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  give(least, 0);
  give(greatest, k_greatest_priority);
  return Result::Success;
}

Result cuCtxGetCacheConfig(int *preference) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  return give(preference, call.context().cache_preference);
}

Result cuCtxSetCacheConfig(int preference) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  return preference >= 0 && preference < k_cache_preferences
             ? give(&call.context().cache_preference, preference)
             : Result::InvalidValue;
}

Result cuCtxEnablePeerAccess(Context peer, unsigned) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  return find_context(peer) != nullptr ? Result::PeerAccessUnsupported : Result::InvalidContext;
}

Result cuCtxDisablePeerAccess(Context peer) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  return find_context(peer) != nullptr ? Result::PeerAccessNotEnabled : Result::InvalidContext;
}

// With no profiler, these have no effect.
Result cuProfilerStart() { return Call(__func__, Needs::Context).refusal(); }
Result cuProfilerStop() { return Call(__func__, Needs::Context).refusal(); }

Result cuCtxSetLimit(Limit limit, size_t value) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice);
  ContextState &context = call.context();
  if (limit == Limit::HeapSize || limit == Limit::PrintfSize)
    return value > k_device_memory_bytes
               ? Result::OutOfMemory
               : give(limit == Limit::HeapSize ? &context.heap_bytes : &context.printf_bytes,
                      value);
  if (limit != Limit::StackSize)
    return Result::UnsupportedLimit;
  if (value > k_max_stack_bytes)
    return Result::InvalidValue;
  // Every thread that could be resident gets a stack, whatever the grid.
  if (value * ptx::k_multiprocessors * ptx::k_threads_per_multiprocessor >
      k_device_memory_bytes - memory().device_bytes_in_use())
    return Result::OutOfMemory;
  context.stack_bytes = (value + 15) / 16 * 16;
  return Result::Success;
}

Result cuCtxGetLimit(size_t *value, Limit limit) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  switch (limit) {
  case Limit::StackSize: return give(value, call.context().stack_bytes);
  case Limit::PrintfSize: return give(value, call.context().printf_bytes);
  case Limit::HeapSize: return give(value, call.context().heap_bytes);
  }
  return Result::UnsupportedLimit;
}

} // namespace gridtest::protocol::cuda
