// Files that a command reads or writes for its user. No character in a path has a meaning here.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <set>

namespace gridtest::loader {

/// By its ending: C, C++, CUDA or HIP.
bool is_source(llvm::StringRef path);

/// Goes by the name or the first bytes, so that a damaged image is an error and is not passed over.
bool looks_like_image(const std::string &path);

/// The lines of a file that a person typed: UTF-8 or UTF-16, with any line ends. Each is trimmed.
llvm::Expected<std::vector<std::string>> read_lines(llvm::StringRef path, llvm::StringRef what);

/// The paths of what a folder holds; none if it cannot be read.
std::set<std::string> entries_of(const llvm::Twine &folder);

/// With its parents, and with the permissions that the umask allows.
llvm::Error create_folder(llvm::StringRef path);

/// A path that starts with `prefix` and that no other process will choose.
std::string unique_path(const llvm::Twine &prefix);
/// The same, in the folder for temporary files.
std::string temporary_path();

/// Creates missing folders. A reader finds the old contents or the new, never a part. A path that
/// is no regular file, such as /dev/stdout, is written in place.
llvm::Error write_file_atomically(llvm::StringRef path, llvm::StringRef bytes);

/// Refuses an output path that names one of `inputs`, or an existing source or header.
llvm::Error refuse_to_overwrite(const std::string &output, llvm::ArrayRef<std::string> inputs);

/// Makes way for a report, so that an old one cannot pass for it. Refuses as above, and also to
/// replace an image or any other binary file. Does nothing if the path is empty.
llvm::Error remove_old_report(const std::string &path, llvm::ArrayRef<std::string> inputs);

} // namespace gridtest::loader
