// min and max. Beside the CUDA toolkit's headers, which have the device's, they add the host's.
#pragma once

#include <__type_traits/enable_if.h>

#ifdef GRIDTEST_CUDA_TOOLKIT
#define GRIDTEST_SIDES __host__
#else
#define GRIDTEST_SIDES __host__ __device__
#endif

// Operands of two types are converted as for addition, and a NaN is passed over.
template <class Left, class Right, class T = decltype(Left() + Right()),
          std::__enable_if_t<__is_arithmetic(T), int> = 0>
GRIDTEST_SIDES T min(Left left, Right right) {
  return T(right) < T(left) || __builtin_isnan(static_cast<double>(left)) ? T(right) : T(left);
}

template <class Left, class Right, class T = decltype(Left() + Right()),
          std::__enable_if_t<__is_arithmetic(T), int> = 0>
GRIDTEST_SIDES T max(Left left, Right right) {
  return T(left) < T(right) || __builtin_isnan(static_cast<double>(left)) ? T(right) : T(left);
}

#undef GRIDTEST_SIDES
