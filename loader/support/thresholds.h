// The value of --coverage-threshold.
#pragma once

#include "loader/support/flags.h"

#include "llvm/ADT/StringExtras.h"

#include <array>

namespace gridtest::loader {

inline constexpr std::array<llvm::StringRef, 3> k_coverage_measures = {"lines", "functions",
                                                                       "branches"};

/// The least percentage of each measure.
using Thresholds = std::array<double, k_coverage_measures.size()>;

inline llvm::Error read_thresholds(const Given &given, Thresholds &thresholds) {
  for (const llvm::StringRef part : llvm::split(given.value, ',')) {
    auto [name, number] =
        part.contains('=') ? part.split('=') : std::pair(k_coverage_measures[0], part);
    number.consume_back("%");
    const size_t index = llvm::find(k_coverage_measures, name) - k_coverage_measures.begin();
    if (index == thresholds.size() || number.getAsDouble(thresholds[index]) ||
        !(thresholds[index] >= 0 && thresholds[index] <= 100))
      return given.give(
          "a percentage of lines, or a list such as lines=80,functions=90,branches=60");
  }
  return llvm::Error::success();
}

} // namespace gridtest::loader
