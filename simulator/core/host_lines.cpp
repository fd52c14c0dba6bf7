// libgridtest-host-lines.so: finds the source lines of an address in a host program.
#include "simulator/core/host_stack.h"

#include <llvm/DebugInfo/Symbolize/Symbolize.h>

extern "C" [[gnu::visibility("default")]] void
gridtest_host_lines(const char *path, uint64_t offset, gridtest::simulator::ReceiveFrame receive,
                    void *context) {
  // Never destroyed, since leaks are reported while the process exits.
  static auto &mutex = *new std::mutex;
  static auto &symbolizer = *new llvm::symbolize::LLVMSymbolizer;
  const std::lock_guard lock(mutex);
  const std::optional<llvm::DIInliningInfo> frames =
      llvm::expectedToOptional(symbolizer.symbolizeInlinedCode(llvm::StringRef(path), {offset}));
  for (unsigned index = 0; frames && index < frames->getNumberOfFrames(); ++index)
    if (const llvm::DILineInfo &frame = frames->getFrame(index);
        frame.FunctionName != llvm::DILineInfo::BadString)
      receive(context, frame.FunctionName.c_str(), frame.Line != 0 ? frame.FileName.c_str() : "",
              frame.Line);
}
