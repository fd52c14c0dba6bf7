// The host heap of a worker that runs a simulator.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <malloc.h>
#include <sys/mman.h>

namespace gridtest::loader {

/// Page faults would be a third of a short run. So the heap grows in long strides, keeps what is
/// freed, and has its first stride in huge pages where the system allows that.
inline void make_heap_roomy() {
  constexpr int k_stride = 32 << 20;
  constexpr uintptr_t k_huge_page = 2 << 20;
  mallopt(M_MMAP_THRESHOLD, k_stride / 4);
  mallopt(M_TOP_PAD, k_stride);
  static void *volatile skipped;
  if (skipped)
    return;
  // A block that is never used makes the heap grow. It is then stretched to the edge of a huge
  // page, since one that has been touched stays in small pages.
  skipped = std::malloc(k_huge_page);
  const uintptr_t top = reinterpret_cast<uintptr_t>(skipped) + k_huge_page;
  const uintptr_t start = (top + 64 + k_huge_page) & -k_huge_page;
  madvise(reinterpret_cast<void *>(start), k_stride, MADV_HUGEPAGE);
  if (void *const stretched = std::realloc(skipped, k_huge_page + start - top))
    skipped = stretched;
}

} // namespace gridtest::loader
