// What `gridtest cases generate` makes: the kernel, shapes and attributes of each case.
#pragma once

#include "kernels/cases/description.h"

#include "llvm/Support/xxhash.h"

namespace gridtest::cases {

/// Random numbers that depend on a seed and a name alone, so that a filter changes no case.
class Dice {
public:
  Dice(uint64_t seed, llvm::StringRef name)
      : seed_(kernel_data::random_word(seed, llvm::xxh3_64bits(name))) {}

  uint64_t word() { return kernel_data::random_word(seed_, rolls_++); }
  /// Both ends are included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(word() % (high - low + 1));
  }

private:
  uint64_t seed_;
  uint64_t rolls_ = 0;
};

struct Recipe {
  std::string name; ///< KERNEL_TYPE_LABEL. Unique, and the same for every seed.
  std::string kernel;
  ElementType type; ///< Decides the profile.
  std::vector<Shape> shapes;
  std::vector<ElementType> types; ///< Of the inputs.
  Attributes attributes;
  std::string broken_rule; ///< Empty in a positive case.
  /// Whether floating-point inputs have infinities, NaNs and every size, or only sizes near 1.
  bool any_values = false;
  int64_t terms = 0; ///< The most that a sum has, if their order can change the result.
};

std::vector<Recipe> all_recipes(uint64_t seed);

} // namespace gridtest::cases
