// Set-up and tear-down for a whole run. Each runs on one thread, in a launch of its own.
#pragma once

#include <gridtest/test/interface.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {

class Environment {
public:
  virtual ~Environment() {} // NOLINT(modernize-use-equals-default)
  virtual void SetUp() {}
  virtual void TearDown() {}

private:
  struct SpellItSetUp;
  virtual SpellItSetUp *Setup() { return nullptr; }
};

/// The environment is blamed by the name of `T`. It is deleted when the program ends.
template <class T>
Environment *AddGlobalTestEnvironment(T *environment, const char *file = __builtin_FILE(),
                                      int line = __builtin_LINE()) {
  Environment *const base = environment;
  __gridtest_add_environment(base, __PRETTY_FUNCTION__, file, line);
  return base;
}

} // namespace testing
GRIDTEST_END_HOST_DEVICE
