// Capturing streams into graphs, and launching those.
#include "simulator/cuda/driver.h"

#include <algorithm>
#include <queue>

namespace gridtest::simulator::cuda {
namespace {

using protocol::cuda::CaptureMode;
using Nodes = std::vector<GraphNode>;

constexpr int k_update_topology_changed = 2;

thread_local CaptureMode thread_mode = CaptureMode::Global;

bool is_mode(CaptureMode mode) {
  return mode >= CaptureMode::Global && mode <= CaptureMode::Relaxed;
}

/// Whether every node comes before the point.
bool is_all_before(const CapturePoint &point) {
  const Nodes &nodes = point.capture->nodes;
  std::vector<bool> is_before(nodes.size());
  for (const size_t node : point.after)
    is_before[node] = true;
  for (size_t node = nodes.size(); node-- != 0;) {
    if (!is_before[node])
      return false;
    for (const size_t earlier : nodes[node].after)
      is_before[earlier] = true;
  }
  return true;
}

/// Of the nodes that may run, the last captured goes first, so that a missing dependency shows.
Result run_graph(const Nodes &nodes) {
  std::vector<std::vector<size_t>> followers(nodes.size());
  std::vector<size_t> awaited(nodes.size());
  std::priority_queue<size_t> ready;
  for (size_t node = 0; node < nodes.size(); ++node) {
    for (const size_t earlier : nodes[node].after)
      followers[earlier].push_back(node);
    awaited[node] = nodes[node].after.size();
    if (awaited[node] == 0)
      ready.push(node);
  }
  while (!ready.empty()) {
    const size_t node = ready.top();
    ready.pop();
    if (nodes[node].work)
      GRIDTEST_CUDA_TRY(nodes[node].work());
    for (const size_t follower : followers[node])
      if (--awaited[follower] == 0)
        ready.push(follower);
  }
  return Result::Success;
}

} // namespace

Result spoil(Capture &capture, Result why) {
  capture.is_invalidated = true;
  return why;
}

Result refuse_while_capturing() {
  for (const auto &capture : driver().captures)
    if (capture->thread == std::this_thread::get_id()
            ? capture->mode != CaptureMode::Relaxed && thread_mode != CaptureMode::Relaxed
            : capture->mode == CaptureMode::Global && thread_mode == CaptureMode::Global)
      return spoil(*capture, Result::CaptureUnsupported);
  return Result::Success;
}

Result refuse_implicit_capture(const StreamState &stream, bool spoils) {
  if (driver().captures.empty() || !is_null_stream(stream))
    return Result::Success;
  for (const auto &[handle, other] : driver().streams.all())
    if (other.context == stream.context && other.is_blocking && other.point.is_capturing())
      return spoils ? spoil(*other.point.capture, Result::CaptureImplicit)
                    : Result::CaptureImplicit;
  return Result::Success;
}

} // namespace gridtest::simulator::cuda

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

Result cuStreamBeginCapture_v2(Stream stream, CaptureMode mode) {
  GRIDTEST_CUDA_CALL(stream);
  StreamState &state = call.stream();
  if (!is_mode(mode))
    return Result::InvalidValue;
  if (is_null_stream(state))
    return Result::CaptureUnsupported;
  if (state.point.is_capturing())
    return Result::IllegalState;
  state.point = {std::make_shared<Capture>(
      Capture{++driver().handles_given, mode, std::this_thread::get_id(), state.lane})};
  driver().captures.push_back(state.point.capture);
  return Result::Success;
}

Result cuStreamEndCapture(Stream stream, Graph *graph) {
  GRIDTEST_CUDA_CALL(stream);
  const CapturePoint &point = call.stream().point;
  if (!point.is_capturing())
    return Result::IllegalState;
  Capture &capture = *point.capture;
  if (capture.first_lane != call.stream().lane)
    return spoil(capture, Result::CaptureUnmatched);
  if (capture.mode != CaptureMode::Relaxed && capture.thread != std::this_thread::get_id())
    return spoil(capture, Result::CaptureWrongThread);
  capture.has_ended = true;
  driver().captures.remove(point.capture);
  const Result result = capture.is_invalidated ? Result::CaptureInvalidated
                        : is_all_before(point) ? Result::Success
                                               : Result::CaptureUnjoined;
  Nodes nodes = std::exchange(capture.nodes, {});
  give(graph, nullptr);
  if (graph != nullptr && result == Result::Success)
    driver().graphs.add(graph, std::move(nodes));
  return result;
}

Result cuStreamIsCapturing(Stream stream, CaptureStatus *status) {
  return cuStreamGetCaptureInfo_v3(stream, status, nullptr, nullptr, nullptr, nullptr, nullptr);
}

Result cuStreamGetCaptureInfo_v3(Stream stream, CaptureStatus *status, uint64_t *id, Graph *graph,
                                 const void ***dependencies, const void **, size_t *count) {
  GRIDTEST_CUDA_CALL(stream);
  GRIDTEST_CUDA_TRY(refuse_implicit_capture(call.stream(), false));
  const CapturePoint &point = call.stream().point;
  if (!point.is_capturing())
    return give(status, CaptureStatus::None);
  if (graph != nullptr || dependencies != nullptr)
    return gridtest_cuda_unsupported("looking into a graph while it is being captured");
  give(id, point.capture->id);
  give(count, point.after.size());
  return give(status,
              point.capture->is_invalidated ? CaptureStatus::Invalidated : CaptureStatus::Active);
}

Result cuThreadExchangeStreamCaptureMode(CaptureMode *mode) {
  if (mode == nullptr || !is_mode(*mode))
    return Result::InvalidValue;
  std::swap(*mode, thread_mode);
  return Result::Success;
}

Result cuGraphGetNodes(Graph graph, void **nodes, size_t *count) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  Nodes *state = driver().graphs.find(graph);
  if (state == nullptr || count == nullptr)
    return Result::InvalidValue;
  for (size_t index = 0; nodes != nullptr && index < *count; ++index)
    nodes[index] = index < state->size() ? &(*state)[index] : nullptr;
  return give(count, nodes != nullptr ? std::min(*count, state->size()) : state->size());
}

Result cuGraphDestroy(Graph graph) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  return driver().graphs.remove(graph) ? Result::Success : Result::InvalidValue;
}

Result cuGraphInstantiateWithFlags(Executable *executable, Graph graph, unsigned long long) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  const Nodes *nodes = driver().graphs.find(graph);
  if (executable == nullptr || nodes == nullptr)
    return Result::InvalidValue;
  driver().executables.add(executable, std::make_shared<const Nodes>(*nodes));
  return Result::Success;
}

Result cuGraphExecUpdate_v2(Executable executable, Graph graph, UpdateResult *result) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  auto *old = driver().executables.find(executable);
  const Nodes *nodes = driver().graphs.find(graph);
  if (old == nullptr || nodes == nullptr || result == nullptr)
    return Result::InvalidValue;
  const bool is_alike = std::ranges::equal(**old, *nodes, [](const auto &a, const auto &b) {
    return a.kind == b.kind && a.after == b.after;
  });
  *result = {is_alike ? 0 : k_update_topology_changed, {}};
  return is_alike ? give(old, std::make_shared<const Nodes>(*nodes)) : Result::GraphUpdateFailure;
}

Result cuGraphUpload(Executable executable, Stream stream) {
  GRIDTEST_CUDA_CALL(stream);
  return driver().executables.find(executable) != nullptr ? Result::Success : Result::InvalidValue;
}

Result cuGraphLaunch(Executable executable, Stream stream) {
  GRIDTEST_CUDA_CALL(stream);
  const auto *nodes = driver().executables.find(executable);
  if (nodes == nullptr)
    return Result::InvalidValue;
  if (call.stream().point.is_capturing())
    return spoil(*call.stream().point.capture, Result::CaptureUnsupported);
  return call.submit(WorkKind::Kernel, [nodes = *nodes] { return run_graph(*nodes); });
}

Result cuGraphExecDestroy(Executable executable) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  return driver().executables.remove(executable) ? Result::Success : Result::InvalidValue;
}

} // namespace gridtest::protocol::cuda
