// The HSA back end's second half: one GPU agent's memory, executable and queues.
#include "loader/backends/hsa.h"
#include "loader/support/error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <cstring>
#include <thread>

namespace gridtest::loader {
namespace {

constexpr uint32_t k_argument_bytes = 4096 + 256; ///< The most explicit ones, and the hidden block.
constexpr uint64_t k_max_scratch_per_wave = (uint64_t{8} << 20) - 1024;
constexpr int k_timestamp_frequency = 0xA016; ///< An agent attribute newer than Debian's headers.

uint16_t dimensions(const Grid &grid) {
  uint16_t count = 3;
  while (count > 1 && grid.blocks[count - 1] == 1 && grid.threads[count - 1] == 1)
    --count;
  return count;
}

/// The thread-count and block-count queries read these, not the packet. The rest stay zero.
uint64_t hidden_argument(llvm::StringRef kind, const Launch &launch, const hsa_queue_t *queue) {
  const Grid &grid = launch.grid;
  return llvm::StringSwitch<uint64_t>(kind)
      .Case("hidden_block_count_x", grid.blocks[0])
      .Case("hidden_block_count_y", grid.blocks[1])
      .Case("hidden_block_count_z", grid.blocks[2])
      .Case("hidden_group_size_x", grid.threads[0])
      .Case("hidden_group_size_y", grid.threads[1])
      .Case("hidden_group_size_z", grid.threads[2])
      .Case("hidden_grid_dims", dimensions(grid))
      .Case("hidden_dynamic_lds_size", launch.shared_bytes)
      .Case("hidden_queue_ptr", reinterpret_cast<uint64_t>(queue))
      .Default(0);
}

void on_queue_error(hsa_status_t status, hsa_queue_t *, void *alarm) {
  static_cast<HsaAlarm *>(alarm)->raise(status);
}

class HsaDevice final : public Device {
public:
  HsaDevice(const Hsa &hsa, HsaAlarm &alarm, hsa_agent_t gpu)
      : hsa_(hsa), alarm_(alarm), gpu_(gpu) {}

  ~HsaDevice() override {
    llvm::consumeError(unload());
    for (auto [state, signal] : llvm::zip(queues_, alarm_.signals)) {
      signal = 0;
      if (state.queue)
        hsa_.hsa_queue_destroy(state.queue);
      if (state.done.handle)
        hsa_.hsa_signal_destroy(state.done);
    }
  }

  llvm::Error open(llvm::ArrayRef<hsa_agent_t> cpus) {
    for (hsa_agent_t cpu : cpus)
      GRIDTEST_TRY(find_pools(cpu, false));
    GRIDTEST_TRY(find_pools(gpu_, true));
    if (!argument_pool_)
      return fail("the HSA runtime offers no memory for kernel arguments");
    host_pool_ = host_pool_.value_or(*argument_pool_);

    uint16_t max_threads[3] = {};
    hsa_dim3_t max_grid{};
    GRIDTEST_TRY(hsa_.query(gpu_, HSA_AGENT_INFO_WORKGROUP_MAX_DIM, max_threads));
    GRIDTEST_TRY(hsa_.query(gpu_, HSA_AGENT_INFO_GRID_MAX_DIM, &max_grid));
    GRIDTEST_TRY(hsa_.query(gpu_, HSA_AGENT_INFO_GRID_MAX_SIZE, &max_total_items_));
    GRIDTEST_TRY(hsa_.query(gpu_, HSA_AGENT_INFO_QUEUE_MIN_SIZE, &queue_size_));
    max_threads_ = {max_threads[0], max_threads[1], max_threads[2]};
    max_grid_ = {max_grid.x, max_grid.y, max_grid.z};
    return GRIDTEST_HSA(hsa_system_get_info, HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &ticks_);
  }

  llvm::Error load(const Image &image, const JitRequest &, llvm::StringRef) override {
    image_ = &image;
    GRIDTEST_TRY(GRIDTEST_HSA(hsa_code_object_reader_create_from_memory, image.bytes().data(),
                              image.bytes().size(), &reader_));
    GRIDTEST_TRY(GRIDTEST_HSA(hsa_executable_create_alt, HSA_PROFILE_FULL,
                              HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, nullptr, &executable_));
    hsa_status_t status =
        hsa_.hsa_executable_load_agent_code_object(executable_, gpu_, reader_, nullptr, nullptr);
    if (status != HSA_STATUS_SUCCESS)
      return fail("the runtime cannot load " + image.path() + " (" + hsa_.describe(status) + ")" +
                  (status == HSA_STATUS_ERROR_INVALID_CODE_OBJECT
                       ? "; code object v5 needs ROCm 5.3, v6 needs ROCm 6.3, and a generic target "
                         "a later one"
                       : ""));
    GRIDTEST_TRY(GRIDTEST_HSA(hsa_executable_freeze, executable_, nullptr));
    return open_queue(Queue::Outer);
  }

  llvm::Error unload() override {
    kernels_.clear();
    for (void *block : std::exchange(blocks_, {}))
      GRIDTEST_TRY(GRIDTEST_HSA(hsa_amd_memory_pool_free, block));
    if (executable_.handle)
      GRIDTEST_TRY(GRIDTEST_HSA(hsa_executable_destroy, std::exchange(executable_, {})));
    return reader_.handle ? GRIDTEST_HSA(hsa_code_object_reader_destroy, std::exchange(reader_, {}))
                          : llvm::Error::success();
  }

  llvm::Expected<uint64_t> global_address(const std::string &name) override {
    uint64_t address = 0;
    GRIDTEST_TRY(query_symbol(name, {{HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, &address}}));
    return address;
  }

  std::optional<uint64_t> clock_frequency() override {
    uint64_t hertz = 0;
    if (llvm::errorToBool(hsa_.query(gpu_, k_timestamp_frequency, &hertz)))
      return std::nullopt;
    return hertz;
  }

  llvm::Expected<uint64_t> allocate(uint64_t size) override {
    void *block = nullptr;
    GRIDTEST_TRY(
        allocate_from(device_pool_.value_or(*host_pool_), size, !device_pool_).moveInto(block));
    return reinterpret_cast<uint64_t>(block);
  }

  llvm::Expected<SharedBlock> allocate_shared(uint64_t size) override {
    void *block = nullptr;
    GRIDTEST_TRY(allocate_from(*host_pool_, size, true).moveInto(block));
    return SharedBlock{block, reinterpret_cast<uint64_t>(block)};
  }

  llvm::Error write(uint64_t address, const void *bytes, uint64_t size) override {
    return GRIDTEST_HSA(hsa_memory_copy, reinterpret_cast<void *>(address), bytes, size);
  }

  llvm::Error read(void *bytes, uint64_t address, uint64_t size) override {
    return GRIDTEST_HSA(hsa_memory_copy, bytes, reinterpret_cast<void *>(address), size);
  }

  /// A fill takes whole words of a pool's allocation, which an image's global is not.
  llvm::Error zero(uint64_t address, uint64_t size) override {
    auto *start = reinterpret_cast<void *>(address);
    if (size % 4 == 0 && llvm::is_contained(blocks_, start))
      return GRIDTEST_HSA(hsa_amd_memory_fill, start, 0, size / 4);
    return write(address, std::vector<char>(size).data(), size);
  }

  llvm::Expected<std::string> prepare(const Launch &launch) override {
    GRIDTEST_TRY(look_up(launch.kernel));
    return refusal(kernels_.at(launch.kernel), launch);
  }

  llvm::Error prepare_inner(llvm::ArrayRef<std::string> kernels) override {
    for (const std::string &kernel : kernels)
      GRIDTEST_TRY(look_up(kernel));
    return open_queue(Queue::Inner);
  }

  llvm::Expected<std::string> resource_usage(const std::string &name) override {
    const LoadedKernel &kernel = kernels_.at(name);
    return std::to_string(kernel.metadata->vector_registers) + " vector registers, " +
           std::to_string(kernel.metadata->scalar_registers) + " scalar registers, " +
           std::to_string(kernel.private_bytes) + " bytes of stack" +
           (kernel.metadata->has_dynamic_stack ? " and a dynamic one, " : ", ") +
           std::to_string(kernel.shared_bytes) + " bytes of shared memory, at most " +
           std::to_string(kernel.metadata->max_threads) + " threads a block";
  }

  Outcome submit(Queue queue, const Launch &launch) override {
    const LoadedKernel &kernel = kernels_.at(launch.kernel);
    if (std::string why = queue == Queue::Inner ? refusal(kernel, launch) : ""; !why.empty())
      return {.ending = Ending::Refused, .detail = why};
    const QueueState &state = queues_[static_cast<size_t>(queue)];
    fill_arguments(state, kernel, launch);
    hsa_.hsa_signal_store_screlease(state.done, 1);
    dispatch(state, kernel, launch);
    return {};
  }

  Outcome wait(Queue queue) override {
    // A wait may end early, and an alarm may come between the test and the wait.
    while (alarm_.status == HSA_STATUS_SUCCESS &&
           hsa_.hsa_signal_wait_scacquire(queues_[static_cast<size_t>(queue)].done,
                                          HSA_SIGNAL_CONDITION_LT, 1, ticks_ / 10,
                                          HSA_WAIT_STATE_BLOCKED) >= 1) {
    }
    return alarm_.page_fault().value_or(outcome(alarm_.status));
  }

private:
  struct LoadedKernel {
    const Kernel *metadata = nullptr;
    uint64_t object = 0;
    uint32_t argument_bytes = 0, shared_bytes = 0, private_bytes = 0;
  };

  struct QueueState {
    hsa_queue_t *queue = nullptr;
    hsa_signal_t done{};
    void *arguments = nullptr; ///< Freed with the image.
  };

  llvm::Error open_queue(Queue queue) {
    QueueState &state = queues_[static_cast<size_t>(queue)];
    GRIDTEST_TRY(allocate_from(*argument_pool_, k_argument_bytes, true).moveInto(state.arguments));
    if (state.queue)
      return llvm::Error::success();
    GRIDTEST_TRY(GRIDTEST_HSA(hsa_signal_create, 0, 0, nullptr, &state.done));
    alarm_.signals[static_cast<size_t>(queue)] = state.done.handle;
    return GRIDTEST_HSA(hsa_queue_create, gpu_, queue_size_, HSA_QUEUE_TYPE_MULTI, on_queue_error,
                        &alarm_, UINT32_MAX, UINT32_MAX, &state.queue);
  }

  llvm::Error look_up(const std::string &name) {
    if (kernels_.contains(name))
      return llvm::Error::success();
    LoadedKernel kernel{.metadata = image_->find_kernel(name)};
    if (!kernel.metadata)
      return fail(image_->path() + " has no kernel " + name);
    GRIDTEST_TRY(query_symbol(
        name + ".kd",
        {{HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel.object},
         {HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE, &kernel.argument_bytes},
         {HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE, &kernel.shared_bytes},
         {HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE, &kernel.private_bytes}}));
    if (llvm::any_of(kernel.metadata->arguments, [&](const KernelArgument &one) {
          return uint64_t{one.offset} + one.size > kernel.argument_bytes;
        }))
      return fail("the arguments of " + name + " are malformed");
    kernels_[name] = kernel;
    return llvm::Error::success();
  }

  /// Pools are told apart by what they say of themselves: their order differs between releases.
  llvm::Error find_pools(hsa_agent_t agent, bool on_gpu) {
    std::vector<hsa_amd_memory_pool_t> pools;
    GRIDTEST_TRY(GRIDTEST_HSA(hsa_amd_agent_iterate_memory_pools, agent,
                              Hsa::collect<hsa_amd_memory_pool_t>, &pools));
    for (hsa_amd_memory_pool_t pool : pools) {
      auto query = [&](hsa_amd_memory_pool_info_t attribute, void *value) {
        return GRIDTEST_HSA(hsa_amd_memory_pool_get_info, pool, attribute, value);
      };
      hsa_amd_segment_t segment{};
      GRIDTEST_TRY(query(HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment));
      if (on_gpu && segment == HSA_AMD_SEGMENT_GROUP)
        GRIDTEST_TRY(query(HSA_AMD_MEMORY_POOL_INFO_SIZE, &max_shared_));
      if (segment != HSA_AMD_SEGMENT_GLOBAL)
        continue;
      uint32_t flags = 0;
      bool allowed = false;
      GRIDTEST_TRY(query(HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags));
      GRIDTEST_TRY(query(HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED, &allowed));
      bool for_arguments = flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT;
      auto &use = on_gpu ? device_pool_ : for_arguments ? argument_pool_ : host_pool_;
      // Only fine-grained memory is coherent with the host while a kernel runs.
      uint32_t grain = on_gpu ? HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED
                              : HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
      if (allowed && (flags & grain) && !use)
        use = pool;
    }
    return llvm::Error::success();
  }

  llvm::Expected<void *> allocate_from(hsa_amd_memory_pool_t pool, uint64_t size, bool on_host) {
    void *block = nullptr;
    GRIDTEST_TRY(hsa_.check(hsa_.hsa_amd_memory_pool_allocate(pool, size, 0, &block),
                            "allocating " + llvm::Twine(size) + " bytes for the device"));
    blocks_.push_back(block);
    if (on_host)
      GRIDTEST_TRY(GRIDTEST_HSA(hsa_amd_agents_allow_access, 1, &gpu_, nullptr, block));
    return block;
  }

  llvm::Error
  query_symbol(const std::string &name,
               std::initializer_list<std::pair<hsa_executable_symbol_info_t, void *>> queries) {
    hsa_executable_symbol_t symbol{};
    GRIDTEST_TRY(hsa_.check(
        hsa_.hsa_executable_get_symbol_by_name(executable_, name.c_str(), &gpu_, &symbol),
        "looking up " + name));
    for (auto [attribute, value] : queries)
      GRIDTEST_TRY(GRIDTEST_HSA(hsa_executable_symbol_get_info, symbol, attribute, value));
    return llvm::Error::success();
  }

  /// With recursion or an indirect call, the kernel's own figure leaves out its callees.
  static uint64_t private_bytes(const LoadedKernel &kernel, const Launch &launch) {
    return kernel.private_bytes + (kernel.metadata->has_dynamic_stack ? launch.stack_bytes : 0);
  }

  std::string refusal(const LoadedKernel &kernel, const Launch &launch) const {
    const auto &[blocks, threads] = launch.grid;
    if (std::string why = check_extent("threads", threads, max_threads_); !why.empty())
      return why;
    // Later runtimes give limits in blocks, which are those of gfx12. Earlier processors have only
    // the packet's, which counts threads.
    const llvm::StringRef processor = image_->processor();
    Extent max_blocks = max_grid_;
    if (processor.starts_with("gfx9") || processor.starts_with("gfx10") ||
        processor.starts_with("gfx11"))
      max_blocks.fill(UINT32_MAX);
    for (size_t axis = 0; axis < max_blocks.size(); ++axis)
      max_blocks[axis] = std::min(max_blocks[axis], UINT32_MAX / threads[axis]);
    if (std::string why = check_extent("blocks", blocks, max_blocks); !why.empty())
      return why;
    auto over = [](uint64_t value, const char *what, uint64_t limit, const char *cure) {
      return value <= limit ? ""
                            : std::to_string(value) + what + " are over the limit of " +
                                  std::to_string(limit) + "; " + cure;
    };
    for (const std::string &why :
         {over(launch.grid.threads_per_block(), " threads in a block", kernel.metadata->max_threads,
               "use fewer threads"),
          over(kernel.argument_bytes, " bytes of arguments", k_argument_bytes, "pass a pointer"),
          over(launch.grid.thread_count(), " threads", max_total_items_, "use fewer blocks"),
          over(uint64_t{kernel.shared_bytes} + launch.shared_bytes, " bytes of shared memory",
               max_shared_, "use less"),
          over(private_bytes(kernel, launch), " bytes of stack",
               k_max_scratch_per_wave / image_->lanes(), "lower --stack-size")})
      if (!why.empty())
        return why;
    return {};
  }

  static void fill_arguments(const QueueState &state, const LoadedKernel &kernel,
                             const Launch &launch) {
    auto *bytes = static_cast<char *>(state.arguments);
    std::memset(bytes, 0, kernel.argument_bytes);
    size_t next = 0;
    for (const KernelArgument &argument : kernel.metadata->arguments) {
      if (argument.kind.starts_with("hidden_"))
        bytes_of(hidden_argument(argument.kind, launch, state.queue))
            .copy(bytes + argument.offset, argument.size);
      else if (next < launch.arguments.size())
        launch.arguments[next++].copy(bytes + argument.offset, argument.size);
    }
  }

  void dispatch(const QueueState &state, const LoadedKernel &kernel, const Launch &launch) const {
    hsa_queue_t *const queue = state.queue;
    const auto &[blocks, threads] = launch.grid;
    hsa_kernel_dispatch_packet_t packet{};
    packet.workgroup_size_x = threads[0];
    packet.workgroup_size_y = threads[1];
    packet.workgroup_size_z = threads[2];
    packet.grid_size_x = blocks[0] * threads[0];
    packet.grid_size_y = blocks[1] * threads[1];
    packet.grid_size_z = blocks[2] * threads[2];
    packet.private_segment_size = private_bytes(kernel, launch);
    packet.group_segment_size = kernel.shared_bytes + launch.shared_bytes;
    packet.kernel_object = kernel.object;
    packet.kernarg_address = state.arguments;
    packet.completion_signal = state.done;
    uint32_t header = HSA_PACKET_TYPE_KERNEL_DISPATCH << HSA_PACKET_HEADER_TYPE |
                      1 << HSA_PACKET_HEADER_BARRIER |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE |
                      dimensions(launch.grid) << 16;

    uint64_t index = hsa_.hsa_queue_add_write_index_relaxed(queue, 1);
    while (index - hsa_.hsa_queue_load_read_index_scacquire(queue) >= queue->size)
      std::this_thread::sleep_for(std::chrono::microseconds(10));
    // The device may take the packet as soon as its header is valid, so that word goes last.
    auto *slot = static_cast<uint32_t *>(queue->base_address) + index % queue->size * 16;
    std::memcpy(slot + 1, reinterpret_cast<char *>(&packet) + 4, sizeof packet - 4);
    __atomic_store_n(slot, header, __ATOMIC_RELEASE);
    hsa_.hsa_signal_store_screlease(queue->doorbell_signal, index);
  }

  Outcome outcome(hsa_status_t status) const {
    auto ended = [&](Ending ending, const std::string &phrase) {
      return Outcome{.ending = ending, .detail = phrase + " (" + hsa_.describe(status) + ")"};
    };
    switch (static_cast<int>(status)) {
    case HSA_STATUS_SUCCESS: return {};
    case HSA_STATUS_ERROR_EXCEPTION: return ended(Ending::Trapped, "trapped");
    case HSA_STATUS_ERROR_MEMORY_FAULT:
    case HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION:
      return ended(Ending::Faulted, "faulted on an illegal address");
    case HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION:
      return ended(Ending::Faulted, "reached an illegal instruction");
    case HSA_STATUS_ERROR_OUT_OF_RESOURCES:
      return ended(Ending::Broken, "the device has no room for the stacks; lower --stack-size");
    default: return ended(Ending::Broken, "the launch failed");
    }
  }

  const Hsa &hsa_;
  HsaAlarm &alarm_;
  hsa_agent_t gpu_;
  std::optional<hsa_amd_memory_pool_t> argument_pool_, host_pool_, device_pool_;
  Extent max_threads_{}, max_grid_{};
  uint32_t max_total_items_ = 0;
  size_t max_shared_ = size_t{64} << 10;
  uint64_t ticks_ = 0; ///< In a second.
  uint32_t queue_size_ = 0;
  QueueState queues_[2];

  const Image *image_ = nullptr;
  hsa_code_object_reader_t reader_{};
  hsa_executable_t executable_{};
  std::vector<void *> blocks_;
  llvm::StringMap<LoadedKernel> kernels_;
};

} // namespace

llvm::Expected<std::unique_ptr<Device>> open_hsa_device(const Hsa &hsa, HsaAlarm &alarm,
                                                        hsa_agent_t gpu,
                                                        llvm::ArrayRef<hsa_agent_t> cpus) {
  auto device = std::make_unique<HsaDevice>(hsa, alarm, gpu);
  GRIDTEST_TRY(device->open(cpus));
  return device;
}

} // namespace gridtest::loader
