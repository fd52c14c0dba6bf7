// Reads the modifiers and the address that every memory instruction has.
#include "simulator/ptx/addresses.h"

namespace gridtest::simulator::ptx {

// Every cluster here is one block.
Space take_space(Decoder &decoder) {
  if (!decoder.take_any({"global", "const"}).empty())
    return Space::Global;
  if (!decoder.take_any({"shared", "shared::cta", "shared::cluster"}).empty())
    return Space::Shared;
  return decoder.take("local") ? Space::Private : Space::Generic;
}

Ordering take_ordering(Decoder &decoder) {
  decoder.take("mmio");
  const std::string_view where = decoder.take_any({"cta", "cluster", "gpu", "sys"});
  const std::string_view order =
      decoder.take_any({"volatile", "relaxed", "acquire", "release", "acq_rel"});
  const Scope scope = where.starts_with('c') ? Scope::Block : Scope::Device;
  return {order.empty()         ? Strength::Plain
          : order == "volatile" ? Strength::Volatile
                                : Strength::Atomic,
          scope, order.starts_with("acq") ? scope : Scope::None,
          order == "release" || order == "acq_rel" ? scope : Scope::None};
}

void apply_facts(Decoder &decoder, Access &access) {
  if (!decoder.is_checked())
    return;
  Fact fact = decoder.fact();
  if (decoder.opcode() == "ld" && !decoder.program().facts()->is_present())
    fact.polls = is_checked_by_exchange(decoder.body(), decoder.statement()) ||
                 (access.ordering.strength == Strength::Volatile &&
                  polls(decoder.body(), decoder.statement()));
  apply(fact, access);
}

unsigned take_cache_hints(Decoder &decoder) {
  while (!decoder
              .take_any({"weak",
                         "nc",
                         "ca",
                         "cg",
                         "cs",
                         "lu",
                         "cv",
                         "wb",
                         "wt",
                         "L1::evict_normal",
                         "L1::evict_unchanged",
                         "L1::evict_first",
                         "L1::evict_last",
                         "L1::no_allocate",
                         "L2::evict_normal",
                         "L2::evict_first",
                         "L2::evict_last",
                         "L2::64B",
                         "L2::128B",
                         "L2::256B"})
              .empty()) {
  }
  return decoder.take("L2::cache_hint") ? 1 : 0;
}

uint64_t aperture_of(Space space) {
  return space == Space::Shared    ? k_shared_aperture
         : space == Space::Private ? k_private_aperture
                                   : 0;
}

static Space space_of(const Decoder &decoder, const Argument &name) {
  if ((name.kind != Argument::Kind::Variable && name.kind != Argument::Kind::Local) ||
      decoder.is_kernel_parameter(name))
    return Space::Global;
  const StateSpace space =
      (name.kind == Argument::Kind::Local ? decoder.body().variables
                                          : decoder.program().module().variables)[name.index]
          .space;
  return space == StateSpace::Shared  ? Space::Shared
         : space > StateSpace::Shared ? Space::Private
                                      : Space::Global;
}

void take_address(Decoder &decoder, const Argument &address, Instruction &step) {
  if (address.kind != Argument::Kind::Address || address.parts.size() != 1)
    return decoder.refuse();
  const Argument &base = address.parts[0];
  step.immediate = address.literal.bits;
  if (decoder.register_bytes(base) == 4)
    step.operands[0] = decoder.compute("cvt.u64.s32", {decoder.source(base, type_of<int32_t>())});
  else
    step.operands[0] = decoder.source(base, k_long);
  if (step.access.space == Space::Generic)
    step.immediate += aperture_of(space_of(decoder, base));
}

void emit_as(Decoder &decoder, Handler handler, Instruction step) {
  step.run = handler;
  step.statement = &decoder.statement();
  decoder.emit(handler) = step;
}

} // namespace gridtest::simulator::ptx
