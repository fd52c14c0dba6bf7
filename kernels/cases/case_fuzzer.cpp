// Reads any bytes as a .npy file and as a desc.json. What is accepted must survive being written.
#include "kernels/cases/description.h"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  using namespace gridtest::cases;
  const llvm::StringRef bytes(reinterpret_cast<const char *>(data), size);
  if (const auto array = llvm::expectedToOptional(parse_npy(bytes, "input"))) {
    const auto again = llvm::expectedToOptional(parse_npy(npy_bytes(*array), "output"));
    if (!again || again->description() != array->description() || again->bytes() != array->bytes())
      std::abort();
  }
  if (const auto description = llvm::expectedToOptional(parse_description(bytes)))
    if (!llvm::expectedToOptional(parse_description(description_json(*description))))
      std::abort();
  return 0;
}
