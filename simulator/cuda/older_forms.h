// Functions as CUDA 12 had them, which both the driver and the runtime export.
#pragma once

#include "simulator/cuda/api.h"

namespace gridtest::protocol::cuda::older {

static inline Location location_of(Device device) {
  return {device == -1 ? Location::Type::Host : Location::Type::Device, device};
}

static inline Result prefetch(DevicePointer address, size_t size, Device device, Stream stream) {
  return cuMemPrefetchAsync_v2(address, size, location_of(device), 0, stream);
}

static inline Result advise(DevicePointer address, size_t size, int advice, Device device) {
  return cuMemAdvise_v2(address, size, advice, location_of(device));
}

static inline Result get_capture_info(Stream stream, CaptureStatus *status, uint64_t *id,
                                      Graph *graph, const void ***dependencies, size_t *count) {
  return cuStreamGetCaptureInfo_v3(stream, status, id, graph, dependencies, nullptr, count);
}

} // namespace gridtest::protocol::cuda::older
