// Random numbers that differ between threads and are the same on every device.
#pragma once

#include <gridtest/test/grid.h>
#include <gridtest/test/standard.h>

namespace gridtest {

/// A function of `--gtest_random_seed` and a stream number alone, so a later phase or another
/// thread can make the same numbers again. It is SplitMix64, and fits <random>'s distributions.
class Random {
public:
  using result_type = uint64_t;

  GRIDTEST_DEVICE Random() : Random(thread_index()) {}
  GRIDTEST_DEVICE explicit Random(uint64_t stream)
      : state_(mix(mix(__gridtest_context()->seed) + stream)) {}

  static constexpr uint64_t min() { return 0; }
  static constexpr uint64_t max() { return UINT64_MAX; }

  GRIDTEST_DEVICE uint64_t operator()() { return mix(state_ += 0x9e3779b97f4a7c15); }

  /// An integer or a floating-point number from `low` to `high`, both included.
  template <class T> GRIDTEST_DEVICE T uniform(T low, T high) {
    if constexpr (std::is_integral_v<T>) {
      const __uint128_t span =
          __uint128_t{static_cast<uint64_t>(high) - static_cast<uint64_t>(low)} + 1;
      return static_cast<T>(static_cast<uint64_t>(low) +
                            static_cast<uint64_t>((*this)() * span >> 64));
    } else {
      // Explicitly fused, so that no compiler's choice changes the result.
      const double share = static_cast<double>((*this)() >> 11) * 0x1p-53;
      const double from = low, to = high;
      return static_cast<T>(__builtin_fma(share, to, __builtin_fma(-share, from, from)));
    }
  }

private:
  static constexpr uint64_t mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  uint64_t state_;
};

} // namespace gridtest
