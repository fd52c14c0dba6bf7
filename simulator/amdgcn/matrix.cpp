// MFMA and WMMA: their layouts and modifiers. The core computes the product.
//
// Both use every lane's registers, whatever EXEC says. In A, a row is i and a column k; in B, a row
// is k and a column j.
#include "simulator/core/matrix.h"
#include "simulator/amdgcn/translation.h"

#include <algorithm>
#include <array>

namespace gridtest::simulator::amdgcn {
namespace {

constexpr unsigned k_most_registers = 32;

struct Shape {
  unsigned m = 0, k = 0, blocks = 1; ///< N is M.
};

/// `across` is 'r' for A and 'c' for B, and `along` the other.
struct Axes {
  char across, along;
};
constexpr Axes k_axes[] = {{'r', 'c'}, {'c', 'r'}};

Layout mfma_input(Shape shape, Axes axes, const Format &format) {
  const unsigned run = shape.k * shape.m * shape.blocks / 64;
  const std::string first = bit_list(axes.across, 1, shape.m) + bit_list('b', 1, shape.blocks);
  // A lane's 32 bytes are two runs of 16, which lie half of K apart.
  if (run * format.bits == 256)
    return {first + bit_list(axes.along, 16, shape.k / 2),
            bit_list(axes.along, 1, 16) + bit_list(axes.along, shape.k / 2, shape.k)};
  return {first + bit_list(axes.along, run, shape.k), bit_list(axes.along, 1, run)};
}

Layout mfma_output(Shape shape, const Format &format) {
  if (format.bits == 64)
    return {bit_list('c', 1, shape.m) + bit_list('b', 1, shape.blocks) + "r0 r1",
            bit_list('r', 4, shape.m)};
  if (shape.m == 4)
    return {"c0 c1 b0 b1 b2 b3", "r0 r1"};
  const unsigned rows = 4 * 64 / shape.m; // In each four registers.
  return {bit_list('c', 1, shape.m) + bit_list('r', 4, rows),
          "r0 r1 " + bit_list('r', rows, shape.m) + bit_list('b', 1, shape.blocks)};
}

Layout wmma_input(const Translation &x, Shape shape, Axes axes, const Format &format) {
  const bool is_wide = x.mode.lanes() == 64;
  const std::string first = bit_list(axes.across, 1, 16);
  const auto k = [&](unsigned from, unsigned to) { return bit_list(axes.along, from, to); };
  if (x.processor.repeats_matrix_inputs)
    return {first + (is_wide ? "- -" : "-"), k(1, 16)};
  if (format.bits == 16)
    return is_wide ? Layout(first + k(4, 16), k(1, 4))
                   : Layout(first + k(4, 8), k(1, 4) + k(8, 16));
  const unsigned half = shape.k / 2;
  if (is_wide && half * format.bits == 64)
    return {first + k(half, shape.k) + k(half / 2, half), k(1, half / 2)};
  return {first + k(half, shape.k), k(1, half)};
}

Layout wmma_output(const Translation &x) {
  const bool is_wide = x.mode.lanes() == 64;
  if (x.processor.repeats_matrix_inputs)
    return is_wide ? Layout("c0 c1 c2 c3 r0 r1", "r2 r3") : Layout("c0 c1 c2 c3 r0", "r1 r2 r3");
  return is_wide ? Layout("c0 c1 c2 c3 r3 r2", "r0 r1") : Layout("c0 c1 c2 c3 r3", "r0 r1 r2");
}

/// What happens to A, B or C on the way from its registers.
struct Changes {
  u8 keep = 63, set = 0, turn = 0; ///< Lane l reads lane ((l & keep) | set) + turn.
  u64 cleared = 0, flipped = 0;    ///< The bits of each two registers.

  bool operator==(const Changes &) const = default;
};

/// A power of two for each 32 steps of k. Lane l has that of row or column l % M and run l / M.
struct Scale {
  Location location;
  unsigned shift = 0;
};

struct MatrixPlan {
  Layout left, right, sums;
  Product product;
  Changes changes[3] = {};
  std::optional<std::array<Scale, 2>> scales = {};
  bool flushes = false;
};

class Rows {
public:
  Rows(Wave &wave, const Location &from, unsigned count, const Changes &changes) : count_(count) {
    const bool is_plain = from.is_vector() && changes == Changes{};
    for (unsigned index = 0; index < count; ++index) {
      u32 *const own = from.is_vector() ? &wave.words[from.word[0] + index * wave.width] : nullptr;
      rows_[index] = is_plain ? own : copies_[index];
      const unsigned half = index % 2;
      for (unsigned lane = 0; lane < wave.width && !is_plain; ++lane) {
        const u32 word = own != nullptr
                             ? own[(((lane & changes.keep) | changes.set) + changes.turn) % 64]
                             : from.constant[half];
        copies_[index][lane] =
            (word & ~(changes.cleared >> half * 32)) ^ changes.flipped >> half * 32;
      }
    }
  }

  Registers registers() const { return {rows_, count_}; }

private:
  unsigned count_;
  u32 *rows_[k_most_registers];
  u32 copies_[k_most_registers][k_max_lanes];
};

void apply_scale(const Wave &wave, const Scale &scale, bool is_left, Shape shape, Matrix &matrix) {
  for (unsigned lane = 0; lane < 64; ++lane) {
    const int exponent = static_cast<u8>(wave.read32(scale.location, lane) >> scale.shift);
    const double factor = exponent == 255 ? NAN : std::ldexp(1, exponent - 127);
    const unsigned across = lane % shape.m, first = lane / shape.m * 32;
    for (unsigned k = first; k < first + 32; ++k)
      matrix[is_left ? across * shape.k + k : k * shape.m + across] *= factor;
  }
}

void flush_denormals(const Format &format, Matrix &matrix) {
  const double least = std::ldexp(1, 1 - format.bias);
  for (double &value : matrix)
    value = std::fabs(value) < least ? std::copysign(0, value) : value;
}

const Step *multiply(Wave &wave, const Step &step, unsigned /*lane*/) {
  const auto &plan = *static_cast<const MatrixPlan *>(step.plan);
  const Product &product = plan.product;
  const Fragment *const inputs[] = {&product.a, &product.b, &product.c};
  Matrix matrices[3];
  auto &[left, right, sums] = matrices;
  for (unsigned index = 0; index < 3; ++index) {
    const Fragment &input = *inputs[index];
    unpack(input,
           Rows(wave, step.source[index], input.registers(), plan.changes[index]).registers(),
           matrices[index]);
    if (plan.flushes)
      flush_denormals(*input.format, matrices[index]);
    if (plan.scales && index < 2)
      apply_scale(wave, (*plan.scales)[index], index == 0, {plan.left.rows(), plan.left.columns()},
                  matrices[index]);
  }
  product.accumulate(left, right, sums);
  if (plan.flushes)
    flush_denormals(*product.d.format, sums);
  pack(product.d, sums, Rows(wave, step.source[3], product.d.registers(), {}).registers(),
       product.saturates);
  return &step + 1;
}

/// "v_mfma_f32_32x32x4_2b_f16", which gfx90a calls "v_mfma_f32_32x32x4f16".
struct MatrixName {
  std::string_view result, left, right;
  Shape shape;

  explicit MatrixName(std::string_view name) {
    std::vector<std::string_view> words = split(name.substr(2), '_');
    std::erase_if(words, [](auto word) { return has_word("mfma wmma scale 2b 4b 16b 1k", word); });
    if (words.size() < 2 || std::ranges::count(words[1], 'x') < 2)
      return;
    const std::vector<std::string_view> sizes = split(words[1], 'x');
    const size_t digits = std::min(sizes[2].find_first_not_of("0123456789"), sizes[2].size());
    result = words[0];
    left = words.size() > 2 ? words[2] : sizes[2].substr(digits);
    right = words.size() > 3 ? words[3] : left;
    shape.m = parse_integer(sizes[0]).value_or(0);
    shape.k = parse_integer(sizes[2].substr(0, digits)).value_or(0);
  }
};

/// Null unless all three formats are known.
std::shared_ptr<MatrixPlan> make_plan(Translation &x, const Format *left, const Format *right,
                                      const Format *sums, auto input_layout, auto output_layout) {
  if (left == nullptr || right == nullptr || sums == nullptr) {
    x.refuse("the instruction");
    return nullptr;
  }
  auto plan = std::make_shared<MatrixPlan>(
      MatrixPlan{input_layout(k_axes[0], *left),
                 input_layout(k_axes[1], *right),
                 output_layout(),
                 {{nullptr, left}, {nullptr, right}, {nullptr, sums}, {nullptr, sums}}});
  plan->product.a.layout = &plan->left;
  plan->product.b.layout = &plan->right;
  plan->product.c.layout = plan->product.d.layout = &plan->sums;
  return plan;
}

void emit_product(Translation &x, std::shared_ptr<MatrixPlan> plan) {
  const Product &product = plan->product;
  const Format &sums = *product.c.format;
  const Fragment *const fragments[] = {&product.d, &product.a, &product.b, &product.c};
  Location locations[4];
  for (size_t index = 0; index < 4; ++index) {
    const Operand operand =
        x.operand(index, {sums.is_integer() ? Type::Signed : Type::Float, sums.bits});
    locations[index] = operand.location;
    const bool is_constant = index == 3 && operand.location.word[0] == k_zero;
    if (!is_constant &&
        (!operand.location.is_vector() || operand.registers < fragments[index]->registers()))
      return x.refuse("the operand '" + std::string(x.statement.operands[index]) + "'");
  }
  // A constant stands for every element.
  u32(&addend)[2] = locations[3].constant;
  if (&sums == &formats::bf16 && addend[0] != 0)
    return x.refuse("a constant addend");
  if (sums.bits == 16)
    addend[0] = (addend[0] & 0xffff) * 0x10001;
  if (sums.bits != 64)
    addend[1] = addend[0];
  x.track_definition(locations[0], product.d.registers());
  x.emit(chained<multiply>, {}, {locations[1], locations[2], locations[3], locations[0]}).plan =
      x.keep(std::move(plan));
}

void take_broadcasts(Translation &x, MatrixPlan &plan) {
  const unsigned size = 64 >> x.statement.take_number("cbsz");
  const unsigned first = size * x.statement.take_number("abid");
  if (first >= 64 || size * plan.left.blocks() < 64)
    x.refuse("a broadcast that is not defined");
  plan.changes[0] = {static_cast<u8>(size - 1), static_cast<u8>(first)};
  constexpr Changes k_lane_groups[] = {{},      {31},     {31, 32}, {63, 0, 16},
                                       {15, 0}, {15, 16}, {15, 32}, {15, 48}};
  plan.changes[1] = k_lane_groups[x.statement.take_number("blgp") & 7];
}

void take_scales(Translation &x, MatrixPlan &plan) {
  const u64 low = x.statement.take_number("op_sel"), high = x.statement.take_number("op_sel_hi", 3);
  plan.scales.emplace();
  for (const unsigned side : {0, 1}) {
    const Location scale = x.source(4 + side, type_of<f32>());
    const unsigned byte = (low >> side & 1) + 2 * (high >> side & 1);
    (*plan.scales)[side] = {scale, scale.is_vector() ? 8 * byte : 23};
  }
}

} // namespace

void translate_mfma(Translation &x) {
  MatrixName name(x.statement.mnemonic);
  const Format *sums = x.format(name.result);
  const bool chooses_formats = name.left == "f8f6f4";
  const auto input = [&](std::string_view written, const char *modifier) {
    const std::vector<std::string_view> choices = split("fp8 bf8 fp6 bf6 fp4 ? ? ?", ' ');
    return x.format(chooses_formats ? choices[x.statement.take_number(modifier) & 7] : written);
  };
  Shape &shape = name.shape;
  if (sums == nullptr || shape.m == 0)
    return x.refuse("the instruction");
  shape.blocks = x.operand(0, k_word).registers * 64 * 32 / (sums->bits * shape.m * shape.m);
  if (!std::has_single_bit(shape.blocks) || shape.k * shape.m * shape.blocks < 64)
    return x.refuse("the form");
  const std::shared_ptr<MatrixPlan> plan = make_plan(
      x, input(name.left, "cbsz"), input(name.right, "blgp"), sums,
      [&](Axes axes, const Format &format) { return mfma_input(shape, axes, format); },
      [&] { return mfma_output(shape, *sums); });
  if (!plan)
    return;
  const Format &left = *plan->product.a.format;
  if (&left == sums)
    plan->product.sum = Product::Sum::Fused;
  plan->flushes = x.processor.flushes_matrix_denormals && left.bits == 16;
  if (left.bits == 64) {
    // The hardware ignores these two here.
    x.statement.take("cbsz");
    x.statement.take("abid");
    const u64 negated = x.statement.take_number("neg");
    for (unsigned index = 0; index < 3; ++index)
      plan->changes[index].flipped = (negated >> index & 1) << 63;
  } else if (!chooses_formats) {
    take_broadcasts(x, *plan);
  } else if (x.statement.operands.size() > 4) {
    take_scales(x, *plan);
  }
  emit_product(x, plan);
}

void translate_wmma(Translation &x) {
  const MatrixName name(x.statement.mnemonic);
  const u64 low = x.statement.take_number("neg_lo");
  // For integers, neg_lo says which are signed.
  const auto input = [&](std::string_view written, unsigned side) {
    return strip_prefix(written, "iu")
               ? formats::named((has_lane(low, side) ? "s" : "u") + std::string(written))
               : x.format(written);
  };
  const Format *sums = x.format(name.result);
  const std::shared_ptr<MatrixPlan> plan = make_plan(
      x, input(name.left, 0), input(name.right, 1), sums,
      [&](Axes axes, const Format &format) { return wmma_input(x, name.shape, axes, format); },
      [&] { return wmma_output(x); });
  if (!plan)
    return;
  Product &product = plan->product;
  if (sums->bits == 16 && x.processor.repeats_matrix_inputs) {
    product.c.stride = product.d.stride = 32;
    product.c.offset = product.d.offset = has_lane(x.statement.take_number("op_sel"), 2) ? 16 : 0;
  }
  if (sums->is_integer()) {
    product.saturates = x.statement.take_flag("clamp");
    return emit_product(x, plan);
  }
  const u64 high = x.statement.take_number("neg_hi");
  constexpr u64 k_low_signs = 0x0000800000008000, k_high_signs = k_low_signs << 16;
  for (const unsigned side : {0, 1})
    plan->changes[side].flipped =
        (has_lane(low, side) ? k_low_signs : 0) | (has_lane(high, side) ? k_high_signs : 0);
  const u64 signs = k_high_signs | (sums->bits == 16 ? k_low_signs : 0);
  plan->changes[2] = {.cleared = has_lane(high, 2) ? signs : 0,
                      .flipped = has_lane(low, 2) ? signs : 0};
  emit_product(x, plan);
}

} // namespace gridtest::simulator::amdgcn
