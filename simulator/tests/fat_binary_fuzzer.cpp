// Reads any bytes as a section of fat binaries, and unpacks every entry.
#include "shared_logic/fat_binary.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  using namespace gridtest::shared_logic;
  const auto entries =
      llvm::expectedToOptional(read_fat_binaries({reinterpret_cast<const char *>(data), size}));
  for (const FatEntry &entry : entries.value_or(std::vector<FatEntry>()))
    if (entry.plain_size < 1 << 26)
      llvm::expectedToOptional(entry.text());
  if (entries)
    choose_ptx(*entries, 90);
  return 0;
}
