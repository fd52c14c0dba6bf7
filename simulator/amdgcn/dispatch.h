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
  std::span<const std::byte> arguments;
};

/// What the system around the GPU does for a kernel.
struct Platform {
  bool has_all_host_atomics = false; ///< Otherwise only those that PCIe carries.
  void (*interrupt)() = nullptr;     ///< Tells the host that a signal has changed.
};

class Dispatch final : public Kernel {
public:
  Dispatch(Program &program, const KernelDescription &kernel, const DispatchValues &values,
           Platform platform);

  std::unique_ptr<Warp> make_warp() override;

  Program &program() const { return program_; }
  const KernelDescription &kernel() const { return kernel_; }
  const Platform &platform() const { return platform_; }
  const std::vector<u32> &user_registers() const { return user_registers_; }

private:
  Program &program_;
  const KernelDescription &kernel_;
  Platform platform_;
  std::vector<u32> user_registers_;
};

} // namespace gridtest::simulator::amdgcn
