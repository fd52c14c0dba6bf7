// The image of the built-in kernels, which `gridtest cases` runs unless it is given another.
#include <gridtest/kernel.h>

GRIDTEST_USE_KERNEL(add);
GRIDTEST_USE_KERNEL(clamp);
GRIDTEST_USE_KERNEL(reduce_sum);
GRIDTEST_USE_KERNEL(inclusive_scan);
GRIDTEST_USE_KERNEL(matmul);
GRIDTEST_USE_KERNEL(batched_matmul);
