#include "loader/test_execution/test_launches.h"

#include "loader/support/error.h"

namespace gridtest::loader {
namespace {

using llvm::Error;
using llvm::StringRef;
using protocol::Action;

constexpr int64_t k_max_phases = 1'000'000;

template <size_t Size> void copy_text(char (&field)[Size], StringRef text) {
  llvm::copy(text.take_front(Size - 1), field);
}

Error read_extent(const protocol::GridExtent &given, StringRef option, Extent &extent) {
  for (size_t axis = 0; given.given && axis < extent.size(); ++axis) {
    if (given.size[axis] < 1 || given.size[axis] > UINT32_MAX)
      return fail(option + " has a size of " + llvm::Twine(given.size[axis]));
    extent[axis] = given.size[axis];
  }
  return Error::success();
}

Setting context(const protocol::TestContext &value) {
  return {protocol::k_context_symbol, bytes_of(value)};
}

} // namespace

void TestLaunches::set_seeds(uint32_t random, std::optional<uint64_t> schedule) {
  seed_ = random;
  schedule_seed_ = schedule;
}

double TestLaunches::default_timeout_s() const {
  return options_.timeout_s.value_or(k_default_test_timeout_s);
}

Settings TestLaunches::settings(Action action, uint32_t index) const {
  Settings settings = {context({.seed = seed_, .action = action, .index = index})};
  if (image_.find_global(protocol::k_current_test_symbol))
    settings.push_back({protocol::k_current_test_symbol, bytes_of(protocol::CurrentTest{})});
  return settings;
}

Launch TestLaunches::step(const std::string &kernel, Action action, uint32_t index) const {
  return {.kernel = kernel,
          .settings = settings(action, index),
          .may_launch = action == Action::SetUp || action == Action::TearDown,
          .schedule_seed = schedule_seed_,
          .timeout_s = default_timeout_s()};
}

llvm::Expected<Launch> TestLaunches::test(const Case &how, const SuiteResult &suite,
                                          const TestResult &test) const {
  const protocol::TestOptions &own = how.record->options;
  Launch launch{.kernel = how.record->kernel,
                .may_launch = true,
                .schedule_seed = schedule_seed_,
                .label = suite.name + "." + test.name};
  // A test that names either half of its grid was not written for the loader's other half.
  if (!own.blocks.given && !own.threads.extent.given && !how.swept_threads &&
      !is_death_suite(suite.name))
    launch.grid = options_.grid;
  GRIDTEST_TRY(read_extent(own.blocks, ".blocks", launch.grid.blocks));
  GRIDTEST_TRY(read_extent(how.swept_threads ? *how.swept_threads : own.threads.extent, ".threads",
                           launch.grid.threads));
  if (own.shared_bytes < 0 || own.shared_bytes > UINT32_MAX)
    return fail(".shared_bytes is " + llvm::Twine(own.shared_bytes));
  if (own.stack_bytes < 0)
    return fail(".stack_bytes is " + llvm::Twine(own.stack_bytes));
  if (own.phases < 1 || own.phases > k_max_phases)
    return fail(".phases is " + llvm::Twine(own.phases) + ", but must be from 1 to " +
                llvm::Twine(k_max_phases));
  launch.shared_bytes = own.shared_bytes;
  launch.stack_bytes = own.stack_bytes;
  launch.timeout_s = own.timeout_s >= 0 ? own.timeout_s : default_timeout_s();
  if (!image_.find_global(protocol::k_current_test_symbol))
    return launch;
  protocol::CurrentTest current{};
  copy_text(current.suite, suite.name);
  copy_text(current.name, test.name);
  copy_text(current.type_param, test.type_param);
  copy_text(current.value_param, test.value_param);
  copy_text(current.file, test.file);
  current.line = test.line;
  launch.settings.push_back({protocol::k_current_test_symbol, bytes_of(current)});
  return launch;
}

Launch TestLaunches::phase(Launch whole, const Case &how, int64_t phase,
                           const DeathLog &deaths) const {
  const int64_t phases = how.record->options.phases;
  whole.opens_scope = phase == 0;
  whole.closes_scope = phase + 1 == phases;
  const bool loops = how.record->kind == protocol::RecordKind::Benchmark && whole.closes_scope;
  whole.settings.push_back(context({static_cast<uint32_t>(phase), seed_,
                                    loops ? Action::RunAndDescribeBenchmark : Action::Run,
                                    loops ? 1U : 0U, static_cast<uint32_t>(phases)}));
  if (phase == 0 && image_.find_global(protocol::k_deaths_symbol))
    whole.settings.push_back({protocol::k_deaths_symbol, deaths_for_device(deaths)});
  if (phase == 0 && !deaths.known.empty() && image_.find_global(protocol::k_death_outputs_symbol))
    whole.settings.push_back({protocol::k_death_outputs_symbol, death_outputs_for_device(deaths)});
  return whole;
}

Launch TestLaunches::iterations(Launch whole, const Case &how, uint32_t count) const {
  const auto last_phase = static_cast<uint32_t>(how.record->options.phases - 1);
  whole.settings.push_back(context({last_phase, seed_, Action::Run, count}));
  return whole;
}

} // namespace gridtest::loader
