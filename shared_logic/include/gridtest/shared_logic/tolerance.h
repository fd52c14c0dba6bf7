// When two finite numbers are close, for a check on the device and a case on the host alike.
#pragma once

#include <stdint.h>

namespace gridtest {

/// A value is close if any bound that is not negative holds.
struct Tolerance {
  int64_t ulps = -1;
  double relative = -1;
  double absolute = -1;

  constexpr bool admits(uint64_t ulps_apart, double distance, double expected) const {
    return (ulps >= 0 && ulps_apart <= static_cast<uint64_t>(ulps)) ||
           (relative >= 0 && distance <= relative * __builtin_fabs(expected)) ||
           distance <= absolute;
  }

  friend constexpr Tolerance operator|(Tolerance a, Tolerance b) {
    return {a.ulps > b.ulps ? a.ulps : b.ulps, a.relative > b.relative ? a.relative : b.relative,
            a.absolute > b.absolute ? a.absolute : b.absolute};
  }
};

} // namespace gridtest
