// CUDA's atomic functions: relaxed, and returning the old value. A suffix gives their scope.
#pragma once

#include <gridtest/vocabulary/same.h>

#define GRIDTEST_ATOMIC_LOOP(name, change, scope)                                                  \
  template <class = void> __device__ unsigned name(unsigned *address, unsigned limit) {            \
    unsigned old = __scoped_atomic_load_n(address, __ATOMIC_RELAXED, scope);                       \
    while (!__scoped_atomic_compare_exchange_n(address, &old, change, false, __ATOMIC_RELAXED,     \
                                               __ATOMIC_RELAXED, scope)) {                         \
    }                                                                                              \
    return old;                                                                                    \
  }

#define GRIDTEST_ATOMIC(name, operation, scope)                                                    \
  template <class T> __device__ T name(T *address, gridtest::vocabulary::Same<T> value) {          \
    return __scoped_atomic_##operation(address, value, __ATOMIC_RELAXED, scope);                   \
  }

#define GRIDTEST_ATOMICS(suffix, scope)                                                            \
  GRIDTEST_ATOMIC(atomicAdd##suffix, fetch_add, scope)                                             \
  GRIDTEST_ATOMIC(atomicSub##suffix, fetch_sub, scope)                                             \
  GRIDTEST_ATOMIC(atomicMin##suffix, fetch_min, scope)                                             \
  GRIDTEST_ATOMIC(atomicMax##suffix, fetch_max, scope)                                             \
  GRIDTEST_ATOMIC(atomicAnd##suffix, fetch_and, scope)                                             \
  GRIDTEST_ATOMIC(atomicOr##suffix, fetch_or, scope)                                               \
  GRIDTEST_ATOMIC(atomicXor##suffix, fetch_xor, scope)                                             \
  template <class T>                                                                               \
  __device__ T atomicExch##suffix(T *address, gridtest::vocabulary::Same<T> value) {               \
    T old;                                                                                         \
    __scoped_atomic_exchange(address, &value, &old, __ATOMIC_RELAXED, scope);                      \
    return old;                                                                                    \
  }                                                                                                \
  template <class T>                                                                               \
  __device__ T atomicCAS##suffix(T *address, gridtest::vocabulary::Same<T> expected,               \
                                 gridtest::vocabulary::Same<T> value) {                            \
    __scoped_atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_RELAXED,          \
                                     __ATOMIC_RELAXED, scope);                                     \
    return expected;                                                                               \
  }                                                                                                \
  GRIDTEST_ATOMIC_LOOP(atomicInc##suffix, old >= limit ? 0 : old + 1, scope)                       \
  GRIDTEST_ATOMIC_LOOP(atomicDec##suffix, old == 0 || old > limit ? limit : old - 1, scope)

GRIDTEST_ATOMICS(, __MEMORY_SCOPE_DEVICE)
GRIDTEST_ATOMICS(_block, __MEMORY_SCOPE_WRKGRP)
GRIDTEST_ATOMICS(_system, __MEMORY_SCOPE_SYSTEM)

#undef GRIDTEST_ATOMICS
#undef GRIDTEST_ATOMIC
#undef GRIDTEST_ATOMIC_LOOP
