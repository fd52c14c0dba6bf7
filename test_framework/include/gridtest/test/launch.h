// `gridtest::launch`: a test on one thread runs a kernel or a callable on any grid, and waits.
#pragma once

#include <gridtest/protocol/inner_launches.h>
#include <gridtest/test/interface.h>
#include <gridtest/test/standard.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace gridtest {

/// A number, up to three in braces, or a `dim3`.
struct LaunchExtent {
  template <
      class X, class Y = int, class Z = int,
      class = std::enable_if_t<std::is_convertible_v<X, int64_t> && !std::is_floating_point_v<X>>>
  constexpr LaunchExtent(X x, Y y = 1, Z z = 1)
      : size{static_cast<int64_t>(x), static_cast<int64_t>(y), static_cast<int64_t>(z)} {}
  template <class Dim3, class = decltype(Dim3::z)>
  constexpr LaunchExtent(const Dim3 &sizes) : size{sizes.x, sizes.y, sizes.z} {}

  int64_t size[3];
};

/// So that a `size_t` needs no cast between braces.
struct LaunchBytes {
  template <class Number, class = std::enable_if_t<std::is_integral_v<Number>>>
  constexpr LaunchBytes(Number count) : count(static_cast<int64_t>(count)) {}

  int64_t count;
};

struct LaunchShape {
  LaunchExtent blocks = 1;
  LaunchExtent threads = 1;
  LaunchBytes shared_bytes = 0;
  // Where these braces are.
  const char *file = __builtin_FILE();
  int line = __builtin_LINE();
};

} // namespace gridtest
GRIDTEST_END_HOST_DEVICE

GRIDTEST_BEGIN_C
/// `arguments` points to a value for each of the kernel's parameters.
void __gridtest_launch(const gridtest::LaunchShape *shape, const void *kernel,
                       const void *const *arguments);
GRIDTEST_END_C

namespace gridtest {
namespace internal {

/// Any word of such an object may be a pointer.
template <class T> struct alignas(T) alignas(void *) Words {
  void *words[(sizeof(T) + sizeof(void *) - 1) / sizeof(void *)] = {};
};

/// How a value travels to a callable. One with a copy constructor or a destructor goes as its
/// bytes, as CUDA would pass it, so that no thread copies or destroys it.
template <class T>
using Passed = std::conditional_t<std::is_trivially_copy_constructible_v<T>, T, Words<T>>;

template <class T> GRIDTEST_DEVICE Passed<T> pass(const T &value) {
  if constexpr (std::is_same_v<Passed<T>, T>) {
    return value;
  } else {
    Words<T> copy;
    __builtin_memcpy(static_cast<void *>(&copy),
                     static_cast<const void *>(__builtin_addressof(value)), sizeof(T));
    return copy;
  }
}

// CUDA's kernels cannot be members, and those of plain C++ cannot be function templates.
#if defined(__CUDA__) || defined(__HIP__)
template <class Callable, class... Values>
__attribute__((global)) void run_callable(Passed<Callable> callable, Passed<Values>... values) {
  reinterpret_cast<Callable &>(callable)(reinterpret_cast<Values &>(values)...);
}
template <class... Types> GRIDTEST_DEVICE auto callable_kernel() { return &run_callable<Types...>; }
#else
template <class Callable, class... Values> struct CallableKernel {
  [[clang::device_kernel]] static void run(Passed<Callable> callable, Passed<Values>... values) {
    reinterpret_cast<Callable &>(callable)(reinterpret_cast<Values &>(values)...);
  }
};
template <class... Types> auto callable_kernel() { return &CallableKernel<Types...>::run; }
#endif

template <class Function> struct Launcher;

template <class... Parameters> struct Launcher<void(Parameters...)> {
  // NVIDIA's driver would refuse the whole image.
  static_assert((sizeof(Parameters) + ... + 0) <= protocol::k_max_argument_bytes,
                "a launch's arguments and captures are limited to 4096 bytes; pass a pointer");

  /// The call converts each argument to its parameter's type.
  GRIDTEST_DEVICE static void launch(const LaunchShape &shape, const void *kernel,
                                     Parameters... values) {
    const void *const arguments[] = {__builtin_addressof(values)..., nullptr};
    __gridtest_launch(&shape, kernel, arguments);
  }
};

template <class... Parameters>
struct Launcher<void(Parameters...) noexcept> : Launcher<void(Parameters...)> {};

#if !defined(__CUDA__) && !defined(__HIP__)
/// Here being a kernel is part of a function's type.
template <class... Parameters>
struct Launcher<void __attribute__((device_kernel)) (Parameters...)>
    : Launcher<void(Parameters...)> {
  static_assert((std::is_trivially_copy_constructible_v<Parameters> && ...),
                "in plain C++ a kernel's parameters must be trivially copyable");
};
#endif

} // namespace internal

/// Returns when the grid has ended.
template <class Function, class... Arguments,
          class = std::enable_if_t<std::is_function_v<Function>>>
GRIDTEST_DEVICE void launch(const LaunchShape &shape, Function *kernel, Arguments &&...arguments) {
  internal::Launcher<Function>::launch(shape, reinterpret_cast<const void *>(kernel),
                                       static_cast<Arguments &&>(arguments)...);
}

/// Each thread calls a copy of the callable, with copies of the arguments.
template <class Callable, class... Arguments, class = std::enable_if_t<std::is_class_v<Callable>>>
GRIDTEST_DEVICE void launch(const LaunchShape &shape, Callable callable, Arguments... arguments) {
  launch(shape, internal::callable_kernel<Callable, Arguments...>(), internal::pass(callable),
         internal::pass(arguments)...);
}

} // namespace gridtest
