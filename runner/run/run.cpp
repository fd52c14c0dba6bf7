// Turns sources, images and folders into jobs.
#include "runner/run/run.h"

#include "loader/support/error.h"
#include "loader/support/io.h"
#include "loader/tests_run/test_flags.h"
#include "runner/run/image_job.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <fstream>
#include <set>
#include <unistd.h>

namespace gridtest::runner {
namespace {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;
using llvm::StringRef;
using loader::fail;

constexpr char k_run_help[] =
    "Usage: gridtest run [flags] PATH... [--gtest_FLAG...] [-- program arguments]\n\n"
    "Builds each source for each architecture, runs those images and the ones that are named, and\n"
    "sums up. A folder stands for the sources and images in it.\n\n"
    "  -I, -D, -O, -std=, -W, -f Passed to the compiler (-O2)\n"
    "  --with FILE               A source or archive to link into every image\n";

struct RunRequest {
  std::vector<std::string> compiler_flags;
  std::vector<std::string> linked;
  std::vector<std::string> program_arguments;
  bool filtered = false;

  llvm::Expected<size_t> take_flag(llvm::ArrayRef<const char *> words) {
    StringRef word = words.front();
    if (word == "--") {
      llvm::append_range(program_arguments, words.drop_front());
      return words.size();
    }
    if (word.starts_with("--gtest_output"))
      return fail(word + " is for one image and its loader; 'gridtest run' has --junit");
    if (word.starts_with("--gtest_")) {
      program_arguments.emplace_back(word);
      return 1;
    }
    for (StringRef flag : {"-O", "-std=", "-W", "-f"}) {
      if (word.starts_with(flag)) {
        compiler_flags.emplace_back(word);
        return 1;
      }
    }
    size_t taken = 0;
    for (StringRef flag : {"-I", "-D", "--with"}) {
      std::string value;
      GRIDTEST_TRY(take_value(flag, words, value).moveInto(taken));
      if (taken && flag == "--with")
        linked.push_back(value);
      else if (taken)
        compiler_flags.push_back(flag.str() + value);
      if (taken)
        break;
    }
    return taken;
  }
};

bool is_source(StringRef file) {
  return llvm::is_contained({".c", ".cc", ".cpp", ".cxx", ".cu", ".hip"}, path::extension(file));
}

/// Goes by the name or the first bytes, so that a damaged image is an error and is not passed over.
bool looks_like_image(const std::string &file) {
  if (llvm::is_contained({".image", ".ptx", ".cubin", ".hsaco"}, path::extension(file)))
    return true;
  std::string head(512, '\0');
  std::ifstream(file, std::ios::binary).read(head.data(), std::ssize(head));
  if (!head.starts_with("\177ELF"))
    return ("\n" + head).find("\n.version ") != std::string::npos;
  uint16_t type = llvm::support::endian::read16le(&head[16]);
  uint16_t machine = llvm::support::endian::read16le(&head[18]);
  return type != llvm::ELF::ET_REL &&
         (machine == llvm::ELF::EM_AMDGPU || machine == llvm::ELF::EM_CUDA);
}

llvm::Error add_folder(const std::string &folder, bool recursive, std::set<std::string> &files) {
  std::error_code code;
  for (fs::recursive_directory_iterator entry(folder, code, false), end; entry != end && !code;
       entry.increment(code)) {
    StringRef name = path::filename(entry->path());
    bool hidden = name.starts_with(".") || name == "CMakeFiles";
    if (hidden || !recursive)
      entry.no_push();
    if (!hidden && fs::is_regular_file(entry->path()) &&
        (is_source(name) || looks_like_image(entry->path())))
      files.insert(path::remove_leading_dotslash(entry->path()).str());
  }
  return code ? fail("cannot read the folder " + folder + ": " + code.message())
              : llvm::Error::success();
}

llvm::Expected<std::set<std::string>> find_files(const Settings &settings) {
  std::set<std::string> files;
  for (const std::string &named : settings.paths) {
    if (!fs::exists(named))
      return fail(named + " does not exist");
    std::set<std::string> found;
    if (fs::is_directory(named))
      GRIDTEST_TRY(add_folder(named, settings.recursive, found));
    else
      found.insert(path::remove_leading_dotslash(named).str());
    if (found.empty())
      return fail(named + " holds no source and no image" +
                  (settings.recursive ? "" : "; --recursive looks deeper"));
    files.merge(found);
  }
  return files;
}

Job make_job(const std::string &file, const std::string &architecture, loader::Options options,
             bool filtered, const std::string &image) {
  options.image = image;
  return {.file = file,
          .architecture = architecture,
          .run = [options, filtered](const Selection &selection, loader::WorkerProcess &worker) {
            return run_image_job(options, filtered, selection, worker);
          }};
}

llvm::Expected<std::vector<Job>> make_jobs(const Settings &settings, const RunRequest &request) {
  std::set<std::string> files;
  GRIDTEST_TRY(find_files(settings).moveInto(files));
  std::vector<std::string> architectures;
  if (llvm::any_of(files, is_source))
    GRIDTEST_TRY(settings.chosen_architectures().moveInto(architectures));
  else if (!settings.architectures.empty())
    return fail("--arch is for sources, and only images were named; leave it out");
  loader::Options options = settings.loader;
  options.arguments = request.program_arguments;
  // A filter may fit no test of one image. The run as a whole still needs one.
  options.allow_no_tests |= request.filtered;

  std::vector<Job> jobs;
  for (const std::string &file : files) {
    if (llvm::any_of(request.linked, [&](StringRef with) { return fs::equivalent(with, file); }))
      continue;
    if (!is_source(file)) {
      // What is wrong with a bad image becomes its job's verdict.
      std::optional<loader::Image> image = llvm::expectedToOptional(loader::Image::open(file));
      jobs.push_back(
          make_job(file, image ? image->processor() : "unknown", options, request.filtered, file));
      continue;
    }
    for (const std::string &architecture : architectures) {
      std::vector<std::string> arguments = {"-O2", file};
      llvm::append_range(arguments, request.compiler_flags);
      llvm::append_range(arguments, request.linked);
      std::string hash =
          llvm::utohexstr(llvm::xxh3_64bits(llvm::join(arguments, "\n")) >> 32, true, 8);
      std::string image =
          (settings.work_dir + "/" + architecture + "/" + path::stem(file) + "-" + hash).str();
      arguments.insert(arguments.end(), {"--arch", architecture});
      jobs.push_back(make_job(file, architecture, options, request.filtered, image));
      jobs.back().prepare = [=] { return build_image(arguments, image); };
    }
  }
  return jobs;
}

} // namespace

llvm::Expected<int> run_run(llvm::ArrayRef<const char *> arguments) {
  RunRequest request;
  Settings settings;
  GRIDTEST_TRY(parse_settings(arguments, [&](llvm::ArrayRef<const char *> words) {
                 return request.take_flag(words);
               }).moveInto(settings));
  if (settings.loader.help)
    return loader::say(k_run_help + settings_help());
  // They may also come from the environment or a flag file.
  loader::TestFlags flags;
  GRIDTEST_TRY(loader::read_test_flags(request.program_arguments, "").moveInto(flags));
  if (flags.list_tests)
    return fail("--gtest_list_tests is for one image and its loader");
  request.filtered = flags.filter != "*";

  std::vector<std::string> asked = {flags.filter, std::to_string(flags.also_run_disabled_tests)};
  llvm::append_range(asked, request.program_arguments);
  llvm::append_range(asked, request.compiler_flags);
  llvm::append_range(asked, request.linked);
  return run_jobs(settings, llvm::join(asked, "\n"), [&] { return make_jobs(settings, request); });
}

} // namespace gridtest::runner
