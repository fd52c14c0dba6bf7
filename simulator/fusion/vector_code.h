// Compiles formulas for all lanes of a warp, as a loop over the host's vectors.
//
// r9 counts the vectors, r10 is their offset in a row, and r11 gathers a mask. Some vector
// registers are the stack, some *hold* results until they must be stored, and the last two are
// spare.
#pragma once

#include "simulator/fusion/word_code.h"

#include <numeric>

namespace gridtest::simulator::fusion {

class VectorCode : public WordCode {
public:
  explicit VectorCode(size_t most_bytes) : WordCode(most_bytes) {
    std::iota(std::begin(numbers_), std::end(numbers_), 0);
    L(lane_bits_);
    for (int lane = 0; lane < k_vector_lanes; ++lane)
      dd(1U << lane);
  }

protected:
  /// At most one may write a mask, and none may read that, for it is stored after the loop.
  void loop_over_lanes(std::span<const Formula *const> formulas) {
    Xbyak::Label again;
    for (const Xbyak::Reg32 &each : {r9d, r10d, r11d})
      xor_(each, each);
    L(again);
    for (const Formula *formula : formulas)
      on_vector(*formula);
    for (int holder = 0; holder < k_held; ++holder)
      release(holder);
    inc(r9d);
    add(r10d, 4 * k_vector_lanes);
    cmp(r10d, 4 * convention_.width);
    jne(again);
    for (const Formula *formula : formulas)
      if (formula->writes(Place::Kind::Mask)) {
        if (convention_.width != 64)
          shr(r11, static_cast<int>(64 - convention_.width));
        store_mask(formula->results.back().place, r11);
      }
  }

private:
  static constexpr int k_vector_lanes = 8, k_stacked = 6, k_held = 8;

  Xbyak::Ymm vector(size_t depth) {
    is_too_deep_ |= depth >= k_stacked;
    return Xbyak::Ymm(numbers_[depth % k_stacked]);
  }

  /// Returns where the value is, which is `to` unless it is held.
  Xbyak::Ymm read_vector(const Xbyak::Ymm &to, const Atom &leaf) {
    const Place place = leaf.place;
    if (leaf.what == Operator::FirstResult)
      return vector(0);
    if (leaf.what == Operator::Constant) {
      vpbroadcastd(to, pooled(leaf.constant));
    } else if (place.kind == Place::Kind::Word) {
      vpbroadcastd(to, dword[at(place)]);
    } else if (place.kind == Place::Kind::Mask) {
      vpbroadcastb(to, byte[at(place) + r9]);
      vpand(to, to, yword[rip + lane_bits_]);
      vpcmpeqd(to, to, yword[rip + lane_bits_]);
    } else if (const int held = holder_of(place); held != k_held) {
      return Xbyak::Ymm(numbers_[k_stacked + held]);
    } else {
      vmovdqu(to, yword[at(place) + r10]);
    }
    return to;
  }

  int holder_of(Place row) const {
    return static_cast<int>(std::ranges::find(held_, std::optional(row.offset)) - held_);
  }

  void release(int holder) {
    if (const std::optional<int32_t> offset = std::exchange(held_[holder], std::nullopt))
      vmovdqu(yword[at({.offset = *offset}) + r10], Xbyak::Ymm(numbers_[k_stacked + holder]));
  }

  void hold(Place row, size_t depth) {
    int holder = holder_of(row);
    if (holder == k_held)
      release(holder = next_holder_ = (next_holder_ + 1) % k_held);
    held_[holder] = row.offset;
    std::swap(numbers_[k_stacked + holder], numbers_[depth]);
  }

  void combine_vectors(Operator what, const Xbyak::Ymm &to, const Xbyak::Ymm &a,
                       const Xbyak::Ymm &b) {
    switch (what) {
    case Operator::Add: return vpaddd(to, a, b);
    case Operator::Subtract: return vpsubd(to, a, b);
    case Operator::Multiply: return vpmulld(to, a, b);
    case Operator::MultiplyHigh: // The odd lanes, and then the even ones.
      vpsrlq(ymm14, a, 32);
      vpsrlq(ymm15, b, 32);
      vpmuludq(ymm15, ymm14, ymm15);
      vpmuludq(to, a, b);
      vpsrlq(to, to, 32);
      return vpblendd(to, to, ymm15, 0xaa);
    case Operator::And: return vpand(to, a, b);
    case Operator::Or: return vpor(to, a, b);
    case Operator::Xor: return vpxor(to, a, b);
    case Operator::Equal: return vpcmpeqd(to, a, b);
    case Operator::Less: return vpcmpgtd(to, b, a);
    default:
      vpbroadcastd(ymm15, pooled(31));
      vpand(ymm15, ymm15, b);
      what == Operator::ShiftLeft    ? vpsllvd(to, a, ymm15)
      : what == Operator::ShiftRight ? vpsrlvd(to, a, ymm15)
                                     : vpsravd(to, a, ymm15);
    }
  }

  void shift_vector(Operator what, const Xbyak::Ymm &to, const Xbyak::Ymm &a, uint8_t by) {
    what == Operator::ShiftLeft    ? vpslld(to, a, by)
    : what == Operator::ShiftRight ? vpsrld(to, a, by)
                                   : vpsrad(to, a, by);
  }

  /// Leaves a term's value at `depth`.
  void evaluate_vector(std::span<const Atom> atoms, size_t depth) {
    llvm::SmallVector<Xbyak::Ymm, k_stacked> stack;
    const auto top = [&] { return vector(depth + stack.size() - 1); };
    for (size_t index = 0; index < atoms.size(); ++index) {
      const Atom &atom = atoms[index];
      if (!is_leaf(atom.what)) {
        const Xbyak::Ymm right = stack.pop_back_val();
        combine_vectors(atom.what, top(), stack.back(), right);
        stack.back() = top();
      } else if (atom.what == Operator::Constant && index + 1 < atoms.size() &&
                 is_shift(atoms[index + 1].what)) {
        shift_vector(atoms[++index].what, top(), stack.back(), atom.constant % 32);
        stack.back() = top();
      } else {
        stack.push_back(read_vector(vector(depth + stack.size()), atom));
      }
    }
    if (stack.back() != top())
      vmovdqa(top(), stack.back());
  }

  void on_vector(const Formula &formula) {
    size_t depth = 0;
    for (const Formula::Result &result : formula.results)
      evaluate_vector(result.term.atoms, depth++);
    depth = 0;
    for (const auto &[place, term] : formula.results)
      if (place.kind == Place::Kind::Mask) {
        vmovmskps(eax, vector(depth++));
        or_(r11, rax);
        ror(r11, k_vector_lanes);
      } else {
        hold(place, depth++);
      }
  }

  Xbyak::Label lane_bits_;
  std::optional<int32_t> held_[k_held]; ///< The offsets of the rows.
  int numbers_[k_stacked + k_held];     ///< The registers that play those two parts.
  int next_holder_ = 0;
};

} // namespace gridtest::simulator::fusion
