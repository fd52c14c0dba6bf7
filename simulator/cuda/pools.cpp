// Allocating and freeing in a stream's order. A pool keeps only accounts: each allocation is new
// memory, so that a use after its freeing faults.
#include "simulator/core/host_stack.h"
#include "simulator/cuda/driver.h"

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

namespace {

constexpr int k_allocation_pinned = 1;

Pool default_pool(unsigned device) {
  Pool &pool = driver().default_pools[device];
  if (pool == nullptr)
    driver().pools.add(&pool, {device, true});
  return pool;
}

Pool current_pool(unsigned device) {
  const Pool chosen = driver().current_pools[device];
  return driver().pools.find(chosen) != nullptr ? chosen : default_pool(device);
}

Result allocate_from(Call &call, Pool handle, DevicePointer *address, size_t size) {
  PoolState *pool = driver().pools.find(handle);
  if (pool == nullptr || address == nullptr)
    return Result::InvalidValue;
  *address = 0;
  if (size == 0)
    return Result::Success;
  if (pool->max_size != 0 && size > pool->max_size - pool->used)
    return Result::OutOfMemory;
  GRIDTEST_CUDA_TRY(call.submit(WorkKind::Bookkeeping, nullptr));
  ContextState *context = call.stream().context;
  uint64_t base = 0;
  GRIDTEST_CUDA_TRY(allocate(
      {.context = context->ordinal == pool->device ? context : primary_context(pool->device),
       .pool = handle},
      {.size = size}, base));
  pool->most_used = std::max(pool->most_used, pool->used += size);
  return give(address, base);
}

} // namespace

Result cuMemAllocAsync(DevicePointer *address, size_t size, Stream stream) {
  GRIDTEST_CUDA_CALL(stream);
  return allocate_from(call, current_pool(call.stream().context->ordinal), address, size);
}

Result cuMemAllocFromPoolAsync(DevicePointer *address, size_t size, Pool pool, Stream stream) {
  GRIDTEST_CUDA_CALL(stream);
  return allocate_from(call, pool, address, size);
}

Result cuMemFreeAsync(DevicePointer address, Stream stream) {
  GRIDTEST_CUDA_CALL(stream);
  const auto found = driver().allocations.find(address);
  if (found == driver().allocations.end() || found->second.kind != Holding::Kind::Device)
    return address == 0 ? Result::Success : Result::InvalidValue;
  GRIDTEST_CUDA_TRY(refuse_implicit_capture(call.stream()));
  forget_allocation(address);
  // The memory goes with the last copy of the work: once it has run, or with the graph that has it.
  const std::shared_ptr<void> owner(
      nullptr, [address, site = origin_here()](void *) { memory().release(address, site); });
  return call.submit(WorkKind::Bookkeeping, [owner] { return Result::Success; });
}

Result cuDeviceGetDefaultMemPool(Pool *pool, Device device) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  return primary_context(device) != nullptr ? give(pool, default_pool(device))
                                            : Result::InvalidDevice;
}

Result cuDeviceGetMemPool(Pool *pool, Device device) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  return primary_context(device) != nullptr ? give(pool, current_pool(device))
                                            : Result::InvalidDevice;
}

Result cuDeviceSetMemPool(Device device, Pool pool) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  const PoolState *state = driver().pools.find(pool);
  return state != nullptr && static_cast<Device>(state->device) == device
             ? give(&driver().current_pools[device], pool)
             : Result::InvalidValue;
}

Result cuMemPoolCreate(Pool *pool, const PoolProperties *properties) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  if (pool == nullptr || properties == nullptr || properties->allocation_type == 0 ||
      properties->location.type == Location::Type::Invalid)
    return Result::InvalidValue;
  if (properties->handle_types != 0) // The device says that it has none.
    return Result::NotSupported;
  if (properties->allocation_type != k_allocation_pinned ||
      properties->location.type != Location::Type::Device)
    return gridtest_cuda_unsupported("pools of host or managed memory");
  if (primary_context(properties->location.id) == nullptr)
    return Result::InvalidValue;
  driver().pools.add(pool,
                     {static_cast<unsigned>(properties->location.id), false, properties->max_size});
  return Result::Success;
}

Result cuMemPoolDestroy(Pool pool) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  const PoolState *state = driver().pools.find(pool);
  return state != nullptr && !state->is_default && driver().pools.remove(pool)
             ? Result::Success
             : Result::InvalidValue;
}

Result cuMemPoolGetAttribute(Pool pool, PoolAttribute attribute, void *value) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  using enum PoolAttribute;
  const PoolState *state = driver().pools.find(pool);
  if (state == nullptr || attribute < FollowEvents || attribute > MostUsed)
    return Result::InvalidValue;
  if (attribute < ReleaseThreshold)
    return give(static_cast<int *>(value), state->settings[static_cast<int>(attribute) - 1]);
  return give(static_cast<uint64_t *>(value), attribute == ReleaseThreshold ? state->settings[3]
                                              : attribute == Reserved || attribute == Used
                                                  ? state->used
                                                  : state->most_used);
}

Result cuMemPoolSetAttribute(Pool pool, PoolAttribute attribute, void *value) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  using enum PoolAttribute;
  PoolState *state = driver().pools.find(pool);
  if (state == nullptr || value == nullptr || attribute < FollowEvents)
    return Result::InvalidValue;
  if (attribute < ReleaseThreshold)
    return give(&state->settings[static_cast<int>(attribute) - 1], *static_cast<int *>(value));
  const uint64_t number = *static_cast<uint64_t *>(value);
  if (attribute == ReleaseThreshold)
    return give(&state->settings[3], number);
  return (attribute == MostReserved || attribute == MostUsed) && number == 0
             ? give(&state->most_used, state->used)
             : Result::InvalidValue;
}

Result cuMemPoolTrimTo(Pool pool, size_t) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  return driver().pools.find(pool) != nullptr ? Result::Success : Result::InvalidValue;
}

} // namespace gridtest::protocol::cuda
