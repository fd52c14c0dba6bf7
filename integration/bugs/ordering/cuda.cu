// The patterns in CUDA's words: relaxed atomics between fences.
#define FENCE(reach)                                                                               \
  ((reach) == Reach::Device  ? __threadfence()                                                     \
   : (reach) == Reach::Block ? __threadfence_block()                                               \
                             : void())
#define ATOMIC(name, ...)                                                                          \
  (k_words.atomics == Reach::Device ? name(__VA_ARGS__) : name##_block(__VA_ARGS__))

#define RELEASE() FENCE(k_words.release)
#define ACQUIRE() FENCE(k_words.acquire)
#define STORE(place, value) ATOMIC(atomicExch, place, value)
#define LOAD(place) (*static_cast<volatile int *>(place))
#define EXCHANGE(place, value) ATOMIC(atomicCAS, place, 0, value)
#define ADD(place, value) ATOMIC(atomicAdd, place, value)

#include "patterns.h"

PAIRS_WITHOUT_A_FENCE(Cuda)
PAIRS_WITH_A_NARROW_SCOPE(Cuda)
