// Starting the driver, each thread's device, and what a device says of itself.
#include "simulator/cuda/attributes.h"
#include "simulator/cudart/runtime.h"

#include <mutex>
#include <span>

namespace gridtest::cudart {
namespace {

constexpr unsigned k_map_host = 8;
constexpr int k_most_devices = 64;

/// The runtime holds each device's primary context from its first use until the process ends.
Result primary_context(Device device, Context &context) {
  static std::mutex mutex;
  static Context contexts[k_most_devices];
  if (device < 0 || device >= k_most_devices)
    return Result::InvalidDevice;
  const std::lock_guard lock(mutex);
  if (contexts[device] == nullptr)
    GRIDTEST_CUDA_TRY(cuDevicePrimaryCtxRetain(&contexts[device], device));
  return give(&context, contexts[device]);
}

Result set_device(Device device) {
  Context context = nullptr;
  GRIDTEST_CUDA_TRY(primary_context(device, context));
  return cuCtxSetCurrent(context);
}

Result get_device(Device *device) {
  const Result result = cuCtxGetDevice(device);
  return result == Result::InvalidContext ? give(device, 0) : result;
}

Result count_devices(int *count) {
  GRIDTEST_CUDA_TRY(give(count, 0));
  GRIDTEST_CUDA_TRY(prepare(Needs::Driver));
  return cuDeviceGetCount(count);
}

Result init_device(Device device, unsigned device_flags, unsigned are_flags_valid) {
  Context context = nullptr;
  GRIDTEST_CUDA_TRY(primary_context(device, context));
  return are_flags_valid != 0 ? cuDevicePrimaryCtxSetFlags_v2(device, device_flags)
                              : Result::Success;
}

Result set_flags(unsigned flags) {
  Device device = 0;
  GRIDTEST_CUDA_TRY(get_device(&device));
  return cuDevicePrimaryCtxSetFlags_v2(device, flags);
}

Result get_flags(unsigned *flags) {
  GRIDTEST_CUDA_TRY(cuCtxGetFlags(flags));
  return give(flags, *flags | k_map_host);
}

Result reset() {
  Device device = 0;
  GRIDTEST_CUDA_TRY(get_device(&device));
  GRIDTEST_CUDA_TRY(cuDevicePrimaryCtxReset_v2(device));
  renew_managed_variables();
  return Result::Success;
}

/// All the devices are alike.
Result choose_device(Device *device, const void *properties) {
  return properties == nullptr ? Result::InvalidValue : give(device, 0);
}

Result enable_peer(Device peer, unsigned flags) {
  Context context = nullptr;
  GRIDTEST_CUDA_TRY(primary_context(peer, context));
  return cuCtxEnablePeerAccess(context, flags);
}

Result disable_peer(Device peer) {
  Context context = nullptr;
  GRIDTEST_CUDA_TRY(primary_context(peer, context));
  return cuCtxDisablePeerAccess(context);
}

Result entry_point_of_version(const char *name, void **function, unsigned version,
                              unsigned long long flags, int *status) {
  return cuGetProcAddress_v2(name, function, static_cast<int>(version), flags, status);
}

template <typename Value>
void read_attributes(std::span<Value> values, int attribute, Device device) {
  if (attribute == attribute::NONE)
    return;
  for (int number = 0; Value &value : values)
    if (cuDeviceGetAttribute(&number, DeviceAttribute{attribute++}, device) == Result::Success)
      value = number;
}

template <typename Properties> Result read_identity(Properties *properties, Device device) {
  GRIDTEST_CUDA_TRY(give(properties, Properties{}));
  DeviceIdentity &identity = properties->identity;
  GRIDTEST_CUDA_TRY(cuDeviceGetName(identity.name, sizeof identity.name, device));
  GRIDTEST_CUDA_TRY(cuDeviceGetUuid_v2(&identity.uuid, device));
  return cuDeviceTotalMem_v2(&identity.memory_bytes, device);
}

} // namespace

Result prepare(Needs needs) {
  if (needs == Needs::Nothing)
    return Result::Success;
  static const Result k_started = cuInit(0);
  if (needs == Needs::Driver || k_started != Result::Success)
    return k_started;
  Context context = nullptr;
  GRIDTEST_CUDA_TRY(cuCtxGetCurrent(&context));
  return context != nullptr ? Result::Success : set_device(0);
}

#define GRIDTEST_CUDART_READ(type, name, count, first)                                             \
  read_attributes<type>(properties->name, attribute::first, device);

Result read_properties(DeviceProperties12 *properties, Device device) {
  GRIDTEST_CUDA_TRY(read_identity(properties, device));
  GRIDTEST_CUDART_PROPERTIES(GRIDTEST_CUDART_READ, GRIDTEST_CUDART_READ)
  return Result::Success;
}

Result read_properties(DeviceProperties13 *properties, Device device) {
  GRIDTEST_CUDA_TRY(read_identity(properties, device));
  GRIDTEST_CUDART_PROPERTIES(GRIDTEST_CUDART_READ, GRIDTEST_CUDART_NO_ROW)
  return Result::Success;
}

GRIDTEST_CUDART(cudaChooseDevice, choose_device, Needs::Driver)
GRIDTEST_CUDART(cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer, Needs::Driver)
GRIDTEST_CUDART(cudaDeviceDisablePeerAccess, disable_peer)
GRIDTEST_CUDART(cudaDeviceEnablePeerAccess, enable_peer)
GRIDTEST_CUDART(cudaDeviceGetAttribute, cuDeviceGetAttribute, Needs::Driver)
GRIDTEST_CUDART(cudaDeviceGetByPCIBusId, cuDeviceGetByPCIBusId, Needs::Driver)
GRIDTEST_CUDART(cudaDeviceGetCacheConfig, cuCtxGetCacheConfig)
GRIDTEST_CUDART(cudaDeviceGetLimit, cuCtxGetLimit)
GRIDTEST_CUDART(cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId, Needs::Driver)
GRIDTEST_CUDART(cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange)
GRIDTEST_CUDART(cudaDeviceReset, reset, Needs::Driver)
GRIDTEST_CUDART(cudaDeviceSetCacheConfig, cuCtxSetCacheConfig)
GRIDTEST_CUDART(cudaDeviceSetLimit, cuCtxSetLimit)
GRIDTEST_CUDART(cudaDeviceSynchronize, cuCtxSynchronize)
GRIDTEST_CUDART(cudaDriverGetVersion, cuDriverGetVersion, Needs::Nothing)
GRIDTEST_CUDART(cudaGetDevice, get_device, Needs::Driver)
GRIDTEST_CUDART(cudaGetDeviceCount, count_devices, Needs::Nothing)
GRIDTEST_CUDART(cudaGetDeviceFlags, get_flags)
GRIDTEST_CUDART_TWINS(cudaGetDriverEntryPointByVersion, ptsz, entry_point_of_version)
GRIDTEST_CUDART(cudaInitDevice, init_device, Needs::Driver)
GRIDTEST_CUDART(cudaProfilerStart, cuProfilerStart)
GRIDTEST_CUDART(cudaProfilerStop, cuProfilerStop)
GRIDTEST_CUDART(cudaSetDevice, set_device, Needs::Driver)
GRIDTEST_CUDART(cudaSetDeviceFlags, set_flags, Needs::Driver)
GRIDTEST_CUDART(cudaThreadExit, reset, Needs::Driver)
GRIDTEST_CUDART(cudaThreadSynchronize, cuCtxSynchronize)

} // namespace gridtest::cudart
