// The devices of this machine, found without opening a driver in this process.
#pragma once

#include "loader/image/image.h"
#include "loader/options.h"

namespace gridtest::loader {

/// One vendor's GPUs or, if `options` asks for the simulator, its devices for `processor`. The
/// error says why the driver cannot be used, and is a `NoDriver` if there is none.
llvm::Expected<std::vector<DeviceInfo>> list_devices(Vendor vendor, const Options &options,
                                                     const std::string &processor = "");

/// The processors of the GPUs that are present, each once.
std::vector<std::string> native_architectures();

/// What tests are built for when there is no GPU.
inline constexpr const char *k_simulated_architectures[] = {"sm_75", "gfx942", "gfx1100"};

inline Vendor vendor_of(llvm::StringRef architecture) {
  return architecture.starts_with("sm_") ? Vendor::Nvidia : Vendor::Amd;
}

} // namespace gridtest::loader
