// A command has a *list*: the folders that clang searched, and the files that it read. The header
// is named by the command and by the size and times of each of those files, so a changed file gives
// another name, and a header in use is never replaced by a different one.
#include "runner/cc/header_cache.h"

#include "loader/support/files.h"
#include "loader/support/io.h"
#include "loader/support/paths.h"
#include "loader/support/subprocess.h"
#include "runner/cc/hash.h"
#include "runner/cc/prerequisites.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <set>
#include <sys/file.h>
#include <sys/stat.h>

namespace gridtest::runner {
namespace {

using llvm::StringRef;

/// The number is the version of the layout and of the lists.
constexpr char k_headers_folder[] = "/headers-1";
constexpr uint64_t k_most_cached_bytes = uint64_t{1} << 30;
/// A header that was used this lately may be about to be read.
constexpr std::chrono::minutes k_lately{10};

std::string cache_folder() {
  if (const char *named = getenv("GRIDTEST_CACHE_DIR"))
    return *named ? named + std::string(k_headers_folder) : "";
  llvm::SmallString<128> folder;
  return llvm::sys::path::cache_directory(folder) && llvm::sys::path::is_absolute(folder)
             ? (folder + "/gridtest" + k_headers_folder).str()
             : "";
}

int64_t nanoseconds(const timespec &time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

bool mark_used(const std::string &file) {
  return utimensat(AT_FDCWD, file.c_str(), nullptr, 0) == 0;
}

/// What is known of some files without reading them.
struct Stamps {
  Hash hash;
  std::set<std::pair<dev_t, ino_t>> identities;
  int64_t last_change = 0;

  void add(const std::string &file) {
    struct stat status = {};
    stat(file.c_str(), &status);
    hash.add(status.st_size).add(nanoseconds(status.st_mtim)).add(nanoseconds(status.st_ctim));
    identities.emplace(status.st_dev, status.st_ino);
    last_change = std::max(last_change, nanoseconds(status.st_ctim));
  }
};

/// The clang, our config files and any file that a flag names count as a part of the command.
std::string key_of(const Words &command) {
  Stamps stamps;
  for (const std::string &word : command) {
    stamps.hash.add(word);
    if (const std::string file = StringRef(word).split('=').second.str();
        llvm::sys::fs::is_regular_file(file))
      stamps.add(file);
  }
  stamps.add(command.front());
  for (const char *name : k_search_variables)
    stamps.hash.add(getenv(name));
  for (const std::string &file : loader::entries_of(loader::library_dir() + "/config"))
    stamps.add(file);
  return stamps.hash.text();
}

/// Folders end in a slash.
Words searched_folders(StringRef verbose_output) {
  Words folders;
  const StringRef list = verbose_output.split("<...> search starts here:\n").second;
  for (const StringRef line : llvm::split(list.split("\nEnd of search list").first, '\n'))
    folders.push_back(line.trim().str() + "/");
  return folders;
}

bool has_namesake(const Words &list, const Stamps &read, const Words &folders) {
  llvm::StringMap<std::vector<StringRef>> names; // As they may be spelt, by their first part.
  for (const std::string &folder : list)
    if (folder.ends_with('/'))
      for (StringRef name : list)
        if (name.consume_front(folder) && !name.ends_with("/"))
          names[name.split('/').first].push_back(name);
  // The config files put these before any folder of the user's.
  names.erase("gtest");
  names.erase("gmock");
  for (const std::string &folder : folders)
    for (const std::string &entry : loader::entries_of(folder))
      for (const StringRef name : names.lookup(llvm::sys::path::filename(entry)))
        if (struct stat status = {}; stat((folder + "/" + name.str()).c_str(), &status) == 0 &&
                                     !S_ISDIR(status.st_mode) &&
                                     !read.identities.contains({status.st_dev, status.st_ino}))
          return true;
  return false;
}

void trim_cache(const std::string &folder) {
  std::vector<std::tuple<llvm::sys::TimePoint<>, uint64_t, std::string>> files;
  uint64_t total = 0;
  for (const std::string &file : loader::entries_of(folder))
    if (llvm::sys::fs::file_status status; !llvm::sys::fs::status(file, status)) {
      files.emplace_back(status.getLastModificationTime(), status.getSize(), file);
      total += status.getSize();
    }
  llvm::sort(files);
  for (const auto &[time, size, file] : files)
    if (total > k_most_cached_bytes && time < std::chrono::system_clock::now() - k_lately)
      total -= llvm::sys::fs::remove(file) ? 0 : size;
}

class CacheEntry {
public:
  CacheEntry(const std::string &folder, const Words &command)
      : command_(command), stem_(folder + "/" + key_of(command)) {}

  const std::string &stem() const { return stem_; }
  std::string header() const { return stem_ + "-" + stamps_.hash.text() + ".pch"; }
  bool is_shadowed(const Words &folders) const { return has_namesake(list_, stamps_, folders); }

  bool find() {
    const auto text = llvm::MemoryBuffer::getFile(stem_ + ".list");
    if (!text)
      return false;
    const auto words = llvm::to_vector_of<std::string>(llvm::split((*text)->getBuffer(), '\0'));
    set_list({words.begin() + 1, words.end()});
    uint64_t size = 0;
    return !llvm::sys::fs::file_size(header(), size) && words.front() == std::to_string(size) &&
           mark_used(header()) && mark_used(stem_ + ".list");
  }

  bool make() {
    const std::string own = loader::unique_path(stem_ + "-new");
    const llvm::FileRemover rule(own + ".d"), output(own);
    if (llvm::errorToBool(loader::write_file_atomically(own + ".d", "")))
      return false;
    Stamps start;
    start.add(own + ".d");
    Words command = command_;
    llvm::append_range(command, Words{"-v", "-MD", "-Xclang", "-dependency-file", "-Xclang",
                                      own + ".d", "-MF", own + ".d", "-o", own});
    const auto finished = llvm::expectedToOptional(loader::run_captured(command));
    const auto text = llvm::MemoryBuffer::getFile(own + ".d");
    uint64_t size = 0;
    if (!finished || finished->wait_status != 0 || !text || llvm::sys::fs::file_size(own, size))
      return false;
    Words list = searched_folders(finished->output);
    llvm::append_range(list, read_prerequisites((*text)->getBuffer()));
    set_list(list);
    // If a file changed while it was being read, the header is of neither version.
    return stamps_.last_change <= start.last_change && !llvm::sys::fs::rename(own, header()) &&
           !llvm::errorToBool(loader::write_file_atomically(
               stem_ + ".list", std::to_string(size) + '\0' + llvm::join(list, StringRef("", 1))));
  }

private:
  void set_list(Words list) {
    list_ = std::move(list);
    stamps_ = {};
    for (const std::string &file : list_)
      if (!file.ends_with('/'))
        stamps_.add(file);
  }

  const Words &command_;
  std::string stem_;
  Words list_;
  Stamps stamps_;
};

} // namespace

std::optional<std::string> cached_header(const Words &command, const Words &folders) {
  const std::string folder = cache_folder();
  if (folder.empty())
    return std::nullopt;
  CacheEntry entry(folder, command);
  if (!entry.find()) {
    if (llvm::errorToBool(loader::create_folder(folder)))
      return std::nullopt;
    // The jobs of a parallel build wait for one of them to make it.
    const loader::Descriptor lock(
        open((entry.stem() + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    flock(lock.get(), LOCK_EX);
    if (!entry.find() && !entry.make())
      return std::nullopt;
    trim_cache(folder);
  }
  return entry.is_shadowed(folders) ? std::nullopt : std::optional(entry.header());
}

} // namespace gridtest::runner
