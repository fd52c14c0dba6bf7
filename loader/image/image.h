// A device image, as far as it can be read with no driver: its target, kernels and globals.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace gridtest::loader {

enum class Vendor : uint8_t { Nvidia, Amd };
enum class ImageFormat : uint8_t { Ptx, Cubin, CodeObject };

/// One entry of an AMD kernel's argument block.
struct KernelArgument {
  std::string kind; ///< The metadata's `.value_kind`, such as "hidden_block_count_x".
  uint32_t offset = 0;
  uint32_t size = 0;
};

struct Kernel {
  std::string name;
  uint32_t max_threads = 0; ///< Of a block; 0 if the image sets no bound.
  // Only PTX tells these.
  uint32_t min_blocks = 0;    ///< That must fit on a multiprocessor at once.
  llvm::StringRef directives; ///< The text between the parameters and the body.
  // Only AMD's code objects tell the rest.
  uint32_t vector_registers = 0;
  uint32_t scalar_registers = 0;
  /// With recursion or an indirect call. Older runtimes, when asked, always say no.
  bool has_dynamic_stack = false;
  std::vector<KernelArgument> arguments;
};

/// A variable in global or constant memory. Local symbols are listed too.
struct Global {
  std::string name;
  uint64_t size = 0;
  llvm::StringRef initializer; ///< Bytes, or PTX text. Read it with `Image::initial_bytes`.
  uint32_t element_size = 1;   ///< Of the PTX text's values.
};

/// What a reader finds in a file.
struct ImageContents {
  ImageFormat format = ImageFormat::Ptx;
  std::string processor; ///< "sm_75", "gfx942"
  std::string features;  ///< AMD's explicit settings, such as ":xnack-".
  uint32_t lanes = 32;
  std::vector<Kernel> kernels; ///< In the file's order, as are the globals.
  std::vector<Global> globals;
};

class Image {
public:
  static constexpr uint64_t k_max_bytes = uint64_t{1} << 30;

  static llvm::Expected<Image> open(llvm::StringRef path);
  static llvm::Expected<Image> parse(llvm::StringRef path, std::string bytes);

  const std::string &path() const { return path_; }
  /// The whole file. A NUL follows it.
  llvm::StringRef bytes() const { return *bytes_; }
  ImageFormat format() const { return contents_.format; }
  Vendor vendor() const {
    return format() == ImageFormat::CodeObject ? Vendor::Amd : Vendor::Nvidia;
  }
  const std::string &processor() const { return contents_.processor; }
  const std::string &features() const { return contents_.features; }
  uint32_t lanes() const { return contents_.lanes; }
  llvm::ArrayRef<Kernel> kernels() const { return contents_.kernels; }
  llvm::ArrayRef<Global> globals() const { return contents_.globals; }

  /// Null if the image has none of that name.
  const Kernel *find_kernel(llvm::StringRef name) const;
  const Global *find_global(llvm::StringRef name) const;

  /// `global.size` bytes, for a global of at most 16 MiB. Pointers in it have no meaningful value.
  llvm::Expected<std::string> initial_bytes(const Global &global) const;
  /// The same by name; empty if there is no such global or it cannot be read.
  std::string constant(llvm::StringRef name) const {
    const Global *global = find_global(name);
    return global ? llvm::expectedToOptional(initial_bytes(*global)).value_or("") : "";
  }

private:
  std::string path_;
  std::unique_ptr<std::string> bytes_; ///< On the heap, since the globals point into it.
  ImageContents contents_;
  llvm::StringMap<size_t> kernel_index_;
  llvm::StringMap<size_t> global_index_;
};

} // namespace gridtest::loader
