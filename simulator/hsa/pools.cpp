// Memory pools, allocations, access rights and copies.
//
// The pools come in another order than in AMD's runtime, and the first of each agent is one that a
// loader does not want, so that a program must choose by segment and flags.
#include "simulator/hsa/runtime.h"

#include <algorithm>

namespace gridtest::simulator::hsa {
namespace {

constexpr uint32_t k_fine = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
constexpr uint32_t k_coarse = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED;
constexpr uint32_t k_kernarg = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT;
constexpr uint32_t k_extended_scope = 8; ///< Newer than the headers.
constexpr size_t k_granule = 4096;

uint64_t address_of(const void *pointer) { return reinterpret_cast<uintptr_t>(pointer); }

uint64_t owner_bit(const Pool &pool) {
  return pool.owner->is_gpu() ? uint64_t{1} << pool.owner->device : 0;
}

hsa_amd_memory_pool_access_t access_of(const Agent &agent, const Pool &pool) {
  if (&agent == pool.owner.get())
    return HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT;
  return agent.is_gpu() && pool.segment == HSA_AMD_SEGMENT_GLOBAL
             ? HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT
             : HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
}

/// Where the host keeps a range of an allocation, or of its own memory. Null if the range leaves
/// its allocation, or is device memory that does not exist.
std::byte *host_bytes(const void *pointer, size_t size) {
  const uint64_t address = address_of(pointer);
  const std::shared_ptr<Allocation> allocation = memory().find(address);
  if (!allocation)
    return is_device_address(address) ? nullptr : reinterpret_cast<std::byte *>(address);
  return allocation->contains(address, size) ? allocation->bytes(address - allocation->base(), size)
                                             : nullptr;
}

/// The runtime copies and fills with kernels of its own, which a page fault has stopped for good.
void hang_after_fault(Call &call) {
  while (!call.failed() && runtime().has_faulted)
    runtime().wait(call.lock);
}

hsa_status_t copy(void *to, const void *from, size_t size) {
  std::byte *target = host_bytes(to, size);
  const std::byte *source = host_bytes(from, size);
  if (target == nullptr || source == nullptr)
    return refuse(HSA_STATUS_ERROR_INVALID_ARGUMENT,
                  "A copy of " + std::to_string(size) + " bytes is not within its allocations.");
  std::memmove(target, source, size);
  return HSA_STATUS_SUCCESS;
}

} // namespace

void add_pools(const std::shared_ptr<Agent> &agent) {
  const auto add = [&](hsa_amd_segment_t segment, uint32_t flags) {
    runtime().pools.add(std::make_shared<Pool>(agent, segment, flags));
  };
  if (agent->is_gpu()) {
    add(HSA_AMD_SEGMENT_GROUP, 0);
    for (const uint32_t flags : {k_fine, k_coarse})
      add(HSA_AMD_SEGMENT_GLOBAL, flags);
  } else if (agent->type == HSA_DEVICE_TYPE_CPU) {
    for (const uint32_t flags : {k_coarse, k_extended_scope, k_fine, k_fine | k_kernarg})
      add(HSA_AMD_SEGMENT_GLOBAL, flags);
  }
}

} // namespace gridtest::simulator::hsa

using namespace gridtest::simulator;
using namespace gridtest::simulator::hsa;

hsa_status_t hsa_amd_agent_iterate_memory_pools(
    hsa_agent_t agent, hsa_status_t (*callback)(hsa_amd_memory_pool_t, void *), void *data) {
  Call call(__func__);
  if (call.failed() || callback == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  if (!runtime().agents.find(agent.handle))
    return HSA_STATUS_ERROR_INVALID_AGENT;
  std::vector<uint64_t> handles;
  for (const auto &[handle, pool] : runtime().pools)
    if (pool->owner->handle == agent.handle)
      handles.push_back(handle);
  return iterate<hsa_amd_memory_pool_t>(call, handles,
                                        [&](auto each) { return callback(each, data); });
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t memory_pool,
                                          hsa_amd_memory_pool_info_t attribute, void *value) {
  const Call call(__func__);
  if (call.failed() || value == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const std::shared_ptr<Pool> pool = runtime().pools.find(memory_pool.handle);
  if (!pool)
    return amd_status(HSA_STATUS_ERROR_INVALID_MEMORY_POOL);
  const bool is_global = pool->segment == HSA_AMD_SEGMENT_GLOBAL;
  switch (attribute) {
  case HSA_AMD_MEMORY_POOL_INFO_SEGMENT: return answer(value, pool->segment);
  case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS: return answer(value, pool->flags);
  case HSA_AMD_MEMORY_POOL_INFO_SIZE:
    return answer<size_t>(value, is_global ? k_device_memory_bytes : k_max_shared_bytes);
  case HSA_AMD_MEMORY_POOL_INFO_ALLOC_MAX_SIZE:
    return answer<size_t>(value, is_global ? k_device_memory_bytes : 0);
  case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED: return answer(value, is_global);
  case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE:
  case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT:
    return answer<size_t>(value, is_global ? k_granule : 0);
  case HSA_AMD_MEMORY_POOL_INFO_ACCESSIBLE_BY_ALL: return answer(value, !pool->owner->is_gpu());
  default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  }
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent,
                                                hsa_amd_memory_pool_t memory_pool,
                                                hsa_amd_agent_memory_pool_info_t attribute,
                                                void *value) {
  const Call call(__func__);
  if (call.failed())
    return call.status;
  const std::shared_ptr<Agent> asking = runtime().agents.find(agent.handle);
  const std::shared_ptr<Pool> pool = runtime().pools.find(memory_pool.handle);
  if (!asking || !pool || value == nullptr || attribute != HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS)
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  return answer(value, access_of(*asking, *pool));
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t memory_pool, size_t size,
                                          uint32_t flags, void **ptr) {
  const Call call(__func__);
  if (call.failed() || size == 0 || flags != 0 || ptr == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const std::shared_ptr<Pool> pool = runtime().pools.find(memory_pool.handle);
  if (!pool)
    return amd_status(HSA_STATUS_ERROR_INVALID_MEMORY_POOL);
  if (pool->segment != HSA_AMD_SEGMENT_GLOBAL || size > k_device_memory_bytes)
    return HSA_STATUS_ERROR_INVALID_ALLOCATION;
  const bool on_device = pool->owner->is_gpu();
  const bool is_zeroed = bears_llvm_offload() && !on_device && pool->flags == k_fine;
  const std::shared_ptr<Allocation> allocation =
      memory().allocate({.size = size,
                         .placement = on_device ? Placement::Device : Placement::Host,
                         .zeroed = is_zeroed,
                         .devices = owner_bit(*pool),
                         .coherent = (pool->flags & k_fine) != 0});
  if (!allocation)
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  runtime().allocations[allocation->base()] = pool;
  *ptr = reinterpret_cast<void *>(allocation->base());
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_pool_free(void *ptr) {
  const Call call(__func__, CallKind::Teardown);
  if (call.failed() || ptr == nullptr)
    return call.status;
  if (runtime().allocations.erase(address_of(ptr)) == 0)
    return refuse(HSA_STATUS_ERROR_INVALID_ALLOCATION, "What is freed is not a pool's allocation.");
  memory().release(address_of(ptr));
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_agents_allow_access(uint32_t num_agents, const hsa_agent_t *agents,
                                         const uint32_t *flags, const void *ptr) {
  const Call call(__func__);
  if (call.failed() || num_agents == 0 || agents == nullptr || flags != nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const auto found = runtime().allocations.find(address_of(ptr));
  if (found == runtime().allocations.end())
    return refuse(HSA_STATUS_ERROR_INVALID_ARGUMENT,
                  "Access can be allowed only at the start of a pool's allocation.");
  uint64_t devices = owner_bit(*found->second);
  for (const hsa_agent_t handle : std::span(agents, num_agents)) {
    const std::shared_ptr<Agent> agent = runtime().agents.find(handle.handle);
    if (!agent || access_of(*agent, *found->second) == HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED)
      return HSA_STATUS_ERROR_INVALID_AGENT;
    devices |= agent->is_gpu() ? uint64_t{1} << agent->device : 0;
  }
  memory().set_devices(*memory().find(found->first), devices);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_memory_copy(void *dst, const void *src, size_t size) {
  Call call(__func__);
  hang_after_fault(call);
  return call.failed() ? call.status : copy(dst, src, size);
}

hsa_status_t hsa_amd_memory_async_copy(void *dst, hsa_agent_t dst_agent, const void *src,
                                       hsa_agent_t src_agent, size_t size, uint32_t num_dep_signals,
                                       const hsa_signal_t *dep_signals,
                                       hsa_signal_t completion_signal) {
  const Call call(__func__);
  if (call.failed())
    return call.status;
  if (host_bytes(dst, size) == nullptr || host_bytes(src, size) == nullptr ||
      (num_dep_signals == 0) != (dep_signals == nullptr))
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  if (!runtime().agents.find(dst_agent.handle) || !runtime().agents.find(src_agent.handle))
    return HSA_STATUS_ERROR_INVALID_AGENT;
  std::vector<std::shared_ptr<Signal>> awaited;
  for (const hsa_signal_t signal : std::span(dep_signals, num_dep_signals))
    awaited.push_back(runtime().signals.find(signal.handle));
  if (std::ranges::count(awaited, nullptr) != 0 ||
      !runtime().signals.find(completion_signal.handle))
    return HSA_STATUS_ERROR_INVALID_SIGNAL;
  add_task({[awaited] {
              return std::ranges::all_of(awaited,
                                         [](const auto &each) { return each->value == 0; });
            },
            [=](Lock &) {
              copy(dst, src, size);
              complete(completion_signal);
              return false;
            }});
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_fill(void *ptr, uint32_t value, size_t count) {
  Call call(__func__);
  hang_after_fault(call);
  if (call.failed() || ptr == nullptr || address_of(ptr) % 4 != 0)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const bool fits = memory().find(address_of(ptr)) && count <= k_device_memory_bytes;
  std::byte *bytes = fits ? host_bytes(ptr, count * 4) : nullptr;
  if (bytes == nullptr)
    return refuse(HSA_STATUS_ERROR_INVALID_ALLOCATION, "A fill is not within one allocation.");
  std::fill_n(reinterpret_cast<uint32_t *>(bytes), count, value);
  return HSA_STATUS_SUCCESS;
}

// Locked memory serves for copies. Kernels cannot reach it here.
hsa_status_t hsa_amd_memory_lock(void *host_ptr, size_t size, hsa_agent_t *agents, int num_agent,
                                 void **agent_ptr) {
  const Call call(__func__);
  if (call.failed() || host_ptr == nullptr || size == 0 || agent_ptr == nullptr ||
      (agents == nullptr) != (num_agent == 0))
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  runtime().locked_ranges.emplace(address_of(host_ptr), size);
  *agent_ptr = host_ptr;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_unlock(void *host_ptr) {
  const Call call(__func__, CallKind::Teardown);
  const auto found = runtime().locked_ranges.find(address_of(host_ptr));
  if (call.failed() || found == runtime().locked_ranges.end())
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  runtime().locked_ranges.erase(found);
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_pointer_info(const void *ptr, hsa_amd_pointer_info_t *info,
                                  void *(*alloc)(size_t), uint32_t * /*num_agents_accessible*/,
                                  hsa_agent_t ** /*accessible*/) {
  const Call call(__func__);
  if (call.failed() || ptr == nullptr || info == nullptr || alloc != nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  hsa_amd_pointer_info_t found{.size = std::min<uint32_t>(info->size, sizeof found)};
  const auto describe = [&](hsa_amd_pointer_type_t type, uint64_t base, size_t size) {
    found.type = type;
    found.agentBaseAddress = reinterpret_cast<void *>(base);
    found.hostBaseAddress = is_device_address(base) ? nullptr : found.agentBaseAddress;
    found.sizeInBytes = size;
  };
  for (const auto &[base, size] : runtime().locked_ranges)
    if (address_of(ptr) - base < size)
      describe(HSA_EXT_POINTER_TYPE_LOCKED, base, size);
  if (const std::shared_ptr<Allocation> allocation = memory().find(address_of(ptr))) {
    describe(HSA_EXT_POINTER_TYPE_HSA, allocation->base(), allocation->size());
    if (const auto pool = runtime().allocations.find(allocation->base());
        pool != runtime().allocations.end())
      found.agentOwner = {pool->second->owner->handle};
  }
  std::memcpy(info, &found, found.size);
  return HSA_STATUS_SUCCESS;
}
