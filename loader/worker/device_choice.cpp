#include "loader/worker/device_choice.h"

#include "loader/support/error.h"
#include "loader/support/paths.h"
#include "loader/support/signals.h"
#include "loader/worker/heap.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <thread>

namespace gridtest::loader {
namespace {

llvm::Expected<Library> open_library(Vendor vendor, const Options &options) {
  bool nvidia = vendor == Vendor::Nvidia;
  if (options.driver.empty() && options.device != DeviceKind::Simulator) {
    // Looking first spares `auto` the start-up of a runtime that could do nothing.
    if (!nvidia && options.device == DeviceKind::Auto && !llvm::sys::fs::exists("/dev/kfd"))
      return llvm::make_error<NoDriver>("there is no /dev/kfd");
    return Library::open(nvidia ? "libcuda.so.1" : find_hsa_runtime());
  }
  llvm::Expected<Library> library =
      Library::open(!options.driver.empty() ? options.driver
                                            : library_dir() + (nvidia ? "/libgridtest-sim-cuda.so"
                                                                      : "/libgridtest-sim-hsa.so"));
  // A library that was asked for is never merely absent.
  if (!library)
    return fail(llvm::toString(library.takeError()));
  if (options.device == DeviceKind::Simulator && !library->simulator())
    return fail(library->name() + " is not a simulator; leave out --driver or --device sim");
  return library;
}

/// The devices that may run the image. If there is none, the error is a `NoDriver`.
llvm::Expected<std::vector<DeviceInfo>> candidates(const Driver &driver, const Image &image,
                                                   const Options &options) {
  llvm::ArrayRef<DeviceInfo> devices = driver.devices();
  if (devices.empty())
    return llvm::make_error<NoDriver>("the driver finds no GPU");
  if (options.device_index) {
    if (*options.device_index >= devices.size())
      return fail("there is no gpu:" + llvm::Twine(*options.device_index) +
                  "; the last is gpu:" + llvm::Twine(devices.size() - 1));
    devices = devices.slice(*options.device_index, 1);
  }
  std::vector<DeviceInfo> fitting;
  for (const DeviceInfo &device : devices)
    if (driver.fits(device.index, image))
      fitting.push_back(device);
  if (fitting.empty())
    return llvm::make_error<NoDriver>("the image is for " + image.processor() + image.features() +
                                      " and the GPU is " + devices.front().processor +
                                      devices.front().features);
  return fitting;
}

llvm::Expected<std::vector<DeviceInfo>> find_devices(const Image &image, Options options,
                                                     ChosenDevice &chosen) {
  if (options.device == DeviceKind::Auto && options.driver.empty() && options.wants_simulator())
    options.device = DeviceKind::Simulator;
  if (options.device == DeviceKind::Simulator && image.format() == ImageFormat::Cubin)
    return fail(image.path() + " is a cubin, which only a GPU can run" +
                (chosen.notice.empty() ? "" : ", and " + chosen.notice) +
                "; for PTX, link with -Wl,--lto-emit-asm or with 'gridtest cc'");

  std::vector<DeviceInfo> devices;
  llvm::Error error =
      open_driver(image.vendor(), options, image.processor()).moveInto(chosen.driver);
  if (!error)
    error = candidates(*chosen.driver.driver, image, options).moveInto(devices);
  if (!error)
    return devices;
  if (!error.isA<NoDriver>())
    return error;
  chosen.notice = llvm::toString(std::move(error));
  if (options.device == DeviceKind::Simulator)
    return fail("the simulator cannot run " + image.path() + ": " + chosen.notice);
  if (options.device == DeviceKind::Gpu)
    return fail("no GPU can run " + image.path() + ": " + chosen.notice +
                "; see 'gridtest devices', or use --device sim");
  chosen.driver = {};
  options.device = DeviceKind::Simulator;
  options.driver.clear();
  return find_devices(image, options, chosen);
}

std::string describe_wait(const DeviceInfo &device, llvm::ArrayRef<pid_t> holders) {
  std::string text = "gpu:" + std::to_string(device.index) + ", " + device.description();
  for (size_t i = 0; i < holders.size(); ++i)
    text += (i == 0 ? ", held by process " : " and ") + std::to_string(holders[i]);
  return text;
}

/// Slots are for running or for compiling, and each purpose has its own.
struct SlotKind {
  const char *suffix;
  const char *name;
  uint32_t limit;
};

/// To compile, a process needs a context, which takes hundreds of megabytes of the GPU's memory.
constexpr SlotKind k_compiling = {"-compiling", "turns to compile", 4};

/// Returns the device on which it has taken `held`.
llvm::Expected<DeviceInfo> take_slot(llvm::ArrayRef<DeviceInfo> devices, const SlotKind &kind,
                                     llvm::function_ref<void(llvm::StringRef)> waiting,
                                     JobSlot &held) {
  std::vector<JobSlot> slots;
  llvm::StringMap<bool> opened;
  std::vector<const DeviceInfo *> owners;
  for (const DeviceInfo &device : devices) {
    // Partitions of one card can share its address, and then its slots.
    if (std::exchange(opened[device.id], true))
      continue;
    owners.push_back(&device);
    GRIDTEST_TRY(JobSlot::open((device.simulated ? "simulated-" : "") + device.id + kind.suffix)
                     .moveInto(slots.emplace_back()));
  }
  double start = now(), next_note = 2;
  std::vector<std::string> busy(slots.size());
  while (true) {
    // An idle device is better than one with a slot to spare.
    for (uint32_t load : {uint32_t{1}, kind.limit}) {
      for (auto [slot, device, note] : llvm::zip(slots, owners, busy)) {
        std::vector<pid_t> holders;
        bool taken = false;
        GRIDTEST_TRY(slot.try_take(load, holders).moveInto(taken));
        if (taken) {
          held = std::move(slot);
          return *device;
        }
        note = describe_wait(*device, holders);
      }
    }
    double waited = now() - start;
    std::string note;
    if (waited >= next_note) {
      next_note = std::min(next_note * 4, next_note + 60);
      note = "waiting for one of " + std::to_string(kind.limit) + " " + kind.name + " on " +
             llvm::join(busy, "; or ");
    }
    if (interrupting_signal())
      return fail("the run was interrupted while it waited for a job slot");
    waiting(note);
    std::this_thread::sleep_for(std::chrono::duration<double>(std::clamp(waited / 8, 0.001, 0.05)));
  }
}

llvm::Error open_device(ChosenDevice &chosen) {
  return chosen.device ? llvm::Error::success()
                       : chosen.driver.driver->open(chosen.info.index).moveInto(chosen.device);
}

llvm::Error compile(const Image &image, const JitRequest &jit, ChosenDevice &chosen,
                    Compiled &compiled) {
  if (image.format() != ImageFormat::Ptx || compiled.processor == chosen.info.processor)
    return llvm::Error::success();
  compiled.processor = chosen.info.processor;
  return chosen.device->compile(image, jit).moveInto(compiled.bytes);
}

} // namespace

llvm::Expected<OpenDriver> open_driver(Vendor vendor, const Options &options,
                                       const std::string &processor) {
  llvm::Expected<Library> library = open_library(vendor, options);
  if (!library)
    return library.takeError();
  OpenDriver opened{.simulator = library->simulator()};
  if (opened.simulator) {
    make_heap_roomy();
    for (const auto &[key, value] : {std::pair{"processor", processor},
                                     {"check", options.check},
                                     {"suppress", options.suppressions}})
      if (const char *why =
              value.empty() ? nullptr : opened.simulator->configure(key, value.c_str()))
        return fail(why);
  } else if (options.wants_simulator()) {
    return fail("--check and --schedule-seed work on the simulator only; use --device sim");
  }
  GRIDTEST_TRY((vendor == Vendor::Nvidia ? open_cuda(*library) : open_hsa(*library))
                   .moveInto(opened.driver));
  return opened;
}

uint32_t job_limit(const Options &options, const DeviceInfo &device) {
  return options.device_jobs.value_or(device.simulated ? 0 : 1);
}

llvm::Expected<DeviceInfo> take_job_slot(llvm::ArrayRef<DeviceInfo> devices, uint32_t limit,
                                         llvm::function_ref<void(llvm::StringRef)> waiting,
                                         JobSlot &held) {
  return take_slot(devices, {"", "job slots (--device-jobs)", limit}, waiting, held);
}

llvm::Error take_device(const Image &image, const Options &options, const JitRequest &jit,
                        llvm::function_ref<void(llvm::StringRef)> waiting, ChosenDevice &chosen,
                        Compiled &compiled) {
  std::vector<DeviceInfo> devices = {chosen.info};
  if (!chosen.device)
    GRIDTEST_TRY(find_devices(image, options, chosen).moveInto(devices));
  chosen.info = devices.front();
  const uint32_t limit = job_limit(options, chosen.info);

  if (limit != 0 && image.format() == ImageFormat::Ptx && compiled.processor.empty()) {
    chosen.slot = {};
    JobSlot turn;
    GRIDTEST_TRY(take_slot(chosen.info, k_compiling, waiting, turn).takeError());
    // A GPU that is full, or that serves one process at a time, may open once the slot is ours.
    if (!llvm::errorToBool(open_device(chosen)))
      GRIDTEST_TRY(compile(image, jit, chosen, compiled));
  }
  if (limit != 0 && !chosen.slot.is_held()) {
    const auto wait_without_context = [&](llvm::StringRef note) {
      chosen.device.reset();
      waiting(note);
    };
    GRIDTEST_TRY(
        take_job_slot(devices, limit, wait_without_context, chosen.slot).moveInto(chosen.info));
    if (chosen.info.index != devices.front().index)
      chosen.device.reset();
  }
  GRIDTEST_TRY(open_device(chosen));
  return compile(image, jit, chosen, compiled);
}

} // namespace gridtest::loader
