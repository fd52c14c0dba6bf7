// Initialisation, devices, contexts and errors.
#include "simulator/cuda/driver.h"
#include "simulator/extension/extension.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <utility>

namespace gridtest::simulator::cuda {
namespace {

constexpr int k_driver_version = 13000;
constexpr size_t k_max_stack_bytes = size_t{512} << 10;

constexpr Processor k_processors[] = {{"sm_75", 75, 64 << 10},  {"sm_80", 80, 163 << 10},
                                      {"sm_86", 86, 99 << 10},  {"sm_87", 87, 163 << 10},
                                      {"sm_89", 89, 99 << 10},  {"sm_90", 90, 227 << 10},
                                      {"sm_90a", 90, 227 << 10}};

thread_local ContextState *current_context = nullptr;

/// True in a child of a process that had initialised the driver.
std::atomic<bool> is_forked = false;

const Processor *find_processor(std::string_view name) {
  const auto *found = std::ranges::find(k_processors, name, &Processor::name);
  return found == std::end(k_processors) ? nullptr : found;
}

std::string check_processor(std::string_view name) {
  if (find_processor(name) != nullptr)
    return "";
  std::string text = std::string(name) + " is not simulated; build for one of";
  for (const Processor &processor : k_processors)
    text.append(&processor == k_processors ? " " : ", ").append(processor.name);
  return text;
}

/// An entry that is no device's number ends the list. A repeated one spoils it.
std::optional<std::vector<unsigned>> visible_devices() {
  std::vector<unsigned> devices;
  const char *list = std::getenv("CUDA_VISIBLE_DEVICES");
  for (unsigned device = 0; list == nullptr && device < environment().devices; ++device)
    devices.push_back(device);
  for (std::string_view rest = list != nullptr ? list : ""; !rest.empty();) {
    const std::string_view entry = rest.substr(0, rest.find(','));
    unsigned device = 0;
    const auto [end, error] = std::from_chars(entry.begin(), entry.end(), device);
    if (error != std::errc() || end != entry.end() || device >= environment().devices)
      break;
    if (std::ranges::count(devices, device) != 0)
      return std::nullopt;
    devices.push_back(device);
    rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
  }
  return devices;
}

ContextState *context_of(protocol::cuda::Device device) {
  return static_cast<size_t>(device) < driver().contexts.size() ? &driver().contexts[device]
                                                                : nullptr;
}

Result give_text(char *buffer, int size, const std::string &text) {
  if (buffer == nullptr || size <= 0)
    return Result::InvalidValue;
  std::snprintf(buffer, size, "%s", text.c_str());
  return Result::Success;
}

struct ErrorText {
  Result result;
  const char *text;
};

constexpr ErrorText k_error_names[] = {
#define GRIDTEST_CUDA_ERROR_NAME(name, vendor_name, value) {Result::name, #vendor_name},
    GRIDTEST_CUDA_RESULTS(GRIDTEST_CUDA_ERROR_NAME)
#undef GRIDTEST_CUDA_ERROR_NAME
};

constexpr ErrorText k_error_texts[] = {
    {Result::Success, "no error"},
    {Result::InvalidValue, "an argument is invalid"},
    {Result::OutOfMemory, "out of memory"},
    {Result::NotInitialized, "the driver is not initialised"},
    {Result::NoDevice, "no device is visible"},
    {Result::InvalidContext, "the thread has no context"},
    {Result::InvalidPtx, "the PTX is invalid"},
    {Result::IllegalAddress, "a kernel made an illegal memory access"},
    {Result::LaunchOutOfResources, "the launch asks for too many resources"},
    {Result::HardwareStackError, "a kernel overflowed its stack"},
    {Result::IllegalInstruction, "a kernel executed an illegal instruction"},
    {Result::MisalignedAddress, "a kernel made a misaligned memory access"},
    {Result::InvalidPc, "a kernel jumped to an invalid address"},
    {Result::LaunchFailed, "a kernel failed"},
    {Result::Unknown, "unknown error"}};

} // namespace

Driver &driver() {
  static Driver &the_driver = *new Driver;
  return the_driver;
}

Call::Call(const char *name, Needs needs, CallKind kind) {
  if (enter_call(name, kind)) {
    refusal_ = Result::Unknown;
    return;
  }
  if (!is_forked)
    lock_ = Lock(driver().mutex);
  context_ = current_context;
  if (is_forked || driver().processor == nullptr)
    refusal_ = Result::NotInitialized;
  else if (needs != Needs::Initialization && (context_ == nullptr || context_->references == 0))
    refusal_ = Result::InvalidContext;
  else if (needs == Needs::IdleDevice)
    driver().queue.wait_for_all(lock_);
  if (!is_refused() && needs != Needs::Initialization)
    refusal_ = driver().queue.error();
}

void Call::flush_copies() {
  for (Work &copy : std::exchange(context_->unfinished_copies, {}))
    context_->null_stream.last = driver().queue.add(WorkQueue::k_null_lane, std::move(copy));
}

Result Call::synchronize() {
  driver().queue.wait_for_all(lock_); // So a stream that does not wait for copies is before them.
  flush_copies();
  driver().queue.wait_for_all(lock_);
  return driver().queue.error();
}

} // namespace gridtest::simulator::cuda

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

extern "C" [[gnu::visibility("default")]] const Simulator *gridtest_simulator(uint32_t version) {
  return extension_table(version, check_processor);
}

// The names without `_v2` have 32-bit sizes and pointers, and work with no context of today.
#define GRIDTEST_CUDA_OLD(name)                                                                    \
  extern "C" [[gnu::visibility("default")]] Result name() { return Result::InvalidContext; }
GRIDTEST_CUDA_OLD(cuMemAlloc)
GRIDTEST_CUDA_OLD(cuLinkCreate)
GRIDTEST_CUDA_OLD(cuLinkAddData)
GRIDTEST_CUDA_OLD(cuMemFree)
GRIDTEST_CUDA_OLD(cuMemAllocHost)
GRIDTEST_CUDA_OLD(cuMemHostGetDevicePointer)
GRIDTEST_CUDA_OLD(cuMemcpyHtoD)
GRIDTEST_CUDA_OLD(cuMemcpyDtoH)
GRIDTEST_CUDA_OLD(cuMemsetD8)
GRIDTEST_CUDA_OLD(cuModuleGetGlobal)
GRIDTEST_CUDA_OLD(cuStreamDestroy)
GRIDTEST_CUDA_OLD(cuCtxDestroy)
GRIDTEST_CUDA_OLD(cuDevicePrimaryCtxRelease)
#undef GRIDTEST_CUDA_OLD

Result cuInit(unsigned flags) {
  if (enter_call(__func__))
    return Result::Unknown;
  if (is_forked)
    return Result::NotInitialized;
  const std::string name = configured_processor().empty() ? "sm_75" : configured_processor();
  const std::string error =
      environment().error.empty() ? check_processor(name) : environment().error;
  if (!error.empty())
    report(FindingKind::Unsupported, error);
  if (flags != 0 || !error.empty())
    return Result::InvalidValue;
  const Lock lock(driver().mutex);
  if (driver().processor != nullptr)
    return Result::Success;
  const std::optional<std::vector<unsigned>> devices = visible_devices();
  if (!devices || devices->empty())
    return devices ? Result::NoDevice : Result::InvalidDevice;
  for (const unsigned device : *devices)
    driver().contexts.emplace_back().device = device;
  driver().processor = find_processor(name);
  pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
  return Result::Success;
}

Result cuDriverGetVersion(int *version) {
  return enter_call(__func__) ? Result::Unknown : give(version, k_driver_version);
}

Result cuGetErrorName(Result error, const char **name) {
  const auto *found = std::ranges::find(k_error_names, error, &ErrorText::result);
  const bool is_known = found != std::end(k_error_names);
  const Result given = give(name, is_known ? found->text : nullptr);
  return is_known ? given : Result::InvalidValue;
}

Result cuGetErrorString(Result error, const char **text) {
  const auto *found = std::ranges::find(k_error_texts, error, &ErrorText::result);
  return found != std::end(k_error_texts) ? give(text, found->text) : cuGetErrorName(error, text);
}

Result cuDeviceGetCount(int *count) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  return give(count, driver().contexts.size());
}

Result cuDeviceGet(Device *device, int ordinal) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  return context_of(ordinal) != nullptr ? give(device, ordinal) : Result::InvalidDevice;
}

Result cuDeviceGetName(char *name, int size, Device device) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  if (context_of(device) == nullptr)
    return Result::InvalidDevice;
  return give_text(name, size, "Simulated " + std::string(driver().processor->name));
}

Result cuDeviceGetPCIBusId(char *id, int size, Device device) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  if (context_of(device) == nullptr)
    return Result::InvalidDevice;
  // No real device is in this domain.
  char text[32];
  std::snprintf(text, sizeof text, "ffff:%02x:00.0", context_of(device)->device);
  return give_text(id, size, text);
}

Result cuDeviceGetAttribute(int *value, DeviceAttribute attribute, Device device) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  if (context_of(device) == nullptr)
    return Result::InvalidDevice;
  using enum DeviceAttribute;
  const Processor &processor = *driver().processor;
  const std::pair<DeviceAttribute, unsigned> values[] = {
      {MaxThreadsPerBlock, k_max_threads_per_block},
      {MaxBlockX, k_max_block.x},
      {MaxBlockY, k_max_block.y},
      {MaxBlockZ, k_max_block.z},
      {MaxGridX, k_max_grid.x},
      {MaxGridY, k_max_grid.y},
      {MaxGridZ, k_max_grid.z},
      {MaxSharedPerBlock, k_default_shared_limit},
      {MaxSharedPerBlockOptIn, processor.max_shared_bytes},
      {WarpSize, ptx::k_lanes},
      {Multiprocessors, ptx::k_multiprocessors},
      {MaxThreadsPerMultiprocessor, ptx::k_threads_per_multiprocessor},
      {KernelTimeout, 0},
      {CanMapHostMemory, 1},
      {UnifiedAddressing, 1},
      {HostNativeAtomics, 0},
      {CapabilityMajor, processor.capability / 10},
      {CapabilityMinor, processor.capability % 10}};
  for (const auto &[known, answer] : values)
    if (known == attribute)
      return give(value, answer);
  return Result::InvalidValue;
}

Result cuDevicePrimaryCtxRetain(Context *context, Device device) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  ContextState *state = context_of(device);
  if (state == nullptr || context == nullptr)
    return state == nullptr ? Result::InvalidDevice : Result::InvalidValue;
  if (driver().queue.error() != Result::Success)
    return driver().queue.error();
  ++state->references;
  return give(context, reinterpret_cast<Context>(state));
}

Result cuDevicePrimaryCtxRelease_v2(Device device) {
  GRIDTEST_CUDA_CALL(Needs::Initialization, CallKind::Teardown);
  ContextState *state = context_of(device);
  if (state == nullptr)
    return Result::InvalidDevice;
  driver().queue.wait_for_all(call.lock());
  if (state->references == 0)
    return Result::InvalidContext;
  if (--state->references != 0)
    return Result::Success;
  for (const uint64_t address : state->allocations)
    memory().release(address);
  for (const LoadedModule &module : state->modules)
    module.program->unload();
  *state = {.device = state->device};
  return Result::Success;
}

Result cuCtxSetCurrent(Context context) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  auto *state = reinterpret_cast<ContextState *>(context);
  if (state != nullptr && std::ranges::none_of(driver().contexts, [&](const ContextState &known) {
        return &known == state && known.references != 0;
      }))
    return Result::InvalidContext;
  current_context = state;
  return Result::Success;
}

Result cuCtxSynchronize() {
  GRIDTEST_CUDA_CALL(Needs::Context);
  return call.synchronize();
}

Result cuCtxSetLimit(Limit limit, size_t value) {
  GRIDTEST_CUDA_CALL(Needs::IdleDevice);
  if (limit == Limit::HeapSize && value <= k_device_memory_bytes)
    call.context().heap_bytes = value;
  if (limit == Limit::HeapSize)
    return value <= k_device_memory_bytes ? Result::Success : Result::OutOfMemory;
  if (limit != Limit::StackSize)
    return Result::UnsupportedLimit;
  if (value > k_max_stack_bytes)
    return Result::InvalidValue;
  // Every thread that could be resident gets a stack, whatever the grid.
  if (value * ptx::k_multiprocessors * ptx::k_threads_per_multiprocessor >
      k_device_memory_bytes - memory().device_bytes_in_use())
    return Result::OutOfMemory;
  call.context().stack_bytes = (value + 15) / 16 * 16;
  return Result::Success;
}

Result cuCtxGetLimit(size_t *value, Limit limit) {
  GRIDTEST_CUDA_CALL(Needs::Context);
  if (limit == Limit::HeapSize)
    return give(value, call.context().heap_bytes);
  return limit == Limit::StackSize ? give(value, call.context().stack_bytes)
                                   : Result::UnsupportedLimit;
}

} // namespace gridtest::protocol::cuda
