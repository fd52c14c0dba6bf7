// malloc and free, for any number of threads, in the memory that the loader supplies.
//
// One lock guards the arena. A warp's lanes take it once, through their leader, and then have the
// arena in turn: a lock for each lane would deadlock lanes that run in lockstep.
//
// A guarded heap puts a red zone after each block and keeps freed blocks in quarantine for a while,
// so that a simulator can tell an overrun or a stale pointer from a good access.
#include "startup/heap/arena.h"
#include "startup/program_exit.h"

#include <errno.h>
#include <gridtest/protocol/runtime.h>
#include <stdlib.h>
#include <string.h>

extern "C" {

GRIDTEST_EXPORT gridtest::protocol::Heap __gridtest_heap;

// A simulator intercepts these. The empty assembly keeps the calls and their arguments.
#ifdef __AMDGPU__
#define GRIDTEST_USE(value) asm volatile("" ::"v"(value) : "memory")
#else
#define GRIDTEST_USE(value) asm volatile("" ::"l"(value) : "memory")
#endif
GRIDTEST_EXPORT [[gnu::noinline]] void __gridtest_note_heap(void *base, size_t size) {
  GRIDTEST_USE(base);
  GRIDTEST_USE(size);
}
GRIDTEST_EXPORT [[gnu::noinline]] void __gridtest_note_allocated(void *block, size_t size) {
  GRIDTEST_USE(block);
  GRIDTEST_USE(size);
}
GRIDTEST_EXPORT [[gnu::noinline]] void __gridtest_note_freed(void *block) { GRIDTEST_USE(block); }

} // extern "C"

namespace gridtest::startup {
namespace {

constexpr size_t k_alignment = 16;
constexpr size_t k_red_zone = 32;
constexpr uint32_t k_quarantine_blocks = 1024;
constexpr size_t k_blocks_in_page = Arena::k_page_bytes / Arena::k_smallest_block;

uint32_t lock;
Arena arena;

/// In a guarded heap, by how much each block's capacity exceeds the size asked for.
uint16_t *slack;
char *quarantine[k_quarantine_blocks];
uint32_t quarantine_oldest;
uint32_t quarantine_end;

bool is_guarded() { return (__gridtest_heap.flags & protocol::k_heap_guarded) != 0; }

uint16_t &slack_of(const char *block) {
  return slack[(block - arena.memory()) / Arena::k_smallest_block];
}

/// Lays out the page table, the slack table and the pages, in that order.
bool prepare() {
  constexpr size_t k_page = Arena::k_page_bytes;
  if (arena.memory())
    return true;
  if (__gridtest_heap.size < 8 * k_page)
    return false;
  constexpr size_t k_plain = sizeof(Arena::Page);
  constexpr size_t k_guarded = k_plain + k_blocks_in_page * sizeof *slack;
  const size_t usable = __gridtest_heap.size - k_page;
  const auto pages = static_cast<uint32_t>(__builtin_elementwise_min(
      is_guarded() ? usable / (k_page + k_guarded) : usable / (k_page + k_plain), size_t{1} << 31));
  auto *table = reinterpret_cast<Arena::Page *>(__gridtest_heap.base);
  slack = reinterpret_cast<uint16_t *>(table + pages);
  char *memory = __builtin_align_up(
      reinterpret_cast<char *>(slack + (is_guarded() ? pages * k_blocks_in_page : 0)), k_page);
  __gridtest_note_heap(memory, pages * k_page);
  arena.initialise(table, memory, pages);
  return true;
}

[[gnu::noinline]] void take_lock(Lanes lanes) {
  if (lanes.leads()) {
    while (load_relaxed(lock) != 0 || !try_set_bits(lock, 1))
      pause();
    acquire_fence();
  }
  lanes.sync();
}

/// Runs `work` on each active lane in turn, under the lock.
template <class Work> [[gnu::always_inline]] inline void exclusively(Work work) {
  const Lanes lanes = Lanes::active();
  take_lock(lanes);
  for (uint64_t waiting = lanes.mask; waiting != 0; waiting &= waiting - 1) {
    if (Lanes{waiting}.leads())
      work();
    lanes.sync();
  }
  if (lanes.leads()) {
    release_fence();
    store_relaxed(lock, 0U);
  }
}

[[gnu::noinline]] bool release_now(const char *block) { return arena.release(block); }

bool release_oldest() {
  if (quarantine_oldest == quarantine_end)
    return false;
  release_now(quarantine[quarantine_oldest++ % k_quarantine_blocks]);
  return true;
}

[[gnu::noinline]] void *allocate(size_t size, size_t alignment) {
  if (size > __gridtest_heap.size)
    return nullptr;
  const size_t padded = is_guarded() ? size + k_red_zone : size + (size == 0);
  char *block = nullptr;
  exclusively([&] {
    if (!prepare())
      return;
    do
      block = arena.allocate(padded, alignment);
    while (!block && release_oldest());
  });
  if (!block)
    return nullptr;
  if (is_guarded())
    slack_of(block) = static_cast<uint16_t>(arena.capacity(block) - size);
  __gridtest_note_allocated(block, size);
  return block;
}

} // namespace
} // namespace gridtest::startup

using namespace gridtest::startup;

[[gnu::noinline]] void free(void *pointer) {
  if (!pointer)
    return;
  __gridtest_note_freed(pointer);
  auto *block = static_cast<char *>(pointer);
  bool valid = true;
  exclusively([&] {
    if (!is_guarded()) {
      valid = arena.memory() && release_now(block);
      return;
    }
    if (quarantine_end - quarantine_oldest == k_quarantine_blocks)
      release_oldest();
    quarantine[quarantine_end++ % k_quarantine_blocks] = block;
  });
  if (!valid)
    fatal("free: %p is not a live block of the heap.\n", pointer);
}

void *malloc(size_t size) { return allocate(size, k_alignment); }

void *aligned_alloc(size_t alignment, size_t size) {
  return __builtin_popcountl(alignment) == 1 ? allocate(size, alignment) : nullptr;
}

int posix_memalign(void **result, size_t alignment, size_t size) {
  if (alignment < sizeof(void *) || __builtin_popcountl(alignment) != 1)
    return EINVAL;
  void *block = allocate(size, alignment);
  if (!block)
    return ENOMEM;
  *result = block;
  return 0;
}

void *calloc(size_t count, size_t size) {
  size_t bytes = 0;
  void *block = __builtin_mul_overflow(count, size, &bytes) ? nullptr : malloc(bytes);
  return block ? memset(block, 0, bytes) : nullptr;
}

void *realloc(void *pointer, size_t size) {
  if (!pointer)
    return malloc(size);
  const auto *block = static_cast<const char *>(pointer);
  const size_t kept = arena.capacity(block) - (is_guarded() ? slack_of(block) : 0);
  if (!is_guarded() && size <= kept && size > kept / 2)
    return pointer;
  void *moved = malloc(size);
  if (!moved)
    return nullptr;
  memcpy(moved, block, size < kept ? size : kept);
  free(pointer);
  return moved;
}

char *strndup(const char *text, size_t limit) {
  const size_t length = strnlen(text, limit);
  auto *copy = static_cast<char *>(malloc(length + 1));
  if (!copy)
    return nullptr;
  copy[length] = '\0';
  return static_cast<char *>(memcpy(copy, text, length));
}

char *strdup(const char *text) { return strndup(text, ~size_t{0}); }
