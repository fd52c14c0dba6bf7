// A launch of no iterations gives the overhead, which is taken from every other. The iterations
// then grow until a launch is long enough to time, which also warms the device up, and launches are
// repeated until their times agree.
#include "loader/test_execution/benchmarks.h"

#include "loader/support/error.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <cmath>
#include <ctime>
#include <numeric>

namespace gridtest::loader {
namespace {

constexpr double k_shortest_sample_s = 0.02;
constexpr uint32_t k_max_iterations = 1 << 30;
constexpr int k_overhead_launches = 5;
constexpr size_t k_min_samples = 7;
constexpr size_t k_max_samples = 50;
constexpr double k_stable_spread = 0.02;

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double place = share * static_cast<double>(values.size() - 1);
  return std::lerp(values[std::floor(place)], values[std::ceil(place)], place - std::floor(place));
}

/// Which benchmark a row of the JSON belongs to.
struct Family {
  size_t index = 0;
  const ImageMeasurements *origin = nullptr; ///< If the context does not say.
};

void write_origin(llvm::json::OStream &json, const ImageMeasurements &origin) {
  json.attribute("executable", well_formed(origin.image));
  json.attribute("device", well_formed(origin.device.description()));
  json.attribute("simulated", origin.device.simulated);
}

void write_names(llvm::json::OStream &json, const Measurement &one, const Family &family,
                 llvm::StringRef aggregate) {
  const std::string name = well_formed(one.name);
  json.attribute("name", aggregate.empty() ? name : name + "_" + aggregate.str());
  json.attribute("family_index", family.index);
  json.attribute("per_family_instance_index", 0);
  json.attribute("run_name", name);
  json.attribute("run_type", aggregate.empty() ? "iteration" : "aggregate");
  json.attribute("repetitions", one.timing ? one.timing->samples.size() : 1);
  json.attribute("threads", 1); // It means host threads.
  json.attribute("grid_threads", one.threads);
  if (family.origin)
    write_origin(json, *family.origin);
}

void write_time(llvm::json::OStream &json, uint64_t iterations, double value) {
  json.attribute("iterations", iterations);
  json.attribute("real_time", value);
  json.attribute("cpu_time", value); // Tools that compare runs insist on it.
  json.attribute("time_unit", "ns");
}

void write_timing(llvm::json::OStream &json, const Measurement &one, const Family &family) {
  const std::vector<double> &samples = one.timing->samples;
  for (size_t i = 0; i < samples.size(); ++i) {
    json.object([&] {
      write_names(json, one, family, "");
      json.attribute("repetition_index", i);
      write_time(json, one.timing->iterations, samples[i] * 1e9);
      if (one.items != 0 && samples[i] > 0)
        json.attribute("items_per_second", one.items / samples[i]);
      if (one.bytes != 0 && samples[i] > 0)
        json.attribute("bytes_per_second", one.bytes / samples[i]);
    });
  }
  const double mean = std::reduce(samples.begin(), samples.end()) / samples.size();
  double squares = 0;
  for (double sample : samples)
    squares += (sample - mean) * (sample - mean);
  const double deviation = std::sqrt(squares / (samples.size() - 1));
  const auto aggregate = [&](const char *name, const char *unit, double value) {
    json.object([&] {
      write_names(json, one, family, name);
      json.attribute("aggregate_name", name);
      json.attribute("aggregate_unit", unit);
      write_time(json, samples.size(), value);
    });
  };
  aggregate("mean", "time", mean * 1e9);
  aggregate("median", "time", one.timing->median() * 1e9);
  aggregate("stddev", "time", deviation * 1e9);
  aggregate("cv", "percentage", mean > 0 ? deviation / mean : 0);
}

double ratio(uint64_t count, uint64_t of) {
  return of != 0 ? static_cast<double>(count) / static_cast<double>(of) : 0;
}

std::string counts_text(const protocol::Counters &counts) {
  return llvm::formatv(
      "Simulated counts for one iteration, not times: {0} warp instructions, {1} thread "
      "instructions, {2} bytes loaded, {3} bytes stored.\n"
      "  {4:f1} active lanes an instruction; {5} bank conflicts in {6} shared requests; {7:f1} "
      "sectors in each of {8} global requests.\n",
      counts.warp_instructions, counts.thread_instructions, counts.bytes_loaded,
      counts.bytes_stored, ratio(counts.thread_instructions, counts.warp_instructions),
      counts.bank_conflicts, counts.shared_requests,
      ratio(counts.global_sectors, counts.global_requests), counts.global_requests);
}

void write_counts(llvm::json::OStream &json, const Measurement &one, const Family &family) {
  json.object([&] {
    write_names(json, one, family, "");
    json.attribute("repetition_index", 0);
    json.attribute("iterations", 1);
    json.attribute("label", "simulated counts, not times");
    json.attribute("simulated_warp_instructions", one.counts->warp_instructions);
    json.attribute("simulated_thread_instructions", one.counts->thread_instructions);
    json.attribute("simulated_bytes_loaded", one.counts->bytes_loaded);
    json.attribute("simulated_bytes_stored", one.counts->bytes_stored);
    json.attribute("simulated_shared_requests", one.counts->shared_requests);
    json.attribute("simulated_bank_conflicts", one.counts->bank_conflicts);
    json.attribute("simulated_global_requests", one.counts->global_requests);
    json.attribute("simulated_global_sectors", one.counts->global_sectors);
    json.attribute("simulated_active_lanes",
                   ratio(one.counts->thread_instructions, one.counts->warp_instructions));
    if (one.items != 0)
      json.attribute("items", one.items);
    if (one.bytes != 0)
      json.attribute("bytes", one.bytes);
  });
}

} // namespace

double Timing::median() const { return quantile(samples, 0.5); }

double Timing::spread() const {
  return median() > 0 ? (quantile(samples, 0.75) - quantile(samples, 0.25)) / median() : 0;
}

bool Timing::is_stable() const {
  return samples.size() >= k_min_samples && spread() <= k_stable_spread;
}

std::optional<Timing> time_benchmark(llvm::function_ref<std::optional<double>(uint32_t)> launch) {
  std::vector<double> empty;
  for (int i = 0; i < k_overhead_launches; ++i) {
    const std::optional<double> seconds = launch(0);
    if (!seconds)
      return std::nullopt;
    empty.push_back(*seconds);
  }
  const double overhead = quantile(empty, 0.5);

  Timing timing{.iterations = 1};
  bool warm = false;
  while (!timing.is_stable() && timing.samples.size() < k_max_samples) {
    const std::optional<double> seconds = launch(timing.iterations);
    if (!seconds)
      return std::nullopt;
    const double net = std::max(*seconds - overhead, 0.0);
    if (warm)
      timing.samples.push_back(net / timing.iterations);
    else if (net < std::max(k_shortest_sample_s, overhead) && timing.iterations < k_max_iterations)
      timing.iterations *= 2;
    else
      warm = true;
  }
  return timing;
}

std::string measurement_text(const Measurement &one) {
  if (one.counts)
    return counts_text(*one.counts);
  const Timing &timing = *one.timing;
  std::string text =
      llvm::formatv("{0:f1} ns an iteration, the median of {1} launches of {2}; spread {3:p1}{4}",
                    timing.median() * 1e9, timing.samples.size(), timing.iterations,
                    timing.spread(), timing.is_stable() ? "" : ", which is not stable");
  if (one.items != 0 && timing.median() > 0)
    text += llvm::formatv("; {0:e3} items/s", one.items / timing.median());
  if (one.bytes != 0 && timing.median() > 0)
    text += llvm::formatv("; {0:e3} bytes/s", one.bytes / timing.median());
  return text + ".\n";
}

std::string benchmark_json(llvm::ArrayRef<ImageMeasurements> images) {
  char date[32] = "";
  const time_t present = time(nullptr);
  tm parts{};
  strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S+00:00", gmtime_r(&present, &parts));

  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream json(stream, 2);
  json.object([&] {
    json.attributeObject("context", [&] {
      json.attribute("date", date);
      if (!images.empty())
        write_origin(json, images.front());
      json.attribute("json_schema_version", 1);
    });
    json.attributeArray("benchmarks", [&] {
      size_t families = 0;
      for (const ImageMeasurements &image : images)
        for (const Measurement &one : image.measurements)
          (one.counts ? write_counts : write_timing)(
              json, one, {families++, images.size() > 1 ? &image : nullptr});
    });
  });
  return text + "\n";
}

} // namespace gridtest::loader
