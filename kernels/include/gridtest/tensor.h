// Tensors in tests: building them, checking them, and driving a registered kernel with them.
//
// One thread builds, checks and destroys a tensor. Any thread may use its elements in between.
#pragma once

#include <gridtest/gridtest.h>
#include <gridtest/kernel.h>
#include <initializer_list>

GRIDTEST_BEGIN_HOST_DEVICE
namespace gridtest {

/// The line that a report blames. As a default argument, it is the caller's.
struct Site {
  const char *file;
  long line; ///< Wide enough to leave no padding, as is `Tensor::Role`.

  explicit Site(const char *file = __builtin_FILE(), int line = __builtin_LINE())
      : file(file), line(line) {}
};

/// Elements on the heap, between two guard bands. When it is destroyed, it fails the test if a
/// guard band or an input has changed, or if an output that no check has seen holds poison.
class Tensor {
public:
  enum class Role : uint32_t { Input, Output, Scratch };

  Tensor() = default;
  /// Any but an input starts poisoned. An input is filled and then sealed.
  Tensor(ElementType type, const Shape &shape, Role role, Site site = Site());
  Tensor(Tensor &&other) noexcept { swap(other); }
  Tensor &operator=(Tensor &&other) noexcept {
    Tensor old(std::move(other));
    swap(old);
    return *this;
  }
  ~Tensor() {
    if (view_.elements)
      release();
  }

  const TensorView &view() const { return view_; }
  ElementType type() const { return view_.type; }
  const Shape &shape() const { return view_.shape; }
  int64_t count() const { return view_.shape.count(); }
  template <class T> T *data() const { return elements_of<T>(view_); }

  /// An input's elements must not change from now on.
  void seal();

private:
  friend class TensorChecks;

  void swap(Tensor &other) noexcept;
  void release();

  TensorView view_;
  Site site_;
  uint64_t checksum_ = 0;
  Role role_ = Role::Scratch;
  mutable uint32_t checked_ = 0;
};

/// An input with the file's type and shape. A file that cannot be read ends the test.
Tensor load_tensor(const char *path, Site site = Site());

/// An output like `expected`, whose poison differs from it in every element.
Tensor output_for(const Tensor &expected, Site site = Site());

namespace internal {
Tensor load_tensor_as(const char *path, const TensorView *wanted, Site site);
} // namespace internal

template <class T> class TensorBuilder {
public:
  TensorBuilder(const Shape &shape, Site site) : shape_(shape), site_(site) {}

  /// `function` takes an element's index in row-major order.
  template <class Function> Tensor formula(Function function) const {
    Tensor made(element_type_of<T>(), shape_, Tensor::Role::Input, site_);
    T *const elements = made.data<T>();
    for (int64_t index = 0, count = made.count(); index < count; ++index)
      elements[index] = static_cast<T>(function(index));
    made.seal();
    return made;
  }

  Tensor values(std::initializer_list<T> list) const {
    if (static_cast<int64_t>(list.size()) != shape_.count())
      __gridtest_give_up("A tensor was given another number of values than its shape has.");
    return formula([&](int64_t index) { return list.begin()[index]; });
  }

  /// From `low` to `high`, both included. A seed gives the same elements on every device.
  Tensor random(uint64_t seed, T low, T high) const {
    seed = kernel_data::random_word(seed, 0);
    return formula(
        [&](int64_t index) { return pick(kernel_data::random_word(seed, index), low, high); });
  }
  /// Any value of an integer type, or from -1 to 1.
  Tensor random(uint64_t seed) const {
    if constexpr (std::is_integral_v<T>)
      return random(seed, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    else
      return random(seed, static_cast<T>(-1), static_cast<T>(1));
  }

  /// The file must have this type and shape.
  Tensor load(const char *path) const {
    const TensorView wanted{element_type_of<T>(), shape_};
    return internal::load_tensor_as(path, &wanted, site_);
  }

  Tensor output() const { return {element_type_of<T>(), shape_, Tensor::Role::Output, site_}; }

private:
  static T pick(uint64_t word, T low, T high) {
    if constexpr (std::is_integral_v<T>) {
      const uint64_t first = low, span = static_cast<uint64_t>(high) - first;
      return static_cast<T>(first + static_cast<uint64_t>((__uint128_t{word} * span + word) >> 64));
    } else {
      const double share = static_cast<double>(word >> 11) * 0x1p-53, from = low, to = high;
      return static_cast<T>(__builtin_fma(share, to, __builtin_fma(-share, from, from)));
    }
  }

  Shape shape_;
  Site site_;
};

template <class T> TensorBuilder<T> tensor(const Shape &shape, Site site = Site()) {
  return {shape, site};
}

/// One call of a registered kernel, with its tensors. All but `run` is for one thread.
class KernelCall {
public:
  explicit KernelCall(const char *kernel, Site site = Site());

  KernelCall &input(Tensor &&tensor);
  template <class Number> KernelCall &attribute(const char *name, Number value) {
    if constexpr (std::is_integral_v<Number>)
      add_attribute(name).set(static_cast<int64_t>(value));
    else
      add_attribute(name).set(static_cast<double>(value));
    return *this;
  }
  /// What the next output should hold. Outputs that have no expectation are only to be written.
  KernelCall &expect(Tensor &&tensor, Tolerance tolerance = {});
  KernelCall &expect_refusal(const char *rule);

  /// Asks the kernel for its outputs' shapes, and makes them. A refusal that is not expected, or
  /// the lack of one that is, fails the test.
  void prepare();
  /// How many launches `run` needs, which is 0 unless the kernel took the inputs.
  uint32_t phases() const {
    return record_.plan == kernel_data::Plan::Accepted ? record_.phases : 0;
  }
  /// For every thread of the grid. Phases from `phases()` on do nothing.
  void run(uint32_t phase);
  /// Checks the outputs, the inputs and all guard bands. Shows the kernel's trace if they fail.
  void verify();

  const Tensor &output(uint32_t index) const;

private:
  Attribute &add_attribute(const char *name);

  kernel_data::KernelRecord record_;
  Site site_;
  const char *refusal_ = nullptr;
  uint32_t expected_count_ = 0;
  Tensor inputs_[kernel_data::k_max_tensors];
  Tensor outputs_[kernel_data::k_max_tensors];
  Tensor expected_[kernel_data::k_max_tensors];
  Tolerance tolerances_[kernel_data::k_max_tensors];
  Tensor scratch_;
};

namespace internal {
/// Returns whether `call` is new, and so the caller's to describe and to hand to `begin_call`.
bool step_call(KernelCall *&call, const char *kernel, Site site);
void begin_call(KernelCall &call, Site site);
} // namespace internal

/// For every thread, in every phase of a test that has two phases more than the kernel. In the
/// first, one thread calls `describe(KernelCall &)`; in the last, it verifies.
template <class Describe>
void test_kernel(const char *kernel, Describe describe, Site site = Site()) {
  static KernelCall *call;
  if (internal::step_call(call, kernel, site)) {
    describe(*call);
    internal::begin_call(*call, site);
  }
}

/// For a test on one thread, which launches each of the kernel's phases on that grid.
template <class Describe>
void test_kernel(const LaunchShape &shape, const char *kernel, Describe describe,
                 Site site = Site()) {
  const std::unique_ptr<KernelCall> call(new KernelCall(kernel, site));
  describe(*call);
  call->prepare();
  for (uint32_t phase = 0; phase < call->phases(); ++phase)
    launch(shape, [call = call.get(), phase] { call->run(phase); });
  call->verify();
}

} // namespace gridtest

namespace testing::internal {
Token check_tensors(GRIDTEST_SITE_, const ::gridtest::Tensor &actual,
                    const ::gridtest::Tensor &expected, ::gridtest::Tolerance tolerance);
} // namespace testing::internal
GRIDTEST_END_HOST_DEVICE

#define GRIDTEST_TENSORS_(severity, actual, expected, tolerance)                                   \
  GRIDTEST_CHECK_(severity, Worded, check_tensors, #actual "\037" #expected, actual, expected,     \
                  tolerance)
#define EXPECT_TENSOR_CLOSE(...) GRIDTEST_TENSORS_(Failure, __VA_ARGS__)
#define ASSERT_TENSOR_CLOSE(...) GRIDTEST_TENSORS_(Fatal, __VA_ARGS__)
#define EXPECT_TENSOR_EQ(actual, expected) GRIDTEST_TENSORS_(Failure, actual, expected, {})
#define ASSERT_TENSOR_EQ(actual, expected) GRIDTEST_TENSORS_(Fatal, actual, expected, {})
