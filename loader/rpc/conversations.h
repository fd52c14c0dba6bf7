// What the host does for each opcode.
#pragma once

#include "loader/rpc/port.h"
#include "loader/rpc/resources.h"

namespace gridtest::loader {

/// Takes what a device says, on its way to the supervisor.
class RpcSink {
public:
  virtual ~RpcSink() = default;
  /// `flush` asks for the thread's unfinished line too.
  virtual void output(OutputStream stream, uint64_t thread, llvm::StringRef text, bool flush) = 0;
  virtual void message(llvm::StringRef bytes) = 0;
  /// Returns once nothing given so far could be lost with this process.
  virtual void commit() = 0;

  /// Takes the stream of an `Opcode::Launch` call. Returns false if it makes no sense.
  virtual bool begin_launch(llvm::StringRef /*request*/) { return false; }
  /// Nothing until that launch has ended; then why it was refused, or an empty text.
  virtual std::optional<std::string> take_launch_result() { return std::nullopt; }
};

struct Services {
  RpcSink &sink;
  Arena arena;
  FileTable files;
  /// False keeps a device from files and the standard input.
  bool allow_files = true;
  bool is_llvm_libc = false;
  bool has_told_of_full_arena = false;
};

/// The conversation that the port's header asks for.
Task converse(Port &port, Services &services);

} // namespace gridtest::loader
