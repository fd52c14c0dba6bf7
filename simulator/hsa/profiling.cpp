// When a packet or a copy began and ended, from which HIP times its events. The times are the
// host's, and are kept whether or not the program has asked for them.
#include "simulator/hsa/runtime.h"

namespace gridtest::simulator::hsa {
namespace {

hsa_status_t times_of(const char *name, hsa_signal_t signal, void *times) {
  const Call call(name);
  if (call.failed() || times == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const std::shared_ptr<Signal> found = runtime().signals.find(signal.handle);
  return found ? answer(times, found->last_work) : HSA_STATUS_ERROR_INVALID_SIGNAL;
}

} // namespace
} // namespace gridtest::simulator::hsa

using namespace gridtest::simulator::hsa;

hsa_status_t hsa_amd_profiling_set_profiler_enabled(hsa_queue_t *queue, int /*enable*/) {
  const Call call(__func__);
  return call.failed() || runtime().queues.contains(queue) ? call.status
                                                           : HSA_STATUS_ERROR_INVALID_QUEUE;
}

hsa_status_t hsa_amd_profiling_async_copy_enable(bool /*enable*/) { return Call(__func__).status; }

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t, hsa_signal_t signal,
                                                 hsa_amd_profiling_dispatch_time_t *time) {
  return times_of(__func__, signal, time);
}

hsa_status_t hsa_amd_profiling_get_async_copy_time(hsa_signal_t signal,
                                                   hsa_amd_profiling_async_copy_time_t *time) {
  static_assert(sizeof *time == sizeof(Signal::last_work));
  return times_of(__func__, signal, time);
}
