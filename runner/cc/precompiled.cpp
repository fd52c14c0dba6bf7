// The header is made with the compilation's own flags, less those that cannot bear on it. So the
// files of a project share one, though each target has its own folders and macros.
#include "runner/cc/precompiled.h"

#include "loader/support/files.h"
#include "loader/support/paths.h"
#include "runner/cc/header_cache.h"
#include "runner/cc/opening.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

namespace gridtest::runner {
namespace {

using llvm::StringRef;

/// As many as <gridtest/ahead.h> takes.
constexpr size_t k_most_ahead = 16;

/// These put something else before the source, or ask for more than an object.
const llvm::Regex k_needs_plain_parse(
    "^(-include|-imacros|-ivfsoverlay|-fmodule|-E$|-MM?$|-H$|-###|-save-temps|--analyze|-Wp,|"
    "-Wsystem-headers|-X(preprocessor|arch))");
const llvm::Regex k_cannot_bear("^(-[Wo]|-w$|-M|-[cS]$|-fsyntax-only|-Qunused|-Xlinker|-[lL]|-v$|"
                                "-f(no-)?(color-|caret-)?diagnostics)");
/// Our headers and the standard ones test no macro in capitals but those that are reserved to them.
const llvm::Regex k_users_macro("^[A-Z][A-Z0-9_]{2,}(=|$)");
const llvm::Regex k_our_macro("^(GTEST|GMOCK|GRIDTEST|NDEBUG)");

std::optional<std::string> value_of(const Argument &argument, StringRef option) {
  if (!argument.name().starts_with(option))
    return std::nullopt;
  return argument.words.size() > 1 ? argument.words[1]
                                   : argument.name().drop_front(option.size()).str();
}

/// A compilation, as its precompiled header sees it.
struct Precompilation {
  Words flags;
  SearchFolders folders;
  std::string database; ///< The file of -MJ.
  bool awaits_rule = false;

  /// Returns false if there can be no such header.
  bool add(const Argument &argument, Language language) {
    if (k_needs_plain_parse.match(argument.name()) ||
        (argument.name() == "-Xclang" && StringRef(argument.words.back()).starts_with("-include")))
      return false;
    if (std::exchange(awaits_rule, argument.words.back() == "-dependency-file") || awaits_rule)
      return true;
    database = value_of(argument, "-MJ").value_or(database);
    const auto macro = value_of(argument, argument.name().starts_with("-U") ? "-U" : "-D");
    // A toolkit's headers test macros of any name.
    if (macro && language == Language::Cxx && k_users_macro.match(*macro) &&
        !k_our_macro.match(*macro))
      return true;
    if (const auto folder = value_of(argument, "-iquote"))
      return folders.quoted.push_back(*folder), true;
    if (const auto folder = value_of(argument, "-I"))
      return folders.user.push_back(*folder), true;
    if (const auto folder = value_of(argument, "-isystem")) {
      folders.user.push_back(*folder);
      if (language == Language::Cxx)
        return true;
    }
    if (!k_cannot_bear.match(argument.name()))
      llvm::append_range(flags, argument.words);
    return true;
  }

  void add_variables() {
    for (const char *name : k_search_variables)
      if (const StringRef list = getenv(name); !list.empty())
        for (const StringRef folder : llvm::split(list, ':'))
          folders.user.emplace_back(folder.empty() ? "." : folder);
  }
};

/// An editor's clang may be another release, and would fail on the header.
llvm::Error forget_header(const std::string &database, const std::string &header) {
  const auto buffer = llvm::MemoryBuffer::getFile(database, false, true, /*IsVolatile=*/true);
  std::string flags;
  llvm::raw_string_ostream(flags) << ", \"-include-pch\", " << llvm::json::Value(header);
  if (!buffer || !(*buffer)->getBuffer().contains(flags))
    return llvm::Error::success();
  const auto [before, after] = (*buffer)->getBuffer().split(flags);
  return loader::write_file_atomically(database, (before + after).str());
}

} // namespace

llvm::Expected<int> run_precompiled(const Words &command, RunClang run, StringRef toolkit_headers,
                                    bool takes_toolkit) {
  const auto request =
      llvm::expectedToOptional(parse_compile_request(llvm::ArrayRef(command).drop_front()));
  if (!request || request->links || getenv("CCC_OVERRIDE_OPTIONS") ||
      llvm::count_if(request->arguments, std::mem_fn(&Argument::is_source)) != 1)
    return run(command);
  const Argument &source = *llvm::find_if(request->arguments, std::mem_fn(&Argument::is_source));
  Precompilation made{.flags = {command.front()}};
  for (const Argument &argument : request->arguments)
    if (source.language == Language::C ||
        (&argument != &source && !made.add(argument, source.language)))
      return run(command);
  made.add_variables();
  const Words toolkit = {toolkit_headers.str(), (toolkit_headers + "/cccl").str()};
  if (takes_toolkit)
    made.folders.toolkit = toolkit;

  const std::optional<Words> headers = headers_ahead_of(source.words[0], made.folders);
  // The config files put much before any CUDA or HIP source.
  if (!headers || (headers->empty() && source.language == Language::Cxx))
    return run(command);
  for (const auto &[index, header] :
       llvm::enumerate(llvm::ArrayRef(*headers).take_front(k_most_ahead)))
    made.flags.push_back("-DGRIDTEST_AHEAD_" + std::to_string(index) + "=<" + header + ">");
  const bool is_cuda = llvm::is_contained(command, "cuda");
  const char *language = source.language == Language::Cxx ? "c++" : is_cuda ? "cuda" : "hip";
  llvm::append_range(made.flags, Words{"-Qunused-arguments", "-fpch-instantiate-templates", "-c",
                                       "-Xclang", "-emit-pch", "-x", language,
                                       loader::library_dir() + "/include/gridtest/ahead.h"});
  // A toolkit has headers of the same names as ours, and they were there when this one was made.
  llvm::erase_if(made.folders.user,
                 [&](const std::string &folder) { return llvm::is_contained(toolkit, folder); });
  const std::optional<std::string> header = cached_header(made.flags, made.folders.user);
  if (!header)
    return run(command);

  Words quicker = command;
  quicker.insert(quicker.begin() + 1, {"-include-pch", *header});
  llvm::Expected<int> status = run(quicker);
  if (status && !made.database.empty())
    GRIDTEST_TRY(forget_header(made.database, *header));
  return status;
}

} // namespace gridtest::runner
