// The state of the simulated HSA runtime, and the way into it that every entry point takes.
//
// One mutex guards all of it, and one condition variable tells of every change to a signal or a
// queue. The mutex is never held while a kernel or one of the program's callbacks runs.
#pragma once

#include "simulator/amdgcn/program.h"
#include "simulator/core/driver_support.h"

#pragma GCC visibility push(default)
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa_ext_amd.h>
#pragma GCC visibility pop

#include <condition_variable>
#include <cstring>
#include <functional>
#include <list>
#include <map>
#include <thread>

namespace gridtest::simulator::hsa {

inline constexpr uint32_t k_max_block_threads = 1024;
inline constexpr uint32_t k_min_queue_size = 64;
inline constexpr uint32_t k_max_queue_size = 128 << 10;
inline constexpr uint32_t k_max_queues = 128;
inline constexpr uint32_t k_copy_engines = 2;
/// A store through the pointer to a signal's value tells nobody, so a wait looks this often.
inline constexpr std::chrono::nanoseconds k_signal_poll = std::chrono::milliseconds(5);
inline constexpr uint64_t k_ticks_per_second = 1'000'000'000;

/// AMD's own codes are not members of the enumeration.
constexpr hsa_status_t amd_status(unsigned code) { return static_cast<hsa_status_t>(code); }

inline uint64_t address_of(const void *pointer) { return reinterpret_cast<uintptr_t>(pointer); }

/// The system's timestamp.
inline uint64_t ticks_now() {
  static_assert(k_ticks_per_second == std::nano::den);
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

using Lock = std::unique_lock<std::mutex>;

/// Objects by their handles. Those that are chosen here are never reused.
template <typename T> class Handles {
public:
  uint64_t add(std::shared_ptr<T> object) {
    objects_.emplace(++last_, std::move(object));
    return last_;
  }
  uint64_t add(std::shared_ptr<T> object, uint64_t handle) {
    return objects_.emplace(handle, std::move(object)).first->first;
  }
  std::shared_ptr<T> find(uint64_t handle) const {
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second;
  }
  bool remove(uint64_t handle) { return objects_.erase(handle) != 0; }
  void clear() { objects_.clear(); }
  auto begin() const { return objects_.begin(); }
  auto end() const { return objects_.end(); }

private:
  std::map<uint64_t, std::shared_ptr<T>> objects_;
  uint64_t last_ = uint64_t{sizeof(T)} << 32; // So that handles of different kinds seldom agree.
};

struct Agent {
  hsa_device_type_t type;
  unsigned device = 0; ///< Of a GPU, among all that exist, visible or not.
  uint64_t handle = 0;

  bool is_gpu() const { return type == HSA_DEVICE_TYPE_GPU; }
};

struct Pool {
  std::shared_ptr<Agent> owner;
  hsa_amd_segment_t segment;
  uint32_t flags;
};

struct Queue;

struct Signal {
  std::weak_ptr<Queue> rings; ///< If it is a doorbell.
  /// In a host program, the `amd_signal_t` at which the handle points. Kernels may change it.
  std::shared_ptr<Allocation> memory;
  hsa_signal_value_t own_value = 0; ///< Unless it has `memory`.
  hsa_amd_profiling_dispatch_time_t last_work = {};

  std::byte *place();
  hsa_signal_value_t value() { return load<hsa_signal_value_t>(place()); }
};

struct Queue {
  std::shared_ptr<Agent> agent;
  std::shared_ptr<Allocation> header; ///< The `hsa_queue_t` that the program and kernels see.
  std::shared_ptr<Allocation> ring;
  uint32_t size = 0;
  bool is_cooperative = false;
  uint64_t doorbell = 0;
  void (*on_error)(hsa_status_t, hsa_queue_t *, void *) = nullptr;
  void *error_context = nullptr;

  uint64_t write_index = 0;
  uint64_t read_index = 0;
  uint64_t rung = 0;      ///< One more than the highest index that the doorbell was given.
  uint64_t released = 0;  ///< The same, once the launch timing lets those packets start.
  bool suspended = false; ///< By an error, for good.
  std::atomic<bool> inactive = false;
  std::thread processor;

  hsa_queue_t *handle() const { return reinterpret_cast<hsa_queue_t *>(header->base()); }
};

struct Reader {
  std::span<const uint8_t> bytes;
  std::vector<uint8_t> owned; ///< The bytes, unless they are the program's.
};

/// A code object in one agent's memory.
struct Loaded {
  std::shared_ptr<Agent> agent;
  std::shared_ptr<Allocation> memory;
  std::shared_ptr<amdgcn::Program> program;
  std::map<std::string_view, uint64_t> symbols; ///< Handles by name.
  uint64_t reader = 0;
  bool is_frozen = false;
  unsigned running_kernels = 0;
};

struct Executable {
  std::vector<std::shared_ptr<Loaded>> loaded;
  bool is_frozen = false;
};

struct ExecutableSymbol {
  std::shared_ptr<Loaded> loaded;
  const amdgcn::Symbol *symbol;
};

/// Work for one of the runtime's own threads. `run` may unlock for a while, and returns true to
/// stay.
struct Task {
  std::function<bool()> is_ready;
  std::function<bool(Lock &)> run;
};

struct TaskThread {
  std::list<Task> tasks;
  std::thread thread;

  void add(Task task);
};

struct LockedRange {
  size_t size;
  std::shared_ptr<Allocation> mapping; ///< Null if kernels cannot reach it.
  unsigned locks = 1;
};

struct Runtime {
  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<uint64_t> changes = 0;

  unsigned initializations = 0;
  const amdgcn::Processor *processor = nullptr;
  Handles<Agent> agents;
  Handles<Pool> pools;
  Handles<Signal> signals;
  Handles<Reader> readers;
  Handles<Executable> executables;
  Handles<ExecutableSymbol> symbols;
  std::map<uint64_t, ExecutableSymbol> kernels; ///< By the address of the descriptor.
  std::map<const hsa_queue_t *, std::shared_ptr<Queue>> queues;
  std::map<uint64_t, std::shared_ptr<Pool>> allocations; ///< By their base.
  std::multimap<uint64_t, LockedRange> locked_ranges;
  std::vector<std::pair<hsa_amd_system_event_callback_t, void *>> event_handlers;
  bool has_faulted = false;
  TaskThread handlers; ///< The program's, which may wait for a copy.
  TaskThread copies;

  void notify();
  /// Returns after a change or the time, or earlier.
  void wait(Lock &lock, std::chrono::nanoseconds longest = std::chrono::seconds(1));
};

Runtime &runtime();

/// LLVM's offload library counts on two things that HSA does not promise: it destroys a reader
/// straight after the freeze, and takes fresh fine-grained host memory to be zero.
inline bool bears_llvm_offload() { return std::getenv("GRIDTEST_SIM_LLVM_OFFLOAD") != nullptr; }

/// The rules that AMD's HIP runtime breaks hold only for other clients.
inline bool bears_hip() { return environment().is_host_program; }

enum class HipMemory : uint8_t { RuntimesOwn, Plain, Managed, Registered };

/// Does nothing unless the code at `caller` is the HIP runtime's.
void watch_hip_calls(const void *caller);

/// What the memory is that this thread is about to allocate or lock.
HipMemory take_hip_allocation();

/// Injects faults, locks the runtime and checks that it is initialised.
class Call {
public:
  explicit Call(const char *name, CallKind kind = CallKind::Ordinary);

  bool failed() const { return status != HSA_STATUS_SUCCESS; }

  hsa_status_t status = HSA_STATUS_SUCCESS;
  Lock lock;
};

/// Leaves a finding that says which rule the program broke, and returns `status`.
hsa_status_t refuse(hsa_status_t status, const std::string &rule);

/// Ends the process, where the real runtime would crash or abort.
[[noreturn]] void crash(const std::string &why);

/// Writes an attribute, of exactly the size that the API gives it.
template <typename T> hsa_status_t answer(void *to, const T &value) {
  std::memcpy(to, static_cast<const void *>(&value), sizeof value);
  return HSA_STATUS_SUCCESS;
}

/// Unlocks, and calls back with each handle until one call does not return success.
template <typename Handle, typename Visit>
hsa_status_t iterate(Call &call, const std::vector<uint64_t> &handles, Visit visit) {
  call.lock.unlock();
  for (const uint64_t handle : handles)
    if (const hsa_status_t status = visit(Handle{handle}); status != HSA_STATUS_SUCCESS)
      return status;
  return HSA_STATUS_SUCCESS;
}

// These need the lock.

void add_agents();
void add_pools(const std::shared_ptr<Agent> &agent);
void unload(Executable &executable);

/// Decrements the completion signal of work that began at `start`. The null handle has none.
void complete(hsa_signal_t signal, uint64_t start);

bool holds(hsa_signal_value_t value, hsa_signal_condition_t condition, hsa_signal_value_t other);

void ring_doorbell(Lock &lock, Queue &queue, hsa_signal_value_t index);

/// The host is waiting or polling, so the packets that were held back for that may start.
void release_packets();

/// Stops a queue's processor and forgets the queue.
void destroy(Lock &lock, Queue &queue);

/// Runs the packet at the read index, and suspends the queue if that fails.
void process_packet(Lock &lock, Queue &queue, std::byte *slot);

} // namespace gridtest::simulator::hsa
