// Turns `--device`, `--driver` and `--device-jobs` into an open device. Only a worker may open one.
#pragma once

#include "loader/backends/driver.h"
#include "loader/options.h"
#include "loader/worker/job_slot.h"
#include "loader/worker/wire.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace gridtest::loader {

struct OpenDriver {
  std::unique_ptr<Driver> driver;
  const protocol::Simulator *simulator = nullptr;
};

/// The slot is first, so that it is given up last.
struct ChosenDevice {
  JobSlot slot;
  OpenDriver driver;
  std::unique_ptr<Device> device;
  DeviceInfo info;
  std::string notice; ///< Why `auto` took the simulator, if it fell back.
};

/// The vendor's driver, or the library named by `options`. A simulator is set up for `processor`.
llvm::Expected<OpenDriver> open_driver(Vendor vendor, const Options &options,
                                       const std::string &processor);

/// 0 is no limit.
uint32_t job_limit(const Options &options, const DeviceInfo &device);

/// Returns the device on which it has taken `held`. `waiting` is as below. Opens no driver.
llvm::Expected<DeviceInfo> take_job_slot(llvm::ArrayRef<DeviceInfo> devices, uint32_t limit,
                                         llvm::function_ref<void(llvm::StringRef note)> waiting,
                                         JobSlot &held);

/// Finds a device for the image, unless `chosen` has one, and takes a slot there. PTX is compiled
/// first, with no slot held, unless `compiled` already suits the device. `waiting` is called again
/// and again while all slots are taken, at times with a note to show.
llvm::Error take_device(const Image &image, const Options &options, const JitRequest &jit,
                        llvm::function_ref<void(llvm::StringRef note)> waiting,
                        ChosenDevice &chosen, Compiled &compiled);

} // namespace gridtest::loader
