#include "kernels/cases/array.h"

#include "gridtest/kernel_data/npy.h"
#include "loader/support/error.h"

#include "llvm/Support/FileSystem.h"

#include <bit>

namespace gridtest::cases {
namespace {

using loader::fail;

static_assert(std::endian::native == std::endian::little, "elements are copied to devices as is");

/// The `Out` of kernel_data/tensor_comparison.h.
struct Wording {
  std::string words;

  void text(const char *more) { words += more; }
  void number(int64_t value) { words += std::to_string(value); }

  void element(ElementType type, uint64_t bits) {
    if (traits_of(type).kind == 'i')
      return number(sign_extended(type, bits));
    char digits[32];
    if (is_floating(type))
      std::snprintf(digits, sizeof digits, "%.*g", type == ElementType::Float64 ? 17 : 9,
                    real_value(type, bits));
    words += is_floating(type) ? digits : std::to_string(bits);
  }
};

} // namespace

Array::Array(ElementType type, const Shape &shape)
    : type_(type), shape_(shape), words_(shape.count() * traits_of(type).size / 8 + 1) {}

llvm::StringRef Array::bytes() const {
  return {reinterpret_cast<const char *>(words_.data()), static_cast<size_t>(view().bytes())};
}

std::string Array::description() const {
  Wording out;
  describe_tensor(out, view());
  return out.words;
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> read_regular_file(const std::string &path) {
  if (llvm::sys::fs::exists(path) && !llvm::sys::fs::is_regular_file(path))
    return fail(path + " is not a regular file");
  // Without a terminator, a large file is mapped and not read.
  auto buffer = llvm::MemoryBuffer::getFile(path, false, false);
  if (!buffer)
    return fail("cannot read " + path + ": " + buffer.getError().message());
  return std::move(*buffer);
}

llvm::Expected<Array> read_npy(const std::string &path) {
  std::unique_ptr<llvm::MemoryBuffer> file;
  GRIDTEST_TRY(read_regular_file(path).moveInto(file));
  return parse_npy(file->getBuffer(), path);
}

llvm::Expected<Array> parse_npy(llvm::StringRef bytes, const std::string &name) {
  kernel_data::NpyLayout layout;
  if (const char *problem = read_npy_layout(bytes.begin(), std::ssize(bytes), layout))
    return fail(name + " " + problem);
  Array array(layout.type, layout.shape);
  place_npy_elements(layout, bytes.data() + layout.data_offset, 0, array.count(), array.view());
  return array;
}

std::string npy_bytes(const Array &array) {
  const kernel_data::ElementTraits &traits = traits_of(array.type());
  std::string header = std::string("{'descr': '") + (traits.size == 1 ? '|' : '<') + traits.kind +
                       std::to_string(traits.size) + "', 'fortran_order': False, 'shape': (";
  for (int64_t axis = 0; axis < array.shape().rank; ++axis)
    header += (axis == 0 ? "" : ", ") + std::to_string(array.shape()[axis]);
  header += array.shape().rank == 1 ? ",), }" : "), }";
  // The elements start at a multiple of 64 bytes.
  constexpr size_t k_before_header = 10;
  header.append(63 - (k_before_header + header.size()) % 64, ' ') += '\n';
  const char version_and_size[] = {1, 0, static_cast<char>(header.size()),
                                   static_cast<char>(header.size() >> 8)};
  return kernel_data::k_npy_magic + std::string(version_and_size, 4) + header + array.bytes().str();
}

std::string describe_difference(const Array &actual, const Array &expected, const Tolerance &bounds,
                                bool poisoned) {
  const kernel_data::TensorView views[] = {actual.view(), expected.view()};
  const kernel_data::Comparison comparison(views[0], views[1], bounds, poisoned);
  Wording out;
  if (!comparison.passed())
    comparison.describe(out);
  return out.words;
}

std::string describe_damage(const kernel_data::GuardDamage &damage) {
  Wording out;
  describe_damage(out, damage);
  return out.words;
}

} // namespace gridtest::cases
