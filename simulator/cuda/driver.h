// The state behind the simulated CUDA driver's entry points, and the checks that they all make.
//
// Where the vendor's documents leave a choice, the simulator makes the one that is worst for the
// caller. For a loader that is to block wherever a driver may. For a host program it is to put work
// off and to wait only where that is promised, so that a missing synchronisation shows.
#pragma once

#include "simulator/core/driver_support.h"
#include "simulator/cuda/api.h"
#include "simulator/cuda/work_queue.h"
#include "simulator/ptx/program.h"

#include <chrono>
#include <list>
#include <thread>
#include <utility>

namespace gridtest::simulator::cuda {

inline constexpr unsigned k_max_threads_per_block = 1024;
inline constexpr Dim3 k_max_block = {1024, 1024, 64};
inline constexpr Dim3 k_max_grid = {0x7fffffff, 65535, 65535};
inline constexpr unsigned k_default_shared_limit = 48 << 10;
inline constexpr unsigned k_max_constant_bytes = 64 << 10;
inline constexpr unsigned k_blocks_per_multiprocessor = 16;
inline constexpr unsigned k_max_pitch = 0x7fffffff;
inline constexpr unsigned k_pitch_alignment = 512;
inline constexpr int k_greatest_priority = -5;

/// Objects by the handles that stand for them. No handle is given twice, so a stale one is refused.
template <typename Item> class Handles {
public:
  template <typename Handle> Item &add(Handle *handle, Item item = {}) {
    *handle = reinterpret_cast<Handle>(next_handle());
    return items_.emplace(*handle, std::move(item)).first->second;
  }
  Item *find(const void *handle) {
    const auto found = items_.find(handle);
    return found == items_.end() ? nullptr : &found->second;
  }
  bool remove(const void *handle) { return items_.erase(handle) != 0; }
  std::map<const void *, Item> &all() { return items_; }

private:
  static uintptr_t next_handle();

  std::map<const void *, Item> items_;
};

struct Processor {
  std::string_view name;
  unsigned capability; ///< 75 for sm_75.
  unsigned max_shared_bytes;

  unsigned reserved_shared_bytes() const { return capability >= 80 ? 1024 : 0; }
  unsigned shared_bytes_in_all() const { return max_shared_bytes + reserved_shared_bytes(); }
};

struct ContextState;

struct LoadedFunction {
  ContextState *context = nullptr;
  std::shared_ptr<ptx::Program> program;
  const ptx::Function *kernel = nullptr;
  std::string name;
  uint64_t static_shared_bytes = 0;
  uint64_t max_dynamic_shared_bytes = 0;
  int carveout = -1;

  unsigned max_threads() const;
  /// How many blocks a multiprocessor holds at once. PTX has no register counts to limit that.
  unsigned occupancy(uint64_t threads, uint64_t dynamic_shared_bytes) const;
};

struct LoadedModule {
  ContextState *context = nullptr;
  std::shared_ptr<ptx::Program> program;
  std::map<const ptx::Function *, protocol::cuda::Function> functions = {};
};

/// Code that belongs to no context, and is loaded into each at its first use there.
struct LibraryState {
  std::string image; ///< As `cuModuleLoadData` takes it.
  bool is_compilers = false;
  std::map<ContextState *, protocol::cuda::Module> modules;
  std::map<std::string, protocol::cuda::Function> kernels;
};

struct LibraryKernel {
  protocol::cuda::Library library;
  std::string name;
};

/// The options that a compilation is given.
struct JitSettings {
  unsigned max_registers = 0;
  std::vector<protocol::cuda::JitOption> names;
  void **values = nullptr; ///< The caller's, to which the logs' sizes go back.
};

struct PendingLink {
  JitSettings settings;
  std::string output = {}; ///< What stands for a cubin.
};

enum class WorkKind : uint8_t {
  Kernel,
  HostFunction,
  Callback, ///< A host function that is also told of a failure.
  Copy,
  Bookkeeping,
};

struct GraphNode {
  WorkKind kind;
  Work work;
  std::vector<size_t> after; ///< Earlier nodes.
};

struct Capture {
  uint64_t id = 0;
  protocol::cuda::CaptureMode mode{};
  std::thread::id thread;
  size_t first_lane = 0; ///< Of the stream that began it.
  bool is_invalidated = false;
  bool has_ended = false;
  std::vector<GraphNode> nodes = {};
};

/// A point in a capture: after these nodes.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  std::vector<size_t> after = {};

  bool is_capturing() const { return capture && !capture->has_ended; }
};

struct StreamState {
  ContextState *context = nullptr;
  size_t lane = 0;
  uint64_t id = 0;
  bool is_blocking = true; ///< It and the null stream wait for each other.
  int priority = 0;
  unsigned queries = 0;
  Ticket last_kernel = {};
  CapturePoint point = {};
};

struct EventState {
  using Time = std::chrono::steady_clock::time_point;

  ContextState *context = nullptr;
  bool is_timed = true;
  unsigned queries = 0;
  Ticket ticket = {};
  std::shared_ptr<Time> time = {}; ///< Null until it is recorded.
  CapturePoint point = {};
};

struct PoolState {
  unsigned device = 0; ///< As the program numbers it.
  bool is_default = false;
  uint64_t max_size = 0;
  uint64_t settings[4] = {1, 1, 1, 0}; ///< The first four attributes.
  uint64_t used = 0, most_used = 0;
};

/// What the driver knows of an allocation beside what the core does.
struct Holding {
  enum class Kind : uint8_t { Device, Managed, Pinned, Registered };

  ContextState *context = nullptr;
  Kind kind = Kind::Device;
  unsigned flags = 0;
  protocol::cuda::Pool pool = nullptr;
};

struct ContextState {
  unsigned device = 0;  ///< As the machine numbers it, whatever is visible.
  unsigned ordinal = 0; ///< As the program does.
  unsigned references = 0;
  unsigned flags = 0;
  int cache_preference = 0;
  size_t stack_bytes = 1024;
  size_t heap_bytes = size_t{8} << 20;
  size_t printf_bytes = size_t{1} << 20;
  std::shared_ptr<ptx::DriverHeap> heap = std::make_shared<ptx::DriverHeap>();
  protocol::cuda::Stream null_stream = nullptr;
  std::map<std::thread::id, protocol::cuda::Stream> thread_streams = {};
  /// The last work of each blocking stream that the null stream has not yet waited for.
  std::map<size_t, Ticket> before_null_stream = {};
};

struct Driver {
  std::mutex mutex;
  WorkQueue queue{mutex};
  const Processor *processor = nullptr;
  uint64_t handles_given = 0;
  /// Of the last link. Loading its output then need not parse the text again.
  std::shared_ptr<ptx::Program> last_linked;
  std::deque<ContextState> contexts; ///< The visible devices' primary ones, then any others.
  size_t devices = 0;
  std::map<unsigned, protocol::cuda::Pool> default_pools, current_pools;
  std::map<uint64_t, Holding> allocations;
  std::list<std::shared_ptr<Capture>> captures;
  Handles<LoadedModule> modules;
  Handles<LoadedFunction> functions;
  Handles<LibraryState> libraries;
  Handles<LibraryKernel> kernels;
  Handles<PendingLink> links;
  Handles<StreamState> streams;
  Handles<EventState> events;
  Handles<PoolState> pools;
  Handles<std::vector<GraphNode>> graphs;
  Handles<std::shared_ptr<const std::vector<GraphNode>>> executables;
};

Driver &driver();

template <typename Item> uintptr_t Handles<Item>::next_handle() {
  // Neither the host nor a device has memory there.
  return (uintptr_t{1} << 43) + 16 * ++driver().handles_given;
}

/// What an entry point needs before it does anything.
enum class Needs : uint8_t {
  Initialization,
  Context,
  IdleDevice, ///< A context. A loader then waits for every kernel.
};

/// The driver's lock, for the length of one call.
class Call {
public:
  Call(const char *name, Needs needs, CallKind kind = CallKind::Ordinary);
  /// For a call on a stream, which may be one of the default ones.
  Call(const char *name, protocol::cuda::Stream handle);

  /// If it is not `Success`, the entry point returns it at once.
  Result refusal() const { return refusal_; }
  bool is_refused() const { return refusal_ != Result::Success; }
  ContextState &context() const { return *context_; }
  StreamState &stream() const { return *stream_; }

  /// Adds work to the stream, or to the graph that the stream is capturing.
  Result submit(WorkKind kind, Work work, std::vector<Ticket> after = {});

  // These wait, and return how the work went.
  Result wait(Ticket ticket);
  Result wait_for_stream();
  Result wait_for_all();
  Result wait_for_kernels();

private:
  Lock lock_;
  ContextState *context_ = nullptr;
  StreamState *stream_ = nullptr;
  Result refusal_ = Result::Success;
};

/// Opens an entry point.
#define GRIDTEST_CUDA_CALL(...)                                                                    \
  Call call(__func__, __VA_ARGS__);                                                                \
  if (call.is_refused())                                                                           \
  return call.refusal()

using protocol::cuda::give;

// What the files share.

/// A visible device's primary context, or null.
ContextState *primary_context(protocol::cuda::Device device);
ContextState *&current_context();
bool is_forked();
/// Whether this thread is in a stream's host function, which may make no call.
bool &is_in_host_function();

StreamState *find_stream(ContextState &context, protocol::cuda::Stream handle);
void destroy_stream(protocol::cuda::Stream handle);
/// Counts a query of unfinished work, and starts that work if it is asked after again and again.
Result query(Ticket ticket, unsigned &queries);

/// For a call that is unsafe while a capture is under way. It spoils the capture.
Result refuse_while_capturing();
/// The same for the null stream, which would have to wait for a stream that is capturing.
Result refuse_implicit_capture(const StreamState &stream, bool spoils = true);
Result spoil(Capture &capture, Result why);

Result allocate(Holding holding, AllocationRequest request, uint64_t &address);
/// Takes an allocation off the driver's books, but leaves its memory.
void forget_allocation(uint64_t address);

/// `is_compilers`: no user wrote the text, so what cannot be read in it is the simulator's lack.
Result load_module(Call &call, protocol::cuda::Module *module, const void *image,
                   const JitSettings &settings, bool is_compilers);
/// Appends an image's PTX to the output of a link, which may be empty.
bool is_null_stream(const StreamState &stream);
Result add_to_link(std::string &output, const void *image);
bool is_fat_image(const void *image);
void unload_module(protocol::cuda::Module module);
Result get_function(protocol::cuda::Function *function, protocol::cuda::Module module,
                    const char *name);
Result get_global(protocol::cuda::DevicePointer *address, size_t *size,
                  protocol::cuda::Module module, const char *name);
/// From a module's function or a library's kernel.
Result find_function(Call &call, protocol::cuda::Function handle, LoadedFunction *&function);

} // namespace gridtest::simulator::cuda
