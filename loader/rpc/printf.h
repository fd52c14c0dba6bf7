// Formats a device's printf on the host, from its format and its variadic buffer.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace gridtest::loader {

class PrintfCall {
public:
  /// In a `packed` buffer, as on AMDGCN, 8-byte arguments are aligned to 4. LLVM's libc differs
  /// from ours, which follows glibc, in a null %p and in knowing C23's %wN and %wfN.
  PrintfCall(llvm::StringRef format, bool packed, bool is_llvm_libc = false);

  size_t argument_bytes() const { return argument_bytes_; }
  /// Missing bytes read as zero.
  void set_arguments(std::string bytes);
  /// The device pointers of the strings that are still to be fetched. The last is asked for first.
  uint64_t next_string() const;
  /// Its precision with `k_string_limit_tag`, or 0 if it has none.
  uint64_t next_string_limit() const;
  void set_next_string(llvm::StringRef text);

  /// Nothing if the text would be over the limit of a stream.
  std::optional<std::string> text() const;

private:
  /// Literal text, then at most one conversion.
  struct Piece {
    std::string literal;
    std::string flags;
    char conversion = 0;
    unsigned bits = 32;
    int64_t width = 0, precision = -1;
    std::optional<size_t> width_at, precision_at;
    size_t value_at = 0;
    std::string string;
  };

  bool parse_conversion(llvm::StringRef &rest, Piece &piece);
  size_t reserve(size_t size);
  template <class Value> Value argument(size_t offset) const;
  int64_t precision_of(const Piece &piece) const;
  bool append(const Piece &piece, std::string &text) const;

  bool packed_, is_llvm_libc_;
  size_t argument_bytes_ = 0;
  std::vector<Piece> pieces_;
  std::string arguments_;
  std::vector<size_t> pending_strings_; ///< Indices of pieces.
};

} // namespace gridtest::loader
