// One reader for each image format. Errors are phrases that follow the file's name.
#pragma once

#include "loader/image/image.h"

namespace gridtest::loader {

llvm::Expected<ImageContents> read_ptx(llvm::StringRef text);

/// Fills `bytes`, which is zeroed and has the global's size, from its initializer's text.
llvm::Error decode_ptx_initializer(const Global &global, std::string &bytes);

/// A cubin or an AMD code object.
llvm::Expected<ImageContents> read_elf(llvm::StringRef bytes);

/// Adds the target and the kernels that an AMD code object's MessagePack note describes.
llvm::Error read_amd_metadata(llvm::StringRef note, ImageContents &contents);

} // namespace gridtest::loader
