// Which GPUs can run code for a target such as "sm_90a". For the host.
#pragma once

#include <charconv>
#include <string_view>

namespace gridtest::shared_logic {

/// 90 for "sm_90a", and 0 for what is no target.
inline unsigned capability_of(std::string_view target) {
  unsigned capability = 0;
  if (target.starts_with("sm_"))
    std::from_chars(target.begin() + 3, target.end(), capability);
  return capability;
}

/// PTX runs on any later GPU. A cubin, or PTX for a family ("f"), needs the same major capability.
/// Code for one architecture ("a") needs that one.
inline bool nvidia_code_fits(std::string_view target, bool is_ptx, unsigned capability) {
  const unsigned wanted = capability_of(target);
  if (wanted == 0 || wanted > capability || (target.ends_with('a') && wanted != capability))
    return false;
  return (is_ptx && !target.ends_with('f')) || wanted / 10 == capability / 10;
}

} // namespace gridtest::shared_logic
