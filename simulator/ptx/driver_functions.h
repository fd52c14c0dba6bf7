// The functions that a real driver links into a module that lacks them: `malloc`, `free`, `vprintf`
// and `__assertfail`. Gridtest's own runtime defines all four.
#pragma once

#include "simulator/core/memory.h"

#include <cstdint>
#include <map>
#include <mutex>
#include <string_view>

namespace gridtest::simulator::ptx {

class Decoder;

bool is_driver_function(std::string_view name);

/// The step that does the work of the function being decoded.
void emit_driver_function(Decoder &decoder);

/// Each block is an allocation of its own, so an overrun or a use after `free` faults.
class DriverHeap {
public:
  void set_limit(uint64_t bytes);
  /// 0 if there is no room.
  uint64_t allocate(uint64_t size, unsigned device, std::shared_ptr<const StackTrace> site);
  /// False if no block starts there.
  bool free(uint64_t address, std::shared_ptr<const StackTrace> site);
  void clear();

private:
  std::mutex mutex_;
  std::map<uint64_t, uint64_t> blocks_; ///< Their sizes, by address.
  uint64_t used_ = 0, limit_ = 0;
  bool has_run_out_ = false;
};

} // namespace gridtest::simulator::ptx
