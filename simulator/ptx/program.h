// A PTX module that is loaded: its variables are in memory, and its kernels can be launched.
#pragma once

#include "simulator/core/facts.h"
#include "simulator/core/line_counts.h"
#include "simulator/fusion/fuser.h"
#include "simulator/ptx/driver_functions.h"
#include "simulator/ptx/instruction.h"
#include "simulator/ptx/syntax.h"

#include <mutex>

namespace gridtest::simulator::ptx {

// What a simulated device says of itself.
inline constexpr unsigned k_multiprocessors = 4;
inline constexpr unsigned k_threads_per_multiprocessor = 1024;

/// What a kernel needs, counting all that it may call.
struct Resources {
  uint64_t static_shared_bytes = 0;
  std::vector<const Variable *> shared; ///< Static ones first; the `.extern` ones all overlap.
};

/// What the driver keeps of each block's shared memory from sm_80 on, for cooperative groups.
/// Special registers whose names start like this say where it is.
const Variable &reserved_shared_memory();
inline constexpr std::string_view k_reserved_shared_register = "%reserved_smem_offset_";

/// Where a kernel's parameters lie in its buffer. The last slot is empty and marks the end.
std::vector<Slot> lay_out_parameters(const Function &kernel);

class Program final : public Code, public std::enable_shared_from_this<Program> {
public:
  explicit Program(std::string text) : text_(std::move(text)) {}
  ~Program() override { unload(); }

  /// Parses all but the bodies. Returns the first error, or an empty string.
  std::string parse();

  /// Gives the variables their memory and values. False if there is no room.
  bool load(uint64_t devices);
  void unload();

  std::string_view text() const { return text_; }
  const Module &module() const { return module_; }
  const LineCounts &line_counts() const { return line_counts_; }
  uint64_t address_of(Symbol symbol) const;
  const Function *function_at(uint64_t address) const;
  uint64_t constant_bytes() const;

  const Resources &resources(const Function &kernel);

  /// The bytes of a function's own local variables.
  uint64_t local_bytes(const Function &function);

  /// Decodes on first use. Thread-safe.
  const Routine &routine(const Function &function, Mode mode) {
    const Routine *known = entry(function).published[static_cast<int>(mode)].load();
    return known != nullptr ? *known : decode(function, mode);
  }

  /// Speeds up what has been decoded since the last call. Thread-safe.
  void fuse();

  /// `launch` has the grid, the device, the dynamic shared bytes and the stack size.
  Outcome run(const Function &kernel, Launch launch, std::vector<std::byte> parameters,
              DriverHeap &heap);

  void describe(uint64_t pc, std::vector<SourceFrame> &frames) const override;
  const FactTable *facts() const override;
  Fact fact(uint64_t pc) const override;

  bool may_copy_asynchronously() const override;
  unsigned bytes_used(uint64_t pc, unsigned size) const override;

private:
  struct Entry {
    std::unique_ptr<Body> body;
    std::string error;
    std::unique_ptr<Resources> resources;
    std::unique_ptr<Routine> routines[k_modes];
    std::atomic<const Routine *> published[k_modes] = {};
  };

  Entry &entry(const Function &function) { return entries_[&function - module_.functions.data()]; }
  const Body &body(const Function &function);
  const Routine &decode(const Function &function, Mode mode);
  void fuse_locked();
  std::string check_symbols() const;
  void count_lines();
  std::vector<const Function *> address_taken_functions();

  std::string text_;
  Module module_;
  std::vector<uint64_t> addresses_; ///< Of each variable; 0 for a shared one.
  std::optional<bool> mentions_shared_;
  mutable std::mutex mutex_; ///< Guards what is made on first use.
  mutable std::unordered_map<uint64_t, unsigned> bytes_used_;
  mutable std::optional<bool> mentions_copies_;
  mutable std::once_flag facts_read_;
  mutable std::optional<FactTable> facts_;
  std::vector<Entry> entries_;
  std::vector<std::pair<Routine *, Mode>> unfused_;
  fusion::Fuser fuser_;
  LineCounts line_counts_;
};

} // namespace gridtest::simulator::ptx
