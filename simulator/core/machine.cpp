#include "simulator/core/machine.h"

#include "simulator/core/driver_support.h"

namespace gridtest::simulator {

Machine &machine() {
  static Machine &the_machine = *new Machine;
  return the_machine;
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
