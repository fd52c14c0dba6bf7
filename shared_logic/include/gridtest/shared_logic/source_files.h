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

/// The toolkit's folder may end in a version, as "/cuda-13.0" does.
inline bool is_in_toolkit(const char *path, const char *folder) {
  for (const char *rest = path; (rest = strstr(rest, folder)) != nullptr;) {
    rest += strlen(folder);
    if (strncmp(rest + strspn(rest, "-.0123456789"), "/include/", 9) == 0)
      return true;
  }
  return false;
}

/// Whether a source file is the compiler's, the C++ library's, a vendor's toolkit's or Gridtest's.
/// A report blames the innermost line that is not.
inline bool is_library_file(const char *path) {
  const char *const folders[] = {"/lib/clang/",      "/include/c++/",  "-linux/include/",
                                 "/bin/../include/", "/include/cccl/", "/usr/include/",
                                 "/include/hip/amd_"};
  for (const char *folder : folders)
    if (strstr(path, folder) != nullptr)
      return true;
  return is_in_toolkit(path, "/cuda") || is_in_toolkit(path, "/opt/rocm") || is_gridtest_file(path);
}

} // namespace gridtest::shared_logic
