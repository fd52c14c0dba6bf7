// What a step computes, in a form that can be compiled: expressions over words of 32 bits.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <optional>

namespace gridtest::simulator::fusion {

/// Something among a warp's registers, by its distance in bytes from where a handler finds them.
struct Place {
  enum class Kind : uint8_t {
    Row,  ///< A word for each lane.
    Word, ///< One for all lanes.
    Mask, ///< A bit for each lane, which is read and written as a truth.
  };

  Kind kind = Kind::Row;
  int32_t offset = 0;
};

/// A truth is all ones or 0. Shifts take their count modulo 32.
enum class Operator : uint8_t {
  Constant,
  Read,
  FirstResult, ///< Of the same formula.
  Add,
  Subtract,
  Multiply,
  MultiplyHigh, ///< Unsigned.
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  ShiftRightSigned,
  Equal,
  Less, ///< Signed.
};

constexpr bool is_leaf(Operator what) { return what < Operator::Add; }
constexpr bool is_shift(Operator what) {
  return what >= Operator::ShiftLeft && what <= Operator::ShiftRightSigned;
}

struct Atom {
  Operator what;
  uint32_t constant = 0;
  Place place = {};
};

/// An expression, in postfix order.
struct Term {
  llvm::SmallVector<Atom, 3> atoms;

  Term(uint32_t constant = 0) : atoms{{Operator::Constant, constant}} {}
  explicit Term(Place place) : atoms{{Operator::Read, 0, place}} {}
  explicit Term(Atom leaf) : atoms{leaf} {}
  Term(Operator what, Term left, const Term &right) : atoms(std::move(left.atoms)) {
    atoms.append(right.atoms);
    atoms.push_back({what});
  }

  std::optional<uint32_t> constant() const {
    return atoms.back().what == Operator::Constant ? std::optional(atoms[0].constant)
                                                   : std::nullopt;
  }
};

using In = const Term &;

inline Term first_result() { return Term(Atom{Operator::FirstResult}); }
inline Term operator+(In a, In b) { return b.constant() == 0U ? a : Term(Operator::Add, a, b); }
inline Term operator-(In a, In b) { return {Operator::Subtract, a, b}; }
inline Term operator*(In a, In b) { return {Operator::Multiply, a, b}; }
inline Term operator&(In a, In b) { return {Operator::And, a, b}; }
inline Term operator|(In a, In b) { return {Operator::Or, a, b}; }
inline Term operator^(In a, In b) {
  const std::optional<uint32_t> left = a.constant(), right = b.constant();
  return left && right ? *left ^ *right : right == 0U ? a : Term(Operator::Xor, a, b);
}
inline Term operator~(In a) { return a ^ UINT32_MAX; }
inline Term operator<<(In a, In by) { return {Operator::ShiftLeft, a, by}; }
inline Term operator>>(In a, In by) { return {Operator::ShiftRight, a, by}; }
inline Term shift_signed(In a, In by) { return {Operator::ShiftRightSigned, a, by}; }
inline Term multiply_high(In a, In b) { return {Operator::MultiplyHigh, a, b}; }
inline Term equal(In a, In b) { return {Operator::Equal, a, b}; }
inline Term less(In a, In b) { return {Operator::Less, a, b}; }
inline Term below(In a, In b) { return less(a ^ 1U << 31, b ^ 1U << 31); } ///< Unsigned.
inline Term choose(In truth, In yes, In no) { return ((yes ^ no) & truth) ^ no; }

/// All of a step's terms are worked out before any is stored. They go to words, or else to rows and
/// at most one mask, which is the last.
struct Formula {
  struct Result {
    Place place;
    Term term;
  };

  llvm::SmallVector<Result, 1> results;

  bool writes(Place::Kind kind) const {
    return llvm::any_of(results, [&](const Result &result) { return result.place.kind == kind; });
  }
};

/// What the steps after a sequence come to when they only lead back to its start. It is over words.
struct Repeat {
  Term when; ///< A truth.
  Formula effects;
};

} // namespace gridtest::simulator::fusion
