// What the CUDA programs share. They are ordinary GoogleTest programs, which also run on a GPU.
#pragma once

#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstring>
#include <thread>
#include <vector>

#define EXPECT_CUDA(call, error) EXPECT_STREQ(cudaGetErrorName(call), #error)
#define CHECK(call) ASSERT_STREQ(cudaGetErrorName(call), "cudaSuccess")

/// Starts each test with no error left from the one before.
struct Runtime : testing::Test {
  void SetUp() override { cudaGetLastError(); }
};

template <typename T> class DeviceArray {
public:
  explicit DeviceArray(const std::vector<T> &values) : size_(values.size()) {
    EXPECT_CUDA(cudaMalloc(&data_, bytes()), cudaSuccess);
    EXPECT_CUDA(cudaMemcpy(static_cast<void *>(data_), static_cast<const void *>(values.data()),
                           bytes(), cudaMemcpyHostToDevice),
                cudaSuccess);
    EXPECT_CUDA(cudaDeviceSynchronize(), cudaSuccess);
  }
  DeviceArray(const DeviceArray &) = delete;
  ~DeviceArray() { cudaFree(static_cast<void *>(data_)); }

  T *data() const { return data_; }
  size_t bytes() const { return size_ * sizeof(T); }
  std::vector<T> read() const {
    std::vector<T> values(size_);
    EXPECT_CUDA(cudaMemcpy(values.data(), data_, bytes(), cudaMemcpyDeviceToHost), cudaSuccess);
    return values;
  }

private:
  T *data_ = nullptr;
  size_t size_;
};

using Ints = std::vector<int>;

class Stream {
public:
  explicit Stream(unsigned flags = cudaStreamDefault) {
    EXPECT_CUDA(cudaStreamCreateWithFlags(&stream_, flags), cudaSuccess);
  }
  Stream(const Stream &) = delete;
  ~Stream() { cudaStreamDestroy(stream_); }
  operator cudaStream_t() const { return stream_; }

private:
  cudaStream_t stream_ = nullptr;
};

class Event {
public:
  explicit Event(unsigned flags = cudaEventDefault) {
    EXPECT_CUDA(cudaEventCreateWithFlags(&event_, flags), cudaSuccess);
  }
  Event(const Event &) = delete;
  ~Event() { cudaEventDestroy(event_); }
  operator cudaEvent_t() const { return event_; }

private:
  cudaEvent_t event_ = nullptr;
};

/// `*place = *place * 10 + digit`, so that a result shows the order in which kernels ran.
template <typename T> __global__ void append(T *place, T digit) { *place = *place * 10 + digit; }

template <typename T> __global__ void add(T *values, T amount) {
  values[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}
