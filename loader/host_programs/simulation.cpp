#include "loader/host_programs/simulation.h"

#include "loader/devices.h"
#include "loader/support/paths.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <climits>
#include <unistd.h>

namespace gridtest::loader {
namespace {

using llvm::StringRef;
using protocol::FindingKind;

std::string link_of(StringRef process, StringRef name) {
  char target[PATH_MAX];
  const ssize_t size =
      readlink(("/proc/" + process + "/" + name).str().c_str(), target, sizeof target);
  return {target, static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

/// GoogleTest runs a death test's statement in a copy of the program, whose stderr it keeps in a
/// file of this name.
bool is_meant_to_die(pid_t id) {
  const std::string process = std::to_string(id);
  if (!StringRef(link_of(process, "fd/2")).contains("captured_stream"))
    return false;
  const auto status = llvm::MemoryBuffer::getFileAsStream("/proc/" + process + "/status");
  const StringRef parent =
      status ? (*status)->getBuffer().split("\nPPid:").second.split('\n').first.trim() : "";
  return link_of(process, "exe") == link_of(parent, "exe");
}

llvm::Expected<Texts> attach(const Simulation &simulation, llvm::ArrayRef<std::string> texts) {
  const Vendor vendor = texts.front() == "cuda" ? Vendor::Nvidia : Vendor::Amd;
  const std::string &wanted = simulation.processor;
  ProgramCode code;
  std::string processor;
  GRIDTEST_TRY(ProgramCode::of_files(texts.drop_front()).moveInto(code));
  GRIDTEST_TRY(code.check_for_simulator());
  GRIDTEST_TRY(
      code.choose_processor(vendor, vendor_of(wanted) == vendor ? wanted : "").moveInto(processor));
  // In the order of `Attached`.
  return Texts{processor,
               simulation.check,
               simulation.suppressions,
               simulation.counts_prefix,
               simulation.schedule_seed ? std::to_string(*simulation.schedule_seed) : "",
               simulation.is_checked ? "1" : "",
               simulation.is_timed ? "1" : ""};
}

std::optional<Finding> finding_in(const Texts &texts) {
  Finding finding;
  unsigned kind = 0;
  if (texts.size() != 4 || StringRef(texts[0]).getAsInteger(10, kind) ||
      StringRef(texts[1]).getAsInteger(10, finding.line))
    return std::nullopt;
  return Finding{static_cast<FindingKind>(kind), finding.line, texts[2], texts[3]};
}

} // namespace

llvm::Expected<std::string> library_to_inject(StringRef name) {
  const std::string path = library_dir() + "/" + name.str();
  if (!is_host_elf(path))
    return fail(path + " is missing or damaged; install Gridtest again");
  if (StringRef(path).contains(':'))
    return fail("the dynamic linker cannot be given " + path +
                ", which has a colon; move Gridtest to another folder");
  return path;
}

llvm::Error Simulation::prepare(const ProgramCode &code, HostCommand &command) {
  // In a simulator this variable would overrule the choice, and for both vendors.
  constexpr char k_processor_variable[] = "GRIDTEST_SIM_PROCESSOR";
  if (processor.empty())
    processor = StringRef(std::getenv(k_processor_variable));
  command.variables[k_processor_variable] = std::nullopt;
  GRIDTEST_TRY(code.check_for_simulator());
  const std::optional<Vendor> vendor = code.vendor();
  if (!processor.empty())
    GRIDTEST_TRY(check_simulated(processor));
  if (vendor && !processor.empty() && vendor_of(processor) != vendor &&
      code.targets(vendor_of(processor)).empty() && !code.targets(*vendor).empty())
    return fail(command.path + " has code for " + code.targets(*vendor).front() + ", and " +
                processor + " is another vendor's; leave out --arch");
  if (vendor)
    GRIDTEST_TRY(code.choose_processor(*vendor, vendor_of(processor) == vendor ? processor : "")
                     .takeError());

  std::string auditor, agent;
  GRIDTEST_TRY(library_to_inject("libgridtest-redirect.so").moveInto(auditor));
  GRIDTEST_TRY(library_to_inject(k_agent_library).moveInto(agent));
  if (!StringRef(std::getenv("LD_AUDIT")).contains(auditor))
    command.prepend("LD_AUDIT", auditor);
  // With an auditor, the linker sizes each thread's storage before it has seen the libraries.
  constexpr uint64_t k_spare_tls_bytes = 2048;
  command.prepend("GLIBC_TUNABLES",
                  "glibc.rtld.optional_static_tls=" +
                      std::to_string(code.static_tls_bytes() + k_spare_tls_bytes));
  command.variables[protocol::k_agent_variable] = agent;
  command.variables["GRIDTEST_SIM_HOST_PROGRAM"] = "1";
  // Or kernels that never run would be missing from the report.
  if (!counts_prefix.empty()) {
    command.variables["CUDA_MODULE_LOADING"] = "EAGER";
    command.variables["HIP_ENABLE_DEFERRED_LOADING"] = "0";
  }
  command.hides_gpus = true;
  return llvm::Error::success();
}

Texts Simulation::answer(const Message &message,
                         llvm::function_ref<void(const Finding &)> report) const {
  const auto refuse = [&](std::string why) {
    report({.kind = FindingKind::Unsupported, .text = std::move(why)});
  };
  if (message.kind == MessageKind::Attach && message.texts.size() > 1) {
    llvm::Expected<Texts> settings = attach(*this, message.texts);
    if (settings)
      return *settings;
    refuse(toString(settings.takeError()));
  } else if (message.kind == MessageKind::Refusal && !message.texts.empty()) {
    refuse(message.texts.front());
  } else if (message.kind == MessageKind::Exiting && !is_meant_to_die(message.sender)) {
    return {"1"};
  } else if (message.kind == MessageKind::Finding) {
    const std::optional<Finding> finding = finding_in(message.texts);
    const auto is_deadly = [&] {
      return finding->kind == FindingKind::Trap || finding->kind == FindingKind::Fault;
    };
    if (finding && !(is_deadly() && is_meant_to_die(message.sender)))
      report(*finding);
  }
  return {};
}

} // namespace gridtest::loader
