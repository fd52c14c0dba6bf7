// Finds the volatile loads by which a thread waits, in code that has no table of facts.
//
// A loop is the stretch from a label to a branch back to it. It *waits* if a value from a volatile
// or atomic read in it decides a branch that repeats or leaves it. A volatile load polls if it is
// in such a loop, or leads straight to one. In code that is not optimised the load has a function
// to itself, so it also polls in a function that writes nothing but its own frame.
#include "simulator/ptx/addresses.h"

#include <set>

namespace gridtest::simulator::ptx {
namespace {

bool has(const Statement &statement, std::string_view part) {
  return statement.mnemonic.find(part) != std::string_view::npos;
}

bool is_store(const Statement &statement) { return statement.mnemonic.starts_with("st."); }

/// The statement that a branch leads to, or the largest number.
size_t target_of(const Body &body, const Statement &statement) {
  return statement.mnemonic.starts_with("bra") && statement.arguments.size() == 1 &&
                 statement.arguments[0].kind == Argument::Kind::Label
             ? body.labels[statement.arguments[0].index].statement
             : SIZE_MAX;
}

bool waits(const Body &body, size_t first, size_t last) {
  constexpr uint32_t k_stack = UINT32_MAX; // All of it counts as one register.
  std::set<uint32_t> read;
  const auto is_read = [&](const Argument &argument) {
    return argument.kind == Argument::Kind::Register && read.contains(argument.index);
  };
  const size_t length = last + 1 - first;
  for (size_t step = 0; step < 2 * length; ++step) {
    const Statement &statement = body.statements[first + step % length];
    if (const size_t target = target_of(body, statement); target != SIZE_MAX) {
      // A branch may also leave the loop by skipping the one that repeats it.
      if (statement.guard && is_read(*statement.guard) &&
          (target <= first || target > last || first + step % length + 2 >= last))
        return true;
      continue;
    }
    const bool is_load = statement.mnemonic.starts_with("ld.");
    if (statement.arguments.size() < 2 ||
        !(std::ranges::any_of(std::span(statement.arguments).subspan(1), is_read) ||
          statement.mnemonic.starts_with("atom") ||
          (is_load && (read.contains(k_stack) || has(statement, ".volatile") ||
                       has(statement, ".relaxed") || has(statement, ".acquire")))))
      continue;
    const Argument &result = statement.arguments[0];
    if (is_store(statement) && !has(statement, ".shared") && !has(statement, ".global"))
      read.insert(k_stack);
    else if (result.kind == Argument::Kind::Register)
      read.insert(result.index);
    else if (!is_store(statement))
      for (const Argument &part : result.parts)
        read.insert(part.index);
  }
  return false;
}

} // namespace

bool is_checked_by_exchange(const Body &body, const Statement &load) {
  constexpr size_t k_farthest = 32;
  const auto is_same_place = [](const Argument &a, const Argument &b) {
    return a.literal.bits == b.literal.bits && a.parts.size() == 1 && b.parts.size() == 1 &&
           a.parts[0].kind == b.parts[0].kind && a.parts[0].index == b.parts[0].index;
  };
  std::vector<uint32_t> copies = {load.arguments[0].index};
  const auto is_copy = [&](const Argument &argument) {
    return argument.kind == Argument::Kind::Register &&
           std::ranges::count(copies, argument.index) != 0;
  };
  const std::span<const Statement> rest =
      std::span(body.statements).subspan(&load - body.statements.data());
  for (const Statement &statement : rest.first(std::min(rest.size(), k_farthest))) {
    const std::span<const Argument> arguments = statement.arguments;
    if (statement.mnemonic.starts_with("mov") && arguments.size() == 2 && is_copy(arguments[1]))
      copies.push_back(arguments[0].index);
    else if (arguments.size() == 4 && has(statement, ".cas") && is_copy(arguments[2]))
      return is_same_place(arguments[1], load.arguments[1]);
  }
  return false;
}

bool polls(const Body &body, const Statement &load) {
  const auto writes = [](const Statement &statement) {
    return statement.mnemonic.starts_with("bar") ||
           (is_store(statement) && (has(statement, ".volatile") || has(statement, ".shared") ||
                                    has(statement, ".global")));
  };
  if (!load.function->is_kernel && std::ranges::none_of(body.statements, writes))
    return true;
  // The optimiser moves a loop's first test in front of it.
  constexpr size_t k_longest_lead_in = 8;
  const size_t at = &load - body.statements.data();
  for (size_t last = at; last < body.statements.size(); ++last)
    if (const size_t first = target_of(body, body.statements[last]);
        first <= std::min(last, at + k_longest_lead_in) && waits(body, first, last))
      return true;
  return false;
}

} // namespace gridtest::simulator::ptx
