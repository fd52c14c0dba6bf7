// The default behaviour of a stream buffer, and the buffer over a string.
#include <sstream>

_LIBCPP_BEGIN_NAMESPACE_STD

ios_base::~ios_base() = default;

streambuf::~basic_streambuf() = default;
streampos streambuf::seekoff(off_type, ios_base::seekdir, ios_base::openmode) { return -1; }
streampos streambuf::seekpos(pos_type, ios_base::openmode) { return -1; }
streambuf *streambuf::setbuf(char *, streamsize) { return this; }
int streambuf::sync() { return 0; }
streamsize streambuf::showmanyc() { return 0; }
int streambuf::underflow() { return __gptr_ == __egptr_ ? EOF : __code(*__gptr_); }
int streambuf::uflow() { return underflow() == EOF ? EOF : __code(*__gptr_++); }
int streambuf::pbackfail(int) { return EOF; }
int streambuf::overflow(int) { return EOF; }

streamsize streambuf::xsgetn(char *text, streamsize size) {
  streamsize done = 0;
  for (int character = 0; done < size && (character = sbumpc()) != EOF;)
    text[done++] = static_cast<char>(character);
  return done;
}

streamsize streambuf::xsputn(const char *text, streamsize size) {
  streamsize done = 0;
  while (done < size && sputc(text[done]) != EOF)
    ++done;
  return done;
}

// The get area is always the whole string. There is no put area, so every write comes to xsputn.
stringbuf::basic_stringbuf(ios_base::openmode mode) : __mode_(mode) {}
stringbuf::basic_stringbuf(const string &text, ios_base::openmode mode) : __mode_(mode) {
  str(text);
}
stringbuf::~basic_stringbuf() = default;

void stringbuf::__read_from(size_t position) {
  if ((__mode_ & ios_base::in) != 0)
    setg(__text_.data(), __text_.data() + position, __text_.data() + __text_.size());
}

void stringbuf::swap(stringbuf &other) {
  const size_t position = gptr() - eback(), others = other.gptr() - other.eback();
  streambuf::swap(other);
  __text_.swap(other.__text_);
  std::swap(__write_position_, other.__write_position_);
  std::swap(__mode_, other.__mode_);
  __read_from(others);
  other.__read_from(position);
}

void stringbuf::str(const string &text) {
  __text_ = text;
  __write_position_ = (__mode_ & (ios_base::app | ios_base::ate)) != 0 ? __text_.size() : 0;
  __read_from(0);
}

streamsize stringbuf::xsputn(const char *text, streamsize size) {
  if ((__mode_ & ios_base::out) == 0)
    return 0;
  const size_t read_position = gptr() - eback();
  for (streamsize index = 0; index < size; ++index, ++__write_position_) {
    if (__write_position_ < __text_.size())
      __text_[__write_position_] = text[index];
    else
      __text_.push_back(text[index]);
  }
  __read_from(read_position);
  return size;
}

int stringbuf::overflow(int character) {
  const auto value = static_cast<char>(character);
  return character == EOF ? 0 : sputn(&value, 1) == 1 ? character : EOF;
}

streampos stringbuf::seekoff(off_type offset, ios_base::seekdir origin, ios_base::openmode which) {
  const bool reading = (which & __mode_ & ios_base::in) != 0;
  const bool writing = (which & __mode_ & ios_base::out) != 0;
  const auto size = static_cast<off_type>(__text_.size());
  if (origin == ios_base::cur)
    offset += reading ? gptr() - eback() : static_cast<off_type>(__write_position_);
  else if (origin == ios_base::end)
    offset += size;
  if (offset < 0 || offset > size || (reading == writing && (!reading || origin == ios_base::cur)))
    return -1;
  if (reading)
    __read_from(offset);
  if (writing)
    __write_position_ = offset;
  return offset;
}

streampos stringbuf::seekpos(pos_type position, ios_base::openmode which) {
  return seekoff(position, ios_base::beg, which);
}

_LIBCPP_END_NAMESPACE_STD
