// Copies and fills. Those that are asynchronous run on one thread, whichever engine is named.
#include "simulator/hsa/runtime.h"

#include <algorithm>

namespace gridtest::simulator::hsa {
namespace {

/// Whether a range lies within one allocation, or else begins in the host's own memory.
bool is_reachable(uint64_t address, size_t size) {
  const std::shared_ptr<Allocation> allocation = memory().find(address);
  if (!allocation)
    return address != 0 && !is_device_address(address);
  return allocation->contains(address, size) ||
         address_of(allocation->request().host_memory) == allocation->base();
}

/// The runtime copies and fills with kernels of its own, which a page fault has stopped for good.
void hang_after_fault(Call &call) {
  while (!call.failed() && runtime().has_faulted)
    runtime().wait(call.lock);
}

hsa_status_t copy(uint64_t to, uint64_t from, size_t size) {
  if (!is_reachable(to, size) || !is_reachable(from, size))
    return refuse(HSA_STATUS_ERROR_INVALID_ARGUMENT,
                  "A copy of " + std::to_string(size) + " bytes is not within its allocations.");
  auto *target = reinterpret_cast<void *>(to);
  const auto *source = reinterpret_cast<const void *>(from);
  if (!memory().copy(to, from, size) && !memory().write(to, source, size) &&
      !memory().read(target, from, size))
    std::memmove(target, source, size);
  return HSA_STATUS_SUCCESS;
}

/// One side of a copy of rows and layers.
struct Box {
  uint64_t first;
  uint64_t pitch = 0;
  uint64_t slice = 0;

  static Box of(const hsa_pitched_ptr_t &whole, const hsa_dim3_t &offset) {
    Box box{address_of(whole.base) + offset.x, whole.pitch, whole.slice};
    box.first = box.row(offset.y, offset.z);
    return box;
  }

  uint64_t row(uint64_t y, uint64_t z) const { return first + y * pitch + z * slice; }
};

struct Copy {
  Box to;
  Box from;
  size_t row_bytes;
  uint32_t rows = 1;
  uint32_t layers = 1;

  bool fits(const Box &box) const {
    return rows == 0 || layers == 0 ||
           is_reachable(box.first, box.row(rows - 1, layers - 1) - box.first + row_bytes);
  }

  void run() const {
    for (uint32_t z = 0; z < layers; ++z)
      for (uint32_t y = 0; y < rows; ++y)
        if (copy(to.row(y, z), from.row(y, z), row_bytes) != HSA_STATUS_SUCCESS)
          return;
  }
};

hsa_status_t start_copy(const char *name, const Copy &work,
                        std::initializer_list<hsa_agent_t> agents, uint32_t dependency_count,
                        const hsa_signal_t *dependencies, hsa_signal_t completion) {
  const Call call(name);
  if (call.failed())
    return call.status;
  if (!work.fits(work.to) || !work.fits(work.from) ||
      (dependency_count == 0) != (dependencies == nullptr))
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  for (const hsa_agent_t agent : agents)
    if (!runtime().agents.find(agent.handle))
      return HSA_STATUS_ERROR_INVALID_AGENT;
  std::vector<std::shared_ptr<Signal>> awaited;
  for (const hsa_signal_t signal : std::span(dependencies, dependency_count))
    awaited.push_back(runtime().signals.find(signal.handle));
  if (std::ranges::count(awaited, nullptr) != 0 || !runtime().signals.find(completion.handle))
    return HSA_STATUS_ERROR_INVALID_SIGNAL;
  const auto is_ready = [awaited] {
    return std::ranges::all_of(awaited, [](const auto &each) { return each->value() == 0; });
  };
  runtime().copies.add({is_ready, [=](Lock &) {
                          const uint64_t start = ticks_now();
                          work.run();
                          complete(completion, start);
                          return false;
                        }});
  return HSA_STATUS_SUCCESS;
}

hsa_status_t name_engines(const char *name, uint32_t *mask) {
  const Call call(name);
  if (call.failed() || mask == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  return answer(mask, (1U << k_copy_engines) - 1);
}

} // namespace
} // namespace gridtest::simulator::hsa

using namespace gridtest::simulator;
using namespace gridtest::simulator::hsa;

hsa_status_t hsa_memory_copy(void *dst, const void *src, size_t size) {
  Call call(__func__);
  hang_after_fault(call);
  return call.failed() ? call.status : copy(address_of(dst), address_of(src), size);
}

hsa_status_t hsa_amd_memory_fill(void *ptr, uint32_t value, size_t count) {
  Call call(__func__);
  hang_after_fault(call);
  if (call.failed() || ptr == nullptr || address_of(ptr) % 4 != 0)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  if (!memory().fill(address_of(ptr), value, sizeof value, count))
    return refuse(HSA_STATUS_ERROR_INVALID_ALLOCATION, "A fill is not within one allocation.");
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_async_copy(void *dst, hsa_agent_t dst_agent, const void *src,
                                       hsa_agent_t src_agent, size_t size, uint32_t num_dep_signals,
                                       const hsa_signal_t *dep_signals,
                                       hsa_signal_t completion_signal) {
  return start_copy(__func__, {{address_of(dst)}, {address_of(src)}, size}, {dst_agent, src_agent},
                    num_dep_signals, dep_signals, completion_signal);
}

hsa_status_t
hsa_amd_memory_async_copy_rect(const hsa_pitched_ptr_t *dst, const hsa_dim3_t *dst_offset,
                               const hsa_pitched_ptr_t *src, const hsa_dim3_t *src_offset,
                               const hsa_dim3_t *range, hsa_agent_t copy_agent,
                               hsa_amd_copy_direction_t /*dir*/, uint32_t num_dep_signals,
                               const hsa_signal_t *dep_signals, hsa_signal_t completion_signal) {
  if (dst == nullptr || dst_offset == nullptr || src == nullptr || src_offset == nullptr ||
      range == nullptr)
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  return start_copy(
      __func__,
      {Box::of(*dst, *dst_offset), Box::of(*src, *src_offset), range->x, range->y, range->z},
      {copy_agent}, num_dep_signals, dep_signals, completion_signal);
}

// These are newer than Debian's headers. Later ones declare the first with an enumeration, so each
// gets its symbol from a label.
#pragma GCC visibility push(default)
hsa_status_t copy_on_engine(void *, hsa_agent_t, const void *, hsa_agent_t, size_t, uint32_t,
                            const hsa_signal_t *, hsa_signal_t, uint32_t,
                            bool) asm("hsa_amd_memory_async_copy_on_engine");
hsa_status_t free_engines(hsa_agent_t, hsa_agent_t,
                          uint32_t *) asm("hsa_amd_memory_copy_engine_status");
hsa_status_t preferred_engines(hsa_agent_t, hsa_agent_t,
                               uint32_t *) asm("hsa_amd_memory_get_preferred_copy_engine");
#pragma GCC visibility pop

hsa_status_t copy_on_engine(void *to, hsa_agent_t to_agent, const void *from,
                            hsa_agent_t from_agent, size_t size, uint32_t dependency_count,
                            const hsa_signal_t *dependencies, hsa_signal_t completion,
                            uint32_t engine, bool /*needs_engine*/) {
  if (!std::has_single_bit(engine) || engine >> k_copy_engines != 0)
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  return start_copy("hsa_amd_memory_async_copy_on_engine",
                    {{address_of(to)}, {address_of(from)}, size}, {to_agent, from_agent},
                    dependency_count, dependencies, completion);
}

hsa_status_t free_engines(hsa_agent_t, hsa_agent_t, uint32_t *mask) {
  return name_engines("hsa_amd_memory_copy_engine_status", mask);
}

hsa_status_t preferred_engines(hsa_agent_t, hsa_agent_t, uint32_t *mask) {
  return name_engines("hsa_amd_memory_get_preferred_copy_engine", mask);
}
