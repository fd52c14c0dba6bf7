// Events. Their times are the host's, so they measure the simulator and no GPU.
#include "simulator/cuda/driver.h"

#include <algorithm>

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

namespace {

constexpr unsigned k_event_untimed = 2;
constexpr unsigned k_event_interprocess = 4;
constexpr unsigned k_event_flags = 7;

/// An event that the host may ask about.
Result find_recorded(Event handle, EventState *&event) {
  event = driver().events.find(handle);
  if (event == nullptr)
    return Result::InvalidHandle;
  if (event->point.is_capturing())
    return spoil(*event->point.capture, Result::CapturedEvent);
  return event->point.capture ? Result::InvalidValue : Result::Success;
}

Result join_capture(StreamState &stream, const CapturePoint &point) {
  if (!stream.point.is_capturing()) {
    if (is_null_stream(stream))
      return spoil(*point.capture, Result::CaptureImplicit);
    stream.point = point;
  } else if (stream.point.capture != point.capture) {
    spoil(*point.capture, Result::CaptureMerge);
    return spoil(*stream.point.capture, Result::CaptureMerge);
  }
  for (const size_t node : point.after)
    if (std::ranges::count(stream.point.after, node) == 0)
      stream.point.after.push_back(node);
  return Result::Success;
}

} // namespace

Result cuEventCreate(Event *event, unsigned flags) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  const bool is_timed = (flags & k_event_untimed) == 0;
  if (event == nullptr || flags > k_event_flags ||
      (is_timed && (flags & k_event_interprocess) != 0))
    return Result::InvalidValue;
  driver().events.add(event, {&call.context(), is_timed});
  return Result::Success;
}

Result cuEventDestroy_v2(Event event) {
  GRIDTEST_CUDA_CALL(Needs::Context, CallKind::Teardown);
  return driver().events.remove(event) ? Result::Success : Result::InvalidHandle;
}

Result cuEventRecord(Event event, Stream stream) {
  return cuEventRecordWithFlags(event, stream, 0);
}

Result cuEventRecordWithFlags(Event event, Stream stream, unsigned flags) {
  GRIDTEST_CUDA_CALL(stream);
  EventState *state = driver().events.find(event);
  if (state == nullptr || state->context != call.stream().context)
    return Result::InvalidHandle;
  if (flags != 0)
    return flags == 1 ? gridtest_cuda_unsupported("external events") : Result::InvalidValue;
  const CapturePoint &point = call.stream().point;
  if (point.is_capturing()) {
    state->point = point;
    return point.capture->is_invalidated ? Result::CaptureInvalidated : Result::Success;
  }
  GRIDTEST_CUDA_TRY(refuse_implicit_capture(call.stream()));
  Ticket ticket = driver().queue.last_of(call.stream().lane);
  ++ticket.number;
  *state = {state->context, state->is_timed, 0, ticket, std::make_shared<EventState::Time>()};
  return call.submit(WorkKind::Bookkeeping, [time = state->time] {
    *time = std::chrono::steady_clock::now();
    return Result::Success;
  });
}

Result cuEventQuery(Event event) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  EventState *state = nullptr;
  GRIDTEST_CUDA_TRY(find_recorded(event, state));
  return query(state->ticket, state->queries);
}

Result cuEventSynchronize(Event event) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  EventState *state = nullptr;
  GRIDTEST_CUDA_TRY(find_recorded(event, state));
  return call.wait(state->ticket);
}

Result cuEventElapsedTime_v2(float *milliseconds, Event start, Event end) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  EventState *first = nullptr, *second = nullptr;
  GRIDTEST_CUDA_TRY(find_recorded(start, first));
  GRIDTEST_CUDA_TRY(find_recorded(end, second));
  if (!first->time || !second->time || !first->is_timed || !second->is_timed)
    return Result::InvalidHandle;
  GRIDTEST_CUDA_TRY(query(second->ticket, second->queries));
  GRIDTEST_CUDA_TRY(query(first->ticket, first->queries));
  return give(milliseconds,
              std::chrono::duration<float, std::milli>(*second->time - *first->time).count());
}

Result cuStreamWaitEvent(Stream stream, Event event, unsigned flags) {
  GRIDTEST_CUDA_CALL(stream);
  const EventState *state = driver().events.find(event);
  if (state == nullptr)
    return Result::InvalidHandle;
  if (flags != 0)
    return flags == 1 ? gridtest_cuda_unsupported("external events") : Result::InvalidValue;
  if (state->point.is_capturing())
    return join_capture(call.stream(), state->point);
  if (state->point.capture)
    return Result::InvalidValue;
  if (!call.stream().point.is_capturing())
    return call.submit(WorkKind::Bookkeeping, nullptr, {state->ticket});
  return state->time ? spoil(*call.stream().point.capture, Result::CaptureIsolation)
                     : Result::Success;
}

} // namespace gridtest::protocol::cuda
