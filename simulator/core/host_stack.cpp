#include "simulator/core/host_stack.h"

#include "simulator/core/driver_support.h"

#include <algorithm>
#include <clocale>
#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

namespace gridtest::simulator {
namespace {

constexpr size_t k_host_pcs_kept = 40;

/// Their frames stand between the program and the simulator, or below `main`.
bool is_runtime(std::string_view path) {
  constexpr std::string_view k_names[] = {"libgridtest-", "libcudart.",     "libcuda.",
                                          "libamdhip64.", "libhsa-runtime", "libc.so"};
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return std::ranges::any_of(k_names, [&](auto known) { return name.starts_with(known); });
}

HostLines open_host_lines() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void *>(open_host_lines), &self) == 0)
    return nullptr;
  char real[PATH_MAX];
  std::string path = realpath(self.dli_fname, real) != nullptr ? real : self.dli_fname;
  path.replace(path.rfind('/') + 1, std::string::npos, "libgridtest-host-lines.so");
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  // Under an auditor, a dlopen after the destructors resets the C library's thread-local storage,
  // which loses the tables of `isalpha`. This sets them again.
  uselocale(uselocale(nullptr));
  return library != nullptr ? reinterpret_cast<HostLines>(dlsym(library, k_host_lines_entry))
                            : nullptr;
}

class HostCode final : public Code {
public:
  void describe(uint64_t pc, std::vector<SourceFrame> &frames) const override {
    static const HostLines k_lines = open_host_lines();
    Dl_info symbol{};
    link_map *file = nullptr;
    if (k_lines == nullptr ||
        dladdr1(reinterpret_cast<void *>(pc), &symbol, reinterpret_cast<void **>(&file),
                RTLD_DL_LINKMAP) == 0 ||
        is_runtime(file->l_name))
      return;
    k_lines(
        file->l_name[0] == '\0' ? "/proc/self/exe" : file->l_name, pc - file->l_addr,
        [](void *context, const char *function, const char *source, unsigned line) {
          static_cast<std::vector<SourceFrame> *>(context)->push_back({function, source, line});
        },
        &frames);
  }

  bool is_host() const override { return true; }
};

_Unwind_Reason_Code add_frame(_Unwind_Context *frame, void *context) {
  auto &pcs = *static_cast<std::vector<uint64_t> *>(context);
  pcs.push_back(_Unwind_GetIP(frame) - 1); // Within the call, not after it.
  return pcs.size() < k_host_pcs_kept ? _URC_NO_REASON : _URC_END_OF_STACK;
}

} // namespace

std::shared_ptr<const StackTrace> origin_here() {
  if (!environment().is_host_program)
    return nullptr;
  static const auto &k_code = *new std::shared_ptr<const Code>(std::make_shared<HostCode>());
  auto site = std::make_shared<StackTrace>(StackTrace{.code = k_code});
  _Unwind_Backtrace(add_frame, &site->pcs);
  return site;
}

Finding finding_here(protocol::FindingKind kind, const std::string &headline) {
  const std::shared_ptr<const StackTrace> site = origin_here();
  return site ? finding_at(kind, *site, headline) : Finding{kind, "", 0, headline};
}

} // namespace gridtest::simulator
