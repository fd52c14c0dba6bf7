// The process that owns a driver.
#pragma once

#include "loader/image/image.h"
#include "loader/support/channel.h"

#include <csignal>

namespace gridtest::loader {

/// Asks a worker to give up its launch, after passing on all that the device has said.
inline constexpr int k_abandon_signal = SIGUSR1;

/// Serves requests until the channel closes or a launch does damage. `inherited` is the image of
/// the first request, if there is one.
[[noreturn]] void run_worker(Channel channel, const Image *inherited);

} // namespace gridtest::loader
