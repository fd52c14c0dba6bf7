#include "loader/backends/driver.h"
#include "loader/support/files.h"

#include "llvm/Support/FileSystem.h"

#include <gtest/gtest.h>

namespace gridtest::loader {
namespace {

TEST(HsaRuntime, IsTakenFromWhereRocmIsInstalled) {
  const std::string opt = temporary_path();
  const auto install = [&](const std::string &folder) {
    std::string path = opt + "/" + folder + "/lib/libhsa-runtime64.so.1";
    llvm::cantFail(write_file_atomically(path, ""));
    return path;
  };
  setenv("ROCM_PATH", (opt + "/named").c_str(), 1);
  setenv("LD_LIBRARY_PATH", (":" + opt + "/searched/lib").c_str(), 1);
  EXPECT_EQ(find_hsa_runtime(opt), "libhsa-runtime64.so.1");
  // Each of these comes before the last.
  for (const char *folder : {"rocm-6.9.0", "rocm-6.10.0", "rocm", "named", "searched"}) {
    const std::string path = install(folder);
    EXPECT_EQ(find_hsa_runtime(opt), path);
  }
  EXPECT_FALSE(llvm::sys::fs::remove_directories(opt));
}

} // namespace
} // namespace gridtest::loader
