// Memory pools, allocations, access rights and locked host memory.
//
// The pools come in another order than in AMD's runtime, and the first of each agent is one that a
// loader does not want, so that a program must choose by segment and flags.
#include "simulator/core/host_stack.h"
#include "simulator/hsa/runtime.h"

#include <algorithm>
#include <ranges>

namespace gridtest::simulator::hsa {
namespace {

constexpr uint32_t k_fine = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
constexpr uint32_t k_coarse = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED;
constexpr uint32_t k_kernarg = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT;
constexpr uint32_t k_extended_scope = 8; ///< Newer than the headers.
constexpr size_t k_granule = 4096;

/// AMD's runtime aligns device memory of this size or more to it. HIP's heap counts on that.
constexpr size_t k_large_page = size_t{2} << 20;

/// Flags of an allocation that change nothing here: for PCIe, contiguous and executable.
constexpr uint32_t k_placement_flags = 7;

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

/// All agents are one step apart, on a link that has atomics.
hsa_amd_memory_pool_link_info_t link_between(const Agent &agent, const Pool &pool) {
  return {.atomic_support_32bit = true,
          .atomic_support_64bit = true,
          .link_type = HSA_AMD_LINK_INFO_TYPE_PCIE,
          .numa_distance = agent.is_gpu() && pool.owner->is_gpu() ? 40U : 20U};
}

auto locked_at(const void *pointer) {
  const auto [first, end] = runtime().locked_ranges.equal_range(address_of(pointer));
  return std::ranges::subrange(first, end);
}

/// What the program registers keeps its address. What HIP locks for a copy gets one of the
/// device's, since it takes whole pages, which overlap, and no other kernel should reach those.
std::shared_ptr<Allocation> map_for_kernels(void *pointer, size_t size, bool is_registered) {
  AllocationRequest request{.size = size, .host_memory = pointer};
  if (is_registered) {
    request.placement = Placement::Host;
    request.origin = origin_here();
    if (std::shared_ptr<Allocation> mapping = memory().allocate(request))
      return mapping;
    request.placement = Placement::Device;
  }
  return memory().allocate(request);
}

/// Null if there is no room.
const LockedRange *add_lock(void *pointer, size_t size) {
  const bool is_registered = take_hip_allocation() == HipMemory::Registered;
  for (auto &[base, range] : locked_at(pointer)) {
    if (range.size >= size && !is_registered) {
      ++range.locks;
      return &range;
    }
  }
  const LockedRange range{size,
                          bears_hip() ? map_for_kernels(pointer, size, is_registered) : nullptr};
  if (bears_hip() && !range.mapping)
    return nullptr;
  return &runtime().locked_ranges.emplace(address_of(pointer), range)->second;
}

hsa_status_t lock_range(const char *name, void *pointer, size_t size, const hsa_agent_t *agents,
                        int agent_count, void **result) {
  const Call call(name);
  if (call.failed() || pointer == nullptr || size == 0 || result == nullptr ||
      (agents == nullptr) != (agent_count == 0))
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const LockedRange *range = add_lock(pointer, size);
  if (range == nullptr)
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  *result = range->mapping ? reinterpret_cast<void *>(range->mapping->base()) : pointer;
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
    return answer<size_t>(value,
                          is_global ? k_device_memory_bytes : runtime().processor->shared_bytes);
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
  if (!asking || !pool || value == nullptr)
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const hsa_amd_memory_pool_access_t access = access_of(*asking, *pool);
  const bool has_link = access == HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT;
  switch (attribute) {
  case HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS: return answer(value, access);
  case HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS: return answer<uint32_t>(value, has_link);
  case HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO:
    return has_link ? answer(value, link_between(*asking, *pool)) : HSA_STATUS_SUCCESS;
  default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  }
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t memory_pool, size_t size,
                                          uint32_t flags, void **ptr) {
  const Call call(__func__);
  if (call.failed() || size == 0 || (flags & ~(bears_hip() ? k_placement_flags : 0)) != 0 ||
      ptr == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const std::shared_ptr<Pool> pool = runtime().pools.find(memory_pool.handle);
  if (!pool)
    return amd_status(HSA_STATUS_ERROR_INVALID_MEMORY_POOL);
  if (pool->segment != HSA_AMD_SEGMENT_GLOBAL || size > k_device_memory_bytes)
    return HSA_STATUS_ERROR_INVALID_ALLOCATION;
  const bool on_device = pool->owner->is_gpu();
  const bool is_zeroed = bears_llvm_offload() && !on_device && pool->flags == k_fine;
  const HipMemory kind = take_hip_allocation();
  const std::shared_ptr<Allocation> allocation =
      memory().allocate({.size = size,
                         .placement = on_device ? Placement::Device : Placement::Host,
                         .zeroed = is_zeroed,
                         .devices = owner_bit(*pool),
                         .coherent = (pool->flags & k_fine) != 0 || bears_hip(),
                         .is_managed = kind == HipMemory::Managed,
                         .alignment = on_device && size >= k_large_page ? k_large_page : k_granule,
                         .origin = kind != HipMemory::RuntimesOwn ? origin_here() : nullptr});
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
  const bool is_programs = memory().find(address_of(ptr))->request().origin != nullptr;
  memory().release(address_of(ptr), is_programs ? origin_here() : nullptr);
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

// Locked memory serves for copies. Only a host program's kernels can reach it.
hsa_status_t hsa_amd_memory_lock(void *host_ptr, size_t size, hsa_agent_t *agents, int num_agent,
                                 void **agent_ptr) {
  return lock_range(__func__, host_ptr, size, agents, num_agent, agent_ptr);
}

hsa_status_t hsa_amd_memory_lock_to_pool(void *host_ptr, size_t size, hsa_agent_t *agents,
                                         int num_agent, hsa_amd_memory_pool_t /*pool*/,
                                         uint32_t /*flags*/, void **agent_ptr) {
  return lock_range(__func__, host_ptr, size, agents, num_agent, agent_ptr);
}

// The call does not say which of the locks at an address ends, so all hold until the last has.
hsa_status_t hsa_amd_memory_unlock(void *host_ptr) {
  const Call call(__func__, CallKind::Teardown);
  const auto ranges = locked_at(host_ptr);
  if (call.failed() || ranges.empty())
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const auto is_held = [](const auto &entry) { return entry.second.locks != 0; };
  --std::ranges::find_if(ranges, is_held)->second.locks;
  if (std::ranges::any_of(ranges, is_held))
    return HSA_STATUS_SUCCESS;
  for (const auto &[base, range] : ranges)
    if (range.mapping)
      memory().release(range.mapping->base(),
                       range.mapping->request().origin ? origin_here() : nullptr);
  runtime().locked_ranges.erase(address_of(host_ptr));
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
  for (const auto &[base, range] : runtime().locked_ranges) {
    const uint64_t mapped = range.mapping ? range.mapping->base() : base;
    if (address_of(ptr) - base < range.size || address_of(ptr) - mapped < range.size) {
      describe(HSA_EXT_POINTER_TYPE_LOCKED, mapped, range.size);
      found.hostBaseAddress = reinterpret_cast<void *>(base);
    }
  }
  if (const std::shared_ptr<Allocation> allocation = memory().find(address_of(ptr));
      allocation && allocation->request().host_memory == nullptr) {
    describe(HSA_EXT_POINTER_TYPE_HSA, allocation->base(), allocation->size());
    if (const auto pool = runtime().allocations.find(allocation->base());
        pool != runtime().allocations.end()) {
      found.agentOwner = {pool->second->owner->handle};
      found.global_flags = pool->second->flags;
    }
  }
  std::memcpy(info, &found, found.size);
  return HSA_STATUS_SUCCESS;
}
