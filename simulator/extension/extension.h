// The table through which a loader sets up the machine and its checkers, and hears their findings.
#pragma once

#include "gridtest/protocol/simulator.h"

#include <string>

namespace gridtest::simulator {

/// Why a driver cannot simulate a processor, or an empty string if it can.
using ProcessorCheck = std::string (*)(std::string_view processor);

/// The body of a driver's `gridtest_simulator`.
const protocol::Simulator *extension_table(uint32_t version, ProcessorCheck check);

} // namespace gridtest::simulator
