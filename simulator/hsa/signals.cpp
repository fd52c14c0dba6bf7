// Signals. Every operation takes the runtime's mutex, so all memory orders are the strongest.
#include "simulator/hsa/runtime.h"

#include <algorithm>
#include <utility>

namespace gridtest::simulator::hsa {
namespace {

using Value = hsa_signal_value_t;

/// A wait may end before its condition holds or its time is up. Here a long one always does.
constexpr std::chrono::nanoseconds k_longest_wait = std::chrono::milliseconds(50);

/// Operations on signals return no status.
std::shared_ptr<Signal> existing(hsa_signal_t handle) {
  std::shared_ptr<Signal> signal = runtime().signals.find(handle.handle);
  if (!signal)
    crash("a signal is used that does not exist");
  return signal;
}

bool holds(Value value, hsa_signal_condition_t condition, Value other) {
  return condition == HSA_SIGNAL_CONDITION_EQ   ? value == other
         : condition == HSA_SIGNAL_CONDITION_NE ? value != other
         : condition == HSA_SIGNAL_CONDITION_LT ? value < other
                                                : value >= other;
}

Value sum(Value a, Value b) { return static_cast<Value>(static_cast<uint64_t>(a) + b); }

/// Returns the old value.
template <typename Change> Value modify(hsa_signal_t handle, Change change) {
  Lock lock(runtime().mutex);
  const std::shared_ptr<Signal> signal = existing(handle);
  const Value old = std::exchange(signal->value, change(signal->value));
  if (const std::shared_ptr<Queue> queue = signal->rings.lock())
    ring_doorbell(lock, *queue, signal->value);
  else
    runtime().notify();
  return old;
}

Value wait(hsa_signal_t handle, hsa_signal_condition_t condition, Value other, uint64_t ticks) {
  using Clock = std::chrono::steady_clock;
  static_assert(k_ticks_per_second == std::nano::den);
  Lock lock(runtime().mutex);
  const std::shared_ptr<Signal> signal = existing(handle);
  release_packets();
  const Clock::time_point end =
      Clock::now() + std::chrono::nanoseconds(std::min<uint64_t>(ticks, k_longest_wait.count()));
  while (!holds(signal->value, condition, other) && Clock::now() < end)
    runtime().wait(lock, end - Clock::now());
  return signal->value;
}

hsa_status_t create(const char *name, Value value, uint32_t consumer_count,
                    const hsa_agent_t *consumers, hsa_signal_t *signal) {
  const Call call(name);
  if (call.failed() || signal == nullptr || (consumer_count != 0 && consumers == nullptr))
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  signal->handle = runtime().signals.add(std::make_shared<Signal>(value));
  return HSA_STATUS_SUCCESS;
}

} // namespace

void complete(hsa_signal_t signal) {
  if (signal.handle != 0) {
    Value &value = existing(signal)->value;
    value = sum(value, -1);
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
  return runtime().signals.remove(signal.handle) ? HSA_STATUS_SUCCESS
                                                 : HSA_STATUS_ERROR_INVALID_SIGNAL;
}

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t signal, hsa_signal_condition_t cond,
                                          Value value, hsa_amd_signal_handler handler, void *arg) {
  const Call call(__func__);
  if (call.failed() || handler == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const std::shared_ptr<Signal> watched = runtime().signals.find(signal.handle);
  if (!watched)
    return HSA_STATUS_ERROR_INVALID_SIGNAL;
  add_task({[=] { return holds(watched->value, cond, value); },
            [=](Lock &lock) {
              const Value seen = watched->value;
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

void hsa_signal_store_relaxed(hsa_signal_t signal, Value value) {
  modify(signal, [=](Value) { return value; });
}

void hsa_signal_store_screlease(hsa_signal_t signal, Value value) {
  modify(signal, [=](Value) { return value; });
}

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
