// Reads NumPy's .npy format, versions 1 to 3, for the device and the host alike.
//
// A file is a magic string, a version, the size of a header, the header, and the elements. The
// header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
// Each function returns null, or a phrase that follows the file's name and says what is wrong.
#pragma once

#include <gridtest/kernel_data/tensors.h>

namespace gridtest::kernel_data {

inline constexpr char k_npy_magic[] = "\x93NUMPY";
/// A reader needs no more of a file than this to learn its layout. NumPy's own limit is 10,000.
inline constexpr int64_t k_max_npy_head = 16384;

struct NpyLayout {
  ElementType type = ElementType::Count;
  Shape shape;
  bool big_endian = false;
  bool fortran_order = false;
  int64_t data_offset = 0;
};

class NpyHeaderParser {
public:
  constexpr NpyHeaderParser(const char *text, const char *end, NpyLayout &layout)
      : next_(text), end_(end), layout_(layout) {}

  constexpr const char *parse() {
    if (!take("{"))
      return k_damaged;
    unsigned seen = 0;
    for (bool more = true; !take("}"); more = take(",")) {
      const unsigned key = !more                       ? 0
                           : take_key("descr")         ? 1
                           : take_key("fortran_order") ? 2
                           : take_key("shape")         ? 4
                                                       : 0;
      if (key == 0 || (seen & key) != 0)
        return k_damaged;
      seen |= key;
      if (const char *problem = key == 1 ? read_type() : key == 2 ? read_order() : read_shape())
        return problem;
    }
    skip_space();
    return seen == 7 && next_ == end_ ? nullptr : k_damaged;
  }

private:
  static constexpr char k_damaged[] = "has a damaged header";

  constexpr char peek() const { return next_ == end_ ? '\0' : *next_; }

  constexpr void skip_space() {
    while (peek() == ' ' || peek() == '\n' || peek() == '\t' || peek() == '\r')
      ++next_;
  }

  [[gnu::noinline]] constexpr bool take(const char *word) {
    skip_space();
    const char *at = next_;
    for (; *word != '\0'; ++word, ++at)
      if (at == end_ || *at != *word)
        return false;
    next_ = at;
    return true;
  }

  constexpr bool take_quote() { return take("'") || take("\""); }

  constexpr bool take_key(const char *name) {
    const char *const start = next_;
    if (take_quote() && take(name) && take_quote() && take(":"))
      return true;
    next_ = start;
    return false;
  }

  /// Stops growing past any size that is allowed. -1 if there is no number.
  constexpr int64_t take_number() {
    skip_space();
    int64_t value = -1;
    for (; peek() >= '0' && peek() <= '9'; ++next_)
      if (value <= k_max_tensor_bytes)
        value = (value < 0 ? 0 : value * 10) + (peek() - '0');
    return value;
  }

  constexpr const char *read_type() {
    if (take("["))
      return "holds a structured array; save each field as an array of its own";
    if (!take_quote())
      return k_damaged;
    layout_.big_endian = take(">");
    if (!layout_.big_endian && !take("<") && !take("|"))
      take("=");
    const char kind = peek();
    if (kind == 'O')
      return "holds Python objects, which only pickle can read; save an array of numbers";
    if (kind == '\0')
      return k_damaged;
    ++next_;
    layout_.type = find_element_type(kind, take_number());
    if (layout_.type == ElementType::Count)
      return "has an element type other than bool, integers and floats of up to 64 bits";
    return take_quote() ? nullptr : k_damaged;
  }

  constexpr const char *read_order() {
    layout_.fortran_order = take("True");
    return layout_.fortran_order || take("False") ? nullptr : k_damaged;
  }

  constexpr const char *read_shape() {
    if (!take("("))
      return k_damaged;
    for (bool more = true; !take(")"); more = take(",")) {
      const int64_t extent = take_number();
      if (!more || extent < 0)
        return k_damaged;
      take("L"); // Python 2 marks long integers so.
      layout_.shape.append(extent);
    }
    return nullptr;
  }

  const char *next_;
  const char *end_;
  NpyLayout &layout_;
};

/// `head` is the file's first `k_max_npy_head` bytes, or all of a shorter one.
constexpr const char *read_npy_layout(const char *head, int64_t file_size, NpyLayout &layout) {
  constexpr const char *k_cut = "is truncated inside its header";
  if (file_size == 0)
    return "is empty";
  if (file_size >= 2 && head[0] == 'P' && head[1] == 'K')
    return "is a .npz archive; save each array with numpy.save";
  for (int64_t at = 0; at < 6 && at < file_size; ++at)
    if (head[at] != k_npy_magic[at])
      return "is not a .npy file";
  if (file_size < 12)
    return k_cut;
  if (head[6] < 1 || head[6] > 3 || head[7] != 0)
    return "has a format version other than 1.0, 2.0 and 3.0";
  const int64_t text_offset = head[6] == 1 ? 10 : 12;
  int64_t text_size = 0;
  for (int64_t at = text_offset - 1; at >= 8; --at)
    text_size = text_size << 8 | static_cast<uint8_t>(head[at]);
  layout.data_offset = text_offset + text_size;
  if (layout.data_offset > k_max_npy_head)
    return "has a header of over 16 KiB";
  if (layout.data_offset > file_size)
    return k_cut;
  NpyHeaderParser parser(head + text_offset, head + layout.data_offset, layout);
  if (const char *problem = parser.parse())
    return problem;
  if (!layout.shape.fits(layout.type))
    return "is too large: a tensor has at most 8 axes and 512 MiB";
  const int64_t size = layout.data_offset + layout.shape.count() * traits_of(layout.type).size;
  return file_size < size   ? "is truncated: it has fewer elements than its shape needs"
         : file_size > size ? "goes on after its last element; save one array a file"
                            : nullptr;
}

/// Puts `count` elements as the file stores them, from its `first`, in their places in `tensor`.
constexpr void place_npy_elements(const NpyLayout &layout, const char *stored, int64_t first,
                                  int64_t count, const TensorView &tensor) {
  const int64_t size = traits_of(layout.type).size;
  for (int64_t position = first; position < first + count; ++position, stored += size) {
    uint64_t bits = 0;
    for (int64_t at = 0; at < size; ++at)
      bits = bits << 8 | static_cast<uint8_t>(stored[layout.big_endian ? at : size - 1 - at]);
    int64_t index = position;
    if (layout.fortran_order) {
      index = 0;
      for (int64_t axis = 0, rest = position; axis < layout.shape.rank; ++axis) {
        index = index * layout.shape[axis] + rest % layout.shape[axis];
        rest /= layout.shape[axis];
      }
    }
    tensor.set_bits(index, layout.type == ElementType::Bool ? bits != 0 : bits);
  }
}

} // namespace gridtest::kernel_data
