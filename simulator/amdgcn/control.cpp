// Branches, calls, barriers, traps, modes and clocks, and the instructions that need nothing here.
#include "simulator/amdgcn/dispatch.h"
#include "simulator/amdgcn/translation.h"
#include "simulator/core/findings.h"

namespace gridtest::simulator::amdgcn {
namespace {

constexpr u32 k_indexing_bits = 15U << Mode::k_indexing_shift;

/// Goes to an offset in the code object, under the wave's present mode.
const Step *go_to(Wave &wave, const Step &step, u64 pc) {
  if (const Trace *trace = wave.program.trace(pc, wave.mode)) [[likely]]
    return wave.enter(*trace);
  return wave.fail_at(step, Termination::BadJump,
                      "Jump to " + hexadecimal(wave.program.base() + pc) + ", which is not code.");
}

[[gnu::noinline]] const Step *link(Wave &wave, const Step &step, bool taken) {
  const u64 pc = u64{step.pc} + step.size + (taken ? step.detail : 0);
  __atomic_store_n(&step.link[taken], wave.program.trace(pc, wave.mode), __ATOMIC_RELEASE);
  return go_to(wave, step, pc);
}

template <bool k_taken> const Step *follow(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.account(step);
  const Trace *trace = __atomic_load_n(&step.link[k_taken], __ATOMIC_ACQUIRE);
  return trace != nullptr ? wave.enter(*trace) : link(wave, step, k_taken);
}

template <u16 k_condition, bool k_on_zero>
const Step *branch(Wave &wave, const Step &step, unsigned lane) {
  const u64 value = k_condition == k_exec  ? wave.active
                    : k_condition == k_scc ? wave.words[k_scc]
                                           : wave.read64(step.source[0], 0);
  return (value == 0) == k_on_zero ? follow<true>(wave, step, lane)
                                   : follow<false>(wave, step, lane);
}

void emit_branch(Translation &x, Handler handler, Location condition) {
  x.emit(handler, {}, {condition}).detail = static_cast<i16>(x.number(0)) * 4;
  x.ends_trace();
}

template <u16 k_condition, bool k_on_zero> void translate_branch(Translation &x) {
  if (k_condition != k_exec)
    x.track_decision(k_condition == k_vcc ? x.lane_mask(k_vcc) : Location::of_scalar(k_scc, false),
                     true);
  emit_branch(x, chained<branch<k_condition, k_on_zero>>,
              k_condition == k_vcc ? x.lane_mask(k_vcc) : Location{});
}

const Step *get_pc(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.write64(step.result, 0, wave.program.base() + step.pc + step.size);
  return &step + 1;
}

const Step *call(Wave &wave, const Step &step, unsigned lane) {
  // A function that calls another has a frame, so its stack overflows long before this.
  constexpr size_t k_deepest = size_t{1} << 20;
  wave.account(step);
  const u64 pc = wave.read64(step.source[0], 0) - wave.program.base();
  get_pc(wave, step, lane);
  if (wave.calls.size() == k_deepest) [[unlikely]]
    wave.calls.clear();
  const Step *next = go_to(wave, step, pc);
  if (next != nullptr || wave.stop != Stop::Failed)
    wave.calls.push_back(
        {step.pc, step.pc + step.size, Position{step.pc, wave.position(0).calls}.digest()});
  return next;
}

/// A return, unless it is a tail call or a long branch.
const Step *set_pc(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.account(step);
  const u64 pc = wave.read64(step.source[0], 0) - wave.program.base();
  if (!wave.calls.empty() && wave.calls.back().returns_to == pc)
    wave.calls.pop_back();
  return go_to(wave, step, pc);
}

const Step *exec_written(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.account(step);
  wave.set_active_lanes(wave.read64(step.source[0], 0));
  return &step + 1;
}

const Step *end_program(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.account(step);
  wave.current = &step;
  wave.retire(wave.live());
  return wave.pause(&step, Stop::Blocked);
}

const Step *barrier(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.account(step);
  wave.current = &step;
  wave.arrive(wave.live(), {.masked_off = wave.live() & ~wave.active});
  return wave.waiting() != 0 ? wave.pause(&step + 1, Stop::Blocked) : &step + 1;
}

const Step *sleep(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.account(step);
  wave.current = &step;
  return wave.pause(&step + 1, Stop::Sleeping);
}

const Step *trap(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.account(step);
  return wave.fail_at(step, Termination::Trap, "Trap.");
}

const Step *fail(Wave &wave, const Step &step, unsigned /*lane*/) {
  return wave.fail_at(step, static_cast<Termination>(step.detail), *step.text);
}

/// The arguments are in v0 to v3. Only the first lane's note can be deferred.
const Step *make_note(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.current = &step;
  for (const unsigned lane : each_lane(wave.active & wave.live())) {
    const u32 *v = &wave.words[k_first_row + k_first_vector_row * wave.width + lane];
    const auto argument = [&](unsigned i) {
      return u64{v[(2 * i + 1) * wave.width]} << 32 | v[2 * i * wave.width];
    };
    if (!wave.note(static_cast<Note>(step.detail), lane, argument(0), argument(1)))
      return wave.interrupted(step);
  }
  return &step + 1;
}

/// Source 0 is a value, source 1 the mask of its place in the mode, and `detail` its shift.
const Step *set_mode(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.account(step);
  const u32 mask = step.source[1].constant[0];
  const u32 bits = wave.read32(step.source[0], 0) << step.detail & mask;
  const u32 known = mask == k_indexing_bits ? mask : Mode::k_register_bits;
  if ((bits & ~known) != 0)
    return wave.fail_at(step, Termination::Unsupported,
                        "the MODE bits " + hexadecimal(bits & ~known));
  wave.mode.bits = (wave.mode.bits & ~(mask & known)) | bits;
  return go_to(wave, step, step.pc + step.size);
}

void emit_mode(Translation &x, Location value, unsigned offset, unsigned width) {
  x.emit(chained<set_mode>, {}, {value, constant(lowest_lanes(width) << offset)}).detail =
      static_cast<i32>(offset);
  x.ends_trace();
}

const Step *read_clock(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.write64(step.result, 0, wave.clock() >> step.detail & wave.read64(step.source[0], 0));
  return &step + 1;
}

void emit_clock(Translation &x, unsigned width, i32 first_bit = 0) {
  x.emit(chained<read_clock>, x.target(0), {constant(lowest_lanes(width))}).detail = first_bit;
}

/// "hwreg(NAME)" or "hwreg(NAME, offset, width)".
struct HardwareField {
  std::string_view name;
  std::string_view kind; ///< The part of the name that all generations share.
  unsigned offset = 0;
  unsigned width = 32;

  explicit HardwareField(std::string_view text) {
    strip_around(text, "hwreg(", ")");
    const std::vector<std::string_view> parts = split(text, ',');
    name = parts[0];
    strip_prefix(kind = name, "HW_REG_");
    strip_prefix(kind, "WAVE_");
    if (parts.size() == 3) {
      offset = parse_integer(parts[1]).value_or(0);
      width = parse_integer(parts[2]).value_or(0);
    }
  }
};

void translate_get_register(Translation &x) {
  const HardwareField field(x.statement.operands[1]);
  if (field.kind == "SHADER_CYCLES" && field.offset == 0)
    return emit_clock(x, std::min(field.width, 20U));
  if (has_word("SHADER_CYCLES_LO SHADER_CYCLES_HI", field.kind) && field.offset == 0)
    return emit_clock(x, field.width, field.kind.ends_with("HI") ? 32 : 0);
  if (field.kind != "MODE")
    x.refuse("the register " + std::string(field.name));
  const Location value =
      constant((x.mode.bits & Mode::k_register_bits) >> field.offset & lowest_lanes(field.width));
  x.emit(*Table::find("s_mov_b32"), x.target(0), {&value, 1});
}

void translate_set_register(Translation &x) {
  const HardwareField field(x.statement.operands[0]);
  // Each wave's scratch memory is its own wherever the kernel says that it starts.
  if (has_word("FLAT_SCR_LO FLAT_SCR_HI", field.kind))
    return;
  if (field.kind != "MODE" || field.offset == Mode::k_indexing_shift)
    x.refuse("the register " + std::string(field.name));
  emit_mode(x, x.source(1), field.offset, field.width);
}

const Step *set_index(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.words[k_m0] = (wave.words[k_m0] & ~0xffU) | (wave.read32(step.source[0], 0) & 0xff);
  return &step + 1;
}

void translate_indexing_on(Translation &x) {
  const std::string_view operands = x.statement.operands[1];
  u32 indexed = 0;
  for (const auto &[name, bit] : {std::pair{"SRC0", 1}, {"SRC1", 2}, {"SRC2", 4}, {"DST", 8}})
    indexed |= operands.find(name) != std::string_view::npos ? bit : 0;
  x.emit(chained<set_index>, {}, {x.source(0)});
  emit_mode(x, constant(indexed), Mode::k_indexing_shift, 4);
}

const Step *interrupt_host(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.dispatch.platform().interrupt();
  return &step + 1;
}

void translate_message(Translation &x) {
  const std::string_view message = x.statement.operands.back();
  if (message == "sendmsg(MSG_RTN_GET_REALTIME)")
    emit_clock(x, 64);
  else if (message == "sendmsg(MSG_INTERRUPT)")
    x.emit(chained<interrupt_host>);
  else if (message != "sendmsg(MSG_DEALLOC_VGPRS)")
    x.refuse("the message");
}

void ignore(Translation &x) {
  while (!x.statement.modifiers().empty())
    x.statement.take(x.statement.modifiers().front());
}

const Step *count_lanes(Wave &wave, const Step &step, unsigned /*lane*/) {
  __atomic_fetch_add(static_cast<uint64_t *>(const_cast<void *>(step.plan)),
                     std::popcount(wave.active & wave.live()), __ATOMIC_RELAXED);
  return &step + 1;
}

const Step *fence(Wave &wave, const Step &step, unsigned /*lane*/) {
  wave.fenced(wave.active, step.access.ordering);
  return &step + 1;
}

/// Emptying the caches is how code acquires beyond its block, and writing them back is how it
/// releases, where there is such an instruction.
template <bool k_acquires> void translate_cache_control(Translation &x) {
  const auto has = [&](std::string_view modifier) {
    return std::ranges::count(x.statement.modifiers(), modifier) != 0;
  };
  const bool needs_scope = has_word("buffer_inv global_inv", x.statement.mnemonic);
  if (!needs_scope || has("sc1") || has("scope:SCOPE_DEV") || has("scope:SCOPE_SYS"))
    x.is_a(Translated::Kind::Fence, {.acquires = k_acquires ? Scope::Device : Scope::None,
                                     .releases = k_acquires ? Scope::None : Scope::Device});
  ignore(x);
}

template <StepBody body> void translate_counting(Translation &x) {
  x.emit(chained<body>);
  x.counts_instructions();
}

/// A barrier in two parts acts as a whole one at its wait. Only the block's own is known.
void translate_split_barrier(Translation &x) {
  if (static_cast<i16>(x.number(0)) != -1)
    x.refuse("a named barrier");
  if (x.statement.mnemonic == "s_barrier_wait")
    translate_counting<barrier>(x);
}

Step step_of(Handler handler) { return {.run = {handler, handler}}; }

} // namespace

const Handler k_exec_written = chained<exec_written>;
const Handler k_branch_on_scc[2] = {chained<branch<k_scc, true>>, chained<branch<k_scc, false>>};
const Handler k_branch_if_any_lane = chained<branch<k_exec, false>>;

Step jump_step() { return step_of(chained<follow<false>>); }

Step note_step(Note note) {
  Step step = step_of(chained<make_note>);
  step.detail = static_cast<i32>(note);
  return step;
}

Step counting_step(const uint64_t *counter) {
  Step step = step_of(chained<count_lanes>);
  step.plan = counter;
  return step;
}

Step fence_step(Ordering ordering) {
  Step step = step_of(chained<fence>);
  step.access.ordering = ordering;
  return step;
}

Step failing_step(Termination ending, const std::string *text) {
  Step step = step_of(chained<fail>);
  step.detail = static_cast<i32>(ending);
  step.text = text;
  return step;
}

void add_control_rows(Table &t) {
  t.special("s_branch", [](Translation &x) { emit_branch(x, chained<follow<true>>, {}); });
  t.special("s_cbranch_scc0", translate_branch<k_scc, true>);
  t.special("s_cbranch_scc1", translate_branch<k_scc, false>);
  t.special("s_cbranch_vccz", translate_branch<k_vcc, true>);
  t.special("s_cbranch_vccnz", translate_branch<k_vcc, false>);
  t.special("s_cbranch_execz", translate_branch<k_exec, true>);
  t.special("s_cbranch_execnz", translate_branch<k_exec, false>);
  t.special("s_getpc_b64", [](Translation &x) { x.emit(chained<get_pc>, x.target(0)); });
  t.special("s_swappc_b64", [](Translation &x) {
    x.emit(chained<call>, x.target(0), {x.source(1, k_double_word)});
    x.ends_trace();
  });
  t.special("s_setpc_b64", [](Translation &x) {
    x.emit(chained<set_pc>, {}, {x.source(0, k_double_word)});
    x.ends_trace();
  });
  t.special("s_endpgm", [](Translation &x) {
    x.emit(chained<end_program>);
    x.ends_trace();
  });
  t.special("s_trap", [](Translation &x) {
    constexpr i64 k_debug_trap = 3; // Without a debugger, the wave goes on.
    if (x.number(0) == k_debug_trap)
      return;
    x.emit(chained<trap>);
    x.ends_trace();
  });
  t.special("s_barrier", translate_counting<barrier>);
  t.special("s_barrier_signal s_barrier_wait", translate_split_barrier);
  t.special("s_sleep s_sleep_var", translate_counting<sleep>);

  t.special("s_getreg_b32", translate_get_register);
  t.special("s_setreg_b32 s_setreg_imm32_b32", translate_set_register);
  t.special("s_round_mode", [](Translation &x) { emit_mode(x, constant(x.number(0)), 0, 4); });
  t.special("s_denorm_mode", [](Translation &x) { emit_mode(x, constant(x.number(0)), 4, 4); });
  t.special("s_set_gpr_idx_on", translate_indexing_on);
  t.special("s_set_gpr_idx_idx",
            [](Translation &x) { x.emit(chained<set_index>, {}, {x.source(0)}); });
  t.special("s_set_gpr_idx_off",
            [](Translation &x) { emit_mode(x, constant(0), Mode::k_indexing_shift, 4); });
  t.special("s_memtime s_memrealtime", [](Translation &x) { emit_clock(x, 64); });
  t.special("s_sendmsg s_sendmsg_rtn_b32 s_sendmsg_rtn_b64", translate_message);

  // Every instruction is complete before the next starts, and there are no caches. So waits, cache
  // control and hints have nothing to do, whatever their operands. Some tell the checkers of
  // fences.
  t.special("s_nop", [](Translation &x) { x.is_a(Translated::Kind::NoOperation); });
  t.special("buffer_inv buffer_gl1_inv buffer_wbinvl1 buffer_wbinvl1_vol global_inv",
            translate_cache_control<true>);
  t.special("buffer_wbl2", translate_cache_control<false>);
  t.special("s_waitcnt s_waitcnt_vscnt s_waitcnt_vmcnt s_waitcnt_lgkmcnt s_waitcnt_expcnt "
            "s_waitcnt_depctr s_wait_idle v_nop ds_nop s_delay_alu s_clause s_setprio "
            "s_set_inst_prefetch_distance s_wakeup s_incperflevel s_decperflevel s_icache_inv "
            "s_dcache_inv s_dcache_wb s_gl1_inv buffer_gl0_inv buffer_invl2 global_wb "
            "global_wbinv s_dcache_inv_vol s_dcache_wb_vol s_inst_prefetch s_prefetch_data "
            "s_prefetch_inst s_buffer_prefetch_data s_wait_alu s_wait_loadcnt s_wait_storecnt "
            "s_wait_dscnt s_wait_kmcnt s_wait_expcnt s_wait_samplecnt s_wait_bvhcnt "
            "s_wait_loadcnt_dscnt s_wait_storecnt_dscnt",
            ignore);
}

} // namespace gridtest::simulator::amdgcn
