// Whose a source file is, by its path in a line table.
#pragma once

#include <string.h>

namespace gridtest::shared_logic {

inline bool is_gridtest_file(const char *path) {
  const char *const folders[] = {"lib/gridtest/", "gridtest/startup/",
                                 "gridtest/test_framework/library/"};
  for (const char *folder : folders)
    if (strstr(path, folder) != nullptr)
      return true;
  return false;
}

/// Whether a source file is the compiler's, the C++ library's or Gridtest's. A report blames the
/// innermost line that is not.
inline bool is_library_file(const char *path) {
  return is_gridtest_file(path) || strstr(path, "/lib/clang/") != nullptr ||
         strstr(path, "/include/c++/") != nullptr;
}

} // namespace gridtest::shared_logic
