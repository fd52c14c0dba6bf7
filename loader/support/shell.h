// Commands that a user can paste into a POSIX shell.
#pragma once

#include "llvm/ADT/StringExtras.h"

namespace gridtest::loader {

inline std::string shell_word(llvm::StringRef word, llvm::StringRef plain = "_-+=/.,:@%") {
  const auto is_plain = [&](char c) { return llvm::isAlnum(c) || plain.contains(c); };
  if (!word.empty() && llvm::all_of(word, is_plain))
    return word.str();
  return "'" + llvm::join(llvm::split(word, '\''), "'\\''") + "'";
}

/// A bare first word with a '=' would be an assignment, and one with a '%' a job.
inline std::string shell_command(llvm::ArrayRef<std::string> words) {
  std::string text = shell_word(words.front(), "_-+/.,:@");
  for (const std::string &word : words.drop_front())
    text += " " + shell_word(word);
  return text;
}

/// A path that no program takes for a flag or a response file.
inline std::string as_operand(llvm::StringRef path) {
  return (path.starts_with("-") || path.starts_with("@") ? "./" : "") + path.str();
}

} // namespace gridtest::loader
