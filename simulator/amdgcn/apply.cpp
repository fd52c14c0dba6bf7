// The parts of applying an operation to many lanes that do not depend on the operation.
#include "simulator/amdgcn/apply.h"

namespace gridtest::simulator::amdgcn {
namespace rows {

GRIDTEST_VECTORIZED void expand(u32 *row, LaneMask mask, unsigned lanes) {
  for (unsigned base = 0; base < lanes; base += k_chunk)
    *reinterpret_cast<Words *>(row + base) =
        __builtin_convertvector(__builtin_bit_cast(Bits, static_cast<u32>(mask >> base)), Words);
}

GRIDTEST_VECTORIZED LaneMask compress(const u32 *row, unsigned lanes) {
  LaneMask mask = 0;
  for (unsigned base = 0; base < lanes; base += k_chunk) {
    const Bits bits =
        __builtin_convertvector(*reinterpret_cast<const Words *>(row + base) >> 31, Bits);
    mask |= LaneMask{__builtin_bit_cast(u32, bits)} << base;
  }
  return mask;
}

GRIDTEST_VECTORIZED void merge(u32 *to, const u32 *from, LaneMask mask, unsigned lanes) {
  for (unsigned base = 0; base < lanes; base += k_chunk) {
    Words &target = *reinterpret_cast<Words *>(to + base);
    target = __builtin_bit_cast(Bits, static_cast<u32>(mask >> base))
                 ? *reinterpret_cast<const Words *>(from + base)
                 : target;
  }
}

} // namespace rows

void for_each_lane(Wave &wave, const Step *step, unsigned lane) {
  {
    // A lane's flag replaces the whole mask, which later lanes may have yet to read.
    Step alone[2] = {*step};
    alone[0].flag[0] = k_sink;
    alone[0].flag[1] = k_sink + 1;
    alone[1].run[0] = [](Wave &, const Step *, unsigned) {};
    LaneMask flags = 0;
    for (const unsigned each : each_lane(wave.active)) {
      alone[0].run[0](wave, alone, each);
      flags |= wave.read64(Location::of_scalar(k_sink, true), 0) & lane_bit(each);
    }
    wave.write64(step->flag, 0, flags);
  }
  GRIDTEST_NEXT_STEP(wave, step + 1, lane);
}

} // namespace gridtest::simulator::amdgcn
