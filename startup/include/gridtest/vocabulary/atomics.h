// CUDA's atomic functions: relaxed, for the whole device, and returning the old value.
#pragma once

#include <gridtest/vocabulary/same.h>

namespace gridtest::vocabulary {

template <class T, class Change> __device__ T update(T *address, Change change) {
  T old;
  __scoped_atomic_load(address, &old, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  for (T next = change(old); !__scoped_atomic_compare_exchange(
           address, &old, &next, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);)
    next = change(old);
  return old;
}

} // namespace gridtest::vocabulary

#define GRIDTEST_ATOMIC(name, operation)                                                           \
  template <class T> __device__ T name(T *address, gridtest::vocabulary::Same<T> value) {          \
    return __scoped_atomic_##operation(address, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);   \
  }

GRIDTEST_ATOMIC(atomicAdd, fetch_add)
GRIDTEST_ATOMIC(atomicSub, fetch_sub)
GRIDTEST_ATOMIC(atomicMin, fetch_min)
GRIDTEST_ATOMIC(atomicMax, fetch_max)
GRIDTEST_ATOMIC(atomicAnd, fetch_and)
GRIDTEST_ATOMIC(atomicOr, fetch_or)
GRIDTEST_ATOMIC(atomicXor, fetch_xor)

#undef GRIDTEST_ATOMIC

template <class T> __device__ T atomicExch(T *address, gridtest::vocabulary::Same<T> value) {
  T old;
  __scoped_atomic_exchange(address, &value, &old, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  return old;
}

template <class T>
__device__ T atomicCAS(T *address, gridtest::vocabulary::Same<T> expected,
                       gridtest::vocabulary::Same<T> value) {
  __scoped_atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_RELAXED,
                                   __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  return expected;
}

template <class = void> __device__ unsigned atomicInc(unsigned *address, unsigned limit) {
  return gridtest::vocabulary::update(address,
                                      [=](unsigned old) { return old >= limit ? 0 : old + 1; });
}

template <class = void> __device__ unsigned atomicDec(unsigned *address, unsigned limit) {
  return gridtest::vocabulary::update(
      address, [=](unsigned old) { return old == 0 || old > limit ? limit : old - 1; });
}
