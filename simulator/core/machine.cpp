#include "simulator/core/machine.h"

#include "simulator/core/driver_support.h"

#include <utility>

namespace gridtest::simulator {

Machine &machine() {
  static Machine &the_machine = *new Machine;
  return the_machine;
}

bool Turns::take() {
  std::unique_lock lock(mutex_);
  ++waiting_;
  changed_.wait(lock, [&] { return !is_taken_ || is_offered_; });
  --waiting_;
  is_taken_ = true;
  return has_guest_ = std::exchange(is_offered_, false);
}

void Turns::end() {
  const std::lock_guard lock(mutex_);
  is_taken_ = std::exchange(has_guest_, false);
  changed_.notify_all();
}

void Turns::give_way() {
  std::unique_lock lock(mutex_);
  is_offered_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return !is_offered_ && !has_guest_; });
}

Memory &memory() { return machine().memory; }

std::string configured_processor() {
  return environment().processor.empty() ? machine().copy_settings().processor
                                         : environment().processor;
}

void report(protocol::FindingKind kind, std::string text) {
  machine().findings.add({kind, "", 0, std::move(text)});
}

} // namespace gridtest::simulator
