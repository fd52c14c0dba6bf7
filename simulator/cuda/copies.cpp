// Copies and sets of one to three dimensions.
//
// As "API synchronization behavior" in NVIDIA's reference has it, a copy into device memory from
// pageable or device memory, and a set of device memory, may return unfinished even if it is not
// called asynchronous. A copy into pageable memory is always finished when it returns.
#include "simulator/cuda/driver.h"

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

namespace {

struct Extent {
  uint64_t width, height = 1, depth = 1;

  bool is_empty() const { return width == 0 || height == 0 || depth == 0; }
};

struct Place {
  enum class Kind : uint8_t { Pageable, Pinned, Device };

  uint64_t address;
  bool must_be_known = false; ///< The caller has said that it is a device's pointer.
  uint64_t pitch = 0, slice = 0;
  Kind kind = Kind::Pageable;

  uint64_t row(uint64_t y, uint64_t z) const { return address + y * pitch + z * slice; }
};

Place on_host(const void *memory) { return {reinterpret_cast<uintptr_t>(memory)}; }
Place on_device(DevicePointer address) { return {address, true}; }

/// Finds the kind of memory, and says whether it holds the extent.
bool locate(Place &place, Extent extent) {
  using Wide = unsigned __int128;
  if (extent.height * extent.depth > 1 && (place.pitch < extent.width || place.pitch > k_max_pitch))
    return false;
  const Wide span = Wide{extent.width} + Wide{extent.height - 1} * place.pitch +
                    Wide{extent.depth - 1} * place.slice;
  const std::shared_ptr<Allocation> allocation = memory().find(place.address);
  if (span > k_device_memory_bytes)
    return false;
  if (!allocation)
    return !place.must_be_known && place.address != 0 && !is_device_address(place.address);
  place.kind = allocation->request().placement == Placement::Host ? Place::Kind::Pinned
                                                                  : Place::Kind::Device;
  return allocation->contains(place.address, span);
}

/// False if memory was freed while the work waited.
template <typename Visit> bool each_row(Extent extent, Visit visit) {
  for (uint64_t z = 0; z < extent.depth; ++z)
    for (uint64_t y = 0; y < extent.height; ++y)
      if (!visit(y, z))
        return false;
  return true;
}

Result freed_meanwhile(const char *what) {
  report(FindingKind::Fault,
         std::string("The memory of a ") + what + " was freed before its stream came to it.");
  return Result::IllegalAddress;
}

Result copy_now(const Place &to, const Place &from, Extent extent) {
  const bool is_done = each_row(extent, [&](uint64_t y, uint64_t z) {
    auto *target = reinterpret_cast<void *>(to.row(y, z));
    const auto *source = reinterpret_cast<const void *>(from.row(y, z));
    if (to.kind == Place::Kind::Pageable)
      return from.kind == Place::Kind::Pageable
                 ? std::memmove(target, source, extent.width) != nullptr
                 : memory().read(target, from.row(y, z), extent.width);
    return from.kind == Place::Kind::Pageable
               ? memory().write(to.row(y, z), source, extent.width)
               : memory().copy(to.row(y, z), from.row(y, z), extent.width);
  });
  return is_done ? Result::Success : freed_meanwhile("copy");
}

/// The caller may change pageable memory as soon as the call returns.
Work staged_copy(const Place &to, const Place &from, Extent extent) {
  const auto bytes =
      std::make_shared_for_overwrite<char[]>(extent.width * extent.height * extent.depth);
  const Place stage{on_host(bytes.get()).address, false, extent.width,
                    extent.width * extent.height};
  copy_now(stage, from, extent);
  return [bytes, to, stage, extent] { return copy_now(to, stage, extent); };
}

Result copy(Call &call, Place to, Place from, Extent extent, bool is_async) {
  if (!is_async && !environment().is_host_program)
    GRIDTEST_CUDA_TRY(call.wait_for_kernels());
  if (extent.is_empty())
    return Result::Success;
  if (!locate(to, extent) || !locate(from, extent))
    return Result::InvalidValue;
  const Work work = [=] { return copy_now(to, from, extent); };
  if (call.stream().point.is_capturing())
    return is_async ? call.submit(WorkKind::Copy, work)
                    : spoil(*call.stream().point.capture, Result::CaptureUnsupported);
  if (from.kind == Place::Kind::Pageable && to.kind == Place::Kind::Device) {
    if (!is_async && environment().is_host_program)
      GRIDTEST_CUDA_TRY(call.wait_for_stream());
    return call.submit(WorkKind::Copy, staged_copy(to, from, extent));
  }
  GRIDTEST_CUDA_TRY(call.submit(WorkKind::Copy, work));
  const Place::Kind slowest = std::min(to.kind, from.kind);
  return slowest == Place::Kind::Device || (is_async && slowest == Place::Kind::Pinned)
             ? Result::Success
             : call.wait_for_stream();
}

Result locate_side(const Copy3D::Side &side, const Copy3D &whole, Place &place) {
  if (side.type == MemoryType::Array)
    return gridtest_cuda_unsupported("CUDA arrays");
  if (side.type < MemoryType::Host || side.type > MemoryType::Unified ||
      (whole.height * whole.depth > 1 && side.x + whole.width > side.pitch) ||
      (whole.depth > 1 && side.y + whole.height > side.height))
    return Result::InvalidValue;
  place = {side.type == MemoryType::Host ? on_host(side.host).address : side.device,
           side.type == MemoryType::Device, side.pitch, side.pitch * side.height};
  place.address = place.row(side.y, side.z) + side.x;
  return Result::Success;
}

Result copy(Call &call, const Copy3D *whole, bool is_async) {
  if (whole == nullptr)
    return Result::InvalidValue;
  Place to{}, from{};
  GRIDTEST_CUDA_TRY(locate_side(whole->to, *whole, to));
  GRIDTEST_CUDA_TRY(locate_side(whole->from, *whole, from));
  return copy(call, to, from, {whole->width, whole->height, whole->depth}, is_async);
}

Result copy(Call &call, const Copy2D *flat, bool is_async) {
  if (flat == nullptr)
    return Result::InvalidValue;
  const auto deepen = [](const Copy2D::Side &side) {
    return Copy3D::Side{side.x,      side.y,     0,       0,          side.type, side.host,
                        side.device, side.array, nullptr, side.pitch, 0};
  };
  const Copy3D whole{deepen(flat->from), deepen(flat->to), flat->width, flat->height, 1};
  return copy(call, &whole, is_async);
}

template <typename Value>
Result set(Call &call, DevicePointer address, Value value, size_t count, bool is_async,
           size_t pitch = 0, size_t rows = 1) {
  Place to{address, true, pitch};
  const Extent extent{std::min<size_t>(count, k_device_memory_bytes + 1) * sizeof value, rows};
  if (extent.is_empty())
    return Result::Success;
  if (address % sizeof value != 0 || !locate(to, extent))
    return Result::InvalidValue;
  GRIDTEST_CUDA_TRY(call.submit(WorkKind::Copy, [=] {
    return each_row(extent,
                    [&](uint64_t y, uint64_t) {
                      return memory().fill(to.row(y, 0), value, sizeof value, count);
                    })
               ? Result::Success
               : freed_meanwhile("set");
  }));
  return is_async || to.kind == Place::Kind::Device ? Result::Success : call.wait_for_stream();
}

} // namespace

// Each row defines a function and its asynchronous twin, which also takes a stream.
#define GRIDTEST_CUDA_TRANSFER(name, async_name, action, ...)                                      \
  Result name(__VA_ARGS__) {                                                                       \
    GRIDTEST_CUDA_CALL(Stream{});                                                                  \
    constexpr bool is_async = false;                                                               \
    return action;                                                                                 \
  }                                                                                                \
  Result async_name(__VA_ARGS__, Stream stream) {                                                  \
    GRIDTEST_CUDA_CALL(stream);                                                                    \
    constexpr bool is_async = true;                                                                \
    return action;                                                                                 \
  }

GRIDTEST_CUDA_TRANSFER(cuMemcpy, cuMemcpyAsync, copy(call, {to}, {from}, {size}, is_async),
                       DevicePointer to, DevicePointer from, size_t size)
GRIDTEST_CUDA_TRANSFER(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2,
                       copy(call, on_device(to), on_host(from), {size}, is_async), DevicePointer to,
                       const void *from, size_t size)
GRIDTEST_CUDA_TRANSFER(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2,
                       copy(call, on_host(to), on_device(from), {size}, is_async), void *to,
                       DevicePointer from, size_t size)
GRIDTEST_CUDA_TRANSFER(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2,
                       copy(call, on_device(to), on_device(from), {size}, is_async),
                       DevicePointer to, DevicePointer from, size_t size)
GRIDTEST_CUDA_TRANSFER(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, copy(call, whole, is_async),
                       const Copy2D *whole)
GRIDTEST_CUDA_TRANSFER(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, copy(call, whole, is_async),
                       const Copy3D *whole)
GRIDTEST_CUDA_TRANSFER(cuMemsetD8_v2, cuMemsetD8Async, set(call, to, value, count, is_async),
                       DevicePointer to, unsigned char value, size_t count)
GRIDTEST_CUDA_TRANSFER(cuMemsetD16_v2, cuMemsetD16Async, set(call, to, value, count, is_async),
                       DevicePointer to, unsigned short value, size_t count)
GRIDTEST_CUDA_TRANSFER(cuMemsetD32_v2, cuMemsetD32Async, set(call, to, value, count, is_async),
                       DevicePointer to, unsigned value, size_t count)
GRIDTEST_CUDA_TRANSFER(cuMemsetD2D8_v2, cuMemsetD2D8Async,
                       set(call, to, value, width, is_async, pitch, height), DevicePointer to,
                       size_t pitch, unsigned char value, size_t width, size_t height)
#undef GRIDTEST_CUDA_TRANSFER

} // namespace gridtest::protocol::cuda
