// What AMD's HIP runtime needs of the simulated HSA runtime, asked for here without it.
#include "simulator/hsa/tests/client.h"

#include <algorithm>
#include <dlfcn.h>
#include <hsa/amd_hsa_signal.h>
#include <numeric>

namespace {

constexpr const char *k_hip_calls[] = {"hipMemcpy", "hipMalloc", "hipHostRegister"};
int (*tracer)(uint32_t domain, uint32_t call, void *record) = nullptr;

/// As the HIP runtime begins each of its calls.
void enter_hip(std::string_view name) {
  EXPECT_NE(tracer(3, std::ranges::find(k_hip_calls, name) - k_hip_calls, nullptr), 0);
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage)
#pragma GCC visibility push(default)
extern "C" const char *hipApiName(uint32_t call) { return k_hip_calls[call]; }
extern "C" void hipRegisterTracerCallback(decltype(tracer) function) { tracer = function; }
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)

namespace gridtest::simulator::hsa {
namespace {

// The simulator reads its environment once, at the first call.
[[gnu::constructor]] void become_a_host_program() { setenv("GRIDTEST_SIM_HOST_PROGRAM", "1", 1); }

class HostProgram : public Hsa {
protected:
  void TearDown() override {
    EXPECT_EQ(extension().configure("check", ""), nullptr);
    Hsa::TearDown();
  }

  Packet block_of(const std::string &kernel, uint16_t threads) {
    Packet packet = packet_for(kernel);
    packet.grid_size_x = packet.workgroup_size_x = threads;
    return packet;
  }
};

/// For those that are newer than the headers.
template <typename... Arguments> hsa_status_t call(const char *name, Arguments... arguments) {
  return reinterpret_cast<hsa_status_t (*)(Arguments...)>(dlvsym(RTLD_DEFAULT, name, "ROCR_1"))(
      arguments...);
}

TEST_F(HostProgram, IsToldWhichFunctionIsLacking) {
  EXPECT_EQ(call("hsa_amd_vmem_map"), HSA_STATUS_ERROR);
  extension().take_findings(
      [](void *kind, const protocol::Finding *found) {
        *static_cast<protocol::FindingKind *>(kind) = found->kind;
      },
      words);
  EXPECT_EQ(words[0], static_cast<uint32_t>(protocol::FindingKind::Unsupported));
  EXPECT_EQ(hsa_amd_ipc_memory_detach(words), HSA_STATUS_ERROR);
  EXPECT_FINDING("does not support hsa_amd_ipc_memory_detach");
}

TEST_F(HostProgram, SeesAnAgentThatHipAccepts) {
  std::vector<hsa_isa_t> isas;
  EXPECT_OK(hsa_agent_iterate_isas(gpu, collect<hsa_isa_t>, &isas));
  EXPECT_EQ(isas.size(), 1U);
  hsa_amd_memory_pool_link_info_t link = {};
  EXPECT_OK(hsa_amd_agent_memory_pool_get_info(gpu, pool_of(cpu, k_fine),
                                               HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO, &link));
  EXPECT_TRUE(link.atomic_support_64bit);
  EXPECT_TRUE(info<bool>("recurse.kd", HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK));
}

TEST_F(HostProgram, HasArgumentsPreloadedAndNeedsNoFences) {
  constexpr size_t k_preload_field = 58;
  Packet packet = packet_for("count");
  EXPECT_NE(image[packet.kernel_object - loaded.handle + k_preload_field], 0);
  packet.header = HSA_PACKET_TYPE_KERNEL_DISPATCH;
  EXPECT_EQ(run(packet), k_completed);
  EXPECT_EQ(words[1], 8U);
  packet.kernarg_address = nullptr;
  EXPECT_EQ(run(packet), HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION);
  EXPECT_FINDING("kernel arguments");
}

TEST_F(HostProgram, MayUseAnyAtomicOnAnyHostMemory) {
  uint32_t *coarse = allocate(cpu, k_coarse);
  point_at(coarse);
  EXPECT_EQ(run(packet_for("set_bit")), k_completed);
  EXPECT_EQ(coarse[0], 4U);
}

TEST_F(HostProgram, HasOnlyTheRuntimesKernelsExcused) {
  EXPECT_EQ(extension().configure("check", "race"), nullptr);
  point_at(allocate(gpu, k_coarse));
  EXPECT_EQ(run(block_of("__amd_rocclr_race", 256)), k_completed);
  EXPECT_EQ(findings(), "");
  EXPECT_EQ(run(block_of("race", 128)), k_completed);
  EXPECT_FINDING("Race");
  EXPECT_EQ(run(block_of("race", 256)), HSA_STATUS_ERROR_INVALID_ARGUMENT);

  auto *constants = info<uint32_t *>("k_constants", HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS);
  point_at(constants);
  EXPECT_EQ(run(packet_for("__amd_rocclr_race")), k_completed);
  EXPECT_OK(hsa_memory_copy(words, constants, 4));
  EXPECT_EQ(words[0], 9U);
  handle_page_faults();
  EXPECT_EQ(run(packet_for("race")), k_page_fault);
}

TEST_F(HostProgram, HasNoRaceInALoopAroundACompareExchange) {
  uint32_t *sum = allocate(gpu, k_coarse);
  EXPECT_EQ(extension().configure("check", "race"), nullptr);
  point_at(sum);
  EXPECT_EQ(run(block_of("add_in_a_loop", 256)), k_completed);
  EXPECT_EQ(findings(), "");
  EXPECT_OK(hsa_memory_copy(words, sum, 4));
  EXPECT_EQ(words[0], 512U);
}

TEST_F(HostProgram, HasSignalsThatKernelsChange) {
  hsa_signal_t signal = {};
  EXPECT_OK(hsa_signal_create(41, 0, nullptr, &signal));
  const auto *fields = reinterpret_cast<amd_signal_t *>(signal.handle);
  EXPECT_EQ(fields->kind, AMD_SIGNAL_KIND_USER);
  point_at(fields);
  EXPECT_EQ(run(packet_for("call_host")), k_completed);
  EXPECT_EQ(hsa_signal_load_relaxed(signal), 42);
  hsa_signal_silent_store_relaxed(signal, 7);
  EXPECT_EQ(fields->value, 7);
}

TEST_F(HostProgram, IsNotWokenEarly) {
  const std::jthread later([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(80));
    hsa_signal_store_screlease(done, 0);
  });
  EXPECT_EQ(hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX,
                                      HSA_WAIT_STATE_BLOCKED),
            0);
}

TEST_F(HostProgram, WaitsForAMaskedValueAndTimesThePacket) {
  hsa_amd_barrier_value_packet_t barrier{
      .header = {HSA_PACKET_TYPE_VENDOR_SPECIFIC, HSA_AMD_PACKET_TYPE_BARRIER_VALUE, 0},
      .value = 0x20,
      .mask = 0xf0,
      .cond = HSA_SIGNAL_CONDITION_GTE};
  volatile hsa_signal_value_t *value = nullptr;
  EXPECT_OK(hsa_signal_create(0x11f, 0, nullptr, &barrier.signal));
  EXPECT_OK(hsa_amd_signal_value_pointer(barrier.signal, &value));
  new_queue();
  submit(__builtin_bit_cast(Packet, barrier));
  submit(packet_for("count"));
  EXPECT_EQ(hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, 20'000'000,
                                      HSA_WAIT_STATE_BLOCKED),
            1);
  uint64_t before = 0, after = 0;
  hsa_amd_profiling_dispatch_time_t time = {};
  EXPECT_OK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &before));
  __atomic_store_n(value, 0x20, __ATOMIC_RELEASE);
  EXPECT_EQ(await(), k_completed);
  EXPECT_OK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &after));
  EXPECT_OK(hsa_amd_profiling_get_dispatch_time(gpu, done, &time));
  EXPECT_TRUE(before <= time.start && time.start <= time.end && time.end <= after);
}

TEST_F(HostProgram, CopiesARectangleAndOnAnEngine) {
  uint32_t *device = allocate(gpu, k_coarse);
  std::iota(words, words + 128, 0);
  uint32_t engines = 0;
  EXPECT_OK(call("hsa_amd_memory_copy_engine_status", gpu, cpu, &engines));
  EXPECT_OK(call("hsa_amd_memory_async_copy_on_engine", device, gpu, words, cpu, size_t{512}, 0U,
                 nullptr, done, engines & -engines, false));
  EXPECT_EQ(await(), k_completed);

  // The source has 4 layers of 4 rows of 8 words.
  const hsa_pitched_ptr_t to{words, 4, 8}, from{device, 32, 128};
  const hsa_dim3_t origin{0, 0, 0}, corner{12, 1, 2}, range{4, 2, 2}, too_deep{4, 2, 3};
  const auto copy = [&](const hsa_dim3_t &size) {
    return hsa_amd_memory_async_copy_rect(&to, &origin, &from, &corner, &size, gpu, hsaDeviceToHost,
                                          0, nullptr, done);
  };
  hsa_signal_store_relaxed(done, 1);
  EXPECT_EQ(copy(too_deep), HSA_STATUS_ERROR_INVALID_ARGUMENT);
  EXPECT_OK(copy(range));
  EXPECT_EQ(await(), k_completed);
  EXPECT_EQ(std::vector(words, words + 5), (std::vector<uint32_t>{75, 83, 107, 115, 4}));
}

TEST_F(HostProgram, LocksOverlappingRangesForKernels) {
  uint32_t own[4] = {};
  const auto lock = [&](const char *call, uint32_t *first, size_t bytes) {
    void *mapped = nullptr;
    enter_hip(call);
    EXPECT_OK(
        hsa_amd_memory_lock_to_pool(first, bytes, nullptr, 0, pool_of(cpu, k_fine), 0, &mapped));
    return mapped;
  };
  point_at(lock("hipMemcpy", own, 8));
  lock("hipMemcpy", own, 12);
  EXPECT_OK(hsa_amd_memory_unlock(own));
  EXPECT_EQ(run(packet_for("count")), k_completed);
  EXPECT_EQ(lock("hipHostRegister", own + 2, 8), own + 2);
  point_at(own + 2);
  EXPECT_EQ(run(packet_for("count")), k_completed);
  EXPECT_EQ(std::vector(own, own + 4), (std::vector<uint32_t>{1, 8, 1, 8}));
  EXPECT_OK(hsa_amd_memory_unlock(own + 2));
  handle_page_faults();
  EXPECT_EQ(run(packet_for("count")), k_page_fault);
}

TEST_F(HostProgram, HasItsAllocationsToldFromTheRuntimes) {
  void *runtimes = nullptr, *programs = nullptr;
  EXPECT_EQ(extension().configure("check", "uninit"), nullptr);
  enter_hip("hipMalloc");
  EXPECT_OK(hsa_amd_memory_pool_allocate(pool_of(gpu, k_coarse), 8, 0, &programs));
  EXPECT_OK(hsa_amd_memory_pool_allocate(pool_of(gpu, k_coarse), 2 << 20, 0, &runtimes));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(runtimes) % (2 << 20), 0U) << "as HIP's heap needs";
  point_at(runtimes);
  EXPECT_EQ(run(packet_for("count")), k_completed);
  EXPECT_EQ(findings(), "");
  point_at(programs);
  EXPECT_EQ(run(packet_for("count")), k_completed);
  EXPECT_FINDING("nothing has written offset 0 of a device allocation of 8 bytes made ");
}

} // namespace
} // namespace gridtest::simulator::hsa
