// cin, cout, cerr and clog. They hold no characters, so they mix freely with <stdio.h>.
#include <iostream>
#include <stdio.h>

namespace {

class FileBuffer : public std::streambuf {
public:
  explicit FileBuffer(FILE *file) : file_(file) {}

private:
  int sync() override { return fflush(file_); }
  int uflow() override { return last_read_ = fgetc(file_); }

  int underflow() override {
    const int character = fgetc(file_);
    return character == EOF ? EOF : ungetc(character, file_);
  }

  int pbackfail(int character) override {
    return ungetc(character == EOF ? last_read_ : character, file_);
  }

  int overflow(int character) override { return character == EOF ? 0 : fputc(character, file_); }

  std::streamsize xsputn(const char *text, std::streamsize size) override {
    return static_cast<std::streamsize>(fwrite(text, 1, size, file_));
  }

  FILE *file_;
  int last_read_ = EOF;
};

// Ready before any constructor of the program's, and still there after its last destructor.
#pragma clang diagnostic ignored "-Winit-priority-reserved"
#define PERMANENT [[clang::no_destroy, gnu::init_priority(100)]]

PERMANENT FileBuffer input(stdin);
PERMANENT FileBuffer output(stdout);
PERMANENT FileBuffer errors(stderr);

} // namespace

_LIBCPP_BEGIN_NAMESPACE_STD
PERMANENT istream cin(&input);
PERMANENT ostream cout(&output);
PERMANENT ostream cerr(&errors);
PERMANENT ostream clog(&errors);
_LIBCPP_END_NAMESPACE_STD
