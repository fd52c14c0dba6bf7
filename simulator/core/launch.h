// What a driver hands to the core: a kernel, as an instruction set implements it, and a grid.
#pragma once

#include "gridtest/protocol/facts.h"
#include "simulator/core/memory.h"

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace gridtest::simulator {

class FactTable;
class Warp;
struct Finding;

struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  bool operator==(const Dim3 &) const = default;
  uint64_t count() const { return uint64_t{x} * y * z; }

  /// The position of the element with this number, x fastest.
  Dim3 position_of(uint64_t number) const {
    if (number < x)
      return {static_cast<uint32_t>(number), 0, 0};
    return {static_cast<uint32_t>(number % x), static_cast<uint32_t>(number / x % y),
            static_cast<uint32_t>(number / x / y)};
  }
};

struct SourceFrame {
  std::string function; ///< A symbol, which reports demangle.
  std::string file;     ///< Empty if unknown.
  uint32_t line = 0;
};

/// A loaded image. A "pc" is any number by which it knows an instruction.
class Code {
public:
  virtual ~Code() = default;

  /// Appends where an instruction comes from: inlined functions first, innermost first.
  /// Called only to word a report, so it may be slow.
  virtual void describe(uint64_t pc, std::vector<SourceFrame> &frames) const = 0;

  /// The same, with whole paths where the image has them.
  virtual void describe_absolutely(uint64_t pc, std::vector<SourceFrame> &frames) const {
    describe(pc, frames);
  }

  /// Whether it is a host program's own code, whose frames belong to no block or thread.
  virtual bool is_host() const { return false; }

  /// Null for a host's code.
  virtual const FactTable *facts() const { return nullptr; }
  virtual protocol::Fact fact(uint64_t /*pc*/) const { return {}; }

  virtual bool may_copy_asynchronously() const { return false; }

  /// How far apart the two addresses of one instruction are, or 0 if it has only one.
  virtual uint32_t pair_distance(uint64_t /*pc*/) const { return 0; }

  /// Of the `size` bytes that the load at `pc` reads, how many from the first on the code goes on
  /// to use, as far as that can be seen. Asked only of a load that is partly out of bounds.
  virtual unsigned bytes_used(uint64_t /*pc*/, unsigned size) const { return size; }
};

/// One launch's kernel with its arguments.
class Kernel {
public:
  virtual ~Kernel() = default;

  /// Makes a warp, which the core reuses for block after block. Different blocks may run on
  /// different host threads at once, so what warps share (lazy decoding) needs a lock.
  virtual std::unique_ptr<Warp> make_warp() = 0;
};

struct Launch {
  Kernel *kernel = nullptr;
  std::shared_ptr<const Code> code; ///< Kept for as long as a later report may need it.
  unsigned device = 0;
  Dim3 blocks;
  Dim3 threads; ///< Of a block.
  /// HSA counts a grid in threads, so the last block of a dimension may be short. Zero: it is not.
  Dim3 last_block_threads = {0, 0, 0};

  unsigned lanes = 32;         ///< Of a warp.
  bool lockstep = false;       ///< Whether the lanes of a warp have one pc between them.
  bool host_atomics = true;    ///< Whether an update of host memory is atomic, or else refused.
  bool is_checked = true;      ///< Whether the checkers watch it. A runtime's own kernels are not.
  bool is_cooperative = false; ///< Whether all its blocks are resident at once.

  unsigned shared_banks = 32; ///< Of 4 bytes each.
  unsigned sector_bytes = 32; ///< The unit in which the first cache fetches global memory.

  uint32_t shared_bytes = 0;
  /// Sorted, each starting at a multiple of 16. If there are any, the bytes between them fault.
  std::vector<Object> shared_objects;

  uint32_t private_bytes = 0; ///< Of each thread. An access beyond is a stack overflow.
  /// How much of `private_bytes` does not come from --stack-size, for wording an overflow.
  uint32_t fixed_private_bytes = 0;

  /// Whether a store to no allocation is dropped, and told of only in the outcome.
  bool faults_late = false;

  /// If set, the launch ends soon after this turns true.
  const std::atomic<bool> *cancelled = nullptr;
};

enum class Termination : uint8_t {
  Completed,
  Cancelled,
  Trap,
  Assertion,  ///< The CUDA driver's.
  BadAddress, ///< Of global memory.
  BadSharedAddress,
  BadPrivateAddress,
  Misaligned,
  StackOverflow,
  BadJump,
  IllegalInstruction,
  Deadlock,
  Unsupported,
};

struct Outcome {
  Termination ending = Termination::Completed;
  uint64_t address = 0; ///< Of a bad access.
  bool was_write = false;
  /// If set, the kernel ran to its end, and this finding is the driver's to add when it will.
  std::shared_ptr<Finding> late_finding = {};
};

/// Runs a grid on the calling thread, with helpers if it is long. Launches take turns: one
/// whose threads all wait lets one other run from start to end.
/// Any ending but the first two leaves a finding that explains it.
Outcome run_grid(const Launch &launch);

} // namespace gridtest::simulator
