// Writing a kernel and registering it by name, for tests and for `gridtest cases`.
#pragma once

#include <gridtest/kernel_data/kernel_calls.h>
#include <gridtest/test/grid.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace gridtest {

using kernel_data::Attribute;
using kernel_data::ElementType;
using kernel_data::Shape;
using kernel_data::TensorView;

template <class T> constexpr ElementType element_type_of() {
  static_assert(__is_arithmetic(T) && sizeof(T) <= 8, "an element is a bool or a number");
  constexpr char kind = __is_same(T, bool)     ? 'b'
                        : __is_same(T, __bf16) ? 'V'
                        : !__is_integral(T)    ? 'f'
                        : __is_signed(T)       ? 'i'
                                               : 'u';
  constexpr ElementType type = kernel_data::find_element_type(kind, sizeof(T));
  return type;
}

/// Ends the test if the elements are not `T`s.
template <class T> T *elements_of(const TensorView &tensor) {
  if (tensor.type != element_type_of<T>())
    __gridtest_give_up("A tensor's elements were asked for as another type than theirs.");
  return static_cast<T *>(tensor.elements);
}

/// Why a kernel does not take its inputs. `rule` is a short name, by which tests know the reason.
/// The default is no refusal.
struct Refusal {
  const char *rule = nullptr;
  const char *reason = "";
};

/// What a kernel's functions see of a call.
class KernelContext {
public:
  explicit KernelContext(kernel_data::KernelRecord &record, uint32_t phase = 0)
      : record_(record), phase_(phase) {}

  const TensorView &input(uint32_t index) const { return at(record_.inputs, inputs(), index); }
  const TensorView &output(uint32_t index) const { return at(record_.outputs, outputs(), index); }
  uint32_t inputs() const { return record_.input_count; }
  uint32_t outputs() const { return record_.output_count; }

  /// Null if the call does not have it.
  const Attribute *find_attribute(const char *name) const;
  const Attribute &attribute(const char *name) const;

  // For the shape function.
  void add_output(ElementType type, const Shape &shape) {
    if (record_.output_count++ < kernel_data::k_max_tensors)
      record_.outputs[record_.output_count - 1] = {type, shape};
  }
  /// Memory that lasts from phase to phase, and starts poisoned.
  void need_scratch(ElementType type, const Shape &shape) { record_.scratch = {type, shape}; }

  // For the run function.
  uint32_t phase() const { return phase_; }
  template <class T> const T *read(uint32_t index) const { return elements_of<T>(input(index)); }
  template <class T> T *write(uint32_t index) const { return elements_of<T>(output(index)); }
  template <class T> T *scratch() const { return elements_of<T>(record_.scratch); }

private:
  static const TensorView &at(const TensorView *tensors, uint32_t count, uint32_t index) {
    if (index >= count)
      __gridtest_give_up("A kernel asked for an input or an output that it does not have.");
    return tensors[index];
  }

  kernel_data::KernelRecord &record_;
  uint32_t phase_;
};

struct KernelDefinition {
  uint32_t inputs = 1;
  const char *attributes[kernel_data::k_max_attributes] = {};
  const char *optional_attributes[kernel_data::k_max_attributes] = {};
  /// On one thread, once the number of inputs and the attributes' names are found right.
  Refusal (*shapes)(KernelContext &) = nullptr;
  /// On every thread of the grid, once for each phase.
  void (*run)(const KernelContext &) = nullptr;
  uint32_t phases = 1;
  /// Optional. On one thread, after a failure, to `printf` what may explain it.
  void (*trace)(const KernelContext &) = nullptr;
};

struct Kernel {
  const char *name;
  KernelDefinition definition;
  const Kernel *next = nullptr;
};

/// Null if there is none.
const Kernel *find_kernel(const char *name);

namespace internal {

void register_kernel(Kernel &kernel);
void plan_call(kernel_data::KernelRecord &record);
void run_call(kernel_data::KernelRecord &record, uint32_t phase);
void trace_call(kernel_data::KernelRecord &record);

/// Appends as much as fits, and returns whether that was all.
bool append_text(char *buffer, size_t capacity, const char *text);

} // namespace internal
} // namespace gridtest
GRIDTEST_END_HOST_DEVICE

/// Registers a kernel. The other arguments initialise a `KernelDefinition`. Two kernels of one name
/// do not link.
#define GRIDTEST_KERNEL(name, ...)                                                                 \
  static constexpr ::gridtest::KernelDefinition gridtest_definition_##name{__VA_ARGS__};           \
  static_assert(gridtest_definition_##name.shapes != nullptr &&                                    \
                    gridtest_definition_##name.run != nullptr,                                     \
                "a kernel needs .shapes and .run");                                                \
  static_assert(gridtest_definition_##name.phases - 1 <                                            \
                    ::gridtest::kernel_data::k_max_kernel_phases,                                  \
                "a kernel has from 1 to 1024 phases");                                             \
  static_assert(sizeof #name <= ::gridtest::kernel_data::k_max_name + 1,                           \
                "a kernel's name has at most 63 characters");                                      \
  extern "C" {                                                                                     \
  ::gridtest::Kernel gridtest_kernel_##name{#name, gridtest_definition_##name};                    \
  }                                                                                                \
  [[gnu::constructor(101)]] static void gridtest_register_##name() {                               \
    ::gridtest::internal::register_kernel(gridtest_kernel_##name);                                 \
  }                                                                                                \
  static_assert(true)

/// Links a kernel that is in a static library, as the built-in ones are.
#define GRIDTEST_USE_KERNEL(name)                                                                  \
  extern "C" ::gridtest::Kernel gridtest_kernel_##name;                                            \
  [[gnu::used]] static ::gridtest::Kernel *gridtest_use_##name = &gridtest_kernel_##name
