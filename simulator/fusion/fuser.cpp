#include "simulator/fusion/fuser.h"

#include "simulator/core/driver_support.h"
#include "simulator/core/lanes.h"
#include "simulator/fusion/vector_code.h"

#include <cstring>

namespace gridtest::simulator::fusion {
namespace {

constexpr size_t k_most_bytes_of_atom = 48, k_most_bytes_around_formula = 128;
constexpr size_t k_most_bytes_around_sequence = 1024;
constexpr size_t k_longest_loop = 32; ///< In formulas.

bool can_fuse() {
  // A handler is replaced while other threads call it. An aligned store is enough for that on
  // x86-64, but this sanitizer cannot know so.
#if __has_feature(thread_sanitizer)
  return false;
#else
  return host_has_vectors();
#endif
}

size_t most_bytes_of(const Formula &formula) {
  size_t bytes = k_most_bytes_around_formula;
  for (const Formula::Result &result : formula.results)
    bytes += result.term.atoms.size() * k_most_bytes_of_atom;
  return bytes;
}

} // namespace

Warmth::Warmth() : needed_(can_fuse() ? environment().fuse_after : UINT64_MAX) {}

bool fuses_at_once() { return environment().fuse_after == 0 && can_fuse(); }

struct Fuser::Sequence {
  Convention convention;
  Link first, next;
  std::optional<Repeat> repeat;
  std::vector<Formula> formulas = {};
};

class Fuser::Code : public VectorCode {
public:
  using VectorCode::VectorCode;

  /// Returns the handler.
  const void *add_sequence(const Sequence &sequence) {
    convention_ = sequence.convention;
    Xbyak::Label replaced, again, done;
    align(16);
    const void *handler = getCurr();
    check_lanes(replaced);
    if (convention_.is_for_one_lane && sequence.repeat)
      pin(sequence.formulas);
    L(again);
    if (convention_.is_for_one_lane)
      for (const Formula &formula : sequence.formulas)
        on_words(formula);
    else
      on_all_lanes(sequence.formulas);
    if (sequence.repeat) {
      evaluate_word(sequence.repeat->when.atoms, 0);
      test(word(0), word(0));
      jz(done, T_NEAR);
      on_words(sequence.repeat->effects);
      jmp(again);
    }

    L(done);
    unpin();
    if (!convention_.is_for_one_lane)
      vzeroupper();
    mov(rsi, reinterpret_cast<uintptr_t>(sequence.next.step));
    jmp(ptr[rsi + (static_cast<const char *>(sequence.next.handler) -
                   static_cast<const char *>(sequence.next.step))]);
    L(replaced);
    uintptr_t old = 0;
    std::memcpy(&old, sequence.first.handler, sizeof old);
    mov(rax, old);
    jmp(rax);
    end_pool();
    return handler;
  }

private:
  void check_lanes(const Xbyak::Label &if_partial) {
    if (convention_.is_for_one_lane)
      return is_wave() ? mov(edx, edx) : void(); // The lane is to be part of addresses.
    if (!is_wave())
      cmp(ecx, -1);
    else
      cmp((convention_.width == 64 ? qword : dword)[rdi + convention_.active], -1);
    jne(if_partial, T_NEAR);
  }

  /// Whether `writer` changes a word or a mask that `other` reads or writes.
  bool disturbs(const Formula &writer, const Formula &other) const {
    const auto is_written = [&](Place place) {
      return place.kind != Place::Kind::Row &&
             llvm::any_of(writer.results, [&](const Formula::Result &result) {
               return overlap(place, result.place);
             });
    };
    return llvm::any_of(other.results, [&](const Formula::Result &result) {
      return is_written(result.place) || llvm::any_of(result.term.atoms, [&](const Atom &atom) {
               return atom.what == Operator::Read && is_written(atom.place);
             });
    });
  }

  /// What is the same in all lanes is worked out once, and if possible ahead of the loop that it
  /// would otherwise cut in two.
  void on_all_lanes(std::span<const Formula> formulas) {
    std::vector<const Formula *> waiting;
    for (const Formula &formula : formulas) {
      const bool is_uniform = formula.writes(Place::Kind::Word);
      const auto must_come_first = [&](const Formula *earlier) {
        return disturbs(*earlier, formula) || (is_uniform && disturbs(formula, *earlier)) ||
               (earlier->writes(Place::Kind::Mask) && formula.writes(Place::Kind::Mask));
      };
      if (waiting.size() == k_longest_loop || llvm::any_of(waiting, must_come_first))
        loop_over_lanes(std::exchange(waiting, {}));
      if (is_uniform)
        on_words(formula);
      else
        waiting.push_back(&formula);
    }
    if (!waiting.empty())
      loop_over_lanes(waiting);
  }
};

Fuser::Fuser() = default;
Fuser::~Fuser() = default;

void Fuser::add(const Convention &convention, std::span<const Link> links,
                const std::optional<Repeat> &repeat) {
  const size_t shortest = fuses_at_once() ? 1 : 2;
  for (size_t begin = 0, end = 0; end < links.size(); ++end) {
    if (links[end].formula != nullptr)
      continue;
    if (end - begin >= shortest) {
      Sequence &sequence = added_.emplace_back(convention, links[begin], links[end],
                                               begin == 0 ? repeat : std::nullopt);
      for (const Link &link : links.subspan(begin, end - begin))
        sequence.formulas.push_back(*link.formula);
    }
    begin = end + 1;
  }
}

void Fuser::finish() {
  const std::vector<Sequence> sequences = std::exchange(added_, {});
  if (sequences.empty())
    return;
  size_t most_bytes = sequences.size() * k_most_bytes_around_sequence;
  for (const Sequence &sequence : sequences)
    for (const Formula &formula : sequence.formulas)
      most_bytes += most_bytes_of(formula);
  Xbyak::ClearError();
  auto code = std::make_unique<Code>(most_bytes);
  std::vector<const void *> handlers;
  for (size_t index = 0; index < sequences.size() && Xbyak::GetError() == 0; ++index)
    handlers.push_back(code->add_sequence(sequences[index]));
  if (Xbyak::GetError() != 0 || code->is_too_deep() || !code->setProtectModeRE(false)) {
    // Or a test of fusing would pass without any.
    if (fuses_at_once())
      report(protocol::FindingKind::Unsupported, "The simulator could not fuse steps.");
    return;
  }
  for (size_t index = 0; index < sequences.size(); ++index)
    __atomic_store_n(static_cast<const void **>(sequences[index].first.handler), handlers[index],
                     __ATOMIC_RELEASE);
  finished_.push_back(std::move(code));
}

} // namespace gridtest::simulator::fusion
