// Each rule that the simulated HSA runtime enforces is broken here, and the breach refused.
#include "simulator/hsa/tests/client.h"

#include <dlfcn.h>
#include <elf.h>

namespace gridtest::simulator::hsa {
namespace {

// The simulator reads its environment once, at the first call.
[[gnu::constructor]] void ask_for_three_gpus() { setenv("GRIDTEST_SIM_DEVICES", "3", 1); }

TEST(HsaLibrary, VersionsItsSymbolsAndNeedsInitialising) {
  EXPECT_NE(dlvsym(RTLD_DEFAULT, "hsa_init", "ROCR_1"), nullptr);
  std::vector<hsa_agent_t> agents;
  EXPECT_EQ(hsa_iterate_agents(collect<hsa_agent_t>, &agents), HSA_STATUS_ERROR_NOT_INITIALIZED);
  EXPECT_EQ(hsa_shut_down(), HSA_STATUS_ERROR_NOT_INITIALIZED);
}

TEST(HsaLibrary, ListsTheProcessorsThatItSimulates) {
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "gfx942, gfx90a, gfx950",
                      extension().configure("processor", "gfx906"));
}

// Agents and code objects.

TEST_F(Hsa, ListsAgentsThatTakeNoKernels) {
  const hsa_agent_t other = agents_of_type(HSA_DEVICE_TYPE_DSP).at(0);
  EXPECT_EQ(hsa_queue_create(other, 64, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &queue),
            HSA_STATUS_ERROR_INVALID_QUEUE_CREATION);
  EXPECT_EQ(hsa_iterate_agents([](hsa_agent_t, void *) { return HSA_STATUS_INFO_BREAK; }, nullptr),
            HSA_STATUS_INFO_BREAK);
  gpu = cpu;
  EXPECT_EQ(load(), HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS);
}

TEST_F(Hsa, FiltersAndRenumbersDevices) {
  const auto visible = [](const char *list) {
    EXPECT_OK(hsa_shut_down());
    setenv("ROCR_VISIBLE_DEVICES", list, 1);
    EXPECT_OK(hsa_init());
    unsetenv("ROCR_VISIBLE_DEVICES");
    std::string nodes;
    for (const hsa_agent_t agent : agents_of_type(HSA_DEVICE_TYPE_GPU)) {
      uint32_t node = 0;
      EXPECT_OK(hsa_agent_get_info(agent, HSA_AGENT_INFO_NODE, &node));
      nodes += std::to_string(node - 1);
    }
    return nodes;
  };
  EXPECT_EQ(visible("2,0"), "20");
  EXPECT_EQ(visible(""), "");
  EXPECT_EQ(visible("1,7,0"), "1");
  EXPECT_EQ(visible("1,1,0"), "1");
  EXPECT_EQ(visible("GPU-02,GPU-0,1"), "2");
}

TEST_F(Hsa, NamesFeaturesOnlyInTheIsa) {
  char name[64] = {};
  std::vector<hsa_isa_t> isas;
  EXPECT_OK(hsa_agent_get_info(gpu, HSA_AGENT_INFO_NAME, name));
  EXPECT_STREQ(name, "gfx942");
  EXPECT_OK(hsa_agent_iterate_isas(gpu, collect<hsa_isa_t>, &isas));
  EXPECT_OK(hsa_isa_get_info_alt(isas.at(0), HSA_ISA_INFO_NAME, name));
  EXPECT_STREQ(name, "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-");
}

TEST_F(Hsa, MatchesProcessorFeaturesAndVersion) {
  const auto load_as = [&](uint32_t flags, char abi_version) {
    std::memcpy(&image[offsetof(Elf64_Ehdr, e_flags)], &flags, sizeof flags);
    image[EI_ABIVERSION] = abi_version;
    return load();
  };
  constexpr char k_v4 = 2, k_v5 = 3, k_v6 = 4;
  EXPECT_OK(load_as(0x54c, k_v5));
  EXPECT_OK(load_as(0xe4c, k_v6));                                          // sramecc+, xnack-
  EXPECT_EQ(load_as(0x74c, k_v5), HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS); // xnack+
  EXPECT_EQ(load_as(0x94c, k_v5), HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS); // sramecc-
  EXPECT_EQ(load_as(0x041, k_v5), HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS); // gfx1100
  EXPECT_EQ(load_as(0x0ff, k_v5), HSA_STATUS_ERROR_INVALID_ISA_NAME);
  EXPECT_EQ(load_as(0x54c, k_v4), HSA_STATUS_ERROR_INVALID_CODE_OBJECT);
  EXPECT_OK(load_as(0x100055f, k_v6)); // gfx9-4-generic
  EXPECT_EQ(load_as(0x100055f, k_v5), HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS);
}

TEST_F(Hsa, RefusesEveryTruncatedImage) {
  for (size_t size = image.size() - 1; size > 0; size /= 2) {
    image.resize(size);
    EXPECT_EQ(load(), HSA_STATUS_ERROR_INVALID_CODE_OBJECT) << size;
  }
}

TEST_F(Hsa, ReadsTheProgramsBufferOnlyWhenItLoads) {
  EXPECT_OK(load());
  image[1] = 'X';
  EXPECT_EQ(hsa_executable_load_agent_code_object(executable, gpus[1], reader, nullptr, nullptr),
            HSA_STATUS_ERROR_INVALID_CODE_OBJECT);
}

TEST_F(Hsa, DoesNotZeroHostMemory) {
  void *memory = nullptr;
  EXPECT_OK(hsa_amd_memory_pool_allocate(pool_of(cpu, k_fine), 4, 0, &memory));
  EXPECT_NE(*static_cast<uint32_t *>(memory), 0U);
}

TEST_F(Hsa, KeepsTheOrderOfLoading) {
  EXPECT_EQ(hsa_code_object_reader_destroy(reader), HSA_STATUS_ERROR_RESOURCE_FREE);
  EXPECT_EQ(hsa_executable_load_agent_code_object(executable, gpu, reader, nullptr, nullptr),
            HSA_STATUS_ERROR_FROZEN_EXECUTABLE);
  EXPECT_OK(load());
  EXPECT_EQ(hsa_code_object_reader_destroy(reader), HSA_STATUS_ERROR_RESOURCE_FREE);
  EXPECT_EQ(packet_for("count").kernel_object, 0U);
  EXPECT_EQ(run(packet_for("count")), HSA_STATUS_ERROR_INVALID_CODE_OBJECT);
}

TEST_F(Hsa, FindsOnlyExportedSymbolsAndOnlyWithTheirAgent) {
  hsa_executable_symbol_t symbol = {};
  EXPECT_OK(find("counter", symbol));
  EXPECT_EQ(find("count", symbol), HSA_STATUS_ERROR_INVALID_SYMBOL_NAME);
  EXPECT_EQ(find("hidden", symbol), HSA_STATUS_ERROR_INVALID_SYMBOL_NAME);
  for (const hsa_agent_t *agent : {&gpus[1], static_cast<hsa_agent_t *>(nullptr)})
    EXPECT_EQ(hsa_executable_get_symbol_by_name(executable, "count.kd", agent, &symbol),
              HSA_STATUS_ERROR_INVALID_SYMBOL_NAME);
}

TEST_F(Hsa, FindsNothingInAStrippedImage) {
  const auto &header = *reinterpret_cast<Elf64_Ehdr *>(image.data());
  auto *sections = reinterpret_cast<Elf64_Shdr *>(&image[header.e_shoff]);
  for (unsigned i = 0; i < header.e_shnum; ++i)
    if (sections[i].sh_type == SHT_SYMTAB)
      sections[i].sh_type = SHT_NULL;
  hsa_executable_symbol_t symbol = {};
  EXPECT_OK(load());
  EXPECT_EQ(find("count.kd", symbol), HSA_STATUS_ERROR_INVALID_SYMBOL_NAME);
}

TEST_F(Hsa, KeepsGlobalsInDeviceMemory) {
  auto *counter = info<uint32_t *>("counter", HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS);
  const uint32_t value = 40;
  EXPECT_OK(hsa_memory_copy(counter, &value, sizeof value));
  EXPECT_EQ(run(packet_for("count")), k_completed);
  EXPECT_EQ(words[1], 41U);
  // A sanitizer would report this fault, or has its shadow memory at the device's addresses.
#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
  EXPECT_DEATH(*static_cast<volatile uint32_t *>(counter) = 0, "");
#endif
}

// Memory.

TEST_F(Hsa, RefusesBadAllocationsAndCopies) {
  void *memory = nullptr;
  uint32_t *device = allocate(gpu, k_coarse);
  const uint32_t flags = 0;
  EXPECT_EQ(hsa_amd_memory_pool_allocate(pool_of(gpu, k_coarse), 0, 0, &memory),
            HSA_STATUS_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(hsa_amd_memory_pool_allocate(pool_of(gpu, 0), 4, 0, &memory),
            HSA_STATUS_ERROR_INVALID_ALLOCATION);
  EXPECT_EQ(hsa_amd_agents_allow_access(1, &gpu, &flags, words), HSA_STATUS_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(hsa_amd_agents_allow_access(1, &gpu, nullptr, words + 1),
            HSA_STATUS_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(hsa_amd_agents_allow_access(1, &cpu, nullptr, device), HSA_STATUS_ERROR_INVALID_AGENT);
  EXPECT_EQ(hsa_memory_copy(device + 1, words, 512), HSA_STATUS_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(hsa_amd_memory_fill(device, 0, 129), HSA_STATUS_ERROR_INVALID_ALLOCATION);
  EXPECT_OK(hsa_amd_memory_pool_free(device));
  EXPECT_EQ(hsa_amd_memory_pool_free(device), HSA_STATUS_ERROR_INVALID_ALLOCATION);
  EXPECT_EQ(hsa_memory_copy(words, device, 4), HSA_STATUS_ERROR_INVALID_ARGUMENT);
}

TEST_F(Hsa, FaultsOnHostMemoryWithoutAccess) {
  void *memory = nullptr;
  EXPECT_OK(hsa_amd_memory_pool_allocate(pool_of(cpu, k_fine), 8, 0, &memory));
  point_at(memory);
  handle_page_faults();
  EXPECT_EQ(run(packet_for("count")), k_page_fault);
  EXPECT_EQ(fault.virtual_address, reinterpret_cast<uintptr_t>(memory));
  EXPECT_EQ(fault.agent.handle, gpu.handle);
}

TEST_F(Hsa, ReplacesTheAccessListEvenOfKernelArguments) {
  handle_page_faults();
  EXPECT_OK(hsa_amd_agents_allow_access(1, &gpus[1], nullptr, arguments));
  EXPECT_EQ(run(packet_for("count")), k_page_fault);
  EXPECT_FINDING("no access");
}

TEST_F(Hsa, FaultsOnAnotherGpusMemory) {
  void *memory = nullptr;
  EXPECT_OK(hsa_amd_memory_pool_allocate(pool_of(gpus[1], k_coarse), 8, 0, &memory));
  point_at(memory);
  handle_page_faults();
  EXPECT_EQ(run(packet_for("count")), k_page_fault);
}

TEST_F(Hsa, RefusesAMailboxInCoarseMemory) {
  point_at(allocate(cpu, k_coarse));
  handle_page_faults();
  EXPECT_EQ(run(packet_for("handshake")), k_page_fault);
  EXPECT_FINDING("not coherent");
}

TEST_F(Hsa, RefusesAnAtomicOrOnHostMemory) {
  EXPECT_EQ(run(packet_for("set_bit")), HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION);
  EXPECT_FINDING("PCIe");
  point_at(allocate(gpu, k_coarse));
  EXPECT_EQ(run(packet_for("set_bit")), k_completed);
}

TEST_F(Hsa, KeepsKernelsFromLockedMemory) {
  uint32_t own[2] = {};
  void *locked = nullptr;
  EXPECT_OK(hsa_amd_memory_lock(own, sizeof own, nullptr, 0, &locked));
  point_at(locked);
  handle_page_faults();
  EXPECT_EQ(run(packet_for("count")), k_page_fault);
}

// Dispatch.

TEST_F(Hsa, MakesNoExceptionForAKernelsName) {
  Packet packet = packet_for("__amd_rocclr_race");
  packet.grid_size_x = packet.workgroup_size_x = 256;
  EXPECT_EQ(run(packet), HSA_STATUS_ERROR_INVALID_ARGUMENT);
}

TEST_F(Hsa, BoundsTheSizeOfAQueue) {
  for (const uint32_t size : {0, 32, 96, 1 << 18})
    EXPECT_EQ(hsa_queue_create(gpu, size, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &queue),
              HSA_STATUS_ERROR_INVALID_ARGUMENT);
}

TEST_F(Hsa, CountsAGridInWorkItems) {
  Packet packet = packet_for("count");
  packet.setup = 2;
  packet.workgroup_size_x = 64;
  packet.workgroup_size_y = 2;
  packet.grid_size_x = 150;
  packet.grid_size_y = 3;
  EXPECT_EQ(run(packet), k_completed);
  EXPECT_EQ(words[0], 450U);
}

TEST_F(Hsa, RefusesMalformedPackets) {
  const std::pair<const char *, void (*)(Packet &)> breaches[] = {
      {"setup must", [](Packet &p) { p.setup = 0; }},
      {"reserved", [](Packet &p) { p.reserved0 = 1; }},
      {"reserved", [](Packet &p) { p.reserved2 = 1; }},
      {"fences", [](Packet &p) { p.header &= ~(3 << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE); }},
      {"fences", [](Packet &p) { p.header &= ~(3 << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE); }},
      {"type 4", [](Packet &p) { p.header = HSA_PACKET_TYPE_AGENT_DISPATCH; }},
      {"1 to 1024", [](Packet &p) { p.workgroup_size_z = 0; }},
      {"1 to 1024", [](Packet &p) { p.grid_size_x = p.workgroup_size_x = 1025; }},
      {"counts work-items", [](Packet &p) { p.workgroup_size_x = 2; }},
      {"not used", [](Packet &p) { p.grid_size_y = 2; }},
      {"aligned",
       [](Packet &p) { p.kernarg_address = static_cast<char *>(p.kernarg_address) + 8; }},
      {"completion signal", [](Packet &p) { p.completion_signal.handle = 1; }},
      {"no kernel", [](Packet &p) { p.kernel_object += 4; }},
      {"max_flat_workgroup_size", [](Packet &p) { p.grid_size_x = p.workgroup_size_x = 65; }},
      {"group segment is smaller", [](Packet &p) { --p.group_segment_size; }},
      {"the processor's shared memory", [](Packet &p) { p.group_segment_size = 65537; }},
      {"private segment is smaller", [](Packet &p) { --p.private_segment_size; }},
      {"8 MiB", [](Packet &p) { p.private_segment_size = (128 << 10) + 4; }}};
  EXPECT_EQ(run(packet_for("narrow")), k_completed);
  for (const auto &[rule, breach] : breaches) {
    Packet packet = packet_for("narrow");
    breach(packet);
    EXPECT_GE(run(packet), HSA_STATUS_ERROR) << rule;
    EXPECT_FINDING(rule);
  }
  EXPECT_EQ(ending, HSA_STATUS_ERROR_OUT_OF_RESOURCES);
}

TEST_F(Hsa, RefusesAKernelOfAnotherAgent) {
  const Packet packet = packet_for("count");
  gpu = gpus[1];
  EXPECT_EQ(run(packet), HSA_STATUS_ERROR_INVALID_CODE_OBJECT);
}

TEST_F(Hsa, NoticesArgumentsThatChangeUnderAKernel) {
  start_handshake();
  arguments[0] += 4;
  end_handshake();
  EXPECT_EQ(await(), HSA_STATUS_ERROR_INVALID_PACKET_FORMAT);
  EXPECT_FINDING("changed or freed");
}

TEST_F(Hsa, SleepsUntilTheDoorbellRingsAndThenRunsAhead) {
  new_queue();
  hsa_signal_store_relaxed(done, 2);
  const hsa_signal_value_t first = write(packet_for("count"));
  write(packet_for("count"));
  // The wait also shows that one without a time limit may return early.
  EXPECT_EQ(hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_LT, 2, UINT64_MAX,
                                      HSA_WAIT_STATE_BLOCKED),
            2);
  hsa_signal_store_screlease(queue->doorbell_signal, first);
  EXPECT_EQ(await(), k_completed);
  EXPECT_EQ(words[0], 2U);
  EXPECT_EQ(hsa_queue_load_read_index_scacquire(queue), 2U);
}

TEST_F(Hsa, WrapsAroundItsRing) {
  new_queue();
  for (int round = 0; round < 130; ++round) {
    hsa_signal_store_relaxed(done, 1);
    submit(packet_for("count"));
    ASSERT_EQ(await(), k_completed);
  }
  EXPECT_EQ(words[0], 130U);
}

TEST_F(Hsa, AbortsOnAMisusedDoorbellOrSignal) {
  new_queue();
  EXPECT_DEATH(hsa_signal_store_relaxed(queue->doorbell_signal, 0), "not reserved");
  hsa_queue_add_write_index_relaxed(queue, 65);
  EXPECT_DEATH(hsa_signal_store_relaxed(queue->doorbell_signal, 64), "not yet read");
  EXPECT_OK(hsa_signal_destroy(done));
  EXPECT_DEATH(hsa_signal_load_relaxed(done), "does not exist");
}

TEST_F(Hsa, HoldsPacketsBehindABarrier) {
  hsa_barrier_and_packet_t barrier{.header = HSA_PACKET_TYPE_BARRIER_AND};
  EXPECT_OK(hsa_signal_create(1, 0, nullptr, &barrier.dep_signal[3]));
  expect_held_behind(__builtin_bit_cast(Packet, barrier));
  hsa_signal_subtract_screlease(barrier.dep_signal[3], 1);
  EXPECT_EQ(await(), k_completed);
}

TEST_F(Hsa, LeavesHiddenArgumentsToTheProgram) {
  Packet packet = packet_for("sizes");
  packet.grid_size_x = 5;
  EXPECT_EQ(run(packet), k_completed);
  EXPECT_EQ(words[0], 0U);
  EXPECT_EQ(words[1], 5U);
}

TEST_F(Hsa, GivesARecursiveKernelOnlyTheStackThatThePacketAsksFor) {
  const auto answer =
      info<uint32_t>("recurse.kd", HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK);
  EXPECT_EQ(answer, 0U) << "only the metadata tells";
  words[0] = 50;
  Packet packet = packet_for("recurse");
  EXPECT_EQ(run(packet), HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION);
  EXPECT_FINDING("Try --stack-size");
  packet.private_segment_size += 16 << 10;
  EXPECT_EQ(run(packet), k_completed);
  EXPECT_EQ(words[1], 50U);
}

TEST_F(Hsa, RefusesRegistersThatAKernelDoesNotDeclare) {
  EXPECT_EQ(run(packet_for("hungry")), k_completed);
  // The descriptor is in the first segment, whose addresses are file offsets. The low six bits of
  // this byte count registers.
  image[packet_for("hungry").kernel_object - loaded.handle + 48] &= ~63;
  EXPECT_OK(load());
  EXPECT_OK(hsa_executable_freeze(executable, nullptr));
  EXPECT_EQ(run(packet_for("hungry")), HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION);
  EXPECT_FINDING("full LTO");
}

// Failure.

TEST_F(Hsa, SuspendsAQueueAfterATrap) {
  new_queue();
  write(packet_for("trap"));
  submit(packet_for("count"));
  EXPECT_EQ(await(), HSA_STATUS_ERROR_EXCEPTION);
  EXPECT_FINDING("kernels.cpp:");
  EXPECT_OK(hsa_queue_destroy(queue));
  EXPECT_EQ(words[0], 0U);
}

TEST_F(Hsa, ReportsInstructionsThatItCannotRun) {
  EXPECT_EQ(run(packet_for("illegal")), HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION);
  EXPECT_FINDING("Illegal instruction");
  EXPECT_EQ(run(packet_for("unsupported")), HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION);
  EXPECT_FINDING("does not support the instruction 's_setvskip s0, s0'");
}

TEST_F(Hsa, RefusesTeardownInACallback) {
  in_callback = [&] {
    EXPECT_EQ(hsa_queue_destroy(queue), HSA_STATUS_ERROR);
    EXPECT_EQ(hsa_shut_down(), HSA_STATUS_ERROR);
  };
  EXPECT_EQ(run(packet_for("trap")), HSA_STATUS_ERROR_EXCEPTION);
  EXPECT_FINDING("in its callback");
}

TEST_F(Hsa, AbortsOnAnErrorThatNobodyHandles) {
  const auto trap_without_callback = [&] {
    EXPECT_OK(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &queue));
    submit(packet_for("trap"));
    await();
  };
  EXPECT_DEATH(trap_without_callback(), "without a callback");
  point_at(nullptr);
  EXPECT_DEATH(run(packet_for("count")), "no event handler");
}

TEST_F(Hsa, DeliversOnlyTheFirstPageFault) {
  point_at(nullptr);
  handle_page_faults();
  EXPECT_EQ(run(packet_for("count")), k_page_fault);
  EXPECT_FINDING("null pointer");
  new_queue();
  submit(packet_for("count"));
  while (findings().empty())
    std::this_thread::yield();
  EXPECT_OK(hsa_queue_destroy(queue));
  EXPECT_EQ(ending, k_running);
}

TEST_F(Hsa, NeverFinishesACopyAfterAPageFault) {
  const auto copy_after_fault = [&] {
    point_at(nullptr);
    handle_page_faults();
    run(packet_for("count"));
    ualarm(50'000, 0);
    hsa_memory_copy(words, words + 1, 4);
  };
  EXPECT_EXIT(copy_after_fault(), testing::KilledBySignal(SIGALRM), "");
}

TEST_F(Hsa, KeepsARunningKernelsExecutable) {
  start_handshake();
  EXPECT_EQ(hsa_executable_destroy(executable), HSA_STATUS_ERROR_RESOURCE_FREE);
  EXPECT_OK(hsa_queue_inactivate(queue));
  EXPECT_OK(hsa_queue_destroy(queue));
  EXPECT_EQ(hsa_signal_load_scacquire(done), 1);
  EXPECT_OK(hsa_executable_destroy(executable));
}

} // namespace
} // namespace gridtest::simulator::hsa
