// Stands in for the vendor's header.
#pragma once

#include <cuda_runtime.h>

cudaError_t cudaProfilerStart(), cudaProfilerStop();
