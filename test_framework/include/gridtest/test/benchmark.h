// BENCHMARK: a test with a loop that the loader can time.
//
// The loader chooses the number of iterations. It takes away the cost of a launch with none, so
// what surrounds the loop is not counted.
#pragma once

#include <gridtest/test/grid.h>
#include <gridtest/test/test_macros.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace gridtest {

class BenchmarkState {
public:
  struct [[maybe_unused]] Iteration {};

  struct Iterator {
    uint32_t left;

    Iteration operator*() const { return {}; }
    bool operator!=(Iterator /*end*/) const { return left != 0; }
    void operator++() {
      asm volatile("" ::: "memory"); // Or the compiler would merge the iterations' stores.
      --left;
    }
  };

  BenchmarkState() = default;
  BenchmarkState(const BenchmarkState &) = delete;
  ~BenchmarkState() {
    using namespace testing::internal;
    if (!looped_ || __gridtest_context()->action != protocol::Action::RunAndDescribeBenchmark ||
        thread_index() != 0)
      return;
    const Token token = __gridtest_note(GRIDTEST_AT_(Measurement, Note, 0), nullptr, nullptr);
    Stream{token, operand_field(0)} << items_;
    Stream{token, operand_field(1)} << bytes_;
  }

  /// It is 0 in every phase but the last.
  uint32_t iterations() const { return __gridtest_context()->index; }
  Iterator begin() {
    looped_ = true;
    return {iterations()};
  }
  Iterator end() const { return {0}; }

  // What the whole grid gets through. The first thread's figures count.
  void set_items_per_iteration(uint64_t items) { items_ = items; }
  void set_bytes_per_iteration(uint64_t bytes) { bytes_ = bytes; }

private:
  uint64_t items_ = 0;
  uint64_t bytes_ = 0;
  bool looped_ = false;
};

} // namespace gridtest
GRIDTEST_END_HOST_DEVICE

#define GRIDTEST_BENCHMARK_(fixture, suite, name, ...)                                             \
  class GRIDTEST_CLASS_(suite, name) final : public fixture {                                      \
    friend struct ::testing::internal::FixtureSteps;                                               \
    GRIDTEST_INTERNAL_ void gridtest_measured(::gridtest::BenchmarkState &state);                  \
    GRIDTEST_INTERNAL_ void TestBody() {                                                           \
      ::gridtest::BenchmarkState state;                                                            \
      gridtest_measured(state);                                                                    \
    }                                                                                              \
    GRIDTEST_ANCHOR_ static void gridtest_anchor();                                                \
  };                                                                                               \
  GRIDTEST_FIXTURE_ANCHOR_(Benchmark, fixture, suite, name, __VA_ARGS__)                           \
  GRIDTEST_DEVICE void GRIDTEST_CLASS_(suite, name)::gridtest_measured(                            \
      [[maybe_unused]] ::gridtest::BenchmarkState &state)

#define BENCHMARK(suite, name, ...) GRIDTEST_BENCHMARK_(::testing::Test, suite, name, __VA_ARGS__)
#define BENCHMARK_F(suite, name, ...) GRIDTEST_BENCHMARK_(suite, suite, name, __VA_ARGS__)
