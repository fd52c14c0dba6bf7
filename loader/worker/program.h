// An image on a device, with all that its start-up code expects to find there.
#pragma once

#include "gridtest/protocol/rpc.h"
#include "loader/backends/driver.h"
#include "loader/options.h"
#include "loader/worker/launch_state.h"

namespace gridtest::loader {

class Program {
public:
  Program(Device &device, const Image &image)
      : device_(device), image_(image), globals_(device, image), state_(device, image, globals_) {}

  /// Fills the globals of an image that the device has loaded.
  llvm::Error set_up(const Options &options, bool simulated);

  Device &device() const { return device_; }
  const Image &image() const { return image_; }
  LaunchState &state() { return state_; }

  /// Device addresses of argv, envp and the result of `main`, after argc.
  const std::vector<uint64_t> &main_arguments() const { return main_arguments_; }
  void *mailboxes() const { return mailboxes_.host; }
  protocol::RpcLayout rpc_layout() const { return layout_; }
  /// The heap, if it is the host's to hand out.
  std::pair<uint64_t, uint64_t> arena() const { return arena_; }

private:
  llvm::Expected<uint64_t> upload(const std::vector<uint64_t> &words);
  llvm::Expected<uint64_t> upload(const std::vector<std::string> &strings);
  llvm::Error set_up_host_calls(uint32_t ports);
  llvm::Error set_up_heap(uint64_t size, bool guarded);
  llvm::Error set_up_arguments(const Options &options);
  llvm::Error build_function_array(const std::string &array);

  Device &device_;
  const Image &image_;
  Globals globals_;
  LaunchState state_;
  std::vector<uint64_t> main_arguments_;
  protocol::RpcLayout layout_{};
  SharedBlock mailboxes_;
  std::pair<uint64_t, uint64_t> arena_;
};

/// Whether our crt1 starts the image, rather than LLVM libc's.
bool has_own_runtime(const Image &image);

/// Refuses an image that has no start-up code, or whose runtime this loader cannot serve.
llvm::Error check_runnable(const Image &image);

} // namespace gridtest::loader
