// The scalar unit's loads, which a wave makes once for all its lanes.
#include "simulator/amdgcn/transfer.h"

#include <algorithm>

namespace gridtest::simulator::amdgcn {
namespace {

/// Null if the wave must stop.
const std::byte *locate_scalars(Wave &wave, const Step &step) {
  const u64 address = wave.read64(step.source[0], 0) + wave.read64(step.source[1], 0) +
                      static_cast<u64>(i64{step.detail});
  Access checked = step.access;
  // Before gfx12 no scalar load is narrower than a word, so that one stands for its first byte too.
  if (checked.size == 4 && wave.valid_bytes(Space::Global, address, 1) != 0)
    checked.size = 1;
  wave.current = &step;
  return wave.locate(checked, wave.leader(), address);
}

template <typename T> const Step *load_scalars(Wave &wave, const Step &step, unsigned /*lane*/) {
  const std::byte *place = locate_scalars(wave, step);
  if (place == nullptr)
    return wave.interrupted(step);
  for (unsigned i = 0; i < step.access.size / sizeof(T); ++i)
    wave.words[step.result[0] + i] =
        static_cast<u32>(i64{static_cast<T>(load<std::make_unsigned_t<T>>(place + 4 * i))});
  return &step + 1;
}

struct ScalarWidth {
  std::string_view names;
  u8 bytes;
  Handler handler = chained<load_scalars<u32>>;
};

constexpr ScalarWidth k_scalar_widths[] = {
    {"u8", 1, chained<load_scalars<u8>>},
    {"i8", 1, chained<load_scalars<i8>>},
    {"u16", 2, chained<load_scalars<u16>>},
    {"i16", 2, chained<load_scalars<i16>>},
    {"dword b32", 4},
    {"dwordx2 b64", 8},
    {"b96", 12},
    {"dwordx4 b128", 16},
    {"dwordx8 b256", 32},
    {"dwordx16 b512", 64},
};

} // namespace

void translate_scalar_load(Translation &x) {
  const auto *width = std::ranges::find_if(k_scalar_widths, [&](const ScalarWidth &each) {
    return has_word(each.names, x.statement.mnemonic.substr(7));
  });
  if (width == std::end(k_scalar_widths))
    return x.refuse("the instruction");
  const Location offset = x.statement.operands.size() > 2 ? x.source(2, k_double_word) : Location{};
  x.track_access(x.source(1));
  Step &step = x.emit(width->handler, x.target(0), {x.source(1), offset});
  step.detail = static_cast<i32>(x.statement.take_number("offset"));
  // The hardware would drop the address's low bits without a word.
  step.access = {Space::Global, AccessKind::Load, width->bytes, std::min<u8>(width->bytes, 4),
                 take_cache_policy(x)};
  x.is_a(Translated::Kind::Access);
  x.track_transfer(x.target(0));
}

} // namespace gridtest::simulator::amdgcn
