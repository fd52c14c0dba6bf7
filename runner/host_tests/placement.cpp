// The choice is a loader's: a GPU that fits, or else the simulator. A program picks its own device,
// so it is shown only the one on which its slot is.
#include "runner/host_tests/placement.h"

#include "loader/coverage.h"
#include "loader/devices.h"
#include "loader/worker/device_choice.h"

#include "llvm/ADT/StringExtras.h"

namespace gridtest::runner {
namespace {

using namespace loader;

using Devices = std::vector<DeviceInfo>;

/// The error is a `NoDriver` if there is no such device.
llvm::Expected<Devices> fitting_devices(const ProgramCode &code, Vendor vendor,
                                        const std::string &processor, const Options &options) {
  Devices devices;
  const bool is_simulated = options.device == DeviceKind::Simulator;
  GRIDTEST_TRY(list_devices(vendor, options, is_simulated ? processor : "").moveInto(devices));
  if (devices.empty())
    return llvm::make_error<NoDriver>("the driver finds no GPU");
  if (options.device_index && *options.device_index >= devices.size())
    return fail("there is no gpu:" + llvm::Twine(*options.device_index));
  const std::string first = devices[options.device_index.value_or(0)].processor;
  std::erase_if(devices, [&](const DeviceInfo &device) {
    return device.index != options.device_index.value_or(device.index) ||
           !code.fits_gpu(device.processor) ||
           (!processor.empty() && !llvm::StringRef(processor).starts_with(device.processor));
  });
  if (devices.empty())
    return llvm::make_error<NoDriver>(
        "the GPU is " + first + ", and " +
        (processor.empty() ? "the program has no code for that" : "--arch asks for " + processor));
  return devices;
}

/// Empty if the simulator is to be taken instead.
llvm::Expected<Devices> find_gpus(const ProgramCode &code, const std::string &processor,
                                  const Options &options) {
  if (options.wants_simulator() && options.device == DeviceKind::Gpu)
    return fail("--check and --schedule-seed work on the simulator only; use --device sim");
  const bool is_covered = !options.coverage.folder.empty();
  if (is_covered && options.device == DeviceKind::Gpu)
    return fail("a host program's coverage is measured on the simulator only; use --device sim");
  if (options.wants_simulator() || is_covered || options.device == DeviceKind::Simulator)
    return Devices();
  Words reasons;
  for (const Vendor vendor : {Vendor::Nvidia, Vendor::Amd}) {
    if (code.vendor().value_or(vendor) != vendor)
      continue;
    llvm::Expected<Devices> devices = fitting_devices(code, vendor, processor, options);
    if (devices || !devices.errorIsA<NoDriver>())
      return devices;
    reasons.push_back(toString(devices.takeError()));
  }
  if (options.device == DeviceKind::Auto)
    return Devices();
  return fail("no GPU can run it: " + llvm::join(reasons, ", and ") +
              "; see 'gridtest devices', or use --device sim");
}

/// A device's index counts those that are visible already.
void show_only(const DeviceInfo &device, HostCommand &command) {
  const bool is_nvidia = vendor_of(device.processor) == Vendor::Nvidia;
  const char *variable = is_nvidia ? "CUDA_VISIBLE_DEVICES" : "ROCR_VISIBLE_DEVICES";
  llvm::SmallVector<llvm::StringRef> visible;
  llvm::StringRef(std::getenv(variable)).split(visible, ',', -1, false);
  command.variables[variable] =
      device.index < visible.size() ? visible[device.index].str() : std::to_string(device.index);
  if (!is_nvidia) // HIP applies these to what is left.
    for (const char *other : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"})
      command.variables[other] = std::nullopt;
}

} // namespace

llvm::Expected<Placement> place_program(const ProgramCode &code, const std::string &processor,
                                        Options options, HostCommand &command) {
  if (!options.driver.empty())
    return fail("--driver is for images; a program finds its driver by LD_LIBRARY_PATH");
  Placement placement;
  Devices devices;
  GRIDTEST_TRY(find_gpus(code, processor, options).moveInto(devices));
  if (devices.empty()) {
    placement.simulation = {processor,
                            options.check,
                            options.suppressions,
                            counts_prefix(options.coverage),
                            options.schedule_seed,
                            true,
                            false};
    GRIDTEST_TRY(placement.simulation->prepare(code, command));
    const std::string &wanted = placement.simulation->processor;
    const Vendor vendor =
        wanted.empty() ? code.vendor().value_or(Vendor::Nvidia) : vendor_of(wanted);
    std::string chosen;
    GRIDTEST_TRY(code.choose_processor(vendor, wanted).moveInto(chosen));
    placement.device = DeviceInfo{.processor = chosen, .simulated = true}.description();
    if (options.device_jobs.value_or(0) == 0 && !options.device_index)
      return placement;
    options.device = DeviceKind::Simulator;
    GRIDTEST_TRY(fitting_devices(code, vendor, chosen, options).moveInto(devices));
  }

  DeviceInfo device = devices.front();
  const uint32_t limit = job_limit(options, device);
  const auto waiting = [](llvm::StringRef note) {
    if (!note.empty())
      print_note(note);
  };
  if (limit != 0)
    GRIDTEST_TRY(take_job_slot(devices, limit, waiting, placement.slot).moveInto(device));
  if (limit != 0 || options.device_index)
    show_only(device, command);
  placement.device = device.description();
  return placement;
}

} // namespace gridtest::runner
