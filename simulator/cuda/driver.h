// The state behind the simulated CUDA driver's entry points, and the checks that they all make.
//
// Where the vendor's documents leave a choice, the simulator makes the one that is worst for the
// caller, so that a loader that works here has not relied on luck.
#pragma once

#include "gridtest/protocol/cuda.h"
#include "simulator/core/driver_support.h"
#include "simulator/cuda/work_queue.h"
#include "simulator/ptx/program.h"

#include <list>
#include <set>

// Declaring the entry points from the shared list makes a wrong signature a compile error.
namespace gridtest::protocol::cuda {
#define GRIDTEST_CUDA_DECLARE(name, ...)                                                           \
  extern "C" [[gnu::visibility("default")]] Result name(__VA_ARGS__);
GRIDTEST_CUDA_FUNCTIONS(GRIDTEST_CUDA_DECLARE)
#undef GRIDTEST_CUDA_DECLARE
} // namespace gridtest::protocol::cuda

namespace gridtest::simulator::cuda {

inline constexpr unsigned k_max_threads_per_block = 1024;
inline constexpr Dim3 k_max_block = {1024, 1024, 64};
inline constexpr Dim3 k_max_grid = {0x7fffffff, 65535, 65535};
inline constexpr unsigned k_default_shared_limit = 48 << 10;

struct Processor {
  std::string_view name;
  unsigned capability; ///< 75 for sm_75.
  unsigned max_shared_bytes;
};

struct LoadedFunction {
  std::shared_ptr<ptx::Program> program;
  const ptx::Function *kernel = nullptr;
  uint64_t static_shared_bytes = 0;
  uint64_t max_dynamic_shared_bytes = 0;

  unsigned max_threads() const;
};

struct LoadedModule {
  std::shared_ptr<ptx::Program> program;
  std::map<const ptx::Function *, LoadedFunction> functions;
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

struct StreamState {
  Ticket last; ///< Also tells its lane.
  unsigned queries = 0;

  bool is_non_blocking() const { return last.lane != WorkQueue::k_null_lane; }
};

/// A device's primary context.
struct ContextState {
  unsigned device = 0; ///< As the machine numbers it, whatever is visible.
  unsigned references = 0;
  size_t stack_bytes = 1024;
  size_t heap_bytes = size_t{8} << 20;
  std::list<LoadedModule> modules;
  std::list<PendingLink> links;
  std::map<const void *, LoadedFunction *> functions;
  std::list<StreamState> streams;
  StreamState null_stream;
  std::set<uint64_t> allocations;
  /// Copies and fills on the null stream. They are put off until something must wait for them.
  std::vector<Work> unfinished_copies;
};

struct Driver {
  std::mutex mutex;
  WorkQueue queue{mutex};
  const Processor *processor = nullptr;
  /// Of the last link. Loading its output then need not parse the text again.
  std::shared_ptr<ptx::Program> last_linked;
  std::deque<ContextState> contexts; ///< Of the visible devices.
};

Driver &driver();

/// What an entry point needs before it does anything.
enum class Needs : uint8_t {
  Initialization,
  Context,
  IdleDevice, ///< A context, and then it waits for every kernel.
};

/// The driver's lock, for the length of one call.
class Call {
public:
  Call(const char *name, Needs needs, CallKind kind = CallKind::Ordinary);

  /// If it is not `Success`, the entry point returns it at once.
  Result refusal() const { return refusal_; }
  bool is_refused() const { return refusal_ != Result::Success; }
  ContextState &context() const { return *context_; }
  Lock &lock() { return lock_; }

  /// Queues the context's unfinished copies.
  void flush_copies();

  /// Waits for all that the context has been given, and returns how it went.
  Result synchronize();

private:
  Lock lock_;
  ContextState *context_ = nullptr;
  Result refusal_ = Result::Success;
};

/// Opens an entry point.
#define GRIDTEST_CUDA_CALL(...)                                                                    \
  Call call(__func__, __VA_ARGS__);                                                                \
  if (call.is_refused())                                                                           \
  return call.refusal()

/// The item of a list that a handle points to, or null.
template <typename Item> Item *find_handle(std::list<Item> &items, const void *handle) {
  for (Item &item : items)
    if (&item == handle)
      return &item;
  return nullptr;
}

/// Stores a result, unless the caller gave no place for it.
template <typename T, typename Value> Result give(T *place, Value value) {
  if (place == nullptr)
    return Result::InvalidValue;
  *place = static_cast<T>(value);
  return Result::Success;
}

} // namespace gridtest::simulator::cuda
