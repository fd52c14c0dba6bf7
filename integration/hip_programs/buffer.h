// Device memory for the HIP programs' tests.
#pragma once

#include <gtest/gtest.h>
#include <hip/hip_runtime.h>

#include <numeric>
#include <vector>

#define EXPECT_HIP(call) EXPECT_EQ(call, hipSuccess)

template <typename T> class Buffer {
public:
  explicit Buffer(size_t count) : count_(count) { EXPECT_HIP(hipMalloc(&data_, bytes())); }
  explicit Buffer(const std::vector<T> &values) : Buffer(values.size()) {
    EXPECT_HIP(hipMemcpy(data_, values.data(), bytes(), hipMemcpyHostToDevice));
  }
  Buffer(const Buffer &) = delete;
  ~Buffer() { EXPECT_HIP(hipFree(data_)); }

  T *get() const { return data_; }
  size_t bytes() const { return count_ * sizeof(T); }

  std::vector<T> read() const {
    std::vector<T> values(count_);
    EXPECT_HIP(hipMemcpy(values.data(), data_, bytes(), hipMemcpyDeviceToHost));
    return values;
  }

private:
  size_t count_;
  T *data_ = nullptr;
};

inline std::vector<int> counting(size_t count, int first = 0) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}
