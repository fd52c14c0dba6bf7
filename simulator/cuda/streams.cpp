// Streams, and the host functions that they run.
#include "simulator/cuda/driver.h"

#include <algorithm>

namespace gridtest::simulator::cuda {
namespace {

/// Work that is put off starts when it has been queried this often.
constexpr unsigned k_queries_before_start = 3;

thread_local bool null_is_own_stream = false;

StreamState &create_stream(protocol::cuda::Stream *handle, ContextState &context) {
  StreamState &stream = driver().streams.add(handle, {&context, driver().queue.add_lane()});
  stream.id = driver().handles_given;
  return stream;
}

Work as_host_function(std::function<void()> function) {
  return [function = std::move(function)] {
    is_in_host_function() = true;
    function();
    is_in_host_function() = false;
    return Result::Success;
  };
}

} // namespace

StreamState *find_stream(ContextState &context, protocol::cuda::Stream handle) {
  using namespace protocol::cuda;
  const auto number = reinterpret_cast<uintptr_t>(handle);
  if (number > k_per_thread_stream)
    return driver().streams.find(handle);
  Stream &made = number == k_per_thread_stream || (number == 0 && null_is_own_stream)
                     ? context.thread_streams[std::this_thread::get_id()]
                     : context.null_stream;
  return made == nullptr ? &create_stream(&made, context) : driver().streams.find(made);
}

void destroy_stream(protocol::cuda::Stream handle) {
  const StreamState &stream = *driver().streams.find(handle);
  if (stream.point.is_capturing() && stream.point.capture->first_lane == stream.lane) {
    stream.point.capture->has_ended = true;
    driver().captures.remove(stream.point.capture);
  }
  driver().queue.retire_lane(stream.lane);
  driver().streams.remove(handle);
}

Result query(Ticket ticket, unsigned &queries) {
  if (driver().queue.is_done(ticket))
    return Result::Success;
  if (++queries >= k_queries_before_start)
    driver().queue.start(ticket.lane);
  return Result::NotReady;
}

} // namespace gridtest::simulator::cuda

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

bool gridtest_cuda_use_thread_stream(bool is_own) {
  return std::exchange(null_is_own_stream, is_own);
}

Result cuStreamCreate(Stream *stream, unsigned flags) {
  return enter_call(__func__) ? Result::Unknown : cuStreamCreateWithPriority(stream, flags, 0);
}

Result cuStreamCreateWithPriority(Stream *stream, unsigned flags, int priority) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  if (stream == nullptr || flags > k_stream_non_blocking)
    return Result::InvalidValue;
  StreamState &state = create_stream(stream, call.context());
  state.is_blocking = flags != k_stream_non_blocking;
  state.priority = std::clamp(priority, k_greatest_priority, 0);
  return Result::Success;
}

Result cuStreamDestroy_v2(Stream stream) {
  GRIDTEST_CUDA_CALL(Needs::Context, CallKind::Teardown);
  if (driver().streams.find(stream) == nullptr)
    return Result::InvalidHandle;
  destroy_stream(stream);
  return Result::Success;
}

Result cuStreamQuery(Stream stream) {
  GRIDTEST_CUDA_CALL(stream);
  StreamState &state = call.stream();
  if (state.point.is_capturing())
    return spoil(*state.point.capture, Result::CaptureUnsupported);
  GRIDTEST_CUDA_TRY(refuse_implicit_capture(state));
  if (is_null_stream(state))
    for (const auto &[lane, ticket] : state.context->before_null_stream)
      GRIDTEST_CUDA_TRY(query(ticket, state.queries));
  return query(driver().queue.last_of(state.lane), state.queries);
}

Result cuStreamSynchronize(Stream stream) {
  GRIDTEST_CUDA_CALL(stream);
  return call.wait_for_stream();
}

Result cuStreamGetFlags(Stream stream, unsigned *flags) {
  GRIDTEST_CUDA_CALL(stream);
  return give(flags, call.stream().is_blocking ? 0 : k_stream_non_blocking);
}

Result cuStreamGetPriority(Stream stream, int *priority) {
  GRIDTEST_CUDA_CALL(stream);
  return give(priority, call.stream().priority);
}

Result cuStreamGetId(Stream stream, unsigned long long *id) {
  GRIDTEST_CUDA_CALL(stream);
  return give(id, call.stream().id);
}

Result cuStreamGetCtx(Stream stream, Context *context) {
  GRIDTEST_CUDA_CALL(stream);
  return give(context, reinterpret_cast<Context>(call.stream().context));
}

Result cuStreamGetDevice(Stream stream, Device *device) {
  GRIDTEST_CUDA_CALL(stream);
  return give(device, call.stream().context->ordinal);
}

Result cuLaunchHostFunc(Stream stream, HostFunction function, void *data) {
  GRIDTEST_CUDA_CALL(stream);
  return function == nullptr
             ? Result::InvalidValue
             : call.submit(WorkKind::HostFunction, as_host_function([=] { function(data); }));
}

Result cuStreamAddCallback(Stream stream, StreamCallback callback, void *data, unsigned flags) {
  GRIDTEST_CUDA_CALL(stream);
  if (callback == nullptr || flags != 0)
    return Result::InvalidValue;
  if (call.stream().point.is_capturing())
    return spoil(*call.stream().point.capture, Result::CaptureUnsupported);
  return call.submit(WorkKind::Callback, as_host_function([=] {
                       Lock lock(driver().mutex);
                       const Result status = driver().queue.error();
                       lock.unlock();
                       callback(stream, status, data);
                     }));
}

} // namespace gridtest::protocol::cuda
