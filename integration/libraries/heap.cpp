// Every thread allocates, fills, checks and frees blocks of mixed sizes, all at once. A constructor
// and a destructor each measure what the heap can hold, which shows whether anything was lost.
#include <assert.h>
#include <gridtest/device.h>
#include <gridtest/protocol/runtime.h>
#include <stdio.h>
#include <stdlib.h>

extern "C" gridtest::protocol::Heap __gridtest_heap;

namespace {

constexpr unsigned k_max_threads = 4096;

struct Block {
  unsigned *words;
  unsigned count;
  unsigned mark;

  void fill() const {
    for (unsigned index = 0; index < count; ++index)
      words[index] = mark + index;
  }

  void check_and_free() const {
    for (unsigned index = 0; index < count; ++index)
      assert(words[index] == mark + index);
    free(words);
  }
};

Block make_block(unsigned thread, unsigned turn) {
  const unsigned mark = (thread * 8 + turn + 1) * 2654435761U;
  const unsigned count = 1 + (mark >> 8) % (mark >> 28 == 0 ? 700 : 40);
  const Block block{static_cast<unsigned *>(malloc(count * sizeof(unsigned))), count, mark};
  assert(block.words && reinterpret_cast<uintptr_t>(block.words) % 16 == 0);
  block.fill();
  return block;
}

size_t largest_block() {
  size_t size = 0;
  for (size_t step = size_t{1} << 30; step > 0; step /= 2) {
    void *volatile block = malloc(size + step);
    size += block ? step : 0;
    free(block);
  }
  return size;
}

/// Takes blocks of two pages until there are none, and gives them all back.
size_t exhaust() {
  size_t count = 0;
  void **last = nullptr;
  for (void **next = nullptr; (next = static_cast<void **>(malloc(2000))); last = next, ++count)
    *next = static_cast<void *>(last);
  while (last) {
    void **before = static_cast<void **>(*last);
    free(static_cast<void *>(last));
    last = before;
  }
  return count;
}

/// One block of each thread outlives the grid, so all of those exist together.
Block survivors[k_max_threads];
size_t largest_at_start;

/// A simulator asks for a guarded heap, so the plain one that hardware gets has to be chosen here.
[[gnu::constructor]] void measure() {
  if (getenv("PLAIN_HEAP"))
    __gridtest_heap.flags = 0;
  largest_at_start = largest_block();
}

[[gnu::destructor]] void audit() {
  unsigned count = 0;
  for (const Block &block : survivors) {
    count += block.words != nullptr;
    block.check_and_free();
  }
  assert(largest_block() == largest_at_start);
  assert(exhaust() == (largest_at_start + 1023) / 2048);
  assert(largest_block() == largest_at_start);
  printf("%u threads, and a block of %zu MiB fits as before\n", count, largest_at_start >> 20);
}

} // namespace

int main() {
  const auto thread = static_cast<unsigned>(__gridtest_thread_index());
  const Block first = make_block(thread, 0);
  const Block second = make_block(thread, 1);
  // The lanes part, and are in the heap for different reasons at the same time.
  if (thread % 3 == 0) {
    first.check_and_free();
    survivors[thread] = make_block(thread, 2);
  } else {
    survivors[thread] = make_block(thread, 3);
    first.check_and_free();
  }
  __gridtest_barrier();
  second.check_and_free();
}
