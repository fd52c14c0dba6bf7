// One launch of a kernel: what its waves start from.
#pragma once

#include "simulator/amdgcn/program.h"

#include <vector>

namespace gridtest::simulator::amdgcn {

/// The values that a kernel may ask to have in its first scalar registers.
struct DispatchValues {
  u64 packet_address;
  u64 queue_address;
  u64 argument_address;
  u64 id;
  u32 private_bytes;
};

class Dispatch final : public Kernel {
public:
  Dispatch(Program &program, const KernelDescription &kernel, const DispatchValues &values);

  std::unique_ptr<Warp> make_warp() override;

  Program &program() const { return program_; }
  const KernelDescription &kernel() const { return kernel_; }
  const std::vector<u32> &user_registers() const { return user_registers_; }

private:
  Program &program_;
  const KernelDescription &kernel_;
  std::vector<u32> user_registers_;
};

} // namespace gridtest::simulator::amdgcn
