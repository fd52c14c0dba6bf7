// Follows undefined values through registers, for --check uninit. See core/undefined.h.
//
// Steps around each statement pass them from its sources to its results, and check those that it
// uses. They do next to nothing until the frame has had such a value.
#include "simulator/ptx/decoder.h"
#include "simulator/ptx/ptx_warp.h"

#include <algorithm>

namespace gridtest::simulator::ptx {
namespace {

/// When a result is undefined.
enum class Spread : uint8_t {
  Never,
  Computed, ///< If any source is.
  Packed,   ///< If all its sources are.
  Selected, ///< If the source that the third chooses is, or the third itself.
  And,      ///< If either source is, unless the other is a defined 0.
  Or,       ///< Of predicates: unless the other is a defined 1.
};

struct Flow {
  Spread spread = Spread::Never;
  std::vector<uint32_t> sources;
  std::vector<uint32_t> results;
};

/// The registers of a load or a store, in the order of their bytes.
struct Transfer {
  std::vector<uint32_t> registers;
  unsigned bytes;                    ///< Of each.
  std::optional<uint32_t> slot = {}; ///< The offset in the frame of a parameter that it names.
};

/// The lanes whose element of a step's operand has this truth. `count` says if it is wide.
Mask lanes_with(const Instruction *ip, unsigned operand, const std::byte *rows, Mask mask,
                bool truth) {
  Mask found = 0;
  for (const unsigned lane : each_lane(mask)) {
    const uint64_t value = ip->count != 0 ? ip->operands[operand].in<uint64_t>(rows)[lane]
                                          : ip->operands[operand].in<uint32_t>(rows)[lane];
    found |= Mask{(value != 0) == truth} << lane;
  }
  return found;
}

Undefined result_of(const Frame &frame, const Instruction *ip, Mask mask) {
  const Flow &flow = ip->data_as<Flow>();
  const auto source = [&](size_t index) { return frame.undefined_in(flow.sources[index]); };
  Undefined result;
  LaneMask in_all = mask;
  for (size_t index = 0; index < flow.sources.size(); ++index) {
    result.add(source(index).only(mask));
    in_all &= source(index).lanes;
  }
  if (result.lanes == 0)
    return {};
  if (flow.spread == Spread::Selected) {
    const Mask first = lanes_with(ip, 0, frame.rows, mask, true);
    result = source(0).only(first);
    result.add(source(1).only(~first));
    result.add(source(2));
  } else if (flow.spread == Spread::And || flow.spread == Spread::Or) {
    for (const unsigned index : {0, 1})
      result.lanes &=
          source(index).lanes | ~lanes_with(ip, index, frame.rows, mask, flow.spread == Spread::Or);
  }
  result.is_computed |= flow.spread == Spread::Computed;
  return flow.spread == Spread::Packed ? result.only(in_all) : result;
}

[[gnu::noinline]] void pass_on(Frame &frame, const Instruction *ip, Mask mask) {
  const Undefined result = result_of(frame, ip, mask);
  for (const uint32_t index : ip->data_as<Flow>().results)
    frame.assign_undefined(index, mask, result);
}

void run_flow(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  if (!warp.frame().undefined.empty()) [[unlikely]]
    pass_on(warp.frame(), ip, mask);
  GRIDTEST_PTX_NEXT;
}

/// The immediate is the register, in this step and the next.
void run_check(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  if (!warp.frame().undefined.empty()) [[unlikely]] {
    warp.at(ip);
    warp.used_undefined(warp.frame().undefined_in(ip->immediate).only(mask));
  }
  GRIDTEST_PTX_NEXT;
}

void run_declaration(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  if (warp.tracks_undefined())
    warp.frame().assign_undefined(
        ip->immediate, mask, {mask, reinterpret_cast<uintptr_t>(ip->statement), Origin::Local});
  GRIDTEST_PTX_NEXT;
}

void run_before_store(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  const Transfer &store = ip->data_as<Transfer>();
  const Frame &frame = warp.frame();
  Undefined *words = warp.moved().stored;
  const unsigned size = store.registers.size() * store.bytes;
  for (unsigned byte = 0; byte < size && !frame.undefined.empty();
       byte += std::min(store.bytes, 4U)) {
    const Undefined value = frame.undefined_in(store.registers[byte / store.bytes]);
    words[byte / 4].assign(mask, byte % 4 == 0 ? value : value.only(words[byte / 4].lanes));
  }
  if (store.slot && warp.tracks_undefined())
    warp.undefined_stack().store(mask, frame.base + *store.slot, size, words);
  GRIDTEST_PTX_NEXT;
}

void run_after_store(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  if (!warp.frame().undefined.empty()) [[unlikely]]
    std::ranges::fill(warp.moved().stored, Undefined{});
  GRIDTEST_PTX_NEXT;
}

[[gnu::noinline]] void take_loaded(PtxWarp &warp, const Instruction *ip, Mask mask) {
  const Transfer &load = ip->data_as<Transfer>();
  Warp::Moved &moved = warp.moved();
  if (load.slot)
    warp.undefined_stack().load(mask, warp.frame().base + *load.slot,
                                load.registers.size() * load.bytes,
                                reinterpret_cast<uintptr_t>(ip->statement), moved.loaded);
  for (unsigned index = 0; index < load.registers.size(); ++index) {
    const Undefined &last = moved.loaded[((index + 1) * load.bytes - 1) / 4];
    warp.frame().assign_undefined(load.registers[index], mask,
                                  moved.loaded[index * load.bytes / 4].only(last.lanes));
  }
  std::ranges::fill(moved.loaded, Undefined{});
  moved.has_loaded = false;
}

void run_after_load(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  if (warp.moved().has_loaded || !warp.frame().undefined.empty() ||
      (ip->count != 0 && warp.tracks_undefined())) [[unlikely]]
    take_loaded(warp, ip, mask);
  GRIDTEST_PTX_NEXT;
}

/// What a load that is not followed has left behind.
void run_forgetting(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  if (warp.moved().has_loaded) [[unlikely]]
    warp.moved() = {};
  GRIDTEST_PTX_NEXT;
}

void run_offset_check(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  const Fact &fact = ip->data_as<Fact>();
  warp.at(ip);
  for (const unsigned lane : each_lane(mask))
    if (const uint32_t offset = ip->operands[0].in<uint32_t>(rows)[lane];
        uint64_t{offset} + fact.begin > fact.size)
      warp.left_local(lane, static_cast<int32_t>(offset), fact);
  GRIDTEST_PTX_NEXT;
}

bool is_among(std::string_view opcode, std::initializer_list<std::string_view> opcodes) {
  return std::ranges::find(opcodes, opcode) != opcodes.end();
}

std::vector<uint32_t> registers_of(std::span<const Argument> arguments) {
  std::vector<uint32_t> registers;
  for (const Argument &argument : arguments) {
    if (argument.parts.empty())
      registers.push_back(register_of(argument));
    for (const Argument &part : argument.parts)
      registers.push_back(register_of(part));
  }
  return registers;
}

std::optional<Type> last_type(const Statement &statement) {
  return type_named(statement.mnemonic.substr(statement.mnemonic.rfind('.') + 1));
}

Spread spread_of(const Decoder &decoder) {
  const Statement &statement = decoder.statement();
  const std::string_view opcode = decoder.opcode();
  const std::span<const Argument> arguments = statement.arguments;
  const std::optional<Type> type = last_type(statement);
  if (is_among(opcode, {"vote", "match", "redux", "elect", "mma", "wmma", "movmatrix", "bar",
                        "barrier", "mbarrier", "call"}) ||
      std::ranges::count(arguments, Argument::Kind::Address, &Argument::kind) != 0)
    return Spread::Never;
  if (opcode == "selp" && arguments.size() == 4)
    return Spread::Selected;
  if (opcode == "and" && arguments.size() == 3 && type && type->bytes <= 8)
    return arguments[2].kind == Argument::Kind::Literal &&
                   !extracts_field(arguments[2].literal.bits)
               ? Spread::Never
               : Spread::And;
  if (statement.mnemonic == "or.pred" && arguments.size() == 3)
    return Spread::Or;
  if (is_among(opcode, {"mov", "cvt", "or", "prmt", "bfi", "shf", "lop3"}))
    return Spread::Packed;
  return Spread::Computed;
}

void emit_flow(Decoder &decoder) {
  const std::span<const Argument> arguments = decoder.statement().arguments;
  Flow flow{spread_of(decoder), registers_of(arguments.subspan(1)),
            registers_of(arguments.first(1))};
  if (flow.spread == Spread::Never)
    flow.sources.clear();
  // The shuffle itself sees to its value.
  if (decoder.opcode() == "shfl")
    flow = {Spread::Never, {}, {flow.results.begin() + 1, flow.results.end()}};
  // A selector is no part of the result.
  if (decoder.opcode() == "prmt")
    flow.sources.resize(2, k_no_register);

  Operand deciding[2];
  Type type = k_predicate;
  if (flow.spread == Spread::Selected) {
    deciding[0] = decoder.source(arguments[3], type);
  } else if (flow.spread == Spread::And || flow.spread == Spread::Or) {
    type = last_type(decoder.statement()).value_or(type);
    for (const unsigned index : {0, 1})
      deciding[index] = decoder.source(arguments[1 + index], type);
  }
  const Flow *kept = decoder.own(std::move(flow));
  Instruction &step = decoder.emit(run_flow);
  std::ranges::copy(deciding, step.operands);
  step.count = type.bytes == 8 ? 1 : 0;
  step.data = kept;
}

/// Null if the statement is no load or store of one step.
const Transfer *transfer_of(Decoder &decoder) {
  const std::span<const Argument> arguments = decoder.statement().arguments;
  const std::optional<Type> type = last_type(decoder.statement());
  if (!is_among(decoder.opcode(), {"ld", "ldu", "st"}) || arguments.size() < 2 || !type ||
      type->bytes > 8)
    return nullptr;
  const bool stores = decoder.opcode() == "st";
  Transfer transfer{registers_of(arguments.subspan(stores ? 1 : 0, 1)), type->bytes};
  const Argument &address = arguments[stores ? 0 : 1];
  if (decoder.statement().mnemonic.find(".param") != std::string_view::npos &&
      address.parts.size() == 1 && address.parts[0].kind == Argument::Kind::Local &&
      !decoder.is_kernel_parameter(address.parts[0]))
    transfer.slot = decoder.slot_of(address.parts[0]).offset + address.literal.bits;
  return transfer.registers.size() < Instruction::k_operands ? decoder.own(std::move(transfer))
                                                             : nullptr;
}

/// In code that has the plugin's facts.
bool is_marker(const Decoder &decoder, Role role) {
  return decoder.statement().mnemonic == "not.b32" && decoder.statement().arguments.size() == 2 &&
         decoder.fact().role == role;
}

} // namespace

void check_defined(Decoder &decoder, const Argument &argument) {
  if (argument.kind == Argument::Kind::Register)
    decoder.emit(run_check).immediate = argument.index;
}

void check_local_offset(Decoder &decoder) {
  if (!is_marker(decoder, Role::Offset))
    return;
  const Operand offset = decoder.source(decoder.argument(1), k_word);
  Instruction &step = decoder.emit(run_offset_check);
  step.operands[0] = offset;
  step.data = decoder.own(decoder.fact());
}

void follow_undefined_before(Decoder &decoder) {
  const std::span<const Argument> arguments = decoder.statement().arguments;
  if (arguments.empty() || is_among(decoder.opcode(), {"bra", "nanosleep", "stackrestore"}))
    return;
  if (decoder.opcode() == "brx")
    return check_defined(decoder, arguments[0]);
  if (is_marker(decoder, Role::Unwritten)) {
    decoder.emit(run_declaration).immediate = register_of(arguments[0]);
    return;
  }

  const auto address = std::ranges::find(arguments, Argument::Kind::Address, &Argument::kind);
  if (address != arguments.end() && !address->parts.empty() &&
      !decoder.opcode().starts_with("prefetch"))
    check_defined(decoder, address->parts[0]);
  if (is_among(decoder.opcode(), {"atom", "red"}) && address != arguments.end())
    for (const Argument &value : std::span(address + 1, arguments.end()))
      check_defined(decoder, value);

  const Transfer *transfer = transfer_of(decoder);
  if (transfer != nullptr && decoder.opcode() == "st")
    decoder.emit(run_before_store).data = transfer;
  else if (transfer == nullptr && address != arguments.begin())
    emit_flow(decoder);
  else if (transfer != nullptr)
    decoder.emit(run_forgetting);
}

void follow_undefined_after(Decoder &decoder) {
  const Transfer *transfer = transfer_of(decoder);
  if (transfer == nullptr)
    return;
  Instruction &step = decoder.emit(decoder.opcode() == "st" ? run_after_store : run_after_load);
  step.data = transfer;
  step.count = transfer->slot ? 1 : 0;
}

} // namespace gridtest::simulator::ptx
