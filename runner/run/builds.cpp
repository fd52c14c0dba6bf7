// Each step, a compilation or the link, has a *command*: its arguments, the tools, the folder and
// the variables that clang reads. Its product is named by a hash of that and of every file that it
// read, so it is never replaced by a different one. A compilation also leaves the list of those
// files, from which the next run can work out the name without a compiler.
#include "runner/run/builds.h"

#include "loader/support/files.h"
#include "loader/support/paths.h"
#include "loader/support/shell.h"
#include "loader/support/subprocess.h"
#include "runner/cc/archives.h"
#include "runner/cc/cc.h"
#include "runner/cc/hash.h"
#include "runner/cc/prerequisites.h"
#include "runner/cc/toolkits.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <fcntl.h>
#include <set>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gridtest::runner {
namespace {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;
using llvm::StringRef;
using loader::entries_of;

constexpr const char *k_variables[] = {"CPATH",
                                       "C_INCLUDE_PATH",
                                       "CPLUS_INCLUDE_PATH",
                                       "LIBRARY_PATH",
                                       "CCC_OVERRIDE_OPTIONS",
                                       "SOURCE_DATE_EPOCH",
                                       "GRIDTEST_PRINT_REPAIRS"};
constexpr unsigned k_deepest_search = 8;

/// Our own files count by their content. The compiler's are too large, and count by size and time.
uint64_t hash_of_tools() {
  Hash hash;
  const std::string own = loader::library_dir();
  for (const char *folder : {"", "/config", "/amdgcn-amd-amdhsa", "/nvptx64-nvidia-cuda"})
    for (const std::string &file : entries_of(own + folder))
      if (!path::filename(file).starts_with("libgridtest-sim"))
        hash.add(file).add(hash_of_file(file).value_or(0));
  Words tools = {clang().program, clang().tool("ld.lld"), clang().tool("clang-nvlink-wrapper")};
  for (const std::string &file : entries_of(clang().prefix + "/lib"))
    if (path::filename(file).starts_with("libclang-cpp.so") ||
        path::filename(file).starts_with("libLLVM.so"))
      tools.push_back(file);
  tools.push_back(loader::program_dir() + "/gridtest");
  for (const std::string &tool : tools)
    if (fs::file_status status; !fs::status(tool, status))
      hash.add(status.getSize()).add(status.getLastModificationTime().time_since_epoch().count());
  return hash.value();
}

/// A new header may come before one that was read. It would have the same name, in a folder that
/// is searched, or below one by way of names that are in the old paths.
void add_namesakes(Hash &hash, const std::string &folder, const llvm::StringSet<> &names,
                   unsigned depth) {
  for (const std::string &entry : entries_of(folder)) {
    if (!names.contains(path::filename(entry)))
      continue;
    if (!fs::is_directory(entry))
      hash.add(entry);
    else if (depth < k_deepest_search)
      add_namesakes(hash, entry, names, depth + 1);
  }
}

/// One compilation or link.
class BuildStep {
public:
  BuildStep(const WorkFolder &folder, StringRef stem, CompileRequest request)
      : request_(std::move(request)), builds_(loader::as_operand(folder.builds_path())),
        stem_(stem.take_front(100)) {
    static const uint64_t k_tools = hash_of_tools();
    llvm::SmallString<128> here;
    std::ignore = fs::current_path(here);
    command_.add(k_tools).add(here).add(request_.architecture);
    for (const char *name : k_variables)
      command_.add(getenv(name));
    for (const char *name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"})
      if (const StringRef list = getenv(name); !list.empty())
        for (const StringRef folder : llvm::split(list, ':'))
          searched_.emplace(folder.empty() ? "." : folder);
    for (const Argument &argument : request_.arguments) {
      for (const std::string &word : argument.words)
        command_.add(word);
      note_paths(argument);
      if (argument.language == Language::Offload)
        command_.add(toolkit_fingerprint(request_));
    }
  }

  llvm::Expected<ImageFile> run() {
    const std::string list = builds_ + "/" + command_.text() + ".inputs";
    Words read;
    if (const auto buffer = llvm::MemoryBuffer::getFile(list))
      llvm::append_range(
          read, llvm::to_vector_of<std::string>(llvm::split((*buffer)->getBuffer(), '\0')));
    if (const std::optional<ImageFile> known = product_of(read); known && touch(known->path)) {
      touch(list);
      return *known;
    }

    const std::string own = loader::unique_path(builds_ + "/" + stem_ + "-new");
    const llvm::FileRemover rule(own + ".d");
    GRIDTEST_TRY(loader::write_file_atomically(own + ".d", ""));
    const llvm::sys::TimePoint<> started = time_of(own + ".d");
    GRIDTEST_TRY(compile(own + ending(), own + ".d"));
    if (const auto buffer = llvm::MemoryBuffer::getFile(own + ".d"))
      read = read_prerequisites((*buffer)->getBuffer());

    // If a file changed while it was being read, the product is of neither version.
    const std::optional<ImageFile> made = product_of(read);
    touch(own + ".d");
    const auto has_changed = [started, ended = time_of(own + ".d")](const std::string &file) {
      return time_of(file) > started && time_of(file) <= ended;
    };
    if (!made || llvm::any_of(llvm::concat<std::string>(read, inputs_), has_changed))
      return ImageFile{own + ending(), hash_of_file(own + ending()).value_or(0)};
    if (rename((own + ending()).c_str(), made->path.c_str()) != 0)
      return loader::fail_with_errno("cannot write to " + made->path);
    if (!request_.links)
      GRIDTEST_TRY(loader::write_file_atomically(list, llvm::join(read, StringRef("", 1))));
    return *made;
  }

private:
  static bool touch(const std::string &file) {
    return utimensat(AT_FDCWD, file.c_str(), nullptr, 0) == 0;
  }

  static llvm::sys::TimePoint<> time_of(const std::string &file) {
    fs::file_status status;
    return fs::status(file, status) ? llvm::sys::TimePoint<>() : status.getLastModificationTime();
  }

  const char *ending() const { return request_.links ? ".image" : ".o"; }

  /// What an argument names besides sources and headers: a file to link, a file after an option's
  /// '=', or a folder to search.
  void note_paths(const Argument &argument) {
    StringRef value = argument.words.back();
    for (const char *option : {"-I", "-isystem", "-iquote", "-idirafter"})
      if (argument.name().starts_with(option) &&
          (argument.words.size() > 1 || value.consume_front(option)))
        searched_.insert(value.str());
    std::string file = request_.links ? file_linked_by(request_, argument) : "";
    if (argument.is_option() && !argument.name().starts_with("-D") &&
        fs::is_regular_file(value.split('=').second))
      file = value.split('=').second;
    // Our own objects are named by their content.
    if (!file.empty() && !file.starts_with(builds_))
      inputs_.push_back(file);
  }

  /// Where the product of these headers is, if they can all be read.
  std::optional<ImageFile> product_of(const Words &read) const {
    if (read.empty() && !request_.links)
      return std::nullopt;
    Hash content, name = command_;
    llvm::StringSet<> names;
    std::set<std::string> folders = searched_;
    for (const std::string &file : llvm::concat<const std::string>(read, inputs_)) {
      const std::optional<uint64_t> hash = hash_of_file(file);
      if (!hash)
        return std::nullopt;
      content.add(*hash);
      name.add(file);
    }
    for (const std::string &file : read) {
      names.insert(path::begin(file), path::end(file));
      if (!file.starts_with("/usr/") && !file.starts_with(loader::library_dir()))
        folders.insert(path::has_parent_path(file) ? path::parent_path(file).str() : ".");
    }
    for (const std::string &folder : folders)
      add_namesakes(name, folder, names, 0);
    return ImageFile{builds_ + "/" + stem_ + "-" + name.add(content.value()).text() + ending(),
                     content.value()};
  }

  llvm::Error compile(const std::string &output, const std::string &rule) {
    CompileRequest request = request_;
    request.arguments.push_back({{"-o", output}});
    if (!request.links)
      llvm::append_range(request.arguments, std::vector<Argument>{{{"-MD"}}, {{"-MF", rule}}});
    std::string said;
    int status = 0;
    GRIDTEST_TRY(carry_out(request, [&](const Words &command) -> llvm::Expected<int> {
                   loader::Finished finished;
                   GRIDTEST_TRY(loader::run_captured(command).moveInto(finished));
                   said += finished.output;
                   return finished.wait_status.value_or(1);
                 }).moveInto(status));
    if (status == 0 && fs::exists(output))
      return loader::write_all(STDERR_FILENO, said, "stderr"); // Warnings.
    unlink(output.c_str());
    return loader::fail(said.empty() ? "clang made no " + stem_ + ending() : said);
  }

  CompileRequest request_;
  std::string builds_, stem_;
  Hash command_;
  Words inputs_;
  std::set<std::string> searched_;
};

} // namespace

std::optional<uint64_t> hash_of_file(const std::string &path) {
  const auto buffer = llvm::MemoryBuffer::getFile(path, false, true, /*IsVolatile=*/true);
  // A thin archive's content is elsewhere.
  if (!buffer || (*buffer)->getBuffer().starts_with("!<thin>"))
    return std::nullopt;
  return llvm::xxh3_64bits((*buffer)->getBuffer());
}

llvm::Expected<ImageFile> build_image(const WorkFolder &folder, const std::string &architecture,
                                      const Words &files, const Words &flags) {
  GRIDTEST_TRY(require_clang());
  Hash content;
  const auto step = [&](StringRef name, const Words &own) -> llvm::Expected<ImageFile> {
    Words words = {"--arch", architecture, "-O2", "-Qunused-arguments"};
    llvm::append_range(words, llvm::concat<const std::string>(own, flags));
    CompileRequest request;
    GRIDTEST_TRY(parse_compile_request(words).moveInto(request));
    request.will_be_repeated = true;
    llvm::Expected<ImageFile> made = BuildStep(folder, path::stem(name), std::move(request)).run();
    if (made)
      content.add(made->content);
    return made;
  };
  Words linked;
  ImageFile made;
  for (const std::string &file : files) {
    made.path = loader::as_operand(file);
    if (loader::is_source(file))
      GRIDTEST_TRY(step(file, {"-c", made.path}).moveInto(made));
    linked.push_back(made.path);
  }
  GRIDTEST_TRY(step(files.front(), linked).moveInto(made));
  return ImageFile{made.path, content.value()};
}

} // namespace gridtest::runner
