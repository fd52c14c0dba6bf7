#include "loader/backends/driver.h"

#include "loader/support/error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>
#include <link.h>

namespace gridtest::loader {

char NoDriver::ID;

llvm::Expected<Library> Library::open(const std::string &name) {
  // Where `gridtest exec` runs a loader, the loader's own findings and rules are still its own.
  unsetenv(protocol::k_agent_variable);
  unsetenv("GRIDTEST_SIM_HOST_PROGRAM");
  Library library;
  library.name_ = name;
  library.handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library.handle_) {
    llvm::StringRef why = dlerror();
    // A library that is there but lacks one of its own is a broken driver, not an absent one.
    if (why.starts_with(name + ": cannot open shared object file: No such file"))
      return llvm::make_error<NoDriver>(name + " was not found");
    return fail("cannot open the driver " + why);
  }
  if (auto entry =
          reinterpret_cast<protocol::SimulatorEntry>(library.find(protocol::k_simulator_entry))) {
    library.simulator_ = entry(protocol::k_simulator_version);
    if (!library.simulator_)
      return fail(name + " is the simulator of another Gridtest release; use this one's");
  }
  return library;
}

std::string Library::path() const {
  link_map *map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void *>(&map)) == 0 ? map->l_name : name_;
}

void *Library::find(const char *name) const { return dlsym(handle_, name); }

llvm::Error Library::lacks(const char *name) const {
  return fail(name_ + " lacks " + name + "; it is too old, or not this vendor's driver");
}

std::string find_hsa_runtime(llvm::StringRef opt) {
  constexpr char k_name[] = "libhsa-runtime64.so.1";
  std::vector<std::string> folders, releases;
  for (llvm::StringRef folder : llvm::split(getenv("LD_LIBRARY_PATH"), ':'))
    folders.emplace_back(folder);
  if (llvm::StringRef rocm = getenv("ROCM_PATH"); !rocm.empty())
    folders.push_back((rocm + "/lib").str());
  folders.push_back((opt + "/rocm/lib").str());
  std::error_code code;
  for (llvm::sys::fs::directory_iterator entry(opt, code), end; entry != end && !code;
       entry.increment(code))
    if (llvm::sys::path::filename(entry->path()).starts_with("rocm-"))
      releases.push_back(entry->path() + "/lib");
  llvm::sort(releases,
             [](llvm::StringRef a, llvm::StringRef b) { return a.compare_numeric(b) > 0; });
  for (const std::string &folder : llvm::concat<std::string>(folders, releases))
    if (!folder.empty() && llvm::sys::fs::exists(folder + "/" + k_name))
      return folder + "/" + k_name;
  return k_name;
}

std::string check_extent(const char *what, const Extent &extent, const Extent &limit) {
  for (size_t axis = 0; axis < 3; ++axis)
    if (extent[axis] == 0 || extent[axis] > limit[axis])
      return std::to_string(extent[axis]) + " " + what + " along " + "xyz"[axis] +
             " cannot run; this device takes 1 to " + std::to_string(limit[axis]);
  return {};
}

} // namespace gridtest::loader
