#include "runner/cc/archives.h"

#include "gridtest/protocol/test_records.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <set>

namespace gridtest::runner {
namespace {

bool holds_tests(const std::string &file) {
  const auto archive = llvm::MemoryBuffer::getFile(file);
  return archive && (*archive)->getBuffer().starts_with("!<") &&
         (*archive)->getBuffer().contains(protocol::k_record_prefix);
}

} // namespace

std::string file_linked_by(const CompileRequest &request, const Argument &argument) {
  llvm::StringRef name = argument.linked;
  if (!name.consume_front("-l"))
    return llvm::sys::fs::is_regular_file(name) ? name.str() : "";
  const std::string file = name.consume_front(":") ? name.str() : "lib" + name.str() + ".a";
  std::vector<llvm::StringRef> folders;
  for (const Argument &other : request.arguments)
    if (llvm::StringRef folder = other.linked; folder.consume_front("-L"))
      folders.push_back(folder);
  if (const char *list = getenv("LIBRARY_PATH"))
    llvm::append_range(folders, llvm::split(list, ':'));
  for (const llvm::StringRef folder : folders)
    if (std::string path = (folder.empty() ? "." : folder.str()) + "/" + file;
        llvm::sys::fs::is_regular_file(path))
      return path;
  return {};
}

void link_test_archives_whole(CompileRequest &request) {
  std::set<llvm::sys::fs::UniqueID> seen;
  bool all_are_whole = false;
  for (Argument &argument : request.arguments) {
    const llvm::StringRef option = llvm::StringRef(argument.linked).ltrim('-');
    if (option == "whole-archive" || option == "no-whole-archive")
      all_are_whole = option == "whole-archive";
    const std::string file = file_linked_by(request, argument);
    llvm::sys::fs::UniqueID id;
    if (!holds_tests(file) || llvm::sys::fs::getUniqueID(file, id))
      continue;
    if (seen.insert(id).second && !all_are_whole)
      argument.words = {"-Wl,--whole-archive", "-Xlinker", file, "-Wl,--no-whole-archive"};
  }
}

} // namespace gridtest::runner
