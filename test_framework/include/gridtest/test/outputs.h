// The two places to which a value can be printed: a report on its way to the loader, and a text on
// the device. Each has `scalar`, `sized` and `pieces`, and the printers are templates over them.
#pragma once

#include <gridtest/test/interface.h>

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing::internal {

/// One field of an open report.
struct Wire {
  Token token;
  Field field;

  void scalar(Tag tag, uint64_t bits) const { __gridtest_send_scalar(token, field, tag, bits); }
  void sized(Tag tag, const void *bytes, size_t size) const {
    __gridtest_send_sized(token, field, tag, bytes, size);
  }
  void pieces(const void *bytes, size_t size) const { __gridtest_send(token, field, bytes, size); }
};

constexpr Field operand_field(unsigned index = 0) {
  return static_cast<Field>(static_cast<unsigned>(Field::Operand) + index);
}

class Text {
public:
  Text() {} // NOLINT(modernize-use-equals-default): `Text{}` would then fill the unused bytes
  Text(const Text &other) { other.copy_to(*this); }
  Text &operator=(const Text &other) {
    if (this != &other) {
      pieces_.size = 0;
      other.copy_to(*this);
    }
    return *this;
  }
  ~Text() {
    if (pieces_.heap)
      __gridtest_clear(&pieces_);
  }

  void scalar(Tag tag, uint64_t bits) { __gridtest_add_scalar(&pieces_, tag, bits); }
  void sized(Tag tag, const void *bytes, size_t size) {
    __gridtest_add_sized(&pieces_, tag, bytes, size);
  }
  void pieces(const void *bytes, size_t size) { __gridtest_add(&pieces_, bytes, size); }

  template <class Out> void copy_to(Out &out) const {
    if (pieces_.size != 0)
      out.pieces(pieces_.heap ? pieces_.heap : pieces_.local, pieces_.size);
  }

  /// Formats the text on the device. The result lasts until the text changes.
  const char *render(size_t &size) const { return __gridtest_render(&pieces_, &size); }
  const Pieces &raw() const { return pieces_; }

private:
  mutable Pieces pieces_;
};

template <class Char> size_t length_of(const Char *text) {
  size_t length = 0;
  while (text[length] != 0)
    ++length;
  return length;
}

template <class Out> void put(Out &out, const char *text) {
  out.sized(Tag::Text, text, length_of(text));
}

} // namespace testing::internal
GRIDTEST_END_HOST_DEVICE
