// Loads and stores: flat, global, scratch, LDS and scalar.
//
// The HSA runtime lets vector accesses have any alignment.
#include "simulator/amdgcn/transfer.h"

#include <algorithm>
#include <cstring>

namespace gridtest::simulator::amdgcn {
namespace {

/// What one lane moves: `k_count` words, or one narrower value that a load extends as `T` is.
template <typename T, unsigned k_count = 1> struct Shape {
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
  if constexpr (sizeof(T) == 4)
    handlers.whole_rows = chained<transfer_rows<S, k_stores>>;
  return handlers;
}

struct Width {
  std::string_view names;
  Handlers load;
  Handlers store;
};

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

/// What a mnemonic says after its space, in either generation's order of words.
struct Form {
  const Width *width = nullptr;
  bool stores = false;
  bool is_half = false; ///< d16: it uses half a register.
  bool is_high = false;
  unsigned pair_stride = 0; ///< Not zero if it has two addresses: their unit, in elements.
  bool is_known = true;

  explicit Form(std::string_view name) {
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
      else
        is_known &= has_word("load store read write", word);
    }
    is_known &= width != nullptr;
  }

  const Handlers &handlers() const { return stores ? width->store : width->load; }
  unsigned registers() const { return (handlers().bytes + 3) / 4; }
};

void emit_transfer(Translation &x, const Form &form, const MemoryOperand &address, Location data) {
  const Handlers &handlers = form.handlers();
  const bool moves_rows =
      address.space == Space::Private && !address.vector.is_vector() && host_has_vectors();
  if (address.space != Space::Private)
    x.track_access(address.vector, data, form.stores ? form.registers() : 0);
  address.emit(x, handlers.one_lane[static_cast<int>(address.space)],
               moves_rows ? handlers.whole_rows : handlers.many_lanes,
               form.stores ? AccessKind::Store : AccessKind::Load, handlers.bytes,
               form.stores ? Location{} : data, data);
  if (!form.stores)
    x.track_definition(data, form.registers());
}

void translate_pair(Translation &x, const Form &form, MemoryOperand address) {
  const Location data = x.source(form.stores ? 1 : 0);
  const Location second = form.stores ? x.source(2) : x.following(data, form.registers());
  // The first load may overwrite the address.
  if (!form.stores && address.vector.word[0] >= data.word[0] &&
      address.vector.word[0] < second.word[0])
    address.vector = x.apply("v_mov_b32", {address.vector});
  for (const auto &[modifier, registers] : {std::pair{"offset0", data}, {"offset1", second}}) {
    address.offset = static_cast<i32>(x.statement.take_number(modifier) * form.pair_stride *
                                      form.handlers().bytes);
    emit_transfer(x, form, address, registers);
  }
}

/// No scalar load is narrower than a word, so that one stands for a load of its first byte too.
const Step *load_scalars(Wave &wave, const Step &step, unsigned /*lane*/) {
  const u64 address = wave.read64(step.source[0], 0) + wave.read64(step.source[1], 0) +
                      static_cast<u64>(i64{step.detail});
  const unsigned bytes = step.access.size;
  Access checked = step.access;
  if (bytes == 4 && wave.valid_bytes(Space::Global, address, 1) != 0)
    checked.size = 1;
  wave.current = &step;
  const std::byte *place = wave.locate(checked, wave.leader(), address);
  if (place == nullptr)
    return wave.interrupted(step);
  for (unsigned i = 0; i < bytes / 4; ++i)
    wave.words[step.result[0] + i] = load<u32>(place + 4 * i);
  return &step + 1;
}

bool take_cache_policy(Translation &x) {
  bool ordered = false;
  for (const char *bit : {"glc", "dlc", "sc0", "sc1"})
    ordered |= x.statement.take_flag(bit);
  // These only hint that the data will not be used again.
  x.statement.take("slc");
  x.statement.take("nt");
  return ordered;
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
  return step;
}

void translate_memory(Translation &x) {
  std::string_view name = x.statement.mnemonic;
  const Space space = strip_prefix(name, "flat_")      ? Space::Generic
                      : strip_prefix(name, "global_")  ? Space::Global
                      : strip_prefix(name, "scratch_") ? Space::Private
                                                       : Space::Shared;
  strip_prefix(name, "ds_");
  const Form form(name);
  if (!form.is_known) {
    if (!translate_atomic(x, space, name))
      x.refuse("the instruction");
    return;
  }
  const MemoryOperand address(x, space, form.stores ? 0 : 1);
  if (form.pair_stride != 0)
    return translate_pair(x, form, address);
  const Operand data = x.operand(form.stores ? 1 : 0, k_word);
  const bool is_high = form.is_high || data.is_high;
  if (form.stores || !form.is_half)
    return emit_transfer(x, form, address, is_high ? x.high_half(data.location) : data.location);
  const Location loaded = x.temporary();
  emit_transfer(x, form, address, loaded);
  x.deliver_half(loaded, data.location, is_high);
}

void translate_scalar_load(Translation &x) {
  constexpr std::string_view k_sizes[] = {"dword b32", "dwordx2 b64", "dwordx4 b128",
                                          "dwordx8 b256", "dwordx16 b512"};
  const auto *size = std::ranges::find_if(k_sizes, [&](std::string_view names) {
    return has_word(names, x.statement.mnemonic.substr(7));
  });
  if (size == std::end(k_sizes))
    return x.refuse("the instruction");
  const Location offset = x.statement.operands.size() > 2 ? x.source(2, k_double_word) : Location{};
  Step &step = x.emit(chained<load_scalars>, x.target(0), {x.source(1), offset});
  step.detail = static_cast<i32>(x.statement.take_number("offset"));
  // The hardware would drop the address's two low bits without a word.
  step.access = {Space::Global, AccessKind::Load, static_cast<u8>(4U << (size - k_sizes)), 4,
                 take_cache_policy(x)};
}

} // namespace gridtest::simulator::amdgcn
