// The CUDA back end.
//
// All but inner launches goes through the null stream, so a memset or a copy that returns
// unfinished is still ordered before the next launch. While a kernel runs, the only calls are those
// that launch on the inner stream and wait for it, since any other may wait for the device.
#include "gridtest/protocol/cuda.h"

#include "gridtest/shared_logic/nvidia_targets.h"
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

/// The options of a compilation. Numbers travel in place of the pointers.
struct JitOptions {
  explicit JitOptions(uint32_t max_registers)
      : count(max_registers ? 3 : 2), values{log, reinterpret_cast<void *>(sizeof log - 1),
                                             reinterpret_cast<void *>(uintptr_t{max_registers})} {}
  JitOptions(const JitOptions &) = delete;

  char log[8192] = {};
  unsigned count;
  cuda::JitOption names[3] = {cuda::JitOption::ErrorLog, cuda::JitOption::ErrorLogSize,
                              cuda::JitOption::MaxRegisters};
  void *values[3];
};

class CudaDevice final : public Device {
public:
  CudaDevice(const Cuda &api, cuda::Device device, std::string processor)
      : api_(api), device_(device), processor_(std::move(processor)) {}

  ~CudaDevice() override {
    llvm::consumeError(unload());
    if (inner_stream_)
      api_.cuStreamDestroy_v2(inner_stream_);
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

  llvm::Expected<std::string> compile(const Image &image, const JitRequest &request) override {
    // What cannot be linked may still compile as a whole, and if not, that gives the better error.
    if (request.is_relocatable)
      if (std::string cubin = link(image, jit_input(image, request)); !cubin.empty())
        return cubin;
    GRIDTEST_TRY(load(image, request, ""));
    return "";
  }

  llvm::Error load(const Image &image, const JitRequest &request,
                   llvm::StringRef compiled) override {
    image_ = &image;
    request_ = request;
    request_.is_relocatable = !compiled.empty();
    if (module_)
      return llvm::Error::success();
    const JitInput input = compiled.empty() && image.format() == ImageFormat::Ptx
                               ? jit_input(image, request_)
                               : JitInput();
    JitOptions options(input.max_registers);
    Result result =
        api_.cuModuleLoadDataEx(&module_, (compiled.empty() ? input.text(image) : compiled).data(),
                                options.count, options.names, options.values);
    if (result == Result::Success)
      return llvm::Error::success();
    module_ = nullptr;
    llvm::StringRef said = llvm::StringRef(options.log).trim();
    return fail("the driver cannot load " + image.path() + " (" + api_.describe(result) + ")" +
                (said.empty() ? "" : ": ") + said + cure_for_load(result));
  }

  llvm::Error unload() override {
    functions_.clear();
    figures_.reset();
    inner_stack_bytes_ = 0;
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

  /// Once a kernel has used the heap it cannot be changed, and then keeps the size that it has.
  void set_driver_heap_size(uint64_t bytes) override {
    api_.cuCtxSetLimit(cuda::Limit::HeapSize, bytes);
  }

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
    Function *function = nullptr;
    GRIDTEST_TRY(find(launch.kernel).moveInto(function));
    if (launch.shared_bytes != 0)
      GRIDTEST_TRY(allow_all_shared_memory(*function));
    // The driver sizes the stack for calls that it can see, but counts recursion as nothing. To
    // enlarge it for an inner launch, it would wait for the outer one.
    if (const uint64_t wanted = std::max(launch.stack_bytes, inner_stack_bytes_);
        wanted != stack_bytes_) {
      Result result = api_.cuCtxSetLimit(cuda::Limit::StackSize, wanted);
      if (result == Result::OutOfMemory || result == Result::InvalidValue)
        return "the device has no room for stacks of " + std::to_string(wanted) +
               " bytes; lower --stack-size";
      GRIDTEST_TRY(api_.check(result, "cuCtxSetLimit"));
      stack_bytes_ = wanted;
    }
    return refusal(*function, launch);
  }

  llvm::Error prepare_inner(llvm::ArrayRef<std::string> kernels) override {
    for (const std::string &kernel : kernels) {
      Function *function = nullptr;
      GRIDTEST_TRY(find(kernel).moveInto(function));
      GRIDTEST_TRY(allow_all_shared_memory(*function));
      inner_stack_bytes_ =
          std::max<uint64_t>(inner_stack_bytes_, std::min(function->local_bytes, 512 << 10));
    }
    return inner_stream_
               ? llvm::Error::success()
               : GRIDTEST_CUDA(cuStreamCreate, &inner_stream_, cuda::k_stream_non_blocking);
  }

  llvm::Expected<std::string> resource_usage(const std::string &kernel) override {
    Function &function = functions_.find(kernel)->second;
    GRIDTEST_TRY(describe(function));
    CompiledFigures figures{static_cast<uint32_t>(function.registers),
                            static_cast<uint32_t>(function.local_bytes)};
    // A simulator does not compile, and says 0.
    if (function.registers == 0 && !figures_)
      GRIDTEST_TRY(ask_ptxas(*image_, jit_input(*image_, request_), processor_).moveInto(figures_));
    if (function.registers == 0)
      figures = figures_->lookup(kernel);
    const bool known = figures.registers > 0;
    return (known ? std::to_string(figures.registers) : "unknown") + " registers, " +
           (known ? std::to_string(figures.stack_bytes) : "unknown") + " bytes of stack, " +
           std::to_string(function.shared_bytes) + " bytes of shared memory, at most " +
           std::to_string(function.max_threads) + " threads a block" +
           (known && function.registers == 0 ? " (by ptxas)" : "");
  }

  Outcome submit(Queue queue, const Launch &launch) override {
    Function &function = functions_.find(launch.kernel)->second;
    if (queue == Queue::Inner) {
      if (std::string why = refusal(function, launch); !why.empty())
        return {.ending = Ending::Refused, .detail = why};
      if (Result result = api_.cuCtxSetCurrent(context_); result != Result::Success)
        return outcome_of(result);
    }
    // The driver takes as many parameters as the kernel declares, each at its own size, whatever
    // was given.
    std::vector<std::string> values = launch.arguments;
    std::vector<void *> parameters(k_max_parameter_bytes / 4, const_cast<char *>(k_zeros));
    for (auto [value, parameter] : llvm::zip(values, parameters)) {
      value.resize(k_max_parameter_bytes);
      parameter = value.data();
    }
    const auto &[blocks, threads] = launch.grid;
    Result result = api_.cuLaunchKernel(function.handle, blocks[0], blocks[1], blocks[2],
                                        threads[0], threads[1], threads[2], launch.shared_bytes,
                                        stream_of(queue), parameters.data(), nullptr);
    if (result != Result::InvalidValue && result != Result::LaunchOutOfResources &&
        result != Result::OutOfMemory)
      return outcome_of(result);
    // Only now is it worth asking for the kernel's limits.
    std::string why = llvm::errorToBool(describe(function)) ? "" : refusal(function, launch);
    if (why.empty())
      why = result == Result::InvalidValue
                ? "the driver refuses this grid for this kernel (" + api_.describe(result) + ")"
                : "the device lacks the resources for this launch (" + api_.describe(result) +
                      "); use fewer threads or a smaller stack";
    return {.ending = Ending::Refused, .detail = why};
  }

  Outcome wait(Queue queue) override {
    const Result result = api_.cuStreamSynchronize(stream_of(queue));
    std::fflush(stdout); // The driver's own printf has written there.
    return outcome_of(result);
  }

private:
  static constexpr size_t k_max_parameter_bytes = 4096;
  static constexpr char k_zeros[k_max_parameter_bytes] = {};

  struct Function {
    cuda::Function handle = nullptr;
    int max_threads = 0; ///< 0 until it has been described.
    int shared_bytes = 0, local_bytes = 0, registers = 0;
    bool has_all_shared_memory = false;
  };

  /// Empty if that fails.
  std::string link(const Image &image, const JitInput &input) {
    JitOptions options(input.max_registers);
    cuda::LinkState state = nullptr;
    if (api_.cuLinkCreate_v2(options.count, options.names, options.values, &state) !=
        Result::Success)
      return "";
    const llvm::StringRef text = input.text(image);
    void *cubin = nullptr;
    size_t size = 0;
    std::string bytes;
    if (api_.cuLinkAddData_v2(state, cuda::JitInput::Ptx, const_cast<char *>(text.begin()),
                              text.size() + 1, image.path().c_str(), 0, nullptr,
                              nullptr) == Result::Success &&
        api_.cuLinkComplete(state, &cubin, &size) == Result::Success)
      bytes.assign(static_cast<const char *>(cubin), size);
    api_.cuLinkDestroy(state);
    return bytes;
  }

  /// With lazy loading this is where a kernel is loaded, so it is done only for those that run.
  llvm::Expected<Function *> find(const std::string &name) {
    if (!functions_.contains(name)) {
      cuda::Function handle = nullptr;
      GRIDTEST_TRY(api_.check(api_.cuModuleGetFunction(&handle, module_, name.c_str()),
                              "looking up " + name));
      functions_[name] = {handle};
    }
    return &functions_[name];
  }

  llvm::Error describe(Function &function) {
    if (function.max_threads != 0)
      return llvm::Error::success();
    for (auto [value, attribute] :
         {std::pair{&function.shared_bytes, FunctionAttribute::SharedBytes},
          {&function.local_bytes, FunctionAttribute::LocalBytes},
          {&function.registers, FunctionAttribute::Registers},
          {&function.max_threads, FunctionAttribute::MaxThreadsPerBlock}})
      GRIDTEST_TRY(GRIDTEST_CUDA(cuFuncGetAttribute, value, attribute, function.handle));
    return llvm::Error::success();
  }

  llvm::Error allow_all_shared_memory(Function &function) {
    GRIDTEST_TRY(describe(function));
    if (std::exchange(function.has_all_shared_memory, true) || max_shared_ <= plain_shared_)
      return llvm::Error::success();
    return GRIDTEST_CUDA(cuFuncSetAttribute, function.handle,
                         FunctionAttribute::MaxDynamicSharedBytes,
                         max_shared_ - function.shared_bytes);
  }

  std::string refusal(const Function &function, const Launch &launch) const {
    for (const std::string &why : {check_extent("threads", launch.grid.threads, max_threads_),
                                   check_extent("blocks", launch.grid.blocks, max_blocks_)})
      if (!why.empty())
        return why;
    const uint64_t threads = launch.grid.threads_per_block();
    const uint64_t most = function.max_threads ? function.max_threads : max_block_;
    if (threads > most) {
      const Kernel *kernel = image_->find_kernel(launch.kernel);
      const bool is_bound = threads > max_block_ || (kernel && kernel->max_threads == most);
      return "a block of " + std::to_string(threads) + " threads is over this kernel's limit of " +
             std::to_string(most) + "; use fewer threads" +
             (is_bound ? "" : " or a lower --max-registers");
    }
    uint64_t shared = uint64_t{launch.shared_bytes} + function.shared_bytes;
    if (shared > std::max(max_shared_, plain_shared_))
      return std::to_string(shared) + " bytes of shared memory are over this device's limit of " +
             std::to_string(std::max(max_shared_, plain_shared_));
    return {};
  }

  cuda::Stream stream_of(Queue queue) const {
    return queue == Queue::Inner ? inner_stream_ : nullptr;
  }

  Outcome outcome_of(Result result) const {
    if (result == Result::Success)
      return {};
    for (const KernelError &error : k_kernel_errors)
      if (error.result == result)
        return {.ending = error.ending,
                .detail = error.phrase + (" (" + api_.describe(result) + ")")};
    return {.ending = Ending::Broken,
            .detail = "the launch failed (" + api_.describe(result) + ")"};
  }

  const Cuda &api_;
  cuda::Device device_;
  std::string processor_;
  cuda::Context context_ = nullptr;
  cuda::Stream inner_stream_ = nullptr;
  Extent max_threads_{}, max_blocks_{};
  uint64_t max_block_ = 0, plain_shared_ = 0, max_shared_ = 0;
  uint64_t stack_bytes_ = 0, inner_stack_bytes_ = 0;

  const Image *image_ = nullptr;
  JitRequest request_;
  cuda::Module module_ = nullptr;
  llvm::StringMap<Function> functions_;
  std::optional<llvm::StringMap<CompiledFigures>> figures_;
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

  bool fits(uint32_t device, const Image &image) const override {
    return shared_logic::nvidia_code_fits(image.processor(), image.format() == ImageFormat::Ptx,
                                          handles_[device].capability);
  }

  llvm::Expected<std::unique_ptr<Device>> open(uint32_t index) override {
    auto device =
        std::make_unique<CudaDevice>(api_, handles_[index].device, devices_[index].processor);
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
