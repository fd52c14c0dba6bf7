// One call of a registered kernel, as a record in device memory.
//
// A caller, on the device or the host, fills in the name, the inputs and the attributes. Planning
// adds a refusal, or else the outputs' types and shapes. The caller gives those their memory and
// runs each phase on the whole grid.
#pragma once

#include <gridtest/kernel_data/tensors.h>

namespace gridtest::kernel_data {

inline constexpr uint32_t k_kernel_call_version = 1;
inline constexpr uint32_t k_max_tensors = 8;
inline constexpr uint32_t k_max_attributes = 8;
inline constexpr uint32_t k_max_kernel_phases = 1024;
inline constexpr size_t k_max_name = 63;

// Every image that registers a kernel has these. The first is a `uint32_t`; the others are GPU
// kernels that take the record's address, and the last of them a phase too.
inline constexpr char k_kernel_version_symbol[] = "__gridtest_kernel_call_version";
inline constexpr char k_plan_entry[] = "__gridtest_case_plan";
inline constexpr char k_trace_entry[] = "__gridtest_case_trace";
inline constexpr char k_run_entry[] = "__gridtest_case_run";

struct Attribute {
  char name[k_max_name + 1] = {};
  double real = 0;
  int64_t integer = 0;
  uint64_t is_integer = 0; ///< Whether `integer` holds the value too.

  constexpr void set(int64_t value) {
    real = static_cast<double>(value);
    integer = value;
    is_integer = 1;
  }
  constexpr void set(double value) {
    real = value;
    integer = value >= -0x1p63 && value < 0x1p63 ? static_cast<int64_t>(value) : 0;
    is_integer = static_cast<double>(integer) == value;
  }
};

enum class Plan : uint32_t { None, Accepted, Refused, UnknownKernel };

struct KernelRecord {
  char kernel[k_max_name + 1] = {};
  uint32_t input_count = 0;
  uint32_t attribute_count = 0;
  TensorView inputs[k_max_tensors];
  Attribute attributes[k_max_attributes];

  Plan plan = Plan::None;
  uint32_t phases = 0;
  uint32_t output_count = 0;
  TensorView outputs[k_max_tensors];
  TensorView scratch{ElementType::UInt8, {0}};
  char rule[k_max_name + 1] = {};
  char reason[256] = {}; ///< Of a refusal; or for an unknown kernel, the names of the others.
  const void *found = nullptr;
};
static_assert(sizeof(TensorView) == 88 && sizeof(KernelRecord) == 2616);

} // namespace gridtest::kernel_data
