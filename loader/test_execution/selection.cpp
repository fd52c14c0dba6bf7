#include "loader/test_execution/selection.h"

#include "llvm/ADT/StringExtras.h"

#include <numeric>

namespace gridtest::loader {
namespace {

using llvm::StringRef;

/// After a mismatch only the last star needs another try, so no pattern takes long.
bool matches_pattern(StringRef pattern, StringRef name) {
  size_t p = 0, star = StringRef::npos, resume = 0;
  for (size_t n = 0; n < name.size();) {
    if (p < pattern.size() && pattern[p] == '*') {
      star = p++;
      resume = n;
    } else if (p < pattern.size() && (pattern[p] == '?' || pattern[p] == name[n])) {
      ++p;
      ++n;
    } else if (star != StringRef::npos) {
      p = star + 1;
      n = ++resume;
    } else {
      return false;
    }
  }
  return pattern.drop_front(p).ltrim('*').empty();
}

bool matches_any(StringRef patterns, StringRef name) {
  return llvm::any_of(llvm::split(patterns, ':'),
                      [&](StringRef pattern) { return matches_pattern(pattern, name); });
}

} // namespace

bool is_death_suite(StringRef name) { return matches_any("*DeathTest:*DeathTest/*", name); }

bool matches_filter(StringRef filter, StringRef name) {
  const auto [wanted, unwanted] = filter.split('-');
  return (filter.starts_with("-") || matches_any(wanted, name)) && !matches_any(unwanted, name);
}

bool is_disabled(StringRef name) { return matches_filter("DISABLED_*:*/DISABLED_*", name); }

std::string pattern_for(std::string name) {
  std::ranges::replace_if(name, [](char c) { return c == '-' || c == ':' || c == '*'; }, '?');
  return name;
}

size_t select_tests(RunResult &run, const TestFlags &flags) {
  const uint32_t shards = flags.list_tests ? 1 : flags.shards;
  size_t runnable = 0;
  for (SuiteResult &suite : run.suites) {
    for (TestResult &test : suite.tests) {
      const std::string name = suite.name + "." + test.name;
      const bool matches =
          (!flags.only || flags.only->contains(name)) && matches_filter(flags.filter, name);
      const bool enabled = !test.disabled || flags.also_run_disabled_tests || flags.only;
      test.planned = matches && enabled;
      test.reported = matches && (shards == 1 || runnable % shards == flags.shard);
      test.runs = test.reported && enabled;
      runnable += test.planned;
    }
  }
  return runnable;
}

void shuffle_tests(RunResult &run, uint32_t seed) {
  uint64_t state = seed;
  const auto shuffle = [&](auto first, auto last) {
    for (auto size = last - first; size >= 2; --size) {
      state = (1103515245 * state + 12345) % (uint64_t{1} << 31);
      std::iter_swap(first + state % size, first + size - 1);
    }
  };
  const auto others = std::ranges::find_if_not(run.suites, is_death_suite, &SuiteResult::name);
  std::vector<size_t> order(run.suites.size());
  std::iota(order.begin(), order.end(), 0);
  const auto middle = order.begin() + (others - run.suites.begin());
  shuffle(order.begin(), middle);
  shuffle(middle, order.end());
  for (SuiteResult &suite : run.suites)
    shuffle(suite.tests.begin(), suite.tests.end());
  std::vector<SuiteResult> suites;
  suites.reserve(order.size());
  for (size_t index : order)
    suites.push_back(std::move(run.suites[index]));
  run.suites = std::move(suites);
  run.shuffle_seed = seed;
}

} // namespace gridtest::loader
