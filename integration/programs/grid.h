// Lets a program be built natively too, where its one thread does the work of a whole grid.
#pragma once

#if defined(__AMDGPU__) || defined(__NVPTX__)
#include <gridtest/device.h>

inline unsigned thread_index() { return static_cast<unsigned>(__gridtest_thread_index()); }

/// `threads` is the size of the grid that the program is run on.
template <class Work> void on_each_thread(unsigned /*threads*/, Work work) { work(thread_index()); }
#else
inline unsigned thread_index() { return 0; }

template <class Work> void on_each_thread(unsigned threads, Work work) {
  for (unsigned thread = 0; thread < threads; ++thread)
    work(thread);
}
#endif
