// The launches that a test image is given. Each is a plain value that depends on no launch before
// it, so a test's can be submitted before its turn.
#pragma once

#include "loader/options.h"
#include "loader/test_execution/catalog.h"
#include "loader/test_execution/deaths.h"

namespace gridtest::loader {

class TestLaunches {
public:
  TestLaunches(const Image &image, const Options &options) : image_(image), options_(options) {}

  void set_seeds(uint32_t random, std::optional<uint64_t> schedule);
  double default_timeout_s() const;

  /// For a launch that belongs to no test.
  Settings settings(protocol::Action action = protocol::Action::SetUp, uint32_t index = 0) const;
  /// A set-up, a tear-down, or the listing or choice of a value: on one thread.
  Launch step(const std::string &kernel, protocol::Action action, uint32_t index = 0) const;

  /// What a test's phases share. The grid is from its own options, else the loader's. The error
  /// says why it cannot run.
  llvm::Expected<Launch> test(const Case &how, const SuiteResult &suite,
                              const TestResult &test) const;
  /// A benchmark's last phase runs one iteration, and describes itself.
  Launch phase(Launch whole, const Case &how, int64_t phase, const DeathLog &deaths) const;
  /// A benchmark's last phase again, to be measured.
  Launch iterations(Launch whole, const Case &how, uint32_t count) const;

private:
  const Image &image_;
  const Options &options_;
  uint32_t seed_ = 1;
  std::optional<uint64_t> schedule_seed_;
};

} // namespace gridtest::loader
