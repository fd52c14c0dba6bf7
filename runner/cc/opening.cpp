// A header can be parsed ahead of a source if nothing that comes before it there changes its
// meaning. That holds in two cases.
//
// A source may begin with nothing but includes of standard headers and ours, whose order does not
// matter. Then ours are parsed ahead. If a toolkit's headers are among them, all are, in order.
//
// Or it comes to one of ours after headers of its own, which may declare printers or set
// GoogleTest's macros. Then only the standard headers that ours would bring are parsed ahead, and
// only if nothing on the way configures them.
#include "runner/cc/opening.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

namespace gridtest::runner {
namespace {

using llvm::StringRef;
using loader::Words;

constexpr StringRef k_framework_headers[] = {"gtest/gtest.h", "gmock/gmock.h",
                                             "gridtest/gridtest.h"};
constexpr char k_standard_set[] = "gridtest/test/standard.h";
constexpr StringRef k_c_headers[] = {"assert.h", "ctype.h",  "errno.h",  "float.h",  "inttypes.h",
                                     "limits.h", "math.h",   "stdarg.h", "stddef.h", "stdint.h",
                                     "stdio.h",  "stdlib.h", "string.h", "time.h"};
constexpr StringRef k_harmless_pragmas[] = {
    "once",       "unroll", "warning",  "GCC diagnostic", "clang diagnostic", "GCC system_header",
    "clang loop", "region", "endregion"};

bool is_name_character(char character) { return llvm::isAlnum(character) || character == '_'; }

/// A line such as `#include <vector>`.
struct Directive {
  StringRef name, rest;

  explicit Directive(StringRef line) {
    if (line = line.ltrim(); line.consume_front("#")) {
      name = line.ltrim().take_while(is_name_character);
      rest = line.ltrim().drop_front(name.size()).trim();
    }
  }

  bool is_quoted() const { return rest.starts_with("\""); }
  /// Empty if a macro names it.
  StringRef header() const {
    return is_quoted() || rest.starts_with("<")
               ? rest.substr(1).split(is_quoted() ? '"' : '>').first
               : "";
  }
};

StringRef without_leading_comments(StringRef text) {
  for (text.consume_front("\xef\xbb\xbf");; text = text.ltrim()) {
    if (text.starts_with("//") && !text.split('\n').first.rtrim().ends_with("\\"))
      text = text.split('\n').second;
    else if (text.consume_front("/*"))
      text = text.split("*/").second;
    else if (text.empty() || !llvm::isSpace(text.front()))
      return text;
  }
}

class Opening {
public:
  explicit Opening(const SearchFolders &folders) : folders_(folders) {}

  Words leading_headers(StringRef text, const std::string &file) const {
    Words all;
    bool has_toolkit = false;
    for (;;) {
      text = without_leading_comments(text);
      const Directive line(text.split('\n').first);
      const StringRef header = line.name == "include" ? line.header() : "";
      const std::string found = header.empty() ? "" : locate(line, file);
      const bool is_toolkits = llvm::any_of(folders_.toolkit, [&](StringRef folder) {
        return found == (folder + "/" + header).str();
      });
      const bool is_standard = !header.empty() && (llvm::all_of(header, is_name_character) ||
                                                   llvm::is_contained(k_c_headers, header));
      if (!is_toolkits && !(found.empty() && (is_standard || is_framework(header))))
        break;
      has_toolkit |= is_toolkits;
      all.emplace_back(header);
      text = text.substr(header.end() + 1 - text.begin());
    }
    if (has_toolkit)
      return all;
    Words ours;
    for (const StringRef header : k_framework_headers)
      if (llvm::is_contained(all, header))
        ours.emplace_back(header);
    return ours;
  }

  enum class Way { Open, ReachesFramework, Barred };

  /// Conditions and comments are not looked at, so this may find more than the compiler will.
  Way follow(StringRef text, const std::string &file) {
    for (const StringRef line : llvm::split(text, '\n'))
      if (const Way way = follow(Directive(line), file); way != Way::Open)
        return way;
    return Way::Open;
  }

private:
  static bool is_framework(StringRef header) {
    return llvm::is_contained(k_framework_headers, header);
  }

  Way follow(const Directive &line, const std::string &file) {
    if (line.name == "define" || line.name == "undef")
      return line.rest.starts_with("_LIBCPP") || line.rest.starts_with("__STDC") ? Way::Barred
                                                                                 : Way::Open;
    if (line.name == "pragma")
      return llvm::any_of(k_harmless_pragmas,
                          [&](StringRef it) { return line.rest.starts_with(it); })
                 ? Way::Open
                 : Way::Barred;
    if (line.name != "include")
      return Way::Open;
    if (line.header().empty())
      return Way::Barred;
    const std::string found = locate(line, file);
    if (found.empty())
      return is_framework(line.header()) ? Way::ReachesFramework : Way::Open;
    llvm::SmallString<128> real;
    if (llvm::sys::fs::real_path(found, real) || !seen_.insert(real).second)
      return Way::Open;
    const auto buffer = llvm::MemoryBuffer::getFile(found);
    return buffer ? follow((*buffer)->getBuffer(), found) : Way::Barred;
  }

  /// The file, if it is in one of the user's folders. Ours come before all but the quoted ones.
  std::string locate(const Directive &line, const std::string &from) const {
    Words searched;
    if (line.is_quoted()) {
      searched.emplace_back(
          llvm::sys::path::has_parent_path(from) ? llvm::sys::path::parent_path(from) : ".");
      llvm::append_range(searched, folders_.quoted);
    }
    if (!is_framework(line.header()))
      llvm::append_range(searched, folders_.user);
    for (const std::string &folder : searched)
      if (std::string file = folder + "/" + line.header().str();
          llvm::sys::fs::is_regular_file(file))
        return file;
    return {};
  }

  const SearchFolders &folders_;
  llvm::StringSet<> seen_;
};

} // namespace

std::optional<Words> headers_ahead_of(const std::string &source, const SearchFolders &folders) {
  // A pipe can be read only once.
  if (!llvm::sys::fs::is_regular_file(source))
    return std::nullopt;
  const auto buffer = llvm::MemoryBuffer::getFile(source, false, true, /*IsVolatile=*/true);
  if (!buffer)
    return std::nullopt;
  Opening opening(folders);
  Words headers = opening.leading_headers((*buffer)->getBuffer(), source);
  if (headers.empty() &&
      opening.follow((*buffer)->getBuffer(), source) == Opening::Way::ReachesFramework)
    headers.emplace_back(k_standard_set);
  return headers;
}

} // namespace gridtest::runner
