// What the host holds on a device's behalf. The device sees numbers, and each is checked.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <cstdio>
#include <map>
#include <memory>

namespace gridtest::loader {

class FileTable {
public:
  static constexpr size_t k_max_open = 512;

  /// Returns a handle that is never used again, or 0. Both texts end at their first NUL.
  uint64_t open(llvm::StringRef path, llvm::StringRef mode);
  /// Null unless `handle` is an open file or the standard input.
  std::FILE *find(uint64_t handle) const;
  int close(uint64_t handle);
  int flush_all();

private:
  struct Close {
    void operator()(std::FILE *file) const { std::fclose(file); }
  };
  std::map<uint64_t, std::unique_ptr<std::FILE, Close>> files_;
  uint64_t last_handle_ = 0;
};

/// Serves the `malloc` of LLVM's libc from device memory that was set aside before the launch,
/// since asking CUDA for more while a kernel runs deadlocks.
class Arena {
public:
  Arena(uint64_t base, uint64_t size) : base_(base), size_(size) {}

  /// Returns 0 when there is no room.
  uint64_t allocate(uint64_t size);
  /// False if `address` is neither 0 nor a block.
  bool free(uint64_t address) { return address == 0 || blocks_.erase(address) != 0; }

private:
  uint64_t base_, size_;
  std::map<uint64_t, uint64_t> blocks_; ///< From start to end.
};

} // namespace gridtest::loader
