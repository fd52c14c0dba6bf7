// A folder that is named must hold a whole toolkit. Of the usual places, the first whole one is
// used.
//
// As with the vendors' compilers, the CUDA toolkit serves every source, and ROCm those that include
// its headers. The others are spared their parsing and their many names.
#include "runner/cc/toolkits.h"

#include "loader/support/files.h"
#include "loader/support/paths.h"
#include "loader/support/subprocess.h"
#include "runner/cc/cc.h"
#include "runner/cc/prerequisites.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

#include <glob.h>

namespace gridtest::runner {
namespace {

using llvm::StringRef;
using llvm::sys::fs::exists;
using loader::fail;

/// A flag, and the variable that stands in for it.
struct Setting {
  const char *flag;
  const char *variable;
};

constexpr Setting k_cuda_path = {"--cuda-path=", "CUDA_PATH"};
constexpr Setting k_rocm_path = {"--rocm-path=", "ROCM_PATH"};
constexpr Setting k_rocm_libraries = {"--rocm-device-lib-path=", "HIP_DEVICE_LIB_PATH"};

struct Named {
  std::string folder;
  std::string by;
};

std::optional<Named> named(const CompileRequest &request, Setting setting) {
  for (const Argument &argument : llvm::reverse(request.arguments))
    if (StringRef folder = argument.name(); folder.consume_front(setting.flag))
      return Named{folder.str(), StringRef(setting.flag).drop_back().str()};
  if (const StringRef folder = getenv(setting.variable); !folder.empty())
    return Named{folder.str(), std::string("$") + setting.variable};
  return std::nullopt;
}

bool declines(StringRef option) { return option == "-nogpuinc" || option == "-nocudainc"; }

/// The first folder below `root` that matches one of the patterns and holds `file`; or nothing.
std::string folder_with(StringRef root, std::initializer_list<const char *> patterns,
                        const std::string &file) {
  for (const char *pattern : patterns) {
    glob_t found;
    std::string path;
    if (glob((llvm::Regex::escape(root) + pattern + "/" + file).c_str(), 0, nullptr, &found) == 0)
      path = StringRef(found.gl_pathv[0]).drop_back(file.size() + 1);
    globfree(&found);
    if (!path.empty())
      return path;
  }
  return {};
}

/// What is at a place, and the first thing that it lacks.
struct Survey {
  Toolkit toolkit;
  std::string lacks;
};

Survey survey_cuda(const std::string &root) {
  const std::string headers =
      folder_with(root, {"/include", "/targets/*-linux/include"}, "cuda_runtime.h");
  if (headers.empty())
    return {{}, "include/cuda_runtime.h"};
  // Clang's own header includes the first two, and its driver looks for the rest.
  for (const std::string &part :
       {headers + "/crt/host_runtime.h", headers + "/curand_mtgp32_kernel.h", root + "/bin",
        root + "/include", root + "/nvvm/libdevice/libdevice.10.bc"})
    if (!exists(part))
      return {{}, part.substr(root.size() + 1)};
  return {{root, headers, ""}, ""};
}

Survey survey_rocm(const std::string &root, const std::optional<Named> &libraries) {
  Toolkit rocm{root, root + "/include", ""};
  if (!exists(rocm.headers + "/hip/hip_runtime.h"))
    return {{}, "include/hip/hip_runtime.h"};
  // The host's C library is there too. rocm.cfg makes a folder that shows only ROCm's headers.
  if (llvm::sys::fs::equivalent(rocm.headers, "/usr/include"))
    rocm.headers = "/usr/include/rocm-only";
  rocm.libraries = libraries ? libraries->folder
                             : folder_with(root,
                                           {"/amdgcn/bitcode", "/lib/amdgcn/bitcode",
                                            "/lib/*-linux-gnu/amdgcn/bitcode",
                                            "/lib/llvm*/lib/clang/*/lib/amdgcn/bitcode",
                                            "/lib/llvm*/lib/clang/*/amdgcn/bitcode"},
                                           "ocml.bc");
  return {rocm, rocm.libraries.empty() ? "amdgcn/bitcode/ocml.bc" : ""};
}

/// Without a whole toolkit, gives one that has at least its headers, if there is one.
llvm::Expected<Survey> search(const CompileRequest &request) {
  if (llvm::any_of(request.arguments, [](const Argument &it) { return declines(it.name()); }))
    return Survey{};
  const bool is_cuda = request.is_nvidia();
  const std::optional<Named> libraries = is_cuda ? std::nullopt : named(request, k_rocm_libraries);
  if (libraries && !exists(libraries->folder + "/ocml.bc"))
    return fail(libraries->by + " names '" + loader::printable(libraries->folder) +
                "', which holds no device libraries: there is no ocml.bc");
  const auto survey = [&](const std::string &root) {
    return is_cuda ? survey_cuda(root) : survey_rocm(root, libraries);
  };

  if (const std::optional<Named> place = named(request, is_cuda ? k_cuda_path : k_rocm_path)) {
    const Survey found = place->folder.empty() ? Survey{{}, "folder"} : survey(place->folder);
    if (found.lacks.empty())
      return found;
    return fail(place->by + " names '" + loader::printable(place->folder) + "', which holds no " +
                (is_cuda ? "CUDA toolkit" : "ROCm") + ": there is no " + found.lacks +
                "; -nogpuinc builds without one");
  }

  Survey partial;
  const char *const conda = getenv("CONDA_PREFIX");
  for (const StringRef root : {StringRef(is_cuda ? "/usr/local/cuda" : "/opt/rocm"),
                               StringRef(conda), StringRef(is_cuda ? "" : "/usr")}) {
    if (root.empty())
      continue;
    const Survey found = survey(root.str());
    if (found.lacks.empty())
      return found;
    if (partial.toolkit.root.empty())
      partial = found;
  }
  return partial;
}

/// Preprocesses the user's own files alone, which is quick, and lists what they include. A header
/// that is not on the user's paths is listed as it is spelt.
llvm::Expected<Words> includes_of(const CompileRequest &request, const Argument &source) {
  const std::string rule = loader::temporary_path() + ".d";
  const llvm::FileRemover remover(rule);
  Words command = {clang().program, "--target=amdgcn-amd-amdhsa", "-mcpu=" + request.architecture};
  llvm::append_range(command, Words{"-nogpulib", "-nostdinc", "-std=gnu++20", "-D__HIP__",
                                    "-D__HIPCC__", "-D__HIP_DEVICE_COMPILE__",
                                    "-D__HIP_PLATFORM_AMD__", "-D__HIP_PLATFORM_HCC__"});
  static const llvm::Regex k_preprocessors("^-([IDUi]|std=.*\\+\\+)");
  for (const Argument &argument : request.arguments)
    if (k_preprocessors.match(argument.name()))
      llvm::append_range(command, argument.words);
  llvm::append_range(command,
                     Words{"-idirafter", loader::library_dir() + "/include/vendor_stand_ins", "-M",
                           "-MG", "-MF", rule, "-x", "c++", source.words[0]});
  // Its errors are for want of the other headers, or the compilation will give them again.
  GRIDTEST_TRY(loader::run_captured(command).takeError());
  const auto text = llvm::MemoryBuffer::getFile(rule);
  return text ? read_prerequisites((*text)->getBuffer()) : Words();
}

} // namespace

llvm::Expected<std::optional<Toolkit>> toolkit_for(const CompileRequest &request,
                                                   const Argument &source) {
  Survey found;
  GRIDTEST_TRY(search(request).moveInto(found));
  if (found.toolkit.root.empty())
    return std::nullopt;
  const std::optional<Toolkit> whole =
      found.lacks.empty() ? std::optional(found.toolkit) : std::nullopt;
  // Standard input can be read only once.
  if (request.is_nvidia() || source.name() == "-")
    return whole;

  Words files;
  GRIDTEST_TRY(includes_of(request, source).moveInto(files));
  static const llvm::Regex k_found("/(vendor_stand_ins/hip|hip/amd_detail)/");
  static const llvm::Regex k_spelt("^(hip|hipcub|hiprand|rocprim|rocrand|rocwmma|thrust)/");
  const auto lacking = llvm::find_if(
      files, [](const std::string &file) { return k_spelt.match(file) && !exists(file); });
  if (lacking != files.end() && !whole)
    return fail("<" + *lacking + "> needs ROCm, and that in " + found.toolkit.root +
                " has no device libraries; install rocm-device-libs, or give "
                "--rocm-device-lib-path=");
  const bool is_wanted = lacking != files.end() ||
                         llvm::any_of(files, [](StringRef file) { return k_found.match(file); });
  return is_wanted ? whole : std::nullopt;
}

std::string toolkit_fingerprint(const CompileRequest &request) {
  llvm::Expected<Survey> found = search(request);
  if (!found)
    return llvm::toString(found.takeError());
  return found->toolkit.headers + "\n" + found->toolkit.libraries;
}

bool is_toolkit_option(StringRef option) {
  return declines(option) || option.starts_with(k_cuda_path.flag) ||
         option.starts_with(k_rocm_path.flag) || option.starts_with(k_rocm_libraries.flag);
}

} // namespace gridtest::runner
