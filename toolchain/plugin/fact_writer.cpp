// Writes the table of facts, and gives out the columns that are its keys.
#include "gridtest/shared_logic/source_files.h"
#include "toolchain/plugin/facts.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>

namespace gridtest::toolchain {

llvm::DILocation *with_column(const llvm::DILocation &location, unsigned column) {
  // A line of 0 would have no column.
  return llvm::DILocation::get(location.getContext(), std::max(location.getLine(), 1U), column,
                               location.getScope(), location.getInlinedAt());
}

namespace {

/// With `formatv`, another release of clang could not even load the plugin to hear why it is
/// refused.
std::string spaced(std::initializer_list<uint32_t> numbers) {
  return llvm::join(llvm::map_range(numbers, [](uint32_t it) { return std::to_string(it); }), " ");
}

} // namespace

uint32_t FactWriter::add_row(char kind, const std::string &row, uint32_t &count) {
  const std::string whole = protocol::k_fact_prefix + (kind + (' ' + row));
  uint32_t &number = numbers_[whole];
  if (number == 0) {
    number = ++count;
    text_ += whole + '\n';
  }
  return number;
}

uint32_t FactWriter::add_string(llvm::StringRef text) {
  std::string escaped;
  for (const char letter : text)
    if (llvm::isAlnum(letter) || llvm::StringRef("_./-+").contains(letter))
      escaped += letter;
    else
      escaped += '%' + llvm::utohexstr(static_cast<uint8_t>(letter), false, 2);
  return add_row('s', escaped, strings_);
}

uint32_t FactWriter::add_frames(const llvm::DILocation *innermost) {
  if (innermost == nullptr)
    return 0;
  const uint32_t caller = add_frames(innermost->getInlinedAt());
  llvm::SmallString<128> file;
  if (!llvm::sys::path::is_absolute(innermost->getFilename()))
    file = innermost->getDirectory();
  llvm::sys::path::append(file, innermost->getFilename());
  if (shared_logic::is_gridtest_file(file.c_str()))
    return caller;
  const llvm::DISubprogram &function = *innermost->getScope()->getSubprogram();
  const uint32_t name = add_string(function.getLinkageName().empty() ? function.getName()
                                                                     : function.getLinkageName());
  return add_row('f', spaced({name, add_string(file), innermost->getLine(), caller}), frames_);
}

llvm::DILocation *FactWriter::add(llvm::DILocation &location, const protocol::Fact &fact) {
  const unsigned line = std::max(location.getLine(), 1U);
  const std::string members =
      spaced({static_cast<uint32_t>(fact.role), static_cast<uint32_t>(fact.scope), fact.acquires,
              fact.releases, fact.polls, fact.begin, fact.size, fact.frames});
  uint32_t &column = numbers_[std::to_string(line) + ' ' + members];
  if (column == 0) {
    column = protocol::k_first_fact_column + columns_used_[line]++;
    // A line has room for some 32,000 different facts. The rest are read from the instructions.
    if (column >= protocol::k_ordered_column)
      return with_column(location, column = 0);
    text_ += protocol::k_fact_prefix + ("i " + spaced({line, column})) + ' ' + members + '\n';
  }
  return with_column(location, column);
}

void FactWriter::write_to(llvm::Module &module) const {
  const std::string table =
      protocol::k_facts_heading + std::to_string(protocol::k_facts_version) + '\n' + text_;
  if (module.getTargetTriple().isNVPTX())
    return module.appendModuleInlineAsm(table);
  std::string assembly = std::string(".pushsection ") + protocol::k_facts_section + ",\"\"\n";
  for (const llvm::StringRef row : llvm::split(llvm::StringRef(table).rtrim('\n'), '\n'))
    assembly += (".ascii \"" + row + "\\n\"\n").str();
  module.appendModuleInlineAsm(assembly + ".popsection\n");
}

} // namespace gridtest::toolchain
