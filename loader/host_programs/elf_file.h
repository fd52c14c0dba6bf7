// What one program or shared library for the host says about its use of a GPU.
#pragma once

#include "loader/support/flags.h"

#include "llvm/ADT/StringSet.h"

namespace gridtest::loader {

struct ElfFacts {
  std::string path;
  bool is_program = false;
  std::string dynamic_linker; ///< Empty if it is linked statically.
  Words needed;
  Words cuda_imports; ///< The runtime's and the driver's functions that it must find.
  llvm::StringSet<> cuda_exports;
  uint64_t static_tls_bytes = 0; ///< What it needs of each thread's first block of storage.

  bool has_static_runtime = false;
  Words ptx, cubins, code_objects; ///< Their processors, each once.
};

/// Whether the file starts as a program or library for this machine's CPU does.
bool is_host_elf(const std::string &path);

llvm::Expected<ElfFacts> read_elf_facts(const std::string &path);

/// Whether GoogleTest's own code is in the file.
bool holds_googletest(const std::string &path);

} // namespace gridtest::loader
