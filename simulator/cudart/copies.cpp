// Copies and sets. Each is written once, and takes a stream only if it is asynchronous.
#include "simulator/cudart/runtime.h"

#include <climits>
#include <initializer_list>

namespace gridtest::cudart {
namespace {

Result transfer(const Copy3D &whole) { return cuMemcpy3D_v2(&whole); }
Result transfer(const Copy3D &whole, Stream stream) { return cuMemcpy3DAsync_v2(&whole, stream); }

Result fill(DevicePointer to, size_t pitch, int value, size_t width, size_t height) {
  return cuMemsetD2D8_v2(to, pitch, value, width, height);
}
Result fill(DevicePointer to, size_t pitch, int value, size_t width, size_t height, Stream stream) {
  return cuMemsetD2D8Async(to, pitch, value, width, height, stream);
}

Copy3D::Side translate(const Copy::Side &side, bool is_on_device) {
  return {.x = side.x,
          .y = side.y,
          .z = side.z,
          .type = side.array != nullptr ? MemoryType::Array
                  : is_on_device        ? MemoryType::Device
                                        : MemoryType::Unified,
          .device = address_of(side.memory.pointer),
          .pitch = side.memory.pitch,
          .height = side.memory.height};
}

Result find_part(const void *symbol, size_t size, size_t offset, Direction direction,
                 Direction usual, void *&part) {
  DevicePointer address = 0;
  size_t whole = 0;
  GRIDTEST_CUDA_TRY(find_variable(symbol, address, whole));
  if (offset > whole || size > whole - offset)
    return Result::InvalidValue;
  part = reinterpret_cast<void *>(address + offset);
  return direction == usual || direction >= Direction::DeviceToDevice ? Result::Success
                                                                      : k_invalid_direction;
}

template <typename... On> struct Transfers {
  static Result copy_box(const Copy &copy, On... stream) {
    using enum Direction;
    const Direction direction = copy.direction;
    if (direction < HostToHost || direction > Inferred)
      return k_invalid_direction;
    return transfer({translate(copy.from, direction == DeviceToHost || direction == DeviceToDevice),
                     translate(copy.to, direction == HostToDevice || direction == DeviceToDevice),
                     copy.extent.width, copy.extent.height, copy.extent.depth},
                    stream...);
  }

  static Result copy_3d(const Copy *copy, On... stream) {
    if (copy == nullptr)
      return Result::InvalidValue;
    for (const Copy::Side &side : {copy->from, copy->to})
      if (side.array == nullptr &&
          (side.memory.pitch < copy->extent.width || side.memory.pitch > INT_MAX))
        return k_invalid_pitch;
    return copy_box(*copy, stream...);
  }

  static Result copy_2d(void *to, size_t to_pitch, void *from, size_t from_pitch, size_t width,
                        size_t height, Direction direction, On... stream) {
    const Copy copy{
        {.memory = {from, from_pitch}}, {.memory = {to, to_pitch}}, {width, height, 1}, direction};
    return copy_3d(&copy, stream...);
  }

  static Result copy_1d(void *to, void *from, size_t size, Direction direction, On... stream) {
    return copy_box({{.memory = {from}}, {.memory = {to}}, {size, 1, 1}, direction}, stream...);
  }

  /// It waits for all the work of both devices, unless it is asynchronous.
  static Result copy_peer(void *to, Device to_device, void *from, Device from_device, size_t size,
                          On... stream) {
    GRIDTEST_CUDA_TRY(cuDeviceGet(&to_device, to_device));
    GRIDTEST_CUDA_TRY(cuDeviceGet(&from_device, from_device));
    if constexpr (sizeof...(On) == 0)
      GRIDTEST_CUDA_TRY(cuCtxSynchronize());
    GRIDTEST_CUDA_TRY(copy_1d(to, from, size, Direction::DeviceToDevice, stream...));
    return sizeof...(On) == 0 ? cuCtxSynchronize() : Result::Success;
  }

  static Result copy_to_symbol(const void *symbol, void *from, size_t size, size_t offset,
                               Direction direction, On... stream) {
    void *to = nullptr;
    GRIDTEST_CUDA_TRY(find_part(symbol, size, offset, direction, Direction::HostToDevice, to));
    return copy_1d(to, from, size, direction, stream...);
  }

  static Result copy_from_symbol(void *to, const void *symbol, size_t size, size_t offset,
                                 Direction direction, On... stream) {
    void *from = nullptr;
    GRIDTEST_CUDA_TRY(find_part(symbol, size, offset, direction, Direction::DeviceToHost, from));
    return copy_1d(to, from, size, direction, stream...);
  }

  static Result set_1d(DevicePointer to, int value, size_t size, On... stream) {
    return fill(to, size, value, size, 1, stream...);
  }

  static Result set_2d(DevicePointer to, size_t pitch, int value, size_t width, size_t height,
                       On... stream) {
    return fill(to, pitch, value, width, height, stream...);
  }

  static Result set_3d(Pitched to, int value, Extent extent, On... stream) {
    for (size_t z = 0; z < extent.depth && extent.width != 0 && extent.height != 0; ++z)
      GRIDTEST_CUDA_TRY(fill(address_of(to.pointer) + z * to.pitch * to.height, to.pitch, value,
                             extent.width, extent.height, stream...));
    return Result::Success;
  }
};

} // namespace

#define GRIDTEST_CUDART_TRANSFER(name, function)                                                   \
  GRIDTEST_CUDART_TWINS(name, ptds, Transfers<>::function)                                         \
  GRIDTEST_CUDART_TWINS(name##Async, ptsz, Transfers<Stream>::function)

GRIDTEST_CUDART_TRANSFER(cudaMemcpy, copy_1d)
GRIDTEST_CUDART_TRANSFER(cudaMemcpy2D, copy_2d)
GRIDTEST_CUDART_TRANSFER(cudaMemcpy3D, copy_3d)
GRIDTEST_CUDART_TRANSFER(cudaMemcpyFromSymbol, copy_from_symbol)
GRIDTEST_CUDART_TRANSFER(cudaMemcpyToSymbol, copy_to_symbol)
GRIDTEST_CUDART_TRANSFER(cudaMemset, set_1d)
GRIDTEST_CUDART_TRANSFER(cudaMemset2D, set_2d)
GRIDTEST_CUDART_TRANSFER(cudaMemset3D, set_3d)
GRIDTEST_CUDART(cudaMemcpyPeer, Transfers<>::copy_peer)
GRIDTEST_CUDART(cudaMemcpyPeerAsync, Transfers<Stream>::copy_peer)

} // namespace gridtest::cudart
