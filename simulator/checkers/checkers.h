// The checks that --check turns on. Each is an observer of the execution core.
#pragma once

#include "simulator/checkers/reports.h"
#include "simulator/core/machine.h"

namespace gridtest::simulator {

/// Replaces `observers` by the checkers that a list such as "race,leak" or "all" names.
/// Returns why the list is refused, or an empty string.
std::string make_checkers(std::string_view list, Observers &observers);

std::shared_ptr<Observer> make_race_checker(Checks checks);
std::shared_ptr<Observer> make_copy_checker();
std::shared_ptr<Observer> make_uninit_checker();
std::shared_ptr<Observer> make_leak_checker();
std::shared_ptr<Observer> make_sync_checker();
std::shared_ptr<Observer> make_bounds_checker();

/// No check: it counts for benchmarks.
std::shared_ptr<Observer> make_traffic_counter();

} // namespace gridtest::simulator
