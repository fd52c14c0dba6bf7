// The device runtime's own interface, beside the C library. It is C, and compiles in clang's CUDA
// and HIP modes too.
#pragma once

#include <gridtest/linkage.h>
#include <stddef.h>
#include <stdint.h>

GRIDTEST_BEGIN_C

/// The calling thread's index in the grid: by block, then by thread, x fastest.
uint64_t __gridtest_thread_index(void);

/// The calling thread's `gridtest::protocol::ThreadSlot`. Under a loader that supplies none, all
/// threads share one.
void *__gridtest_thread_slot(void);

/// Waits for the threads of the block that have not ended, and makes their writes visible. On
/// NVIDIA the lanes of a warp need not arrive together.
void __gridtest_barrier(void);

/// Sends one `Message` stream from each calling thread, and returns when the loader has it.
void __gridtest_send_message(const void *data, size_t size);

GRIDTEST_END_C
