// Each kernel has fixed shapes, for the edges, and a few that the seed chooses.
#include "kernels/cases/recipes.h"

#include "llvm/ADT/StringExtras.h"

namespace gridtest::cases {
namespace {

/// None and one; then at and around a warp of either width, a usual block and the largest.
constexpr int64_t k_lengths[] = {0, 1, 31, 32, 33, 63, 64, 65, 255, 256, 257, 1023, 1024, 1025};
constexpr int k_random_recipes = 3;

std::string label_of(const Shape &shape) {
  std::string label = shape.rank == 0 ? "scalar" : "";
  for (int64_t axis = 0; axis < shape.rank; ++axis)
    label += (axis == 0 ? "" : "x") + std::to_string(shape[axis]);
  return label;
}

/// Writes the recipes of one kernel for one element type.
class Cookbook {
public:
  Cookbook(std::vector<Recipe> &recipes, std::string kernel, ElementType type, uint64_t seed)
      : type(type), dice(seed, kernel + traits_of(type).name), recipes_(recipes),
        kernel_(std::move(kernel)) {}

  /// Without a label, the shapes are one.
  Recipe &legal(std::vector<Shape> shapes, Attributes attributes = {}, std::string label = "") {
    if (label.empty())
      label = llvm::join(llvm::map_range(shapes, label_of), "_");
    const std::vector<ElementType> types(shapes.size(), type);
    return recipes_.emplace_back(Recipe{kernel_ + "_" + traits_of(type).name + "_" + label, kernel_,
                                        type, std::move(shapes), types, std::move(attributes), ""});
  }

  /// `variant` tells apart several ways to break one rule.
  Recipe &illegal(const std::string &rule, const std::string &variant, std::vector<Shape> shapes,
                  Attributes attributes = {}) {
    Recipe &recipe = legal(std::move(shapes), std::move(attributes),
                           "breaks_" + rule + (variant.empty() ? "" : "_") + variant);
    recipe.broken_rule = rule;
    return recipe;
  }

  /// Breaks the rules that every kernel has, starting from a legal call.
  void spoil(const std::vector<Shape> &shapes, const Attributes &attributes = {}) {
    std::vector<Shape> more = shapes;
    more.push_back(shapes.back());
    illegal("input-count", "more", more, attributes);
    illegal("input-count", "fewer", {shapes.begin(), shapes.end() - 1}, attributes);
    illegal("unknown-attribute", "", shapes, attributes).attributes.emplace("scale", 2);
    for (const auto &[name, value] : attributes)
      illegal("missing-attribute", name, shapes, attributes).attributes.erase(name);
    const bool floating = is_floating(type);
    llvm::fill(illegal("element-type", "", shapes, attributes).types,
               floating ? ElementType::Bool : ElementType::UInt16);
    if (shapes.size() > 1)
      illegal("same-type", "", shapes, attributes).types.back() =
          floating ? ElementType::Float16 : ElementType::Int8;
  }

  Shape random_shape(int64_t most_axes, int64_t largest) {
    Shape shape;
    for (int64_t rank = dice.between(1, most_axes); shape.rank < rank;)
      shape.append(dice.between(1, largest));
    return shape;
  }

  static std::string random_label(int index) { return "random" + std::to_string(index); }

  const ElementType type;
  Dice dice;

private:
  std::vector<Recipe> &recipes_;
  std::string kernel_;
};

void add_recipes(Cookbook &book) {
  for (int64_t length : k_lengths)
    book.legal({{length}, {length}});
  const std::vector<Shape> pairs[] = {{{}, {}},
                                      {{}, {65}},
                                      {{33, 1}, {1, 9}},
                                      {{2, 3, 33}, {3, 1}},
                                      {{3, 0}, {2, 1, 1}},
                                      {{2, 1, 2, 1, 2, 1, 2, 1}, {2, 1, 2, 1, 2, 1, 2}}};
  for (const std::vector<Shape> &pair : pairs)
    book.legal(pair);
  book.legal({{24, 1}, {24}}, {}, "extremes").any_values = true;
  for (int index = 0; index < k_random_recipes; ++index) {
    std::vector<Shape> shapes(2, book.random_shape(4, 7));
    for (int64_t axis = 0; axis < shapes[0].rank; ++axis)
      if (const int64_t which = book.dice.between(0, 3); which < 2)
        shapes[which].extents[axis] = 1;
    book.legal(shapes, {}, Cookbook::random_label(index));
  }
}

void add_refusals(Cookbook &book) {
  book.spoil({{2, 3}, {3}});
  book.illegal("broadcast", "", {{2, 3}, {2}});
  book.illegal("broadcast", "empty", {{0}, {2}});
  book.illegal("output-size", "", {{16384, 1}, {16384}});
}

Attributes random_bounds(Cookbook &book) {
  const int64_t low = book.dice.between(-15, -5), high = book.dice.between(5, 15);
  if (is_floating(book.type))
    return {{"min", static_cast<double>(low) / 16}, {"max", static_cast<double>(high) / 16}};
  // The low bits are set, so that a 64-bit bound that passes through a double is changed.
  const int64_t unit = int64_t{1} << (8 * traits_of(book.type).size - 5);
  return {{"min", low * unit + 1}, {"max", high * unit + 1}};
}

void clamp_recipes(Cookbook &book) {
  for (int64_t length : k_lengths)
    book.legal({{length}}, random_bounds(book));
  book.legal({{}}, random_bounds(book));
  book.legal({{65}}, {{"min", 1}, {"max", 1}}, "equal_bounds");
  book.legal({{129}}, random_bounds(book), "extremes").any_values = true;
  const int64_t largest = static_cast<int64_t>(all_ones(book.type) >> 1);
  const Attributes widest = is_floating(book.type)
                                ? Attributes{{"min", -1e300}, {"max", 1e300}}
                                : Attributes{{"min", -largest - 1}, {"max", largest}};
  book.legal({{129}}, widest, "widest_bounds").any_values = true;
  for (int index = 0; index < k_random_recipes; ++index) {
    const Shape shape = book.random_shape(4, 7);
    book.legal({shape}, random_bounds(book), Cookbook::random_label(index));
  }
}

void clamp_refusals(Cookbook &book) {
  book.spoil({{5}}, {{"min", 0}, {"max", 1}});
  book.illegal("bound-order", "", {{5}}, {{"min", 2}, {"max", 1}});
  if (is_floating(book.type))
    return;
  book.illegal("bound-range", "fraction", {{5}}, {{"min", 0.5}, {"max", 1}});
  book.illegal("bound-range", "high", {{5}}, {{"min", 0}, {"max", int64_t{INT32_MAX} + 1}});
  book.illegal("bound-range", "low", {{5}}, {{"min", int64_t{INT32_MIN} - 1}, {"max", 0}});
}

Recipe &along(Cookbook &book, const Shape &shape, int64_t axis, std::string label = "") {
  if (label.empty())
    label = label_of(shape) + "_axis" + std::to_string(axis);
  Recipe &recipe = book.legal({shape}, {{"axis", axis}}, std::move(label));
  recipe.terms = shape[axis];
  return recipe;
}

void scan_recipes(Cookbook &book) {
  for (int64_t length : k_lengths)
    along(book, {length}, 0);
  along(book, {3, 0}, 1);
  along(book, {0, 3}, 1);
  along(book, {3, 65}, -1);
  along(book, {65, 3}, 0);
  along(book, {2, 513, 2}, -2);
  for (int index = 0; index < k_random_recipes; ++index) {
    Shape shape = book.random_shape(3, 4);
    const int64_t axis = book.dice.between(0, shape.rank - 1);
    shape.extents[axis] = book.dice.between(2, 300);
    along(book, shape, axis, Cookbook::random_label(index));
  }
}

void scan_refusals(Cookbook &book) {
  book.spoil({{2, 3}}, {{"axis", 0}});
  book.illegal("axis", "high", {{2, 3}}, {{"axis", 2}});
  book.illegal("axis", "low", {{2, 3}}, {{"axis", -3}});
  book.illegal("axis", "fraction", {{2, 3}}, {{"axis", 0.5}});
  book.illegal("axis", "scalar", {{}}, {{"axis", 0}});
}

void reduce_recipes(Cookbook &book) {
  scan_recipes(book);
  along(book, {2, 33, 3}, 1, "keepdims").attributes.emplace("keepdims", true);
  along(book, {2, 33, 3}, 1, "dropdims").attributes.emplace("keepdims", false);
}

void reduce_refusals(Cookbook &book) {
  scan_refusals(book);
  book.illegal("keepdims", "", {{2, 3}}, {{"axis", 0}, {"keepdims", 2}});
}

void product(Cookbook &book, const Shape &left, const Shape &right, std::string label = "") {
  book.legal({left, right}, {}, std::move(label)).terms = left[-1];
}

void matmul_recipes(Cookbook &book) {
  // A tile is 16 by 16.
  constexpr int64_t k_sizes[][3] = {{0, 3, 2},    {3, 0, 2},    {3, 2, 0},    {1, 1, 1},
                                    {15, 15, 15}, {16, 16, 16}, {17, 17, 17}, {31, 33, 32},
                                    {65, 2, 63},  {1, 257, 1},  {2, 64, 129}};
  for (auto [m, k, n] : k_sizes)
    product(book, {m, k}, {k, n});
  for (int index = 0; index < k_random_recipes; ++index) {
    const int64_t m = book.dice.between(1, 35), k = book.dice.between(1, 35);
    product(book, {m, k}, {k, book.dice.between(1, 35)}, Cookbook::random_label(index));
  }
}

void matmul_refusals(Cookbook &book) {
  book.spoil({{2, 3}, {3, 4}});
  book.illegal("rank", "left", {{3}, {3, 4}});
  book.illegal("rank", "right", {{2, 3}, {1, 3, 4}});
  book.illegal("inner-extent", "", {{2, 3}, {4, 3}});
  book.illegal("output-size", "", {{16384, 1}, {1, 16384}});
}

void batched_recipes(Cookbook &book) {
  constexpr int64_t k_sizes[][4] = {{0, 2, 3, 2},    {2, 3, 0, 2},  {1, 1, 1, 1},
                                    {2, 17, 15, 16}, {33, 1, 2, 3}, {3, 5, 65, 18}};
  for (auto [batch, m, k, n] : k_sizes) {
    product(book, {batch, m, k}, {k, n});
    product(book, {batch, m, k}, {batch, k, n});
  }
  for (int index = 0; index < k_random_recipes; ++index) {
    const int64_t batch = book.dice.between(2, 4), m = book.dice.between(1, 20);
    const int64_t k = book.dice.between(1, 20), n = book.dice.between(1, 20);
    product(book, {batch, m, k}, index % 2 ? Shape{k, n} : Shape{batch, k, n},
            Cookbook::random_label(index));
  }
}

void batched_refusals(Cookbook &book) {
  book.spoil({{2, 2, 3}, {3, 4}});
  book.illegal("rank", "left", {{2, 3}, {3, 4}});
  book.illegal("rank", "right", {{2, 2, 3}, {3}});
  book.illegal("batch", "", {{2, 2, 3}, {3, 3, 4}});
  book.illegal("batch", "one", {{2, 2, 3}, {1, 3, 4}});
  book.illegal("inner-extent", "", {{2, 2, 3}, {2, 4, 3}});
  book.illegal("output-size", "", {{128, 128, 1}, {1, 16384}});
}

constexpr struct {
  const char *kernel;
  void (*legal)(Cookbook &);
  void (*illegal)(Cookbook &);
} k_chapters[] = {{"add", add_recipes, add_refusals},
                  {"clamp", clamp_recipes, clamp_refusals},
                  {"reduce_sum", reduce_recipes, reduce_refusals},
                  {"inclusive_scan", scan_recipes, scan_refusals},
                  {"matmul", matmul_recipes, matmul_refusals},
                  {"batched_matmul", batched_recipes, batched_refusals}};

} // namespace

std::vector<Recipe> all_recipes(uint64_t seed) {
  using enum ElementType;
  std::vector<Recipe> recipes;
  for (const auto &chapter : k_chapters) {
    for (ElementType type : {Int8, Int32, Int64, Float16, BFloat16, Float32, Float64}) {
      Cookbook book(recipes, chapter.kernel, type, seed);
      chapter.legal(book);
      if (type == Int32 || type == Float32)
        chapter.illegal(book);
    }
  }
  return recipes;
}

} // namespace gridtest::cases
