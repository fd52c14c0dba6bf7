// The list of kernels, the rules that all of them share, and the entry points of `gridtest cases`.
#include <gridtest/kernel.h>

#include <string.h>

using namespace gridtest::kernel_data;

namespace gridtest {
namespace {

const Kernel *newest;

const KernelDefinition &definition_of(const KernelRecord &record) {
  return static_cast<const Kernel *>(record.found)->definition;
}

void explain(KernelRecord &record, const char *text) {
  internal::append_text(record.reason, sizeof record.reason, text);
}

bool names(const char *const (&list)[k_max_attributes], const char *name) {
  for (const char *listed : list)
    if (listed && strcmp(listed, name) == 0)
      return true;
  return false;
}

/// `subject` ends the reason.
Refusal apply_rules(KernelRecord &record, const char *&subject) {
  const KernelDefinition &definition = definition_of(record);
  KernelContext context(record);
  if (record.input_count != definition.inputs)
    return {"input-count",
            record.input_count < definition.inputs ? "too few inputs" : "too many inputs"};
  for (uint32_t index = 0; index < record.attribute_count; ++index) {
    subject = record.attributes[index].name;
    if (!names(definition.attributes, subject) && !names(definition.optional_attributes, subject))
      return {"unknown-attribute", "the kernel has no attribute "};
  }
  for (const char *name : definition.attributes) {
    subject = name;
    if (name && !context.find_attribute(name))
      return {"missing-attribute", "the kernel needs the attribute "};
  }
  subject = "";
  if (const Refusal refusal = definition.shapes(context); refusal.rule)
    return refusal;
  if (record.output_count > k_max_tensors)
    return {"output-size", "a kernel has at most 8 outputs"};
  bool fit = record.scratch.shape.fits(record.scratch.type);
  for (uint32_t index = 0; index < record.output_count; ++index)
    fit &= record.outputs[index].shape.fits(record.outputs[index].type);
  return fit ? Refusal{} : Refusal{"output-size", k_tensor_limits};
}

} // namespace

const Kernel *find_kernel(const char *name) {
  const Kernel *kernel = newest;
  while (kernel && strcmp(kernel->name, name) != 0)
    kernel = kernel->next;
  return kernel;
}

[[gnu::noinline]] const Attribute *KernelContext::find_attribute(const char *name) const {
  for (uint32_t index = 0; index < record_.attribute_count; ++index)
    if (strcmp(record_.attributes[index].name, name) == 0)
      return &record_.attributes[index];
  return nullptr;
}

const Attribute &KernelContext::attribute(const char *name) const {
  const Attribute *const found = find_attribute(name);
  if (!found)
    __gridtest_give_up("A kernel asked for an attribute that the call does not have.");
  return *found;
}

void internal::register_kernel(Kernel &kernel) {
  kernel.next = newest;
  newest = &kernel;
}

[[gnu::noinline]] bool internal::append_text(char *buffer, size_t capacity, const char *text) {
  size_t used = strlen(buffer);
  while (*text != '\0' && used + 1 < capacity)
    buffer[used++] = *text++;
  buffer[used] = '\0';
  return *text == '\0';
}

[[gnu::noinline]] void internal::plan_call(KernelRecord &record) {
  record.found = find_kernel(record.kernel);
  if (!record.found) {
    record.plan = Plan::UnknownKernel;
    for (const Kernel *kernel = newest; kernel; kernel = kernel->next) {
      explain(record, kernel->name);
      explain(record, kernel->next ? ", " : "");
    }
    return;
  }
  const char *subject = "";
  const Refusal refusal = apply_rules(record, subject);
  record.phases = definition_of(record).phases;
  record.plan = refusal.rule ? Plan::Refused : Plan::Accepted;
  if (refusal.rule) {
    append_text(record.rule, sizeof record.rule, refusal.rule);
    explain(record, refusal.reason);
    explain(record, subject);
  }
}

void internal::run_call(KernelRecord &record, uint32_t phase) {
  definition_of(record).run(KernelContext(record, phase));
}

void internal::trace_call(KernelRecord &record) {
  if (record.plan == Plan::Accepted && definition_of(record).trace)
    definition_of(record).trace(KernelContext(record));
}

} // namespace gridtest

#define GRIDTEST_ENTRY extern "C" __attribute__((visibility("protected")))

GRIDTEST_ENTRY const uint32_t __gridtest_kernel_call_version = k_kernel_call_version;

GRIDTEST_ENTRY __gpu_kernel void __gridtest_case_plan(KernelRecord *record) {
  gridtest::internal::plan_call(*record);
}

GRIDTEST_ENTRY __gpu_kernel void __gridtest_case_run(KernelRecord *record, uint32_t phase) {
  gridtest::internal::run_call(*record, phase);
}

GRIDTEST_ENTRY __gpu_kernel void __gridtest_case_trace(KernelRecord *record) {
  gridtest::internal::trace_call(*record);
}
