// Checks every function of <math.h> against the host's more precise results, a block a function
// and type. NaN, infinity and the sign of a zero must match exactly. With an argument, it prints
// the greatest error of each function.
#include "integration/libraries/math_cases.h"

#include <gpuintrin.h>
#include <limits>
#include <stdio.h>

namespace {

#pragma clang diagnostic ignored "-Wc23-extensions"
alignas(MathCase) const unsigned char k_bytes[] = {
#embed "math_cases.bin"
};
constexpr unsigned k_cases_each = sizeof k_bytes / sizeof(MathCase) / k_math_functions / 2;

struct Function {
  const char *name;
  float bounds[2];
};

constexpr Function k_functions[] = {
#define X(name, float_bound, double_bound, expression) {#name, {float_bound, double_bound}},
    GRIDTEST_MATH_FUNCTIONS(X)
#undef X
};

float worst[k_math_functions][2];
unsigned checked;
bool verbose;

template <class T> double error_in_ulp(T result, const MathCase &wanted) {
  using Limits = std::numeric_limits<T>;
  const auto rounded = static_cast<T>(wanted.rounded);
  if (__builtin_isnan(result) || __builtin_isnan(rounded))
    return __builtin_isnan(result) == __builtin_isnan(rounded) ? 0 : HUGE_VAL;
  if (result == rounded)
    return __builtin_signbit(result) == __builtin_signbit(rounded) ? __builtin_fabs(wanted.error)
                                                                   : HUGE_VAL;
  if (__builtin_isinf(rounded))
    return HUGE_VAL;
  // The unit is worked out with no help from the library under test.
  const double magnitude = __builtin_fmax(__builtin_fabs(wanted.rounded), Limits::min());
  const double power =
      __builtin_bit_cast(double, __builtin_bit_cast(uint64_t, magnitude) >> 52 << 52);
  return __builtin_fabs((result - wanted.rounded) / power / Limits::epsilon() - wanted.error);
}

[[gnu::destructor]] void report() {
  for (unsigned function = 0; verbose && function < k_math_functions; ++function)
    printf("%-16s %8.2f %8.2f\n", k_functions[function].name, worst[function][0],
           worst[function][1]);
  printf("checked %s cases\n", checked == sizeof k_bytes / sizeof(MathCase) ? "all" : "too few");
}

} // namespace

int main(int argc, char ** /*argv*/) {
  const unsigned function = __gpu_block_id_x();
  const unsigned is_double = __gpu_block_id_y();
  if (function >= k_math_functions)
    return 0;
  const auto *cases =
      reinterpret_cast<const MathCase *>(k_bytes) + (2 * function + is_double) * k_cases_each;
  int status = 0;
  for (unsigned index = __gpu_thread_id_x(); index < k_cases_each; index += __gpu_num_threads_x()) {
    const MathCase &wanted = cases[index];
    const double result =
        is_double ? evaluate(function, wanted.x, wanted.y)
                  : evaluate(function, static_cast<float>(wanted.x), static_cast<float>(wanted.y));
    double error =
        is_double ? error_in_ulp(result, wanted) : error_in_ulp(static_cast<float>(result), wanted);
    // Near the zeros that lgamma has below 0, its bound is on the absolute error.
    if (function == k_lgamma && wanted.x < 0 && __builtin_fabs(wanted.rounded) < 1)
      error *= __builtin_fabs(wanted.rounded);
    if (!(error <= k_functions[function].bounds[is_double])) {
      printf("%s%s(%a, %a) is %a, not %a: %g ULP\n", k_functions[function].name,
             is_double ? "" : "f", wanted.x, wanted.y, result, wanted.rounded, error);
      status = 1;
    }
    __atomic_fetch_max(&worst[function][is_double], static_cast<float>(error), __ATOMIC_RELAXED);
    if (__atomic_fetch_add(&checked, 1, __ATOMIC_RELAXED) == 0)
      verbose = argc > 1;
  }
  return status;
}
