// Branches, calls, the stack, barriers, and the ways in which a thread ends.
#include "simulator/core/findings.h"
#include "simulator/ptx/decoder.h"
#include "simulator/ptx/ptx_warp.h"

#include <algorithm>

namespace gridtest::simulator::ptx {
namespace {

/// The active lanes whose element of a predicate's row is true.
[[gnu::always_inline]] inline Mask lanes_where(const uint32_t *row, Mask mask) {
  if (mask == 1)
    return row[0] != 0 ? 1 : 0;
  using Words [[gnu::vector_size(4 * k_lanes), gnu::aligned(4)]] = uint32_t;
  using Bits [[clang::ext_vector_type(k_lanes)]] = bool;
  const Bits bits = __builtin_convertvector(*reinterpret_cast<const Words *>(row) != 0, Bits);
  return __builtin_bit_cast(Mask, bits) & mask;
}

void run_jump(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  warp.charge(ip, mask == 1 ? 1 : std::popcount(mask));
  GRIDTEST_PTX_FOLLOW(ip->edges[0]);
}

/// Takes edge 0 if the predicate is `When`, else edge 1. The two calls stay apart, so that the
/// host predicts the branch instead of waiting for the predicate.
template <bool When>
void run_single_branch(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  warp.charge(ip, 1);
  const bool is_taken = (*ip->operands[0].in<uint32_t>(rows) != 0) == When;
  if (!warp.has_budget()) [[unlikely]]
    return warp.queue(ip->edges[is_taken ? 0 : 1], mask);
  if (is_taken)
    GRIDTEST_PTX_GO_TO(ip->edges[0].target);
  GRIDTEST_PTX_NEXT;
}

/// The edge that all lanes take, or null if they have been queued apart.
[[gnu::always_inline]] inline const Edge *branch(PtxWarp &warp, const Instruction *ip,
                                                 const std::byte *rows, Mask mask) {
  warp.charge(ip, std::popcount(mask));
  const Mask taken = lanes_where(ip->operands[0].in<uint32_t>(rows), mask) ^ (mask & ip->immediate);
  if (taken == mask)
    return &ip->edges[0];
  if (taken == 0)
    return &ip->edges[1];
  warp.queue(ip->edges[0], taken);
  warp.queue(ip->edges[1], mask & ~taken);
  return nullptr;
}

void run_branch(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  if (const Edge *edge = branch(warp, ip, rows, mask)) {
    GRIDTEST_PTX_FOLLOW(*edge);
  }
}

GRIDTEST_VECTORIZED void run_branch_with_vectors(PtxWarp &warp, const Instruction *ip,
                                                 std::byte *rows, Mask mask) {
  if (const Edge *edge = branch(warp, ip, rows, mask)) {
    GRIDTEST_PTX_FOLLOW(*edge);
  }
}

/// The active lanes whose element equals the first one's.
template <typename E> Mask lanes_like_first(const E *row, Mask mask) {
  Mask same = 0;
  for (const unsigned lane : each_lane(mask))
    same |= row[lane] == row[first_lane(mask)] ? lane_bit(lane) : 0;
  return same;
}

void run_indexed_branch(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  warp.charge(ip, std::popcount(mask));
  const uint32_t *row = ip->operands[0].in<uint32_t>(rows);
  while (mask != 0) {
    const uint32_t index = row[first_lane(mask)];
    if (index >= ip->immediate)
      return warp.fault(ip, mask, Termination::BadJump,
                        "Invalid jump: entry " + std::to_string(index) + " of a table of " +
                            std::to_string(ip->immediate) + ".");
    const Mask same = lanes_like_first(row, mask);
    warp.queue(ip->edges[index], same);
    mask &= ~same;
  }
}

void decode_branch(Decoder &decoder) {
  decoder.take("uni");
  decoder.expect_arguments(1);
  const uint32_t block = decoder.block_of(decoder.argument(0));
  if (decoder.statement().guard)
    emit_branch(decoder, *decoder.statement().guard, true, block);
  else
    emit_jump(decoder, block);
}

void decode_indexed_branch(Decoder &decoder) {
  decoder.take("uni");
  decoder.expect_arguments(2);
  if (!decoder.take("idx") || decoder.argument(1).kind != Argument::Kind::Label)
    return decoder.refuse();
  std::vector<uint32_t> blocks;
  for (const Argument &target : decoder.body().labels[decoder.argument(1).index].targets)
    blocks.push_back(decoder.block_of(target));
  const Operand index = decoder.source(decoder.argument(0), k_word);
  Instruction &step = decoder.emit(run_indexed_branch);
  step.operands[0] = index;
  step.immediate = blocks.size();
  decoder.end_block(blocks, false);
}

struct Call {
  const Function *callee = nullptr; ///< Null if it is in the first operand.
  std::vector<Slot> results;
  std::vector<Slot> arguments;
};

/// A call through a pointer of another type passes what the two have in common.
void copy_slots(PtxWarp &warp, Mask mask, uint32_t to_base, const std::vector<Slot> &to,
                uint32_t from_base, const std::vector<Slot> &from) {
  for (size_t index = 0; index < std::min(to.size(), from.size()); ++index) {
    const uint32_t size = std::min(to[index].size, from[index].size);
    if (warp.tracks_undefined())
      warp.undefined_stack().copy(mask, to_base + to[index].offset, from_base + from[index].offset,
                                  size);
    for (const unsigned lane : each_lane(mask)) {
      std::byte *target = warp.private_memory(lane) + to_base + to[index].offset;
      const std::byte *source = warp.private_memory(lane) + from_base + from[index].offset;
      if (size == 8)
        std::memcpy(target, source, 8);
      else if (size == 4)
        std::memcpy(target, source, 4);
      else
        std::memcpy(target, source, size);
    }
  }
}

/// Enters the function that the first lane calls. Returns the lanes that did, or 0.
Mask enter_callee(PtxWarp &warp, const Instruction *ip, const std::byte *rows, Mask mask) {
  const Call &call = ip->data_as<Call>();
  const Function *callee = call.callee;
  if (callee == nullptr) {
    const uint64_t *targets = ip->operands[0].in<uint64_t>(rows);
    const uint64_t target = targets[first_lane(mask)];
    callee = warp.call().program->function_at(target);
    if (callee == nullptr || callee->is_kernel) {
      warp.fault(ip, mask, Termination::BadJump,
                 "Invalid call: " + hexadecimal(target) + " is not the address of a function.");
      return 0;
    }
    const Mask same = lanes_like_first(targets, mask);
    if (same != mask)
      warp.queue({ip}, mask & ~same);
    mask = same;
  }
  const Routine &routine = warp.call().program->routine(*callee, warp.mode());
  const uint32_t caller_base = warp.frame().base;
  warp.at(ip);
  if (!routine.error.empty()) {
    warp.fault(ip, mask, Termination::Unsupported, routine.error);
    return 0;
  }
  if (!warp.push_frame(routine, ip, mask)) {
    warp.interrupt(ip, mask);
    return 0;
  }
  warp.charge(ip, mask == 1 ? 1 : std::popcount(mask));
  copy_slots(warp, mask, warp.frame().base, routine.parameters, caller_base, call.arguments);
  warp.entered_frame();
  return mask;
}

void run_call(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  mask = enter_callee(warp, ip, rows, mask);
  if (mask == 0)
    return;
  rows = warp.frame().rows;
  GRIDTEST_PTX_GO_TO(warp.frame().routine->code.data());
}

void run_return(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  warp.charge(ip, mask == 1 ? 1 : std::popcount(mask));
  const Frame &frame = warp.frame();
  const Instruction *call = frame.call;
  copy_slots(warp, mask, frame.parent->base, call->data_as<Call>().results, frame.base,
             frame.routine->results);
  warp.pop_frame(mask);
  if (!warp.is_alone())
    return warp.queue(call->edges[0], mask);
  rows = warp.frame().rows;
  GRIDTEST_PTX_FOLLOW(call->edges[0]);
}

std::vector<Slot> take_slots(Decoder &decoder, size_t &index) {
  std::vector<Slot> slots;
  const std::span<const Argument> arguments = decoder.statement().arguments;
  if (index >= arguments.size() || arguments[index].kind != Argument::Kind::List)
    return slots;
  for (const Argument &part : arguments[index++].parts)
    if (part.kind == Argument::Kind::Local && !decoder.is_kernel_parameter(part))
      slots.push_back(decoder.slot_of(part));
    else
      decoder.refuse();
  return slots;
}

void decode_call(Decoder &decoder) {
  decoder.take("uni");
  size_t index = 0;
  Call call{.results = take_slots(decoder, index)};
  const Argument &callee = decoder.argument(index++);
  call.arguments = take_slots(decoder, index);
  Operand target;
  if (callee.kind == Argument::Kind::Function)
    call.callee = &decoder.program().module().functions[callee.index];
  else
    target = decoder.source(callee, k_long);
  if (call.callee != nullptr && call.callee->is_kernel)
    decoder.refuse();
  Instruction &step = decoder.emit(run_call);
  step.operands[0] = target;
  step.data = decoder.own(std::move(call));
  decoder.end_block({}, true);
}

void run_exit(PtxWarp &warp, const Instruction *ip, std::byte * /*rows*/, Mask mask) {
  warp.charge(ip, std::popcount(mask));
  warp.at(ip);
  if (!warp.copies().lanes.empty() && !finish_copies(warp, mask))
    return warp.interrupt(ip, mask);
  warp.retire(mask);
  complete_lane_operations(warp);
}

void decode_return(Decoder &decoder) {
  decoder.take("uni");
  emit_return(decoder);
}

void decode_exit(Decoder &decoder) {
  decoder.emit(run_exit);
  decoder.end_block({}, false);
}

void run_trap(PtxWarp &warp, const Instruction *ip, std::byte * /*rows*/, Mask mask) {
  warp.fault(ip, mask, Termination::Trap, "A trap was executed.");
}

void run_unsupported(PtxWarp &warp, const Instruction *ip, std::byte * /*rows*/, Mask mask) {
  std::string what = "the PTX instruction '" + std::string(ip->statement->mnemonic) + "'";
  for (const Argument &argument : ip->statement->arguments)
    if (argument.kind == Argument::Kind::Special)
      what += " with " + std::string(argument.name);
  warp.fault(ip, mask, Termination::Unsupported, std::move(what));
}

void decode_trap(Decoder &decoder) {
  decoder.emit(run_trap);
  decoder.end_block({}, false);
}

void run_sleep(PtxWarp &warp, const Instruction *ip, std::byte * /*rows*/, Mask mask) {
  warp.note_poll();
  warp.pause(ip + 1, mask, Stop::Sleeping);
}

void decode_sleep(Decoder &decoder) {
  decoder.take("u32");
  decoder.emit(run_sleep);
}

/// The first step of a function by which the heap tells of its blocks.
void run_note(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  warp.at(ip);
  const Frame &frame = warp.frame();
  for (const unsigned lane : each_lane(mask)) {
    uint64_t values[2] = {};
    for (size_t index = 0; index < std::min<size_t>(frame.routine->parameters.size(), 2); ++index) {
      const Slot slot = frame.routine->parameters[index];
      std::memcpy(&values[index], warp.private_memory(lane) + frame.base + slot.offset,
                  std::min(slot.size, 8U));
    }
    if (!warp.note(static_cast<Note>(ip->immediate), lane, values[0], values[1]))
      return warp.interrupt(ip, mask);
  }
  GRIDTEST_PTX_NEXT;
}

void run_alloca(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  Frame &frame = warp.frame();
  warp.at(ip);
  for (const unsigned lane : each_lane(mask)) {
    const uint64_t start = align_up(frame.tops[lane], ip->immediate);
    const uint64_t end =
        start + std::min<uint64_t>(ip->operands[1].in<uint64_t>(rows)[lane], UINT32_MAX);
    if (!warp.reserve_private(lane, end))
      return warp.interrupt(ip, mask);
    ip->operands[0].in<uint64_t>(rows)[lane] = start;
    frame.tops[lane] = end;
    frame.end = std::max<uint32_t>(frame.end, end);
  }
  GRIDTEST_PTX_NEXT;
}

void run_stack_restore(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  Frame &frame = warp.frame();
  for (const unsigned lane : each_lane(mask))
    frame.tops[lane] = std::clamp<uint64_t>(ip->operands[1].in<uint64_t>(rows)[lane],
                                            frame.base + frame.routine->frame_bytes, frame.end);
  GRIDTEST_PTX_NEXT;
}

/// `stacksave` is an `alloca` of nothing.
void decode_stack(Decoder &decoder) {
  decoder.routine().has_alloca = true;
  if (!decoder.take("u64"))
    return decoder.refuse();
  const bool restores = decoder.opcode() == "stackrestore";
  const bool saves = decoder.opcode() == "stacksave";
  const uint64_t alignment =
      decoder.statement().arguments.size() == 3 ? decoder.argument(2).literal.bits : 8;
  if (!std::has_single_bit(alignment) || alignment > 1 << 23)
    return decoder.refuse();
  const Operand source =
      saves ? decoder.constant(0, 8) : decoder.source(decoder.argument(restores ? 0 : 1), k_long);
  const Operand result = restores ? Operand{} : decoder.destination(decoder.argument(0), k_long);
  Instruction &step = decoder.emit(restores ? run_stack_restore : run_alloca);
  step.operands[0] = result;
  step.operands[1] = source;
  step.immediate = saves ? 1 : alignment;
}

struct Barrier {
  bool waits;
  bool is_aligned; ///< All lanes of a warp must arrive at the one instruction.
  std::string_view reduction;
};

/// Operands: the result, the barrier's number, the thread count or 0, and the predicate.
void run_barrier(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  const Barrier &barrier = ip->data_as<Barrier>();
  const auto number_in = [](const Instruction *step, const std::byte *frame_rows, Mask lanes) {
    return step->operands[1].in<uint32_t>(frame_rows)[first_lane(lanes)];
  };
  const Arrival arrival{
      number_in(ip, rows, mask), ip->operands[2].in<uint32_t>(rows)[first_lane(mask)],
      barrier.waits, barrier.is_aligned,
      barrier.reduction.empty() ? 0 : lanes_where(ip->operands[3].in<uint32_t>(rows), mask)};
  if (arrival.barrier >= k_barriers || arrival.threads % k_lanes != 0)
    return warp.fault(
        ip, mask, Termination::IllegalInstruction,
        "Invalid barrier: its number must be below 16 and its thread count a multiple of 32.");
  for (const Group &other : warp.groups())
    if (barrier.is_aligned && other.state == Group::State::AtBarrier && other.ip != ip &&
        number_in(other.ip, other.frame->rows, other.mask) == arrival.barrier)
      return warp.fault(ip, mask, Termination::Deadlock,
                        "Deadlock: the lanes of one warp wait at different barriers, here and at " +
                            StackTrace::of(warp, first_lane(other.mask)).place() + ".");
  warp.charge(ip, std::popcount(mask));
  warp.at(ip);
  if (barrier.waits)
    warp.wait(ip, mask, Group::State::AtBarrier);
  warp.arrive(mask, arrival);
  if (!barrier.waits)
    warp.queue(ip->edges[0], mask);
}

void decode_barrier(Decoder &decoder) {
  if (decoder.take("warp"))
    return decode_warp_barrier(decoder);
  decoder.take("cta");
  const std::string_view kind = decoder.take_any({"sync", "arrive", "red"});
  const Barrier barrier{kind != "arrive", decoder.take("aligned") || decoder.opcode() == "bar",
                        kind == "red" ? decoder.take_any({"popc", "and", "or"}) : ""};
  const size_t first = barrier.reduction.empty() ? 0 : 1;
  const bool has_count = decoder.statement().arguments.size() > 1 + 2 * first;
  decoder.expect_arguments(1 + 2 * first + (has_count ? 1 : 0));
  Operand operands[4] = {{},
                         decoder.source(decoder.argument(first), k_word),
                         has_count ? decoder.source(decoder.argument(first + 1), k_word)
                                   : decoder.constant(0)};
  if (first == 1) {
    operands[3] = decoder.source(decoder.argument(has_count ? 3 : 2), k_predicate);
    operands[0] = decoder.destination(decoder.argument(0), decoder.take_type());
  }
  if (kind.empty() || (kind == "red" && first == 0))
    return decoder.refuse();
  Instruction &step = decoder.emit(run_barrier);
  std::ranges::copy(operands, step.operands);
  step.data = decoder.own(barrier);
  decoder.end_block({}, true);
}

constexpr Family k_control_families[] = {
    {"bra", decode_branch},      {"brx", decode_indexed_branch}, {"call", decode_call},
    {"ret", decode_return},      {"exit", decode_exit},          {"trap", decode_trap},
    {"brkpt", decode_trap},      {"nanosleep", decode_sleep},    {"alloca", decode_stack},
    {"stacksave", decode_stack}, {"stackrestore", decode_stack}, {"bar", decode_barrier},
    {"barrier", decode_barrier}};

} // namespace

std::span<const Family> control_families() { return k_control_families; }

void finish_barrier(const Group &group, BarrierResult result) {
  const std::string_view reduction = group.ip->data_as<Barrier>().reduction;
  if (reduction.empty())
    return;
  const uint32_t value = reduction == "popc"  ? result.votes
                         : reduction == "and" ? result.votes == result.arrived
                                              : result.votes != 0;
  for (const unsigned lane : each_lane(group.mask))
    group.ip->operands[0].in<uint32_t>(group.frame->rows)[lane] = value;
}

void emit_jump(Decoder &decoder, uint32_t block) {
  decoder.emit(run_jump);
  decoder.end_block({&block, 1}, false);
}

void emit_branch(Decoder &decoder, const Argument &condition, bool when, uint32_t block) {
  Argument plain = condition;
  when ^= std::exchange(plain.negated, false);
  if (decoder.is_checked())
    check_defined(decoder, plain);
  const Operand predicate = decoder.source(plain, k_predicate);
  Instruction &step =
      decoder.emit(decoder.is_single() ? (when ? run_single_branch<true> : run_single_branch<false>)
                   : host_has_vectors() ? run_branch_with_vectors
                                        : run_branch);
  step.operands[0] = predicate;
  step.immediate = when ? 0 : k_all_lanes;
  decoder.end_block({&block, 1}, true);
}

void emit_return(Decoder &decoder) {
  decoder.emit(decoder.routine().function->is_kernel ? run_exit : run_return);
  decoder.end_block({}, false);
}

void emit_unsupported(Decoder &decoder) { decoder.emit(run_unsupported); }

void emit_note(Decoder &decoder) {
  if (const std::optional<Note> note = note_named(decoder.routine().function->name))
    decoder.emit(run_note).immediate = static_cast<uint64_t>(*note);
}

} // namespace gridtest::simulator::ptx
