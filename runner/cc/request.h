// What a `gridtest cc` command asks for.
#pragma once

#include "loader/support/flags.h"

namespace gridtest::runner {

using loader::Words;

enum class Language { None, C, Cxx, Offload };

/// An option with its value, or a file.
struct Argument {
  Words words;
  Language language = Language::None;
  /// What it is to the linker, if that may be a file or says where to find one: a path, `-lNAME`,
  /// `-LFOLDER` or another of the linker's own words.
  std::string linked = {};

  llvm::StringRef name() const { return words.front(); }
  bool is_source() const { return language != Language::None; }
  bool is_option() const { return name().starts_with("-"); }
};

struct CompileRequest {
  std::string architecture;
  std::vector<Argument> arguments;
  Words outputs;
  bool links = true;
  bool wants_help = false;
  bool wants_command = false;
  bool prints_repairs = false;
  /// It is worth precompiling a header that may serve only this source.
  bool will_be_repeated = false;

  bool is_nvidia() const { return llvm::StringRef(architecture).starts_with("sm_"); }
};

/// Reads response files too.
llvm::Expected<CompileRequest> parse_compile_request(llvm::ArrayRef<std::string> words);

/// The flags that a command which builds images passes on to `gridtest cc`.
std::vector<loader::Flag> compiler_flags(Words &passed);

} // namespace gridtest::runner
