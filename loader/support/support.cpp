// The small helpers declared in this folder.
#include "loader/support/error.h"
#include "loader/support/io.h"
#include "loader/support/paths.h"
#include "loader/support/signals.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Path.h"

#include <cerrno>
#include <chrono>
#include <climits>
#include <cmath>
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

std::string note_line(const llvm::Twine &text) {
  return printable((llvm::Twine(program_invocation_short_name) + ": " + text + "\n").str());
}

void print_note(const llvm::Twine &text) {
  llvm::consumeError(write_all(STDERR_FILENO, note_line(text), "stderr"));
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

std::string seconds_text(double seconds) {
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format("%g s", std::round(seconds * 1000) / 1000);
  return text;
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
  static int patience_ms = 1000;
  while (!bytes.empty()) {
    size_t size = bytes.size();
    if (interrupting_signal()) {
      if (pollfd request{descriptor, POLLOUT, 0}; poll(&request, 1, patience_ms) == 0) {
        patience_ms = 0;
        return fail("cannot write to " + name + ": nothing reads it");
      }
      size = std::min<size_t>(size, PIPE_BUF); // So much fits a pipe that is ready.
    }
    ssize_t written = write(descriptor, bytes.data(), size);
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

void append_bounded(std::string &text, llvm::StringRef more) {
  constexpr size_t k_kept_bytes = size_t{32} << 10;
  constexpr llvm::StringRef k_gap = "\n[output left out]\n";
  text += more;
  if (text.size() > 2 * k_kept_bytes + k_gap.size())
    text.replace(k_kept_bytes, text.size() - 2 * k_kept_bytes, k_gap);
}

llvm::Expected<int> say(const llvm::Twine &text, int status) {
  GRIDTEST_TRY(write_all(STDOUT_FILENO, printable(text.str()), "stdout"));
  return status;
}

} // namespace gridtest::loader
