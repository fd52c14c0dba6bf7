#include "simulator/core/matrix.h"

#include "simulator/core/lanes.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <mutex>

namespace gridtest::simulator {
namespace {

struct Bit {
  char of;
  unsigned number;
};

void parse_bits(std::string_view list, std::vector<Bit> &bits) {
  for (size_t at = 0; at < list.size(); ++at)
    if (list[at] == '-')
      bits.push_back({'-', 0});
    else if (list[at] >= 'a')
      bits.push_back({list[at], static_cast<unsigned>(list[at + 1] - '0')});
}

/// Every value of a format of 16 bits or fewer. Each is exact as a float.
const float *values_of(const Format &format) {
  thread_local std::array<std::pair<const Format *, const float *>, 2> recent;
  for (const auto &[known, values] : recent)
    if (known == &format)
      return values;
  static auto &mutex = *new std::mutex;
  static auto &tables = *new std::map<const Format *, std::vector<float>>;
  const std::lock_guard lock(mutex);
  std::vector<float> &table = tables[&format];
  for (uint32_t pattern = table.size(); pattern >> format.bits == 0; ++pattern)
    table.push_back(format.value_of(pattern));
  recent = {{{&format, table.data()}, recent[0]}};
  return table.data();
}

/// Gives each element's pattern to `convert`, last first, so that the first of repeats stays.
template <typename Elements, typename Convert>
void read_elements(const Fragment &fragment, Registers registers, Elements &matrix,
                   Convert convert) {
  const Layout &layout = *fragment.layout;
  const unsigned bits = fragment.format->bits;
  const uint64_t mask = lowest_lanes(bits);
  for (unsigned element = layout.elements(); element-- != 0;) {
    const unsigned first = element * fragment.stride + fragment.offset, shift = first % 32;
    const uint32_t *low = registers[first / 32], *high = registers[(first + bits - 1) / 32];
    const auto read = [&, places = layout.places(element), to = matrix.data()](auto word_of) {
      for (size_t lanes = places.size(); lanes != 0; lanes -= 8)
#pragma clang loop unroll(full)
        for (size_t back = 1; back <= 8; ++back)
          to[places[lanes - back]] = convert(word_of(lanes - back) >> shift & mask);
    };
    if (low == high)
      read([&](size_t lane) { return uint64_t{low[lane]}; });
    else
      read([&](size_t lane) { return low[lane] | uint64_t{high[lane]} << 32; });
  }
}

template <typename Elements, typename Convert>
void write_elements(const Fragment &fragment, const Elements &matrix, Registers registers,
                    Convert convert) {
  const Layout &layout = *fragment.layout;
  const unsigned bits = fragment.format->bits;
  for (unsigned element = 0; element < layout.elements(); ++element) {
    const unsigned first = element * fragment.stride + fragment.offset, shift = first % 32;
    const auto kept = static_cast<uint32_t>(~(lowest_lanes(bits) << shift));
    uint32_t *low = registers[first / 32];
    const std::span<const uint16_t> places = layout.places(element);
    const auto *from = matrix.data();
    if (bits == 64) {
      for (size_t lane = 0; lane < places.size(); ++lane) {
        const uint64_t pattern = convert(from[places[lane]]);
        low[lane] = pattern;
        registers[first / 32 + 1][lane] = pattern >> 32;
      }
      continue;
    }
#pragma clang loop unroll_count(8)
    for (size_t lane = 0; lane < places.size(); ++lane)
      low[lane] = (low[lane] & kept) | static_cast<uint32_t>(convert(from[places[lane]])) << shift;
  }
}

struct Shape {
  unsigned m, n, k;
};

template <typename Step>
[[gnu::always_inline]] inline void each_term(Shape shape, const double *a, const double *b,
                                             double *__restrict sums, Step step) {
  for (unsigned row = 0; row < shape.m; ++row)
    for (unsigned column = 0; column < shape.n; column += 4) {
      std::array<double, 4> four;
      std::copy_n(&sums[row * shape.n + column], 4, four.begin());
      for (unsigned k = 0; k < shape.k; ++k)
        for (unsigned each = 0; each < 4; ++each)
          four[each] = step(a[row * shape.k + k], b[k * shape.n + column + each], four[each]);
      std::ranges::copy(four, &sums[row * shape.n + column]);
    }
}

constexpr auto k_wide_step = [](double a, double b, double sum) { return sum + a * b; };

/// Four rows at a time, so that no addition waits for the one before.
GRIDTEST_VECTORIZED void add_with_vectors(Shape shape, const double *a, const double *b,
                                          double *sums) {
  using Four [[clang::ext_vector_type(4), gnu::aligned(8), gnu::may_alias]] = double;
  const size_t n = shape.n, depth = shape.k;
  for (size_t row = 0; row < shape.m; row += 4, a += 4 * depth, sums += 4 * n)
    for (size_t column = 0; column < n; column += 4) {
      Four tile[4];
      for (size_t each = 0; each < 4; ++each)
        tile[each] = *reinterpret_cast<Four *>(sums + each * n + column);
      for (size_t k = 0; k < depth; ++k)
        for (size_t each = 0; each < 4; ++each)
          tile[each] += a[each * depth + k] * *reinterpret_cast<const Four *>(b + k * n + column);
      for (size_t each = 0; each < 4; ++each)
        *reinterpret_cast<Four *>(sums + each * n + column) = tile[each];
    }
}

} // namespace

std::string bit_list(char of, unsigned from, unsigned to) {
  std::string list;
  for (; from < to; from *= 2)
    list += {of, static_cast<char>('0' + std::countr_zero(from)), ' '};
  return list;
}

Layout::Layout(std::string_view lane_bits, std::string_view element_bits) {
  std::vector<Bit> bits;
  parse_bits(lane_bits, bits);
  lanes_ <<= bits.size();
  parse_bits(element_bits, bits);
  const auto size_of = [&](char of) { return 1U << std::ranges::count(bits, of, &Bit::of); };
  rows_ = size_of('r');
  columns_ = size_of('c');
  blocks_ = size_of('b');
  places_.resize(size_t{1} << bits.size());
  for (size_t index = 1; index < places_.size(); ++index) {
    const Bit bit = bits[std::countr_zero(index)];
    const unsigned unit = bit.of == 'c'   ? 1
                          : bit.of == 'r' ? columns_
                          : bit.of == 'b' ? rows_ * columns_
                                          : 0;
    places_[index] = places_[index & (index - 1)] + (unit << bit.number);
  }
}

void unpack(const Fragment &fragment, Registers registers, Matrix &matrix) {
  const Layout &layout = *fragment.layout;
  const Format &format = *fragment.format;
  matrix.resize(layout.blocks() * layout.rows() * layout.columns());
  const auto read = [&](auto convert) { read_elements(fragment, registers, matrix, convert); };
  if (format.bits <= 16)
    read([values = values_of(format)](uint64_t pattern) { return values[pattern]; });
  else if (format.bits == 64)
    read([](uint64_t pattern) { return std::bit_cast<double>(pattern); });
  else if (format.is_integer())
    read([](uint32_t pattern) { return static_cast<int32_t>(pattern); });
  else
    read([used = ~0U << format.ignored_bits](uint32_t pattern) {
      return std::bit_cast<float>(pattern & used);
    });
}

void pack(const Fragment &fragment, const Matrix &matrix, Registers registers, bool saturates) {
  const Format &format = *fragment.format;
  const auto write = [&](auto convert) { write_elements(fragment, matrix, registers, convert); };
  if (&format == &formats::f32 && !saturates)
    write([](double value) { return std::bit_cast<uint32_t>(static_cast<float>(value)); });
  else if (&format == &formats::s32 && !saturates)
    write([](double value) { return static_cast<uint32_t>(saturate_to<int64_t>(value)); });
  else
    write([&](double value) { return format.pattern_of(value, Rounding::Nearest, saturates); });
}

void rearrange(const Fragment &from, Registers sources, const Fragment &to, Registers results) {
  std::vector<uint64_t> patterns(from.layout->lanes() * from.layout->elements());
  read_elements(from, sources, patterns, std::identity());
  write_elements(to, patterns, results, std::identity());
}

void Product::accumulate(const Matrix &left, const Matrix &right, Matrix &sums) const {
  const Shape shape{a.layout->rows(), b.layout->columns(), a.layout->columns()};
  for (size_t block = 0; block < c.layout->blocks(); ++block) {
    const double *one = &left[block * shape.m * shape.k],
                 *other = &right[block * shape.k * shape.n];
    double *place = &sums[block * shape.m * shape.n];
    const auto add = [&](auto step) { each_term(shape, one, other, place, step); };
    if (sum == Sum::Differences)
      add([](double x, double y, double count) { return count + (x != y ? 1 : 0); });
    else if (sum == Sum::Fused && d.format->bits == 64)
      add([&](double x, double y, double z) {
        return rounding == Rounding::Nearest ? std::fma(x, y, z) : rounded_fma(x, y, z, rounding);
      });
    else if (sum == Sum::Fused)
      add([&](float x, float y, float z) {
        return rounding == Rounding::Nearest ? std::fma(x, y, z) : rounded_fma(x, y, z, rounding);
      });
    else if (host_has_vectors())
      add_with_vectors(shape, one, other, place);
    else
      add(k_wide_step);
  }
}

void Product::run(Registers left, Registers right, Registers addend, Registers result) const {
  Matrix one, other, sums;
  unpack(a, left, one);
  unpack(b, right, other);
  unpack(c, addend, sums);
  accumulate(one, other, sums);
  pack(d, sums, result, saturates);
}

} // namespace gridtest::simulator
