// Walks a function's statements, splits them into basic blocks and links those.
//
// A guarded statement becomes a branch around it, so that no other step knows of guards.
#include "simulator/ptx/decoder.h"

#include "simulator/ptx/block_order.h"
#include "simulator/ptx/ptx_warp.h"

#include <algorithm>

namespace gridtest::simulator::ptx {
namespace {

constexpr uint64_t k_max_frame_bytes = uint64_t{1} << 26;

const Family *find_family(std::string_view opcode) {
  static const auto &k_families = *[] {
    auto *families = new std::unordered_map<std::string_view, const Family *>;
    for (const auto &list : {arithmetic_families(), conversion_families(), memory_families(),
                             atomic_families(), async_families(), lane_families(),
                             matrix_families(), video_families(), control_families()})
      for (const Family &family : list)
        (*families)[family.opcode] = &family;
    return families;
  }();
  const auto found = k_families.find(opcode);
  return found == k_families.end() ? nullptr : found->second;
}

template <typename Visit> void visit_registers(const Statement &statement, Visit visit) {
  const auto visit_one = [&](const Argument &argument) {
    if (argument.kind == Argument::Kind::Register)
      visit(argument.index);
  };
  if (statement.guard)
    visit_one(*statement.guard);
  for (const Argument &argument : statement.arguments) {
    visit_one(argument);
    std::ranges::for_each(argument.parts, visit_one);
  }
}

void run_rule(PtxWarp &warp, const Instruction *ip, std::byte *rows, Mask mask) {
  const auto word = [&](unsigned index, unsigned lane) -> uint32_t & {
    return ip->operands[index].in<uint32_t>(rows)[lane];
  };
  for (const unsigned lane : each_lane(mask))
    word(0, lane) = ip->data_as<Rule>()(word(1, lane), word(2, lane), word(3, lane));
  GRIDTEST_PTX_NEXT;
}

} // namespace

const Operation *Operations::find(std::string_view name) {
  static const Operations &k_table = *[] {
    auto *table = new Operations;
    table->rows_.reserve(1024);
    add_integer_operations(*table);
    add_float_operations(*table);
    add_conversions(*table);
    return table;
  }();
  const auto found = k_table.rows_.find(name);
  return found == k_table.rows_.end() ? nullptr : &found->second;
}

void Operations::add(std::string_view name, std::string_view types, Operation operation) {
  if (types.empty())
    rows_[std::string(name)] = operation;
  while (!types.empty()) {
    const std::string_view type = types.substr(0, types.find(' '));
    rows_[std::string(name).append(".").append(type)] = operation;
    types.remove_prefix(std::min(type.size() + 1, types.size()));
  }
}

Decoder::Decoder(const Program &program, const Body &body, Mode mode, Routine &routine)
    : program_(program), body_(body), mode_(mode), routine_(routine),
      registers_(body.register_bytes.size()), block_at_(body.statements.size() + 1) {
  routine.row_bytes = is_single() ? 0 : k_spare_row_bytes;
  routine.registers = registers_.size();
}

void Decoder::decode() {
  if (!lay_out_frame()) {
    routine_.error = "a frame of more than " + std::to_string(k_max_frame_bytes) + " bytes";
    return;
  }
  const auto count = static_cast<uint32_t>(body_.statements.size());
  routine_.code.reserve(count + count / 4 + 2);
  begin_block(new_block());
  find_labels_and_lifetimes();
  const Statement *implied = own(Statement{.mnemonic = "ret", .function = routine_.function});
  statement_ = count == 0 ? implied : body_.statements.data();
  emit_note(*this);
  if (!routine_.function->is_defined)
    emit_driver_function(*this);
  for (uint32_t index = 0; index <= count; ++index) {
    if (block_at_[index] != 0)
      begin_block(block_at_[index]);
    if (index < count)
      decode_statement(index);
  }
  if (open_block_)
    emit_return(*this);
  routine_.row_bytes = align_up(routine_.row_bytes + 1, 64);
  link();
}

bool Decoder::lay_out_frame() {
  const Function &function = *routine_.function;
  const size_t own_count = function.results.size() + function.parameters.size();
  slots_.resize(body_.variables.size());
  uint64_t end = Routine::k_link_bytes;
  const auto place = [&](size_t index, uint64_t &cursor) {
    const Variable &variable = body_.variables[index];
    cursor = align_up(cursor, variable.alignment);
    slots_[index] = {static_cast<uint32_t>(cursor), static_cast<uint32_t>(variable.size)};
    cursor += variable.size;
    end = std::max(end, cursor);
    routine_.frame_alignment = std::max(routine_.frame_alignment, variable.alignment);
  };

  // The arguments of one call can lie where those of the last one did.
  uint64_t cursor = end;
  for (const bool is_nested : {false, true}) {
    const uint64_t scope_start = end;
    for (size_t index = own_count, scope = 0; index < slots_.size(); ++index) {
      if (body_.variables[index].space != StateSpace::Parameter ||
          (body_.variable_scopes[index] != 0) != is_nested)
        continue;
      if (std::exchange(scope, body_.variable_scopes[index]) != body_.variable_scopes[index])
        cursor = scope_start;
      place(index, cursor);
    }
  }
  cursor = end;
  if (function.is_kernel)
    std::copy_n(lay_out_parameters(function).begin(), own_count, slots_.begin());
  for (size_t index = 0; index < own_count && !function.is_kernel; ++index) {
    place(index, cursor);
    (index < function.results.size() ? routine_.results : routine_.parameters)
        .push_back(slots_[index]);
  }
  routine_.addressable_from = routine_.locals_from = end;
  for (size_t index = own_count; index < slots_.size(); ++index)
    if (body_.variables[index].space == StateSpace::Local)
      place(index, cursor);
  routine_.frame_bytes = end;
  return end <= k_max_frame_bytes;
}

void Decoder::find_labels_and_lifetimes() {
  for (const Statement &statement : body_.statements) {
    for (const Argument &argument : statement.arguments)
      if (argument.kind == Argument::Kind::Label) {
        const Label &label = body_.labels[argument.index];
        if (label.is_code)
          block_of(argument);
        for (const Argument &target : label.targets)
          block_of(target);
      }
  }
  // A register is brief if no branch leads to between its first mention and its last.
  uint32_t last_label = 0;
  for (uint32_t index = 0; index < body_.statements.size(); ++index) {
    if (block_at_[index] != 0)
      last_label = index;
    visit_registers(body_.statements[index], [&](uint32_t number) {
      Register &entry = registers_[number];
      if (entry.first > index) {
        entry.first = index;
        entry.is_brief = !body_.statements[index].guard;
      } else if (entry.first == index || entry.first < last_label) {
        entry.is_brief = false;
      }
      entry.last = index;
    });
  }
}

void Decoder::decode_statement(uint32_t index) {
  statement_ = &body_.statements[index];
  if (!open_block_)
    begin_block(new_block());
  ++cost_;
  is_refused_ = false;
  modifiers_.clear();
  std::string_view rest = statement_->mnemonic;
  opcode_ = rest.substr(0, rest.find('.'));
  for (rest.remove_prefix(opcode_.size()); !rest.empty();
       rest.remove_prefix(modifiers_.back().size())) {
    rest.remove_prefix(1);
    modifiers_.push_back(rest.substr(0, rest.find('.')));
  }

  count_line(*this);
  if (statement_->guard && opcode_ != "bra") {
    const uint32_t after = new_block();
    emit_branch(*this, *statement_->guard, false, after);
    decode_unguarded();
    begin_block(after);
  } else {
    decode_unguarded();
  }
  release_rows(index);
}

void Decoder::decode_unguarded() {
  const size_t first_step = routine_.code.size();
  if (is_checked()) {
    check_local_offset(*this);
    follow_undefined_before(*this);
  }
  const Family *family = find_family(opcode_);
  (family != nullptr ? family->decode : decode_operation)(*this);
  for (const Widening &widening : std::exchange(widenings_, {}))
    apply(widening.is_signed ? "cvt.u64.s32" : "cvt.u64.u32", widening.to, {widening.from});
  if (is_checked())
    follow_undefined_after(*this);
  if (!is_refused_ && modifiers_.empty())
    return;
  // Whatever was emitted stays, so that blocks and edges are whole, but is never reached.
  routine_.refused.push_back(statement_);
  emit_unsupported(*this);
  routine_.code[first_step].run = routine_.code.back().run;
}

void Decoder::release_rows(uint32_t index) {
  for (const auto &[row, is_wide] : temporaries_)
    free_rows_[is_wide].push_back(row);
  temporaries_.clear();
  visit_registers(*statement_, [&](uint32_t number) {
    Register &entry = registers_[number];
    if (entry.last == index && entry.row.where != 0 && std::exchange(entry.is_brief, false))
      free_rows_[body_.register_bytes[number] == 8].push_back(entry.row);
  });
}

bool Decoder::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end())
    return false;
  modifiers_.erase(found);
  return true;
}

std::string_view Decoder::take_any(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers)
    if (take(modifier))
      return modifier;
  return {};
}

Type Decoder::take_type() {
  for (const std::string_view modifier : modifiers_)
    if (const std::optional<Type> type = type_named(modifier); type && type->bytes <= 8) {
      take(modifier);
      return *type;
    }
  refuse();
  return k_word;
}

std::string_view Decoder::take_first(bool (*fits)(std::string_view modifier)) {
  const auto found = std::ranges::find_if(modifiers_, fits);
  return found == modifiers_.end() ? "" : take_any({*found});
}

unsigned Decoder::take_vector() {
  const std::string_view vector = take_any({"v2", "v4", "v8"});
  return vector.empty() ? 1 : vector[1] - '0';
}

std::optional<Rounding> Decoder::take_rounding(bool to_integer) {
  constexpr std::string_view k_names[] = {"rni", "rzi", "rmi", "rpi"};
  for (int index = 0; index < 4; ++index)
    if (take(k_names[index].substr(0, to_integer ? 3 : 2)))
      return static_cast<Rounding>(index);
  return std::nullopt;
}

std::string Decoder::take_rest() {
  std::string rest;
  for (const std::string_view modifier : modifiers_)
    rest.append(".").append(modifier);
  modifiers_.clear();
  return rest;
}

void Decoder::expect_arguments(size_t count) {
  is_refused_ |= statement_->arguments.size() != count;
}

const Argument &Decoder::argument(size_t index) {
  static const Argument k_missing;
  is_refused_ |= index >= statement_->arguments.size();
  return index < statement_->arguments.size() ? statement_->arguments[index] : k_missing;
}

std::span<const Argument> Decoder::elements(const Argument &argument, size_t count) {
  if (argument.kind == Argument::Kind::List && argument.parts.size() == count)
    return argument.parts;
  is_refused_ |= count != 1;
  return {&argument, 1};
}

Instruction &Decoder::emit(Handler handler) {
  if (!open_block_)
    begin_block(new_block());
  Instruction &step = routine_.code.emplace_back();
  step.run = handler;
  step.statement = statement_;
  return step;
}

void Decoder::apply(std::string_view name, Operand result, std::span<const Operand> sources) {
  const Operation *operation = Operations::find(name);
  if (operation == nullptr || operation->sources != sources.size())
    return refuse();
  Instruction &step = emit(is_single() ? operation->single : operation->warp);
  step.operands[0] = result;
  std::ranges::copy(sources, step.operands + 1);
}

void Decoder::apply(Rule rule, Operand result, std::initializer_list<Operand> sources) {
  const Rule *kept = own(std::move(rule));
  const Operand zero = constant(0);
  Instruction &step = emit(run_rule);
  step.data = kept;
  std::ranges::fill(step.operands, zero);
  step.operands[0] = result;
  std::ranges::copy(sources, step.operands + 1);
}

Operand Decoder::compute(std::string_view name, std::initializer_list<Operand> sources) {
  const Operation *operation = Operations::find(name);
  const Operand result = temporary(operation != nullptr ? operation->types[0].bytes : 8);
  apply(name, result, sources);
  return result;
}

uint32_t Decoder::new_block() {
  blocks_.emplace_back();
  return blocks_.size() - 1;
}

uint32_t Decoder::block_of(const Argument &label) {
  if (label.kind != Argument::Kind::Label || !body_.labels[label.index].is_code) {
    refuse();
    return 0;
  }
  uint32_t &block = block_at_[body_.labels[label.index].statement];
  if (block == 0)
    block = new_block();
  return block;
}

void Decoder::begin_block(uint32_t block) {
  // An empty block, such as the one after a branch, needs no jump: both start at the same step.
  if (open_block_ && blocks_[*open_block_].first_step == routine_.code.size() && *open_block_ != 0)
    blocks_[*open_block_].same_as = block;
  else if (open_block_)
    emit_jump(*this, block);
  blocks_[block].first_step = routine_.code.size();
  open_block_ = block;
}

void Decoder::end_block(std::span<const uint32_t> targets, bool goes_on) {
  const uint32_t ended = *std::exchange(open_block_, std::nullopt);
  routine_.code.back().cost = std::clamp<uint32_t>(std::exchange(cost_, 0), 1, UINT16_MAX);
  blocks_[ended].last_step = routine_.code.size() - 1;
  blocks_[ended].successors.assign(targets.begin(), targets.end());
  if (!goes_on)
    return;
  const uint32_t next = new_block();
  blocks_[ended].successors.push_back(next);
  begin_block(next);
}

void Decoder::link() {
  std::vector<std::vector<uint32_t>> successors;
  size_t edge_count = 0;
  for (BasicBlock &block : blocks_) {
    for (uint32_t &next : block.successors)
      while (blocks_[next].same_as != 0)
        next = blocks_[next].same_as;
    edge_count += block.successors.size();
    successors.push_back(std::move(block.successors));
  }
  BlockOrder orders[k_orders];
  for (unsigned order = 0; order < k_orders && !is_single(); ++order)
    orders[order] = order_blocks(successors, order != 0);

  routine_.edges.reserve(edge_count);
  for (uint32_t from = 0; from < blocks_.size(); ++from) {
    if (!successors[from].empty())
      routine_.code[blocks_[from].last_step].edges = routine_.edges.data() + routine_.edges.size();
    for (const uint32_t to : successors[from]) {
      Edge &edge = routine_.edges.emplace_back();
      edge.target = &routine_.code[blocks_[to].first_step];
      for (unsigned order = 0; order < k_orders && !is_single(); ++order) {
        edge.rank[order] = orders[order].of_edge(from, to);
        edge.is_backward |= orders[order].rank[to] <= orders[order].rank[from];
      }
    }
  }
}

} // namespace gridtest::simulator::ptx
