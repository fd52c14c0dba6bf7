// How the lanes of a warp meet for an operation across them, or for bar.warp.sync.
//
// Each waits for the live lanes of its member mask to reach an operation of the same kind with the
// same mask, though not necessarily the same instruction. A *collective*, of which the matrix
// instructions are made, waits for all 32 lanes to reach the very same one.
#include "simulator/core/findings.h"
#include "simulator/ptx/decoder.h"
#include "simulator/ptx/lane_answers.h"
#include "simulator/ptx/ptx_warp.h"

#include <algorithm>
#include <array>

namespace gridtest::simulator::ptx {
namespace {

using lane_answers::Answer, lane_answers::k_operations, lane_answers::LaneOperation,
    lane_answers::Shares;

// The operands of every step here.
enum OperandIndex : uint8_t { k_result, k_flag, k_members, k_value, k_control };

/// Where each lane that takes part has its operands.
class Meeting {
public:
  void add(const Instruction *ip, Frame &frame, Mask mask) {
    for (const unsigned lane : each_lane(mask))
      seats_[lane] = {ip, &frame};
  }

  const Instruction &step(unsigned lane) const { return *seats_[lane].ip; }
  Frame &frame(unsigned lane) const { return *seats_[lane].frame; }
  template <typename E = uint32_t> E &at(Operand operand, unsigned lane) const {
    return operand.in<E>(seats_[lane].frame->rows)[lane];
  }
  uint32_t &word(OperandIndex index, unsigned lane) const {
    return at(step(lane).operands[index], lane);
  }
  uint64_t value(unsigned lane) const {
    return step(lane).access.size == 8 ? at<uint64_t>(step(lane).operands[k_value], lane)
                                       : word(k_value, lane);
  }

private:
  struct Seat {
    const Instruction *ip;
    Frame *frame;
  };

  Seat seats_[k_lanes];
};

struct LaneStep {
  const LaneOperation *operation;
  uint32_t result_register = k_no_register; ///< Of a shuffle, as is the next.
  uint32_t value_register = k_no_register;
  const Collective *collective = nullptr; ///< Then there is no operation.

  bool meets(const LaneStep &other) const {
    return operation == other.operation && collective == other.collective;
  }
};

constexpr size_t k_most_collective_words = 64;

/// `row_of(operand)` says where the words of all lanes are.
template <typename RowOf>
void run_on_rows(PtxWarp &warp, const Collective &collective, RowOf row_of) {
  uint32_t *rows[k_most_collective_words];
  uint32_t **results = std::ranges::transform(collective.sources, rows, row_of).out;
  uint32_t **end = std::ranges::transform(collective.results, results, row_of).out;
  if (collective.run)
    collective.run({rows, results}, {results, end});
  if (collective.orders_memory)
    warp.synchronized(k_all_lanes);
}

/// The lanes may be in different calls of the function, and so have different registers.
void execute_apart(PtxWarp &warp, const Meeting &meeting, const Collective &collective) {
  uint32_t words[k_most_collective_words][k_lanes];
  size_t count = 0;
  run_on_rows(warp, collective, [&](Operand operand) {
    for (unsigned lane = 0; lane < k_lanes; ++lane)
      words[count][lane] = meeting.at(operand, lane);
    return words[count++];
  });
  count = collective.sources.size();
  for (const Operand result : collective.results) {
    for (unsigned lane = 0; lane < k_lanes; ++lane)
      meeting.at(result, lane) = words[count][lane];
    ++count;
  }
}

/// A shuffle hands on the undefinedness of its source, and an absent source is undefined.
void shuffle_undefined(const Meeting &meeting, Mask lanes, const Answer *answers) {
  const auto is_defined = [&](unsigned lane) {
    return meeting.frame(lane).undefined.empty() && has_lane(lanes, answers[lane].source);
  };
  Mask defined = 0;
  for (const unsigned lane : each_lane(lanes))
    defined |= Mask{is_defined(lane)} << lane;
  if (defined == lanes)
    return;
  Undefined values[k_lanes];
  for (const unsigned lane : each_lane(lanes))
    values[lane] =
        meeting.frame(lane).undefined_in(meeting.step(lane).data_as<LaneStep>().value_register);
  for (const unsigned lane : each_lane(lanes)) {
    const unsigned source = answers[lane].source;
    Undefined value{k_all_lanes, reinterpret_cast<uintptr_t>(meeting.step(lane).statement),
                    Origin::Shuffle};
    if (has_lane(lanes, source)) {
      value = values[source];
      value.lanes = has_lane(value.lanes, source) ? k_all_lanes : 0;
    }
    meeting.frame(lane).assign_undefined(meeting.step(lane).data_as<LaneStep>().result_register,
                                         lane_bit(lane), value);
  }
}

/// `lanes` are all the live ones of one member mask.
void execute(PtxWarp &warp, const Meeting &meeting, Mask lanes) {
  const unsigned leader = first_lane(lanes);
  if (const Collective *collective = meeting.step(leader).data_as<LaneStep>().collective)
    return execute_apart(warp, meeting, *collective);
  const LaneOperation &operation = *meeting.step(leader).data_as<LaneStep>().operation;
  uint64_t values[k_lanes];
  Answer answers[k_lanes];
  for (const unsigned lane : each_lane(lanes))
    values[lane] = meeting.value(lane);
  const auto shares = [&](unsigned lane) {
    return operation.shares == Shares::Always ||
           (operation.shares == Shares::WithEqualValues && values[lane] == values[leader]);
  };
  for (const unsigned lane : each_lane(lanes))
    answers[lane] = lane != leader && shares(lane)
                        ? answers[leader]
                        : operation.answer({lane, lanes, values, meeting.word(k_control, lane)});
  for (const unsigned lane : each_lane(lanes)) {
    meeting.word(k_result, lane) = answers[lane].result;
    meeting.word(k_flag, lane) = answers[lane].flag ? 1 : 0;
  }
  if (warp.tracks_undefined() && answers[leader].source >= 0)
    shuffle_undefined(meeting, lanes, answers);
  // No other orders memory.
  if (operation.name == "bar")
    warp.synchronized(lanes);
}

/// Executes for every member mask whose lanes are all `present`, and returns those lanes.
Mask execute_complete(PtxWarp &warp, const Meeting &meeting, Mask present) {
  Mask done = 0;
  for (Mask left = present; left != 0;) {
    const unsigned leader = first_lane(left);
    const Mask members = meeting.word(k_members, leader);
    const LaneStep &kind = meeting.step(leader).data_as<LaneStep>();
    Mask agreeing = 0;
    for (const unsigned lane : each_lane(members & left))
      if (meeting.word(k_members, lane) == members &&
          meeting.step(lane).data_as<LaneStep>().meets(kind))
        agreeing |= lane_bit(lane);
    if (agreeing == (kind.collective != nullptr ? members : members & warp.live())) {
      execute(warp, meeting, agreeing);
      done |= agreeing;
    }
    left &= ~agreeing;
  }
  return done;
}

/// True if all lanes of the running group could go on. Otherwise it has handed them back.
bool meet(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  const uint32_t *members = ip->operands[k_members].in<uint32_t>(rows);
  for (const unsigned lane : each_lane(mask))
    if (!has_lane(members[lane], lane)) {
      warp.fault(ip, lane_bit(lane), Termination::IllegalInstruction,
                 "Invalid lane operation: lane " + std::to_string(lane) +
                     " is not in its own mask, " + hexadecimal(members[lane]) + ".");
      return false;
    }
  warp.charge(ip, std::popcount(mask));
  Meeting meeting;
  meeting.add(ip, warp.frame(), mask);
  const Mask done = execute_complete(warp, meeting, mask);
  if (done == mask)
    return true;
  if (done != 0)
    warp.queue(ip->edges[0], done);
  warp.wait(ip, mask & ~done, Group::State::AtLaneOperation);
  complete_lane_operations(warp);
  return false;
}

void run_lane_operation(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  if (meet(warp, ip, rows, mask)) {
    GRIDTEST_PTX_FOLLOW(ip->edges[0]);
  }
}

/// For a whole warp that names all its lanes, and so has nobody to wait for.
template <size_t Index>
GRIDTEST_VECTORIZED void run_converged(PtxWarp &warp, const Instruction *ip, std::byte *rows,
                                       Mask mask) {
  constexpr LaneOperation k_operation = k_operations[Index];
  const auto row = [&](OperandIndex index) { return ip->operands[index].in<uint32_t>(rows); };
  Mask named = mask;
  for (unsigned lane = 0; lane < k_lanes; ++lane)
    named &= row(k_members)[lane];
  if (named != k_all_lanes) [[clang::musttail]]
    return run_lane_operation(warp, ip, rows, mask);
  warp.charge(ip, k_lanes);
  {
    uint64_t values[k_lanes];
    uint32_t controls[k_lanes];
    std::copy_n(row(k_value), k_lanes, values);
    std::copy_n(row(k_control), k_lanes, controls);
    uint32_t *results = row(k_result), *flags = row(k_flag);
    Answer answer;
    if constexpr (k_operation.shares == Shares::Always)
      answer = k_operation.answer({0, k_all_lanes, values, controls[0]});
    for (unsigned lane = 0; lane < k_lanes; ++lane) {
      if constexpr (k_operation.shares != Shares::Always)
        answer = k_operation.answer({lane, k_all_lanes, values, controls[lane]});
      results[lane] = answer.result;
      flags[lane] = answer.flag ? 1 : 0;
    }
  }
  if constexpr (k_operation.name == "bar")
    warp.synchronized(k_all_lanes);
  GRIDTEST_PTX_FOLLOW(ip->edges[0]);
}

constexpr auto k_converged = []<size_t... Index>(std::index_sequence<Index...>) {
  return std::array<Handler, sizeof...(Index)>{run_converged<Index>...};
}(std::make_index_sequence<std::size(k_operations)>());

void run_collective(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  if (warp.live() != k_all_lanes)
    return warp.fault(
        ip, mask, Termination::IllegalInstruction,
        "Invalid matrix instruction: it needs all 32 lanes of a warp, and this one has " +
            std::to_string(std::popcount(warp.live())) + ".");
  if (mask != k_all_lanes) [[unlikely]]
    [[clang::musttail]] return run_lane_operation(warp, ip, rows, mask);
  warp.charge(ip, k_lanes);
  run_on_rows(warp, *ip->data_as<LaneStep>().collective,
              [rows](Operand operand) { return operand.in<uint32_t>(rows); });
  GRIDTEST_PTX_FOLLOW(ip->edges[0]);
}

void decode_lane_operation(Decoder &decoder) {
  const std::string_view opcode = decoder.opcode();
  const bool is_synchronous = decoder.take("sync");
  const std::string name = std::string(opcode) + decoder.take_rest();
  const auto *operation = std::ranges::find(k_operations, name, &LaneOperation::name);
  if (operation == std::end(k_operations) || !is_synchronous)
    return decoder.refuse();
  const size_t count = opcode == "shfl" ? 5 : opcode == "bar" ? 1 : opcode == "elect" ? 2 : 3;
  decoder.expect_arguments(count);
  const Type type = opcode == "vote" ? k_predicate : name.ends_with("64") ? k_long : k_word;

  Operand operands[Instruction::k_operands];
  operands[k_members] = decoder.source(decoder.argument(count - 1), k_word);
  operands[k_value] = count >= 3 ? decoder.source(decoder.argument(1), type) : decoder.constant(0);
  operands[k_control] =
      count == 5 ? decoder.compute("$pack.b32", {decoder.source(decoder.argument(2), k_word),
                                                 decoder.source(decoder.argument(3), k_word)})
                 : decoder.constant(0);
  const Argument sink;
  const Argument &to = count == 1 ? sink : decoder.argument(0);
  const bool is_pair = to.kind == Argument::Kind::Pair;
  const Argument &result = is_pair ? to.parts[0] : to;
  operands[k_result] = decoder.destination(result, name.ends_with("pred") ? k_predicate : k_word);
  operands[k_flag] = decoder.destination(is_pair ? to.parts[1] : sink, k_predicate);

  LaneStep data{operation};
  if (count == 5)
    data = {operation, register_of(result), register_of(decoder.argument(1))};
  const bool is_simple =
      host_has_vectors() && !decoder.is_single() && !decoder.is_checked() && type.bytes != 8;
  Instruction &step =
      decoder.emit(is_simple ? k_converged[operation - k_operations] : run_lane_operation);
  std::ranges::copy(operands, step.operands);
  step.access.size = type.bytes;
  step.data = decoder.own(data);
  decoder.end_block({}, true);
}

void run_active_mask(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  for (const unsigned lane : each_lane(mask))
    ip->operands[0].in<uint32_t>(rows)[lane] = mask;
  GRIDTEST_PTX_NEXT;
}

void decode_active_mask(Decoder &decoder) {
  decoder.take("b32");
  decoder.expect_arguments(1);
  const Operand result = decoder.destination(decoder.argument(0), k_word);
  decoder.emit(run_active_mask).operands[0] = result;
}

constexpr Family k_lanes_families[] = {
    {"shfl", decode_lane_operation},  {"vote", decode_lane_operation},
    {"match", decode_lane_operation}, {"redux", decode_lane_operation},
    {"elect", decode_lane_operation}, {"activemask", decode_active_mask}};

} // namespace

std::span<const Family> lane_families() { return k_lanes_families; }

void decode_warp_barrier(Decoder &decoder) { decode_lane_operation(decoder); }

void emit_collective(Decoder &decoder, Collective collective) {
  if (collective.sources.size() + collective.results.size() > k_most_collective_words)
    return decoder.refuse();
  const LaneStep *data =
      decoder.own(LaneStep{.operation = nullptr, .collective = decoder.own(std::move(collective))});
  const Operand members = decoder.constant(k_all_lanes);
  Instruction &step = decoder.emit(run_collective);
  step.operands[k_members] = members;
  step.data = data;
  decoder.end_block({}, true);
}

void complete_lane_operations(PtxWarp &warp) {
  std::vector<Group> &groups = warp.groups();
  Meeting meeting;
  Mask present = 0;
  for (const Group &group : groups)
    if (group.state == Group::State::AtLaneOperation) {
      meeting.add(group.ip, *group.frame, group.mask);
      present |= group.mask;
    }
  const Mask done = execute_complete(warp, meeting, present);
  for (size_t index = groups.size(); index-- > 0;) {
    const Group whole = groups[index];
    if ((whole.mask & done) == 0)
      continue;
    groups[index].mask &= done;
    warp.wake(groups[index]);
    if ((whole.mask & ~done) != 0)
      groups.emplace_back(whole).mask &= ~done;
  }
}

} // namespace gridtest::simulator::ptx
