// Measures a benchmark, given a way to launch it, and reports in Google Benchmark's JSON.
#pragma once

#include "gridtest/protocol/simulator.h"
#include "loader/launch.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>

namespace gridtest::loader {

struct Timing {
  uint32_t iterations = 0;     ///< In each sample's launch.
  std::vector<double> samples; ///< Seconds an iteration.

  double median() const;
  /// The distance between the quartiles, as a share of the median.
  double spread() const;
  bool is_stable() const;
};

/// One of `timing` and `counts` is there, as the device is real or simulated.
struct Measurement {
  std::string name;
  uint64_t threads = 0;
  uint64_t items = 0; ///< Each is for one iteration, and 0 if the benchmark does not say.
  uint64_t bytes = 0;
  std::optional<Timing> timing;
  std::optional<protocol::Counters> counts;
};

struct ImageMeasurements {
  std::string image;
  DeviceInfo device;
  std::vector<Measurement> measurements;
};

/// `launch` runs that many iterations and gives the seconds that it took, or nothing if it failed.
std::optional<Timing> time_benchmark(llvm::function_ref<std::optional<double>(uint32_t)> launch);

/// One line for the console.
std::string measurement_text(const Measurement &measurement);

/// The context is the first image's. If there are more, each row says where it is from.
std::string benchmark_json(llvm::ArrayRef<ImageMeasurements> images);

} // namespace gridtest::loader
