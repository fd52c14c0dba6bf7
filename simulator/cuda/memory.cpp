// Allocating and freeing each kind of memory, and asking about a pointer.
#include "simulator/core/host_stack.h"
#include "simulator/cuda/driver.h"

#include "llvm/Support/MathExtras.h"

namespace gridtest::simulator::cuda {
namespace {

using Kind = Holding::Kind;
using protocol::cuda::Location;
using protocol::cuda::PointerAttribute;

constexpr unsigned k_attach_host = 2;
constexpr unsigned k_attach_single = 4;
constexpr unsigned k_register_read_only = 8;
constexpr int k_last_advice = 6;

uint64_t address_of(const void *memory) { return reinterpret_cast<uintptr_t>(memory); }

template <typename Address>
Result allocate_now(Holding holding, AllocationRequest request, Address *address) {
  if (address == nullptr || request.size == 0)
    return Result::InvalidValue;
  GRIDTEST_CUDA_TRY(refuse_while_capturing());
  uint64_t base = 0;
  const Result result = allocate(holding, std::move(request), base);
  *address = std::bit_cast<Address>(base);
  return result;
}

const Holding *find_holding(uint64_t base) {
  const auto found = driver().allocations.find(base);
  return found == driver().allocations.end() ? nullptr : &found->second;
}

/// Programs rely on this waiting for the device, as it does on a GPU, but for a pool's memory.
Result release(Call &call, uint64_t address, std::initializer_list<Kind> kinds) {
  const Holding *holding = find_holding(address);
  if (holding == nullptr || std::ranges::count(kinds, holding->kind) == 0)
    return Result::InvalidValue;
  GRIDTEST_CUDA_TRY(refuse_while_capturing());
  const bool waits = holding->pool == nullptr;
  forget_allocation(address);
  const Result result = waits ? call.wait_for_all() : Result::Success;
  memory().release(address, origin_here());
  return result;
}

/// Hints move nothing here, so all that is left of them is their rules.
Result check_hint(uint64_t address, uint64_t size, Location location) {
  const std::shared_ptr<Allocation> allocation = memory().holder(address, size);
  if (!allocation || !allocation->request().is_managed || size == 0 ||
      location.type == Location::Type::Invalid)
    return Result::InvalidValue;
  return location.type != Location::Type::Device || primary_context(location.id) != nullptr
             ? Result::Success
             : Result::InvalidDevice;
}

/// Memory that the driver does not know has zero for every attribute.
Result read_attribute(void *value, PointerAttribute attribute, uint64_t address) {
  using protocol::cuda::MemoryType;
  const std::shared_ptr<Allocation> allocation = memory().find(address);
  const Holding *holding = allocation ? find_holding(allocation->base()) : nullptr;
  const ContextState *context = holding != nullptr ? holding->context : current_context();
  const auto answer = [&]<typename T>(T result) {
    return give(static_cast<T *>(value), allocation ? result : T{});
  };
  const bool is_on_host = allocation && allocation->request().placement == Placement::Host;
  const bool is_managed = allocation && allocation->request().is_managed;
  switch (attribute) {
  case PointerAttribute::Context: return answer(context);
  case PointerAttribute::MemoryType:
    return answer(is_on_host && !is_managed ? MemoryType::Host : MemoryType::Device);
  case PointerAttribute::DevicePointer: return answer(address);
  case PointerAttribute::HostPointer: return answer(is_on_host ? address : 0);
  case PointerAttribute::BufferId: return answer(allocation ? allocation->serial() + 1 : 0);
  case PointerAttribute::IsManaged: return answer(unsigned{is_managed});
  case PointerAttribute::Device: return answer(context != nullptr ? context->ordinal : 0);
  case PointerAttribute::RangeStart: return answer(allocation ? allocation->base() : 0);
  case PointerAttribute::RangeSize: return answer(allocation ? allocation->size() : 0);
  case PointerAttribute::IsMapped: return answer(true);
  case PointerAttribute::Pool: return answer(holding != nullptr ? holding->pool : nullptr);
  }
  return protocol::cuda::gridtest_cuda_unsupported(
      ("the pointer attribute " + std::to_string(static_cast<int>(attribute))).c_str());
}

} // namespace

Result allocate(Holding holding, AllocationRequest request, uint64_t &address) {
  if (holding.kind == Kind::Device)
    request.devices = uint64_t{1} << holding.context->device;
  else
    request.placement = Placement::Host;
  request.is_managed = holding.kind == Kind::Managed;
  request.origin = origin_here();
  const std::shared_ptr<Allocation> allocation = memory().allocate(std::move(request));
  if (!allocation)
    return holding.kind == Kind::Registered ? Result::AlreadyRegistered : Result::OutOfMemory;
  address = allocation->base();
  driver().allocations[address] = holding;
  return Result::Success;
}

void forget_allocation(uint64_t address) {
  if (PoolState *pool = driver().pools.find(driver().allocations.extract(address).mapped().pool))
    pool->used -= memory().find(address)->size();
}

} // namespace gridtest::simulator::cuda

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

Result cuMemGetInfo_v2(size_t *free, size_t *total) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  give(free, k_device_memory_bytes - memory().device_bytes_in_use());
  give(total, k_device_memory_bytes);
  return Result::Success;
}

Result cuMemAlloc_v2(DevicePointer *address, size_t size) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice);
  return allocate_now({&call.context()}, {.size = size}, address);
}

Result cuMemAllocPitch_v2(DevicePointer *address, size_t *pitch, size_t width, size_t height,
                          unsigned element_bytes) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice);
  if (pitch == nullptr || (element_bytes != 4 && element_bytes != 8 && element_bytes != 16))
    return Result::InvalidValue;
  size_t size = 0;
  *pitch = llvm::alignTo(width, k_pitch_alignment);
  if (*pitch < width || __builtin_mul_overflow(*pitch, height, &size))
    return Result::OutOfMemory;
  return allocate_now({&call.context()}, {.size = size}, address);
}

Result cuMemAllocManaged(DevicePointer *address, size_t size, unsigned flags) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice);
  return flags == 0 || flags > k_attach_host
             ? Result::InvalidValue
             : allocate_now({&call.context(), Kind::Managed}, {.size = size}, address);
}

Result cuMemFree_v2(DevicePointer address) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice, CallKind::Teardown);
  return release(call, address, {Kind::Device, Kind::Managed});
}

// Unified addressing maps all pinned memory. A loader may not count on that: its kernels can use
// only memory that it asked to have mapped and, since the host must read it too, not
// write-combined.
Result cuMemHostAlloc(void **memory, size_t size, unsigned flags) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice);
  if (flags > (k_host_alloc_portable | k_host_alloc_device_map | k_host_alloc_write_combined))
    return Result::InvalidValue;
  const bool is_mapped = (flags & ~k_host_alloc_portable) == k_host_alloc_device_map;
  const uint64_t devices =
      (flags & k_host_alloc_portable) != 0 ? k_all_devices : uint64_t{1} << call.context().device;
  return allocate_now({&call.context(), Kind::Pinned, flags},
                      {.size = size,
                       .devices = environment().is_host_program ? k_all_devices
                                  : is_mapped                   ? devices
                                                                : 0},
                      memory);
}

Result cuMemAllocHost_v2(void **memory, size_t size) { return cuMemHostAlloc(memory, size, 0); }

Result cuMemFreeHost(void *memory) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice, CallKind::Teardown);
  return release(call, address_of(memory), {Kind::Pinned});
}

Result cuMemHostRegister_v2(void *memory, size_t size, unsigned flags) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice);
  if (memory == nullptr || is_device_address(address_of(memory)) ||
      flags >= 2 * k_register_read_only)
    return Result::InvalidValue;
  return allocate_now({&call.context(), Kind::Registered, flags},
                      {.size = size,
                       .read_only_bytes = (flags & k_register_read_only) != 0 ? size : 0,
                       .host_memory = memory},
                      &memory);
}

Result cuMemHostUnregister(void *memory) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice, CallKind::Teardown);
  if (memory != nullptr && !simulator::memory().find(address_of(memory)))
    return Result::NotRegistered;
  return release(call, address_of(memory), {Kind::Registered});
}

Result cuMemHostGetDevicePointer_v2(DevicePointer *address, void *memory, unsigned flags) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  const std::shared_ptr<Allocation> allocation = simulator::memory().find(address_of(memory));
  if (flags != 0 || !allocation || allocation->request().placement != Placement::Host ||
      !allocation->is_visible_to(call.context().device))
    return Result::InvalidValue;
  return give(address, address_of(memory));
}

Result cuMemHostGetFlags(unsigned *flags, void *memory) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  const std::shared_ptr<Allocation> allocation = simulator::memory().find(address_of(memory));
  const Holding *holding = allocation ? find_holding(allocation->base()) : nullptr;
  return holding != nullptr && holding->kind >= Kind::Pinned
             ? give(flags, holding->flags | k_host_alloc_device_map)
             : Result::InvalidValue;
}

Result cuMemGetAddressRange_v2(DevicePointer *base, size_t *size, DevicePointer address) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  const std::shared_ptr<Allocation> allocation = memory().find(address);
  if (!allocation)
    return Result::NotFound;
  give(base, allocation->base());
  give(size, allocation->size());
  return Result::Success;
}

Result cuPointerGetAttribute(void *value, PointerAttribute attribute, DevicePointer address) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  if (!memory().find(address) ||
      (attribute == PointerAttribute::HostPointer && is_device_address(address)))
    return Result::InvalidValue;
  return read_attribute(value, attribute, address);
}

Result cuPointerGetAttributes(unsigned count, PointerAttribute *attributes, void **values,
                              DevicePointer address) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  if (attributes == nullptr || values == nullptr)
    return Result::InvalidValue;
  for (unsigned index = 0; index < count; ++index)
    GRIDTEST_CUDA_TRY(read_attribute(values[index], attributes[index], address));
  return Result::Success;
}

Result cuMemPrefetchAsync_v2(DevicePointer address, size_t size, Location location, unsigned flags,
                             Stream stream) {
  GRIDTEST_CUDA_CALL(stream);
  return flags != 0 ? Result::InvalidValue : check_hint(address, size, location);
}

Result cuMemAdvise_v2(DevicePointer address, size_t size, int advice, Location location) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  if (advice < 1 || advice > k_last_advice)
    return Result::InvalidValue;
  const bool uses_location = advice == 3 || advice > 4;
  return check_hint(address, size, uses_location ? location : Location{Location::Type::Host, 0});
}

Result cuStreamAttachMemAsync(Stream stream, DevicePointer address, size_t size, unsigned flags) {
  GRIDTEST_CUDA_CALL(stream);
  if (!std::has_single_bit(flags) || flags > k_attach_single)
    return Result::InvalidValue;
  return check_hint(address, std::max<size_t>(size, 1), {Location::Type::Host, 0});
}

} // namespace gridtest::protocol::cuda
