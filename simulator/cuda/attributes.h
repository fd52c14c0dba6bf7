// What a simulated device says of itself. Any other attribute is 0, which means "not supported".
#pragma once

// X(name after CU_DEVICE_ATTRIBUTE_, number, value). A value may use `processor` and `device`.
// The clocks, the bus and the cache are made up, and are there because programs divide by them.
#define GRIDTEST_CUDA_ATTRIBUTES(X)                                                                \
  X(MAX_THREADS_PER_BLOCK, 1, k_max_threads_per_block)                                             \
  X(MAX_BLOCK_DIM_X, 2, k_max_block.x)                                                             \
  X(MAX_BLOCK_DIM_Y, 3, k_max_block.y)                                                             \
  X(MAX_BLOCK_DIM_Z, 4, k_max_block.z)                                                             \
  X(MAX_GRID_DIM_X, 5, k_max_grid.x)                                                               \
  X(MAX_GRID_DIM_Y, 6, k_max_grid.y)                                                               \
  X(MAX_GRID_DIM_Z, 7, k_max_grid.z)                                                               \
  X(MAX_SHARED_MEMORY_PER_BLOCK, 8, k_default_shared_limit)                                        \
  X(TOTAL_CONSTANT_MEMORY, 9, k_max_constant_bytes)                                                \
  X(WARP_SIZE, 10, ptx::k_lanes)                                                                   \
  X(MAX_PITCH, 11, k_max_pitch)                                                                    \
  X(MAX_REGISTERS_PER_BLOCK, 12, 65536)                                                            \
  X(CLOCK_RATE, 13, 1'000'000)                                                                     \
  X(TEXTURE_ALIGNMENT, 14, k_pitch_alignment)                                                      \
  X(GPU_OVERLAP, 15, 1)                                                                            \
  X(MULTIPROCESSOR_COUNT, 16, ptx::k_multiprocessors)                                              \
  X(KERNEL_EXEC_TIMEOUT, 17, 0)                                                                    \
  X(CAN_MAP_HOST_MEMORY, 19, 1)                                                                    \
  X(SURFACE_ALIGNMENT, 30, k_pitch_alignment)                                                      \
  X(CONCURRENT_KERNELS, 31, 1)                                                                     \
  X(PCI_BUS_ID, 33, device)                                                                        \
  X(MEMORY_CLOCK_RATE, 36, 1'000'000)                                                              \
  X(GLOBAL_MEMORY_BUS_WIDTH, 37, 256)                                                              \
  X(L2_CACHE_SIZE, 38, 1 << 20)                                                                    \
  X(MAX_THREADS_PER_MULTIPROCESSOR, 39, ptx::k_threads_per_multiprocessor)                         \
  X(ASYNC_ENGINE_COUNT, 40, 2)                                                                     \
  X(UNIFIED_ADDRESSING, 41, 1)                                                                     \
  X(PCI_DOMAIN_ID, 50, k_pci_domain)                                                               \
  X(TEXTURE_PITCH_ALIGNMENT, 51, 32)                                                               \
  X(COMPUTE_CAPABILITY_MAJOR, 75, processor.capability / 10)                                       \
  X(COMPUTE_CAPABILITY_MINOR, 76, processor.capability % 10)                                       \
  X(STREAM_PRIORITIES_SUPPORTED, 78, 1)                                                            \
  X(GLOBAL_L1_CACHE_SUPPORTED, 79, 1)                                                              \
  X(LOCAL_L1_CACHE_SUPPORTED, 80, 1)                                                               \
  X(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81, processor.shared_bytes_in_all())                     \
  X(MAX_REGISTERS_PER_MULTIPROCESSOR, 82, 65536)                                                   \
  X(MANAGED_MEMORY, 83, 1)                                                                         \
  X(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 87, 2)                                                  \
  X(CONCURRENT_MANAGED_ACCESS, 89, 1)                                                              \
  X(COMPUTE_PREEMPTION_SUPPORTED, 90, 1)                                                           \
  X(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 91, 1)                                                \
  X(COOPERATIVE_LAUNCH, 95, 1)                                                                     \
  X(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97, processor.max_shared_bytes)                             \
  X(HOST_REGISTER_SUPPORTED, 99, 1)                                                                \
  X(MAX_BLOCKS_PER_MULTIPROCESSOR, 106, k_blocks_per_multiprocessor)                               \
  X(RESERVED_SHARED_MEMORY_PER_BLOCK, 111, processor.reserved_shared_bytes())                      \
  X(READ_ONLY_HOST_REGISTER_SUPPORTED, 113, 1)                                                     \
  X(MEMORY_POOLS_SUPPORTED, 115, 1)                                                                \
  X(HOST_NUMA_ID, 134, -1)

namespace gridtest::protocol::cuda::attribute {

#define GRIDTEST_CUDA_ATTRIBUTE_NUMBER(name, number, value) name = (number),
enum Number : int { GRIDTEST_CUDA_ATTRIBUTES(GRIDTEST_CUDA_ATTRIBUTE_NUMBER) NONE = 0, LAST = 147 };
#undef GRIDTEST_CUDA_ATTRIBUTE_NUMBER

} // namespace gridtest::protocol::cuda::attribute
