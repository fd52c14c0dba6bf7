#include "loader/host_programs/program_code.h"

#include "gridtest/shared_logic/nvidia_targets.h"
#include "loader/backends/driver.h"
#include "loader/devices.h"
#include "loader/host_programs/vendor_libraries.h"
#include "loader/support/files.h"
#include "loader/support/paths.h"
#include "loader/support/shell.h"
#include "loader/support/subprocess.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

#include <unistd.h>

namespace gridtest::loader {
namespace {

namespace fs = llvm::sys::fs;
using llvm::StringRef;

constexpr double k_listing_libraries_s = 60;
/// The oldest that is simulated, and so the one for older PTX and for a program with no code.
constexpr char k_default_nvidia[] = "sm_75";
constexpr char k_default_amd[] = "gfx942";

std::string path_of(const StandIn &stand_in) {
  return library_dir() + "/" + std::string(stand_in.file);
}

using shared_logic::capability_of;

bool ptx_fits(StringRef ptx, StringRef processor) {
  return shared_logic::nvidia_code_fits(ptx, true, capability_of(processor));
}

/// "gfx9-4-generic" is for gfx94* and gfx950, and "gfx11-generic" for gfx11*.
bool code_object_fits(StringRef target, StringRef processor) {
  target = target.split(':').first;
  if (target == processor || (target == "gfx9-4-generic" && processor == "gfx950"))
    return true;
  if (!target.consume_back("-generic"))
    return false;
  return processor.starts_with(llvm::join(llvm::split(target, '-'), ""));
}

bool is_simulated(const std::string &processor) {
  return !llvm::errorToBool(check_simulated(processor));
}

llvm::Error check_executable(const std::string &path) {
  if (!fs::exists(path))
    return fail(path + " does not exist");
  if (!fs::is_regular_file(path))
    return fail(path + " is not a file, so it is not a program");
  if (is_source(path))
    return fail(path + " is a source file, not a program; build it first");
  if (!is_host_elf(path) && access(path.c_str(), X_OK) != 0 && looks_like_image(path))
    return fail(path + " is an image for a GPU, not a program; use 'gridtest run'");
  if (access(path.c_str(), X_OK) != 0)
    return fail(path + " is not a program that you may run; see its permissions");
  return llvm::Error::success();
}

/// With this variable the dynamic linker prints "name => path (address)" for each, and exits.
llvm::Error add_libraries(const std::string &program, Words &paths) {
  constexpr char k_trace[] = "LD_TRACE_LOADED_OBJECTS";
  setenv(k_trace, "1", 1);
  const llvm::scope_exit restore([&] { unsetenv(k_trace); });
  Finished listed;
  GRIDTEST_TRY(run_captured({program}, k_listing_libraries_s).moveInto(listed));
  for (StringRef line : llvm::split(listed.output, '\n')) {
    line = line.contains(" => ") ? line.split(" => ").second : line.ltrim();
    if (const StringRef path = line.rsplit(" (0x").first; path.contains('/') && path != line)
      paths.emplace_back(path);
  }
  return llvm::Error::success();
}

} // namespace

llvm::Error check_simulated(const std::string &processor) {
  // Asking starts nothing, so this process may still fork.
  llvm::Expected<Library> library = Library::open(
      path_of(vendor_of(processor) == Vendor::Nvidia ? k_cuda_driver : k_hsa_runtime));
  if (!library)
    return fail(toString(library.takeError()));
  const char *why = library->simulator()->configure("try-processor", processor.c_str());
  return why ? fail(why) : llvm::Error::success();
}

llvm::Expected<ProgramCode> ProgramCode::of_program(const std::string &path) {
  GRIDTEST_TRY(check_executable(path));
  if (!is_host_elf(path))
    return ProgramCode();
  ElfFacts facts;
  GRIDTEST_TRY(read_elf_facts(path).moveInto(facts));
  if (!facts.is_program)
    return fail(path + " is a library or an object file, not a program");
  if (facts.dynamic_linker.empty())
    return fail(path + " is linked statically, so Gridtest cannot be loaded into it; link it "
                       "without -static");
  if (!StringRef(facts.dynamic_linker).contains("/ld-linux"))
    return fail(path + " is started by " + facts.dynamic_linker +
                ", and Gridtest can only be loaded by glibc's linker; build it for glibc");
  if (const auto mode = fs::getPermissions(path);
      mode && (*mode & (fs::set_uid_on_exe | fs::set_gid_on_exe)))
    return fail(path + " is set-user-ID or set-group-ID, so Gridtest cannot be loaded into it; "
                       "run a copy that is not");
  Words paths = {path};
  GRIDTEST_TRY(add_libraries(path, paths));
  return of_files(paths);
}

llvm::Expected<ProgramCode> ProgramCode::of_files(llvm::ArrayRef<std::string> paths) {
  ProgramCode code;
  for (const std::string &path : paths) {
    // What these hold is never run, and one of them can be a gigabyte.
    const LibraryName library(path);
    if (&path != paths.begin() && (library.stand_in() || !library.refusal().empty()))
      continue;
    GRIDTEST_TRY(read_elf_facts(path).moveInto(code.files_.emplace_back()));
  }
  return code;
}

Words ProgramCode::all(Words ElfFacts::*list) const {
  Words words;
  for (const ElfFacts &file : files_)
    llvm::append_range(words, file.*list);
  llvm::sort(words, [](StringRef a, StringRef b) { return a.compare_numeric(b) > 0; });
  words.erase(llvm::unique(words), words.end());
  return words;
}

Words ProgramCode::targets(Vendor vendor) const {
  if (vendor == Vendor::Amd)
    return all(&ElfFacts::code_objects);
  const Words ptx = all(&ElfFacts::ptx);
  return ptx.empty() ? all(&ElfFacts::cubins) : ptx;
}

std::optional<Vendor> ProgramCode::vendor() const {
  for (const Vendor vendor : {Vendor::Nvidia, Vendor::Amd})
    if (!targets(vendor).empty())
      return vendor;
  for (const std::string &needed : all(&ElfFacts::needed)) {
    const LibraryName library(needed);
    if (library.stem == "libcuda" || library.stem == "libcudart" || !library.refusal().empty())
      return Vendor::Nvidia;
    if (library.stem == k_hsa_runtime.stem || library.stem == "libamdhip64")
      return Vendor::Amd;
  }
  return std::nullopt;
}

bool ProgramCode::is_googletest() const {
  return llvm::any_of(files_, [](const ElfFacts &file) { return holds_googletest(file.path); });
}

uint64_t ProgramCode::static_tls_bytes() const {
  uint64_t bytes = 0;
  for (const ElfFacts &file : files_)
    bytes += file.is_program ? 0 : file.static_tls_bytes;
  return bytes;
}

bool ProgramCode::fits_gpu(const std::string &processor) const {
  const Vendor vendor = vendor_of(processor);
  if (targets(vendor).empty())
    return true;
  if (vendor == Vendor::Amd)
    return llvm::any_of(targets(vendor),
                        [&](auto &one) { return code_object_fits(one, processor); });
  const auto cubin_fits = [&](StringRef cubin) {
    return shared_logic::nvidia_code_fits(cubin, false, capability_of(processor));
  };
  return llvm::any_of(all(&ElfFacts::cubins), cubin_fits) ||
         llvm::any_of(all(&ElfFacts::ptx), [&](auto &one) { return ptx_fits(one, processor); });
}

llvm::Error ProgramCode::check_for_simulator() const {
  for (const ElfFacts &file : files_) {
    for (const std::string &needed : file.needed)
      if (const std::string why = LibraryName(needed).refusal(); !why.empty())
        return fail(file.path + " " + why);
    if (file.has_static_runtime)
      return fail(file.path +
                  " has the CUDA runtime linked statically, where the simulator's cannot take its "
                  "place; link it with '-cudart shared' (nvcc), '-lcudart' (clang) or "
                  "CMAKE_CUDA_RUNTIME_LIBRARY=Shared");
  }
  return check_imports();
}

/// The dynamic linker would find this out only when the function is called.
llvm::Error ProgramCode::check_imports() const {
  llvm::StringSet<> exported;
  bool is_linked = false;
  for (const ElfFacts &file : files_)
    exported.insert_range(file.cuda_exports.keys());
  for (const std::string &needed : all(&ElfFacts::needed)) {
    const StandIn *stand_in = LibraryName(needed).stand_in();
    if (stand_in == nullptr || stand_in->stem == k_hsa_runtime.stem)
      continue;
    ElfFacts ours;
    GRIDTEST_TRY(read_elf_facts(path_of(*stand_in)).moveInto(ours));
    exported.insert_range(ours.cuda_exports.keys());
    is_linked = true;
  }
  for (const ElfFacts &file : files_) {
    Words missing = file.cuda_imports;
    std::erase_if(missing, [&](StringRef name) { return exported.contains(name); });
    if (is_linked && !missing.empty())
      return fail(file.path + " needs " + llvm::join(missing, ", ") +
                  ", which the simulator's CUDA libraries lack; leave those calls out of its "
                  "tests, or run it on a GPU");
  }
  return llvm::Error::success();
}

llvm::Expected<std::string> ProgramCode::choose_processor(Vendor vendor,
                                                          const std::string &wanted) const {
  if (!wanted.empty())
    GRIDTEST_TRY(check_simulated(wanted));
  if (targets(vendor).empty())
    return !wanted.empty() ? wanted : vendor == Vendor::Nvidia ? k_default_nvidia : k_default_amd;
  return vendor == Vendor::Nvidia ? choose_for_ptx(wanted) : choose_for_code_objects(wanted);
}

llvm::Expected<std::string> ProgramCode::choose_for_ptx(const std::string &wanted) const {
  const Words ptx = all(&ElfFacts::ptx);
  const auto cure = [&](StringRef processor) {
    const std::string number = processor.drop_front(3).str();
    return "build it with '-arch=sm_" + number + "' (nvcc), '--cuda-gpu-arch=sm_" + number +
           " --cuda-include-ptx=all' (clang) or CMAKE_CUDA_ARCHITECTURES=" + number;
  };
  const std::string fallback = wanted.empty() ? k_default_nvidia : wanted;
  if (ptx.empty())
    return fail(name() + " has no PTX, only machine code for " +
                llvm::join(all(&ElfFacts::cubins), ", ") + ", which is not simulated; " +
                cure(fallback));
  if (const auto newest = llvm::find_if(ptx, is_simulated); wanted.empty() && newest != ptx.end())
    return *newest;
  if (llvm::any_of(ptx, [&](StringRef one) { return ptx_fits(one, fallback); }))
    return fallback;
  if (!wanted.empty())
    return fail(name() + " has PTX for " + llvm::join(ptx, ", ") + ", which " + wanted +
                " cannot run; leave out --arch, or " + cure(wanted));
  return fail(name() + " has PTX only for " + llvm::join(ptx, ", ") + ", and " +
              toString(check_simulated(ptx.back())));
}

llvm::Expected<std::string> ProgramCode::choose_for_code_objects(const std::string &wanted) const {
  // The program's own code decides, and else that of its first library with any.
  const Words &targets =
      llvm::find_if(files_, [](auto &file) { return !file.code_objects.empty(); })->code_objects;
  const auto is_usable = [](StringRef target) {
    return !target.contains(":xnack+") && !target.contains(":sramecc-");
  };
  Words candidates(std::begin(k_simulated_architectures), std::end(k_simulated_architectures));
  for (const StringRef target : targets)
    candidates.emplace_back(target.split(':').first);
  for (const std::string &processor : wanted.empty() ? candidates : Words{wanted})
    for (const StringRef target : targets)
      if (is_usable(target) && code_object_fits(target, processor) && is_simulated(processor))
        return processor;
  const std::string has = name() + " has code only for " + llvm::join(targets, ", ");
  if (!wanted.empty())
    return fail(has + "; leave out --arch, or build it with --offload-arch=" + wanted);
  return fail(has + ", and " +
              (is_usable(targets.front()) ? toString(check_simulated(targets.front()))
                                          : "xnack+ and sramecc- are not simulated") +
              "; add --offload-arch=" + k_default_amd + " to its build");
}

} // namespace gridtest::loader
