// Where a host program is when it calls the driver, so that a finding can name that line.
#pragma once

#include "simulator/core/findings.h"

namespace gridtest::simulator {

/// The calling thread's stack, for `AllocationRequest::origin`. Null unless a host program is being
/// served: a loader's own lines mean nothing to its user.
std::shared_ptr<const StackTrace> origin_here();

/// A finding at the program's line that called the driver, if there is such a program.
Finding finding_here(protocol::FindingKind kind, const std::string &headline);

/// The entry point of `libgridtest-host-lines.so`, which is opened for the first report that needs
/// it, since LLVM's readers take longer to load than a small program takes to run. It calls
/// `receive` for each frame at an offset of a file, innermost first.
inline constexpr char k_host_lines_entry[] = "gridtest_host_lines";
using ReceiveFrame = void (*)(void *context, const char *function, const char *file, unsigned line);
using HostLines = void (*)(const char *path, uint64_t offset, ReceiveFrame receive, void *context);

} // namespace gridtest::simulator
