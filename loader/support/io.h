// File descriptors, and writes that report a closed pipe or a full disk.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <utility>

namespace gridtest::loader {

/// Seconds on a steady clock.
double now();
/// "1.5 s"
std::string seconds_text(double seconds);

/// Owns a file descriptor.
class Descriptor {
public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor &&other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor &operator=(Descriptor &&other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

private:
  int number_ = -1;
};

/// If stdin, stdout or stderr is closed, puts a descriptor there that fails in the same way, so
/// that no socket or report takes its number.
void reserve_standard_descriptors();

/// Writes all of `bytes`. `name` stands for the descriptor in the error. Once the run is
/// interrupted, a reader that has stalled for a second is given up.
llvm::Error write_all(int descriptor, llvm::StringRef bytes, llvm::StringRef name);

/// Keeps the start and the end of a text that grows past 64 KiB.
void append_bounded(std::string &text, llvm::StringRef more);

/// Ends a command by writing printable text to stdout. Returns `status` unless that fails.
llvm::Expected<int> say(const llvm::Twine &text, int status = 0);

} // namespace gridtest::loader
