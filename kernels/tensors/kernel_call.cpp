// Drives a registered kernel from a test.
#include "kernels/tensors/checks.h"

using namespace gridtest::kernel_data;

namespace gridtest {

[[gnu::noinline]] KernelCall::KernelCall(const char *kernel, Site site) : site_(site) {
  if (!internal::append_text(record_.kernel, sizeof record_.kernel, kernel))
    __gridtest_give_up("A kernel's name has at most 63 characters.");
}

[[gnu::noinline]] KernelCall &KernelCall::input(Tensor &&tensor) {
  if (record_.input_count == k_max_tensors || !tensor.view().elements)
    __gridtest_give_up("A call has at most 8 inputs, each of which has been built.");
  record_.inputs[record_.input_count] = tensor.view();
  inputs_[record_.input_count++] = std::move(tensor);
  return *this;
}

[[gnu::noinline]] Attribute &KernelCall::add_attribute(const char *name) {
  if (record_.attribute_count == k_max_attributes || KernelContext(record_).find_attribute(name))
    __gridtest_give_up("A call has at most 8 attributes, each of them once.");
  Attribute &added = record_.attributes[record_.attribute_count++];
  if (!internal::append_text(added.name, sizeof added.name, name))
    __gridtest_give_up("An attribute's name has at most 63 characters.");
  return added;
}

[[gnu::noinline]] KernelCall &KernelCall::expect(Tensor &&tensor, Tolerance tolerance) {
  if (expected_count_ == k_max_tensors || !tensor.view().elements)
    __gridtest_give_up("A call expects at most 8 outputs, each of which has been built.");
  tolerances_[expected_count_] = tolerance;
  expected_[expected_count_++] = std::move(tensor);
  return *this;
}

KernelCall &KernelCall::expect_refusal(const char *rule) {
  refusal_ = rule;
  return *this;
}

[[gnu::noinline]] void KernelCall::prepare() {
  if (record_.plan != Plan::None)
    __gridtest_give_up("A call is prepared once.");
  internal::plan_call(record_);
  TensorReport report(site_, "a call's plan");
  if (record_.plan == Plan::UnknownKernel) {
    report.line().text("No kernel is registered as ").text(record_.kernel);
    report.text(record_.reason[0] != '\0' ? ". There are: " : "").text(record_.reason);
    return;
  }
  if (record_.plan == Plan::Refused) {
    if (refusal_ && strcmp(refusal_, record_.rule) == 0)
      return;
    report.line().text(record_.kernel).text(" refused its inputs: ").text(record_.reason);
    report.text(" (").text(record_.rule).text(")");
  }
  if (refusal_)
    report.line().text(record_.kernel).text(" should refuse its inputs by rule ").text(refusal_);
  else if (record_.plan == Plan::Accepted && expected_count_ > record_.output_count)
    report.line().text(record_.kernel).text(" has fewer outputs than are expected");
  if (report.token() != testing::internal::k_passed) {
    record_.plan = Plan::Refused;
    return;
  }

  for (uint32_t index = 0; index < record_.output_count; ++index) {
    TensorView &planned = record_.outputs[index];
    const Tensor &expected = expected_[index];
    const bool known = index < expected_count_ && expected.type() == planned.type &&
                       expected.shape() == planned.shape;
    outputs_[index] = known ? output_for(expected, site_)
                            : Tensor(planned.type, planned.shape, Tensor::Role::Output, site_);
    planned = outputs_[index].view();
  }
  scratch_ = Tensor(record_.scratch.type, record_.scratch.shape, Tensor::Role::Scratch, site_);
  record_.scratch = scratch_.view();
}

[[gnu::noinline]] void KernelCall::run(uint32_t phase) {
  if (phase >= phases())
    return;
  internal::run_call(record_, phase);
  // Another call in this launch may use the same shared memory.
  barrier();
}

[[gnu::noinline]] void KernelCall::verify() {
  if (record_.plan == Plan::None)
    __gridtest_give_up("A call was verified but never prepared.");
  if (record_.plan != Plan::Accepted)
    return;
  TensorReport report(site_, "a call's results");
  const auto finish = [](TensorChecks checks) {
    checks.check_state();
    checks.settle();
  };
  for (int index = 0; index < static_cast<int>(record_.output_count); ++index) {
    TensorChecks checks(report, outputs_[index], "Output", index);
    if (index < static_cast<int>(expected_count_))
      checks.compare(expected_[index], tolerances_[index]);
    finish(checks);
  }
  for (int index = 0; index < static_cast<int>(record_.input_count); ++index)
    finish({report, inputs_[index], "Input", index});
  finish({report, scratch_, "The scratch tensor"});
  if (report.token() != testing::internal::k_passed)
    internal::trace_call(record_);
}

const Tensor &KernelCall::output(uint32_t index) const {
  if (phases() == 0 || index >= record_.output_count)
    __gridtest_give_up("A call was asked for an output that it does not have.");
  return outputs_[index];
}

[[gnu::noinline]] bool internal::step_call(KernelCall *&call, const char *kernel, Site site) {
  const protocol::TestContext &test = *__gridtest_context();
  if (test.phases < 3)
    __gridtest_give_up("test_kernel needs .phases = 3 or more: two more than the kernel has.");
  const bool first = test.phase == 0, last = test.phase + 1 == test.phases;
  if ((first || last) && thread_index() != 0)
    return false;
  if (first ? call != nullptr : call == nullptr)
    __gridtest_give_up("Each test_kernel must be reached once in every phase, and in no loop.");
  if (first) {
    call = new KernelCall(kernel, site);
  } else if (last) {
    call->verify();
    delete std::exchange(call, nullptr);
  } else {
    call->run(test.phase - 1);
  }
  return first;
}

void internal::begin_call(KernelCall &call, Site site) {
  call.prepare();
  if (call.phases() + 2 <= __gridtest_context()->phases)
    return;
  TensorReport(site, "phases").line().text("This test needs .phases = ").number(call.phases() + 2);
  __gridtest_give_up("A test has too few phases for its kernel.");
}

} // namespace gridtest
