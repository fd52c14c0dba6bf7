// Runs learn of each other through locks on one empty file, whose offsets stand for times. A run
// holds a shared lock from the time of its start on, and touches each build that it uses. So a
// build is in use only if the offset of its own time is locked. Offset 0 is a plain mutex.
#include "runner/run/work_folder.h"

#include "loader/support/error.h"
#include "loader/support/files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace gridtest::runner {
namespace {

/// Returns what a query finds in the way. A file system without locks has nothing there.
short lock_range(int descriptor, int command, short type, int64_t start, int64_t length) {
  struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
  int result = 0;
  do
    result = fcntl(descriptor, command, &range);
  while (result != 0 && errno == EINTR);
  return result == 0 ? range.l_type : F_UNLCK;
}

int64_t time_of(const llvm::sys::fs::basic_file_status &status) {
  return status.getLastModificationTime().time_since_epoch().count();
}

} // namespace

llvm::Expected<WorkFolder> WorkFolder::open(const std::string &path) {
  WorkFolder folder;
  folder.path_ = path;
  const bool is_new = !llvm::sys::fs::exists(path);
  if (llvm::Error error = loader::create_folder(folder.builds_path()))
    return loader::fail(toString(std::move(error)) + "; give --work-dir");
  if (const std::string ignore = (is_new ? path : folder.own_path()) + "/.gitignore";
      !llvm::sys::fs::exists(ignore))
    GRIDTEST_TRY(loader::write_file_atomically(ignore, "*\n"));

  const std::string lock = folder.own_path() + "/lock";
  folder.lock_ = loader::Descriptor(::open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  // The time is the file system's, as those of the builds are.
  llvm::sys::fs::file_status status;
  if (!folder.lock_ || futimens(folder.lock_.get(), nullptr) != 0 ||
      llvm::sys::fs::status(folder.lock_.get(), status))
    return loader::fail_with_errno("cannot write to " + lock);
  folder.opened_at_ = time_of(status);
  GRIDTEST_TRY(folder.exclusively([&] {
    lock_range(folder.lock_.get(), F_OFD_SETLK, F_RDLCK, folder.opened_at_, 0);
    return llvm::Error::success();
  }));
  return folder;
}

llvm::Error WorkFolder::exclusively(llvm::function_ref<llvm::Error()> body) const {
  lock_range(lock_.get(), F_OFD_SETLKW, F_WRLCK, 0, 1);
  llvm::Error error = body();
  lock_range(lock_.get(), F_OFD_SETLK, F_UNLCK, 0, 1);
  return error;
}

void WorkFolder::trim(uint64_t bytes) const {
  llvm::cantFail(exclusively([&] {
    std::vector<std::tuple<int64_t, uint64_t, std::string>> files;
    uint64_t total = 0;
    std::error_code code;
    for (llvm::sys::fs::directory_iterator entry(builds_path(), code), end; entry != end && !code;
         entry.increment(code)) {
      if (const auto status = entry->status()) {
        files.emplace_back(time_of(*status), status->getSize(), entry->path());
        total += status->getSize();
      }
    }
    llvm::sort(files);
    for (const auto &[time, size, path] : files) {
      if (total <= bytes || time >= opened_at_ ||
          lock_range(lock_.get(), F_OFD_GETLK, F_WRLCK, time, 1) != F_UNLCK)
        break;
      total -= llvm::sys::fs::remove(path) ? 0 : size;
    }
    return llvm::Error::success();
  }));
}

} // namespace gridtest::runner
