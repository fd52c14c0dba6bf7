// Buffer instructions. A resource in four scalar registers gives a base and a range; a lane beyond
// the range loads zeros and stores nothing. That is no finding, since kernels rely on it.
//
// One step works out each lane's address and how much of its access is in range. The access is then
// a global one, of the lanes that are. A resource may also be the stack's, which only shows when
// the instruction runs, so there are steps for both and one that chooses.
#include "simulator/amdgcn/buffers.h"

#include "simulator/amdgcn/transfer.h"

#include <algorithm>

namespace gridtest::simulator::amdgcn {
namespace {

struct Resource {
  const u32 *words;

  u64 base() const { return u64{words[1] & 0xffff} << 32 | words[0]; }
  u64 stride() const { return words[1] >> 16 & 0x3fff; }
  u64 records() const { return words[2]; }
  bool is_swizzled() const { return words[1] >> 31 != 0 || (words[3] >> 23 & 1) != 0; }
  unsigned range_mode() const { return words[3] >> 28 & 3; }
  /// A resource without a format is unbound.
  bool has_format(bool has_range_modes) const {
    return (has_range_modes ? words[3] >> 12 & 0x7f : words[3] >> 15 & 15) != 0;
  }
};

/// How many bytes are in range from `offset` on, which leaves out the scalar offset.
using Range = u64 (*)(const Resource &, u64 index, u64 offset, u64 scalar);

u64 bytes_below(u64 end, u64 offset) { return offset < end ? end - offset : 0; }

/// Here only the start of each word has to be in range.
u64 raw_range(const Resource &resource, u64 /*index*/, u64 offset, u64 /*scalar*/) {
  return (bytes_below(resource.records(), offset) + 3) / 4 * 4;
}

u64 structured_range(const Resource &resource, u64 index, u64 /*offset*/, u64 /*scalar*/) {
  return index < resource.records() ? UINT64_MAX : 0;
}

u64 selected_range(const Resource &resource, u64 index, u64 offset, u64 scalar) {
  switch (resource.range_mode()) {
  case 0: return index < resource.records() ? bytes_below(resource.stride(), offset) : 0;
  case 1: return structured_range(resource, index, offset, scalar);
  case 2: return resource.records() != 0 ? UINT64_MAX : 0;
  default: return bytes_below(resource.records(), offset + scalar);
  }
}

/// The sources are the resource, the scalar offset, the index and the lane's offset. The result is
/// the address, and the row after it the bytes that are in range.
template <Range range> const Step *find_addresses(Wave &wave, const Step &step, unsigned /*lane*/) {
  const Resource resource{&wave.words[step.source[0].word[0]]};
  if (resource.is_swizzled())
    return wave.fail_at(step, Termination::Unsupported, "a swizzled buffer resource");
  const bool is_bound = resource.has_format(range == selected_range);
  const u64 scalar = wave.read32(step.source[1], 0);
  for (const unsigned lane : each_lane(wave.active)) {
    const u64 index = wave.read32(step.source[2], lane);
    const u32 offset = wave.read32(step.source[3], lane) + static_cast<u32>(step.detail);
    wave.write64(step.result, lane, resource.base() + scalar + index * resource.stride() + offset);
    wave.words[step.result[1] + wave.width + lane] =
        is_bound ? std::min<u64>(range(resource, index, offset, scalar), 16) : 0;
  }
  return &step + 1;
}

/// Leaves active the lanes of EXEC whose source 0 is at least source 1 and below source 2.
const Step *choose_lanes(Wave &wave, const Step &step, unsigned /*lane*/) {
  LaneMask lanes = 0;
  for (const unsigned lane : each_lane(wave.exec())) {
    const u32 bytes = wave.read32(step.source[0], lane);
    lanes |= LaneMask{bytes >= step.source[1].constant[0] && bytes < step.source[2].constant[0]}
             << lane;
  }
  wave.set_active_lanes(lanes);
  return &step + 1;
}

/// For the stack, skips `detail` steps. Its scalar offset counts the bytes of all lanes.
const Step *skip_if_stack(Wave &wave, const Step &step, unsigned /*lane*/) {
  if (!std::equal(k_stack_resource.begin(), k_stack_resource.end(),
                  &wave.words[step.source[0].word[0]]))
    return &step + 1;
  wave.words[k_spare] = wave.read32(step.source[1], 0) >> std::countr_zero(wave.width);
  return &step + step.detail;
}

const Step *skip(Wave & /*wave*/, const Step &step, unsigned /*lane*/) {
  return &step + step.detail;
}

class BufferAccess {
public:
  /// `first` is the position of the address among the operands.
  BufferAccess(Translation &x, size_t first)
      : x_(x), resource_(x.source(first + 1)), scalar_(x.source(first + 2)),
        has_index_(x.statement.take_flag("idxen")),
        constant_(static_cast<i32>(x.statement.take_number("offset"))),
        ordered_(take_cache_policy(x)) {
    const Location vector = x.source(first);
    if (has_index_)
      index_ = vector.half(0);
    if (x.statement.take_flag("offen"))
      offset_ = vector.half(has_index_ ? 1 : 0);
    if (resource_.word[0] + 4 > k_scalar_registers)
      x.refuse("the resource");
  }

  i32 constant_offset() const { return constant_; }

  /// Emits `in_stack` and `elsewhere`, and what chooses between them.
  template <typename InStack, typename Elsewhere>
  void either(InStack in_stack, Elsewhere elsewhere) {
    if (!x_.processor.has_stack_buffer || has_index_)
      return elsewhere();
    const size_t choice = x_.step_count();
    x_.emit(chained<skip_if_stack>, {}, {resource_, scalar_});
    elsewhere();
    const size_t exit = x_.step_count();
    x_.emit(chained<skip>);
    x_.step(choice).detail = static_cast<i32>(exit + 1 - choice);
    in_stack(MemoryOperand(Space::Private, offset_, Location::of_scalar(k_spare, false), constant_,
                           ordered_));
    x_.step(exit).detail = static_cast<i32>(x_.step_count() - exit);
  }

  MemoryOperand addresses() {
    const Location address = x_.temporary(true);
    in_range_ = x_.temporary();
    x_.track_access(offset_);
    x_.track_definition(address, 2);
    const Handler handler = x_.processor.has_range_modes ? chained<find_addresses<selected_range>>
                            : has_index_                 ? chained<find_addresses<structured_range>>
                                                         : chained<find_addresses<raw_range>>;
    x_.emit(handler, address, {resource_, scalar_, index_, offset_}).detail = constant_;
    return {Space::Global, address, {}, 0, ordered_};
  }

  void choose(unsigned least_bytes, unsigned below = ~0U) {
    x_.emit(chained<choose_lanes>, {}, {in_range_, constant(least_bytes), constant(below)});
  }

  void clear_beyond_range(Location data, unsigned bytes) {
    choose(0, bytes);
    for (unsigned word = 0; word * 4 < bytes; ++word)
      x_.deliver(constant(0), x_.following(data, word));
  }

  /// Each word of a wide access is in range or not by itself.
  void transfer(const Form &form, Location data) {
    MemoryOperand address = addresses();
    if (!form.stores)
      clear_beyond_range(data, form.bytes());
    choose(form.bytes());
    emit_transfer(x_, form, address, data);
    for (unsigned word = 0; word + 1 < form.registers(); ++word, address.offset += 4) {
      choose(4 * word + 4, form.bytes());
      emit_transfer(x_, Form(form.stores ? "store_b32" : "load_b32"), address,
                    x_.following(data, word));
    }
    restore_lanes(x_);
  }

private:
  Translation &x_;
  Location resource_, scalar_, index_, offset_, in_range_;
  bool has_index_;
  i32 constant_;
  bool ordered_;
};

void translate_buffer_atomic(Translation &x, const Atomic &atomic) {
  const bool returns = std::ranges::any_of(x.statement.modifiers(), [](std::string_view modifier) {
    return modifier == "glc" || modifier == "sc0" ||
           (modifier.starts_with("th:") && modifier.ends_with("RETURN"));
  });
  BufferAccess access(x, 1);
  const Location data = x.source(0);
  const Location result = returns ? x.following(data, 0, atomic.bytes == 8) : Location{};
  const MemoryOperand address = access.addresses();
  if (returns)
    access.clear_beyond_range(result, atomic.bytes);
  access.choose(atomic.bytes);
  emit_atomic(x, atomic, address, result, data);
  restore_lanes(x);
}

} // namespace

void translate_buffer(Translation &x) {
  std::string_view name = x.statement.mnemonic;
  strip_prefix(name, "buffer_");
  const Form form(name);
  if (const Atomic *atomic = find_atomic(name))
    return translate_buffer_atomic(x, *atomic);
  if (!form.is_known)
    return x.refuse("the instruction");
  if (x.statement.take_flag("lds")) {
    BufferAccess access(x, 0);
    const Location loaded = x.temporaries(form.registers());
    access.transfer(form, loaded);
    return emit_store_at_m0(x, form, loaded, access.constant_offset());
  }
  BufferAccess access(x, 1);
  with_data(x, form, 0, [&](Location data) {
    access.either([&](const MemoryOperand &address) { emit_transfer(x, form, address, data); },
                  [&] { access.transfer(form, data); });
  });
}

} // namespace gridtest::simulator::amdgcn
