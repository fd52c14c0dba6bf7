// The HSA back end's first half: the runtime, its agents, and which of them can run an image.
#include "loader/backends/hsa.h"
#include "loader/support/error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <sys/resource.h>
#include <unistd.h>

namespace gridtest::loader {
namespace {

constexpr llvm::StringRef k_isa_prefix = "amdgcn-amd-amdhsa--";

/// The runtime aborts the process on a page fault unless a handler returns success.
hsa_status_t on_system_event(const hsa_amd_event_t *event, void *data) {
  if (event->event_type != HSA_AMD_GPU_MEMORY_FAULT_EVENT)
    return HSA_STATUS_ERROR;
  auto &alarm = *static_cast<HsaAlarm *>(data);
  alarm.fault_address = event->memory_fault.virtual_address;
  alarm.raise(static_cast<hsa_status_t>(HSA_STATUS_ERROR_MEMORY_FAULT));
  return HSA_STATUS_SUCCESS;
}

/// At a trap, which is an everyday thing here, the runtime would write gpucore.PID.
void forbid_core_files(const Library &library) {
  if (rlimit limit{}; getrlimit(RLIMIT_CORE, &limit) == 0) {
    limit.rlim_cur = 0;
    setrlimit(RLIMIT_CORE, &limit);
  }
  // Later runtimes then also keep quiet about it.
  if (!library.simulator())
    setenv("HSA_DISABLE_COREDUMP_ON_EXCEPTION", "1", 0);
}

class HsaDriver final : public Driver {
public:
  ~HsaDriver() override {
    if (initialised_)
      hsa_.hsa_shut_down();
  }

  llvm::Error initialise(const Library &library) {
#define GRIDTEST_HSA_BIND(name) GRIDTEST_TRY(library.bind(hsa_.name, #name));
    GRIDTEST_HSA_FUNCTIONS(GRIDTEST_HSA_BIND)
#undef GRIDTEST_HSA_BIND
    forbid_core_files(library);
    hsa_status_t status = hsa_.hsa_init();
    if (status != HSA_STATUS_SUCCESS && !library.simulator() && !llvm::sys::fs::exists("/dev/kfd"))
      return llvm::make_error<NoDriver>("the HSA runtime finds no /dev/kfd");
    if (status == HSA_STATUS_ERROR_OUT_OF_RESOURCES && access("/dev/kfd", R_OK | W_OK) != 0)
      return fail(toString(hsa_.check(status, "hsa_init")) +
                  "; this user cannot open /dev/kfd, which usually takes the group 'render'");
    GRIDTEST_TRY(hsa_.check(status, "hsa_init"));
    initialised_ = true;
    alarm_.hsa = &hsa_;
    GRIDTEST_TRY(GRIDTEST_HSA(hsa_amd_register_system_event_handler, on_system_event, &alarm_));

    uint16_t major = 0, minor = 0;
    GRIDTEST_TRY(GRIDTEST_HSA(hsa_system_get_info, HSA_SYSTEM_INFO_VERSION_MAJOR, &major));
    GRIDTEST_TRY(GRIDTEST_HSA(hsa_system_get_info, HSA_SYSTEM_INFO_VERSION_MINOR, &minor));
    std::vector<hsa_agent_t> agents;
    GRIDTEST_TRY(GRIDTEST_HSA(hsa_iterate_agents, Hsa::collect<hsa_agent_t>, &agents));
    for (hsa_agent_t agent : agents) {
      hsa_device_type_t type{};
      uint32_t features = 0;
      GRIDTEST_TRY(hsa_.query(agent, HSA_AGENT_INFO_DEVICE, &type));
      GRIDTEST_TRY(hsa_.query(agent, HSA_AGENT_INFO_FEATURE, &features));
      if (type == HSA_DEVICE_TYPE_CPU)
        cpus_.push_back(agent);
      if (type != HSA_DEVICE_TYPE_GPU || !(features & HSA_AGENT_FEATURE_KERNEL_DISPATCH))
        continue;
      GRIDTEST_TRY(add_gpu(agent));
      devices_.back().driver = "HSA " + llvm::utostr(major) + "." + llvm::utostr(minor);
      devices_.back().library = library.path();
      devices_.back().simulated = library.simulator() != nullptr;
    }
    return llvm::Error::success();
  }

  llvm::ArrayRef<DeviceInfo> devices() const override { return devices_; }

  /// The processor must be the same, and so must each feature that the image sets. A runtime that
  /// knows the generic processors lists them as further ISAs.
  bool fits(uint32_t device, const Image &image) const override {
    return llvm::any_of(gpus_[device].isas, [&](llvm::StringRef isa) {
      return isa.split(':').first == image.processor() &&
             llvm::all_of(llvm::split(image.features(), ':'),
                          [&](llvm::StringRef feature) { return isa.contains(feature); });
    });
  }

  llvm::Expected<std::unique_ptr<Device>> open(uint32_t device) override {
    return open_hsa_device(hsa_, alarm_, gpus_[device].agent, cpus_);
  }

  std::optional<Outcome> stray_access() const override { return alarm_.page_fault(); }

private:
  struct Gpu {
    hsa_agent_t agent;
    std::vector<std::string> isas; ///< "gfx942:sramecc+:xnack-". The agent's name omits features.
  };

  llvm::Error add_gpu(hsa_agent_t agent) {
    Gpu &gpu = gpus_.emplace_back(Gpu{.agent = agent});
    std::vector<hsa_isa_t> isas;
    GRIDTEST_TRY(GRIDTEST_HSA(hsa_agent_iterate_isas, agent, Hsa::collect<hsa_isa_t>, &isas));
    for (hsa_isa_t isa : isas) {
      uint32_t length = 0;
      GRIDTEST_TRY(GRIDTEST_HSA(hsa_isa_get_info_alt, isa, HSA_ISA_INFO_NAME_LENGTH, &length));
      std::vector<char> name(size_t{length} + 1);
      GRIDTEST_TRY(GRIDTEST_HSA(hsa_isa_get_info_alt, isa, HSA_ISA_INFO_NAME, name.data()));
      if (llvm::StringRef text = name.data(); text.consume_front(k_isa_prefix))
        gpu.isas.push_back(text.str());
    }
    char processor[65] = {}, product[65] = {};
    uint32_t domain = 0, bus = 0;
    GRIDTEST_TRY(hsa_.query(agent, HSA_AGENT_INFO_NAME, processor));
    GRIDTEST_TRY(hsa_.query(agent, HSA_AMD_AGENT_INFO_PRODUCT_NAME, product));
    GRIDTEST_TRY(hsa_.query(agent, HSA_AMD_AGENT_INFO_DOMAIN, &domain));
    GRIDTEST_TRY(hsa_.query(agent, HSA_AMD_AGENT_INFO_BDFID, &bus));
    devices_.push_back(
        {.name = *product ? product : "AMD GPU",
         .processor = processor,
         .features =
             gpu.isas.empty()
                 ? ""
                 : llvm::StringRef(gpu.isas[0]).drop_until([](char c) { return c == ':'; }).str(),
         .id = "amd-" + llvm::utohexstr(domain, true, 4) + ":" + llvm::utohexstr(bus, true, 4),
         .index = static_cast<uint32_t>(devices_.size())});
    return llvm::Error::success();
  }

  Hsa hsa_;
  HsaAlarm alarm_;
  bool initialised_ = false;
  std::vector<hsa_agent_t> cpus_;
  std::vector<Gpu> gpus_;
  std::vector<DeviceInfo> devices_;
};

} // namespace

std::string Hsa::describe(hsa_status_t status) const {
  const char *text = nullptr;
  std::string number = "HSA error 0x" + llvm::utohexstr(status);
  if (hsa_status_string(status, &text) != HSA_STATUS_SUCCESS || !text)
    return number;
  return number + ", " + llvm::StringRef(text).split(':').first.str();
}

llvm::Error Hsa::check(hsa_status_t status, const llvm::Twine &call) const {
  return status == HSA_STATUS_SUCCESS ? llvm::Error::success()
                                      : fail(call + " failed (" + describe(status) + ")");
}

void HsaAlarm::raise(hsa_status_t why) {
  hsa_status_t none = HSA_STATUS_SUCCESS;
  status.compare_exchange_strong(none, why);
  // Only to end the wait early: the waiter goes by `status`.
  for (const uint64_t handle : signals)
    if (handle != 0)
      hsa->hsa_signal_store_screlease({handle}, -1);
}

std::optional<Outcome> HsaAlarm::page_fault() const {
  if (static_cast<int>(status.load()) != HSA_STATUS_ERROR_MEMORY_FAULT)
    return std::nullopt;
  return Outcome{.ending = Ending::Faulted,
                 .detail = "faulted on address 0x" + llvm::utohexstr(fault_address, true)};
}

llvm::Expected<std::unique_ptr<Driver>> open_hsa(const Library &library) {
  auto driver = std::make_unique<HsaDriver>();
  GRIDTEST_TRY(driver->initialise(library));
  return driver;
}

} // namespace gridtest::loader
