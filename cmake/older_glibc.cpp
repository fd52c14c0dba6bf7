// Debian's static LLVM calls arc4random, the one function that would make our programs need glibc
// 2.36. With it supplied here they also start on 2.35, which many GPU machines have.
#include <stdint.h>
#include <sys/random.h>

extern "C" [[gnu::visibility("hidden")]] uint32_t arc4random() noexcept {
  uint32_t value = 0;
  if (getrandom(&value, sizeof value, 0) != sizeof value)
    __builtin_trap();
  return value;
}
