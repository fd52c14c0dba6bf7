// Compiles formulas for one lane, or for words that all lanes share.
//
// A term is compiled as for a stack machine, whose stack is those of the host's registers that a
// handler may change and does not pass on. The others can have words *pinned* to them.
#pragma once

#include "simulator/fusion/convention.h"
#include "simulator/fusion/formula.h"

#include <memory>
#include <span>
#include <utility>
#include <vector>

#define XBYAK_NO_EXCEPTION
#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

namespace gridtest::simulator::fusion {

class WordCode : public Xbyak::CodeGenerator {
public:
  explicit WordCode(size_t most_bytes) : CodeGenerator(most_bytes, Xbyak::DontSetProtectRWE) {}

  /// Whether a term has needed more registers than there are, which makes the code wrong.
  bool is_too_deep() const { return is_too_deep_; }

protected:
  bool is_wave() const { return convention_.kind == Convention::Kind::Wave; }
  Xbyak::RegExp at(Place place) const { return (is_wave() ? rdi : rdx) + place.offset; }

  Xbyak::Address pooled(uint32_t constant) {
    constants_.push_back(constant);
    return dword[rip + *pool_ + static_cast<int>(4 * (constants_.size() - 1))];
  }

  /// Places the constants that have been asked for since the last call.
  void end_pool() {
    align(4);
    L(*pool_);
    for (const uint32_t constant : std::exchange(constants_, {}))
      dd(constant);
    pool_ = std::make_unique<Xbyak::Label>();
  }

  Xbyak::Reg32 word(size_t depth) {
    const Xbyak::Reg32 stack[] = {eax, esi, r8d, r9d, r10d, r11d};
    is_too_deep_ |= depth >= std::size(stack);
    return stack[depth % std::size(stack)];
  }

  Xbyak::Address word_at(Place place) const {
    return dword[place.kind == Place::Kind::Row && is_wave() ? at(place) + rdx * 4 : at(place)];
  }

  /// Calls `use` with where a word is for now.
  template <typename Use> void with_word(Place place, Use use) {
    const auto *pin =
        llvm::find_if(pins_, [&](Pin each) { return each.place.offset == place.offset; });
    pin != pins_.end() ? use(pinning(pin - pins_.begin())) : use(word_at(place));
  }

  Xbyak::Reg32 pinning(size_t index) const {
    const Xbyak::Reg32 kept[k_most_pinned] = {ebx, ebp, r12d, r13d, r14d, r15d};
    return kept[index];
  }

  /// Keeps the words that these both write and read most in registers, until `unpin`. Waiting for a
  /// word to come back from memory takes several times as long as computing it.
  void pin(std::span<const Formula> formulas) {
    std::vector<Pin> written;
    std::vector<Place> read, masks;
    for (const Formula &formula : formulas)
      for (const auto &[place, term] : formula.results) {
        if (place.kind == Place::Kind::Mask)
          masks.push_back(place);
        else if (llvm::none_of(written,
                               [&](Pin each) { return each.place.offset == place.offset; }))
          written.push_back({place});
        for (const Atom &atom : term.atoms)
          if (atom.what == Operator::Read)
            (atom.place.kind == Place::Kind::Mask ? masks : read).push_back(atom.place);
      }
    for (Pin &each : written)
      if (llvm::none_of(masks, [&](Place mask) { return overlap(mask, each.place); }))
        each.reads = llvm::count_if(read, [&](Place other) { return overlap(other, each.place); });
    llvm::sort(written, [](Pin a, Pin b) { return a.reads > b.reads; });
    for (const Pin each : written)
      if (each.reads != 0 && pins_.size() < k_most_pinned) {
        push(pinning(pins_.size()).cvt64());
        mov(pinning(pins_.size()), word_at(each.place));
        pins_.push_back(each);
      }
  }

  void unpin() {
    while (!pins_.empty()) {
      const Place place = pins_.pop_back_val().place;
      mov(word_at(place), pinning(pins_.size()));
      pop(pinning(pins_.size()).cvt64());
    }
  }

  bool overlap(Place a, Place b) const {
    const auto end_of = [&](Place place) {
      return place.offset + (place.kind == Place::Kind::Mask && convention_.width == 64 ? 8 : 4);
    };
    return a.offset < end_of(b) && b.offset < end_of(a);
  }

  void read_word(const Xbyak::Reg32 &to, Place place) {
    if (place.kind != Place::Kind::Mask)
      return with_word(place, [&](const Xbyak::Operand &from) { mov(to, from); });
    mov(to, edx);
    shr(to, 5);
    mov(to, dword[at(place) + to.cvt64() * 4]);
    bt(to, edx);
    sbb(to, to);
  }

  void combine_words(Operator what, const Xbyak::Reg32 &a, const Xbyak::Operand &b) {
    switch (what) {
    case Operator::Add: return add(a, b);
    case Operator::Subtract: return sub(a, b);
    case Operator::Multiply: return imul(a, b);
    case Operator::And: return and_(a, b);
    case Operator::Or: return or_(a, b);
    case Operator::Xor: return xor_(a, b);
    default:
      cmp(a, b);
      what == Operator::Equal ? sete(a.cvt8()) : setl(a.cvt8());
      movzx(a, a.cvt8());
      neg(a);
    }
  }

  void combine_registers(Operator what, const Xbyak::Reg32 &a, const Xbyak::Reg32 &b) {
    switch (what) {
    case Operator::MultiplyHigh: imul(a.cvt64(), b.cvt64()); return shr(a.cvt64(), 32);
    case Operator::ShiftLeft: return shlx(a, a, b);
    case Operator::ShiftRight: return shrx(a, a, b);
    case Operator::ShiftRightSigned: return sarx(a, a, b);
    default: combine_words(what, a, b);
    }
  }

  /// Leaves a term's value at `depth`.
  void evaluate_word(std::span<const Atom> atoms, size_t depth) {
    for (size_t index = 0; index < atoms.size(); ++index) {
      const Atom &atom = atoms[index];
      const Operator next = index + 1 < atoms.size() ? atoms[index + 1].what : Operator::Read;
      if (!is_leaf(atom.what)) {
        --depth;
        combine_registers(atom.what, word(depth - 1), word(depth));
      } else if (atom.what == Operator::FirstResult) {
        mov(word(depth++), word(0));
      } else if (!is_leaf(next) && !is_shift(next) && next != Operator::MultiplyHigh &&
                 atom.place.kind != Place::Kind::Mask) {
        const auto use = [&](const Xbyak::Operand &b) { combine_words(next, word(depth - 1), b); };
        atom.what == Operator::Read ? with_word(atom.place, use) : use(pooled(atom.constant));
        ++index;
      } else if (atom.what == Operator::Read) {
        read_word(word(depth++), atom.place);
      } else {
        mov(word(depth++), atom.constant);
      }
    }
  }

  void on_words(const Formula &formula) {
    size_t depth = 0;
    for (const Formula::Result &result : formula.results)
      evaluate_word(result.term.atoms, depth++);
    depth = 0;
    for (const auto &[place, term] : formula.results) {
      const Xbyak::Reg32 value = word(depth++);
      if (place.kind != Place::Kind::Mask) {
        with_word(place, [&](const Xbyak::Operand &to) { mov(to, value); });
        continue;
      }
      and_(value, 1);
      shlx(value.cvt64(), value.cvt64(), rdx);
      store_mask(place, value.cvt64());
    }
  }

  void store_mask(Place place, const Xbyak::Reg64 &mask) {
    if (convention_.width == 64)
      mov(qword[at(place)], mask);
    else
      mov(dword[at(place)], mask.cvt32());
  }

  Convention convention_ = {};
  bool is_too_deep_ = false;

private:
  static constexpr size_t k_most_pinned = 6;

  struct Pin {
    Place place;
    size_t reads = 0;
  };

  llvm::SmallVector<Pin, k_most_pinned> pins_;
  std::unique_ptr<Xbyak::Label> pool_ = std::make_unique<Xbyak::Label>();
  std::vector<uint32_t> constants_;
};

} // namespace gridtest::simulator::fusion
