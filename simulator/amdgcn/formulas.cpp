// The operations that can be fused: see fusion/fuser.h. Each repeats a row of the table.
#include "simulator/amdgcn/formulas.h"

#include "simulator/amdgcn/translation.h"

#include <llvm/ADT/STLExtras.h>

#include <unordered_map>

namespace gridtest::simulator::amdgcn {
namespace {

using fusion::first_result;
using fusion::In;
using fusion::Place;
using fusion::Term;

/// A step's sources. One that is a flag is a truth.
struct Terms {
  Term a, b, c;
  Term a_high, b_high, c_high;
};

struct Results {
  Term low;
  Term high = {};
  Term flag = {}; ///< A truth.
};

using From = const Terms &;
using Meaning = Results (*)(From s);

Results truth(In flag) { return {.flag = flag}; }
Results tested(In low) { return {low, {}, ~equal(first_result(), 0)}; }
Results tested(In low, In high) { return {low, high, ~equal(first_result() | high, 0)}; }
Results sum(From s) { return {s.a + s.b, {}, below(first_result(), s.a)}; }
Results difference(From s) { return {s.a - s.b, {}, below(s.a, s.b)}; }
Results carrying_sum(From s) {
  return {s.a + s.b - s.c, {}, below(first_result(), s.a) | (equal(first_result(), s.a) & s.c)};
}
Term low24(In a) { return a & 0xffffff; }

constexpr std::pair<std::string_view, Meaning> k_meanings[] = {
    {"s_mov_b32 v_mov_b32 s_movk_i32", [](From s) { return Results{s.a}; }},
    {"s_mov_b64 v_mov_b64", [](From s) { return Results{s.a, s.a_high}; }},
    {"s_cselect_b32", [](From s) { return Results{choose(s.c, s.a, s.b)}; }},
    {"s_and_b32", [](From s) { return tested(s.a & s.b); }},
    {"s_or_b32", [](From s) { return tested(s.a | s.b); }},
    {"s_xor_b32", [](From s) { return tested(s.a ^ s.b); }},
    {"s_andn2_b32", [](From s) { return tested(s.a & ~s.b); }},
    {"s_and_b64", [](From s) { return tested(s.a & s.b, s.a_high & s.b_high); }},
    {"s_or_b64", [](From s) { return tested(s.a | s.b, s.a_high | s.b_high); }},
    {"s_xor_b64", [](From s) { return tested(s.a ^ s.b, s.a_high ^ s.b_high); }},
    {"s_andn2_b64", [](From s) { return tested(s.a & ~s.b, s.a_high & ~s.b_high); }},
    {"s_lshl_b32", [](From s) { return tested(s.a << s.b); }},
    {"s_lshr_b32", [](From s) { return tested(s.a >> s.b); }},
    {"s_add_i32",
     [](From s) { return Results{s.a + s.b, {}, less(s.a + s.b, s.a) ^ less(s.b, 0)}; }},
    {"s_sub_i32",
     [](From s) { return Results{s.a - s.b, {}, less(s.a - s.b, 0) ^ less(s.a, s.b)}; }},
    {"s_add_u32 v_add_co_u32", sum},
    {"s_sub_u32 v_sub_co_u32", difference},
    {"s_addc_u32 v_addc_co_u32", carrying_sum},
    {"s_mul_i32 v_mul_lo_u32", [](From s) { return Results{s.a * s.b}; }},
    {"s_mul_hi_u32 v_mul_hi_u32", [](From s) { return Results{multiply_high(s.a, s.b)}; }},

    {"s_cmp_eq_u32 s_cmp_eq_i32 v_cmp_eq_u32", [](From s) { return truth(equal(s.a, s.b)); }},
    {"s_cmp_lg_u32 s_cmp_lg_i32 v_cmp_ne_u32", [](From s) { return truth(~equal(s.a, s.b)); }},
    {"s_cmp_lt_u32 v_cmp_lt_u32", [](From s) { return truth(below(s.a, s.b)); }},
    {"s_cmp_le_u32 v_cmp_le_u32", [](From s) { return truth(~below(s.b, s.a)); }},
    {"s_cmp_lt_i32 v_cmp_lt_i32", [](From s) { return truth(less(s.a, s.b)); }},
    {"s_cmp_le_i32 v_cmp_le_i32", [](From s) { return truth(~less(s.b, s.a)); }},

    {"v_cndmask_b32", [](From s) { return Results{choose(s.c, s.b, s.a)}; }},
    {"v_and_b32", [](From s) { return Results{s.a & s.b}; }},
    {"v_or_b32", [](From s) { return Results{s.a | s.b}; }},
    {"v_xor_b32", [](From s) { return Results{s.a ^ s.b}; }},
    {"v_not_b32", [](From s) { return Results{~s.a}; }},
    {"v_or3_b32", [](From s) { return Results{s.a | s.b | s.c}; }},
    {"v_xor3_b32", [](From s) { return Results{s.a ^ s.b ^ s.c}; }},
    {"v_and_or_b32", [](From s) { return Results{(s.a & s.b) | s.c}; }},
    {"v_bfi_b32", [](From s) { return Results{choose(s.a, s.b, s.c)}; }},
    {"v_bfe_u32", [](From s) { return Results{s.a >> s.b & ((1 << s.c) - 1)}; }},
    {"v_lshlrev_b32", [](From s) { return Results{s.b << s.a}; }},
    {"v_lshrrev_b32", [](From s) { return Results{s.b >> s.a}; }},
    {"v_ashrrev_i32", [](From s) { return Results{shift_signed(s.b, s.a)}; }},
    {"v_lshl_or_b32", [](From s) { return Results{s.a << s.b | s.c}; }},
    {"v_alignbit_b32", [](From s) { return Results{s.a << 1 << ~s.c | s.b >> s.c}; }},
    {"v_add_u32", [](From s) { return Results{s.a + s.b}; }},
    {"v_sub_u32", [](From s) { return Results{s.a - s.b}; }},
    {"v_add3_u32", [](From s) { return Results{s.a + s.b + s.c}; }},
    {"v_xad_u32", [](From s) { return Results{(s.a ^ s.b) + s.c}; }},
    {"v_add_lshl_u32", [](From s) { return Results{(s.a + s.b) << s.c}; }},
    {"v_lshl_add_u32", [](From s) { return Results{(s.a << s.b) + s.c}; }},
    {"v_mul_u32_u24", [](From s) { return Results{low24(s.a) * low24(s.b)}; }},
    {"v_mad_u32_u24", [](From s) { return Results{low24(s.a) * low24(s.b) + s.c}; }},
    {"v_mad_u64_u32/null",
     [](From s) {
       return Results{s.a * s.b + s.c,
                      multiply_high(s.a, s.b) + s.c_high - below(first_result(), s.c)};
     }},
    {"v_min_u32", [](From s) { return Results{choose(below(s.a, s.b), s.a, s.b)}; }},
    {"v_max_u32", [](From s) { return Results{choose(below(s.a, s.b), s.b, s.a)}; }},
    {"v_min_i32", [](From s) { return Results{choose(less(s.a, s.b), s.a, s.b)}; }},
    {"v_max_i32", [](From s) { return Results{choose(less(s.a, s.b), s.b, s.a)}; }},
};

struct Fusable {
  const Row *row;
  Meaning meaning;
};

const Fusable *find_fusable(const Step &step) {
  static const auto &k_by_handler = *[] {
    auto *known = new std::unordered_map<Handler, Fusable>;
    for (const auto &[names, meaning] : k_meanings)
      for (const std::string_view name : split(names, ' '))
        (*known)[Table::find(name)->run[1]] = {Table::find(name), meaning};
    return known;
  }();
  const auto found = k_by_handler.find(step.run[1]);
  return found != k_by_handler.end() ? &found->second : nullptr;
}

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Winvalid-offsetof" // A wave has no virtual base.
constexpr i32 k_words_at = offsetof(Wave, words), k_active_at = offsetof(Wave, active),
              k_budget_at = offsetof(Wave, budget);
#pragma clang diagnostic pop

Place place_of(Place::Kind kind, u16 word) { return {kind, k_words_at + 4 * word}; }

Term half_of(const Location &location, unsigned half) {
  if (location.word[half] == k_zero)
    return location.constant[half];
  const Term word(
      place_of(location.is_vector() ? Place::Kind::Row : Place::Kind::Word, location.word[half]));
  return word ^ location.constant[half];
}

bool is_whole_mask(const u16 (&words)[2], unsigned width) {
  return words[0] < k_zero && (width == 64 ? words[1] == words[0] + 1 : words[1] >= k_zero);
}

/// Nothing for operands of a rare kind.
std::optional<fusion::Formula> formula_of(const Step &step, const Fusable &fusable,
                                          unsigned width) {
  const Row &row = *fusable.row;
  const bool is_scalar = row.translate == translate_scalar;
  Term low[3], high[3];
  for (unsigned index = 0; index < row.source_count; ++index) {
    const Location &source = step.source[index];
    const bool is_flag = row.sources[index].kind == Type::Flag;
    if (source.is_vector() ? is_scalar || is_flag
                           : is_flag && !is_scalar && !is_whole_mask(source.word, width))
      return std::nullopt;
    low[index] = !is_flag    ? half_of(source, 0)
                 : is_scalar ? 0 - (half_of(source, 0) & 1)
                             : Term(place_of(Place::Kind::Mask, source.word[0]));
    high[index] = half_of(source, 1);
  }

  const Results results = fusable.meaning({low[0], low[1], low[2], high[0], high[1], high[2]});
  fusion::Formula formula;
  for (unsigned half = 0; half * 32 < row.result.width; ++half) {
    if (step.result[half] == k_sink && half != 0)
      continue;
    if (is_scalar ? step.result[half] >= k_zero : step.result[half] < k_first_row)
      return std::nullopt;
    formula.results.push_back(
        {place_of(is_scalar ? Place::Kind::Word : Place::Kind::Row, step.result[half]),
         half == 0 ? results.low : results.high});
  }
  if (row.flagged && is_scalar)
    formula.results.push_back({place_of(Place::Kind::Word, k_scc), results.flag & 1});
  else if (row.flagged && is_whole_mask(step.flag, width))
    formula.results.push_back({place_of(Place::Kind::Mask, step.flag[0]), results.flag});
  else if (row.flagged && step.flag[0] != k_sink)
    return std::nullopt;
  return formula;
}

bool mentions_scc(In term) {
  return std::ranges::any_of(term.atoms, [](const fusion::Atom &atom) {
    return atom.what == fusion::Operator::Read &&
           atom.place.offset == place_of(Place::Kind::Word, k_scc).offset;
  });
}

/// Most scalar operations set SCC, and the next one sets it again.
void drop_unread_scc(std::span<const Step> steps,
                     std::span<std::optional<fusion::Formula>> formulas) {
  bool is_wanted = true;
  for (auto [step, formula] : llvm::reverse(llvm::zip(steps, formulas))) {
    if (formula && !formula->results.empty() && mentions_scc(Term(formula->results.back().place)) &&
        !std::exchange(is_wanted, false))
      formula->results.pop_back();
    is_wanted |= !formula || std::ranges::any_of(formula->results, mentions_scc,
                                                 &fusion::Formula::Result::term);
    is_wanted &= !llvm::is_contained(k_drop_lanes, step.run[0]) ||
                 step.source[0].word[0] == k_scc || step.source[1].word[0] == k_scc;
  }
}

/// Of a loop that is one trace, whose `last` steps count it and go round again. It repeats while
/// the same lanes would do so, and the budget lasts.
std::optional<fusion::Repeat> repeat_of(const Trace &trace, std::span<const Step> last) {
  const Step &branch = last.back();
  if (branch.pc + branch.size + branch.detail != static_cast<u32>(trace.key))
    return std::nullopt;
  const Place scc = place_of(Place::Kind::Word, k_scc), budget{Place::Kind::Word, k_budget_at};
  const bool is_wide = trace.mode().lanes() == 64;
  fusion::Repeat repeat;
  u32 cost = branch.executed;
  if (last.size() == 1 && branch.run[0] == k_branch_on_scc[0]) {
    repeat.when = equal(Term(scc), 0);
  } else if (last.size() == 1 && branch.run[0] == k_branch_on_scc[1]) {
    repeat.when = ~equal(Term(scc), 0);
  } else if (last.size() == 2 && branch.run[0] == k_branch_if_any_lane &&
             last[0].run[0] == k_drop_lanes[is_wide] && last[0].source[0].word[0] == k_exec) {
    const auto dropped = [&](unsigned half) {
      return half_of(last[0].source[0], half) & half_of(last[0].source[1], half);
    };
    repeat.when = equal(is_wide ? dropped(0) | dropped(1) : dropped(0), 0);
    repeat.effects.results.push_back({scc, 1});
    cost += last[0].executed;
  } else {
    return std::nullopt;
  }
  // A budget is small, so its low half tells all.
  repeat.when = repeat.when & less(cost, Term(budget));
  repeat.effects.results.push_back({budget, Term(budget) - cost});
  return repeat;
}

} // namespace

void add_to(fusion::Fuser &fuser, Trace &trace) {
  const unsigned width = trace.mode().lanes();
  std::vector<std::optional<fusion::Formula>> formulas;
  for (const Step &step : trace.steps) {
    const Fusable *fusable = find_fusable(step);
    formulas.push_back(fusable != nullptr ? formula_of(step, *fusable, width) : std::nullopt);
  }
  drop_unread_scc(trace.steps, formulas);
  const size_t leading = llvm::find_if(formulas, std::logical_not()) - formulas.begin();
  const std::optional<fusion::Repeat> repeat =
      repeat_of(trace, std::span(trace.steps).subspan(leading));
  for (const unsigned handler : {0, 1}) {
    std::vector<fusion::Link> links;
    for (auto [step, formula] : llvm::zip(trace.steps, formulas))
      links.push_back(
          {&step, static_cast<void *>(&step.run[handler]), formula ? &*formula : nullptr});
    fuser.add({fusion::Convention::Kind::Wave, width, handler == 0, k_active_at}, links, repeat);
  }
}

} // namespace gridtest::simulator::amdgcn
