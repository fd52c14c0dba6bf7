// The default behaviour of a stream buffer, and the buffer over a string.
#include <sstream>

_LIBCPP_BEGIN_NAMESPACE_STD

ios_base::~ios_base() = default;

streambuf::~basic_streambuf() = default;
streampos streambuf::seekoff(off_type, ios_base::seekdir, ios_base::openmode) { return -1; }
streampos streambuf::seekpos(pos_type, ios_base::openmode) { return -1; }
int streambuf::sync() { return 0; }
int streambuf::underflow() { return gptr_ == egptr_ ? EOF : code(*gptr_); }
int streambuf::uflow() { return underflow() == EOF ? EOF : code(*gptr_++); }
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
stringbuf::basic_stringbuf(ios_base::openmode mode) : mode_(mode) {}
stringbuf::basic_stringbuf(const string &text, ios_base::openmode mode) : mode_(mode) { str(text); }
stringbuf::~basic_stringbuf() = default;

void stringbuf::read_from(size_t position) {
  if ((mode_ & ios_base::in) != 0)
    setg(text_.data(), text_.data() + position, text_.data() + text_.size());
}

void stringbuf::str(const string &text) {
  text_ = text;
  write_position_ = (mode_ & (ios_base::app | ios_base::ate)) != 0 ? text_.size() : 0;
  read_from(0);
}

streamsize stringbuf::xsputn(const char *text, streamsize size) {
  if ((mode_ & ios_base::out) == 0)
    return 0;
  const size_t read_position = gptr() - eback();
  for (streamsize index = 0; index < size; ++index, ++write_position_) {
    if (write_position_ < text_.size())
      text_[write_position_] = text[index];
    else
      text_.push_back(text[index]);
  }
  read_from(read_position);
  return size;
}

int stringbuf::overflow(int character) {
  const auto value = static_cast<char>(character);
  return character == EOF ? 0 : sputn(&value, 1) == 1 ? character : EOF;
}

streampos stringbuf::seekoff(off_type offset, ios_base::seekdir origin, ios_base::openmode which) {
  const bool reading = (which & mode_ & ios_base::in) != 0;
  const bool writing = (which & mode_ & ios_base::out) != 0;
  const auto size = static_cast<off_type>(text_.size());
  if (origin == ios_base::cur)
    offset += reading ? gptr() - eback() : static_cast<off_type>(write_position_);
  else if (origin == ios_base::end)
    offset += size;
  if (offset < 0 || offset > size || (reading == writing && (!reading || origin == ios_base::cur)))
    return -1;
  if (reading)
    read_from(offset);
  if (writing)
    write_position_ = offset;
  return offset;
}

streampos stringbuf::seekpos(pos_type position, ios_base::openmode which) {
  return seekoff(position, ios_base::beg, which);
}

_LIBCPP_END_NAMESPACE_STD
