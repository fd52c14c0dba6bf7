// The tokens and literals of PTX.
#include "simulator/ptx/lexer.h"

#include "gridtest/shared_logic/ptx_bytes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

namespace gridtest::simulator::ptx {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr std::array<bool, 256> k_name_characters = [] {
  std::array<bool, 256> table{};
  for (int c = 0; c < 128; ++c)
    table[c] = is_digit(static_cast<char>(c)) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
               c == '_' || c == '$';
  return table;
}();

bool is_name_character(char c) { return k_name_characters[static_cast<uint8_t>(c)]; }

/// The first character that opens or closes braces, or may hide some.
const char *find_bracing(const char *at, const char *end) {
  const auto is_bracing = [](auto c) { return (c == '{') | (c == '}') | (c == '/') | (c == '"'); };
  using Run = char __attribute__((vector_size(16)));
  for (Run run; end - at >= 16; at += 16) {
    std::memcpy(&run, at, sizeof run);
    if (std::bit_cast<__uint128_t>(is_bracing(run)) != 0)
      break;
  }
  return std::find_if(at, end, is_bracing);
}

bool read_integer(std::string_view text, int base, uint64_t &value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  return error == std::errc() && end == text.end();
}

bool read_literal(std::string_view text, Literal &literal) {
  if ((text.size() == 1 || text[0] != '0') && read_integer(text, 10, literal.bits)) [[likely]]
    return true;
  const int prefix = text.size() > 2 && text[0] == '0' ? text[1] | 0x20 : 0;
  if (prefix == 'f' || prefix == 'd') {
    literal.kind = prefix == 'f' ? Literal::Kind::Float : Literal::Kind::Double;
    return text.size() == (prefix == 'f' ? 10 : 18) &&
           read_integer(text.substr(2), 16, literal.bits);
  }
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    literal = {Literal::Kind::Double, std::bit_cast<uint64_t>(value)};
    return error == std::errc() && end == text.end();
  }
  if (text.ends_with('U'))
    text.remove_suffix(1);
  if (prefix == 'x' || prefix == 'b')
    return read_integer(text.substr(2), prefix == 'x' ? 16 : 2, literal.bits);
  return read_integer(text, text.starts_with('0') ? 8 : 10, literal.bits);
}

} // namespace

Lexer::Lexer(std::string_view whole, std::string_view part)
    : whole_(whole), cursor_(part.data()), end_(part.data() + part.size()) {
  scan();
}

void Lexer::skip_space() {
  const char *at = cursor_; // The member might be any character, for all the compiler knows.
  while (at != end_) {
    const std::string_view rest(at, end_);
    if (*at == ' ' || *at == '\t' || *at == '\n' || *at == '\r') {
      ++at;
    } else if (rest.starts_with("//")) {
      at += std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("/*")) {
      const size_t close = rest.find("*/", 2);
      at += close == std::string_view::npos ? rest.size() : close + 2;
    } else {
      break;
    }
  }
  cursor_ = at;
}

void Lexer::scan() {
  skip_space();
  const char *start = cursor_;
  if (cursor_ == end_) {
    token_ = {};
    return;
  }
  const char first = *cursor_++;
  Token::Kind kind = Token::Kind::Punctuation;
  if (first == '"') {
    kind = Token::Kind::String;
    while (cursor_ != end_ && *cursor_ != '"' && *cursor_ != '\n')
      cursor_ += *cursor_ == '\\' && cursor_ + 1 != end_ ? 2 : 1;
    if (cursor_ == end_ || *cursor_ != '"')
      return fail("a string does not end");
    ++cursor_;
  } else if (first == '.' || first == '%' || is_name_character(first)) {
    kind = first == '.'      ? Token::Kind::Directive
           : is_digit(first) ? Token::Kind::Number
                             : Token::Kind::Word;
    const char *at = cursor_;
    while (at != end_) {
      if (is_name_character(*at) || (*at == '.' && first != '.'))
        ++at;
      else if (std::string_view(at, end_).starts_with("::"))
        at += 2;
      else
        break;
    }
    cursor_ = at;
  }
  token_ = {kind, {start, cursor_}};
}

std::string_view Lexer::next() {
  const std::string_view text = token_.text;
  scan();
  return text;
}

bool Lexer::precedes_number() const {
  Lexer ahead = *this;
  ahead.next();
  return ahead.at(Token::Kind::Number);
}

void Lexer::expect(std::string_view text) {
  if (!accept(text))
    fail("expected '" + std::string(text) + "'");
}

std::string_view Lexer::expect(Token::Kind kind, const char *what) {
  if (!at(kind))
    fail(std::string("expected ") + what);
  return next();
}

Literal Lexer::literal() {
  const bool negative = accept("-");
  Literal literal;
  if (!at(Token::Kind::Number) || !read_literal(token_.text, literal))
    fail("expected a number");
  scan();
  if (negative && literal.kind == Literal::Kind::Integer)
    literal.bits = -literal.bits;
  else if (negative)
    literal.bits ^= uint64_t{1} << (literal.kind == Literal::Kind::Float ? 31 : 63);
  return literal;
}

uint64_t Lexer::integer(uint64_t most) {
  const Literal value = literal();
  if (value.kind == Literal::Kind::Integer && value.bits <= most)
    return value.bits;
  fail("expected a whole number of at most " + std::to_string(most));
  return 0;
}

void Lexer::take_plain_bytes(std::vector<uint8_t> &bytes) {
  if (!at(Token::Kind::Number))
    return;
  std::string_view rest(token_.text.begin(), end_);
  while (const std::optional<uint8_t> byte = shared_logic::take_plain_byte(rest))
    bytes.push_back(*byte);
  cursor_ = rest.data();
  scan();
}

std::string_view Lexer::skip_braces() {
  if (!at("{"))
    fail("expected '{'");
  const char *start = cursor_;
  for (unsigned depth = 1; (cursor_ = find_bracing(cursor_, end_)) != end_;) {
    const char c = *cursor_;
    if (c == '/' || c == '"') {
      skip_space();
      if (cursor_ != end_ && *cursor_ != '{' && *cursor_ != '}')
        scan();
      continue;
    }
    ++cursor_;
    if (c == '{') {
      ++depth;
    } else if (c == '}' && --depth == 0) {
      const std::string_view inside(start, cursor_ - 1);
      scan();
      return inside;
    }
  }
  token_ = {};
  fail("expected '}'");
  return {};
}

void Lexer::skip_line() {
  cursor_ = std::find(cursor_, end_, '\n');
  scan();
}

void Lexer::fail(const std::string &message) {
  if (error_.empty()) {
    error_ =
        "line " +
        std::to_string(std::ranges::count(whole_.substr(0, cursor_ - whole_.data()), '\n') + 1) +
        ": " + message;
    error_ += at_end() ? " at the end" : " near '" + std::string(token_.text.substr(0, 40)) + "'";
  }
  cursor_ = end_;
  token_ = {};
}

} // namespace gridtest::simulator::ptx
