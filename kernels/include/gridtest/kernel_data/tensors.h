// Element types, shapes, poison and guard bands, which tests on the device and `gridtest cases` on
// the host must see alike. Elements are little-endian and in row-major order.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace gridtest::kernel_data {

/// It is this wide so that a `TensorView` has no padding, a copy of which `--check uninit` reports.
enum class ElementType : uint64_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Count,
};

struct ElementTraits {
  char name[9];
  /// NumPy's letter. It has no bfloat16, and saves an extension's as two opaque bytes: 'V'.
  char kind;
  uint8_t size;
  uint8_t fraction_bits; ///< 0 unless it is a floating-point type.
};

inline constexpr ElementTraits k_element_traits[] = {
    {"bool", 'b', 1, 0},     {"int8", 'i', 1, 0},     {"int16", 'i', 2, 0},
    {"int32", 'i', 4, 0},    {"int64", 'i', 8, 0},    {"uint8", 'u', 1, 0},
    {"uint16", 'u', 2, 0},   {"uint32", 'u', 4, 0},   {"uint64", 'u', 8, 0},
    {"float16", 'f', 2, 10}, {"bfloat16", 'V', 2, 7}, {"float32", 'f', 4, 23},
    {"float64", 'f', 8, 52}};

constexpr const ElementTraits &traits_of(ElementType type) {
  return k_element_traits[static_cast<uint32_t>(type)];
}

constexpr bool is_floating(ElementType type) { return traits_of(type).fraction_bits != 0; }

/// `Count` if there is none.
constexpr ElementType find_element_type(char kind, size_t size) {
  uint32_t index = 0;
  for (const ElementTraits &traits : k_element_traits) {
    if (traits.kind == kind && traits.size == size)
      break;
    ++index;
  }
  return static_cast<ElementType>(index);
}

inline constexpr int64_t k_max_rank = 8;
inline constexpr int64_t k_max_tensor_bytes = int64_t{1} << 29;
inline constexpr char k_tensor_limits[] = "a tensor has at most 8 axes and 512 MiB";

/// The default is a scalar's.
struct Shape {
  int64_t rank = 0;
  int64_t extents[k_max_rank] = {};

  constexpr Shape() = default;
  template <class... Rest>
  constexpr Shape(int64_t first, Rest... rest)
      : rank(1 + sizeof...(rest)), extents{first, static_cast<int64_t>(rest)...} {}

  /// A negative axis counts from the end.
  constexpr int64_t operator[](int64_t axis) const {
    return extents[axis < 0 ? axis + rank : axis];
  }

  /// Past `k_max_rank`, the shape no longer `fits`.
  constexpr void append(int64_t extent) {
    if (rank < k_max_rank)
      extents[rank] = extent;
    ++rank;
  }

  /// The product of the extents from axis `first` up to `last`, which is left out.
  constexpr int64_t count(int64_t first, int64_t last) const {
    int64_t product = 1;
    for (; first < last; ++first)
      product *= extents[first];
    return product;
  }
  constexpr int64_t count() const { return count(0, rank); }

  /// An empty axis counts as 1 here, so that no product of extents can overflow.
  constexpr bool fits(ElementType type) const {
    if (rank < 0 || rank > k_max_rank)
      return false;
    int64_t bytes = traits_of(type).size;
    for (int64_t axis = 0; axis < rank; ++axis) {
      if (extents[axis] < 0 || extents[axis] > k_max_tensor_bytes)
        return false;
      bytes *= extents[axis] == 0 ? 1 : extents[axis];
      if (bytes > k_max_tensor_bytes)
        return false;
    }
    return true;
  }

  friend constexpr bool operator==(const Shape &a, const Shape &b) {
    int64_t axis = 0;
    while (axis < a.rank && axis < k_max_rank && a.extents[axis] == b.extents[axis])
      ++axis;
    return a.rank == b.rank && axis == a.rank;
  }
  friend constexpr bool operator!=(const Shape &a, const Shape &b) { return !(a == b); }
};

/// A tensor's description and the address of its elements, which it does not own.
struct TensorView {
  ElementType type = ElementType::Bool;
  Shape shape;
  void *elements = nullptr; ///< Aligned to their size.

  constexpr int64_t bytes() const { return shape.count() * traits_of(type).size; }

  constexpr uint64_t bits(int64_t index) const {
    switch (traits_of(type).size) {
    case 1: return load<uint8_t>(index);
    case 2: return load<uint16_t>(index);
    case 4: return load<uint32_t>(index);
    default: return load<uint64_t>(index);
    }
  }

  constexpr void set_bits(int64_t index, uint64_t bits) const {
    switch (traits_of(type).size) {
    case 1: return store<uint8_t>(index, bits);
    case 2: return store<uint16_t>(index, bits);
    case 4: return store<uint32_t>(index, bits);
    default: return store<uint64_t>(index, bits);
    }
  }

private:
  // The elements may have been written as floating-point numbers.
  template <class Bits> struct [[gnu::may_alias]] Cell {
    Bits bits;
  };
  template <class Bits> constexpr uint64_t load(int64_t index) const {
    return static_cast<const Cell<Bits> *>(elements)[index].bits;
  }
  template <class Bits> constexpr void store(int64_t index, uint64_t bits) const {
    static_cast<Cell<Bits> *>(elements)[index].bits = static_cast<Bits>(bits);
  }
};

/// Word `index` of the SplitMix64 sequence that `seed` starts.
constexpr uint64_t random_word(uint64_t seed, uint64_t index) {
  uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

constexpr uint64_t all_ones(ElementType type) { return ~0ULL >> (64 - 8 * traits_of(type).size); }

/// A signalling NaN, which no arithmetic produces; or for integers, bytes of 0xA5.
constexpr uint64_t poison(ElementType type) {
  constexpr uint64_t k_pattern = 0xa5a5a5a5a5a5a5a5;
  const unsigned fraction = traits_of(type).fraction_bits;
  if (fraction == 0)
    return k_pattern & all_ones(type);
  return all_ones(type) >> 1 >> fraction << fraction | (k_pattern & ((1ULL << (fraction - 1)) - 1));
}

/// Poison that is sure to differ from what the element should become.
constexpr uint64_t poison_unlike(ElementType type, uint64_t expected) {
  return expected == poison(type) ? ~expected & all_ones(type) : poison(type);
}

/// The size of the band on each side of a tensor's elements.
inline constexpr int64_t k_guard_bytes = 256;

/// `offset` is from the first element. `salt` differs between tensors, or a kernel that copies one
/// element too many would copy a guard onto its like.
constexpr uint8_t guard_byte(uint64_t salt, int64_t offset) {
  const uint32_t bits = static_cast<uint32_t>(salt + offset) * 0x9e3779b1;
  // Never 0 or 0xff, which stray stores often hold.
  return static_cast<uint8_t>(((bits ^ bits >> 15) * 0x85ebca6b >> 25) + 1);
}

constexpr void fill_guards(const TensorView &tensor, uint64_t salt) {
  auto *const bytes = static_cast<uint8_t *>(tensor.elements);
  const int64_t size = tensor.bytes();
  for (int64_t step = 0; step < k_guard_bytes; ++step) {
    bytes[-1 - step] = guard_byte(salt, -1 - step);
    bytes[size + step] = guard_byte(salt, size + step);
  }
}

/// How far out the nearest changed byte of each guard band is, from 1; or 0.
struct GuardDamage {
  int64_t before = 0;
  int64_t after = 0;

  constexpr bool any() const { return before != 0 || after != 0; }
};

constexpr GuardDamage inspect_guards(const TensorView &tensor, uint64_t salt) {
  const auto *const bytes = static_cast<const uint8_t *>(tensor.elements);
  const int64_t size = tensor.bytes();
  GuardDamage damage;
  for (int64_t step = k_guard_bytes; step > 0; --step) {
    if (bytes[-step] != guard_byte(salt, -step))
      damage.before = step;
    if (bytes[size + step - 1] != guard_byte(salt, size + step - 1))
      damage.after = step;
  }
  return damage;
}

} // namespace gridtest::kernel_data
