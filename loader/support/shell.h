// Commands that a user can paste into a POSIX shell.
#pragma once

#include "llvm/ADT/StringExtras.h"

namespace gridtest::loader {

inline std::string shell_word(llvm::StringRef word) {
  const auto is_plain = [](char c) {
    return llvm::isAlnum(c) || llvm::StringRef("_-+=/.,:@%").contains(c);
  };
  if (!word.empty() && llvm::all_of(word, is_plain))
    return word.str();
  return "'" + llvm::join(llvm::split(word, '\''), "'\\''") + "'";
}

inline std::string shell_command(llvm::ArrayRef<std::string> words) {
  return llvm::join(llvm::map_range(words, shell_word), " ");
}

} // namespace gridtest::loader
