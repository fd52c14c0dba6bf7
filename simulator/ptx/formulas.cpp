// The operations that can be fused: see fusion/fuser.h. Each repeats a row of integer.cpp.
#include "simulator/ptx/formulas.h"

#include "simulator/ptx/operation.h"

#include <deque>

namespace gridtest::simulator::ptx {
namespace {

using fusion::In;
using fusion::Term;

using Meaning = Term (*)(In a, In b, In c);

Term is_false(In predicate) { return equal(predicate, 0); }

/// A count of 32 or more shifts everything out.
Term within_word(In by, In shifted, In beyond) {
  return by.constant().value_or(32) < 32 ? shifted : choose(below(by, 32), shifted, beyond);
}

constexpr std::pair<std::string_view, Meaning> k_meanings[] = {
    {"mov.b32", [](In a, In, In) { return a; }},
    {"add.s32", [](In a, In b, In) { return a + b; }},
    {"sub.s32", [](In a, In b, In) { return a - b; }},
    {"neg.s32", [](In a, In, In) { return 0 - a; }},
    {"mul.lo.s32", [](In a, In b, In) { return a * b; }},
    {"mul.hi.u32", [](In a, In b, In) { return multiply_high(a, b); }},
    {"mad.lo.s32", [](In a, In b, In c) { return a * b + c; }},
    {"and.b32", [](In a, In b, In) { return a & b; }},
    {"or.b32", [](In a, In b, In) { return a | b; }},
    {"xor.b32", [](In a, In b, In) { return a ^ b; }},
    {"not.b32", [](In a, In, In) { return ~a; }},
    {"shl.b32", [](In a, In by, In) { return within_word(by, a << by, 0); }},
    {"shr.u32", [](In a, In by, In) { return within_word(by, a >> by, 0); }},
    {"shr.s32", [](In a, In by, In) { return shift_signed(a, within_word(by, by, 31)); }},
    {"shf.l.wrap.b32", [](In a, In b, In by) { return b << by | a >> 1 >> ~by; }},
    {"shf.r.wrap.b32", [](In a, In b, In by) { return a >> by | b << 1 << ~by; }},
    {"min.s32", [](In a, In b, In) { return choose(less(a, b), a, b); }},
    {"max.s32", [](In a, In b, In) { return choose(less(a, b), b, a); }},
    {"min.u32", [](In a, In b, In) { return choose(below(a, b), a, b); }},
    {"max.u32", [](In a, In b, In) { return choose(below(a, b), b, a); }},
    {"selp.b32", [](In a, In b, In p) { return choose(is_false(p), b, a); }},
    {"setp.eq.s32", [](In a, In b, In) { return equal(a, b) & 1; }},
    {"setp.ne.s32", [](In a, In b, In) { return equal(a, b) + 1; }},
    {"setp.lt.s32", [](In a, In b, In) { return less(a, b) & 1; }},
    {"setp.le.s32", [](In a, In b, In) { return less(b, a) + 1; }},
    {"setp.lt.u32", [](In a, In b, In) { return below(a, b) & 1; }},
    {"setp.le.u32", [](In a, In b, In) { return below(b, a) + 1; }},
    {"not.pred", [](In p, In, In) { return is_false(p) & 1; }},
    {"and.pred", [](In p, In q, In) { return (is_false(p) | is_false(q)) + 1; }},
    {"or.pred", [](In p, In q, In) { return is_false(p | q) + 1; }},
};

struct Fusable {
  Meaning meaning;
  unsigned sources;
};

const Fusable *find_fusable(Handler handler) {
  static const auto &k_by_handler = *[] {
    auto *known = new std::unordered_map<Handler, Fusable>;
    for (const auto &[name, meaning] : k_meanings) {
      const Operation &operation = *Operations::find(name);
      (*known)[operation.single] = (*known)[operation.warp] = {meaning, operation.sources};
    }
    return known;
  }();
  const auto found = k_by_handler.find(handler);
  return found != k_by_handler.end() ? &found->second : nullptr;
}

fusion::Place place_of(Operand row) { return {.offset = static_cast<int32_t>(row.where)}; }

} // namespace

void add_to(fusion::Fuser &fuser, Routine &routine, Mode mode) {
  std::deque<fusion::Formula> formulas;
  std::vector<fusion::Link> links;
  for (Instruction &step : routine.code) {
    links.push_back({&step, static_cast<void *>(&step.run), nullptr});
    const Fusable *fusable = find_fusable(step.run);
    if (fusable == nullptr || routine.row_bytes > INT32_MAX)
      continue;
    Term sources[3];
    for (unsigned index = 0; index < fusable->sources; ++index) {
      const Operand row = step.operands[index + 1];
      sources[index] = row.where < 0 ? Term(place_of(row)) : Term(*row.in<uint32_t>(nullptr));
    }
    formulas.push_back(
        {{{place_of(step.operands[0]), fusable->meaning(sources[0], sources[1], sources[2])}}});
    links.back().formula = &formulas.back();
  }
  fuser.add({fusion::Convention::Kind::Rows, k_lanes, is_single(mode)}, links);
}

} // namespace gridtest::simulator::ptx
