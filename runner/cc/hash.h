// Names what a build depends on.
#pragma once

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace gridtest::runner {

class Hash {
public:
  Hash &add(llvm::StringRef text) {
    (bytes_ += text) += '\0';
    return *this;
  }
  Hash &add(uint64_t number) { return add(std::to_string(number)); }
  uint64_t value() const { return llvm::xxh3_64bits(bytes_); }
  std::string text() const { return llvm::utohexstr(value(), true, 16); }

private:
  std::string bytes_;
};

} // namespace gridtest::runner
