// The patterns in HIP's words, which only AMD's processors have.
#ifdef __HIP__
#define FENCE(order, reach)                                                                        \
  ((reach) == Reach::Device  ? __builtin_amdgcn_fence(order, "agent")                              \
   : (reach) == Reach::Block ? __builtin_amdgcn_fence(order, "workgroup")                          \
                             : void())
#define ATOMIC(name, ...)                                                                          \
  __hip_atomic_##name(__VA_ARGS__, __ATOMIC_RELAXED,                                               \
                      k_words.atomics == Reach::Device ? __HIP_MEMORY_SCOPE_AGENT                  \
                                                       : __HIP_MEMORY_SCOPE_WORKGROUP)

#define RELEASE() FENCE(__ATOMIC_RELEASE, k_words.release)
#define ACQUIRE() FENCE(__ATOMIC_ACQUIRE, k_words.acquire)
#define STORE(place, value) ATOMIC(store, place, value)
#define LOAD(place) ATOMIC(load, place)
#define EXCHANGE(place, value) ATOMIC(exchange, place, value)
#define ADD(place, value) ATOMIC(fetch_add, place, value)

#include "patterns.h"

PAIRS_WITHOUT_A_FENCE(Hip)
PAIRS_WITH_A_NARROW_SCOPE(Hip)
#endif
