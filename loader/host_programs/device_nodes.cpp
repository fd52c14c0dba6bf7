// Landlock can only allow, so the rules name all that lies beside the way to those files.
#include "loader/host_programs/device_nodes.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace gridtest::loader {
namespace {

constexpr uint64_t k_opening = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE;
/// Any rules forbid moving a file to another folder, unless they have this right, of Linux 5.19.
constexpr uint64_t k_moving = 1 << 13;

std::vector<std::string> entries_of(const char *folder) {
  std::vector<std::string> paths;
  std::error_code code;
  for (llvm::sys::fs::directory_iterator entry(folder, code, false), end; entry != end && !code;
       entry.increment(code))
    paths.push_back(entry->path());
  return paths;
}

/// `dxg` is how Windows lends a GPU to Linux.
bool is_gpu_node(llvm::StringRef path) {
  return path.starts_with("/dev/nvidia") || path == "/dev/kfd" || path == "/dev/dxg";
}

void allow(const Descriptor &rules, const std::string &path) {
  const Descriptor file(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  const landlock_path_beneath_attr rule{
      k_opening | (llvm::sys::fs::is_directory(path) ? k_moving : 0), file.get()};
  syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

} // namespace

Descriptor rules_against_gpus() {
  std::vector<std::string> paths = entries_of("/dev");
  if (std::erase_if(paths, is_gpu_node) == 0)
    return {};
  const landlock_ruleset_attr handled{k_opening | k_moving};
  Descriptor rules(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0));
  llvm::append_range(paths, entries_of("/"));
  for (const std::string &path : paths)
    if (rules && path != "/dev" && !llvm::sys::fs::is_symlink_file(path))
      allow(rules, path);
  return rules;
}

bool submit_to(const Descriptor &rules) {
  return !rules || (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                    syscall(SYS_landlock_restrict_self, rules.get(), 0) == 0);
}

} // namespace gridtest::loader
