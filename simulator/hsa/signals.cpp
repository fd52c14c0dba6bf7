// Signals. Every operation takes the runtime's mutex, so all memory orders are the strongest.
//
// A kernel changes a signal through AMD's layout, and then writes its mailbox and interrupts the
// host. HIP's printf, assert and malloc call the host that way.
#include "simulator/hsa/runtime.h"

#include <algorithm>
#include <utility>

namespace gridtest::simulator::hsa {
namespace {

using Value = hsa_signal_value_t;

/// A wait may end before its condition holds or its time is up. Here a long one always does, but
/// not for HIP, which would go on as if its work were done.
constexpr uint64_t k_longest_wait = k_ticks_per_second / 20;
constexpr uint64_t k_moment = k_ticks_per_second / 100'000;

/// Operations on signals return no status.
std::shared_ptr<Signal> existing(hsa_signal_t handle) {
  std::shared_ptr<Signal> signal = runtime().signals.find(handle.handle);
  if (!signal)
    crash("a signal is used that does not exist");
  return signal;
}

Value sum(Value a, Value b) { return static_cast<Value>(static_cast<uint64_t>(a) + b); }

/// Returns the old value.
template <typename Change> Value modify(hsa_signal_t handle, Change change) {
  Lock lock(runtime().mutex);
  const std::shared_ptr<Signal> signal = existing(handle);
  const auto old = update<Value>(signal->place(), change);
  if (const std::shared_ptr<Queue> queue = signal->rings.lock())
    ring_doorbell(lock, *queue, change(old));
  else
    runtime().notify();
  return old;
}

Value wait(hsa_signal_t handle, hsa_signal_condition_t condition, Value other, uint64_t ticks) {
  // A queue's thread has it for a moment just after the doorbell, which is not worth a sleep.
  Lock lock(runtime().mutex, std::try_to_lock);
  for (const uint64_t end = ticks_now() + k_moment; !lock.owns_lock() && !lock.try_lock();)
    if (ticks_now() >= end)
      lock.lock();
  const std::shared_ptr<Signal> signal = existing(handle);
  release_packets();
  const uint64_t start = ticks_now();
  const uint64_t longest = bears_hip() ? ticks : std::min(ticks, k_longest_wait);
  for (uint64_t spent = 0; !holds(signal->value(), condition, other) && spent < longest;
       spent = ticks_now() - start)
    runtime().wait(
        lock, std::chrono::nanoseconds(std::min<uint64_t>(longest - spent, k_signal_poll.count())));
  return signal->value();
}

hsa_status_t create(const char *name, Value value, uint32_t consumer_count,
                    const hsa_agent_t *consumers, hsa_signal_t *signal) {
  const Call call(name);
  if (call.failed() || signal == nullptr || (consumer_count != 0 && consumers == nullptr))
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const auto made = std::make_shared<Signal>(Signal{.own_value = value});
  if (!bears_hip())
    return answer(signal, runtime().signals.add(made));
  made->memory = memory().allocate({.size = sizeof(amd_signal_t) + sizeof(uint64_t),
                                    .placement = Placement::Host,
                                    .name = "a signal",
                                    .zeroed = true});
  if (!made->memory)
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  auto &fields = *reinterpret_cast<amd_signal_t *>(made->memory->base());
  fields.kind = AMD_SIGNAL_KIND_USER;
  fields.value = value;
  fields.event_mailbox_ptr = address_of(&fields + 1);
  signal->handle = runtime().signals.add(made, made->memory->base());
  return HSA_STATUS_SUCCESS;
}

} // namespace

std::byte *Signal::place() {
  return memory ? memory->bytes(offsetof(amd_signal_t, value), sizeof(Value))
                : reinterpret_cast<std::byte *>(&own_value);
}

bool holds(Value value, hsa_signal_condition_t condition, Value other) {
  return condition == HSA_SIGNAL_CONDITION_EQ   ? value == other
         : condition == HSA_SIGNAL_CONDITION_NE ? value != other
         : condition == HSA_SIGNAL_CONDITION_LT ? value < other
                                                : value >= other;
}

void complete(hsa_signal_t signal, uint64_t start) {
  if (signal.handle != 0) {
    const std::shared_ptr<Signal> done = existing(signal);
    done->last_work = {start, ticks_now()};
    update<Value>(done->place(), [](Value old) { return sum(old, -1); });
  }
  runtime().notify();
}

} // namespace gridtest::simulator::hsa

using namespace gridtest::simulator;
using namespace gridtest::simulator::hsa;

hsa_status_t hsa_signal_create(Value initial_value, uint32_t num_consumers,
                               const hsa_agent_t *consumers, hsa_signal_t *signal) {
  return create(__func__, initial_value, num_consumers, consumers, signal);
}

hsa_status_t hsa_amd_signal_create(Value initial_value, uint32_t num_consumers,
                                   const hsa_agent_t *consumers, uint64_t /*attributes*/,
                                   hsa_signal_t *signal) {
  return create(__func__, initial_value, num_consumers, consumers, signal);
}

hsa_status_t hsa_signal_destroy(hsa_signal_t signal) {
  const Call call(__func__, CallKind::Teardown);
  if (call.failed() || signal.handle == 0)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const std::shared_ptr<Signal> found = runtime().signals.find(signal.handle);
  if (found && found->memory)
    memory().release(signal.handle);
  return runtime().signals.remove(signal.handle) ? HSA_STATUS_SUCCESS
                                                 : HSA_STATUS_ERROR_INVALID_SIGNAL;
}

hsa_status_t hsa_amd_signal_value_pointer(hsa_signal_t signal, volatile Value **value_ptr) {
  const Call call(__func__);
  if (call.failed() || value_ptr == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const std::shared_ptr<Signal> found = runtime().signals.find(signal.handle);
  if (!found)
    return HSA_STATUS_ERROR_INVALID_SIGNAL;
  *value_ptr = reinterpret_cast<Value *>(found->place());
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t signal, hsa_signal_condition_t cond,
                                          Value value, hsa_amd_signal_handler handler, void *arg) {
  const Call call(__func__);
  if (call.failed() || handler == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const std::shared_ptr<Signal> watched = runtime().signals.find(signal.handle);
  if (!watched)
    return HSA_STATUS_ERROR_INVALID_SIGNAL;
  runtime().handlers.add({[=] { return holds(watched->value(), cond, value); },
                          [=](Lock &lock) {
                            const Value seen = watched->value();
                            lock.unlock();
                            const bool stays = handler(seen, arg);
                            lock.lock();
                            return stays;
                          }});
  return HSA_STATUS_SUCCESS;
}

#define GRIDTEST_SIGNAL_READS(order)                                                               \
  Value hsa_signal_load_##order(hsa_signal_t signal) {                                             \
    return wait(signal, HSA_SIGNAL_CONDITION_EQ, 0, 0);                                            \
  }                                                                                                \
  Value hsa_signal_wait_##order(hsa_signal_t signal, hsa_signal_condition_t condition,             \
                                Value other, uint64_t ticks, hsa_wait_state_t) {                   \
    return wait(signal, condition, other, ticks);                                                  \
  }
GRIDTEST_SIGNAL_READS(relaxed)
GRIDTEST_SIGNAL_READS(scacquire)

// A silent store need not wake those that wait, but it may.
#define GRIDTEST_SIGNAL_STORES(order)                                                              \
  void hsa_signal_store_##order(hsa_signal_t signal, Value value) {                                \
    modify(signal, [=](Value) { return value; });                                                  \
  }                                                                                                \
  void hsa_signal_silent_store_##order(hsa_signal_t signal, Value value) {                         \
    hsa_signal_store_##order(signal, value);                                                       \
  }
GRIDTEST_SIGNAL_STORES(relaxed)
GRIDTEST_SIGNAL_STORES(screlease)

#define GRIDTEST_SIGNAL_UPDATES(order)                                                             \
  void hsa_signal_add_##order(hsa_signal_t signal, Value value) {                                  \
    modify(signal, [=](Value old) { return sum(old, value); });                                    \
  }                                                                                                \
  void hsa_signal_subtract_##order(hsa_signal_t signal, Value value) {                             \
    modify(signal, [=](Value old) { return sum(old, sum(~value, 1)); });                           \
  }                                                                                                \
  Value hsa_signal_exchange_##order(hsa_signal_t signal, Value value) {                            \
    return modify(signal, [=](Value) { return value; });                                           \
  }                                                                                                \
  Value hsa_signal_cas_##order(hsa_signal_t signal, Value expected, Value value) {                 \
    return modify(signal, [=](Value old) { return old == expected ? value : old; });               \
  }
GRIDTEST_SIGNAL_UPDATES(relaxed)
GRIDTEST_SIGNAL_UPDATES(scacquire)
GRIDTEST_SIGNAL_UPDATES(screlease)
GRIDTEST_SIGNAL_UPDATES(scacq_screl)
