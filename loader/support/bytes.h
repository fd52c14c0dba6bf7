// Plain values to and from the bytes that cross to a device.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <cstring>

namespace gridtest::loader {

template <class Value> std::string bytes_of(const Value &value) {
  static_assert(std::is_trivially_copyable_v<Value>);
  return {reinterpret_cast<const char *>(&value), sizeof value};
}

/// Moves the first bytes into `value`. False if there are too few.
template <class Value> bool take_value(llvm::StringRef &bytes, Value &value) {
  if (bytes.size() < sizeof value)
    return false;
  std::memcpy(&value, bytes.begin(), sizeof value);
  bytes = bytes.drop_front(sizeof value);
  return true;
}

} // namespace gridtest::loader
