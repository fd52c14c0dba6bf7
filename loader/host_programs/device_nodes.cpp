// Landlock can only allow, so the rules name all that lies beside the way to those files.
#include "loader/host_programs/device_nodes.h"

#include "loader/support/files.h"

#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

namespace gridtest::loader {
namespace {

// The headers of an older system lack Landlock's calls, and its kernel refuses them.
constexpr long k_create_ruleset = 444, k_add_rule = 445, k_restrict_self = 446;
constexpr int k_path_beneath = 1;
struct [[gnu::packed]] PathRule {
  uint64_t allowed;
  int32_t file;
};

constexpr uint64_t k_opening = 1 << 1 | 1 << 2; ///< A file, to write or to read.
/// Any rules forbid moving a file to another folder, unless they have this right, of Linux 5.19.
constexpr uint64_t k_moving = 1 << 13;

/// `dxg` is how Windows lends a GPU to Linux.
bool is_gpu_node(llvm::StringRef path) {
  return path.starts_with("/dev/nvidia") || path == "/dev/kfd" || path == "/dev/dxg";
}

void allow(const Descriptor &rules, const std::string &path) {
  const Descriptor file(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  const PathRule rule{k_opening | (llvm::sys::fs::is_directory(path) ? k_moving : 0), file.get()};
  syscall(k_add_rule, rules.get(), k_path_beneath, &rule, 0);
}

} // namespace

Descriptor rules_against_gpus() {
  std::set<std::string> paths = entries_of("/dev");
  if (std::erase_if(paths, is_gpu_node) == 0)
    return {};
  const uint64_t handled = k_opening | k_moving;
  Descriptor rules(syscall(k_create_ruleset, &handled, sizeof handled, 0));
  paths.merge(entries_of("/"));
  for (const std::string &path : paths)
    if (rules && path != "/dev" && !llvm::sys::fs::is_symlink_file(path))
      allow(rules, path);
  return rules;
}

bool submit_to(const Descriptor &rules) {
  return !rules || (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                    syscall(k_restrict_self, rules.get(), 0) == 0);
}

} // namespace gridtest::loader
