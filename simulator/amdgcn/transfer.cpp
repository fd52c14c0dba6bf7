// Loads and stores: flat, global, scratch and LDS.
//
// The HSA runtime lets vector accesses have any alignment.
#include "simulator/amdgcn/transfer.h"

#include <algorithm>
#include <cstring>

namespace gridtest::simulator::amdgcn {
namespace {

/// What one lane moves: `k_count` words, or one narrower value that a load extends as `T` is.
template <typename T, unsigned k_count = 1> struct Shape {
  using Value = T;
  static constexpr unsigned k_registers = k_count;
  static constexpr unsigned k_bytes = sizeof(T) * k_count;

  /// `registers` is the lane's word of the first register. Pairs move as one, since they may be
  /// atomic values.
  template <bool k_stores>
  [[gnu::always_inline]] static void move(std::byte *place, u32 *registers, size_t width) {
    for (size_t i = 0; i + 1 < k_count; i += 2) {
      u32 &low = registers[i * width];
      u32 &high = registers[(i + 1) * width];
      if constexpr (k_stores) {
        store<u64>(place + 4 * i, u64{high} << 32 | low);
      } else {
        const auto pair = load<u64>(place + 4 * i);
        low = static_cast<u32>(pair);
        high = static_cast<u32>(pair >> 32);
      }
    }
    if constexpr (k_count % 2 != 0) {
      using Bits = std::make_unsigned_t<T>;
      u32 &last = registers[(k_count - 1) * width];
      if constexpr (k_stores)
        store<Bits>(place + 4 * (k_count - 1), static_cast<Bits>(last));
      else
        last = static_cast<u32>(i64{static_cast<T>(load<Bits>(place + 4 * (k_count - 1)))});
    }
  }

  template <bool k_stores>
  [[gnu::always_inline]] static void move_private(Wave &wave, unsigned lane, u32 offset,
                                                  u32 *registers) {
    if (offset % sizeof(T) != 0) [[unlikely]]
      return move_unaligned<k_stores>(wave, lane, offset, registers);
    u32 *word = wave.scratch.row(offset) + lane;
    if constexpr (sizeof(T) < 4)
      return move<k_stores>(reinterpret_cast<std::byte *>(word) + offset % 4, registers, 0);
    const size_t width = wave.width;
    for (size_t at = 0; at < k_count * width; at += width)
      (k_stores ? word : registers)[at] = (k_stores ? registers : word)[at];
  }

  template <bool k_stores>
  [[gnu::noinline]] static void move_unaligned(Wave &wave, unsigned lane, u32 offset,
                                               u32 *registers) {
    alignas(8) std::byte buffer[k_bytes];
    if constexpr (!k_stores)
      wave.scratch.read(lane, offset, buffer, k_bytes);
    move<k_stores>(buffer, registers, wave.width);
    if constexpr (k_stores)
      wave.scratch.write(lane, offset, buffer, k_bytes);
  }
};

template <bool k_stores> u32 *registers_of(Wave &wave, const Step &step) {
  return &wave.words[k_stores ? step.source[2].word[0] : step.result[0]];
}

template <typename Shape, bool k_stores, Space k_space>
const Step *transfer_one(Wave &wave, const Step &step, unsigned lane) {
  const u64 address = address_of(wave, step, lane, k_space);
  u32 *registers = registers_of<k_stores>(wave, step) + lane;
  wave.current = &step;
  // This tells the compiler what `step.access` holds, so that the core's inline checks shrink.
  __builtin_assume(step.access.space == k_space && step.access.size == Shape::k_bytes &&
                   step.access.alignment == 1 &&
                   step.access.kind == (k_stores ? AccessKind::Store : AccessKind::Load));
  if (k_space == Space::Private || (k_space == Space::Generic && is_private(address))) {
    if (!wave.admit_private(step.access, lane, static_cast<u32>(address)))
      return wave.interrupted(step);
    Shape::template move_private<k_stores>(wave, lane, static_cast<u32>(address), registers);
  } else if (std::byte *place = wave.locate(step.access, lane, address)) {
    Shape::template move<k_stores>(place, registers, wave.width);
  } else {
    return wave.interrupted(step);
  }
  return &step + 1;
}

template <typename Shape, bool k_stores>
const Step *transfer_many(Wave &wave, const Step &step, unsigned /*lane*/) {
  u64 addresses[k_max_lanes];
  std::byte *places[k_max_lanes];
  LaneMask private_lanes = 0;
  if (!locate_all(wave, step, addresses, places, private_lanes))
    return wave.interrupted(step);
  u32 *registers = registers_of<k_stores>(wave, step);
  const size_t width = wave.width;
  for (const unsigned lane : each_lane(private_lanes))
    Shape::template move_private<k_stores>(wave, lane, static_cast<u32>(addresses[lane]),
                                           registers + lane);
  for (const unsigned lane : each_lane(wave.active & ~private_lanes))
    Shape::template move<k_stores>(places[lane], registers + lane, width);
  return &step + 1;
}

/// For a full wave's plain access.
template <typename Shape, bool k_stores, Space k_space, unsigned k_width>
GRIDTEST_VECTORIZED void transfer_runs(Wave &wave, const Step *step, unsigned lane) {
  constexpr Access k_access{k_space, k_stores ? AccessKind::Store : AccessKind::Load,
                            Shape::k_bytes};
  constexpr Handler k_general = chained<transfer_many<Shape, k_stores>>;
  const u32 *low = &wave.words[step->source[0].word[0]];
  const u32 *high = &wave.words[step->source[0].word[1]];
  const u64 base = wave.read64(step->source[1], 0) + static_cast<u64>(i64{step->detail});
  Runs<k_width> runs;
  runs.stride = low[1] - low[0];
  bool are_runs = wave.active == lowest_lanes(k_width) && runs.has_stride(low, runs.stride) &&
                  (is_narrow(k_space) || runs.has_stride(high, 0));
#pragma clang loop unroll(full)
  for (size_t run = 0, first = 0; run < runs.k_count; ++run, first += k_run_lanes) {
    runs.addresses[run] = is_narrow(k_space) ? low[first] + static_cast<u32>(base)
                                             : (u64{high[first]} << 32 | low[first]) + base;
    are_runs &= is_narrow(k_space) || low[first + k_run_lanes - 1] >= low[first]; // No carry.
  }
  wave.current = step;
  if (!are_runs || !wave.try_locate(k_access, step->access, runs)) [[unlikely]]
    [[clang::musttail]] return k_general(wave, step, lane);
  if constexpr (k_space == Space::Shared && !k_stores && Shape::k_bytes >= 4)
    wave.known_runs.remember<k_width>(low, runs.stride);
  u32 *row = registers_of<k_stores>(wave, *step);
#pragma clang loop unroll(disable)
  for (size_t word = 0; word < Shape::k_registers; ++word, row += k_width)
    if constexpr (k_stores)
      runs.template store<typename Shape::Value>(4 * word, row);
    else
      runs.template load<typename Shape::Value>(4 * word, row);
  [[clang::musttail]] return step[1].run[1](wave, step + 1, lane);
}

template <typename Shape, unsigned k_width, bool k_is_checked>
GRIDTEST_VECTORIZED void load_known_runs(Wave &wave, const Step *step, unsigned lane) {
  const auto row_for = [&](unsigned word) { return &wave.words[step->result[0] + word * k_width]; };
  if constexpr (k_is_checked)
    wave.current = step;
  if (wave.active != lowest_lanes(k_width) ||
      !wave.known_runs.load<k_width, k_is_checked>(wave, step->access,
                                                   &wave.words[step->source[0].word[0]],
                                                   wave.read32(step->source[1], 0) + step->detail,
                                                   Shape::k_registers, 1, row_for)) [[unlikely]]
    [[clang::musttail]] return transfer_runs<Shape, false, Space::Shared, k_width>(wave, step,
                                                                                   lane);
  [[clang::musttail]] return step[1].run[1](wave, step + 1, lane);
}

/// Spills and most local variables have one offset in every lane, so they move as rows.
template <typename Shape, bool k_stores>
const Step *transfer_rows(Wave &wave, const Step &step, unsigned lane) {
  const u64 offset = address_of(wave, step, 0, Space::Private);
  if (offset % 4 != 0 || offset + Shape::k_bytes > wave.scratch.reserved())
    return transfer_many<Shape, k_stores>(wave, step, lane);
  u32 *registers = registers_of<k_stores>(wave, step);
  u32 *memory = wave.scratch.row(offset);
  for (size_t at = 0; at < Shape::k_registers * wave.width; at += wave.width)
    rows::merge((k_stores ? memory : registers) + at, (k_stores ? registers : memory) + at,
                wave.active);
  return &step + 1;
}

struct Handlers {
  Handler one_lane[4]; ///< By `Space`.
  Handler many_lanes;
  Handler whole_rows;
  unsigned bytes;
  Handler by_runs[2][3] = {};       ///< For 32 lanes and for 64, by `Space`.
  Handler by_known_runs[2][2] = {}; ///< For 32 lanes and for 64, unchecked and checked.
};

template <bool k_stores, typename T, unsigned k_count = 1> constexpr Handlers handlers_of() {
  using S = Shape<T, k_count>;
  Handlers handlers{{chained<transfer_one<S, k_stores, Space::Generic>>,
                     chained<transfer_one<S, k_stores, Space::Global>>,
                     chained<transfer_one<S, k_stores, Space::Shared>>,
                     chained<transfer_one<S, k_stores, Space::Private>>},
                    chained<transfer_many<S, k_stores>>,
                    chained<transfer_many<S, k_stores>>,
                    S::k_bytes};
  const auto add_runs = [&]<unsigned k_width>(Handler(&by_space)[3]) {
    by_space[0] = transfer_runs<S, k_stores, Space::Generic, k_width>;
    by_space[1] = transfer_runs<S, k_stores, Space::Global, k_width>;
    by_space[2] = transfer_runs<S, k_stores, Space::Shared, k_width>;
    if constexpr (!k_stores && sizeof(T) == 4) {
      handlers.by_known_runs[k_width / 64][0] = load_known_runs<S, k_width, false>;
      handlers.by_known_runs[k_width / 64][1] = load_known_runs<S, k_width, true>;
    }
  };
  add_runs.template operator()<32>(handlers.by_runs[0]);
  add_runs.template operator()<64>(handlers.by_runs[1]);
  if constexpr (sizeof(T) == 4)
    handlers.whole_rows = chained<transfer_rows<S, k_stores>>;
  return handlers;
}

} // namespace

struct Width {
  std::string_view names;
  Handlers load;
  Handlers store;
};

namespace {

template <typename T, unsigned k_count = 1> constexpr Width width_of(std::string_view names) {
  return {names, handlers_of<false, T, k_count>(),
          handlers_of<true, std::make_unsigned_t<T>, k_count>()};
}

constexpr Width k_widths[] = {
    width_of<u8>("ubyte byte u8 b8"),
    width_of<i8>("sbyte i8"),
    width_of<u16>("ushort short u16 b16"),
    width_of<i16>("sshort i16"),
    width_of<u32>("dword b32"),
    width_of<u32, 2>("dwordx2 b64"),
    width_of<u32, 3>("dwordx3 b96"),
    width_of<u32, 4>("dwordx4 b128"),
};

void translate_pair(Translation &x, const Form &form, MemoryOperand address) {
  const Location data = x.source(form.stores ? 1 : 0);
  const Location second = form.stores ? x.source(2) : x.following(data, form.registers());
  // The first load may overwrite the address.
  if (!form.stores && address.vector.word[0] >= data.word[0] &&
      address.vector.word[0] < second.word[0])
    address.vector = x.apply("v_mov_b32", {address.vector});
  for (const auto &[modifier, registers] : {std::pair{"offset0", data}, {"offset1", second}}) {
    const i32 before = address.offset;
    address.offset =
        static_cast<i32>(x.statement.take_number(modifier) * form.pair_stride * form.bytes());
    x.has_pair(std::abs(address.offset - before));
    emit_transfer(x, form, address, registers);
  }
}

/// In each 16 lanes, four that follow each other read a row of 16 halves. Lane l gets column l.
const Step *transpose_halves(Wave &wave, const Step &step, unsigned /*lane*/) {
  if (wave.active != wave.all_lanes)
    return wave.fail_at(step, Termination::IllegalInstruction,
                        "A transposing load needs every lane of its wave.");
  for (unsigned lane = 0; lane < wave.width; ++lane) {
    u64 column = 0;
    for (unsigned row = 0; row < 4; ++row) {
      const u64 four = wave.read64(step.source[0], lane / 16 * 16 + row * 4 + lane % 16 / 4);
      column |= (four >> lane % 4 * 16 & 0xffff) << row * 16;
    }
    wave.write64(step.result, lane, column);
  }
  return &step + 1;
}

void translate_transposing_load(Translation &x) {
  const Location rows = x.temporary(true);
  emit_transfer(x, Form("load_b64"), MemoryOperand(x, Space::Shared, 1), rows);
  x.track_definition(x.target(0), 2);
  x.emit(chained<transpose_halves>, x.target(0), {rows});
}

/// `detail` is the distance between lanes.
const Step *space_lanes(Wave &wave, const Step &step, unsigned /*lane*/) {
  for (const unsigned lane : each_lane(wave.active))
    wave.words[step.result[0] + lane] =
        (wave.words[k_m0] & step.source[0].constant[0]) + lane * step.detail;
  return &step + 1;
}

template <bool k_narrow>
[[gnu::always_inline]] inline void add_base(const Wave &wave, const Step &step,
                                            u64 *__restrict addresses) {
  const u32 *low = &wave.words[step.source[0].word[0]];
  const u32 *high = &wave.words[step.source[0].word[1]];
  const u64 base = wave.read64(step.source[1], 0) + static_cast<u64>(i64{step.detail});
  for (size_t chunk = 0; chunk < wave.width; chunk += rows::k_chunk)
    for (size_t lane = chunk; lane < chunk + rows::k_chunk; ++lane)
      addresses[lane] = k_narrow ? low[lane] + static_cast<u32>(base)
                                 : (u64{high[lane]} << 32 | low[lane]) + base;
}

} // namespace

bool locate_all(Wave &wave, const Step &step, u64 *addresses, std::byte **places,
                LaneMask &private_lanes) {
  const Space space = step.access.space;
  wave.current = &step;
  if (is_narrow(space))
    add_base<true>(wave, step, addresses);
  else
    add_base<false>(wave, step, addresses);

  private_lanes = space == Space::Private ? wave.active : 0;
  if (space == Space::Generic)
    for (const unsigned lane : each_lane(wave.active))
      private_lanes |= LaneMask{is_private(addresses[lane])} << lane;
  for (const unsigned lane : each_lane(private_lanes)) {
    places[lane] = nullptr;
    if (!wave.admit_private(step.access, lane, static_cast<u32>(addresses[lane])))
      return false;
  }
  const LaneMask others = wave.active & ~private_lanes;
  return others == 0 || wave.locate(step.access, others, addresses, places);
}

MemoryOperand::MemoryOperand(Translation &x, Space space, size_t index)
    : space(space), vector(x.source(index)),
      offset(static_cast<i32>(x.statement.take_number("offset"))), ordered(take_cache_policy(x)) {
  if (space == Space::Global || space == Space::Private)
    scalar = x.source(x.statement.operands.size() - 1);
}

Step &MemoryOperand::emit(Translation &x, Handler one_lane, Handler many_lanes, AccessKind kind,
                          unsigned bytes, Location result, Location data,
                          Location second_data) const {
  Step &step = x.emit_either(one_lane, many_lanes, result, {vector, scalar, data, second_data});
  const bool updates = kind == AccessKind::Update;
  step.detail = offset;
  step.access = {space, kind, static_cast<u8>(bytes), static_cast<u8>(updates ? bytes : 1),
                 ordered || updates};
  step.access.ordering.is_blind = updates && !result.is_vector();
  x.is_a(Translated::Kind::Access);
  return step;
}

bool take_cache_policy(Translation &x) {
  bool ordered = x.statement.take_flag("scope");
  for (const char *bit : {"glc", "dlc", "sc0", "sc1", "scc"})
    ordered |= x.statement.take_flag(bit);
  // These only hint at whether the data will be used again.
  for (const char *hint : {"slc", "nt", "th"})
    x.statement.take(hint);
  return ordered;
}

Form::Form(std::string_view name) {
  for (const std::string_view word : split(name, '_')) {
    stores |= word.starts_with("store") || word.starts_with("write");
    const auto *found = std::ranges::find_if(
        k_widths, [&](const Width &each) { return has_word(each.names, word); });
    if (found != std::end(k_widths))
      width = found;
    else if (has_word("read2 write2 2addr", word))
      pair_stride = 1;
    else if (has_word("read2st64 write2st64 stride64", word))
      pair_stride = 64;
    else if (word == "d16")
      is_half = true;
    else if (word == "hi")
      is_high = true;
    else if (word == "lds" && !stores)
      is_to_shared = true;
    else
      is_known &= has_word("load store read write", word);
  }
  is_known &= width != nullptr;
}

unsigned Form::bytes() const { return width->load.bytes; }

void emit_transfer(Translation &x, const Form &form, const MemoryOperand &address, Location data) {
  const Handlers &handlers = form.stores ? form.width->store : form.width->load;
  const int space = static_cast<int>(address.space);
  Handler many_lanes = handlers.many_lanes;
  if (host_has_vectors() && address.space == Space::Private && !address.vector.is_vector())
    many_lanes = handlers.whole_rows;
  else if (host_has_vectors() && address.space != Space::Private && !address.ordered)
    many_lanes = handlers.by_runs[x.mode.lanes() / 64][space];
  if (const Handler known =
          handlers.by_known_runs[x.mode.lanes() / 64][x.mode.has(Mode::k_is_checked)];
      known != nullptr && many_lanes == handlers.by_runs[x.mode.lanes() / 64][2])
    many_lanes = known;
  x.track_access(address.vector);
  address.emit(x, handlers.one_lane[space], many_lanes,
               form.stores ? AccessKind::Store : AccessKind::Load, handlers.bytes,
               form.stores ? Location{} : data, data);
  x.track_transfer(data);
}

void emit_store_at_m0(Translation &x, const Form &load, Location data, i32 offset) {
  const Location address = x.temporary();
  x.track_definition(address, 1);
  x.emit(chained<space_lanes>, address, {constant(std::bit_ceil(x.processor.shared_bytes) - 1)})
      .detail = load.registers() == 1 ? 4 : 16;
  emit_transfer(x, Form("store_b" + std::to_string(32 * load.registers())),
                {Space::Shared, address, {}, offset, false}, data);
}

void translate_memory(Translation &x) {
  std::string_view name = x.statement.mnemonic;
  const Space space = strip_prefix(name, "flat_")      ? Space::Generic
                      : strip_prefix(name, "global_")  ? Space::Global
                      : strip_prefix(name, "scratch_") ? Space::Private
                                                       : Space::Shared;
  strip_prefix(name, "ds_");
  if (name == "read_b64_tr_b16")
    return translate_transposing_load(x);
  if (const Atomic *atomic = find_atomic(name))
    return translate_atomic(x, *atomic, space);
  const Form form(name);
  if (!form.is_known)
    return x.refuse("the instruction");
  const bool is_to_shared = form.is_to_shared || x.statement.take_flag("lds");
  const MemoryOperand address(x, space, form.stores || is_to_shared ? 0 : 1);
  if (form.pair_stride != 0)
    return translate_pair(x, form, address);
  if (!is_to_shared)
    return with_data(x, form, form.stores ? 1 : 0,
                     [&](Location data) { emit_transfer(x, form, address, data); });
  const Location loaded = x.temporaries(form.registers());
  emit_transfer(x, form, address, loaded);
  emit_store_at_m0(x, form, loaded, address.offset);
}

} // namespace gridtest::simulator::amdgcn
