// The device's format is never given to the C library. Each conversion is parsed here and rebuilt
// from checked parts. One that is not known, such as %n or %1$d, is printed as it stands.
#include "loader/rpc/printf.h"

#include "gridtest/protocol/rpc.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cstdio>
#include <cstring>

namespace gridtest::loader {
namespace {

constexpr auto k_max_text = static_cast<int64_t>(protocol::k_max_stream_bytes);

bool is_one_of(char c, llvm::StringRef set) { return set.contains(c); }

int64_t consume_count(llvm::StringRef &rest) {
  int64_t count = 0;
  for (; !rest.empty() && llvm::isDigit(rest.front()); rest = rest.drop_front())
    count = std::min<int64_t>(count * 10 + (rest.front() - '0'), INT32_MAX);
  return count;
}

} // namespace

PrintfCall::PrintfCall(llvm::StringRef format, bool packed, bool is_llvm_libc)
    : packed_(packed), is_llvm_libc_(is_llvm_libc), pieces_(1) {
  for (llvm::StringRef rest = format.split('\0').first; !rest.empty();) {
    llvm::StringRef literal = rest.take_front(rest.find('%'));
    pieces_.back().literal += literal;
    rest = rest.drop_front(literal.size());
    if (!rest.consume_front("%"))
      break;
    if (!rest.consume_front("%") && parse_conversion(rest, pieces_.back()))
      pieces_.emplace_back();
    else
      pieces_.back().literal += '%';
  }
}

size_t PrintfCall::reserve(size_t size) {
  size_t offset = packed_ ? argument_bytes_ : llvm::alignTo(argument_bytes_, size);
  argument_bytes_ = offset + size;
  return offset;
}

bool PrintfCall::parse_conversion(llvm::StringRef &format, Piece &piece) {
  llvm::StringRef rest = format;
  llvm::StringRef flags = rest.take_while([](char c) { return is_one_of(c, "-+ #0"); });
  rest = rest.drop_front(flags.size());
  bool width_given = rest.consume_front("*");
  int64_t width = width_given ? 0 : consume_count(rest);
  bool has_precision = rest.consume_front(".");
  bool precision_given = has_precision && rest.consume_front("*");
  int64_t precision = has_precision && !precision_given ? consume_count(rest) : -1;
  llvm::StringRef length = rest.take_while([](char c) { return is_one_of(c, "hljztL"); });
  rest = rest.drop_front(length.size());
  int64_t bits = length == "hh"                       ? 8
                 : length == "h"                      ? 16
                 : length.empty() || length[0] == 'h' ? 32
                                                      : 64;
  if (is_llvm_libc_ && length.empty() && (rest.consume_front("wf") || rest.consume_front("w")))
    bits = consume_count(rest);
  if (bits == 0 || bits > 64 || rest.empty() || !is_one_of(rest.front(), "diuoxXbBcspnfFeEgGaA"))
    return false;

  char conversion = rest.front();
  // `long double` is `double` on both targets.
  if (!is_one_of(conversion, "diuoxXbB"))
    bits = conversion == 'c' ? 32 : 64;
  if (width_given)
    piece.width_at = reserve(4);
  if (precision_given)
    piece.precision_at = reserve(4);
  piece.value_at = reserve(bits > 32 ? 8 : 4);
  // %n takes its pointer, so that later arguments keep their places, and writes nothing.
  if (conversion == 'n') {
    piece.width_at = piece.precision_at = std::nullopt;
    return false;
  }
  for (char flag : llvm::StringRef("-+ #0"))
    if (flags.contains(flag))
      piece.flags += flag;
  piece.conversion = conversion;
  piece.bits = bits;
  piece.width = width;
  piece.precision = precision;
  format = rest.drop_front();
  return true;
}

template <class Value> Value PrintfCall::argument(size_t offset) const {
  Value value;
  std::memcpy(&value, arguments_.data() + offset, sizeof value);
  return value;
}

void PrintfCall::set_arguments(std::string bytes) {
  arguments_ = std::move(bytes);
  arguments_.resize(argument_bytes_);
  for (size_t index = 0; index < pieces_.size(); ++index)
    if (pieces_[index].conversion == 's' && argument<uint64_t>(pieces_[index].value_at) != 0)
      pending_strings_.push_back(index);
}

uint64_t PrintfCall::next_string() const {
  return pending_strings_.empty() ? 0
                                  : argument<uint64_t>(pieces_[pending_strings_.back()].value_at);
}

int64_t PrintfCall::precision_of(const Piece &piece) const {
  return piece.precision_at ? argument<int32_t>(*piece.precision_at) : piece.precision;
}

uint64_t PrintfCall::next_string_limit() const {
  const int64_t limit =
      pending_strings_.empty() ? -1 : precision_of(pieces_[pending_strings_.back()]);
  return limit < 0 ? 0 : protocol::k_string_limit_tag + limit;
}

void PrintfCall::set_next_string(llvm::StringRef text) {
  if (pending_strings_.empty())
    return;
  pieces_[pending_strings_.back()].string = text;
  pending_strings_.pop_back();
}

bool PrintfCall::append(const Piece &piece, std::string &text) const {
  int64_t width = piece.width_at ? argument<int32_t>(*piece.width_at) : piece.width;
  int64_t precision = precision_of(piece);
  char conversion = piece.conversion;
  if (std::abs(width) > k_max_text || (precision > k_max_text && conversion != 's'))
    return false;

  auto print = [&](const char *length, auto value) {
    std::string format = "%" + piece.flags + "*.*" + length + conversion;
    auto run = [&](char *to, size_t room) {
      return std::snprintf(to, room, format.c_str(), int(width), int(precision), value);
    };
    int size = run(nullptr, 0);
    if (size < 0)
      return false;
    text.resize(text.size() + size);
    return run(text.data() + text.size() - size, size + 1) == size;
  };
  uint64_t value =
      piece.bits > 32 ? argument<uint64_t>(piece.value_at) : argument<uint32_t>(piece.value_at);
  if (is_one_of(conversion, "di"))
    return print("ll", static_cast<long long>(llvm::SignExtend64(value, piece.bits)));
  if (is_one_of(conversion, "uoxXbB"))
    return print("ll", value & llvm::maskTrailingOnes<unsigned long long>(piece.bits));
  if (conversion == 'c')
    return print("", static_cast<int>(value & 0xff));
  if (conversion == 'p' && value == 0 && is_llvm_libc_) {
    conversion = 's';
    precision = -1;
    return print("", "(nullptr)");
  }
  if (conversion == 'p')
    return print("", reinterpret_cast<void *>(value));
  if (conversion == 's')
    return print("", value ? piece.string.c_str() : "(null)");
  return print("", std::bit_cast<double>(value));
}

std::optional<std::string> PrintfCall::text() const {
  std::string text;
  for (const Piece &piece : pieces_) {
    text += piece.literal;
    if ((piece.conversion && !append(piece, text)) || std::ssize(text) > k_max_text)
      return std::nullopt;
  }
  return text;
}

} // namespace gridtest::loader
