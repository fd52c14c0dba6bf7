// Any bytes give a list of targets or an error, plain or after a compressed bundle's header.
#include "loader/host_programs/offload_bundle.h"

#include "llvm/ADT/StringExtras.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const std::string bytes = llvm::toStringRef({data, size}).str();
  for (const char *magic : {"", "CCOB", "__CLANG_OFFLOAD_BUNDLE__"})
    llvm::consumeError(gridtest::loader::offload_bundle_targets(magic + bytes).takeError());
  return 0;
}
