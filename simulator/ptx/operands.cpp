// Gives every operand a row: registers, literals, addresses of symbols and special registers.
//
// Most registers live for a few statements of one block, and share rows. That keeps a frame small
// enough for the host's cache.
#include "simulator/ptx/decoder.h"
#include "simulator/ptx/ptx_warp.h"

#include <algorithm>
#include <array>

namespace gridtest::simulator::ptx {

using Kind = Argument::Kind;

Operand Decoder::new_row(unsigned bytes, bool may_reuse) {
  std::vector<Operand> &free = free_rows_[bytes == 8];
  if (may_reuse && !free.empty()) {
    const Operand row = free.back();
    free.pop_back();
    return row;
  }
  routine_.row_bytes += is_single() ? 8 : k_lanes * (bytes == 8 ? 8 : 4);
  return {-static_cast<intptr_t>(routine_.row_bytes)};
}

Operand Decoder::temporary(unsigned bytes) {
  return temporaries_.emplace_back(new_row(bytes, true), bytes == 8).first;
}

Operand Decoder::carry() {
  if (!carry_)
    carry_ = new_row(4, false);
  return *carry_;
}

Operand Decoder::constant(uint64_t bits, unsigned bytes) {
  const auto make_row = [&]<typename E>(E value) -> const void * {
    struct alignas(32) Row : std::array<E, k_lanes> {};
    if (is_single())
      return own(value);
    Row row;
    row.fill(value);
    return own(row);
  };
  Operand &row = constants_[bytes == 8][bits];
  if (row.where == 0)
    row.where = reinterpret_cast<intptr_t>(bytes == 8 ? make_row(bits)
                                                      : make_row(static_cast<uint32_t>(bits)));
  return row;
}

unsigned Decoder::register_bytes(const Argument &argument) const {
  return argument.kind == Kind::Register ? body_.register_bytes[argument.index] : 0;
}

Operand Decoder::row_of(const Argument &argument, bool is_written) {
  Register &entry = registers_[argument.index];
  is_refused_ |= register_bytes(argument) > 8 || !argument.selector.empty() ||
                 (is_written && argument.literal.bits != 0);
  if (entry.row.where == 0) {
    // One that is read first holds what an earlier turn of a loop left in it.
    entry.is_brief &= is_written;
    entry.row = new_row(register_bytes(argument), entry.is_brief);
  }
  return entry.row;
}

bool Decoder::is_unused(const Argument &argument) const {
  return argument.kind == Kind::Sink ||
         (argument.kind == Kind::Register &&
          registers_[argument.index].first == registers_[argument.index].last);
}

bool Decoder::is_kernel_parameter(const Argument &argument) const {
  return argument.kind == Kind::Local && routine_.function->is_kernel &&
         argument.index < routine_.function->parameters.size();
}

Operand Decoder::address_of(const Argument &argument) {
  const uint64_t offset = argument.literal.bits;
  if (argument.kind == Kind::Function)
    return constant(program_.address_of({true, argument.index}) + offset, 8);
  const Variable &variable =
      (argument.kind == Kind::Local ? body_.variables
                                    : program_.module().variables)[argument.index];
  if (variable.space == StateSpace::Shared)
    return read_shared_address(*this, variable, offset);
  if (argument.kind == Kind::Variable)
    return constant(program_.address_of({false, argument.index}) + offset, 8);

  if (is_kernel_parameter(argument))
    routine_.takes_parameter_address = true;
  else if (variable.space == StateSpace::Parameter)
    routine_.addressable_from = std::min(routine_.addressable_from, slot_of(argument).offset);
  return read_frame_address(*this, slot_of(argument).offset + offset,
                            is_kernel_parameter(argument));
}

Operand Decoder::source(const Argument &argument, Type type) {
  Operand row;
  unsigned bytes = 8;
  switch (argument.kind) {
  case Kind::Literal: return constant(type.encode(argument.literal), type.bytes);
  case Kind::Special: return read_special(*this, argument.name, type.bytes);
  case Kind::Register:
    row = row_of(argument, false);
    bytes = register_bytes(argument);
    break;
  case Kind::Variable:
  case Kind::Local:
  case Kind::Function: row = address_of(argument); break;
  default: refuse(); return constant(0, type.bytes);
  }
  is_refused_ |= bytes < type.bytes || (argument.negated && type.kind != Type::Kind::Predicate);
  if (bytes == 8 && type.bytes < 8)
    row = compute("cvt.u32.u64", {row});
  if (argument.kind == Kind::Register && argument.literal.bits != 0) {
    is_refused_ |= !type.is_integer();
    row = compute(type.bytes == 8 ? "add.u64" : "add.u32",
                  {row, constant(argument.literal.bits, type.bytes)});
  }
  return argument.negated ? compute("not.pred", {row}) : row;
}

Operand Decoder::destination(const Argument &argument, Type type) {
  if (argument.kind != Kind::Register || register_bytes(argument) < type.bytes) {
    is_refused_ |= argument.kind != Kind::Sink;
    return temporary(type.bytes);
  }
  const Operand row = row_of(argument, true);
  if (register_bytes(argument) != 8 || type.bytes == 8)
    return row;
  return widenings_.emplace_back(row, temporary(4), type.is_signed()).from;
}

} // namespace gridtest::simulator::ptx
