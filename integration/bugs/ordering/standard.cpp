// The patterns in C++'s words: the atomics carry the order, and there are no scopes.
#include "words.h"

#include <atomic>

static constexpr std::memory_order order_of(Reach release, Reach acquire) {
  if (release == Reach::None)
    return acquire == Reach::None ? std::memory_order_relaxed : std::memory_order_acquire;
  return acquire == Reach::None ? std::memory_order_release : std::memory_order_acq_rel;
}

#define ORDER(release, acquire)                                                                    \
  std::integral_constant<std::memory_order, order_of(release, acquire)>::value

#define RELEASE() void()
#define ACQUIRE() void()
#define STORE(place, to) std::atomic_ref(*(place)).store(to, ORDER(k_words.release, Reach::None))
#define LOAD(place) std::atomic_ref(*(place)).load(ORDER(Reach::None, k_words.acquire))
#define EXCHANGE(place, value)                                                                     \
  std::atomic_ref(*(place)).exchange(value, ORDER(Reach::None, k_words.acquire))
#define ADD(place, value)                                                                          \
  std::atomic_ref(*(place)).fetch_add(value, ORDER(k_words.release, k_words.acquire))

#include "patterns.h"

PAIRS_WITHOUT_A_FENCE(Cpp)
