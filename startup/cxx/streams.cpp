// Formatted output and input of streams.
#include "startup/libc/parse.h"

#include <ctype.h>
#include <errno.h>
#include <istream>
#include <stdio.h>
#include <string.h>

using namespace gridtest::startup;

namespace {

using std::ios_base;

bool has(const ios_base &stream, ios_base::fmtflags flag) { return (stream.flags() & flag) != 0; }

/// 0 if none is chosen.
unsigned base_of(const ios_base &stream) {
  const ios_base::fmtflags chosen = stream.flags() & ios_base::basefield;
  return chosen == ios_base::hex ? 16 : chosen == ios_base::oct ? 8 : chosen == 0 ? 0 : 10;
}

/// The next character, which is not taken.
int look(std::istream &stream) {
  const int character = stream.rdbuf()->sgetc();
  if (character == EOF)
    stream.setstate(ios_base::eofbit);
  return character;
}

/// Gathers the characters of a number, looking one ahead.
struct Token {
  std::istream &stream;
  std::string text = {};

  [[gnu::noinline]] bool take(const char *choices) {
    const int character = look(stream);
    if (character <= 0 || !strchr(choices, character))
      return false;
    text.push_back(static_cast<char>(stream.rdbuf()->sbumpc()));
    return true;
  }

  void take_digits(unsigned base) {
    while (take(base == 16 ? "0123456789abcdefABCDEF" : base == 8 ? "01234567" : "0123456789")) {
    }
  }

  /// Fails the stream unless all of the text was a number in range.
  template <class T> T checked(Parsed<T> parsed) {
    const bool whole = !text.empty() && *parsed.end == '\0';
    if (!whole || parsed.error != 0)
      stream.setstate(ios_base::failbit);
    return whole ? parsed.value : T();
  }
};

template <class T>
void read_real(std::istream &stream, T &value, Parsed<T> (*parse)(const char *)) {
  if (!std::istream::sentry(stream))
    return;
  Token token{stream};
  token.take("+-");
  token.take_digits(10);
  if (token.take("."))
    token.take_digits(10);
  if (token.take("eE")) {
    token.take("+-");
    token.take_digits(10);
  }
  value = token.checked(parse(token.text.c_str()));
}

} // namespace

_LIBCPP_BEGIN_NAMESPACE_STD

ostream::basic_ostream(streambuf *buffer) { init(buffer); }
ostream::~basic_ostream() = default;

[[gnu::noinline]] ostream &ostream::write(const char *text, streamsize size) {
  if (good() && size > 0 && rdbuf()->sputn(text, size) != size)
    setstate(badbit);
  return *this;
}

ostream &ostream::flush() {
  if (good() && rdbuf()->pubsync() == -1)
    setstate(badbit);
  return *this;
}

[[gnu::noinline]] ostream &ostream::__padded(const char *text, size_t size, size_t prefix) {
  const fmtflags adjust = flags() & adjustfield;
  const auto whole = static_cast<streamsize>(size);
  const streamsize padding = width(0) - whole;
  const streamsize before = adjust == left || padding <= 0 ? whole
                            : adjust == internal           ? streamsize(prefix)
                                                           : 0;
  write(text, before);
  for (streamsize count = 0; count < padding; ++count)
    put(fill());
  return write(text + before, whole - before);
}

[[gnu::noinline]] ostream &ostream::__integer(unsigned long long bits, unsigned bytes,
                                              bool is_signed) {
  const unsigned base = base_of(*this) == 0 ? 10 : base_of(*this);
  const bool negative = base == 10 && is_signed && static_cast<long long>(bits) < 0;
  const unsigned long long value = negative ? -bits : bits & ~0ULL >> (64 - 8 * bytes);
  const char *digits = has(*this, uppercase) ? "0123456789ABCDEFX" : "0123456789abcdefx";
  char text[24];
  char *first = text + sizeof text;
  for (unsigned long long rest = value; first == text + sizeof text || rest != 0;) {
    const unsigned long long higher = base == 10 ? rest / 10 : rest >> (base == 8 ? 3 : 4);
    *--first = digits[rest - higher * base];
    rest = higher;
  }
  const bool marked = has(*this, showbase) && value != 0;
  if (marked && base == 8)
    *--first = '0';
  const char *body = first;
  if (marked && base == 16) {
    *--first = digits[16];
    *--first = '0';
  } else if (negative || (base == 10 && is_signed && has(*this, showpos))) {
    *--first = negative ? '-' : '+';
  }
  return __padded(first, text + sizeof text - first, body - first);
}

ostream &ostream::operator<<(bool value) {
  return has(*this, boolalpha) ? *this << (value ? "true" : "false") : *this << int{value};
}

ostream &ostream::operator<<(const void *pointer) {
  char text[18];
  char *first = text + sizeof text;
  auto rest = reinterpret_cast<uintptr_t>(pointer);
  do
    *--first = "0123456789abcdef"[rest % 16];
  while (rest /= 16);
  *--first = 'x';
  *--first = '0';
  return __padded(first, text + sizeof text - first, 2);
}

[[gnu::noinline]] ostream &ostream::operator<<(double value) {
  const int style = has(*this, scientific) + 2 * has(*this, fixed);
  char format[8] = "%";
  char *next = format + 1;
  if (has(*this, showpos))
    *next++ = '+';
  if (has(*this, showpoint))
    *next++ = '#';
  *next++ = '.';
  *next++ = '*';
  *next = (has(*this, uppercase) ? "GEFA" : "gefa")[style];
  const int digits = style == 3 ? -1 : static_cast<int>(precision());

  char small[40];
  string large;
  const char *text = small;
  const size_t size = snprintf(small, sizeof small, format, digits, value);
  if (size >= sizeof small) {
    large.resize(size);
    snprintf(large.data(), size + 1, format, digits, value);
    text = large.data();
  }
  return __padded(text, size, *text == '-' || *text == '+');
}

ostream &ostream::operator<<(streambuf *source) {
  if (!source || source->sgetc() == EOF)
    setstate(source ? failbit : badbit);
  while (good() && source->sgetc() != EOF)
    put(static_cast<char>(source->sbumpc()));
  return *this;
}

streampos ostream::tellp() { return fail() ? streampos(-1) : rdbuf()->pubseekoff(0, cur, out); }

ostream &ostream::seekp(pos_type position) {
  if (!fail() && rdbuf()->pubseekpos(position, out) == streampos(-1))
    setstate(failbit);
  return *this;
}

ostream &ostream::seekp(off_type offset, seekdir origin) {
  if (!fail() && rdbuf()->pubseekoff(offset, origin, out) == streampos(-1))
    setstate(failbit);
  return *this;
}

istream::basic_istream(streambuf *buffer) { init(buffer); }
istream::~basic_istream() = default;

[[gnu::noinline]] istream::sentry::sentry(istream &stream, bool keep_spaces) {
  if (!keep_spaces && has(stream, skipws))
    stream.__skip_spaces();
  __good_ = stream.good();
  if (!__good_)
    stream.setstate(failbit);
}

istream &istream::__skip_spaces() {
  while (good() && isspace(look(*this)))
    rdbuf()->sbumpc();
  return *this;
}

bool istream::__read_integer(unsigned long long &bits, unsigned long long maximum, bool is_signed) {
  if (!sentry(*this))
    return false;
  unsigned base = base_of(*this);
  Token token{*this};
  const bool negative = token.take("-");
  if (!negative)
    token.take("+");
  if ((base == 0 || base == 16) && token.take("0"))
    base = token.take("xX") || base == 16 ? 16 : 8;
  token.take_digits(base);

  auto parsed = parse_unsigned(token.text.c_str() + negative, base == 0 ? 10 : int(base));
  if (parsed.end == token.text.c_str() + negative)
    token.text.clear();
  const unsigned long long limit = maximum + (is_signed && negative);
  if (parsed.value > limit)
    parsed = {limit, parsed.end, ERANGE};
  bits = token.checked(parsed);
  if (negative && (is_signed || parsed.error == 0))
    bits = -bits;
  return true;
}

istream &istream::operator>>(bool &value) {
  long number = 0;
  if (has(*this, boolalpha)) {
    if (!sentry(*this))
      return *this;
    Token token{*this};
    const char *word = look(*this) == 't' ? "true" : "false";
    for (char letter[2] = {*word}; *letter && token.take(letter);)
      *letter = word[token.text.size()];
    look(*this);
    value = token.text == "true";
    if (token.text != word)
      setstate(failbit);
  } else if (sentry(*this)) {
    *this >> number;
    value = number != 0;
    if (number != long{value})
      setstate(failbit);
  }
  return *this;
}

istream &istream::operator>>(float &value) { return read_real(*this, value, parse_float), *this; }
istream &istream::operator>>(double &value) { return read_real(*this, value, parse_double), *this; }

int istream::peek() {
  __count_ = 0;
  return sentry(*this, true) ? look(*this) : EOF;
}

int istream::get() {
  char character = 0;
  return get(character) ? static_cast<unsigned char>(character) : EOF;
}

istream &istream::get(char &character) { return read(&character, 1); }

istream &istream::read(char *text, streamsize size) {
  __count_ = 0;
  if (!sentry(*this, true))
    return *this;
  __count_ = rdbuf()->sgetn(text, size);
  if (__count_ != size)
    setstate(failbit | eofbit);
  return *this;
}

istream &istream::unget() {
  __count_ = 0;
  clear(rdstate() & ~eofbit);
  if (sentry(*this, true) && rdbuf()->sungetc() == EOF)
    setstate(badbit);
  return *this;
}

istream &istream::putback(char character) {
  __count_ = 0;
  clear(rdstate() & ~eofbit);
  if (sentry(*this, true) && rdbuf()->sputbackc(character) == EOF)
    setstate(badbit);
  return *this;
}

istream &istream::ignore(streamsize limit, int delimiter) {
  __count_ = 0;
  for (bool more = bool(sentry(*this, true)); more && __count_ < limit && look(*this) != EOF;
       ++__count_)
    more = rdbuf()->sbumpc() != delimiter;
  return *this;
}

istream &istream::getline(char *text, streamsize size, char delimiter) {
  streamsize stored = 0;
  __count_ = 0;
  for (bool more = bool(sentry(*this, true)); more && look(*this) != EOF; ++__count_) {
    more = static_cast<char>(look(*this)) != delimiter;
    if (more && stored + 1 >= size) {
      setstate(failbit);
      break;
    }
    const auto character = static_cast<char>(rdbuf()->sbumpc());
    if (more)
      text[stored++] = character;
  }
  if (size > 0)
    text[stored] = '\0';
  if (__count_ == 0)
    setstate(failbit);
  return *this;
}

istream &istream::__word(string &text) {
  if (!sentry(*this))
    return *this;
  const streamsize limit = width(0);
  text.clear();
  while ((limit <= 0 || streamsize(text.size()) < limit) && look(*this) != EOF &&
         !isspace(look(*this)))
    text.push_back(static_cast<char>(rdbuf()->sbumpc()));
  if (text.empty())
    setstate(failbit);
  return *this;
}

istream &istream::__line(string &text, char delimiter) {
  if (!sentry(*this, true))
    return *this;
  text.clear();
  if (look(*this) == EOF)
    setstate(failbit);
  while (look(*this) != EOF) {
    const auto character = static_cast<char>(rdbuf()->sbumpc());
    if (character == delimiter)
      break;
    text.push_back(character);
  }
  return *this;
}

streampos istream::tellg() {
  return sentry(*this, true) ? rdbuf()->pubseekoff(0, cur, in) : streampos(-1);
}

istream &istream::seekg(pos_type position) {
  clear(rdstate() & ~eofbit);
  if (sentry(*this, true) && rdbuf()->pubseekpos(position, in) == streampos(-1))
    setstate(failbit);
  return *this;
}

istream &istream::seekg(off_type offset, seekdir origin) {
  clear(rdstate() & ~eofbit);
  if (sentry(*this, true) && rdbuf()->pubseekoff(offset, origin, in) == streampos(-1))
    setstate(failbit);
  return *this;
}

iostream::basic_iostream(streambuf *buffer) : istream(buffer), ostream(buffer) {}
iostream::~basic_iostream() = default;

_LIBCPP_END_NAMESPACE_STD
