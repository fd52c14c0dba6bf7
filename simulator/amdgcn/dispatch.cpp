// Lays out the user registers in the order that the hardware does.
#include "simulator/amdgcn/dispatch.h"

#include "simulator/amdgcn/wave.h"

namespace gridtest::simulator::amdgcn {

Dispatch::Dispatch(Program &program, const KernelDescription &kernel, const DispatchValues &values)
    : program_(program), kernel_(kernel) {
  struct UserValue {
    unsigned registers;
    u64 value;
  };
  // In the order of their bits in the descriptor. The buffer resource and the flat scratch base are
  // for processors that do not set up scratch themselves.
  const UserValue offered[] = {{4, 0},
                               {2, values.packet_address},
                               {2, values.queue_address},
                               {2, values.argument_address},
                               {2, values.id},
                               {2, 0},
                               {1, values.private_bytes}};
  for (unsigned bit = 0; bit < std::size(offered); ++bit)
    for (unsigned i = 0; (kernel.properties >> bit & 1) != 0 && i < offered[bit].registers; ++i)
      user_registers_.push_back(static_cast<u32>(offered[bit].value >> i % 2 * 32));
  // The rest are padding, or arguments that the kernel's own prologue preloads.
  user_registers_.resize(kernel.user_registers, k_poison_word);
}

std::unique_ptr<Warp> Dispatch::make_warp() { return std::make_unique<Wave>(*this); }

} // namespace gridtest::simulator::amdgcn
