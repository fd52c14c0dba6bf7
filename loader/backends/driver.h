// What the worker needs of a driver, whichever vendor's it is and whether or not it is simulated.
#pragma once

#include "loader/backends/jit.h"
#include "loader/image/image.h"
#include "loader/launch.h"

#include <optional>

namespace gridtest::loader {

/// Host memory that a running kernel can reach.
struct SharedBlock {
  void *host = nullptr;
  uint64_t device = 0;
};

/// A device has two streams or queues. Each takes one launch at a time, from a thread of its own.
enum class Queue : uint8_t { Outer, Inner };

/// A context on one device. It holds one image at a time, and the memory allocated for it.
class Device {
public:
  virtual ~Device() = default;

  /// The slow part of loading PTX. Returns machine code that any device of this kind can load,
  /// or nothing if the driver keeps it to itself.
  virtual llvm::Expected<std::string> compile(const Image & /*image*/,
                                              const JitRequest & /*request*/) {
    return "";
  }
  /// `image` must last until `unload`. `compiled` is what `compile` gave, here or elsewhere.
  virtual llvm::Error load(const Image &image, const JitRequest &request,
                           llvm::StringRef compiled) = 0;
  /// Also frees all memory.
  virtual llvm::Error unload() = 0;
  virtual llvm::Expected<uint64_t> global_address(const std::string &name) = 0;
  /// Of the clock that the device's `clock` reads, in hertz, if the driver tells.
  virtual std::optional<uint64_t> clock_frequency() = 0;

  /// For code that calls the driver's own `malloc`, where there is one.
  virtual void set_driver_heap_size(uint64_t /*bytes*/) {}

  /// Aligned to 256 bytes, and not zeroed.
  virtual llvm::Expected<uint64_t> allocate(uint64_t size) = 0;
  virtual llvm::Expected<SharedBlock> allocate_shared(uint64_t size) = 0;
  virtual llvm::Error write(uint64_t address, const void *bytes, uint64_t size) = 0;
  virtual llvm::Error read(void *bytes, uint64_t address, uint64_t size) = 0;
  virtual llvm::Error zero(uint64_t address, uint64_t size) = 0;

  /// Does what may wait for the device, so that `submit` need not. Returns why the device cannot
  /// run the launch, or an empty text.
  virtual llvm::Expected<std::string> prepare(const Launch &launch) = 0;
  /// The same, once, for any launch of these kernels on the inner queue.
  virtual llvm::Error prepare_inner(llvm::ArrayRef<std::string> kernels) = 0;
  /// Of a kernel that has been prepared.
  virtual llvm::Expected<std::string> resource_usage(const std::string &kernel) = 0;

  /// Starts a launch. If the outcome is `Completed`, `wait` must follow.
  virtual Outcome submit(Queue queue, const Launch &launch) = 0;
  /// Waits for its end, for ever if need be.
  virtual Outcome wait(Queue queue) = 0;

  Outcome run(Queue queue, const Launch &launch) {
    const Outcome outcome = submit(queue, launch);
    return outcome.ending == Ending::Completed ? wait(queue) : outcome;
  }
};

class Driver {
public:
  virtual ~Driver() = default;

  virtual llvm::ArrayRef<DeviceInfo> devices() const = 0;
  virtual bool fits(uint32_t device, const Image &image) const = 0;
  virtual llvm::Expected<std::unique_ptr<Device>> open(uint32_t device) = 0;

  /// A fault that the driver has reported of its own accord, perhaps after its kernel completed.
  /// Any thread may ask, and no driver call is made.
  virtual std::optional<Outcome> stray_access() const { return std::nullopt; }
};

/// A machine without this driver or without a GPU, as opposed to one whose driver is broken.
class NoDriver : public llvm::ErrorInfo<NoDriver, llvm::StringError> {
public:
  static char ID;
  explicit NoDriver(const llvm::Twine &why) : ErrorInfo(why, llvm::inconvertibleErrorCode()) {}
};

/// A shared library. It stays open, since drivers leave threads and exit handlers behind.
class Library {
public:
  /// The error is a `NoDriver` if there is no such file.
  static llvm::Expected<Library> open(const std::string &name);

  const std::string &name() const { return name_; }
  /// Of the file that was found under that name.
  std::string path() const;
  /// The simulator's extension table, or null for a vendor's library.
  const protocol::Simulator *simulator() const { return simulator_; }

  template <class Function> llvm::Error bind(Function *&function, const char *name) const {
    function = reinterpret_cast<Function *>(find(name));
    return function ? llvm::Error::success() : lacks(name);
  }

private:
  void *find(const char *name) const;
  llvm::Error lacks(const char *name) const;

  std::string name_;
  void *handle_ = nullptr;
  const protocol::Simulator *simulator_ = nullptr;
};

/// Each initialises the driver, so only a worker may call them.
llvm::Expected<std::unique_ptr<Driver>> open_cuda(const Library &library);
llvm::Expected<std::unique_ptr<Driver>> open_hsa(const Library &library);

/// What to open for AMD's runtime. ROCm's own is not on the system's search path, where a
/// distribution's older one may be. `opt` holds ROCm's usual folders.
std::string find_hsa_runtime(llvm::StringRef opt = "/opt");

/// Why `extent` does not fit within `limit`, or an empty text.
std::string check_extent(const char *what, const Extent &extent, const Extent &limit);

} // namespace gridtest::loader
