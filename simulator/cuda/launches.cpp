// Streams and kernel launches.
#include "simulator/cuda/driver.h"

#include <algorithm>
#include <cstdlib>

namespace gridtest::simulator::cuda {
namespace {

/// A late launch starts when its stream has been queried this often.
constexpr unsigned k_queries_before_start = 3;

// The keys of `extra`.
constexpr uintptr_t k_extra_buffer = 1;
constexpr uintptr_t k_extra_size = 2;

StreamState *find_stream(ContextState &context, protocol::cuda::Stream stream) {
  return stream == nullptr ? &context.null_stream : find_handle(context.streams, stream);
}

bool fits(Dim3 size, Dim3 most) {
  return size.count() != 0 && size.x <= most.x && size.y <= most.y && size.z <= most.z;
}

Result check_grid(const LoadedFunction &function, const Launch &launch) {
  const uint32_t *required = function.kernel->required_threads;
  const uint32_t given[] = {launch.threads.x, launch.threads.y, launch.threads.z};
  if (!fits(launch.blocks, k_max_grid) || !fits(launch.threads, k_max_block) ||
      launch.threads.count() > k_max_threads_per_block ||
      launch.shared_bytes > function.max_dynamic_shared_bytes ||
      (required[0] != 0 && !std::ranges::equal(given, function.kernel->required_threads)))
    return Result::InvalidValue;
  return launch.threads.count() > function.max_threads() ? Result::LaunchOutOfResources
                                                         : Result::Success;
}

Result gather_parameters(const ptx::Function &kernel, void **parameters, void **extra,
                         std::vector<std::byte> &buffer) {
  const std::vector<ptx::Slot> slots = ptx::lay_out_parameters(kernel);
  buffer.resize(slots.back().offset);
  if (parameters != nullptr && extra != nullptr)
    return Result::InvalidValue;
  if (extra == nullptr) {
    for (size_t index = 0; index + 1 < slots.size(); ++index) {
      if (parameters == nullptr || parameters[index] == nullptr)
        return Result::InvalidValue;
      std::copy_n(static_cast<const std::byte *>(parameters[index]), slots[index].size,
                  buffer.begin() + slots[index].offset);
    }
    return Result::Success;
  }
  const std::byte *packed = nullptr;
  const size_t *size = nullptr;
  for (; extra[0] != nullptr; extra += 2)
    if (reinterpret_cast<uintptr_t>(extra[0]) == k_extra_buffer)
      packed = static_cast<const std::byte *>(extra[1]);
    else if (reinterpret_cast<uintptr_t>(extra[0]) == k_extra_size)
      size = static_cast<const size_t *>(extra[1]);
    else
      return Result::InvalidValue;
  if (packed == nullptr || size == nullptr)
    return Result::InvalidValue;
  if (*size != buffer.size())
    return Result::LaunchOutOfResources;
  std::copy_n(packed, *size, buffer.begin());
  return Result::Success;
}

Result result_of(Termination ending) {
  switch (ending) {
  case Termination::Completed: return Result::Success;
  case Termination::BadAddress:
  case Termination::BadSharedAddress:
  case Termination::BadPrivateAddress: return Result::IllegalAddress;
  case Termination::Misaligned: return Result::MisalignedAddress;
  case Termination::StackOverflow: return Result::HardwareStackError;
  case Termination::Assertion: return Result::Assert;
  case Termination::BadJump: return Result::InvalidPc;
  case Termination::IllegalInstruction: return Result::IllegalInstruction;
  default: return Result::LaunchFailed;
  }
}

bool is_launch_blocking() {
  static const char *const k_blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
  return k_blocking != nullptr && k_blocking[0] == '1';
}

} // namespace
} // namespace gridtest::simulator::cuda

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

Result cuStreamCreate(Stream *stream, unsigned flags) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  if (stream == nullptr || flags > k_stream_non_blocking)
    return Result::InvalidValue;
  StreamState &state = call.context().streams.emplace_back();
  if (flags == k_stream_non_blocking)
    state.last.lane = driver().queue.add_lane();
  return give(stream, reinterpret_cast<Stream>(&state));
}

Result cuStreamQuery(Stream stream) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  StreamState *state = find_stream(call.context(), stream);
  if (state == nullptr)
    return Result::InvalidHandle;
  if (stream == nullptr)
    call.flush_copies();
  if (driver().queue.is_done(state->last))
    return Result::Success;
  if (++state->queries >= k_queries_before_start)
    driver().queue.start(state->last.lane);
  return Result::NotReady;
}

Result cuStreamSynchronize(Stream stream) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  if (stream == nullptr)
    call.flush_copies();
  const StreamState *state = find_stream(call.context(), stream);
  if (state == nullptr)
    return Result::InvalidHandle;
  driver().queue.wait(call.lock(), stream == nullptr
                                       ? driver().queue.last_of(WorkQueue::k_null_lane)
                                       : state->last);
  return driver().queue.error();
}

Result cuStreamDestroy_v2(Stream stream) {
  GRIDTEST_CUDA_CALL(Needs::Context, CallKind::Teardown);
  const auto is_it = [&](const StreamState &state) {
    return &state == static_cast<void *>(stream);
  };
  return call.context().streams.remove_if(is_it) != 0 ? Result::Success : Result::InvalidHandle;
}

Result cuLaunchKernel(Function function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                      unsigned threads_x, unsigned threads_y, unsigned threads_z,
                      unsigned shared_bytes, Stream stream, void **parameters, void **extra) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  ContextState &context = call.context();
  StreamState *state = find_stream(context, stream);
  if (state == nullptr || !context.functions.contains(function))
    return Result::InvalidHandle;
  const LoadedFunction &loaded = *context.functions[function];
  const Launch launch{.device = context.device,
                      .blocks = {blocks_x, blocks_y, blocks_z},
                      .threads = {threads_x, threads_y, threads_z},
                      .lanes = ptx::k_lanes,
                      .host_atomics = false,
                      .shared_bytes = shared_bytes,
                      .private_bytes = static_cast<uint32_t>(context.stack_bytes),
                      .cancelled = &driver().queue.has_failed()};
  std::vector<std::byte> buffer;
  for (const Result result :
       {check_grid(loaded, launch), gather_parameters(*loaded.kernel, parameters, extra, buffer)})
    if (result != Result::Success)
      return result;

  // To give every thread a larger stack, the driver needs the device to itself.
  if (is_launch_blocking() || loaded.program->local_bytes(*loaded.kernel) > context.stack_bytes)
    driver().queue.wait_for_all(call.lock());
  if (!state->is_non_blocking())
    call.flush_copies();
  state->queries = 0;
  loaded.program->driver_heap().set_limit(context.heap_bytes);
  state->last = driver().queue.add(state->last.lane, [loaded, launch, buffer = std::move(buffer)] {
    return result_of(loaded.program->run(*loaded.kernel, launch, buffer).ending);
  });
  const LaunchTiming timing =
      is_launch_blocking() ? LaunchTiming::Blocking : environment().launch_timing;
  if (timing == LaunchTiming::Prompt || timing == LaunchTiming::Serial)
    driver().queue.start(state->last.lane);
  if (timing != LaunchTiming::Blocking)
    return Result::Success;
  driver().queue.wait(call.lock(), state->last);
  return driver().queue.error();
}

} // namespace gridtest::protocol::cuda
