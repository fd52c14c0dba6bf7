// Runs clang with the config file for an architecture.
//
// The flags themselves are in the config files. What one clang command cannot do is done here: C,
// C++ and CUDA or HIP sources each need other flags, so all but the C++ ones are compiled first.
#include "runner/cc/cc.h"
#include "gridtest/protocol/test_records.h"
#include "loader/devices.h"
#include "loader/support/error.h"
#include "loader/support/paths.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/TargetParser.h"

#include <list>

namespace gridtest::runner {
namespace {

using llvm::StringRef;
using loader::fail;
using Words = std::vector<std::string>;

constexpr char k_usage[] = R"(usage: gridtest cc --arch ARCH [clang arguments]

Compiles and links C, C++, CUDA and HIP sources into an image for one GPU architecture.

  --arch ARCH   sm_75, sm_90, gfx942, gfx1100 and so on, or native for the GPU that is present
  --print-command
                print clang's path and its flags for C and C++, one a line, for a build system
  --print-repairs
                say on stderr which of clang's faults are repaired in this code, and where

All other arguments go to clang. C++ is C++20 unless -std= says otherwise. A .cu or .hip file is
compiled as CUDA for NVIDIA and as HIP for AMD. The CUDA toolkit's headers are used if it is in
--cuda-path=, $CUDA_PATH or /usr/local/cuda, unless -nogpuinc is given.
)";

struct PtxVersion {
  const char *architecture;
  int version;
};

constexpr PtxVersion k_ptx_versions[] = {
#include "toolchain/ptx_versions.def"
};

/// Clang's options whose value is the next word, which may look like a source file.
constexpr StringRef k_options_with_value[] = {
    "-o",       "-x",       "-I",         "-D",      "-U",       "-L",       "-l",
    "-MF",      "-MT",      "-MQ",        "-MJ",     "-Xclang",  "-Xlinker", "-mllvm",
    "-include", "-imacros", "-idirafter", "-iquote", "-isystem", "-u"};

constexpr StringRef k_options_without_link[] = {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"};

enum class Language { None, C, Cxx, Offload };

/// An option with its value, or a file.
struct Argument {
  Words words;
  Language language = Language::None;

  StringRef name() const { return words.front(); }
};

struct Request {
  std::string architecture;
  std::vector<Argument> arguments;
  bool links = true;
  bool wants_help = false;
  bool wants_command = false;
  bool prints_repairs = false;

  bool is_nvidia() const { return StringRef(architecture).starts_with("sm_"); }
};

Language language_of(StringRef file, StringRef chosen) {
  const StringRef extension = llvm::sys::path::extension(file).substr(1);
  return llvm::StringSwitch<Language>(chosen == "none" ? extension : chosen)
      .Case("c", Language::C)
      .Cases({"c++", "cc", "cpp", "cxx", "C"}, Language::Cxx)
      .Cases({"cu", "cuda", "hip"}, Language::Offload)
      .Default(Language::None);
}

llvm::Expected<Request> parse(llvm::ArrayRef<const char *> words) {
  Request request;
  std::string chosen_language = "none";
  while (!words.empty()) {
    StringRef word = words.consume_front();
    Argument argument{{word.str()}};
    if (word == "--arch" || llvm::is_contained(k_options_with_value, word)) {
      if (words.empty())
        return fail(word + " needs a value");
      argument.words.emplace_back(words.consume_front());
    }
    const auto value = [&] { return argument.words.size() > 1 ? argument.words[1] : word.str(); };
    request.wants_help |= word == "--help" || word == "-h";
    request.wants_command |= word == "--print-command";
    request.links &= !llvm::is_contained(k_options_without_link, word);
    if (word == "--arch" || word.consume_front("--arch=")) {
      if (!request.architecture.empty() && request.architecture != value())
        return fail("an image is for one architecture; give --arch once");
      request.architecture = value();
    } else if (word == "--print-repairs") {
      request.prints_repairs = true;
    } else if (word.consume_front("-x")) {
      chosen_language = value();
      if (chosen_language != "none" && language_of("", chosen_language) == Language::None)
        return fail("-x " + chosen_language + " is not supported; use c, c++, cuda or hip");
    } else {
      if (word == "-" || !word.starts_with("-"))
        argument.language = language_of(word, chosen_language);
      request.arguments.push_back(std::move(argument));
    }
  }
  return request;
}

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

/// The CUDA toolkit's folder, or nothing if there is none or its headers are not wanted.
std::string cuda_toolkit(const Request &request) {
  const char *variable = getenv("CUDA_PATH");
  std::string folder = variable ? variable : "/usr/local/cuda";
  for (const Argument &argument : request.arguments) {
    StringRef name = argument.name();
    if (name == "-nogpuinc" || name == "-nocudainc")
      return {};
    if (name.consume_front("--cuda-path="))
      folder = name;
  }
  return llvm::sys::fs::exists(folder + "/include/cuda_runtime.h") ? folder : "";
}

/// What comes before the user's arguments, which can so override it.
Words leading_flags(const Request &request, Language language) {
  const auto config = [](StringRef name) {
    return ("--config=" + loader::library_dir() + "/" + name + ".cfg").str();
  };
  const std::string &name = request.architecture;
  Words flags;
  if (language != Language::Offload)
    flags = request.is_nvidia() ? Words{config("nvptx64-nvidia-cuda"), "-march=" + name}
                                : Words{config("amdgcn-amd-amdhsa"), "-mcpu=" + name};
  else if (const std::string toolkit = cuda_toolkit(request);
           request.is_nvidia() && !toolkit.empty())
    flags = {config("cuda-toolkit"), "--cuda-path=" + toolkit, "-isystem" + toolkit + "/include",
             "-isystem" + toolkit + "/include/cccl", "--offload-arch=" + name};
  else
    flags = {config(request.is_nvidia() ? "cuda" : "hip"), "--offload-arch=" + name};
  // The driver gives this warning before it has read the config file.
  if (language == Language::Offload)
    flags.emplace_back("-Wno-unknown-cuda-version");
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
  if (option.starts_with("--cuda-path=") || option == "-nogpuinc" || option == "-nocudainc")
    return language == Language::Offload;
  return true;
}

/// The value of an option such as -L, whether joined to it or in the next word.
std::optional<StringRef> value_of(StringRef option, const Argument &argument) {
  if (!argument.name().starts_with(option))
    return std::nullopt;
  return argument.words.size() > 1 ? StringRef(argument.words[1])
                                   : argument.name().substr(option.size());
}

/// The archive that an argument names, by its path or with -l; or nothing.
std::string archive_named(const Request &request, const Argument &argument) {
  std::optional<StringRef> library = value_of("-l", argument);
  if (!library)
    return argument.name().ends_with(".a") ? argument.words[0] : "";
  const std::string file =
      library->consume_front(":") ? library->str() : "lib" + library->str() + ".a";
  for (const Argument &other : request.arguments)
    if (const auto folder = value_of("-L", other);
        folder && llvm::sys::fs::exists(*folder + "/" + file))
      return folder->str() + "/" + file;
  return {};
}

/// Nothing refers to a test, so a linker would leave one in an archive out without a word.
bool holds_tests(const std::string &file) {
  const auto archive = llvm::MemoryBuffer::getFile(file);
  return archive && (*archive)->getBuffer().contains(protocol::k_record_prefix);
}

void append(Words &command, const Request &request, const Argument &argument) {
  const char *const names[] = {"none", "c", "c++", request.is_nvidia() ? "cuda" : "hip"};
  const bool is_source = argument.language != Language::None;
  if (is_source)
    command.insert(command.end(), {"-x", names[static_cast<int>(argument.language)]});
  else if (!argument.name().starts_with("-"))
    command.insert(command.end(), {"-x", "none"});
  if (const std::string archive = archive_named(request, argument); holds_tests(archive))
    command.insert(command.end(),
                   {"-Wl,--whole-archive", "-Xlinker", archive, "-Wl,--no-whole-archive"});
  else
    llvm::append_range(command, argument.words);
}

llvm::Expected<int> run_clang(const Words &arguments) {
  if (!llvm::sys::fs::can_execute(GRIDTEST_CLANG))
    return fail(GRIDTEST_CLANG
                " is missing; building images needs clang-22, clang-tools-22 and lld-22");
  std::vector<StringRef> command{GRIDTEST_CLANG};
  llvm::append_range(command, arguments);
  std::string problem;
  const int status = llvm::sys::ExecuteAndWait(GRIDTEST_CLANG, command, {}, {}, 0, 0, &problem);
  if (status < 0)
    return fail("clang did not finish: " + problem);
  return status;
}

/// Compiles one source, to `object` if that is given, and else as the arguments say.
llvm::Expected<int> compile(const Request &request, const Argument &source, StringRef object) {
  Words command = leading_flags(request, source.language);
  for (const Argument &argument : request.arguments)
    if (argument.language == Language::None && argument.name().starts_with("-") &&
        applies_to(argument.name(), source.language))
      append(command, request, argument);
  // The driver does not pass -MF on to a HIP compilation.
  if (source.language == Language::Offload && !request.is_nvidia())
    if (const auto option = llvm::find(command, "-MF"); option != command.end())
      command.insert(command.erase(option), {"-Xclang", "-dependency-file", "-Xclang"});
  append(command, request, source);
  if (!object.empty())
    command.insert(command.end(), {"-Qunused-arguments", "-c", "-o", object.str()});
  return run_clang(command);
}

/// At -O0 clang 22's AMD back end loses scalar registers that it has spilled around a loop, and
/// gives optimised code, such as our libraries, frames of many KiB.
bool needs_better_back_end(const Request &request) {
  StringRef level;
  for (const Argument &argument : request.arguments)
    if (argument.name().starts_with("-O"))
      level = argument.name();
  return request.links && !request.is_nvidia() && level == "-O0";
}

llvm::Expected<int> build(const Request &request) {
  const auto is_source = [](const Argument &it) { return it.language != Language::None; };
  const auto is_output = [](const Argument &it) { return it.name().starts_with("-o"); };
  if (!request.links && llvm::count_if(request.arguments, is_source) > 1 &&
      llvm::any_of(request.arguments, is_output))
    return fail("-o cannot name the outputs of several sources; leave it out, or link them");

  Words command = leading_flags(request, Language::Cxx);
  if (needs_better_back_end(request))
    command.emplace_back("-Wl,--lto-CGO1");
  std::list<llvm::FileRemover> temporaries;
  for (const Argument &argument : request.arguments) {
    if (!is_source(argument) || (request.links && argument.language == Language::Cxx)) {
      if (applies_to(argument.name(), Language::Cxx))
        append(command, request, argument);
      continue;
    }
    llvm::SmallString<128> object;
    if (request.links) {
      if (const std::error_code error = llvm::sys::fs::createTemporaryFile("gridtest", "o", object))
        return fail("cannot make a temporary file: " + error.message());
      temporaries.emplace_back(object);
      append(command, request, {{std::string(object)}});
    }
    if (llvm::Expected<int> status = compile(request, argument, object); !status || *status != 0)
      return status;
  }
  if (!request.links && llvm::any_of(request.arguments, is_source))
    return 0;
  if (!temporaries.empty())
    command.emplace_back("-Qunused-arguments");
  return run_clang(command);
}

} // namespace

llvm::Expected<int> run_cc(llvm::ArrayRef<const char *> arguments) {
  llvm::Expected<Request> request = parse(arguments);
  if (!request)
    return request.takeError();
  if (request->wants_help) {
    llvm::outs() << k_usage;
    return 0;
  }
  GRIDTEST_TRY(resolve_architecture(request->architecture));
  // It must reach the plugin in both the compiler and the linker.
  if (request->prints_repairs)
    setenv("GRIDTEST_PRINT_REPAIRS", "1", 1);
  if (!request->wants_command)
    return build(*request);
  llvm::outs() << GRIDTEST_CLANG "\n";
  for (const std::string &flag : leading_flags(*request, Language::None))
    llvm::outs() << flag << "\n";
  return 0;
}

} // namespace gridtest::runner
