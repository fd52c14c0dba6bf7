// A kernel that copies its int32 input, with one fault or none, as the attribute `fault` says.
#include <gridtest/kernel.h>

#include <stdio.h>
#include <stdlib.h>

using namespace gridtest;

namespace {

enum Fault {
  None,
  SkipsLast,
  CopiesOneMore,
  WritesBefore,
  ChangesInput,
  OverrunsScratch,
  WrongShape,
  Traps,
  Hangs,
  Leaks,
  WrongType,
};

void *volatile lost;

Refusal copy_shapes(KernelContext &context) {
  const TensorView &input = context.input(0);
  if (input.type != ElementType::Int32)
    return {"element-type", "copy takes int32"};
  const bool wrong = context.attribute("fault").integer == WrongShape;
  context.add_output(input.type, wrong ? Shape{1, input.shape.count()} : input.shape);
  context.need_scratch(ElementType::Int32, {1});
  return {};
}

void copy_run(const KernelContext &context) {
  const int64_t fault = context.attribute("fault").integer;
  const int32_t *const in = context.read<int32_t>(0);
  int32_t *const out = context.write<int32_t>(0);
  const uint64_t count =
      context.input(0).shape.count() - (fault == SkipsLast) + (fault == CopiesOneMore);
  if (context.phase() == 0) {
    for (uint64_t index = thread_index(); index < count; index += thread_count())
      out[index] = in[index];
    return;
  }
  if (thread_index() != 0)
    return;
  switch (fault) {
  case WritesBefore: out[-2] = 0; break;
  case ChangesInput: ++*const_cast<int32_t *>(in); break;
  case OverrunsScratch: context.scratch<int32_t>()[1] = -1; break;
  case Leaks: lost = malloc(4); break;
  case Traps: __builtin_trap();
  case WrongType: *context.write<float>(0) = 0; break;
  case Hangs:
    while (true)
      __gpu_thread_suspend();
  default: break;
  }
}

void copy_trace(const KernelContext &context) {
  printf("copy had fault %d\n", static_cast<int>(context.attribute("fault").integer));
}

} // namespace

GRIDTEST_KERNEL(copy, .attributes = {"fault"}, .shapes = copy_shapes, .run = copy_run, .phases = 2,
                .trace = copy_trace);
