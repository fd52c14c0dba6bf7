// Splits PTX into tokens, and keeps the first error of whoever reads them.
//
// After an error every token is `End`, so that a parser's loops stop without checks of their own.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gridtest::simulator::ptx {

struct Token {
  enum class Kind : uint8_t { End, Word, Directive, Number, String, Punctuation };

  Kind kind = Kind::End;
  std::string_view text; ///< A word has its dots: "ld.global.b32". A string has its quotes.
};

struct Literal {
  enum class Kind : uint8_t { Integer, Float, Double };

  Kind kind = Kind::Integer;
  uint64_t bits = 0;
};

class Lexer {
public:
  /// Reads `part`, which lies in `whole`; errors count lines from the start of `whole`.
  Lexer(std::string_view whole, std::string_view part);

  const Token &peek() const { return token_; }
  bool at_end() const { return token_.kind == Token::Kind::End; }
  bool at(Token::Kind kind) const { return token_.kind == kind; }
  bool at(std::string_view text) const { return token_.text == text; }
  std::string_view next();
  bool precedes_number() const;

  bool accept(std::string_view text) {
    if (!at(text))
      return false;
    scan();
    return true;
  }
  void expect(std::string_view text);
  std::string_view expect(Token::Kind kind, const char *what);

  /// A number, perhaps after a minus sign.
  Literal literal();
  uint64_t integer(uint64_t most);
  /// Passes the elements of a list that `shared_logic::take_plain_byte` can read.
  void take_plain_bytes(std::vector<uint8_t> &bytes);

  /// At an opening brace: passes its partner and returns what lies between, without tokenising.
  std::string_view skip_braces();

  /// Passes the current token and the rest of its line.
  void skip_line();

  void fail(const std::string &message);
  const std::string &error() const { return error_; }

private:
  void skip_space();
  void scan();

  std::string_view whole_;
  const char *cursor_;
  const char *end_;
  Token token_;
  std::string error_;
};

} // namespace gridtest::simulator::ptx
