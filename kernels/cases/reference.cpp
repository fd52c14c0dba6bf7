// The built-in kernels as their definitions read, one element at a time. It shares no code with
// them. Floating-point work is done in software with 113 bits and rounded once, so every host gives
// the same bytes. Integers are computed modulo 2^64 and cut to size, which is how they wrap.
#include "kernels/cases/subject.h"
#include "loader/support/error.h"

#include "llvm/ADT/APFloat.h"

namespace gridtest::cases {
namespace {

using llvm::APFloat;
using Inputs = llvm::ArrayRef<Array>;
using Position = std::vector<int64_t>;

constexpr llvm::RoundingMode k_nearest = llvm::RoundingMode::NearestTiesToEven;

const llvm::fltSemantics &format_of(ElementType type) {
  return type == ElementType::Float16    ? APFloat::IEEEhalf()
         : type == ElementType::BFloat16 ? APFloat::BFloat()
         : type == ElementType::Float32  ? APFloat::IEEEsingle()
                                         : APFloat::IEEEdouble();
}

APFloat converted(APFloat value, const llvm::fltSemantics &format) {
  bool inexact = false;
  value.convert(format, k_nearest, &inexact);
  return value;
}

/// An integer or a real, as its element type says.
struct Number {
  explicit Number(ElementType type, uint64_t bits = 0) : type(type) {
    const llvm::APInt stored(8 * traits_of(type).size, bits);
    if (is_floating(type))
      real = converted(APFloat(format_of(type), stored), APFloat::IEEEquad());
    else
      integer = stored.getSExtValue();
  }

  uint64_t bits() const {
    return is_floating(type) ? converted(real, format_of(type)).bitcastToAPInt().getZExtValue()
                             : integer;
  }

  Number operator+(Number other) const {
    other.integer += integer;
    other.real.add(real, k_nearest);
    return other;
  }
  Number operator*(Number other) const {
    other.integer *= integer;
    other.real.multiply(real, k_nearest);
    return other;
  }
  bool operator<(const Number &other) const {
    return real < other.real || static_cast<int64_t>(integer) < static_cast<int64_t>(other.integer);
  }

  ElementType type;
  uint64_t integer = 0;
  APFloat real = APFloat::getZero(APFloat::IEEEquad());
};

/// Broadcasts: `position` may have more axes in front, and any value on an axis of extent 1.
int64_t index_of(const Shape &shape, llvm::ArrayRef<int64_t> position) {
  int64_t index = 0, axis = 0;
  for (int64_t coordinate : position.take_back(shape.rank)) {
    const int64_t extent = shape[axis++];
    index = index * extent + (extent == 1 ? 0 : coordinate);
  }
  return index;
}

Number element_at(const Array &array, llvm::ArrayRef<int64_t> position) {
  return Number(array.type(), array.view().bits(index_of(array.shape(), position)));
}

/// Visits the positions in row-major order.
Answer tabulate(ElementType type, const Shape &shape,
                llvm::function_ref<Number(Position)> element) {
  if (!shape.fits(type))
    return refusal("output-size", kernel_data::k_tensor_limits);
  Array output(type, shape);
  Position position(shape.rank);
  for (int64_t index = 0; index < output.count(); ++index) {
    output.view().set_bits(index, element(position).bits());
    for (int64_t axis = shape.rank - 1; axis >= 0 && ++position[axis] == shape[axis]; --axis)
      position[axis] = 0;
  }
  return {.outputs = {std::move(output)}};
}

double real_of(const llvm::json::Value &value) {
  return value.getAsNumber().value_or(value.getAsBoolean().value_or(false));
}

std::optional<int64_t> integer_of(const llvm::json::Value &value) {
  if (value.getAsBoolean())
    return *value.getAsBoolean();
  // LLVM would convert a real 2^63, which is one too many.
  const bool too_large = real_of(value) >= 0x1p63 && !value.getAsUINT64();
  return too_large ? std::nullopt : value.getAsInteger();
}

Answer add(Inputs in, const Attributes &) {
  const bool left_longer = in[0].shape().rank > in[1].shape().rank;
  Shape shape = in[left_longer ? 0 : 1].shape();
  const Shape &shorter = in[left_longer ? 1 : 0].shape();
  for (int64_t axis = 0; axis < shorter.rank; ++axis) {
    int64_t &extent = shape.extents[shape.rank - shorter.rank + axis];
    if (extent == 1)
      extent = shorter[axis];
    else if (shorter[axis] != 1 && shorter[axis] != extent)
      return refusal("broadcast", "the shapes do not broadcast");
  }
  return tabulate(in[0].type(), shape, [&](const Position &position) {
    return element_at(in[0], position) + element_at(in[1], position);
  });
}

Answer clamp(Inputs in, const Attributes &attributes) {
  const ElementType type = in[0].type();
  Number low(type), high(type);
  for (auto [bound, name] : {std::pair{&low, "min"}, {&high, "max"}}) {
    const std::optional<int64_t> whole = integer_of(attributes.at(name));
    if (is_floating(type))
      bound->real = converted(APFloat(real_of(attributes.at(name))), APFloat::IEEEquad());
    else if (whole && llvm::isIntN(8 * traits_of(type).size, *whole))
      bound->integer = *whole;
    else
      return refusal("bound-range", std::string(name) + " is not a value of the element type");
  }
  if (high < low)
    return refusal("bound-order", "max is below min");
  return tabulate(type, in[0].shape(), [&](const Position &position) {
    return std::clamp(element_at(in[0], position), low, high);
  });
}

std::optional<int64_t> axis_of(const Array &input, const Attributes &attributes) {
  const int64_t rank = input.shape().rank, axis = integer_of(attributes.at("axis")).value_or(rank);
  if (axis < -rank || axis >= rank)
    return std::nullopt;
  return (axis + rank) % rank;
}

Answer reduce_sum(Inputs in, const Attributes &attributes) {
  const std::optional<int64_t> axis = axis_of(in[0], attributes);
  if (!axis)
    return refusal("axis", "the input has no such axis");
  const double keep = attributes.contains("keepdims") ? real_of(attributes.at("keepdims")) : 0;
  if (keep != 0 && keep != 1)
    return refusal("keepdims", "keepdims is not a truth value");
  Shape shape;
  for (int64_t each = 0; each < in[0].shape().rank; ++each) {
    if (each != *axis)
      shape.append(in[0].shape()[each]);
    else if (keep == 1)
      shape.append(1);
  }
  return tabulate(in[0].type(), shape, [&](Position position) {
    if (keep == 0)
      position.insert(position.begin() + *axis, 0);
    Number sum(in[0].type());
    for (int64_t &along = position[*axis]; along < in[0].shape()[*axis]; ++along)
      sum = sum + element_at(in[0], position);
    return sum;
  });
}

Answer inclusive_scan(Inputs in, const Attributes &attributes) {
  const std::optional<int64_t> axis = axis_of(in[0], attributes);
  if (!axis)
    return refusal("axis", "the input has no such axis");
  // A running sum for each position on the axes after `axis`.
  Shape later = in[0].shape();
  std::fill_n(later.extents, *axis + 1, 1);
  std::vector<Number> sums(in[0].count() == 0 ? 0 : later.count(), Number(in[0].type()));
  return tabulate(in[0].type(), in[0].shape(), [&](const Position &position) {
    Number &sum = sums[index_of(later, position)];
    const Number next = element_at(in[0], position);
    return sum = position[*axis] == 0 ? next : sum + next;
  });
}

Answer products(const Array &left, const Array &right) {
  const int64_t depth = left.shape()[-1];
  if (right.shape()[-2] != depth)
    return refusal("inner-extent", "the matrices do not fit each other");
  Shape shape = left.shape();
  shape.extents[shape.rank - 1] = right.shape()[-1];
  return tabulate(left.type(), shape, [&](Position in_left) {
    Position in_right = in_left;
    Number sum(left.type());
    for (int64_t step = 0; step < depth; ++step) {
      in_left.end()[-1] = in_right.end()[-2] = step;
      sum = sum + element_at(left, in_left) * element_at(right, in_right);
    }
    return sum;
  });
}

Answer matmul(Inputs in, const Attributes &) {
  if (in[0].shape().rank != 2 || in[1].shape().rank != 2)
    return refusal("rank", "an input is not a matrix");
  return products(in[0], in[1]);
}

Answer batched_matmul(Inputs in, const Attributes &) {
  const Shape &left = in[0].shape(), &right = in[1].shape();
  if (left.rank != 3 || right.rank < 2 || right.rank > 3)
    return refusal("rank", "the left input is not a batch, or the right neither that nor a matrix");
  if (right.rank == 3 && right[0] != left[0])
    return refusal("batch", "the batches differ in size");
  return products(in[0], in[1]);
}

struct Definition {
  llvm::StringRef kernel;
  Answer (*compute)(Inputs, const Attributes &);
  size_t inputs;
  std::vector<std::string> needed = {};
  std::string optional = {};
};

const Definition k_definitions[] = {{"add", add, 2},
                                    {"clamp", clamp, 1, {"min", "max"}},
                                    {"reduce_sum", reduce_sum, 1, {"axis"}, "keepdims"},
                                    {"inclusive_scan", inclusive_scan, 1, {"axis"}},
                                    {"matmul", matmul, 2},
                                    {"batched_matmul", batched_matmul, 2}};

class ReferenceSubject final : public Subject {
  llvm::Expected<Answer> run(const Case &it) override {
    return run_reference(it.description, it.inputs);
  }
  std::string name() const override { return "the host reference"; }
};

} // namespace

llvm::Expected<Answer> run_reference(const Description &description, Inputs inputs) {
  const auto *definition =
      std::ranges::find(k_definitions, description.kernel, &Definition::kernel);
  if (definition == std::end(k_definitions))
    return loader::fail("the reference has only the built-in kernels, and " + description.kernel +
                        " is none of them");
  for (const auto &[name, value] : description.attributes)
    if (!value.getAsNumber() && !value.getAsBoolean())
      return loader::fail("'attributes." + name + "' must be a number, true or false");
  if (inputs.size() != definition->inputs)
    return refusal("input-count", "the kernel has another number of inputs");
  for (const auto &[name, value] : description.attributes)
    if (!llvm::is_contained(definition->needed, name) &&
        (name.empty() || name != definition->optional))
      return refusal("unknown-attribute", name + " is not one of the kernel's attributes");
  for (const std::string &name : definition->needed)
    if (!description.attributes.contains(name))
      return refusal("missing-attribute", name + " is not given");
  const ElementType type = inputs.front().type();
  if (!is_floating(type) &&
      !llvm::is_contained({ElementType::Int8, ElementType::Int32, ElementType::Int64}, type))
    return refusal("element-type", std::string("the kernel has no ") + traits_of(type).name);
  if (inputs.back().type() != type)
    return refusal("same-type", "the element types differ");
  return definition->compute(inputs, description.attributes);
}

std::unique_ptr<Subject> reference_subject() { return std::make_unique<ReferenceSubject>(); }

} // namespace gridtest::cases
