// Checks and runs one packet, and delivers errors by the routes that AMD's runtime uses.
//
// A packet that fails never completes its signal. Traps and malformed packets reach the queue's
// callback. Page faults reach the system event handlers instead, and with a fault delay a stray
// store lets its kernel complete first.
#include "simulator/amdgcn/dispatch.h"
#include "simulator/core/machine.h"
#include "simulator/hsa/runtime.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utility>

namespace gridtest::simulator::hsa {
namespace {

using Packet = hsa_kernel_dispatch_packet_t;

constexpr uint64_t k_max_scratch_per_wave = 8 << 20;
/// AMD's runtime sizes scratch memory for all the waves that the device can hold, here an MI300X's.
/// Above the limit it allocates for the one dispatch, and frees again.
constexpr uint64_t k_wave_slots = uint64_t{304} * 32;
constexpr uint64_t k_max_kept_scratch = 140 << 20;
constexpr unsigned k_argument_alignment = 16;

constexpr hsa_status_t k_aperture_violation =
    amd_status(HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION);
constexpr hsa_status_t k_illegal_instruction = amd_status(HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION);

struct Rule {
  bool is_kept;
  hsa_status_t status;
  const char *text;
};

hsa_status_t enforce(std::initializer_list<Rule> rules) {
  for (const Rule &rule : rules)
    if (!rule.is_kept)
      return refuse(rule.status, std::string("The packet is refused: ") + rule.text + ".");
  return HSA_STATUS_SUCCESS;
}

hsa_status_t check_format(const Packet &packet) {
  constexpr hsa_status_t k_malformed = HSA_STATUS_ERROR_INVALID_PACKET_FORMAT;
  const auto has_system_scope = [&](unsigned shift) {
    return (packet.header >> shift & 3) == HSA_FENCE_SCOPE_SYSTEM;
  };
  const uint64_t threads =
      uint64_t{packet.workgroup_size_x} * packet.workgroup_size_y * packet.workgroup_size_z;
  return enforce({
      {packet.setup >= 1 && packet.setup <= 3, HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS,
       "setup must hold 1, 2 or 3 dimensions"},
      {packet.reserved0 == 0 && packet.reserved2 == 0 && packet.header >> 13 == 0, k_malformed,
       "reserved fields must be zero"},
      {bears_hip() || (has_system_scope(HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE) &&
                       has_system_scope(HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE)),
       k_malformed, "without fences of system scope, host and kernel may see stale memory"},
      {threads != 0 && threads <= k_max_block_threads, HSA_STATUS_ERROR_INVALID_ARGUMENT,
       "a work-group must have 1 to 1024 work-items"},
      {packet.grid_size_x >= packet.workgroup_size_x &&
           packet.grid_size_y >= packet.workgroup_size_y &&
           packet.grid_size_z >= packet.workgroup_size_z,
       HSA_STATUS_ERROR_INVALID_ARGUMENT,
       "the grid counts work-items, and must be at least one work-group"},
      {(packet.setup > 1 || packet.grid_size_y == 1) &&
           (packet.setup > 2 || packet.grid_size_z == 1),
       HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS, "dimensions that are not used must have size 1"},
      {reinterpret_cast<uintptr_t>(packet.kernarg_address) % k_argument_alignment == 0, k_malformed,
       "kernel arguments must be aligned to 16 bytes"},
      {packet.completion_signal.handle == 0 ||
           runtime().signals.find(packet.completion_signal.handle),
       HSA_STATUS_ERROR_INVALID_SIGNAL, "its completion signal does not exist"},
  });
}

/// The HIP runtime copies, fills and waits with kernels of its own, all named in this way.
bool is_runtimes_own(const amdgcn::Symbol &symbol) {
  return bears_hip() && symbol.name.starts_with("__amd_rocclr_");
}

hsa_status_t check_resources(const Packet &packet, const amdgcn::Symbol &symbol) {
  const amdgcn::KernelDescription &kernel = *symbol.kernel;
  if (!kernel.refusal.empty()) {
    report(protocol::FindingKind::Unsupported,
           "The simulator does not support " + kernel.refusal + ".");
    return k_illegal_instruction;
  }
  return enforce({
      {uint64_t{packet.workgroup_size_x} * packet.workgroup_size_y * packet.workgroup_size_z <=
               kernel.max_threads ||
           is_runtimes_own(symbol),
       HSA_STATUS_ERROR_INVALID_ARGUMENT,
       "the work-group is larger than the kernel's max_flat_workgroup_size"},
      {packet.group_segment_size >= kernel.shared_bytes, HSA_STATUS_ERROR_INVALID_ALLOCATION,
       "the group segment is smaller than the kernel needs"},
      {packet.group_segment_size <= runtime().processor->shared_bytes,
       HSA_STATUS_ERROR_INVALID_ALLOCATION,
       "the group segment is larger than the processor's shared memory"},
      {packet.private_segment_size >= kernel.private_bytes, HSA_STATUS_ERROR_INVALID_ALLOCATION,
       "the private segment is smaller than the kernel needs"},
      {uint64_t{packet.private_segment_size} * kernel.mode.lanes() <= k_max_scratch_per_wave,
       HSA_STATUS_ERROR_OUT_OF_RESOURCES, "a wave may have at most 8 MiB of scratch memory"},
  });
}

Launch launch_of(const Packet &packet, const amdgcn::KernelDescription &kernel) {
  const Dim3 threads{packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z};
  const Dim3 grid{packet.grid_size_x, packet.grid_size_y, packet.grid_size_z};
  return {.blocks = {(grid.x - 1) / threads.x + 1, (grid.y - 1) / threads.y + 1,
                     (grid.z - 1) / threads.z + 1},
          .threads = threads,
          .last_block_threads = {grid.x % threads.x, grid.y % threads.y, grid.z % threads.z},
          .lanes = kernel.mode.lanes(),
          .lockstep = true,
          .shared_banks = runtime().processor->shared_banks,
          .sector_bytes = runtime().processor->cache_line_bytes,
          .shared_bytes = packet.group_segment_size,
          .private_bytes = kernel.has_scratch ? packet.private_segment_size : 0,
          .fixed_private_bytes = kernel.has_scratch ? kernel.private_bytes : 0};
}

/// Empty unless one allocation holds them all.
std::vector<std::byte> copy_arguments(const Packet &packet, uint32_t size) {
  const auto address = reinterpret_cast<uintptr_t>(packet.kernarg_address);
  const std::shared_ptr<Allocation> allocation = memory().find(address);
  if (!allocation || !allocation->contains(address, size))
    return {};
  const std::byte *bytes = allocation->bytes(address - allocation->base(), size);
  return {bytes, bytes + size};
}

void raise_page_fault(Lock &lock, const Agent &agent, const Outcome &outcome) {
  if (std::exchange(runtime().has_faulted, true))
    return;
  const std::shared_ptr<Allocation> hit = memory().find(outcome.address);
  const bool is_read_only =
      hit && outcome.was_write && outcome.address - hit->base() < hit->request().read_only_bytes;
  const hsa_amd_event_t event{
      .event_type = HSA_AMD_GPU_MEMORY_FAULT_EVENT,
      .memory_fault = {{agent.handle},
                       outcome.address,
                       static_cast<uint32_t>(is_read_only
                                                 ? HSA_AMD_MEMORY_FAULT_READ_ONLY
                                                 : HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT)}};
  const auto handlers = runtime().event_handlers;
  bool is_handled = false;
  lock.unlock();
  for (const auto &[handler, context] : handlers)
    is_handled |= handler(&event, context) == HSA_STATUS_SUCCESS;
  lock.lock();
  if (!is_handled)
    crash("a kernel's memory access faulted, and no event handler dealt with it");
}

void raise_page_fault_later(std::shared_ptr<Agent> agent, const Outcome &outcome) {
  std::thread([agent = std::move(agent), outcome] {
    std::this_thread::sleep_for(std::chrono::milliseconds(environment().fault_delay_ms));
    Lock lock(runtime().mutex);
    if (runtime().initializations == 0)
      return;
    const Finding &finding = *outcome.late_finding;
    for (const auto &[handle, queue] : runtime().queues)
      queue->suspended = true;
    machine().findings.add(finding);
    raise_page_fault(lock, *agent, outcome);
  }).detach();
}

/// AMD's runtime writes one from release 6.2 on, but not for gfx11. Ours is empty.
void write_core_file() {
  rlimit limit{};
  if (!runtime().processor->name.starts_with("gfx11") && getrlimit(RLIMIT_CORE, &limit) == 0 &&
      limit.rlim_cur != 0 && std::getenv("HSA_DISABLE_COREDUMP_ON_EXCEPTION") == nullptr)
    close(creat(("gpucore." + std::to_string(getpid())).c_str(), 0600));
}

void wake_host() {
  const Lock lock(runtime().mutex);
  runtime().notify();
}

/// Returns success for a kernel that completed, and `HSA_STATUS_INFO_BREAK` for one that did not
/// but has nothing for the queue's callback.
hsa_status_t dispatch(Lock &lock, Queue &queue, const Packet &packet, const std::byte *slot) {
  if (const hsa_status_t status = check_format(packet); status != HSA_STATUS_SUCCESS)
    return status;
  const auto found = runtime().kernels.find(packet.kernel_object);
  if (found == runtime().kernels.end() || found->second.loaded->agent != queue.agent)
    return refuse(HSA_STATUS_ERROR_INVALID_CODE_OBJECT,
                  "The packet is refused: it names no kernel of a frozen executable on its agent.");
  const std::shared_ptr<Loaded> loaded = found->second.loaded;
  const amdgcn::Symbol &symbol = *found->second.symbol;
  const amdgcn::KernelDescription &kernel = *symbol.kernel;
  if (const hsa_status_t status = check_resources(packet, symbol); status != HSA_STATUS_SUCCESS)
    return status;

  if (packet.private_segment_size * k_wave_slots * kernel.mode.lanes() > k_max_kept_scratch &&
      enter_call("single_use_scratch"))
    return HSA_STATUS_ERROR_OUT_OF_RESOURCES;

  const std::vector<std::byte> arguments = copy_arguments(packet, kernel.argument_bytes);
  if (kernel.preloaded_words != 0 && arguments.empty())
    return enforce({{false, k_aperture_violation, "no allocation holds its kernel arguments"}});
  amdgcn::Dispatch waves(*loaded->program, kernel,
                         {reinterpret_cast<uintptr_t>(slot), queue.header->base(),
                          reinterpret_cast<uintptr_t>(packet.kernarg_address), queue.read_index,
                          packet.private_segment_size, arguments},
                         {.has_all_host_atomics = bears_hip(), .interrupt = wake_host});
  Launch launch = launch_of(packet, kernel);
  launch.kernel = &waves;
  launch.code = loaded->program;
  launch.device = queue.agent->device;
  launch.faults_late = environment().fault_delay_ms != 0;
  launch.cancelled = &queue.inactive;
  launch.is_checked = !is_runtimes_own(symbol);
  launch.is_cooperative = queue.is_cooperative;
  ++loaded->running_kernels;
  lock.unlock();
  const Outcome outcome = run_grid(launch);
  lock.lock();
  --loaded->running_kernels;

  if (outcome.late_finding) {
    raise_page_fault_later(queue.agent, outcome);
    return HSA_STATUS_SUCCESS;
  }
  switch (outcome.ending) {
  case Termination::Completed:
    return enforce({{arguments == copy_arguments(packet, kernel.argument_bytes),
                     HSA_STATUS_ERROR_INVALID_PACKET_FORMAT,
                     "its kernel arguments were changed or freed before it completed"}});
  case Termination::BadAddress:
  case Termination::BadJump: raise_page_fault(lock, *queue.agent, outcome); [[fallthrough]];
  case Termination::Cancelled: return HSA_STATUS_INFO_BREAK;
  case Termination::Trap: write_core_file(); [[fallthrough]];
  case Termination::Deadlock: return HSA_STATUS_ERROR_EXCEPTION;
  case Termination::IllegalInstruction:
  case Termination::Unsupported: return k_illegal_instruction;
  default: return k_aperture_violation;
  }
}

template <typename Condition> hsa_status_t await(Lock &lock, const Queue &queue, Condition is_met) {
  while (!is_met()) {
    if (queue.inactive)
      return HSA_STATUS_INFO_BREAK;
    runtime().wait(lock, k_signal_poll);
  }
  return HSA_STATUS_SUCCESS;
}

hsa_status_t refuse_missing_signal() {
  return refuse(HSA_STATUS_ERROR_INVALID_SIGNAL, "A barrier names a signal that does not exist.");
}

hsa_status_t await_signals(Lock &lock, const Queue &queue, const Packet &packet, bool needs_all) {
  std::vector<std::shared_ptr<Signal>> awaited;
  const auto barrier = std::bit_cast<hsa_barrier_and_packet_t>(packet);
  for (const hsa_signal_t signal : barrier.dep_signal)
    if (signal.handle != 0)
      awaited.push_back(runtime().signals.find(signal.handle));
  if (std::ranges::count(awaited, nullptr) != 0)
    return refuse_missing_signal();
  const auto is_zero = [](const std::shared_ptr<Signal> &signal) { return signal->value() == 0; };
  return await(lock, queue, [&] {
    return needs_all ? std::ranges::all_of(awaited, is_zero)
                     : std::ranges::any_of(awaited, is_zero);
  });
}

hsa_status_t await_value(Lock &lock, const Queue &queue, const Packet &packet) {
  const auto barrier = std::bit_cast<hsa_amd_barrier_value_packet_t>(packet);
  if (barrier.signal.handle == 0)
    return HSA_STATUS_SUCCESS;
  const std::shared_ptr<Signal> signal = runtime().signals.find(barrier.signal.handle);
  if (!signal)
    return refuse_missing_signal();
  if (barrier.cond > HSA_SIGNAL_CONDITION_GTE)
    return refuse(HSA_STATUS_ERROR_INVALID_PACKET_FORMAT, "A barrier's condition is not valid.");
  const auto condition = static_cast<hsa_signal_condition_t>(barrier.cond);
  return await(lock, queue,
               [&] { return holds(signal->value() & barrier.mask, condition, barrier.value); });
}

hsa_status_t run_packet(Lock &lock, Queue &queue, const Packet &packet, const std::byte *slot) {
  const unsigned type = packet.header & 0xff;
  if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH)
    return dispatch(lock, queue, packet, slot);
  if (type == HSA_PACKET_TYPE_BARRIER_AND || type == HSA_PACKET_TYPE_BARRIER_OR)
    return await_signals(lock, queue, packet, type == HSA_PACKET_TYPE_BARRIER_AND);
  if (type == HSA_PACKET_TYPE_VENDOR_SPECIFIC &&
      (packet.setup & 0xff) == HSA_AMD_PACKET_TYPE_BARRIER_VALUE)
    return await_value(lock, queue, packet);
  return refuse(HSA_STATUS_ERROR_INVALID_PACKET_FORMAT,
                "The packet is refused: a GPU takes none of type " + std::to_string(type) + ".");
}

} // namespace

void process_packet(Lock &lock, Queue &queue, std::byte *slot) {
  Packet packet;
  std::memcpy(&packet, slot, sizeof packet);
  const uint64_t start = ticks_now();
  const hsa_status_t status = run_packet(lock, queue, packet, slot);
  if (status == HSA_STATUS_SUCCESS) {
    store<uint32_t>(slot, HSA_PACKET_TYPE_INVALID);
    ++queue.read_index;
    return complete(packet.completion_signal, start);
  }
  queue.suspended = true;
  runtime().notify();
  if (status == HSA_STATUS_INFO_BREAK)
    return;
  if (queue.on_error == nullptr)
    crash("a queue without a callback has failed with status " + std::to_string(status));
  lock.unlock();
  queue.on_error(status, queue.handle(), queue.error_context);
  lock.lock();
}

} // namespace gridtest::simulator::hsa
