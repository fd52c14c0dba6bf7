// The matrix product that a warp computes together, for every instruction of either vendor.
//
// An instruction is four layouts and four formats. In each layout, every bit of a lane's number and
// of an element's number within the lane is one bit of a row, a column or a block. So a layout is
// written as two lists of those bits, lowest first: "c1 c2 r0 r1 r2" for the lane and "c0 r3" for
// the element say that lane 4r + c holds columns 2c and 2c + 1 of rows r and r + 8. "b0" is a bit
// of the block, for instructions that make several products at once. "-" is a bit that changes
// nothing, so that lanes or elements repeat; the first of them is the one that is read.
#pragma once

#include "simulator/core/formats.h"

#include <span>
#include <string>
#include <vector>

namespace gridtest::simulator {

/// The bits of a row, column or block from the one worth `from` to the one below `to`: "c3 c4 ".
std::string bit_list(char of, unsigned from, unsigned to);

class Layout {
public:
  Layout(std::string_view lane_bits, std::string_view element_bits);

  unsigned lanes() const { return lanes_; }
  unsigned elements() const { return places_.size() / lanes_; } ///< Of one lane.
  unsigned rows() const { return rows_; }
  unsigned columns() const { return columns_; }
  unsigned blocks() const { return blocks_; }

  /// For each of the 32 or 64 lanes: (block * rows + row) * columns + column.
  std::span<const uint16_t> places(size_t element) const {
    return {&places_[element * lanes_], lanes_};
  }

private:
  unsigned lanes_ = 1, rows_ = 1, columns_ = 1, blocks_ = 1;
  std::vector<uint16_t> places_;
};

/// How one of an instruction's matrices lies in registers. Those are 32 bits wide, and a lane's
/// elements follow each other through them from the lowest bit of the first.
struct Fragment {
  const Layout *layout = nullptr;
  const Format *format = nullptr;
  uint8_t stride = format->bits; ///< From one element to the next, in bits.
  uint8_t offset = 0;            ///< Of an element within its stride.

  unsigned registers() const { return (layout->elements() * stride + 31) / 32; }
};

/// Each is a row with a word for every lane.
using Registers = std::span<uint32_t *const>;

/// A matrix's exact values, by `Layout::places`.
using Matrix = std::vector<double>;

void unpack(const Fragment &fragment, Registers registers, Matrix &matrix);
/// Rounds to nearest. Bits that belong to no element are left as they are.
void pack(const Fragment &fragment, const Matrix &matrix, Registers registers,
          bool saturates = false);

/// Moves each element's bits from its place in one fragment to its place in another.
void rearrange(const Fragment &from, Registers sources, const Fragment &to, Registers results);

/// D = A × B + C, where A is M × K and B is K × N.
struct Product {
  enum class Sum : uint8_t {
    /// In double precision, from C on and in the order of k. For all but 32- and 64-bit floats the
    /// products are exact, and the only rounding that is likely to matter is the last, to D's
    /// format.
    Wide,
    /// A fused multiply-add in D's format for each k in turn.
    Fused,
    /// For single bits: counts where A and B differ. `Wide` counts where both are set.
    Differences,
  };

  Fragment a, b, c, d;
  Sum sum = Sum::Wide;
  Rounding rounding = Rounding::Nearest; ///< Of `Fused`.
  bool saturates = false;

  /// Adds A × B to `sums`, for a caller that changes the matrices between unpacking and this.
  void accumulate(const Matrix &left, const Matrix &right, Matrix &sums) const;

  /// All of it. D's registers may be any of the others.
  void run(Registers left, Registers right, Registers addend, Registers result) const;
};

} // namespace gridtest::simulator
