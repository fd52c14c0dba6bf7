// Stands where the HIP runtime would, behind the calls that the simulated HSA runtime watches.
#pragma once

#include <cstddef>

/// What each of those calls does. The test sets it.
extern int (*on_hip_call)(void *pointer, size_t size);

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int hipInit(unsigned flags);
extern "C" int hipMalloc(void **result, size_t size);
extern "C" int hipHostRegister(void *pointer, size_t size, unsigned flags);
// NOLINTEND(readability-identifier-naming)
