// Static libraries that were built beside a new glibc call a few of its new functions. With these
// supplied here, our programs also start on glibc 2.34, which RHEL 9 has.
#include <link.h>
#include <stdint.h>
#include <sys/random.h>

/// The start of glibc's `dl_find_object` on x86-64, which older headers lack.
struct FoundObject {
  uint64_t flags;
  uintptr_t start, end;
  void *link_map;
  uintptr_t unwind_table;
};

namespace {

struct Search {
  uintptr_t address;
  FoundObject *found;
};

int look_in(dl_phdr_info *object, size_t /*size*/, void *data) {
  const Search &search = *static_cast<Search *>(data);
  FoundObject found{};
  for (int index = 0; index < object->dlpi_phnum; ++index) {
    const ElfW(Phdr) &segment = object->dlpi_phdr[index];
    const uintptr_t start = object->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_GNU_EH_FRAME)
      found.unwind_table = start;
    if (segment.p_type == PT_LOAD && search.address - start < segment.p_memsz)
      found = {0, start, start + segment.p_memsz, nullptr, found.unwind_table};
  }
  if (found.end != 0)
    *search.found = found;
  return found.end != 0;
}

} // namespace

/// For LLVM; from glibc 2.36.
extern "C" [[gnu::visibility("hidden")]] uint32_t arc4random() noexcept {
  uint32_t value = 0;
  if (getrandom(&value, sizeof value, 0) != sizeof value)
    __builtin_trap();
  return value;
}

/// For the unwinder; from glibc 2.35.
[[gnu::visibility("hidden")]] int find_object(void *address,
                                              FoundObject *found) asm("_dl_find_object");
int find_object(void *address, FoundObject *found) {
  Search search{reinterpret_cast<uintptr_t>(address), found};
  return dl_iterate_phdr(look_in, &search) != 0 ? 0 : -1;
}
