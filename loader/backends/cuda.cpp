// The CUDA back end.
//
// Everything goes through the null stream, so a memset or a copy that returns unfinished is still
// ordered before the next launch. No call is made while a kernel runs, since any may wait for it.
#include "gridtest/protocol/cuda.h"

#include "loader/backends/driver.h"
#include "loader/support/error.h"

#include "llvm/ADT/StringExtras.h"

namespace gridtest::loader {
namespace {

namespace cuda = protocol::cuda;
using cuda::DeviceAttribute;
using cuda::FunctionAttribute;
using cuda::Result;

struct Cuda : cuda::Api {
  std::string describe(Result result) const {
    const char *name = nullptr;
    std::string number = "CUDA error " + std::to_string(static_cast<int>(result));
    return cuGetErrorName(result, &name) == Result::Success && name ? number + ", " + name : number;
  }

  llvm::Error check(Result result, const llvm::Twine &call) const {
    return result == Result::Success ? llvm::Error::success()
                                     : fail(call + " failed (" + describe(result) + ")");
  }

  template <class Number>
  llvm::Error query(Number &value, DeviceAttribute attribute, cuda::Device device) const {
    int number = 0;
    GRIDTEST_TRY(check(cuDeviceGetAttribute(&number, attribute, device), "cuDeviceGetAttribute"));
    value = number;
    return llvm::Error::success();
  }
};

#define GRIDTEST_CUDA(function, ...) api_.check(api_.function(__VA_ARGS__), #function)

struct KernelError {
  Result result;
  Ending ending;
  const char *phrase;
};

// A trap is documented as neither of the two errors that it has been seen to give.
constexpr KernelError k_kernel_errors[] = {
    {Result::LaunchFailed, Ending::Trapped, "trapped"},
    {Result::IllegalInstruction, Ending::Trapped, "trapped"},
    {Result::Assert, Ending::Trapped, "failed an assertion"},
    {Result::IllegalAddress, Ending::Faulted, "faulted on an illegal address"},
    {Result::MisalignedAddress, Ending::Faulted, "faulted on a misaligned address"},
    {Result::InvalidAddressSpace, Ending::Faulted, "faulted on an address in the wrong space"},
    {Result::HardwareStackError, Ending::Faulted, "overflowed or damaged its stack"},
    {Result::InvalidPc, Ending::Faulted, "jumped to a bad address"},
    {Result::LaunchTimeout, Ending::TimedOut, "was stopped by the display's watchdog"},
};

const char *cure_for_load(Result result) {
  switch (result) {
  case Result::NoBinaryForGpu: return "; rebuild it for this GPU";
  case Result::UnsupportedPtxVersion:
    return "; update the driver, or build with an older --cuda-feature=+ptxNN";
  case Result::JitCompilerNotFound: return "; install the driver's libnvidia-ptxjitcompiler";
  case Result::JitCompilationDisabled: return "; unset CUDA_DISABLE_PTX_JIT";
  default: return "";
  }
}

class CudaDevice final : public Device {
public:
  CudaDevice(const Cuda &api, cuda::Device device) : api_(api), device_(device) {}

  ~CudaDevice() override {
    llvm::consumeError(unload());
    if (context_)
      api_.cuDevicePrimaryCtxRelease_v2(device_);
  }

  llvm::Error open() {
    GRIDTEST_TRY(GRIDTEST_CUDA(cuDevicePrimaryCtxRetain, &context_, device_));
    GRIDTEST_TRY(GRIDTEST_CUDA(cuCtxSetCurrent, context_));
    for (int axis = 0; axis < 3; ++axis) {
      auto along = [&](DeviceAttribute x) { return DeviceAttribute{static_cast<int>(x) + axis}; };
      GRIDTEST_TRY(api_.query(max_threads_[axis], along(DeviceAttribute::MaxBlockX), device_));
      GRIDTEST_TRY(api_.query(max_blocks_[axis], along(DeviceAttribute::MaxGridX), device_));
    }
    GRIDTEST_TRY(api_.query(max_block_, DeviceAttribute::MaxThreadsPerBlock, device_));
    GRIDTEST_TRY(api_.query(plain_shared_, DeviceAttribute::MaxSharedPerBlock, device_));
    return api_.query(max_shared_, DeviceAttribute::MaxSharedPerBlockOptIn, device_);
  }

  llvm::Error load(const Image &image, uint32_t max_registers) override {
    std::vector<char> log(8192);
    // Numbers travel in place of the pointers.
    cuda::JitOption options[] = {cuda::JitOption::ErrorLog, cuda::JitOption::ErrorLogSize,
                                 cuda::JitOption::MaxRegisters};
    void *values[] = {log.data(), reinterpret_cast<void *>(log.size() - 1),
                      reinterpret_cast<void *>(uintptr_t{max_registers})};
    bool capped = max_registers != 0 && image.format() == ImageFormat::Ptx;
    Result result =
        api_.cuModuleLoadDataEx(&module_, image.bytes().data(), capped ? 3 : 2, options, values);
    if (result == Result::Success)
      return llvm::Error::success();
    module_ = nullptr;
    llvm::StringRef said = llvm::StringRef(log.data()).trim();
    return fail("the driver cannot load " + image.path() + " (" + api_.describe(result) + ")" +
                (said.empty() ? "" : ": ") + said + cure_for_load(result));
  }

  llvm::Error unload() override {
    functions_.clear();
    for (cuda::DevicePointer block : std::exchange(blocks_, {}))
      GRIDTEST_TRY(GRIDTEST_CUDA(cuMemFree_v2, block));
    for (void *block : std::exchange(host_blocks_, {}))
      GRIDTEST_TRY(GRIDTEST_CUDA(cuMemFreeHost, block));
    return module_ ? GRIDTEST_CUDA(cuModuleUnload, std::exchange(module_, nullptr))
                   : llvm::Error::success();
  }

  llvm::Expected<uint64_t> global_address(const std::string &name) override {
    cuda::DevicePointer address = 0;
    size_t size = 0;
    GRIDTEST_TRY(api_.check(api_.cuModuleGetGlobal_v2(&address, &size, module_, name.c_str()),
                            "looking up " + name));
    return address;
  }

  std::optional<uint64_t> clock_frequency() override { return 1'000'000'000; } // %globaltimer

  llvm::Expected<uint64_t> allocate(uint64_t size) override {
    cuda::DevicePointer address = 0;
    GRIDTEST_TRY(api_.check(api_.cuMemAlloc_v2(&address, size),
                            "allocating " + llvm::Twine(size) + " bytes on the device"));
    return blocks_.emplace_back(address);
  }

  llvm::Expected<SharedBlock> allocate_shared(uint64_t size) override {
    void *host = nullptr;
    GRIDTEST_TRY(GRIDTEST_CUDA(cuMemHostAlloc, &host, size, cuda::k_host_alloc_device_map));
    host_blocks_.push_back(host);
    cuda::DevicePointer address = 0;
    GRIDTEST_TRY(GRIDTEST_CUDA(cuMemHostGetDevicePointer_v2, &address, host, 0));
    return SharedBlock{host, address};
  }

  llvm::Error write(uint64_t address, const void *bytes, uint64_t size) override {
    return GRIDTEST_CUDA(cuMemcpyHtoD_v2, address, bytes, size);
  }

  llvm::Error read(void *bytes, uint64_t address, uint64_t size) override {
    return GRIDTEST_CUDA(cuMemcpyDtoH_v2, bytes, address, size);
  }

  llvm::Error zero(uint64_t address, uint64_t size) override {
    return GRIDTEST_CUDA(cuMemsetD8_v2, address, 0, size);
  }

  llvm::Expected<std::string> prepare(const Launch &launch) override {
    GRIDTEST_TRY(select(launch.kernel));
    if (std::string why = refusal(launch); !why.empty())
      return why;
    if (uint64_t{launch.shared_bytes} + function_->shared_bytes > plain_shared_)
      GRIDTEST_TRY(GRIDTEST_CUDA(cuFuncSetAttribute, function_->handle,
                                 FunctionAttribute::MaxDynamicSharedBytes, launch.shared_bytes));
    // The driver sizes the stack for calls that it can see, but counts recursion as nothing.
    if (launch.stack_bytes != stack_bytes_) {
      Result result = api_.cuCtxSetLimit(cuda::Limit::StackSize, launch.stack_bytes);
      if (result == Result::OutOfMemory || result == Result::InvalidValue)
        return "the device has no room for stacks of " + std::to_string(launch.stack_bytes) +
               " bytes; lower --stack-size";
      GRIDTEST_TRY(api_.check(result, "cuCtxSetLimit"));
      stack_bytes_ = launch.stack_bytes;
    }
    return "";
  }

  std::string resource_usage() const override {
    // A simulator knows neither, and says 0.
    bool known = function_->registers > 0;
    return (known ? std::to_string(function_->registers) : "unknown") + " registers, " +
           (known ? std::to_string(function_->local_bytes) : "unknown") + " bytes of stack, " +
           std::to_string(function_->shared_bytes) + " bytes of shared memory, at most " +
           std::to_string(function_->max_threads) + " threads a block";
  }

  Outcome run(const Launch &launch) override {
    // The driver takes as many parameters as the kernel declares, each at its own size.
    std::vector<uint64_t> values = launch.arguments;
    values.resize(values.size() + 8);
    std::vector<void *> parameters;
    parameters.reserve(values.size());
    for (uint64_t &value : values)
      parameters.push_back(&value);
    const auto &[blocks, threads] = launch.grid;
    Result result = api_.cuLaunchKernel(function_->handle, blocks[0], blocks[1], blocks[2],
                                        threads[0], threads[1], threads[2], launch.shared_bytes,
                                        nullptr, parameters.data(), nullptr);
    if (result == Result::LaunchOutOfResources || result == Result::OutOfMemory)
      return {.ending = Ending::Refused,
              .detail = "the device lacks the resources for this launch (" + api_.describe(result) +
                        "); use fewer threads or a smaller stack"};
    if (result == Result::Success)
      result = api_.cuCtxSynchronize();
    if (result == Result::Success)
      return {};
    for (const KernelError &error : k_kernel_errors)
      if (error.result == result)
        return {.ending = error.ending,
                .detail = error.phrase + (" (" + api_.describe(result) + ")")};
    return {.ending = Ending::Broken,
            .detail = "the launch failed (" + api_.describe(result) + ")"};
  }

private:
  struct Function {
    cuda::Function handle = nullptr;
    int max_threads = 0, shared_bytes = 0, local_bytes = 0, registers = 0;
  };

  /// With lazy loading this is where a kernel is loaded, so it is done only for those that run.
  llvm::Error select(const std::string &name) {
    if (!functions_.contains(name)) {
      Function function;
      GRIDTEST_TRY(api_.check(api_.cuModuleGetFunction(&function.handle, module_, name.c_str()),
                              "looking up " + name));
      for (auto [value, attribute] :
           {std::pair{&function.max_threads, FunctionAttribute::MaxThreadsPerBlock},
            {&function.shared_bytes, FunctionAttribute::SharedBytes},
            {&function.local_bytes, FunctionAttribute::LocalBytes},
            {&function.registers, FunctionAttribute::Registers}})
        GRIDTEST_TRY(GRIDTEST_CUDA(cuFuncGetAttribute, value, attribute, function.handle));
      functions_[name] = function;
    }
    function_ = &functions_[name];
    return llvm::Error::success();
  }

  std::string refusal(const Launch &launch) const {
    for (const std::string &why : {check_extent("threads", launch.grid.threads, max_threads_),
                                   check_extent("blocks", launch.grid.blocks, max_blocks_)})
      if (!why.empty())
        return why;
    uint64_t threads = launch.grid.threads_per_block();
    if (std::cmp_greater(threads, function_->max_threads))
      return "a block of " + std::to_string(threads) + " threads is over this kernel's limit of " +
             std::to_string(function_->max_threads) + "; use fewer threads" +
             (threads > max_block_ ? "" : " or a lower --max-registers");
    uint64_t shared = uint64_t{launch.shared_bytes} + function_->shared_bytes;
    if (shared > std::max(max_shared_, plain_shared_))
      return std::to_string(shared) + " bytes of shared memory are over this device's limit of " +
             std::to_string(std::max(max_shared_, plain_shared_));
    return {};
  }

  const Cuda &api_;
  cuda::Device device_;
  cuda::Context context_ = nullptr;
  cuda::Module module_ = nullptr;
  Extent max_threads_{}, max_blocks_{};
  uint64_t max_block_ = 0, plain_shared_ = 0, max_shared_ = 0, stack_bytes_ = 0;
  llvm::StringMap<Function> functions_;
  const Function *function_ = nullptr;
  std::vector<cuda::DevicePointer> blocks_;
  std::vector<void *> host_blocks_;
};

class CudaDriver final : public Driver {
public:
  llvm::Error initialise(const Library &library) {
#define GRIDTEST_CUDA_BIND(name, ...) GRIDTEST_TRY(library.bind(api_.name, #name));
    // The toolkit's stub must be told apart before anything else is asked of it.
    GRIDTEST_CUDA_BIND(cuInit)
    Result result = api_.cuInit(0);
    if (result == Result::StubLibrary)
      return llvm::make_error<NoDriver>(library.name() + " is the CUDA toolkit's stub");
    if (result == Result::NoDevice)
      return llvm::make_error<NoDriver>("the CUDA driver finds no GPU");
    GRIDTEST_CUDA_FUNCTIONS(GRIDTEST_CUDA_BIND)
#undef GRIDTEST_CUDA_BIND
    GRIDTEST_TRY(api_.check(result, "cuInit"));

    int version = 0, count = 0;
    GRIDTEST_TRY(GRIDTEST_CUDA(cuDriverGetVersion, &version));
    GRIDTEST_TRY(GRIDTEST_CUDA(cuDeviceGetCount, &count));
    for (int index = 0; index < count; ++index) {
      cuda::Device device = 0;
      char name[256] = {}, bus[64] = {};
      unsigned major = 0, minor = 0;
      GRIDTEST_TRY(GRIDTEST_CUDA(cuDeviceGet, &device, index));
      GRIDTEST_TRY(GRIDTEST_CUDA(cuDeviceGetName, name, sizeof name - 1, device));
      GRIDTEST_TRY(GRIDTEST_CUDA(cuDeviceGetPCIBusId, bus, sizeof bus - 1, device));
      GRIDTEST_TRY(api_.query(major, DeviceAttribute::CapabilityMajor, device));
      GRIDTEST_TRY(api_.query(minor, DeviceAttribute::CapabilityMinor, device));
      handles_.push_back({device, major * 10 + minor});
      devices_.push_back({.name = name,
                          .processor = "sm_" + std::to_string(major * 10 + minor),
                          .id = std::string("nvidia-") + bus,
                          .driver = "CUDA " + llvm::itostr(version / 1000) + "." +
                                    llvm::itostr(version % 1000 / 10),
                          .library = library.path(),
                          .index = static_cast<uint32_t>(index),
                          .simulated = library.simulator() != nullptr});
    }
    return llvm::Error::success();
  }

  llvm::ArrayRef<DeviceInfo> devices() const override { return devices_; }

  /// PTX runs on any later GPU. A cubin, or PTX for a family ("f"), needs the same major
  /// capability; PTX for one architecture ("a") needs that one.
  bool fits(uint32_t device, const Image &image) const override {
    llvm::StringRef suffix = llvm::StringRef(image.processor()).substr(3);
    unsigned wanted = 0, present = handles_[device].capability;
    if (suffix.consumeInteger(10, wanted) || wanted > present)
      return false;
    if (suffix == "a")
      return wanted == present;
    return (image.format() == ImageFormat::Ptx && suffix != "f") || wanted / 10 == present / 10;
  }

  llvm::Expected<std::unique_ptr<Device>> open(uint32_t index) override {
    auto device = std::make_unique<CudaDevice>(api_, handles_[index].device);
    GRIDTEST_TRY(device->open());
    return device;
  }

private:
  struct Handle {
    cuda::Device device;
    unsigned capability;
  };
  Cuda api_;
  std::vector<Handle> handles_;
  std::vector<DeviceInfo> devices_;
};

#undef GRIDTEST_CUDA

} // namespace

llvm::Expected<std::unique_ptr<Driver>> open_cuda(const Library &library) {
  auto driver = std::make_unique<CudaDriver>();
  GRIDTEST_TRY(driver->initialise(library));
  return driver;
}

} // namespace gridtest::loader
