#include "loader/support/flags.h"

#include "llvm/ADT/StringExtras.h"

namespace gridtest::loader {
namespace {

using llvm::Error;
using llvm::StringRef;

bool is_prefix(const Flag &flag) { return flag.form >= Form::Joined; }

Error apply(const Flag &flag, llvm::ArrayRef<std::string> &words) {
  const StringRef word = words.front();
  const bool has_value = is_prefix(flag) ? word != flag.name : word.contains('=');
  const bool takes_next = flag.form == Form::PrefixAndNext ||
                          (!has_value && (flag.form == Form::Value || flag.form == Form::Joined));
  Given given{flag.name, is_prefix(flag) ? word.substr(flag.name.size()) : word.split('=').second,
              words.take_front(takes_next ? 2 : 1)};
  words = words.drop_front(given.words.size());
  if (takes_next && given.words.size() < 2)
    return fail(word + " needs a value" +
                (flag.value_name.empty() ? "" : (": " + flag.name + " " + flag.value_name).str()));
  if (!has_value && flag.form == Form::Equals)
    return fail(word + " needs a value, after '='");
  if (takes_next)
    given.value = given.words[1];
  else if (!has_value && flag.form == Form::Switch)
    given.value = "1";
  return flag.action(given);
}

} // namespace

Error Given::give(const llvm::Twine &wanted) const {
  return fail(source + " cannot be '" + value + "'; give " + wanted);
}

const Flag *FlagTable::find(StringRef word) const {
  const StringRef name = word.split('=').first;
  const Flag *longest = nullptr;
  for (const Flag &flag : flags_) {
    if (!is_prefix(flag) &&
        (name == flag.name || (flag.takes_one_dash && name == StringRef(flag.name).drop_front())))
      return &flag;
    if (is_prefix(flag) && word.starts_with(flag.name) &&
        (!longest || flag.name.size() > longest->name.size()))
      longest = &flag;
  }
  return longest;
}

Error FlagTable::parse(llvm::ArrayRef<std::string> words, Otherwise otherwise) const {
  std::optional<std::string> first;
  while (!words.empty()) {
    const Flag *flag = find(words.front());
    if (Error error = flag ? apply(*flag, words) : otherwise(words))
      first = first.value_or(toString(std::move(error)));
  }
  return first ? fail(*first) : Error::success();
}

Error FlagTable::parse(llvm::ArrayRef<std::string> words, Words &operands) const {
  return parse(words, [&](llvm::ArrayRef<std::string> &rest) -> Error {
    const std::string &word = rest.consume_front();
    if (word.starts_with("-"))
      return unknown(word);
    operands.push_back(word);
    return Error::success();
  });
}

Error FlagTable::unknown(StringRef word, StringRef hint) const {
  std::vector<StringRef> names;
  for (const Flag &flag : flags_)
    if (StringRef name = flag.name; name.consume_front("--"))
      names.push_back(name);
  const StringRef nearest = nearest_word(word.ltrim('-').split('=').first, names);
  return fail("unknown flag " + word + "; " +
              (nearest.empty() ? hint.str() : "did you mean --" + nearest.str() + "?"));
}

std::string FlagTable::help() const {
  constexpr size_t k_column = 28;
  std::string text;
  for (const Flag &flag : flags_) {
    std::string line = "  " + flag.name + " " + flag.value_name.str();
    line.resize(std::max(k_column, line.size() + 1), ' ');
    if (!flag.help.empty())
      text +=
          line + llvm::join(llvm::split(flag.help, '\n'), "\n" + std::string(k_column, ' ')) + "\n";
  }
  return text;
}

Flag::Action set_switch(bool &field) {
  return [&field](const Given &given) -> Error {
    const bool is_on = given.value == "1" || given.value.equals_insensitive("true");
    if (!is_on && given.value != "0" && !given.value.equals_insensitive("false"))
      return given.give("1 or 0");
    field = is_on;
    return Error::success();
  };
}

Flag::Action set_text(std::string &field) {
  return [&field](const Given &given) -> Error {
    field = given.value;
    return field.empty() ? fail(given.source + " needs a value") : Error::success();
  };
}

Flag::Action set_choice(std::string &field, Words choices) {
  return [&field, choices = std::move(choices)](const Given &given) -> Error {
    if (!llvm::is_contained(choices, given.value))
      return given.give(llvm::join(llvm::ArrayRef(choices).drop_back(), ", ") + " or " +
                        choices.back());
    field = given.value;
    return Error::success();
  };
}

Flag::Action add_text(Words &list) {
  return [&list](const Given &given) { return set_text(list.emplace_back())(given); };
}

Flag::Action set_size(uint64_t &field, uint64_t low, uint64_t high, StringRef range) {
  return [=, &field](const Given &given) -> Error {
    StringRef text = given.value;
    uint64_t value = 0;
    bool bad = text.consumeInteger(10, value);
    size_t unit = text.empty() ? StringRef::npos : StringRef("KMG").find(llvm::toUpper(text[0]));
    unsigned shift = unit == StringRef::npos ? 0 : 10 * (unit + 1);
    text = text.drop_front(shift != 0);
    bad |= !text.empty() && text != "B" && text != "iB";
    if (bad || value > high >> shift || value << shift < low)
      return given.give("a size from " + range + ", in bytes or with K, M or G");
    field = value << shift;
    return Error::success();
  };
}

Flag::Action pass_on(Words &list) {
  return [&list](const Given &given) {
    llvm::append_range(list, given.words);
    return Error::success();
  };
}

std::vector<Flag> help_flags(bool &wanted) {
  return {{"--help", Form::Switch, "", "Print this", set_switch(wanted), true},
          {"-h", Form::Switch, "", "", set_switch(wanted)}};
}

StringRef nearest_word(StringRef word, llvm::ArrayRef<StringRef> known) {
  StringRef nearest;
  unsigned least = word.size() / 3 + 2;
  for (StringRef candidate : known) {
    if (unsigned distance = word.edit_distance(candidate, true, least); distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

} // namespace gridtest::loader
