// A quick way through the lists of bytes that make up much of a PTX image. For the host.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gridtest::shared_logic {

/// Takes "12, " from the start of a list. It leaves the last element, and any that is spelt in
/// another way, to a reader that knows all of PTX's.
inline std::optional<uint8_t> take_plain_byte(std::string_view &list) {
  unsigned value = 0;
  size_t digits = 0;
  for (; digits < 3 && digits < list.size() && list[digits] >= '0' && list[digits] <= '9'; ++digits)
    value = 10 * value + (list[digits] - '0');
  const bool is_octal = digits > 1 && list[0] == '0';
  if (digits == 0 || is_octal || value > UINT8_MAX || !list.substr(digits).starts_with(", "))
    return std::nullopt;
  list.remove_prefix(digits + 2);
  return value;
}

} // namespace gridtest::shared_logic
