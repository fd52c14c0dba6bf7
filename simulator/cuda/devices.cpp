// Initialisation, and what the devices say of themselves.
#include "simulator/cuda/attributes.h"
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

/// No real device is in it.
constexpr unsigned k_pci_domain = 0xffff;

constexpr Processor k_processors[] = {
    {"sm_75", 75, 64 << 10},   {"sm_80", 80, 163 << 10},   {"sm_86", 86, 99 << 10},
    {"sm_87", 87, 163 << 10},  {"sm_89", 89, 99 << 10},    {"sm_90", 90, 227 << 10},
    {"sm_90a", 90, 227 << 10}, {"sm_100", 100, 227 << 10}, {"sm_100a", 100, 227 << 10},
    {"sm_120", 120, 99 << 10}, {"sm_120a", 120, 99 << 10}};

/// True in a child of a process that had initialised the driver.
std::atomic<bool> has_forked = false;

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

std::string bus_id(const ContextState &context) {
  char text[32];
  std::snprintf(text, sizeof text, "%04x:%02x:00.0", k_pci_domain, context.device);
  return text;
}

/// What a program left undone may hold a finding.
void finish_work() {
  Call call("exit", Needs::Initialization);
  if (!call.is_refused())
    call.wait_for_all();
}

Result give_text(char *buffer, int size, const std::string &text) {
  if (buffer == nullptr || size <= 0)
    return Result::InvalidValue;
  std::snprintf(buffer, size, "%s", text.c_str());
  return Result::Success;
}

} // namespace

Driver &driver() {
  static Driver &the_driver = *new Driver;
  return the_driver;
}

bool is_forked() { return has_forked; }

ContextState *primary_context(protocol::cuda::Device device) {
  return static_cast<size_t>(device) < driver().devices ? &driver().contexts[device] : nullptr;
}

} // namespace gridtest::simulator::cuda

namespace gridtest::protocol::cuda {

using namespace simulator;
using namespace simulator::cuda;

extern "C" [[gnu::visibility("default")]] const Simulator *gridtest_simulator(uint32_t version) {
  return extension_table(version, check_processor);
}

Result cuInit(unsigned flags) {
  if (enter_call(__func__))
    return Result::Unknown;
  if (has_forked)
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
    driver().contexts.push_back(
        {.device = device, .ordinal = static_cast<unsigned>(driver().devices++)});
  driver().processor = find_processor(name);
  pthread_atfork(nullptr, nullptr, [] { has_forked = true; });
  if (environment().is_host_program)
    std::atexit(finish_work);
  return Result::Success;
}

Result cuDriverGetVersion(int *version) {
  return enter_call(__func__) ? Result::Unknown : give(version, k_driver_version);
}

Result cuDeviceGetCount(int *count) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  return give(count, driver().devices);
}

Result cuDeviceGet(Device *device, int ordinal) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  return primary_context(ordinal) != nullptr ? give(device, ordinal) : Result::InvalidDevice;
}

Result cuDeviceGetName(char *name, int size, Device device) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  if (primary_context(device) == nullptr)
    return Result::InvalidDevice;
  return give_text(name, size, "Simulated " + std::string(driver().processor->name));
}

Result cuDeviceGetPCIBusId(char *id, int size, Device device) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  if (primary_context(device) == nullptr)
    return Result::InvalidDevice;
  return give_text(id, size, bus_id(*primary_context(device)));
}

Result cuDeviceGetByPCIBusId(Device *device, const char *id) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  for (size_t index = 0; id != nullptr && index < driver().devices; ++index)
    if (strcasecmp(id, bus_id(driver().contexts[index]).c_str()) == 0)
      return give(device, index);
  return id == nullptr ? Result::InvalidValue : Result::InvalidDevice;
}

Result cuDeviceGetUuid_v2(Uuid *uuid, Device device) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  if (primary_context(device) == nullptr)
    return Result::InvalidDevice;
  Uuid made{"gridtest-sim"};
  made.bytes[15] = static_cast<char>(primary_context(device)->device);
  return give(uuid, made);
}

Result cuDeviceTotalMem_v2(size_t *bytes, Device device) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  return primary_context(device) != nullptr ? give(bytes, k_device_memory_bytes)
                                            : Result::InvalidDevice;
}

Result cuDeviceComputeCapability(int *major, int *minor, Device device) {
  GRIDTEST_CUDA_TRY(cuDeviceGetAttribute(major, DeviceAttribute::CapabilityMajor, device));
  return cuDeviceGetAttribute(minor, DeviceAttribute::CapabilityMinor, device);
}

Result cuDeviceCanAccessPeer(int *can, Device device, Device peer) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  return primary_context(device) != nullptr && primary_context(peer) != nullptr
             ? give(can, 0)
             : Result::InvalidDevice;
}

Result cuDeviceGetAttribute(int *value, DeviceAttribute wanted, Device ordinal) {
  GRIDTEST_CUDA_CALL(Needs::Initialization);
  if (primary_context(ordinal) == nullptr)
    return Result::InvalidDevice;
  const Processor &processor = *driver().processor;
  const unsigned device = primary_context(ordinal)->device;
#define GRIDTEST_CUDA_ANSWER(name, number, answer) {(number), (answer)},
  const std::pair<int, int64_t> answers[] = {GRIDTEST_CUDA_ATTRIBUTES(GRIDTEST_CUDA_ANSWER)};
#undef GRIDTEST_CUDA_ANSWER
  const int number = static_cast<int>(wanted);
  for (const auto &[known, answer] : answers)
    if (known == number)
      return give(value, answer);
  return number > 0 && number <= attribute::LAST ? give(value, 0) : Result::InvalidValue;
}

} // namespace gridtest::protocol::cuda
