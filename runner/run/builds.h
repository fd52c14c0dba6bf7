// Builds images in the work folder, each file only if nothing there was made from the same content.
#pragma once

#include "runner/cc/request.h"
#include "runner/run/work_folder.h"

namespace gridtest::runner {

struct ImageFile {
  std::string path;
  /// A hash of what it was made from, or of its bytes. It is the same wherever the files lie.
  uint64_t content = 0;
};

void fields(auto &archive, ImageFile &x) { archive(x.path, x.content); }

/// `files` are sources, objects and archives, and the first names the image. The error has what the
/// compiler said.
llvm::Expected<ImageFile> build_image(const WorkFolder &folder, const std::string &architecture,
                                      const Words &files, const Words &flags);

/// Nothing if the file cannot be read.
std::optional<uint64_t> hash_of_file(const std::string &path);

} // namespace gridtest::runner
