// Translates code a trace at a time, when a wave first gets there.
//
// Disassembling is by far the slowest part, and code repeats itself, so translations are remembered
// by the instruction's encoding.
#include "simulator/amdgcn/program.h"

#include "simulator/amdgcn/debug_info.h"
#include "simulator/amdgcn/disassembler.h"
#include "simulator/amdgcn/formulas.h"
#include "simulator/amdgcn/translation.h"
#include "simulator/amdgcn/update_loops.h"
#include "simulator/amdgcn/used_bytes.h"
#include "simulator/core/driver_support.h"
#include "simulator/core/line_counts.h"

#include <cstring>
#include <unordered_map>

namespace gridtest::simulator::amdgcn {
namespace {

/// In instructions. It bounds the time between two looks at the budget.
constexpr unsigned k_longest_trace = 512;

/// No instruction is the start of another, so its words alone identify it.
struct Encoding {
  u32 words[Disassembler::k_longest / 4] = {};
  u32 size_and_mode = 0;

  Encoding(std::span<const uint8_t> bytes, Mode mode)
      : size_and_mode(mode.bits << 5 | static_cast<u32>(bytes.size())) {
    std::memcpy(words, bytes.data(), bytes.size());
  }
  bool operator==(const Encoding &) const = default;
};

struct EncodingHash {
  size_t operator()(const Encoding &encoding) const {
    u64 hash = encoding.size_and_mode;
    for (const u32 word : encoding.words)
      hash = (hash + word) * 0x9e3779b97f4a7c15;
    return hash;
  }
};

struct Instruction {
  Translated translated;
  unsigned size = 4;
  Termination ending = Termination::Unsupported; ///< If it is refused.
};

} // namespace

class Program::Translator {
public:
  Translator(const CodeObject &object, const Processor &processor)
      : object_(object), processor_(processor) {
    for (const Symbol &symbol : object.symbols)
      if (const std::optional<Note> note = note_named(symbol.name))
        notes_.emplace(symbol.offset, *note);
  }

  const Trace &trace(u32 pc, Mode mode) {
    const auto [entry, is_new] = traces_.try_emplace(Trace::key_of(pc, mode));
    if (is_new) {
      steps_.clear();
      entry->second.key = entry->first;
      entry->second.registers = translate_trace(pc, mode);
      entry->second.steps = steps_;
      unfused_.push_back(&entry->second);
      if (fusion::fuses_at_once())
        fuse();
    }
    return entry->second;
  }

  void fuse() {
    for (Trace *trace : std::exchange(unfused_, {}))
      add_to(fuser_, *trace);
    fuser_.finish();
  }

  unsigned bytes_used(u64 pc, unsigned size) {
    const auto [known, is_new] = bytes_used_.try_emplace(pc);
    if (is_new)
      known->second = find_bytes_used(object_, used_disassembler(), pc, size);
    return known->second;
  }

  u32 pair_distance(u64 pc) const {
    const auto found = pair_distances_.find(pc);
    return found != pair_distances_.end() ? found->second : 0;
  }

  LineCounts line_counts;

  DebugInfo &debug_info() {
    if (!debug_info_)
      debug_info_ = std::make_unique<DebugInfo>(object_);
    return *debug_info_;
  }

private:
  /// Whatever is asked about has been translated, so there is one for its wave size.
  Disassembler &used_disassembler() { return *disassemblers_[disassemblers_[0] ? 0 : 1]; }

  void append(const Step &step, u32 pc, unsigned size) {
    Step &placed = steps_.emplace_back(step);
    placed.pc = pc;
    placed.size = size;
  }

  /// Machine code does not show an atomic's scope, nor any order within a block. So one that has no
  /// fact gets the benefit of the doubt.
  void order(Access &access, const Fact &fact, bool begins_update) {
    const bool has_facts = debug_info().facts().is_present();
    if (access.ordered || begins_update) {
      const Scope acquires = has_facts ? Scope::Device : Scope::Block;
      access.ordering = {Strength::Atomic, Scope::Device, acquires,
                         processor_.writes_back_to_release ? acquires : Scope::Device,
                         access.ordering.is_blind};
    }
    apply(fact, access);
  }

  /// The plugin would have marked the load that begins an update's loop.
  bool is_unmarked_update(u32 pc) {
    return environment().is_host_program && begins_update_loop(object_, used_disassembler(), pc);
  }

  /// Translations are shared by all instructions of one encoding, and facts are not.
  const std::vector<Step> &with_facts(const Translated &translated, u32 pc) {
    using enum Translated::Kind;
    if (translated.kind == Other)
      return translated.steps;
    const Fact fact = debug_info().fact(pc);
    std::vector<Step> &steps = steps_with_facts_ = translated.steps;
    if (translated.kind == Access) {
      const bool begins_update = is_unmarked_update(pc);
      for (Step &step : steps)
        order(step.access, fact, begins_update);
      if (translated.pair_distance != 0)
        pair_distances_[pc] = translated.pair_distance;
    } else if (translated.kind == NoOperation && fact.role == Role::Fence) {
      steps.push_back(fence_step(fence_of(fact)));
    } else if (translated.kind == Fence && fact.role != Role::Fence && fact.role != Role::Atomic) {
      steps.push_back(fence_step(translated.fence));
    } else if (translated.kind == Complement && fact.role == Role::Offset) {
      steps.insert(steps.begin(), offset_step(steps.back(), fact));
    } else if (translated.kind == Complement && fact.role == Role::Unwritten &&
               steps.back().source[0].word[0] == k_zero) {
      steps.push_back(declaration_step(steps.back()));
    }
    return steps;
  }

  RegisterCount translate_trace(u32 pc, Mode mode) {
    RegisterCount registers;
    if (const auto note = notes_.find(pc); note != notes_.end())
      append(note_step(note->second), pc, 0);
    u16 uncounted = 0;
    for (unsigned length = 0; length < k_longest_trace; ++length) {
      const Instruction &instruction = instruction_at(pc, mode);
      const Translated &translated = instruction.translated;
      if (!translated.refusal.empty()) {
        append(failing_step(instruction.ending, &translated.refusal), pc, 0);
        return registers;
      }
      if (uint64_t *counter = line_counts.counter_at(pc))
        append(counting_step(counter), pc, 0);
      for (const Step &step :
           mode.has(Mode::k_is_checked) ? with_facts(translated, pc) : translated.steps)
        append(step, pc, instruction.size);
      registers = {std::max(registers.vectors, translated.registers.vectors),
                   std::max(registers.accumulators, translated.registers.accumulators)};
      ++uncounted;
      if (translated.counts)
        steps_.back().executed = std::exchange(uncounted, 0);
      if (translated.ends_trace)
        return registers;
      pc += instruction.size;
    }
    append(jump_step(), pc, 0);
    steps_.back().executed = uncounted;
    return registers;
  }

  const Instruction &instruction_at(u32 pc, Mode mode) {
    std::span<const uint8_t> bytes = object_.code.subspan(pc - object_.code_offset);
    bytes = bytes.first(std::min(bytes.size(), sizeof(Encoding::words)));
    for (size_t size = 4; size <= bytes.size(); size += 4)
      if (const auto known = known_.find({bytes.first(size), mode}); known != known_.end())
        return known->second;

    std::unique_ptr<Disassembler> &disassembler = disassemblers_[mode.lanes() / 64];
    if (!disassembler)
      disassembler = std::make_unique<Disassembler>(processor_.name, mode.lanes());
    const std::optional<Disassembler::Decoded> decoded = disassembler->decode(bytes);
    if (!decoded || decoded->text == "v_illegal" || decoded->text == "s_code_end")
      return illegal_;
    Translated translated = translate(decoded->text, processor_, mode);
    if (translated.refusal == "the instruction")
      translated.refusal += " '" + decoded->text + "'";
    else if (!translated.refusal.empty())
      translated.refusal += " in '" + decoded->text + "'";
    return known_[{bytes.first(decoded->size), mode}] = {std::move(translated), decoded->size};
  }

  const CodeObject &object_;
  const Processor &processor_;
  const Instruction illegal_{
      {.refusal = "Illegal instruction."}, 4, Termination::IllegalInstruction};
  std::unique_ptr<Disassembler> disassemblers_[2];
  std::unordered_map<u64, Note> notes_;
  std::unordered_map<Encoding, Instruction, EncodingHash> known_;
  std::unordered_map<u64, Trace> traces_;
  std::vector<Trace *> unfused_;
  fusion::Fuser fuser_;
  std::unordered_map<u64, unsigned> bytes_used_;
  std::unordered_map<u64, u32> pair_distances_;
  std::unique_ptr<DebugInfo> debug_info_;
  std::vector<Step> steps_, steps_with_facts_;
};

Program::Program(std::unique_ptr<const CodeObject> object, const Processor &processor, u64 base)
    : object_(std::move(object)), processor_(processor), base_(base),
      translator_(std::make_unique<Translator>(*object_, processor)) {
  if (LineCounts::are_wanted())
    translator_->line_counts.open(*this, translator_->debug_info().line_starts());
}

Program::~Program() = default;

const Trace *Program::find_trace(u64 pc, Mode mode) {
  if (pc - object_->code_offset >= object_->code.size() || pc % 4 != 0)
    return nullptr;
  const std::lock_guard lock(mutex_);
  const Trace *found = &translator_->trace(pc, mode);
  recent_slot(pc).store(found, std::memory_order_release);
  return found;
}

void Program::fuse() {
  const std::lock_guard lock(mutex_);
  translator_->fuse();
}

void Program::describe(uint64_t pc, std::vector<SourceFrame> &frames) const {
  const std::lock_guard lock(mutex_);
  translator_->debug_info().describe(pc, frames);
}

void Program::describe_absolutely(uint64_t pc, std::vector<SourceFrame> &frames) const {
  const std::lock_guard lock(mutex_);
  translator_->debug_info().describe(pc, frames, true);
}

unsigned Program::bytes_used(uint64_t pc, unsigned size) const {
  const std::lock_guard lock(mutex_);
  return translator_->bytes_used(pc, size);
}

const FactTable *Program::facts() const {
  const std::lock_guard lock(mutex_);
  return &translator_->debug_info().facts();
}

Fact Program::fact(uint64_t pc) const {
  const std::lock_guard lock(mutex_);
  return translator_->debug_info().fact(pc);
}

uint32_t Program::pair_distance(uint64_t pc) const {
  const std::lock_guard lock(mutex_);
  return translator_->pair_distance(pc);
}

} // namespace gridtest::simulator::amdgcn
