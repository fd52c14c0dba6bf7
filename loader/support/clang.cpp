#include "loader/support/clang.h"

#include "loader/support/error.h"
#include "loader/support/paths.h"
#include "loader/support/subprocess.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

namespace gridtest::loader {
namespace {

/// Those of Debian and Ubuntu, Fedora and RHEL, Arch, and Gentoo.
constexpr const char *k_usual_places[] = {"/usr/lib/llvm-22/bin", "/usr/lib64/llvm22/bin",
                                          "/usr/lib/llvm22/bin", "/usr/lib/llvm/22/bin"};

bool is_program(const std::string &file) {
  return llvm::sys::fs::can_execute(file) && !llvm::sys::fs::is_directory(file);
}

/// Starting clang takes longer than a run that has nothing to build, so it is asked only if its
/// real path does not tell the version.
llvm::Expected<Clang> identify_clang(const std::string &program) {
  using llvm::sys::path::parent_path;
  llvm::SmallString<128> real;
  std::ignore = llvm::sys::fs::real_path(program, real);
  const std::string version = k_clang_version.str();
  Clang clang{real.str().str(), parent_path(parent_path(real)).str(), ""};
  clang.resources = clang.prefix + "/lib/clang/" + version;
  if ((real.ends_with("/bin/clang-" + version) ||
       real.ends_with("/llvm-" + version + "/bin/clang")) &&
      llvm::sys::fs::is_directory(clang.resources))
    return clang;

  Finished asked;
  GRIDTEST_TRY(run_captured({program, "-print-resource-dir"}, 60).moveInto(asked));
  const llvm::StringRef resources = llvm::StringRef(asked.output).trim();
  const llvm::StringRef found = llvm::sys::path::filename(resources).split('.').first;
  if (asked.wait_status != 0 || !parent_path(resources).ends_with("/clang"))
    return fail(program + " is not clang");
  if (found != version)
    return fail(program + " is clang " + found);
  clang = {program, parent_path(parent_path(parent_path(resources))).str(), resources.str()};
  // On some systems the compiler's headers lie apart from its other files.
  if (const std::string own = parent_path(parent_path(real)).str();
      llvm::sys::fs::exists(own + "/include/c++/v1"))
    clang.prefix = own;
  return clang;
}

std::vector<std::string> clang_candidates() {
  std::vector<std::string> folders, programs;
  for (llvm::StringRef folder : llvm::split(getenv("PATH"), ':'))
    if (!folder.empty())
      folders.emplace_back(folder);
  llvm::append_range(folders, k_usual_places);
  if (const llvm::StringRef conda = getenv("CONDA_PREFIX"); !conda.empty())
    folders.push_back(conda.str() + "/bin");
  for (const auto &group : {std::vector{program_dir()}, folders})
    for (const std::string &name : {"/clang-" + k_clang_version.str(), std::string("/clang")})
      for (const std::string &folder : group)
        programs.push_back(folder + name);
  return programs;
}

} // namespace

std::string Clang::tool(llvm::StringRef name) const {
  for (const std::string &folder : {llvm::sys::path::parent_path(program).str(), prefix + "/bin"})
    for (const std::string &ending : {"-" + k_clang_version.str(), std::string()})
      if (std::string file = folder + "/" + name.str() + ending; is_program(file))
        return file;
  return {};
}

llvm::Expected<Clang> find_clang() {
  const std::string wanted = "Gridtest needs clang " + k_clang_version.str();
  if (const llvm::StringRef named = getenv("GRIDTEST_CLANG"); !named.empty()) {
    const auto program = llvm::sys::findProgramByName(named);
    if (!program || !is_program(*program))
      return fail("$GRIDTEST_CLANG names '" + named + "', which is no program");
    llvm::Expected<Clang> clang = identify_clang(*program);
    if (!clang)
      return fail(wanted + ", and $GRIDTEST_CLANG's " + toString(clang.takeError()));
    return clang;
  }
  std::string other;
  for (const std::string &program : clang_candidates()) {
    if (!is_program(program))
      continue;
    llvm::Expected<Clang> clang = identify_clang(program);
    if (clang)
      return clang;
    if (std::string why = toString(clang.takeError()); other.empty())
      other = std::move(why);
  }
  return fail(wanted + ", and " + (other.empty() ? "finds none" : other) +
              "; install it, or name it in $GRIDTEST_CLANG");
}

} // namespace gridtest::loader
