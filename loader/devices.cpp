#include "loader/devices.h"

#include "loader/backends/driver.h"
#include "loader/supervisor/exchange.h"
#include "loader/support/error.h"

namespace gridtest::loader {

llvm::Expected<std::vector<DeviceInfo>> list_devices(Vendor vendor, const Options &options,
                                                     const std::string &processor) {
  WorkerProcess worker;
  GRIDTEST_TRY(worker.spawn(nullptr, ""));
  Request request{.kind = Request::Kind::ListDevices,
                  .number = static_cast<uint64_t>(vendor),
                  .bytes = processor,
                  .options = options};
  double deadline = 0;
  Reply reply = exchange(worker, request, {options.setup_timeout_s, deadline}, nullptr);
  if (reply.numbers == std::vector<uint64_t>{1})
    return llvm::make_error<NoDriver>(reply.error);
  GRIDTEST_TRY(checked(std::move(reply)).moveInto(reply));
  return std::move(reply.devices);
}

std::vector<std::string> native_architectures() {
  std::vector<std::string> architectures;
  for (Vendor vendor : {Vendor::Nvidia, Vendor::Amd})
    if (auto devices = llvm::expectedToOptional(list_devices(vendor, {})))
      for (const DeviceInfo &device : *devices)
        if (!llvm::is_contained(architectures, device.processor))
          architectures.push_back(device.processor);
  return architectures;
}

} // namespace gridtest::loader
