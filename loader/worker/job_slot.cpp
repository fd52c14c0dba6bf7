// A device has one empty file. Each holder keeps a record lock on a byte of its own, so counting
// the locked bytes counts the holders, whatever limits they were given. A whole-file `flock` makes
// counting and taking one step. Both kinds need only read access, which every user has.
#include "loader/worker/job_slot.h"

#include "loader/support/error.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace gridtest::loader {
namespace {

struct flock byte_range(short type, off_t start, off_t length) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
}

} // namespace

llvm::Expected<JobSlot> JobSlot::open(llvm::StringRef device_id) {
  const char *named = std::getenv("GRIDTEST_LOCK_DIR");
  std::string folder = named && *named ? named : "/tmp/gridtest-jobs";
  std::string path = folder + "/";
  for (char c : device_id)
    path += llvm::isAlnum(c) ? llvm::toLower(c) : '-';

  JobSlot slot;
  mode_t mask = umask(0);
  mkdir(folder.c_str(), 01777);
  // In a sticky folder, O_CREAT alone may be refused for a file that another user has made.
  constexpr int k_flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  slot.file_ = Descriptor(::open(path.c_str(), k_flags | O_CREAT | O_EXCL, 0444));
  if (!slot.file_)
    slot.file_ = Descriptor(::open(path.c_str(), k_flags));
  umask(mask);
  if (!slot.file_)
    return fail("cannot open the job limit's file " + path + ": " + std::strerror(errno) +
                "; set GRIDTEST_LOCK_DIR to a folder that all users can write");
  return slot;
}

llvm::Expected<bool> JobSlot::try_take(uint32_t limit, std::vector<pid_t> &holders) {
  holders.clear();
  // Never blocks: a process that is stopped while it counts must not hang the others unannounced.
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK)
      return false;
    return fail_with_errno("cannot lock the job limit's file");
  }
  llvm::scope_exit unlock([&] { flock(file_.get(), LOCK_UN); });

  std::optional<off_t> vacant;
  for (off_t byte = 0; holders.size() < limit; ++byte) {
    struct flock rest = byte_range(F_WRLCK, byte, 0), one = byte_range(F_WRLCK, byte, 1);
    if (fcntl(file_.get(), F_GETLK, &rest) != 0 || fcntl(file_.get(), F_GETLK, &one) != 0)
      return fail_with_errno("cannot read the job limit's locks");
    if (one.l_type != F_UNLCK)
      holders.push_back(one.l_pid);
    else if (!vacant)
      vacant = byte;
    if (rest.l_type == F_UNLCK && vacant) {
      struct flock mine = byte_range(F_RDLCK, *vacant, 1);
      if (fcntl(file_.get(), F_SETLK, &mine) != 0)
        return fail_with_errno("cannot take a job slot");
      is_held_ = true;
      return true;
    }
  }
  return false;
}

} // namespace gridtest::loader
