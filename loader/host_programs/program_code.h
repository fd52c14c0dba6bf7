// A host program with its libraries: whether it can be simulated, and as which processor.
#pragma once

#include "loader/host_programs/elf_file.h"
#include "loader/image/image.h"

namespace gridtest::loader {

class ProgramCode {
public:
  /// Finds the libraries as the dynamic linker will, and runs none of their code. A script has no
  /// code of its own.
  static llvm::Expected<ProgramCode> of_program(const std::string &path);
  /// Of a running process. The first file is its program.
  static llvm::Expected<ProgramCode> of_files(llvm::ArrayRef<std::string> paths);

  /// Nothing if it neither holds device code nor links to a vendor's library.
  std::optional<Vendor> vendor() const;
  bool is_googletest() const;
  /// Of its libraries together.
  uint64_t static_tls_bytes() const;

  /// Fails, with the cause and the cure, if no processor would help.
  llvm::Error check_for_simulator() const;
  /// The simulated processor to run it on: `wanted`, unless that is empty.
  llvm::Expected<std::string> choose_processor(Vendor vendor, const std::string &wanted) const;

  /// The processors that it has code for, the newest first.
  Words targets(Vendor vendor) const;
  bool fits_gpu(const std::string &processor) const;

private:
  Words all(Words ElfFacts::*list) const;
  llvm::Error check_imports() const;
  llvm::Expected<std::string> choose_for_ptx(const std::string &wanted) const;
  llvm::Expected<std::string> choose_for_code_objects(const std::string &wanted) const;
  const std::string &name() const { return files_.front().path; }

  std::vector<ElfFacts> files_;
};

/// Fails, naming those that are, if the processor is not simulated.
llvm::Error check_simulated(const std::string &processor);

} // namespace gridtest::loader
