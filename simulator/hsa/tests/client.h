// A correct client of the HSA runtime, as a fixture whose every step a test can do wrongly.
#pragma once

#include "gridtest/protocol/simulator.h"

#include <gtest/gtest.h>
#include <hsa/hsa_ext_amd.h>

#include <atomic>
#include <cstring>
#include <fstream>
#include <functional>
#include <iterator>
#include <string>
#include <thread>
#include <vector>

extern "C" const gridtest::protocol::Simulator *gridtest_simulator(uint32_t version);

#define EXPECT_OK(call) EXPECT_EQ(call, HSA_STATUS_SUCCESS)
#define EXPECT_FINDING(part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, findings())

namespace gridtest::simulator::hsa {

using Packet = hsa_kernel_dispatch_packet_t;

inline constexpr uint32_t k_kernarg = 3;
inline constexpr uint32_t k_fine = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
inline constexpr uint32_t k_coarse = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED;

// How a packet ends, besides a status that the queue's callback gets.
inline constexpr int k_completed = 0;
inline constexpr int k_page_fault = -1;
inline constexpr int k_running = -2;

inline const protocol::Simulator &extension() {
  return *gridtest_simulator(protocol::k_simulator_version);
}

template <typename Handle> hsa_status_t collect(Handle handle, void *list) {
  static_cast<std::vector<Handle> *>(list)->push_back(handle);
  return HSA_STATUS_SUCCESS;
}

inline std::vector<hsa_agent_t> agents_of_type(hsa_device_type_t wanted) {
  std::vector<hsa_agent_t> agents;
  EXPECT_OK(hsa_iterate_agents(collect<hsa_agent_t>, &agents));
  std::erase_if(agents, [&](hsa_agent_t agent) {
    hsa_device_type_t type = {};
    EXPECT_OK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
    return type != wanted;
  });
  return agents;
}

inline hsa_amd_memory_pool_t pool_of(hsa_agent_t agent, uint32_t wanted) {
  std::vector<hsa_amd_memory_pool_t> pools;
  EXPECT_OK(hsa_amd_agent_iterate_memory_pools(agent, collect<hsa_amd_memory_pool_t>, &pools));
  for (const hsa_amd_memory_pool_t pool : pools) {
    uint32_t flags = 0;
    EXPECT_OK(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags));
    if (flags == wanted)
      return pool;
  }
  return {};
}

class Hsa : public testing::Test {
protected:
  void SetUp() override {
    // A death test cannot fork a process that has the runtime's threads.
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    std::ifstream file(GRIDTEST_KERNELS, std::ios::binary);
    image.assign(std::istreambuf_iterator<char>(file), {});
    ASSERT_EQ(hsa_init(), HSA_STATUS_SUCCESS);
    cpu = agents_of_type(HSA_DEVICE_TYPE_CPU).at(0);
    gpus = agents_of_type(HSA_DEVICE_TYPE_GPU);
    gpu = gpus.at(0);
    words = allocate(cpu, k_fine);
    arguments = allocate(cpu, k_kernarg);
    point_at(words);
    ASSERT_EQ(load(), HSA_STATUS_SUCCESS);
    EXPECT_OK(hsa_executable_freeze(executable, nullptr));
    EXPECT_OK(hsa_signal_create(1, 0, nullptr, &done));
    findings();
  }

  void TearDown() override { EXPECT_OK(hsa_shut_down()); }

  /// 512 zero bytes that the first GPU may access.
  uint32_t *allocate(hsa_agent_t owner, uint32_t flags) const {
    void *memory = nullptr;
    EXPECT_OK(hsa_amd_memory_pool_allocate(pool_of(owner, flags), 512, 0, &memory));
    EXPECT_OK(hsa_amd_agents_allow_access(1, &gpu, nullptr, memory));
    EXPECT_OK(hsa_amd_memory_fill(memory, 0, 128));
    return static_cast<uint32_t *>(memory);
  }

  void point_at(const void *pointer) const {
    std::memcpy(arguments, static_cast<const void *>(&pointer), sizeof pointer);
  }

  /// Loads `image` into a new executable.
  hsa_status_t load() {
    EXPECT_OK(hsa_code_object_reader_create_from_memory(image.data(), image.size(), &reader));
    EXPECT_OK(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR,
                                        nullptr, &executable));
    return hsa_executable_load_agent_code_object(executable, gpu, reader, nullptr, &loaded);
  }

  hsa_status_t find(const std::string &name, hsa_executable_symbol_t &symbol) const {
    return hsa_executable_get_symbol_by_name(executable, name.c_str(), &gpu, &symbol);
  }

  template <typename T> T info(const std::string &name, hsa_executable_symbol_info_t attribute) {
    hsa_executable_symbol_t symbol = {};
    T value = {};
    EXPECT_OK(find(name, symbol));
    EXPECT_OK(hsa_executable_symbol_get_info(symbol, attribute, static_cast<void *>(&value)));
    return value;
  }

  Packet packet_for(const std::string &kernel) {
    const std::string name = kernel + ".kd";
    return {.header = HSA_PACKET_TYPE_KERNEL_DISPATCH |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE,
            .setup = 1,
            .workgroup_size_x = 1,
            .workgroup_size_y = 1,
            .workgroup_size_z = 1,
            .grid_size_x = 1,
            .grid_size_y = 1,
            .grid_size_z = 1,
            .private_segment_size =
                info<uint32_t>(name, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE),
            .group_segment_size =
                info<uint32_t>(name, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE),
            .kernel_object = info<uint64_t>(name, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT),
            .kernarg_address = arguments,
            .completion_signal = done};
  }

  void new_queue() {
    const auto on_error = [](hsa_status_t status, hsa_queue_t *, void *self) {
      Hsa &test = *static_cast<Hsa *>(self);
      test.in_callback();
      test.ending = status;
    };
    ending = k_running;
    hsa_signal_store_relaxed(done, 1);
    EXPECT_OK(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, on_error, this, UINT32_MAX,
                               UINT32_MAX, &queue));
  }

  void handle_page_faults() {
    const auto on_event = [](const hsa_amd_event_t *event, void *self) {
      static_cast<Hsa *>(self)->fault = event->memory_fault;
      static_cast<Hsa *>(self)->ending = k_page_fault;
      return HSA_STATUS_SUCCESS;
    };
    EXPECT_OK(hsa_amd_register_system_event_handler(on_event, this));
  }

  /// Returns the packet's index.
  hsa_signal_value_t write(const Packet &packet) const {
    const uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    auto *slot = static_cast<uint32_t *>(queue->base_address) + index % queue->size * 16;
    std::memcpy(slot + 1, &packet.workgroup_size_x, sizeof packet - 4);
    __atomic_store_n(slot, packet.header | packet.setup << 16, __ATOMIC_RELEASE);
    return static_cast<hsa_signal_value_t>(index);
  }

  void submit(const Packet &packet) const {
    hsa_signal_store_screlease(queue->doorbell_signal, write(packet));
  }

  int await() const {
    while (ending == k_running)
      if (hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, 100'000,
                                    HSA_WAIT_STATE_BLOCKED) == 0)
        return k_completed;
    EXPECT_EQ(hsa_signal_load_scacquire(done), 1) << "a packet that fails must not complete";
    return ending;
  }

  /// Runs a packet on a new queue.
  int run(const Packet &packet) {
    new_queue();
    submit(packet);
    return await();
  }

  void start_handshake() {
    new_queue();
    submit(packet_for("handshake"));
    while (__atomic_load_n(&words[1], __ATOMIC_ACQUIRE) == 0)
      std::this_thread::yield();
  }

  void end_handshake() const { __atomic_store_n(&words[0], 1, __ATOMIC_RELEASE); }

  static std::string findings() {
    std::string text;
    extension().take_findings(
        [](void *to, const protocol::Finding *found) {
          *static_cast<std::string *>(to) += found->text;
        },
        &text);
    return text;
  }

  std::string image;
  hsa_agent_t cpu = {};
  hsa_agent_t gpu = {};
  std::vector<hsa_agent_t> gpus;
  hsa_code_object_reader_t reader = {};
  hsa_executable_t executable = {};
  hsa_loaded_code_object_t loaded = {};
  hsa_queue_t *queue = nullptr;
  hsa_signal_t done = {};
  uint32_t *words = nullptr;
  uint32_t *arguments = nullptr;
  std::atomic<int> ending = k_running;
  hsa_amd_gpu_memory_fault_info_t fault = {};
  std::function<void()> in_callback = [] {};
};

} // namespace gridtest::simulator::hsa
