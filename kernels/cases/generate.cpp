// gridtest cases generate: gives each recipe its data, a grid, a tolerance and the reference's
// outputs. Nothing here depends on the host's floating-point library, so the bytes never vary.
#include "kernels/cases/cases.h"
#include "kernels/cases/recipes.h"
#include "kernels/cases/subject.h"
#include "loader/support/files.h"
#include "loader/support/flags.h"
#include "loader/support/io.h"

#include <bit>

namespace gridtest::cases {
namespace {

using llvm::StringRef;
using loader::fail;
using loader::say;

constexpr char k_generate_help[] = "Usage: gridtest cases generate [flags] -o FOLDER\n\n"
                                   "Writes a folder for each case of the built-in kernels. A seed "
                                   "always gives the same bytes.\n\n";

/// One thread, partial warps, a block of three dimensions and the largest block.
constexpr loader::Grid k_grids[] = {
    {{1, 1, 1}, {1, 1, 1}},  {{3, 1, 1}, {31, 1, 1}},  {{1, 1, 1}, {32, 1, 1}},
    {{2, 1, 1}, {33, 1, 1}}, {{5, 1, 1}, {64, 1, 1}},  {{2, 1, 1}, {65, 1, 1}},
    {{2, 2, 2}, {7, 5, 3}},  {{4, 1, 1}, {256, 1, 1}}, {{1, 1, 1}, {1024, 1, 1}}};

struct Wishes {
  std::string folder, test_type = "both", profile = "both";
  uint64_t seed = 0;
  bool help = false;
  std::vector<std::string> filters;

  bool include(const Recipe &recipe) const {
    return test_type != (recipe.broken_rule.empty() ? "negative" : "positive") &&
           profile != (is_floating(recipe.type) ? "integer" : "floating") &&
           fits_any(filters, recipe.name);
  }

  loader::FlagTable flags() {
    using namespace loader;
    FlagTable table(
        {{"--output", Form::Value, "FOLDER", "Also -o", set_text(folder)},
         {"-o", Form::Joined, "FOLDER", "", set_text(folder)},
         {"--seed", Form::Value, "N", "Chooses the data, the grids and some of the shapes (0)",
          set_number(seed, 0, UINT64_MAX)},
         {"--filter", Form::Value, "GLOB",
          "Only cases with such a name, as in 'matmul_float16_*'; repeatable", add_text(filters)},
         {"--test-type", Form::Value, "TYPE", "positive, negative or both (both)",
          set_choice(test_type, {"positive", "negative", "both"})},
         {"--profile", Form::Value, "PROFILE", "integer, floating or both (both)",
          set_choice(profile, {"integer", "floating", "both"})}});
    table.add(help_flags(help));
    return table;
  }
};

uint64_t random_element(ElementType type, bool any_value, int64_t index, Dice &dice) {
  const uint64_t word = dice.word(), sign = (all_ones(type) >> 1) + 1;
  if (type == ElementType::Bool)
    return word & 1;
  const unsigned fraction = traits_of(type).fraction_bits;
  const uint64_t unit = uint64_t{1} << fraction, infinity = (sign - 1) >> fraction << fraction;
  // For integers these are 0, 1 and the greatest ones, and with the sign the least ones and -1.
  const uint64_t extremes[] = {0, 1, unit - 1, unit, infinity - 1, infinity, sign - 1};
  if (any_value && index < 2 * std::ssize(extremes))
    return extremes[index / 2] | (index % 2 ? sign : 0);
  if (any_value || !is_floating(type))
    return word;
  // From 1/4 to 1, so that a term which a sum loses is far outside the tolerance.
  const uint64_t one = infinity >> 1 >> fraction << fraction;
  return (word & sign) | (one - 2 * unit + (word & (2 * unit - 1)));
}

/// Sums are made in float, or in double for float64, and then rounded to the element type. Of n
/// terms below 1 with random signs, the partial sums stay near sqrt(n) and their rounding errors
/// add up to about n half-ULPs of 1. The bound is 2 sqrt(n) times that, or more.
Tolerance tolerance_of(const Recipe &recipe) {
  if (!is_floating(recipe.type) || recipe.terms == 0)
    return {};
  const int log_terms = std::bit_width(static_cast<uint64_t>(recipe.terms));
  const int precision = recipe.type == ElementType::Float64 ? 53 : 24;
  return {.ulps = 1, .absolute = std::ldexp(2.0, (3 * log_terms + 1) / 2 - precision)};
}

llvm::Error write_case(const Recipe &recipe, uint64_t seed, const std::string &folder) {
  Dice dice(seed, recipe.name);
  const bool negative = !recipe.broken_rule.empty();
  Description description{.kernel = recipe.kernel,
                          .attributes = recipe.attributes,
                          .expected_failure = negative,
                          .expected_rule = recipe.broken_rule,
                          .tolerance = tolerance_of(recipe),
                          .grid = k_grids[dice.word() % std::size(k_grids)],
                          .tags = {negative ? "negative" : "positive",
                                   is_floating(recipe.type) ? "floating" : "integer",
                                   traits_of(recipe.type).name}};
  std::vector<Array> inputs;
  for (auto [shape, type] : llvm::zip_equal(recipe.shapes, recipe.types)) {
    const std::string name(1, static_cast<char>('a' + inputs.size()));
    const kernel_data::TensorView input = inputs.emplace_back(type, shape).view();
    for (int64_t index = 0; index < shape.count(); ++index)
      input.set_bits(index, random_element(type, recipe.any_values, index, dice));
    description.ifm_name.push_back(name);
    description.ifm_file.push_back(name + ".npy");
    GRIDTEST_TRY(loader::write_file_atomically(folder + name + ".npy", npy_bytes(inputs.back())));
  }

  Answer answer;
  GRIDTEST_TRY(run_reference(description, inputs).moveInto(answer));
  if (answer.rule != recipe.broken_rule)
    return fail("the reference disagrees on whether " + recipe.name +
                " is legal: " + answer.reason);
  if (!negative) {
    description.ofm_name = {"result"};
    description.ofm_file = {"result.npy"};
    GRIDTEST_TRY(
        loader::write_file_atomically(folder + "result.npy", npy_bytes(answer.outputs[0])));
  }
  return loader::write_file_atomically(folder + k_description_file, description_json(description));
}

} // namespace

llvm::Expected<int> generate(llvm::ArrayRef<std::string> words) {
  Wishes wishes;
  const loader::FlagTable flags = wishes.flags();
  GRIDTEST_TRY(flags.parse(words, [](llvm::ArrayRef<std::string> &rest) {
    return fail("'" + rest.consume_front() + "' is not a flag of generate; see --help");
  }));
  if (wishes.help)
    return say(k_generate_help + flags.help());
  if (wishes.folder.empty())
    return fail("generate needs -o FOLDER");

  size_t written = 0;
  for (const Recipe &recipe : all_recipes(wishes.seed)) {
    if (!wishes.include(recipe))
      continue;
    GRIDTEST_TRY(write_case(recipe, wishes.seed, wishes.folder + "/" + recipe.name + "/"));
    ++written;
  }
  if (written == 0)
    return fail("no case fits; --filter matches whole names, such as add_int32_33_33 by 'add_*'");
  return say("Wrote " + llvm::Twine(written) + (written == 1 ? " case to " : " cases to ") +
             wishes.folder + "\n");
}

} // namespace gridtest::cases
