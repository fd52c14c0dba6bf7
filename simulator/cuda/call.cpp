// What every entry point checks first, and how it submits work and waits for it.
#include "simulator/cuda/driver.h"

#include <cstdlib>

namespace gridtest::simulator::cuda {
namespace {

/// A real stream's queue is bounded too.
constexpr uint64_t k_most_unfinished = 4096;

/// What a stream's next work must wait for because of the null stream.
void add_implied_order(StreamState &stream, std::vector<Ticket> &after) {
  ContextState &context = *stream.context;
  if (is_null_stream(stream))
    for (const auto &[lane, ticket] : std::exchange(context.before_null_stream, {}))
      after.push_back(ticket);
  else if (const StreamState *null = driver().streams.find(context.null_stream);
           null != nullptr && stream.is_blocking)
    after.push_back(driver().queue.last_of(null->lane));
}

/// Then a launch also waits for the kernels of other streams.
bool has_launch_blocking() {
  static const char *const k_blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
  return k_blocking != nullptr && k_blocking[0] == '1';
}

LaunchTiming launch_timing() {
  if (has_launch_blocking())
    return LaunchTiming::Blocking;
  return environment().is_host_program && environment().launch_timing == LaunchTiming::Prompt
             ? LaunchTiming::Late
             : environment().launch_timing;
}

} // namespace

bool is_null_stream(const StreamState &stream) {
  return driver().streams.find(stream.context->null_stream) == &stream;
}

bool &is_in_host_function() {
  thread_local bool is_in = false;
  return is_in;
}

Call::Call(const char *name, Needs needs, CallKind kind) {
  if (enter_call(name, kind)) {
    refusal_ = Result::Unknown;
    return;
  }
  if (!is_forked())
    lock_ = Lock(driver().mutex);
  context_ = current_context();
  if (is_forked() || driver().processor == nullptr)
    refusal_ = Result::NotInitialized;
  else if (is_in_host_function())
    refusal_ = Result::NotPermitted;
  else if (needs != Needs::Initialization && (context_ == nullptr || context_->references == 0))
    refusal_ = Result::InvalidContext;
  else if (needs == Needs::IdleDevice && !environment().is_host_program)
    wait_for_kernels();
  if (!is_refused() && needs != Needs::Initialization)
    refusal_ = driver().queue.error();
}

Call::Call(const char *name, protocol::cuda::Stream handle) : Call(name, Needs::Context) {
  if (is_refused())
    return;
  stream_ = find_stream(*context_, handle);
  if (stream_ == nullptr)
    refusal_ = Result::InvalidHandle;
}

Result Call::submit(WorkKind kind, Work work, std::vector<Ticket> after) {
  StreamState &stream = *stream_;
  if (CapturePoint &point = stream.point; point.is_capturing()) {
    if (point.capture->is_invalidated)
      return Result::CaptureInvalidated;
    std::vector<GraphNode> &nodes = point.capture->nodes;
    nodes.push_back({kind, std::move(work), std::exchange(point.after, {nodes.size()})});
    return Result::Success;
  }
  GRIDTEST_CUDA_TRY(refuse_implicit_capture(stream));
  WorkQueue &queue = driver().queue;
  if (kind == WorkKind::Kernel && has_launch_blocking())
    wait_for_kernels();
  add_implied_order(stream, after);
  const Ticket ticket =
      queue.add(stream.lane, std::move(work), std::move(after), kind == WorkKind::Callback);
  if (stream.is_blocking && !is_null_stream(stream))
    stream.context->before_null_stream[stream.lane] = ticket;
  stream.queries = 0;
  if (environment().is_host_program)
    queue.start_when_left_alone();
  if (kind == WorkKind::Kernel) {
    stream.last_kernel = ticket;
    if (launch_timing() == LaunchTiming::Blocking)
      return wait(ticket);
    if (launch_timing() != LaunchTiming::Late)
      queue.start(stream.lane);
  }
  // A failure that this uncovers is for a later call to report.
  wait({ticket.lane, ticket.number - std::min(ticket.number, k_most_unfinished)});
  return Result::Success;
}

Result Call::wait(Ticket ticket) {
  driver().queue.wait(lock_, ticket);
  return driver().queue.error();
}

Result Call::wait_for_stream() {
  if (stream_->point.is_capturing())
    return spoil(*stream_->point.capture, Result::CaptureUnsupported);
  if (is_null_stream(*stream_) && !stream_->context->before_null_stream.empty())
    GRIDTEST_CUDA_TRY(submit(WorkKind::Bookkeeping, nullptr));
  GRIDTEST_CUDA_TRY(refuse_implicit_capture(*stream_));
  return wait(driver().queue.last_of(stream_->lane));
}

Result Call::wait_for_all() {
  driver().queue.wait_for_all(lock_);
  return driver().queue.error();
}

Result Call::wait_for_kernels() {
  std::vector<Ticket> kernels;
  for (const auto &[handle, stream] : driver().streams.all())
    kernels.push_back(stream.last_kernel);
  for (const Ticket ticket : kernels)
    driver().queue.wait(lock_, ticket);
  return driver().queue.error();
}

} // namespace gridtest::simulator::cuda
