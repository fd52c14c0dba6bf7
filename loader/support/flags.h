// The parser of every command's flags. A command lists its flags as rows, each with what it does.
#pragma once

#include "loader/support/error.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <functional>

namespace gridtest::loader {

using Words = std::vector<std::string>;

/// How a flag takes its value.
enum class Form : uint8_t {
  Switch,        ///< `--name`, which stands for `--name=1`
  Value,         ///< `--name VALUE` or `--name=VALUE`
  Equals,        ///< `--name=VALUE`
  Joined,        ///< `-I VALUE` or `-IVALUE`
  Prefix,        ///< Any word that starts with the name
  PrefixAndNext, ///< The same, and the word after it
};

/// One use of a flag.
struct Given {
  std::string source; ///< The flag's name, or that of the variable which set it.
  llvm::StringRef value;
  llvm::ArrayRef<std::string> words; ///< As they were typed.

  /// The error for a value that is not `wanted`.
  llvm::Error give(const llvm::Twine &wanted) const;
};

struct Flag {
  using Action = std::function<llvm::Error(const Given &)>;

  std::string name; ///< With its dashes.
  Form form;
  llvm::StringRef value_name;
  llvm::StringRef help; ///< Empty for a flag that another one's help explains.
  Action action;
  bool takes_one_dash = false; ///< As well as two.
};

class FlagTable {
public:
  /// Takes what is no flag, from the front of the words.
  using Otherwise = llvm::function_ref<llvm::Error(llvm::ArrayRef<std::string> &words)>;

  FlagTable(std::vector<Flag> flags = {}) : flags_(std::move(flags)) {}
  void add(llvm::ArrayRef<Flag> flags) { llvm::append_range(flags_, flags); }

  /// A whole name wins over a prefix. Null if the word is none of these flags.
  const Flag *find(llvm::StringRef word) const;

  /// Returns the first error, but reads on after it. So a caller learns which old report to remove.
  llvm::Error parse(llvm::ArrayRef<std::string> words, Otherwise otherwise) const;
  /// The same, where a word that starts with a dash must be a flag.
  llvm::Error parse(llvm::ArrayRef<std::string> words, Words &operands) const;

  /// Suggests the nearest flag, or else says `hint`.
  llvm::Error unknown(llvm::StringRef word, llvm::StringRef hint = "see --help") const;
  /// A line for each flag.
  std::string help() const;

private:
  std::vector<Flag> flags_;
};

// The usual actions. Each refers to its field, which must outlive the table.
Flag::Action set_switch(bool &field);
Flag::Action set_text(std::string &field);
Flag::Action set_choice(std::string &field, Words choices);
Flag::Action add_text(Words &list);
/// In bytes, or with K, M or G. `range` words the limits.
Flag::Action set_size(uint64_t &field, uint64_t low, uint64_t high, llvm::StringRef range);
/// For a flag that is another program's.
Flag::Action pass_on(Words &list);

template <class Number> Flag::Action set_number(Number &field, uint64_t low, uint64_t high) {
  return [&field, low, high](const Given &given) -> llvm::Error {
    uint64_t value = 0;
    llvm::StringRef digits = given.value;
    const unsigned base = digits.consume_front_insensitive("0x") ? 16 : 10;
    if (digits.getAsInteger(base, value) || value < low || value > high)
      return given.give("a whole number from " + llvm::Twine(low) + " to " + llvm::Twine(high));
    field = value;
    return llvm::Error::success();
  };
}

/// `--help` and `-h`.
std::vector<Flag> help_flags(bool &wanted);

/// The nearest of `known` to a misspelt `word`, or nothing if none is near.
llvm::StringRef nearest_word(llvm::StringRef word, llvm::ArrayRef<llvm::StringRef> known);

} // namespace gridtest::loader
