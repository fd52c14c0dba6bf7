// Kernel launches.
#include "simulator/cuda/driver.h"

#include <algorithm>
#include <span>

namespace gridtest::simulator::cuda {
namespace {

// The keys of `extra`.
constexpr uintptr_t k_extra_buffer = 1;
constexpr uintptr_t k_extra_size = 2;

// The launch attributes that are not mere hints.
constexpr int k_attribute_cooperative = 2;
constexpr int k_attribute_cluster = 4;
constexpr int k_attribute_programmatic_event = 7;
constexpr int k_attribute_completion_event = 12;
constexpr int k_last_attribute = 16;

bool fits(Dim3 size, Dim3 most) {
  return size.count() != 0 && size.x <= most.x && size.y <= most.y && size.z <= most.z;
}

Result check_grid(const LoadedFunction &function, const Launch &launch) {
  const uint32_t *required = function.kernel->required_threads;
  const uint32_t given[] = {launch.threads.x, launch.threads.y, launch.threads.z};
  if (!fits(launch.blocks, k_max_grid) || !fits(launch.threads, k_max_block) ||
      launch.threads.count() > k_max_threads_per_block ||
      launch.shared_bytes > function.max_dynamic_shared_bytes ||
      (required[0] != 0 && !std::ranges::equal(given, function.kernel->required_threads)))
    return Result::InvalidValue;
  if (launch.threads.count() > function.max_threads())
    return Result::LaunchOutOfResources;
  return launch.is_cooperative &&
                 launch.blocks.count() >
                     ptx::k_multiprocessors *
                         function.occupancy(launch.threads.count(), launch.shared_bytes)
             ? Result::CooperativeLaunchTooLarge
             : Result::Success;
}

Result gather_parameters(const ptx::Function &kernel, void **parameters, void **extra,
                         std::vector<std::byte> &buffer) {
  const std::vector<ptx::Slot> slots = ptx::lay_out_parameters(kernel);
  buffer.resize(slots.back().offset);
  if (parameters != nullptr && extra != nullptr)
    return Result::InvalidValue;
  if (extra == nullptr) {
    for (size_t index = 0; index + 1 < slots.size(); ++index) {
      if (parameters == nullptr || parameters[index] == nullptr)
        return Result::InvalidValue;
      std::copy_n(static_cast<const std::byte *>(parameters[index]), slots[index].size,
                  buffer.begin() + slots[index].offset);
    }
    return Result::Success;
  }
  const std::byte *packed = nullptr;
  const size_t *size = nullptr;
  for (; extra[0] != nullptr; extra += 2)
    if (reinterpret_cast<uintptr_t>(extra[0]) == k_extra_buffer)
      packed = static_cast<const std::byte *>(extra[1]);
    else if (reinterpret_cast<uintptr_t>(extra[0]) == k_extra_size)
      size = static_cast<const size_t *>(extra[1]);
    else
      return Result::InvalidValue;
  if (packed == nullptr || size == nullptr)
    return Result::InvalidValue;
  if (*size != buffer.size())
    return Result::LaunchOutOfResources;
  std::copy_n(packed, *size, buffer.begin());
  return Result::Success;
}

Result result_of(Termination ending) {
  switch (ending) {
  case Termination::Completed: return Result::Success;
  case Termination::BadAddress:
  case Termination::BadSharedAddress:
  case Termination::BadPrivateAddress: return Result::IllegalAddress;
  case Termination::Misaligned: return Result::MisalignedAddress;
  case Termination::StackOverflow: return Result::HardwareStackError;
  case Termination::Assertion: return Result::Assert;
  case Termination::BadJump: return Result::InvalidPc;
  case Termination::IllegalInstruction: return Result::IllegalInstruction;
  default: return Result::LaunchFailed;
  }
}

Result launch_kernel(Call &call, protocol::cuda::Function function, Launch launch,
                     void **parameters, void **extra) {
  ContextState &context = *call.stream().context;
  LoadedFunction *found = nullptr;
  GRIDTEST_CUDA_TRY(find_function(call, function, found));
  if (found->context != &context)
    return Result::InvalidHandle;
  const std::shared_ptr<ptx::Program> program = found->program;
  const ptx::Function *kernel = found->kernel;
  launch.device = context.device;
  launch.lanes = ptx::k_lanes;
  // They are atomic among the device's own threads, which is all that a program is promised.
  launch.host_atomics = environment().is_host_program;
  launch.private_bytes = context.stack_bytes;
  launch.cancelled = &driver().queue.has_failed();
  std::vector<std::byte> buffer;
  GRIDTEST_CUDA_TRY(check_grid(*found, launch));
  GRIDTEST_CUDA_TRY(gather_parameters(*kernel, parameters, extra, buffer));

  // To give every thread a larger stack, the driver may need the device to itself.
  if (!environment().is_host_program && program->local_bytes(*kernel) > context.stack_bytes)
    call.wait_for_kernels();
  context.heap->set_limit(context.heap_bytes);
  return call.submit(WorkKind::Kernel,
                     [program, kernel, launch, heap = context.heap, buffer = std::move(buffer)] {
                       return result_of(program->run(*kernel, launch, buffer, *heap).ending);
                     });
}

} // namespace
} // namespace gridtest::simulator::cuda

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

Result cuLaunchKernel(Function function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                      unsigned threads_x, unsigned threads_y, unsigned threads_z,
                      unsigned shared_bytes, Stream stream, void **parameters, void **extra) {
  GRIDTEST_CUDA_CALL(stream);
  return launch_kernel(call, function,
                       {.blocks = {blocks_x, blocks_y, blocks_z},
                        .threads = {threads_x, threads_y, threads_z},
                        .shared_bytes = shared_bytes},
                       parameters, extra);
}

Result cuLaunchCooperativeKernel(Function function, unsigned blocks_x, unsigned blocks_y,
                                 unsigned blocks_z, unsigned threads_x, unsigned threads_y,
                                 unsigned threads_z, unsigned shared_bytes, Stream stream,
                                 void **parameters) {
  LaunchAttribute cooperative{k_attribute_cooperative, {1}};
  const LaunchConfig config{{blocks_x, blocks_y, blocks_z},
                            {threads_x, threads_y, threads_z},
                            shared_bytes,
                            stream,
                            &cooperative,
                            1};
  return cuLaunchKernelEx(&config, function, parameters, nullptr);
}

Result cuLaunchKernelEx(const LaunchConfig *config, Function function, void **parameters,
                        void **extra) {
  if (config == nullptr || (config->attribute_count != 0 && config->attributes == nullptr))
    return Result::InvalidValue;
  GRIDTEST_CUDA_CALL(config->stream);
  Launch launch{.blocks = std::bit_cast<Dim3>(config->blocks),
                .threads = std::bit_cast<Dim3>(config->threads),
                .shared_bytes = config->shared_bytes};
  for (const auto &[id, value] : std::span(config->attributes, config->attribute_count)) {
    if (id < 0 || id > k_last_attribute)
      return Result::InvalidValue;
    if (id == k_attribute_cluster && std::max({value[0], value[1], value[2]}) > 1)
      return gridtest_cuda_unsupported("clusters");
    if (id == k_attribute_programmatic_event || id == k_attribute_completion_event)
      return gridtest_cuda_unsupported("events that a launch records");
    launch.is_cooperative |= id == k_attribute_cooperative && value[0] != 0;
  }
  return launch_kernel(call, function, launch, parameters, extra);
}

} // namespace gridtest::protocol::cuda
