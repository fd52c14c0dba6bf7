// Runs clang with the config file for an architecture.
//
// The flags themselves are in the config files. What one clang command cannot do is done here: each
// source needs the flags of its language and its own precompiled header, so it is compiled first.
#include "runner/cc/cc.h"

#include "loader/devices.h"
#include "loader/support/files.h"
#include "loader/support/io.h"
#include "loader/support/paths.h"
#include "loader/support/subprocess.h"
#include "runner/cc/archives.h"
#include "runner/cc/instrumentation.h"
#include "runner/cc/precompiled.h"
#include "runner/cc/toolkits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/TargetParser.h"

#include <list>

namespace gridtest::runner {
namespace {

using llvm::StringRef;
using loader::fail;

constexpr char k_usage[] = R"(usage: gridtest cc --arch ARCH [clang arguments]

Compiles and links C, C++, CUDA and HIP sources into an image for one GPU architecture.

  --arch ARCH   sm_75, sm_90, gfx942, gfx1100 and so on, or native for the GPU that is present
  --coverage    count lines, functions and branches, for a loader's --coverage FOLDER
  -fsanitize=undefined
                or its parts: make undefined behaviour fail like a check
  --print-command
                print clang's path and its flags for C and C++, one a line, for a build system
  --print-repairs
                say on stderr which of clang's faults are repaired in this code, and where
  --launch CLANG ARGUMENTS
                in place of all else: run such a command, with a precompiled header

Clang 22 is $GRIDTEST_CLANG, or else is looked for beside this program, on the PATH and in the
usual places. Precompiled headers are kept in $GRIDTEST_CACHE_DIR, or else in ~/.cache/gridtest.

All other arguments go to clang. C++ is C++20 unless -std= says otherwise. A .cu or .hip file is
compiled as CUDA for NVIDIA and as HIP for AMD. Unless -nogpuinc is given, it gets the vendor's
headers and device libraries from the first of these places:

  NVIDIA        --cuda-path=, $CUDA_PATH, /usr/local/cuda, $CONDA_PREFIX
  AMD           --rocm-path=, $ROCM_PATH, /opt/rocm, $CONDA_PREFIX, /usr
)";

struct PtxVersion {
  const char *architecture;
  int version;
};

constexpr PtxVersion k_ptx_versions[] = {
#include "toolchain/ptx_versions.def"
};

struct TargetFlags {
  StringRef kind;
  StringRef flags;
};

constexpr TargetFlags k_target_flags[] = {
#include "toolchain/target_flags.def"
};

llvm::Error resolve_architecture(std::string &architecture) {
  if (architecture == "native") {
    const Words present = loader::native_architectures();
    if (present.empty())
      return fail("--arch native found no GPU; name an architecture, such as sm_75 or gfx942");
    if (present.size() > 1)
      loader::print_note("there are several kinds of GPU; building for " + present.front());
    architecture = present.front();
  }
  if (architecture.empty())
    return fail("no architecture; give --arch, such as sm_75, gfx942 or native");
  StringRef name = architecture;
  unsigned generation = 0;
  if (name.consume_front("sm_") && !name.consumeInteger(10, generation))
    return generation >= 70 ? llvm::Error::success()
                            : fail(architecture + " is too old; the oldest supported is sm_70");
  if (name.starts_with("gfx") &&
      llvm::AMDGPU::parseArchAMDGCN(name.split(':').first) != llvm::AMDGPU::GK_NONE)
    return llvm::Error::success();
  return fail("'" + loader::printable(architecture) +
              "' is not a GPU architecture; use a name such as sm_75, gfx942 or native");
}

/// Clang, and what comes before the user's arguments, which can so override it.
Words leading_flags(const CompileRequest &request, Language language,
                    const std::optional<Toolkit> &toolkit = {}) {
  const std::string &name = request.architecture;
  StringRef kind = request.is_nvidia() ? "nvidia" : "amd";
  if (toolkit)
    kind = request.is_nvidia() ? "cuda-toolkit" : "rocm";
  else if (language == Language::Offload)
    kind = request.is_nvidia() ? "cuda" : "hip";
  const Toolkit folders = toolkit.value_or(Toolkit());
  const std::pair<StringRef, std::string> values[] = {
      {"{lib}", loader::library_dir()},    {"{arch}", name},
      {"{libcxx}", clang().cxx_headers()}, {"{resources}", clang().resources},
      {"{toolkit}", folders.root},         {"{headers}", folders.headers},
      {"{libraries}", folders.libraries}};
  Words flags{clang().program};
  const auto row = [](StringRef name) {
    return std::ranges::find(k_target_flags, name, &TargetFlags::kind)->flags;
  };
  const std::string patterns = (row(kind) + " " + row("clang")).str();
  for (StringRef pattern : llvm::split(patterns, ' ')) {
    std::string &flag = flags.emplace_back(pattern);
    for (const auto &[key, value] : values)
      if (const size_t at = pattern.find(key); at != StringRef::npos)
        flag.replace(at, key.size(), value);
  }
  for (const PtxVersion &needed : k_ptx_versions)
    if (name == needed.architecture)
      flags.push_back("--cuda-feature=+ptx" + std::to_string(needed.version));
  if (language == Language::Cxx || language == Language::Offload)
    flags.emplace_back("-std=gnu++20");
  return flags;
}

bool applies_to(StringRef option, Language language) {
  if (option.starts_with("-std="))
    return option.contains("++") == (language != Language::C);
  return !is_toolkit_option(option);
}

void append(Words &command, const CompileRequest &request, const Argument &argument) {
  const char *const names[] = {"none", "c", "c++", request.is_nvidia() ? "cuda" : "hip"};
  if (argument.is_source() || !argument.is_option())
    command.insert(command.end(), {"-x", names[static_cast<int>(argument.language)]});
  llvm::append_range(command, argument.words);
}

llvm::Expected<int> run_on_console(const Words &command) {
  std::string problem;
  const auto program = llvm::sys::findProgramByName(command[0]);
  const int status =
      llvm::sys::ExecuteAndWait(program ? *program : command[0],
                                llvm::to_vector_of<StringRef>(command), {}, {}, 0, 0, &problem);
  if (status < 0)
    return fail("clang did not finish: " + problem);
  return status;
}

/// For one source: to `object` if that is given, and else as the arguments say.
Words compile_command(const CompileRequest &request, const Argument &source, StringRef object,
                      const std::optional<Toolkit> &toolkit) {
  Words command = leading_flags(request, source.language, toolkit);
  // ROCm's headers need the width as a macro, which clang no longer defines.
  if (toolkit && llvm::any_of(request.arguments,
                              [](const Argument &it) { return it.name() == "-mwavefrontsize64"; }))
    command.emplace_back("-D__AMDGCN_WAVEFRONT_SIZE=64");
  for (const Argument &argument : request.arguments)
    if (!argument.is_source() && argument.is_option() &&
        applies_to(argument.name(), source.language))
      append(command, request, argument);
  // The driver does not pass -MF on to a HIP compilation.
  if (source.language == Language::Offload && !request.is_nvidia())
    if (const auto option = llvm::find(command, "-MF"); option != command.end())
      command.insert(command.erase(option), {"-Xclang", "-dependency-file", "-Xclang"});
  append(command, request, source);
  if (!object.empty())
    command.insert(command.end(), {"-Qunused-arguments", "-c", "-o", object.str()});
  return command;
}

/// A source that was written for Gridtest's own words may use what ROCm refuses, such as a
/// `float4` as an aggregate. It must not stop building when ROCm is installed.
llvm::Expected<int> compile(const CompileRequest &request, const Argument &source, StringRef object,
                            RunClang run) {
  std::optional<Toolkit> toolkit;
  if (source.language == Language::Offload)
    GRIDTEST_TRY(toolkit_for(request, source).moveInto(toolkit));
  const Words preferred = compile_command(request, source, object, toolkit);
  if (!toolkit || request.is_nvidia() || source.name() == "-")
    return run_precompiled(preferred, run, toolkit ? toolkit->headers : "",
                           toolkit && request.will_be_repeated);

  loader::Finished trial;
  const auto run_trial = [&](const Words &command) -> llvm::Expected<int> {
    GRIDTEST_TRY(loader::run_captured(command).moveInto(trial));
    return trial.wait_status ? llvm::Expected<int>(0) : fail("clang was interrupted");
  };
  GRIDTEST_TRY(run_precompiled(preferred, run_trial).takeError());
  if (trial.wait_status == 0)
    return trial.output.empty() ? 0 : run_precompiled(preferred, run);
  const Words plain = compile_command(request, source, object, std::nullopt);
  GRIDTEST_TRY(run_precompiled(plain, run_trial).takeError());
  if (trial.wait_status != 0)
    return run_precompiled(preferred, run);
  loader::print_note(source.words[0] + " does not compile with the ROCm in " + toolkit->root +
                     ", so it is built without, as with -nogpuinc");
  return trial.output.empty() ? 0 : run_precompiled(plain, run);
}

/// At -O0 clang 22's AMD back end loses scalar registers that it has spilled around a loop, and
/// gives optimised code, such as our libraries, frames of many KiB.
bool needs_better_back_end(const CompileRequest &request) {
  StringRef level;
  for (const Argument &argument : request.arguments)
    if (argument.name().starts_with("-O"))
      level = argument.name();
  return request.links && !request.is_nvidia() && level == "-O0";
}

llvm::Expected<int> build(const CompileRequest &request, RunClang run) {
  const auto is_source = std::mem_fn(&Argument::is_source);
  const auto is_output = [](const Argument &it) { return it.name().starts_with("-o"); };
  if (!request.links && llvm::count_if(request.arguments, is_source) > 1 &&
      llvm::any_of(request.arguments, is_output))
    return fail("-o cannot name the outputs of several sources; leave it out, or link them");

  Words command = leading_flags(request, Language::Cxx);
  if (needs_better_back_end(request))
    command.emplace_back("-Wl,--lto-CGO1");
  // These name their files after the image, or want to see one command.
  const bool is_one_step = request.links && llvm::any_of(request.arguments, [](const Argument &it) {
                             return it.name().starts_with("-M") ||
                                    it.name().starts_with("-save-temps") || it.name() == "-###";
                           });
  std::list<llvm::FileRemover> temporaries;
  for (const Argument &argument : request.arguments) {
    if (!is_source(argument) || (is_one_step && argument.language == Language::Cxx)) {
      if (applies_to(argument.name(), Language::Cxx))
        append(command, request, argument);
      continue;
    }
    std::string object;
    if (request.links) {
      object = loader::temporary_path() + ".o";
      temporaries.emplace_back(object);
      append(command, request, {{object}});
    }
    if (llvm::Expected<int> status = compile(request, argument, object, run);
        !status || *status != 0)
      return status;
  }
  if (!request.links && llvm::any_of(request.arguments, is_source))
    return 0;
  if (!temporaries.empty())
    command.emplace_back("-Qunused-arguments");
  return run(command);
}

llvm::Error protect_inputs(const CompileRequest &request) {
  Words inputs;
  for (const Argument &argument : request.arguments)
    inputs.push_back(argument.is_source() ? argument.words[0] : file_linked_by(request, argument));
  // Preprocessed text may well replace its like, under a source's name.
  if (llvm::none_of(request.arguments, [](const Argument &it) { return it.name() == "-E"; }))
    for (const std::string &output : request.outputs)
      GRIDTEST_TRY(loader::refuse_to_overwrite(output, inputs));
  return llvm::Error::success();
}

} // namespace

llvm::Expected<int> carry_out(CompileRequest request, RunClang run) {
  GRIDTEST_TRY(resolve_architecture(request.architecture));
  GRIDTEST_TRY(protect_inputs(request));
  GRIDTEST_TRY(require_clang());
  GRIDTEST_TRY(translate_instrumentation(request));
  link_test_archives_whole(request);
  return build(request, run);
}

llvm::Expected<int> run_cc(llvm::ArrayRef<std::string> words) {
  if (words.size() > 1 && words.front() == "--launch")
    return run_precompiled(words.drop_front().vec(), run_on_console);
  CompileRequest request;
  GRIDTEST_TRY(parse_compile_request(words).moveInto(request));
  if (request.wants_help)
    return loader::say(k_usage);
  if (request.wants_command) {
    GRIDTEST_TRY(resolve_architecture(request.architecture));
    GRIDTEST_TRY(require_clang());
    GRIDTEST_TRY(translate_instrumentation(request));
    Words command = leading_flags(request, Language::None);
    for (const Argument &argument : request.arguments)
      if (argument.is_option())
        llvm::append_range(command, argument.words);
    return loader::say(llvm::join(command, "\n") + "\n");
  }
  // It must reach the plugin in both the compiler and the linker.
  if (request.prints_repairs)
    setenv("GRIDTEST_PRINT_REPAIRS", "1", 1);
  return carry_out(std::move(request), run_on_console);
}

} // namespace gridtest::runner
