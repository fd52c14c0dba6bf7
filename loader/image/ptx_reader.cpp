// Reads the top level of a PTX module: its target, kernels and variables.
//
// Function bodies are skipped by their braces, so listing a large image costs one quick pass.
// Whether the code is valid is for the driver to say.
#include "gridtest/shared_logic/ptx_bytes.h"
#include "loader/image/readers.h"
#include "loader/support/error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

namespace gridtest::loader {
namespace {

using llvm::StringRef;

bool is_word_character(char c) { return llvm::isAlnum(c) || c == '_' || c == '$' || c == '%'; }

/// The product of the numbers after a directive, or 0 if it is not there.
uint32_t directive_value(StringRef directives, StringRef name) {
  StringRef rest = directives.split(name).second.ltrim();
  uint32_t product = 0;
  for (uint32_t number = 0; !rest.consumeInteger(10, number); rest = rest.ltrim(", \t"))
    product = product == 0 ? number : llvm::SaturatingMultiply(product, number);
  return product;
}

Kernel kernel_of(StringRef name, StringRef header) {
  const StringRef directives = header.substr(header.find(')') + 1);
  return {.name = name.str(),
          .max_threads = std::max(directive_value(directives, ".maxntid"),
                                  directive_value(directives, ".reqntid")),
          .min_blocks = directive_value(directives, ".minnctapersm"),
          .directives = directives};
}

class PtxReader {
public:
  explicit PtxReader(StringRef text) : rest_(text) {}

  llvm::Expected<ImageContents> read() {
    if (rest_.contains('\0') || next() != ".version")
      return fail("is neither PTX, a cubin nor an AMD code object");
    skip_past("\n");
    for (StringRef token = next(); !token.empty(); token = next())
      if (!statement(token))
        return fail(rest_.empty() ? "is truncated" : "has a malformed declaration");
    if (!StringRef(contents_.processor).starts_with("sm_"))
      return fail("is PTX without a .target");
    return std::move(contents_);
  }

private:
  void skip_past(StringRef end) { rest_ = rest_.split(end).second; }

  /// If a comment or a string starts here, skips it.
  bool skip_opaque() {
    if (rest_.consume_front("//")) {
      skip_past("\n");
    } else if (rest_.consume_front("/*")) {
      skip_past("*/");
    } else if (rest_.consume_front("\"")) {
      while (!rest_.empty() && !rest_.consume_front("\""))
        rest_ = rest_.substr(rest_.front() == '\\' ? 2 : 1);
    } else {
      return false;
    }
    return true;
  }

  /// A word, a directive with its dot, or one other character. Empty at the end.
  StringRef next() {
    do
      rest_ = rest_.ltrim();
    while (skip_opaque());
    size_t length = 1;
    if (rest_.starts_with(".") || (!rest_.empty() && is_word_character(rest_.front())))
      length = rest_.find_if_not(is_word_character, 1);
    StringRef token = rest_.take_front(length);
    rest_ = rest_.drop_front(token.size());
    return token;
  }

  /// Skips to the end of a declaration, or of the braces of a definition.
  bool skip_statement(bool &had_body) {
    for (size_t depth = 0; !rest_.empty();) {
      // The text ends in its only NUL, so the C library's vectorised search is safe.
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
      rest_ = rest_.substr(std::strcspn(rest_.data(), depth ? "{}/\"" : "{}/\";"));
      if (rest_.empty() || skip_opaque())
        continue;
      char c = rest_.front();
      rest_ = rest_.drop_front();
      had_body |= c == '{';
      if (c == ';' || (c == '}' && depth <= 1))
        return c == ';' || depth == 1;
      depth += (c == '{') - (c == '}');
    }
    return false;
  }

  bool statement(StringRef token) {
    bool external = token == ".extern";
    if (external || token == ".visible" || token == ".weak" || token == ".common")
      token = next();
    if (token == ".target")
      contents_.processor = next();
    if (token == ".target" || token == ".address_size" || token == ".file" || token == ".loc") {
      skip_past("\n");
      return true;
    }
    if (!external && (token == ".global" || token == ".const"))
      return variable();
    StringRef name = token == ".entry" ? next() : "";
    const StringRef header = name.empty() ? "" : rest_.take_front(rest_.find_first_of("{;"));
    bool had_body = false;
    if (!token.starts_with(".") || !skip_statement(had_body))
      return false;
    if (had_body && !name.empty())
      contents_.kernels.push_back(kernel_of(name, header));
    return true;
  }

  bool variable() {
    Global global;
    uint64_t count = 1;
    StringRef token = next();
    for (; token.starts_with(".") || token == "(" || token == ")"; token = next()) {
      if (token == ".align")
        next();
      else if (token == ".v2" || token == ".v4")
        count = token.back() - '0';
      else if (unsigned bits = 0; !token.substr(2).getAsInteger(10, bits) && bits >= 8)
        global.element_size = bits / 8;
    }
    global.name = token;
    for (token = next(); token == "["; token = next()) {
      uint64_t length = 0;
      if (next().getAsInteger(0, length) || next() != "]")
        return false;
      count = llvm::SaturatingMultiply(count, length);
    }
    global.size = llvm::SaturatingMultiply<uint64_t>(count, global.element_size);
    if (token == "=") {
      global.initializer = rest_.take_front(rest_.find(';'));
      rest_ = rest_.drop_front(global.initializer.size());
      token = next();
    }
    contents_.globals.push_back(std::move(global));
    return token == ";";
  }

  StringRef rest_;
  ImageContents contents_;
};

/// An address, such as `generic(x)` or `0xFF(x)`, reads as zero.
std::optional<uint64_t> ptx_value(StringRef text) {
  if (text.empty() || text.contains('(') || (!llvm::isDigit(text.front()) && text.front() != '-'))
    return 0;
  bool negative = text.consume_front("-");
  bool float_bits = text.consume_front_insensitive("0f") || text.consume_front_insensitive("0d");
  text.consume_back("U");
  uint64_t value = 0;
  if (text.getAsInteger(float_bits ? 16 : 0, value))
    return std::nullopt;
  return negative ? -value : value;
}

} // namespace

llvm::Expected<ImageContents> read_ptx(StringRef text) { return PtxReader(text).read(); }

llvm::Error decode_ptx_initializer(const Global &global, std::string &bytes) {
  constexpr StringRef k_padding = " \t\r\n{}";
  size_t offset = 0;
  for (std::string_view rest = global.initializer.trim(k_padding); !rest.empty();) {
    std::optional<uint64_t> value = shared_logic::take_plain_byte(rest);
    if (!value) {
      const auto [item, tail] = StringRef(rest).split(',');
      value = ptx_value(item.trim(k_padding));
      rest = tail.ltrim(' ');
    }
    if (!value || global.element_size > bytes.size() - offset)
      return fail("has a malformed initializer");
    std::memcpy(&bytes[offset], &*value, std::min<size_t>(global.element_size, sizeof *value));
    offset += global.element_size;
  }
  return llvm::Error::success();
}

} // namespace gridtest::loader
