// Allocating, freeing and copying.
#include "simulator/cuda/driver.h"

namespace gridtest::simulator::cuda {
namespace {

/// The allocation that holds a whole range, or null.
std::shared_ptr<Allocation> holder_of(uint64_t address, uint64_t size) {
  std::shared_ptr<Allocation> allocation = memory().find(address);
  return allocation && allocation->contains(address, size) ? allocation : nullptr;
}

Result allocate(Call &call, AllocationRequest request, uint64_t &address) {
  if (request.size == 0)
    return Result::InvalidValue;
  const std::shared_ptr<Allocation> allocation = memory().allocate(std::move(request));
  if (!allocation)
    return Result::OutOfMemory;
  address = allocation->base();
  call.context().allocations.insert(address);
  return Result::Success;
}

Result release(Call &call, uint64_t address, Placement placement) {
  if (!call.context().allocations.contains(address) ||
      memory().find(address)->request().placement != placement)
    return Result::InvalidValue;
  call.context().allocations.erase(address);
  memory().release(address);
  return Result::Success;
}

} // namespace
} // namespace gridtest::simulator::cuda

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

Result cuMemAlloc_v2(DevicePointer *address, size_t size) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice);
  if (address == nullptr)
    return Result::InvalidValue;
  uint64_t base = 0;
  const Result result =
      allocate(call, {.size = size, .devices = uint64_t{1} << call.context().device}, base);
  *address = base;
  return result;
}

Result cuMemFree_v2(DevicePointer address) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice, CallKind::Teardown);
  return release(call, address, Placement::Device);
}

// Kernels can use only memory that is mapped and, since the host must read it too, not
// write-combined.
Result cuMemHostAlloc(void **memory, size_t size, unsigned flags) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice);
  if (memory == nullptr ||
      flags > (k_host_alloc_portable | k_host_alloc_device_map | k_host_alloc_write_combined))
    return Result::InvalidValue;
  const bool is_mapped = (flags & ~k_host_alloc_portable) == k_host_alloc_device_map;
  const uint64_t devices =
      (flags & k_host_alloc_portable) != 0 ? k_all_devices : uint64_t{1} << call.context().device;
  uint64_t base = 0;
  const Result result = allocate(
      call, {.size = size, .placement = Placement::Host, .devices = is_mapped ? devices : 0}, base);
  *memory = reinterpret_cast<void *>(base);
  return result;
}

Result cuMemHostGetDevicePointer_v2(DevicePointer *address, void *memory, unsigned flags) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  const std::shared_ptr<Allocation> allocation = holder_of(reinterpret_cast<uintptr_t>(memory), 1);
  if (flags != 0 || !allocation || allocation->request().placement != Placement::Host ||
      !allocation->is_visible_to(call.context().device))
    return Result::InvalidValue;
  return give(address, reinterpret_cast<uintptr_t>(memory));
}

Result cuMemFreeHost(void *memory) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice, CallKind::Teardown);
  return release(call, reinterpret_cast<uintptr_t>(memory), Placement::Host);
}

// It returns once the source has been staged, which is before the device has the bytes.
Result cuMemcpyHtoD_v2(DevicePointer to, const void *from, size_t size) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice);
  if (size == 0)
    return Result::Success;
  if (from == nullptr || !holder_of(to, size))
    return Result::InvalidValue;
  call.context().unfinished_copies.emplace_back(
      [to, staged = std::string(static_cast<const char *>(from), size)] {
        memory().write(to, staged.data(), staged.size());
        return Result::Success;
      });
  return Result::Success;
}

Result cuMemcpyDtoH_v2(void *to, DevicePointer from, size_t size) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  if (const Result result = call.synchronize(); result != Result::Success || size == 0)
    return result;
  return to != nullptr && memory().read(to, from, size) ? Result::Success : Result::InvalidValue;
}

Result cuMemsetD8_v2(DevicePointer to, unsigned char value, size_t size) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  if (size == 0)
    return Result::Success;
  const std::shared_ptr<Allocation> target = holder_of(to, size);
  if (!target)
    return Result::InvalidValue;
  call.context().unfinished_copies.emplace_back([=] {
    std::memset(target->bytes(to - target->base(), size), value, size);
    return Result::Success;
  });
  return target->request().placement == Placement::Host ? call.synchronize() : Result::Success;
}

} // namespace gridtest::protocol::cuda
