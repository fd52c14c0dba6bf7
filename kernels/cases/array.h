// A tensor in the host's memory, and the .npy file that holds one.
#pragma once

#include "gridtest/kernel_data/tensor_comparison.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <string>
#include <vector>

namespace gridtest::cases {

using kernel_data::ElementType;
using kernel_data::Shape;

class Array {
public:
  Array() : Array(ElementType::Bool, {0}) {}
  /// Of zeros. The shape must fit.
  Array(ElementType type, const Shape &shape);

  ElementType type() const { return type_; }
  const Shape &shape() const { return shape_; }
  int64_t count() const { return shape_.count(); }
  /// Valid while the array is.
  kernel_data::TensorView view() const {
    return {type_, shape_, const_cast<uint64_t *>(words_.data())};
  }
  llvm::StringRef bytes() const;
  /// "float32[2,3]"
  std::string description() const;

private:
  ElementType type_;
  Shape shape_;
  std::vector<uint64_t> words_;
};

/// Refuses what is no regular file, since a pipe or a device may never end.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> read_regular_file(const std::string &path);

llvm::Expected<Array> read_npy(const std::string &path);
/// `name` stands for the bytes in errors.
llvm::Expected<Array> parse_npy(llvm::StringRef bytes, const std::string &name);
/// The bytes that `numpy.save` writes for it.
std::string npy_bytes(const Array &array);

/// Words that follow the name of `actual`, or nothing if it agrees with `expected`.
std::string describe_difference(const Array &actual, const Array &expected, const Tolerance &bounds,
                                bool poisoned);
std::string describe_damage(const kernel_data::GuardDamage &damage);

} // namespace gridtest::cases
