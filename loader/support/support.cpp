// The small helpers declared in this folder.
#include "loader/support/error.h"
#include "loader/support/io.h"
#include "loader/support/paths.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cerrno>
#include <chrono>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace gridtest::loader {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

std::string program_dir() {
  return path::parent_path(fs::getMainExecutable(program_invocation_name, nullptr)).str();
}

std::string library_dir() { return (path::parent_path(program_dir()) + "/lib/gridtest").str(); }

llvm::Error fail(const llvm::Twine &message) { return llvm::createStringError(message); }

llvm::Error fail_with_errno(const llvm::Twine &what) {
  const char *reason = std::strerror(errno);
  return fail(what + ": " + reason);
}

void print_note(const llvm::Twine &text) {
  std::string line = (llvm::Twine(program_invocation_short_name) + ": " + text + "\n").str();
  llvm::consumeError(write_all(STDERR_FILENO, printable(line), "stderr"));
}

int report_error(llvm::Error error) {
  print_note("error: " + llvm::toString(std::move(error)));
  return k_status_cannot_run;
}

std::string printable(llvm::StringRef text) {
  std::string result;
  for (char character : text) {
    auto byte = static_cast<unsigned char>(character);
    if ((byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f)
      result += "\\x" + llvm::toHex(byte);
    else
      result += character;
  }
  return result;
}

std::string well_formed(llvm::StringRef text) {
  std::string result;
  while (!text.empty()) {
    const unsigned char lead = text.front();
    const llvm::StringRef character = text.take_front(llvm::getNumBytesForUTF8(lead));
    const bool allowed = (lead >= ' ' || lead == '\t' || lead == '\n' || lead == '\r') &&
                         llvm::isLegalUTF8Sequence(text.bytes_begin(), text.bytes_end()) &&
                         character != "\uFFFE" && character != "\uFFFF";
    result += allowed ? character.str() : "\\x" + llvm::utohexstr(lead, false, 2);
    text = text.drop_front(allowed ? character.size() : 1);
  }
  return result;
}

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Descriptor::~Descriptor() {
  if (number_ >= 0)
    close(number_);
}

void reserve_standard_descriptors() {
  for (int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(number, F_GETFD) < 0)
      open("/dev/null", number == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

llvm::Error write_all(int descriptor, llvm::StringRef bytes, llvm::StringRef name) {
  while (!bytes.empty()) {
    ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes = bytes.drop_front(written);
    } else if (errno == EAGAIN) {
      pollfd request{descriptor, POLLOUT, 0};
      poll(&request, 1, -1);
    } else if (errno != EINTR) {
      return fail_with_errno("cannot write to " + name);
    }
  }
  return llvm::Error::success();
}

llvm::Expected<int> say(const llvm::Twine &text, int status) {
  GRIDTEST_TRY(write_all(STDOUT_FILENO, printable(text.str()), "stdout"));
  return status;
}

llvm::Error write_file_atomically(llvm::StringRef file, llvm::StringRef bytes) {
  std::string target = file.str();
  if (fs::exists(file) && !fs::is_regular_file(file)) {
    Descriptor output(open(target.c_str(), O_WRONLY | O_CLOEXEC));
    return output ? write_all(output.get(), bytes, file) : fail_with_errno("cannot open " + file);
  }
  // A rename would replace a link instead of the file that it names.
  if (llvm::SmallString<128> real; !fs::real_path(file, real))
    target = real.str();
  if (llvm::StringRef folder = path::parent_path(target); !folder.empty())
    if (std::error_code code = fs::create_directories(folder))
      return fail("cannot create " + folder + ": " + code.message());

  int number = -1;
  llvm::SmallString<128> temporary;
  if (std::error_code code = fs::createUniqueFile(target + ".%%%%%%.tmp", number, temporary))
    return fail("cannot write to " + file + ": " + code.message());
  Descriptor output(number);
  llvm::Error error = write_all(number, bytes, file);
  if (!error && rename(temporary.c_str(), target.c_str()) != 0)
    error = fail_with_errno("cannot write to " + file);
  if (error)
    unlink(temporary.c_str());
  return error;
}

} // namespace gridtest::loader
