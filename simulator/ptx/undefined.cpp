// Follows the values that a shuffle takes from an absent lane, for --check uninit.
//
// Reading such a value is harmless, and reductions do it all the time; only using it is a mistake.
// So in a function with a shuffle, each register has a shadow row. An element is 0 for a defined
// value, and otherwise one more than the number of the step that made it undefined. Steps before
// each statement pass shadows from its sources to its results, and check those that it uses.
#include "simulator/ptx/decoder.h"
#include "simulator/ptx/ptx_warp.h"

#include <algorithm>

namespace gridtest::simulator::ptx {
namespace {

void run_reset(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  for (const Operand shadow : warp.frame().routine->shadows)
    std::fill_n(shadow.in<uint32_t>(rows), k_lanes, 0);
  GRIDTEST_PTX_NEXT;
}

/// A second operand is a generic address; storing to the thread's own stack is no use yet.
void run_check(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  const uint32_t *shadow = ip->operands[0].in<uint32_t>(rows);
  uint32_t any = 0;
  for (unsigned lane = 0; lane < k_lanes; ++lane)
    any |= shadow[lane];
  for (const unsigned lane : each_lane(any != 0 ? mask : 0)) {
    if (shadow[lane] == 0 || (ip->count != 0 && ip->operands[1].in<uint64_t>(rows)[lane] >> 32 ==
                                                    k_private_aperture >> 32))
      continue;
    warp.at(ip);
    warp.used_undefined(
        lane, reinterpret_cast<uintptr_t>(warp.frame().routine->code[shadow[lane] - 1].statement));
    break;
  }
  GRIDTEST_PTX_NEXT;
}

template <typename Visit> void visit_parts(const Argument &argument, Visit visit) {
  visit(argument);
  std::ranges::for_each(argument.parts, visit);
}

Operand shadow_or_zero(Decoder &decoder, const Argument &argument) {
  return decoder.shadow(argument).value_or(decoder.constant(0));
}

void check_stored(Decoder &decoder, const Argument &address, const Argument &value) {
  const std::optional<Operand> shadow = decoder.shadow(value);
  if (!shadow)
    return;
  const std::string_view mnemonic = decoder.statement().mnemonic;
  const bool is_generic = mnemonic.find(".global") == std::string_view::npos &&
                          mnemonic.find(".shared") == std::string_view::npos &&
                          address.parts.size() == 1 &&
                          decoder.register_bytes(address.parts[0]) == 8;
  const Operand base = is_generic ? decoder.source(address.parts[0], k_long) : Operand{};
  Instruction &step = decoder.emit(run_check);
  step.operands[0] = *shadow;
  step.operands[1] = base;
  step.count = is_generic ? 1 : 0;
}

/// `x & 0` and `p | true` are defined whatever `x` and `p` are.
Operand shadow_of_logic(Decoder &decoder, Type type, bool is_and) {
  const auto unless_decided_by = [&](const Argument &argument, const Argument &other) {
    const Operand decides = decoder.compute(
        type.bytes == 8   ? "setp.eq.b64"
        : type.bytes == 2 ? "setp.eq.b16"
                          : "setp.eq.b32",
        {decoder.source(other, type), decoder.constant(is_and ? 0 : 1, type.bytes)});
    return decoder.compute(
        "selp.b32", {shadow_or_zero(decoder, other), shadow_or_zero(decoder, argument), decides});
  };
  const Argument &a = decoder.argument(1);
  const Argument &b = decoder.argument(2);
  return decoder.compute("max.u32", {unless_decided_by(a, b), unless_decided_by(b, a)});
}

Operand shadow_of_result(Decoder &decoder) {
  const Statement &statement = decoder.statement();
  const std::optional<Type> type =
      type_named(statement.mnemonic.substr(statement.mnemonic.rfind('.') + 1));
  if (type && type->bytes <= 8 && (decoder.opcode() == "and" || statement.mnemonic == "or.pred"))
    return shadow_of_logic(decoder, *type, decoder.opcode() == "and");
  if (decoder.opcode() == "selp") {
    const Operand chosen =
        decoder.compute("selp.b32", {shadow_or_zero(decoder, decoder.argument(1)),
                                     shadow_or_zero(decoder, decoder.argument(2)),
                                     decoder.source(decoder.argument(3), k_predicate)});
    return decoder.compute("max.u32", {chosen, shadow_or_zero(decoder, decoder.argument(3))});
  }
  std::optional<Operand> combined;
  for (size_t index = 1; index < statement.arguments.size(); ++index)
    visit_parts(statement.arguments[index], [&](const Argument &part) {
      if (const std::optional<Operand> shadow = decoder.shadow(part))
        combined = combined ? decoder.compute("max.u32", {*combined, *shadow}) : shadow;
    });
  return combined.value_or(decoder.constant(0));
}

} // namespace

void emit_shadow_reset(Decoder &decoder) { decoder.emit(run_reset); }

void check_defined(Decoder &decoder, const Argument &argument) {
  if (const std::optional<Operand> shadow = decoder.shadow(argument))
    decoder.emit(run_check).operands[0] = *shadow;
}

void follow_undefined(Decoder &decoder) {
  const Statement &statement = decoder.statement();
  const std::string_view opcode = decoder.opcode();
  const std::vector<Argument> &arguments = statement.arguments;
  if (arguments.empty() || opcode == "shfl" || opcode == "call" || opcode == "bar" ||
      opcode == "barrier" || opcode == "nanosleep")
    return;
  if (opcode == "brx")
    return check_defined(decoder, arguments[0]);

  const auto address = std::ranges::find(arguments, Argument::Kind::Address, &Argument::kind);
  const bool is_own = statement.mnemonic.find(".param") != std::string_view::npos ||
                      statement.mnemonic.find(".local") != std::string_view::npos;
  if (address != arguments.end()) {
    check_defined(decoder, address->parts[0]);
    for (auto value = address + 1; value != arguments.end() && !is_own; ++value)
      visit_parts(*value, [&](const Argument &part) { check_stored(decoder, *address, part); });
  }
  if (address == arguments.begin())
    return;
  const Operand shadow =
      address != arguments.end() ? decoder.constant(0) : shadow_of_result(decoder);
  visit_parts(arguments[0], [&](const Argument &part) {
    if (const std::optional<Operand> result = decoder.shadow(part))
      decoder.apply("mov.b32", *result, {shadow});
  });
}

} // namespace gridtest::simulator::ptx
