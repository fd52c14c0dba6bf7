// Set-up and tear-down for a whole run. Each runs on one thread, in a launch of its own.
#pragma once

#include <gridtest/test/interface.h>

namespace testing {

class Environment {
public:
  GRIDTEST_DEVICE virtual ~Environment() = default;
  GRIDTEST_DEVICE virtual void SetUp() {}
  GRIDTEST_DEVICE virtual void TearDown() {}

private:
  struct SpellItSetUp;
  GRIDTEST_DEVICE virtual SpellItSetUp *Setup() { return nullptr; }
};

/// The environment is blamed by the name of `T`. It is deleted when the program ends.
template <class T>
GRIDTEST_DEVICE Environment *AddGlobalTestEnvironment(T *environment,
                                                      const char *file = __builtin_FILE(),
                                                      int line = __builtin_LINE()) {
  Environment *const base = environment;
  __gridtest_add_environment(base, __PRETTY_FUNCTION__, file, line);
  return base;
}

} // namespace testing
