// Errors worded for the user, and the exit statuses that they lead to.
#pragma once

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

namespace gridtest::loader {

inline constexpr int k_status_failed = 1;
inline constexpr int k_status_timed_out = 124;
inline constexpr int k_status_cannot_run = 125;
inline constexpr int k_status_crashed = 134;

/// One line with the cause and, where there is one, the cure.
llvm::Error fail(const llvm::Twine &message);

/// `what`, then the text of `errno`.
llvm::Error fail_with_errno(const llvm::Twine &what);

/// "PROGRAM: text", as a printable line.
std::string note_line(const llvm::Twine &text);
/// Prints that on stderr.
void print_note(const llvm::Twine &text);

/// Prints "PROGRAM: error: ..." on stderr and returns `k_status_cannot_run`.
int report_error(llvm::Error error);

/// The exit status, after reporting the error if there is one.
inline int status_of(llvm::Expected<int> status) {
  return status ? *status : report_error(status.takeError());
}

/// Control characters other than tab and newline become `\xNN`, so that text from an image, a
/// driver or a test cannot steer a terminal.
std::string printable(llvm::StringRef text);

/// For XML and JSON: bytes that are no character, or one that XML forbids, become `\xNN`.
std::string well_formed(llvm::StringRef text);

} // namespace gridtest::loader

/// Returns the error of `expression` from the enclosing function, if there is one.
#define GRIDTEST_TRY(expression)                                                                   \
  do {                                                                                             \
    if (llvm::Error tried = (expression))                                                          \
      return tried;                                                                                \
  } while (false)
