// Lists what each driver finds, or why it cannot be used.
#include "runner/devices.h"

#include "loader/devices.h"
#include "loader/support/error.h"
#include "loader/support/io.h"

#include "llvm/ADT/StringExtras.h"

namespace gridtest::runner {
namespace {

using namespace loader;

constexpr char k_devices_help[] =
    "Usage: gridtest devices [--architectures]\n\n"
    "Lists the GPUs and the simulated devices, and why a driver cannot be used.\n\n";

std::string describe_driver(Vendor vendor, const Options &options, const std::string &processor) {
  llvm::Expected<std::vector<DeviceInfo>> devices = list_devices(vendor, options, processor);
  if (!devices)
    return "  none: " + llvm::toString(devices.takeError()) + "\n";
  if (devices->empty())
    return "  none: the driver finds no GPU\n";
  if (options.device == DeviceKind::Simulator)
    return "  sim    " + devices->front().description() + "\n";
  std::string text = "  driver " + devices->front().library + "\n";
  for (const DeviceInfo &device : *devices)
    text += "  gpu:" + std::to_string(device.index) + "  " + device.description() + "\n";
  return text;
}

std::string describe_all() {
  std::string text = "NVIDIA GPUs\n" + describe_driver(Vendor::Nvidia, {}, "");
  text += "AMD GPUs\n" + describe_driver(Vendor::Amd, {.device = DeviceKind::Gpu}, "");
  text += "Simulated devices\n";
  for (const char *processor : k_simulated_architectures)
    text += describe_driver(vendor_of(processor), {.device = DeviceKind::Simulator}, processor);
  return text;
}

} // namespace

llvm::Expected<int> run_devices(llvm::ArrayRef<std::string> arguments) {
  bool help = false, only_architectures = false;
  FlagTable flags(
      {{"--architectures", Form::Switch, "", "Print only the GPUs' processors, one a line",
        set_switch(only_architectures)}});
  flags.add(help_flags(help));
  GRIDTEST_TRY(flags.parse(arguments, [](llvm::ArrayRef<std::string> &rest) {
    return fail("unknown argument '" + rest.consume_front() + "'; see 'gridtest devices --help'");
  }));
  if (help)
    return say(k_devices_help + flags.help());
  if (!only_architectures)
    return say(describe_all());
  std::string text;
  for (const std::string &architecture : native_architectures())
    text += architecture + "\n";
  return say(text);
}

} // namespace gridtest::runner
