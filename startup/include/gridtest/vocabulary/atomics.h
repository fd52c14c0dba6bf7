// CUDA's atomic functions: relaxed, for the whole device, and returning the old value.
#pragma once

namespace gridtest::vocabulary {

/// Keeps an argument out of deduction, so that atomicAdd(unsigned *, 1) compiles.
template <class T> struct Same {
  using Type = T;
};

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
  template <class T>                                                                               \
  __device__ T name(T *address, typename gridtest::vocabulary::Same<T>::Type value) {              \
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

template <class T>
__device__ T atomicExch(T *address, typename gridtest::vocabulary::Same<T>::Type value) {
  T old;
  __scoped_atomic_exchange(address, &value, &old, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  return old;
}

template <class T>
__device__ T atomicCAS(T *address, typename gridtest::vocabulary::Same<T>::Type expected,
                       typename gridtest::vocabulary::Same<T>::Type value) {
  __scoped_atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_RELAXED,
                                   __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  return expected;
}

__device__ inline unsigned atomicInc(unsigned *address, unsigned limit) {
  return gridtest::vocabulary::update(address,
                                      [=](unsigned old) { return old >= limit ? 0 : old + 1; });
}

__device__ inline unsigned atomicDec(unsigned *address, unsigned limit) {
  return gridtest::vocabulary::update(
      address, [=](unsigned old) { return old == 0 || old > limit ? limit : old - 1; });
}
