// An auditor of the dynamic linker (LD_AUDIT), which puts the simulator in the vendors' place.
//
// The linker shows it every name before any search, so RPATH, an absolute path and `dlopen` are all
// covered. A vendor's library that has been given another name is known by its soname once it is
// mapped, which is before any of its code runs.
#include "loader/host_programs/inside/supervisor_link.h"
#include "loader/host_programs/vendor_libraries.h"

#include <climits>
#include <dlfcn.h>
#include <link.h>

namespace gridtest::loader {
namespace {

std::string own_folder() {
  Dl_info self{};
  dladdr(reinterpret_cast<void *>(&own_folder), &self);
  const std::string path = self.dli_fname;
  return path.substr(0, path.rfind('/') + 1);
}

/// Null for a library that is left as it is.
const StandIn *stand_in_for(const char *name) {
  const LibraryName library(name);
  if (const std::string why = library.refusal(); !why.empty())
    refuse_program(why);
  // The name without a version is a link for linkers, which some programs open all the same.
  if (library.stem == "libcudart" && library.version.empty())
    return std::end(k_stand_ins) - 1;
  return library.stand_in();
}

char *redirect(const char *name) {
  char target[PATH_MAX];
  const bool is_path = std::string_view(name).find('/') != std::string_view::npos;
  const StandIn *stand_in = is_path && realpath(name, target) ? stand_in_for(target) : nullptr;
  if (stand_in == nullptr)
    stand_in = stand_in_for(name);
  if (stand_in == nullptr)
    return const_cast<char *>(name);
  // The linker holds its lock from here until it has copied the name.
  static std::string &path = *new std::string;
  path = own_folder().append(stand_in->file);
  return path.data();
}

const char *soname_of(const link_map &library) {
  ElfW(Addr) strings = 0;
  const ElfW(Dyn) *soname = nullptr;
  for (const ElfW(Dyn) *entry = library.l_ld; entry && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB)
      strings = entry->d_un.d_ptr;
    if (entry->d_tag == DT_SONAME)
      soname = entry;
  }
  // The linker adds the base to this entry, unless the table is read-only.
  if (strings < library.l_addr)
    strings += library.l_addr;
  return soname ? reinterpret_cast<const char *>(strings + soname->d_un.d_val) : "";
}

void vet(const link_map &library) {
  if (library.l_name[0] == '\0' || std::string_view(library.l_name).find('/') == std::string::npos)
    return; // The program itself, or the kernel's library.
  const char *soname = soname_of(library);
  char path[PATH_MAX], folder[PATH_MAX];
  if (stand_in_for(soname) == nullptr ||
      (realpath(library.l_name, path) && realpath(own_folder().c_str(), folder) &&
       std::string_view(path).starts_with(folder + std::string("/"))))
    return;
  refuse_program("loads " + std::string(library.l_name) + ", which is " + soname +
                 " under another name and could reach a GPU; load it by its own name");
}

} // namespace
} // namespace gridtest::loader

extern "C" {

[[gnu::visibility("default")]] unsigned la_version(unsigned version) {
  gridtest::loader::supervisor_address();
  return std::min<unsigned>(version, LAV_CURRENT);
}

[[gnu::visibility("default")]] char *la_objsearch(const char *name, uintptr_t *, unsigned stage) {
  return stage == LA_SER_ORIG ? gridtest::loader::redirect(name) : const_cast<char *>(name);
}

[[gnu::visibility("default")]] unsigned la_objopen(link_map *library, Lmid_t, uintptr_t *) {
  gridtest::loader::vet(*library);
  return 0;
}
}
