// Streams, events, host functions and capture, as the programming guide and the reference have
// them.
#include "support.h"

namespace {

using Streams = Runtime;
using Events = Runtime;
using Capture = Runtime;

/// Holds a stream up until it is opened.
class Gate {
public:
  explicit Gate(cudaStream_t stream) : stream_(stream) {
    const auto wait = [](void *gate) {
      while (!static_cast<Gate *>(gate)->is_open_)
        std::this_thread::yield();
    };
    EXPECT_CUDA(cudaLaunchHostFunc(stream, wait, this), cudaSuccess);
  }
  ~Gate() {
    open();
    cudaStreamSynchronize(stream_);
  }
  void open() { is_open_ = true; }

private:
  cudaStream_t stream_;
  std::atomic<bool> is_open_ = false;
};

TEST_F(Streams, KeepTheirFlagsAndClampTheirPriority) {
  int least = 0, greatest = 0, priority = 0;
  unsigned flags = 0;
  cudaStream_t stream = nullptr;
  CHECK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  CHECK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, greatest - 10));
  CHECK(cudaStreamGetPriority(stream, &priority));
  CHECK(cudaStreamGetFlags(stream, &flags));
  EXPECT_EQ(priority, greatest);
  EXPECT_EQ(flags, cudaStreamNonBlocking);
  CHECK(cudaStreamDestroy(stream));
  EXPECT_CUDA(cudaStreamCreateWithFlags(&stream, 0x40), cudaErrorInvalidValue);
}

TEST_F(Streams, TheLegacyStreamAndBlockingOnesWaitForEachOther) {
  const Stream first, second;
  const DeviceArray<int> order({0});
  append<<<1, 1, 0, first>>>(order.data(), 1);
  append<<<1, 1, 0, cudaStreamLegacy>>>(order.data(), 2);
  append<<<1, 1, 0, second>>>(order.data(), 3);
  append<<<1, 1, 0, cudaStreamLegacy>>>(order.data(), 4);
  append<<<1, 1, 0, cudaStreamPerThread>>>(order.data(), 5);
  CHECK(cudaStreamSynchronize(cudaStreamPerThread));
  EXPECT_EQ(order.read(), Ints{12345});
}

TEST_F(Streams, ANonBlockingOneHoldsUpNoOther) {
  const Stream held(cudaStreamNonBlocking);
  const DeviceArray<int> value({0});
  append<<<1, 1>>>(value.data(), 1); // Loading a kernel may wait for the device.
  Gate gate(held);
  append<<<1, 1>>>(value.data(), 2);
  EXPECT_EQ(value.read(), Ints{12});
  EXPECT_CUDA(cudaStreamQuery(held), cudaErrorNotReady);
  EXPECT_CUDA(cudaGetLastError(), cudaSuccess);
  gate.open();
  while (cudaStreamQuery(held) == cudaErrorNotReady) {
  }
  EXPECT_CUDA(cudaStreamQuery(held), cudaSuccess);
}

TEST_F(Streams, TheDefaultOneIsEachThreadsOwnIfSoCompiled) {
  unsigned long long here = 0, there = 0;
  CHECK(cudaStreamGetId(nullptr, &here));
  std::thread([&] { CHECK(cudaStreamGetId(nullptr, &there)); }).join();
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  EXPECT_NE(here, there);
#else
  EXPECT_EQ(here, there);
#endif
}

TEST_F(Streams, WorkOutlivesItsStream) {
  const DeviceArray<int> value({0});
  append<<<1, 1, 0, Stream(cudaStreamNonBlocking)>>>(value.data(), 1);
  CHECK(cudaDeviceSynchronize());
  EXPECT_EQ(value.read(), Ints{1});
}

TEST_F(Streams, HostFunctionsAndCallbacksRunInOrder) {
  const Stream stream;
  int *order = nullptr;
  CHECK(cudaMallocHost(&order, sizeof(int)));
  *order = 0;
  append<<<1, 1, 0, stream>>>(order, 1);
  CHECK(cudaLaunchHostFunc(stream, [](void *place) { *static_cast<int *>(place) *= 2; }, order));
  append<<<1, 1, 0, stream>>>(order, 3);
  const auto callback = [](cudaStream_t, cudaError_t status, void *place) {
    *static_cast<int *>(place) += status == cudaSuccess ? 100 : 0;
  };
  CHECK(cudaStreamAddCallback(stream, callback, order, 0));
  CHECK(cudaStreamSynchronize(stream));
  EXPECT_EQ(*order, 123);
  CHECK(cudaFreeHost(order));
}

TEST_F(Streams, ServeManyHostThreads) {
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int number = 1; number <= 4; ++number)
    threads.emplace_back([number] {
      const Stream stream(cudaStreamNonBlocking);
      const DeviceArray<int> values(Ints(64, 0));
      for (int turn = 0; turn < 20; ++turn)
        add<<<2, 32, 0, stream>>>(values.data(), number);
      CHECK(cudaStreamSynchronize(stream));
      EXPECT_EQ(values.read(), Ints(64, 20 * number));
    });
  for (std::thread &thread : threads)
    thread.join();
}

TEST_F(Events, OrderTwoStreams) {
  const Stream first(cudaStreamNonBlocking), second(cudaStreamNonBlocking);
  const Event event(cudaEventDisableTiming);
  const DeviceArray<int> order({0});
  for (int digit = 1; digit < 7; digit += 2) {
    append<<<1, 1, 0, first>>>(order.data(), digit);
    CHECK(cudaEventRecord(event, first));
    CHECK(cudaStreamWaitEvent(second, event));
    append<<<1, 1, 0, second>>>(order.data(), digit + 1);
    CHECK(cudaEventRecord(event, second));
    CHECK(cudaStreamWaitEvent(first, event));
  }
  CHECK(cudaEventSynchronize(event));
  EXPECT_EQ(order.read(), Ints{123456});
}

TEST_F(Events, HaveATimeOnlyOnceTheyAreReached) {
  const Stream stream(cudaStreamNonBlocking);
  const Event start, end, untimed(cudaEventDisableTiming);
  float time = -1;
  EXPECT_CUDA(cudaEventQuery(start), cudaSuccess);
  EXPECT_CUDA(cudaEventElapsedTime(&time, start, end), cudaErrorInvalidResourceHandle);
  CHECK(cudaEventRecord(start, stream));
  Gate gate(stream);
  CHECK(cudaEventRecord(untimed, stream));
  CHECK(cudaEventRecord(end, stream));
  EXPECT_CUDA(cudaEventQuery(end), cudaErrorNotReady);
  EXPECT_CUDA(cudaEventElapsedTime(&time, start, end), cudaErrorNotReady);
  gate.open();
  CHECK(cudaEventSynchronize(end));
  CHECK(cudaEventElapsedTime(&time, start, end));
  EXPECT_GT(time, 0);
  EXPECT_CUDA(cudaEventElapsedTime(&time, start, untimed), cudaErrorInvalidResourceHandle);
  cudaEvent_t event = nullptr;
  EXPECT_CUDA(cudaEventCreateWithFlags(&event, cudaEventInterprocess), cudaErrorInvalidValue);
}

cudaStreamCaptureStatus status_of(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  EXPECT_CUDA(cudaStreamIsCapturing(stream, &status), cudaSuccess);
  return status;
}

TEST_F(Capture, RecordsForksAndJoinsWithoutRunningThem) {
  const Stream origin, side;
  const Event fork, join;
  const DeviceArray<int> order({0});
  const auto capture = [&](int last_digit, cudaGraph_t &graph) {
    CHECK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    append<<<1, 1, 0, origin>>>(order.data(), 1);
    CHECK(cudaEventRecord(fork, origin));
    CHECK(cudaStreamWaitEvent(side, fork));
    EXPECT_EQ(status_of(side), cudaStreamCaptureStatusActive);
    append<<<1, 1, 0, side>>>(order.data(), 2);
    CHECK(cudaEventRecord(join, side));
    CHECK(cudaStreamWaitEvent(origin, join));
    append<<<1, 1, 0, origin>>>(order.data(), last_digit);
    CHECK(cudaStreamEndCapture(origin, &graph));
  };
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  size_t nodes = 0;
  capture(3, graph);
  EXPECT_EQ(status_of(side), cudaStreamCaptureStatusNone);
  EXPECT_EQ(order.read(), Ints{0});
  CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
  EXPECT_EQ(nodes, 3U);
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaGraphLaunch(executable, origin));
  capture(4, graph);
  cudaGraphExecUpdateResultInfo update{};
  CHECK(cudaGraphExecUpdate(executable, graph, &update));
  CHECK(cudaGraphLaunch(executable, origin));
  CHECK(cudaGraphExecDestroy(executable));
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaStreamSynchronize(origin));
  EXPECT_EQ(order.read(), Ints{123124});
}

TEST_F(Capture, TakesCopiesAndAllocations) {
  const Stream stream;
  int *pinned = nullptr, *scratch = nullptr;
  CHECK(cudaMallocHost(&pinned, sizeof(int)));
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  CHECK(cudaMallocAsync(&scratch, sizeof(int), stream));
  CHECK(cudaMemcpyAsync(scratch, pinned, sizeof(int), cudaMemcpyHostToDevice, stream));
  append<<<1, 1, 0, stream>>>(scratch, 7);
  CHECK(cudaMemcpyAsync(pinned, scratch, sizeof(int), cudaMemcpyDeviceToHost, stream));
  CHECK(cudaFreeAsync(scratch, stream));
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  *pinned = 4;
  CHECK(cudaGraphLaunch(executable, stream));
  CHECK(cudaGraphLaunch(executable, stream));
  CHECK(cudaStreamSynchronize(stream));
  EXPECT_EQ(*pinned, 477);
  CHECK(cudaGraphExecDestroy(executable));
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaFreeHost(pinned));
}

TEST_F(Capture, IsSpoiledByWhatItForbids) {
  const Stream stream;
  const Event inside, outside;
  const DeviceArray<int> value({0});
  CHECK(cudaEventRecord(outside, stream));
  const auto spoil = [&](const char *error, const auto &action) {
    SCOPED_TRACE(error);
    cudaGraph_t graph = nullptr;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaEventRecord(inside, stream));
    EXPECT_STREQ(cudaGetErrorName(action()), error);
    EXPECT_EQ(status_of(stream), cudaStreamCaptureStatusInvalidated);
    EXPECT_CUDA(cudaMemsetAsync(value.data(), 0, 4, stream), cudaErrorStreamCaptureInvalidated);
    EXPECT_CUDA(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
    EXPECT_EQ(graph, nullptr);
  };
  void *memory = nullptr;
  spoil("cudaErrorStreamCaptureUnsupported", [&] { return cudaStreamSynchronize(stream); });
  spoil("cudaErrorStreamCaptureUnsupported", [&] { return cudaStreamQuery(stream); });
  spoil("cudaErrorStreamCaptureUnsupported", [&] { return cudaDeviceSynchronize(); });
  spoil("cudaErrorStreamCaptureUnsupported", [&] { return cudaMalloc(&memory, 4); });
  spoil("cudaErrorCapturedEvent", [&] { return cudaEventSynchronize(inside); });
  spoil("cudaErrorStreamCaptureIsolation", [&] { return cudaStreamWaitEvent(stream, outside); });
  spoil("cudaErrorStreamCaptureImplicit",
        [&] { return cudaMemsetAsync(value.data(), 0, 4, cudaStreamLegacy); });
}

TEST_F(Capture, MustBeBegunAndEndedInPairs) {
  const Stream origin, side;
  const Event fork;
  const DeviceArray<int> value({0});
  cudaGraph_t graph = nullptr;
  void *memory = nullptr;
  EXPECT_CUDA(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal),
              cudaErrorStreamCaptureUnsupported);
  EXPECT_CUDA(cudaStreamEndCapture(origin, &graph), cudaErrorIllegalState);
  CHECK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeRelaxed));
  EXPECT_CUDA(cudaMalloc(&memory, 4), cudaSuccess);
  CHECK(cudaEventRecord(fork, origin));
  CHECK(cudaStreamWaitEvent(side, fork));
  append<<<1, 1, 0, side>>>(value.data(), 1);
  EXPECT_CUDA(cudaStreamEndCapture(origin, &graph), cudaErrorStreamCaptureUnjoined);
  CHECK(cudaFree(memory));
}

} // namespace
