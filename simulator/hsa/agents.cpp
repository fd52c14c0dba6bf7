// The agents and their instruction sets.
//
// A CPU and another accelerator are listed before the GPUs, so that a program must choose.
#include "simulator/amdgcn/statement.h"
#include "simulator/hsa/runtime.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

namespace gridtest::simulator::hsa {
namespace {

constexpr uint64_t k_isa_handle = 0x15a, k_generic_isa_handle = 0x15b;

/// Attributes that are newer than the headers, where their names begin with HSA_AMD_AGENT_INFO_.
constexpr unsigned k_memory_avail = 0xa015, k_timestamp_frequency = 0xa016, k_num_sdma_eng = 0xa10a,
                   k_num_xcc = 0xa111, k_memory_properties = 0xa114;

constexpr uint32_t k_compute_units = 8;
constexpr uint64_t k_device_ticks_per_second = 100'000'000;

std::string uuid_of(unsigned device) {
  char text[32];
  std::snprintf(text, sizeof text, "GPU-%02x5117ed00000000", device);
  return text;
}

/// An entry of ROCR_VISIBLE_DEVICES is an index, or the start of exactly one UUID.
std::optional<unsigned> device_named(std::string_view entry, unsigned count) {
  if (const std::optional<int64_t> index = amdgcn::parse_integer(entry))
    return *index >= 0 && *index < count ? std::optional<unsigned>(*index) : std::nullopt;
  std::vector<unsigned> matches;
  for (unsigned device = 0; device < count; ++device)
    if (entry.size() > std::strlen("GPU-") && uuid_of(device).starts_with(entry))
      matches.push_back(device);
  return matches.size() == 1 ? std::optional(matches[0]) : std::nullopt;
}

std::vector<unsigned> visible_devices() {
  const unsigned count = environment().devices;
  const char *list = std::getenv("ROCR_VISIBLE_DEVICES");
  std::vector<unsigned> devices;
  for (unsigned device = 0; list == nullptr && device < count; ++device)
    devices.push_back(device);
  for (const std::string_view entry : amdgcn::split(list != nullptr ? list : "", ',')) {
    const std::optional<unsigned> device = device_named(entry, count);
    if (!device || std::ranges::count(devices, *device) != 0)
      break;
    devices.push_back(*device);
  }
  return devices;
}

template <size_t k_size = 64> hsa_status_t answer_text(void *to, std::string_view text) {
  std::array<char, k_size> padded = {};
  text.copy(padded.data(), k_size - 1);
  return answer(to, padded);
}

std::string isa_name(bool is_generic) {
  const amdgcn::Processor &processor = *runtime().processor;
  return "amdgcn-amd-amdhsa--" + std::string(is_generic ? processor.generic.name : processor.name)
                                     .append(processor.settings);
}

/// The attributes of a GPU that are a `uint32_t`. They are zero for other agents.
std::optional<uint32_t> gpu_number(const Agent &agent, unsigned attribute) {
  const std::pair<unsigned, uint32_t> numbers[] = {
      {HSA_AGENT_INFO_FEATURE, HSA_AGENT_FEATURE_KERNEL_DISPATCH},
      {HSA_AGENT_INFO_WAVEFRONT_SIZE, runtime().processor->native_lanes},
      {HSA_AGENT_INFO_WORKGROUP_MAX_SIZE, k_max_block_threads},
      {HSA_AGENT_INFO_GRID_MAX_SIZE, UINT32_MAX},
      {HSA_AGENT_INFO_FBARRIER_MAX_SIZE, 32},
      {HSA_AGENT_INFO_QUEUES_MAX, k_max_queues},
      {HSA_AGENT_INFO_QUEUE_MIN_SIZE, k_min_queue_size},
      {HSA_AGENT_INFO_QUEUE_MAX_SIZE, k_max_queue_size},
      {HSA_AGENT_INFO_QUEUE_TYPE, HSA_QUEUE_TYPE_MULTI},
      {HSA_AGENT_INFO_NODE, agent.device + 1},
      {HSA_AMD_AGENT_INFO_DRIVER_NODE_ID, agent.device + 1},
      {HSA_AMD_AGENT_INFO_CHIP_ID, 0},
      {HSA_AMD_AGENT_INFO_CACHELINE_SIZE, 64},
      {HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, k_compute_units},
      {HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT, k_compute_units},
      {HSA_AMD_AGENT_INFO_ASIC_REVISION, 0},
      {HSA_AMD_AGENT_INFO_MEMORY_WIDTH, 256},
      {HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY, 1000},
      {k_num_sdma_eng, k_copy_engines},
      {k_num_xcc, 1},
      {HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU, 4},
      {HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU, 32},
      {HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY, k_device_ticks_per_second / 1'000'000},
      {HSA_AMD_AGENT_INFO_BDFID, (agent.device + 1) << 8},
      {HSA_AMD_AGENT_INFO_DOMAIN, 0}};
  for (const auto &[known, number] : numbers)
    if (known == attribute)
      return agent.is_gpu() ? number : 0;
  return std::nullopt;
}

/// A GPU has the extension for images, with every limit at zero. Without the extension, HIP knows
/// no alignment for the rows of pitched memory, and cannot allocate any.
constexpr std::pair<unsigned, unsigned> k_image_limit_words[] = {
    {HSA_EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS, 1},  {HSA_EXT_AGENT_INFO_IMAGE_1DA_MAX_ELEMENTS, 1},
    {HSA_EXT_AGENT_INFO_IMAGE_1DB_MAX_ELEMENTS, 1}, {HSA_EXT_AGENT_INFO_IMAGE_2D_MAX_ELEMENTS, 2},
    {HSA_EXT_AGENT_INFO_IMAGE_2DA_MAX_ELEMENTS, 2}, {HSA_EXT_AGENT_INFO_IMAGE_3D_MAX_ELEMENTS, 3},
    {HSA_EXT_AGENT_INFO_IMAGE_ARRAY_MAX_LAYERS, 1}, {HSA_EXT_AGENT_INFO_MAX_IMAGE_RD_HANDLES, 1},
    {HSA_EXT_AGENT_INFO_MAX_IMAGE_RORW_HANDLES, 1}, {HSA_EXT_AGENT_INFO_MAX_SAMPLER_HANDLERS, 1}};

hsa_status_t describe(const Agent &agent, unsigned attribute, void *value) {
  for (const auto &[known, words] : k_image_limit_words) {
    if (known == attribute) {
      std::memset(value, 0, words * sizeof(uint32_t));
      return HSA_STATUS_SUCCESS;
    }
  }
  if (const std::optional<uint32_t> number = gpu_number(agent, attribute))
    return answer(value, *number);
  const bool is_cpu = agent.type == HSA_DEVICE_TYPE_CPU;
  const std::string name(agent.is_gpu() ? runtime().processor->name : is_cpu ? "CPU" : "DSP");
  constexpr uint16_t k_threads = k_max_block_threads;
  switch (attribute) {
  case HSA_AGENT_INFO_NAME: return answer_text(value, name);
  case HSA_AGENT_INFO_VENDOR_NAME: return answer_text(value, is_cpu ? "CPU" : "AMD");
  case HSA_AMD_AGENT_INFO_PRODUCT_NAME: return answer_text(value, "Simulated " + name);
  case HSA_AMD_AGENT_INFO_UUID:
    return answer_text<21>(value, agent.is_gpu() ? uuid_of(agent.device) : name + "-XX");
  case HSA_AGENT_INFO_DEVICE: return answer(value, agent.type);
  case HSA_AGENT_INFO_PROFILE: return answer(value, is_cpu ? HSA_PROFILE_FULL : HSA_PROFILE_BASE);
  case HSA_AGENT_INFO_MACHINE_MODEL: return answer(value, HSA_MACHINE_MODEL_LARGE);
  case HSA_AGENT_INFO_FAST_F16_OPERATION: return answer(value, agent.is_gpu());
  case HSA_AGENT_INFO_WORKGROUP_MAX_DIM:
    return answer(value, std::array{k_threads, k_threads, k_threads});
  case HSA_AGENT_INFO_GRID_MAX_DIM:
    return answer(value, hsa_dim3_t{INT32_MAX, UINT16_MAX, UINT16_MAX});
  case HSA_AGENT_INFO_CACHE_SIZE: return answer(value, std::array<uint32_t, 4>{});
  case HSA_AGENT_INFO_ISA: return answer(value, hsa_isa_t{agent.is_gpu() ? k_isa_handle : 0});
  case HSA_AGENT_INFO_VERSION_MAJOR:
  case HSA_AGENT_INFO_VERSION_MINOR: return answer<uint16_t>(value, 1);
  case HSA_AGENT_INFO_EXTENSIONS:
    return answer(value, std::array<uint8_t, 128>{
                             static_cast<uint8_t>(agent.is_gpu() << HSA_EXTENSION_IMAGES)});
  case HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES: return answer(value, agent.is_gpu());
  case HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS: return answer(value, false);
  case HSA_AMD_AGENT_INFO_HDP_FLUSH: return answer(value, hsa_amd_hdp_flush_t{});
  case k_memory_properties: return answer(value, std::array<uint8_t, 8>{});
  case k_memory_avail: return answer(value, k_device_memory_bytes - memory().device_bytes_in_use());
  case k_timestamp_frequency: return answer(value, k_device_ticks_per_second);
  default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  }
}

} // namespace

void add_agents() {
  const auto add = [](hsa_device_type_t type, unsigned device) {
    const auto agent = std::make_shared<Agent>(type, device);
    agent->handle = runtime().agents.add(agent);
    add_pools(agent);
  };
  add(HSA_DEVICE_TYPE_CPU, 0);
  add(HSA_DEVICE_TYPE_DSP, 0);
  for (const unsigned device : visible_devices())
    add(HSA_DEVICE_TYPE_GPU, device);
}

} // namespace gridtest::simulator::hsa

using namespace gridtest::simulator::hsa;

hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t, void *), void *data) {
  Call call(__func__);
  if (call.failed() || callback == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  std::vector<uint64_t> handles;
  for (const auto &[handle, agent] : runtime().agents)
    handles.push_back(handle);
  return iterate<hsa_agent_t>(call, handles, [&](auto each) { return callback(each, data); });
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value) {
  const Call call(__func__);
  if (call.failed() || value == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const std::shared_ptr<Agent> found = runtime().agents.find(agent.handle);
  // AMD's own attributes lie outside the enumeration.
  return found ? describe(*found, std::bit_cast<unsigned>(attribute), value)
               : HSA_STATUS_ERROR_INVALID_AGENT;
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*callback)(hsa_isa_t, void *),
                                    void *data) {
  Call call(__func__);
  if (call.failed() || callback == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  const std::shared_ptr<Agent> found = runtime().agents.find(agent.handle);
  if (!found)
    return HSA_STATUS_ERROR_INVALID_AGENT;
  std::vector<uint64_t> isas;
  if (found->is_gpu())
    isas = {k_isa_handle};
  // HIP 6.3 refuses an agent with more. Later releases choose generic code for themselves.
  if (found->is_gpu() && !bears_hip() && !runtime().processor->generic.name.empty())
    isas.push_back(k_generic_isa_handle);
  return iterate<hsa_isa_t>(call, isas, [&](auto each) { return callback(each, data); });
}

// As in AMD's runtime, the length counts a terminating NUL, which is written too.
hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *value) {
  const Call call(__func__);
  if (call.failed() || value == nullptr)
    return call.failed() ? call.status : HSA_STATUS_ERROR_INVALID_ARGUMENT;
  if (isa.handle != k_isa_handle && isa.handle != k_generic_isa_handle)
    return HSA_STATUS_ERROR_INVALID_ISA;
  const std::string name = isa_name(isa.handle == k_generic_isa_handle);
  if (attribute == HSA_ISA_INFO_NAME_LENGTH)
    return answer<uint32_t>(value, name.size() + 1);
  if (attribute != HSA_ISA_INFO_NAME)
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  std::memcpy(value, name.c_str(), name.size() + 1);
  return HSA_STATUS_SUCCESS;
}
