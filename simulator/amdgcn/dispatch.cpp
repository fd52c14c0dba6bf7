// Lays out the user registers in the order that the hardware does.
#include "simulator/amdgcn/dispatch.h"

#include "simulator/amdgcn/buffers.h"
#include "simulator/amdgcn/wave.h"

#include <algorithm>

namespace gridtest::simulator::amdgcn {

Dispatch::Dispatch(Program &program, const KernelDescription &kernel, const DispatchValues &values,
                   Platform platform)
    : program_(program), kernel_(kernel), platform_(platform) {
  const auto halves = [](u64 value) {
    return std::vector{static_cast<u32>(value), static_cast<u32>(value >> 32)};
  };
  // In the order of their bits in the descriptor. The buffer resource and the flat scratch base are
  // for processors that do not set up scratch themselves.
  const std::vector<u32> offered[] = {{k_stack_resource.begin(), k_stack_resource.end()},
                                      halves(values.packet_address),
                                      halves(values.queue_address),
                                      halves(values.argument_address),
                                      halves(values.id),
                                      halves(0),
                                      {values.private_bytes}};
  for (unsigned bit = 0; bit < std::size(offered); ++bit)
    if ((kernel.properties >> bit & 1) != 0)
      user_registers_.insert(user_registers_.end(), offered[bit].begin(), offered[bit].end());
  for (unsigned i = 0; i < kernel.preloaded_words; ++i) {
    const size_t size = values.arguments.size();
    const size_t offset = std::min<size_t>(4 * (kernel.first_preloaded_word + i), size);
    std::copy_n(values.arguments.data() + offset, std::min<size_t>(4, size - offset),
                reinterpret_cast<std::byte *>(&user_registers_.emplace_back(k_poison_word)));
  }
  // The rest are padding.
  user_registers_.resize(kernel.user_registers, k_poison_word);
}

std::unique_ptr<Warp> Dispatch::make_warp() { return std::make_unique<Wave>(*this); }

} // namespace gridtest::simulator::amdgcn
