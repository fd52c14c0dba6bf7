// Reads the containers in which nvcc and clang put a CUDA program's device code. They come from
// users' files, so every size in them is checked.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace gridtest::shared_logic {

/// The most that one entry may hold, once it is unpacked.
inline constexpr uint64_t k_max_fat_entry_bytes = uint64_t{1} << 30;

struct FatEntry {
  enum class Packing : uint8_t { None, Lz4, Zstd };

  bool is_ptx = false;      ///< Otherwise it is machine code, or input for a link.
  unsigned capability = 0;  ///< 75 for sm_75.
  bool is_specific = false; ///< It is for that processor alone, as sm_90a is.
  Packing packing = Packing::None;
  uint64_t plain_size = 0;
  llvm::StringRef stored;

  /// "sm_90a".
  std::string processor() const;

  /// The text of a PTX entry.
  llvm::Expected<std::string> text() const;
};

bool is_fat_binary(llvm::StringRef bytes);

/// The whole of the fat binary that starts at a pointer which a program has given, with no size.
llvm::StringRef fat_binary_at(const void *start);

/// The entries of one fat binary, or of all those in a `.nv_fatbin` section.
llvm::Expected<std::vector<FatEntry>> read_fat_binaries(llvm::StringRef section);

/// The PTX that a driver would compile for a processor: the newest that fits. Null if there is
/// none.
const FatEntry *choose_ptx(const std::vector<FatEntry> &entries, unsigned capability);

} // namespace gridtest::shared_logic
