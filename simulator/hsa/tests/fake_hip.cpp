#include "simulator/hsa/tests/fake_hip.h"

int (*on_hip_call)(void *, size_t) = nullptr;

int hipInit(unsigned /*flags*/) { return 0; }

int hipMalloc(void **result, size_t size) { return on_hip_call(static_cast<void *>(result), size); }

int hipHostRegister(void *pointer, size_t size, unsigned /*flags*/) {
  return on_hip_call(pointer, size);
}
