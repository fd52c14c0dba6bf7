// The parts of applying an operation to many lanes that do not depend on the operation.
#include "simulator/amdgcn/apply.h"

namespace gridtest::simulator::amdgcn {

GRIDTEST_VECTORIZED void rows::merge(u32 *to, u32 *from, LaneMask active) {
  for (size_t base = 0; active != 0; active >>= k_chunk, base += k_chunk)
    put(to + base, from + base, static_cast<u32>(active));
}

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
