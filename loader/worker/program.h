// An image on a device, with all that its start-up code expects to find there.
#pragma once

#include "gridtest/protocol/rpc.h"
#include "loader/backends/driver.h"
#include "loader/options.h"

namespace gridtest::loader {

class Program {
public:
  Program(Device &device, const Image &image) : device_(device), image_(image) {}

  /// Loads the image and fills its globals.
  llvm::Error load(const Options &options, uint64_t largest_block, bool simulated);

  /// Device addresses of argv, envp and the result of `main`, after argc.
  const std::vector<uint64_t> &main_arguments() const { return main_arguments_; }
  void *mailboxes() const { return mailboxes_.host; }
  protocol::RpcLayout rpc_layout() const { return layout_; }
  /// The heap, if it is the host's to hand out.
  std::pair<uint64_t, uint64_t> arena() const { return arena_; }

  /// Zeroes all that tells of one launch. Returns why the grid is too large, or nothing.
  llvm::Expected<std::string> reset_for(const Grid &grid);
  /// May be read while a kernel runs.
  uint64_t stage() const;
  /// After a launch that the driver calls complete. True if the image cannot tell.
  llvm::Expected<bool> has_finished(const Grid &grid);
  /// If the trap that ended a launch was for undefined behaviour, says so and where.
  void explain_trap(Outcome &outcome) const;

private:
  template <class Value> llvm::Error fill(llvm::StringRef global, const Value &value);
  llvm::Expected<uint64_t> upload(const std::vector<uint64_t> &words);
  llvm::Expected<uint64_t> upload(const std::vector<std::string> &strings);
  llvm::Error set_up_host_calls(uint32_t ports);
  llvm::Error share(llvm::StringRef pointer, size_t size, SharedBlock &block);
  llvm::Error set_up_heap(uint64_t size, bool guarded);
  llvm::Error set_up_arguments(const Options &options);
  llvm::Error build_function_array(const std::string &array);

  Device &device_;
  const Image &image_;
  std::vector<uint64_t> main_arguments_;
  protocol::RpcLayout layout_{};
  SharedBlock mailboxes_, stage_word_, launch_end_;
  uint64_t another_finished_ = 0;
  std::pair<uint64_t, uint64_t> arena_;
  uint64_t slots_ = 0, slot_count_ = 0;
};

/// Whether our crt1 starts the image, rather than LLVM libc's.
bool has_own_runtime(const Image &image);

/// Refuses an image that has no start-up code, or whose runtime this loader cannot serve.
llvm::Error check_runnable(const Image &image);

} // namespace gridtest::loader
