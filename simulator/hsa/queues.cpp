// Queues: their rings, indices and doorbells, and the thread that takes packets from each.
#include "simulator/hsa/runtime.h"

#include <algorithm>
#include <utility>

namespace gridtest::simulator::hsa {
namespace {

constexpr size_t k_packet_bytes = 64;

/// Kernels may read as far as AMD's own, longer structure goes.
constexpr size_t k_header_bytes = 256;

/// Operations on indices return no status.
Queue &existing(const hsa_queue_t *handle) {
  const auto found = runtime().queues.find(handle);
  if (found == runtime().queues.end())
    crash("a queue is used that does not exist");
  return *found->second;
}

std::byte *slot_of(const Queue &queue, uint64_t index) {
  return queue.ring->bytes(index % queue.size * k_packet_bytes, k_packet_bytes);
}

bool is_filled(const std::byte *slot) {
  return (load<uint32_t>(slot) & 0xff) != HSA_PACKET_TYPE_INVALID;
}

/// The processor sleeps until the doorbell rings. Once awake it takes every packet whose header is
/// valid, rung or not, as hardware may.
void process_packets(Queue &queue) {
  Lock lock(runtime().mutex);
  bool is_awake = false;
  while (!queue.inactive && !queue.suspended) {
    std::byte *slot = slot_of(queue, queue.read_index);
    const bool is_due = queue.read_index < queue.released;
    is_awake = (is_awake || is_due) && is_filled(slot);
    if (is_awake)
      process_packet(lock, queue, slot);
    else
      runtime().wait(lock, std::chrono::milliseconds(is_due ? 1 : 1000));
  }
}

/// For settings that change only where and when a kernel runs, which no result may depend on.
hsa_status_t accept_setting(const char *name, const hsa_queue_t *queue, bool is_valid) {
  const Call call(name);
  if (call.failed() || !runtime().queues.contains(queue))
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_QUEUE;
  return is_valid ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

/// Returns the old value.
template <typename Change> uint64_t change_write_index(const hsa_queue_t *handle, Change change) {
  const Lock lock(runtime().mutex);
  Queue &queue = existing(handle);
  return std::exchange(queue.write_index, change(queue.write_index));
}

} // namespace

void ring_doorbell(Lock &lock, Queue &queue, hsa_signal_value_t value) {
  const auto index = static_cast<uint64_t>(value);
  const bool was_reserved = index < queue.write_index;
  if (!was_reserved || (index >= queue.read_index && index - queue.read_index >= queue.size))
    crash(was_reserved ? "a packet was written over one that the queue has not yet read"
                       : "the doorbell was rung with an index that was not reserved");
  queue.rung = std::max(queue.rung, index + 1);
  const LaunchTiming timing = environment().launch_timing;
  if (timing != LaunchTiming::Late)
    release_packets();
  while (timing == LaunchTiming::Blocking && queue.read_index <= index && !queue.suspended &&
         !queue.inactive)
    runtime().wait(lock);
}

void release_packets() {
  for (const auto &[handle, queue] : runtime().queues)
    if (std::exchange(queue->released, queue->rung) != queue->rung)
      runtime().notify();
}

void destroy(Lock &lock, Queue &queue) {
  const std::shared_ptr<Queue> kept = runtime().queues.at(queue.handle());
  queue.inactive = true;
  runtime().notify();
  if (std::thread processor = std::move(queue.processor); processor.joinable()) {
    lock.unlock();
    processor.join();
    lock.lock();
  }
  runtime().queues.erase(queue.handle());
  runtime().signals.remove(queue.doorbell);
  memory().release(queue.header->base());
  memory().release(queue.ring->base());
}

} // namespace gridtest::simulator::hsa

using namespace gridtest::simulator;
using namespace gridtest::simulator::hsa;

// The two segment sizes are only hints.
hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,
                              uint32_t /*private_segment_size*/, uint32_t /*group_segment_size*/,
                              hsa_queue_t **queue) {
  const Call call(__func__);
  if (call.failed() || queue == nullptr || type > HSA_QUEUE_TYPE_COOPERATIVE)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  if (!std::has_single_bit(size) || size < k_min_queue_size || size > k_max_queue_size)
    return refuse(HSA_STATUS_ERROR_INVALID_ARGUMENT,
                  "A queue's size must be a power of two within the agent's bounds.");
  Runtime &state = runtime();
  const auto made = std::make_shared<Queue>();
  made->agent = state.agents.find(agent.handle);
  if (!made->agent || !made->agent->is_gpu())
    return made->agent ? HSA_STATUS_ERROR_INVALID_QUEUE_CREATION : HSA_STATUS_ERROR_INVALID_AGENT;
  const auto allocate = [](size_t bytes, const char *name) {
    return memory().allocate({.size = bytes,
                              .placement = Placement::Host,
                              .name = name,
                              .zeroed = true,
                              .read_only_bytes = bytes});
  };
  if (state.queues.size() == k_max_queues)
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  made->header = allocate(k_header_bytes, "the queue");
  made->ring = allocate(size * k_packet_bytes, "the queue's packets");
  if (!made->header || !made->ring)
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  made->size = size;
  made->doorbell = state.signals.add(std::make_shared<Signal>(made));
  made->is_cooperative = type == HSA_QUEUE_TYPE_COOPERATIVE;
  made->on_error = callback;
  made->error_context = data;
  for (uint32_t index = 0; index < size; ++index)
    store<uint32_t>(slot_of(*made, index), HSA_PACKET_TYPE_INVALID);
  *queue = made->handle();
  **queue = {.type = type,
             .features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH,
             .base_address = slot_of(*made, 0),
             .doorbell_signal = {made->doorbell},
             .size = size,
             .id = made->doorbell};
  state.queues[*queue] = made;
  made->processor = std::thread(process_packets, std::ref(*made));
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_queue_destroy(hsa_queue_t *queue) {
  Call call(__func__, CallKind::Teardown);
  if (call.failed() || !runtime().queues.contains(queue))
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_QUEUE;
  if (existing(queue).processor.get_id() == std::this_thread::get_id())
    return refuse(HSA_STATUS_ERROR, "Destroying a queue in its callback would wait for ever.");
  destroy(call.lock, existing(queue));
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_queue_inactivate(hsa_queue_t *queue) {
  const Call call(__func__, CallKind::Teardown);
  if (call.failed() || !runtime().queues.contains(queue))
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_QUEUE;
  existing(queue).inactive = true;
  runtime().notify();
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_queue_set_priority(hsa_queue_t *queue, hsa_amd_queue_priority_t priority) {
  return accept_setting(__func__, queue, priority <= HSA_AMD_QUEUE_PRIORITY_HIGH);
}

hsa_status_t hsa_amd_queue_cu_set_mask(const hsa_queue_t *queue, uint32_t num_cu_mask_count,
                                       const uint32_t *cu_mask) {
  return accept_setting(__func__, queue,
                        num_cu_mask_count % 32 == 0 &&
                            (num_cu_mask_count == 0 || cu_mask != nullptr));
}

#define GRIDTEST_INDEX_LOADS(order)                                                                \
  uint64_t hsa_queue_load_read_index_##order(const hsa_queue_t *queue) {                           \
    const Lock lock(runtime().mutex);                                                              \
    release_packets();                                                                             \
    return existing(queue).read_index;                                                             \
  }                                                                                                \
  uint64_t hsa_queue_load_write_index_##order(const hsa_queue_t *queue) {                          \
    return change_write_index(queue, [](uint64_t old) { return old; });                            \
  }
GRIDTEST_INDEX_LOADS(relaxed)
GRIDTEST_INDEX_LOADS(scacquire)

void hsa_queue_store_write_index_relaxed(const hsa_queue_t *queue, uint64_t value) {
  change_write_index(queue, [=](uint64_t) { return value; });
}

void hsa_queue_store_write_index_screlease(const hsa_queue_t *queue, uint64_t value) {
  change_write_index(queue, [=](uint64_t) { return value; });
}

#define GRIDTEST_INDEX_UPDATES(order)                                                              \
  uint64_t hsa_queue_add_write_index_##order(const hsa_queue_t *queue, uint64_t value) {           \
    return change_write_index(queue, [=](uint64_t old) { return old + value; });                   \
  }                                                                                                \
  uint64_t hsa_queue_cas_write_index_##order(const hsa_queue_t *queue, uint64_t expected,          \
                                             uint64_t value) {                                     \
    return change_write_index(queue, [=](uint64_t old) { return old == expected ? value : old; }); \
  }
GRIDTEST_INDEX_UPDATES(relaxed)
GRIDTEST_INDEX_UPDATES(scacquire)
GRIDTEST_INDEX_UPDATES(screlease)
GRIDTEST_INDEX_UPDATES(scacq_screl)
