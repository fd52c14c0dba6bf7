// Turns sources, images, host programs and folders into jobs.
#include "runner/run/run.h"

#include "loader/host_programs/elf_file.h"
#include "loader/support/files.h"
#include "runner/host_tests/host_job.h"
#include "runner/run/image_job.h"
#include "runner/run/jobs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <set>
#include <unistd.h>

namespace gridtest::runner {
namespace {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;
using llvm::StringRef;
using loader::fail;
using loader::is_source;

constexpr char k_run_help[] =
    "Usage: gridtest run [flags] PATH... [--gtest_FLAG...] [-- program arguments]\n\n"
    "Builds each source for each architecture, runs those images and the ones that are named, and\n"
    "sums up. A folder stands for the sources and images in it. A CUDA or HIP program with\n"
    "GoogleTest's tests runs too, if it is named.\n\n";

struct Wishes {
  Words compiler_flags;
  Words linked;
  Words arguments; ///< For each image, GoogleTest's flags among them.
  loader::TestFlags test_flags;
};

/// A file that cannot be read might be an image, unless its name says otherwise.
bool is_to_run(const std::string &file) {
  if (fs::exists(file) && !fs::is_regular_file(file))
    return false;
  return is_source(file) || loader::looks_like_image(file) ||
         (access(file.c_str(), R_OK) != 0 && !path::has_extension(file));
}

llvm::Error add_folder(const std::string &folder, bool recursive, std::set<std::string> &files) {
  std::error_code code;
  for (fs::recursive_directory_iterator entry(folder, code, false), end; entry != end && !code;
       entry.increment(code)) {
    const StringRef name = path::filename(entry->path());
    const bool hidden =
        name.starts_with(".") || name == "CMakeFiles" || name == WorkFolder::k_own_name;
    if (hidden || !recursive)
      entry.no_push();
    else if (fs::is_symlink_file(entry->path()) && fs::is_directory(entry->path()))
      loader::print_note(entry->path() + " is a link, so it is not searched; name it to run it");
    if (!hidden && is_to_run(entry->path()))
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

llvm::Expected<std::vector<Job>> make_jobs(const Settings &settings, const Wishes &wishes,
                                           const WorkFolder &folder) {
  std::set<std::string> files;
  GRIDTEST_TRY(find_files(settings).moveInto(files));
  std::erase_if(files, [&](StringRef file) {
    return llvm::any_of(wishes.linked, [&](StringRef with) { return fs::equivalent(with, file); });
  });
  // A folder may hold programs that do anything at all, so only one that is named is ever run.
  llvm::StringSet<> programs;
  for (const std::string &named : settings.paths)
    if (loader::is_host_elf(named))
      programs.insert(path::remove_leading_dotslash(named));
  Words architectures;
  if (llvm::any_of(files, is_source))
    GRIDTEST_TRY(settings.chosen_architectures().moveInto(architectures));
  else if (!files.empty() && !wishes.linked.empty())
    return fail("--with is for sources, and only images were named; leave it out");
  else if (!files.empty() && programs.empty() && !settings.architectures.empty())
    return fail("--arch is for sources, and only images were named; leave it out");

  const auto run = [&](const ImageFile &image, const Selection &selection,
                       loader::WorkerProcess &worker) {
    loader::Options options = settings.loader;
    options.image = image.path;
    options.arguments = wishes.arguments;
    return run_image_job(options, wishes.test_flags, selection, worker);
  };
  std::vector<Job> jobs;
  for (const std::string &file : files) {
    if (programs.contains(file)) {
      GRIDTEST_TRY(add_host_jobs(file, settings, wishes.arguments, wishes.test_flags, jobs));
      continue;
    }
    if (!is_source(file)) {
      // What is wrong with a bad image becomes its job's result.
      const std::optional<loader::Image> image =
          llvm::expectedToOptional(loader::Image::open(file));
      jobs.push_back({file,
                      image ? image->processor() : "unknown",
                      {file, image ? llvm::xxh3_64bits(image->bytes()) : 0},
                      nullptr,
                      run});
      continue;
    }
    Words sources = {file};
    llvm::append_range(sources, wishes.linked);
    for (const std::string &architecture : architectures)
      jobs.push_back({file,
                      architecture,
                      {},
                      [&folder, &wishes, architecture, sources] {
                        return build_image(folder, architecture, sources, wishes.compiler_flags);
                      },
                      run});
  }
  return jobs;
}

/// GoogleTest's flags may also come from the environment or a flag file.
llvm::Error read_test_flags(Wishes &wishes, Settings &settings) {
  loader::TestFlags &flags = wishes.test_flags;
  llvm::Error errors = loader::read_test_flags(wishes.arguments, flags);
  Words inputs = settings.paths;
  llvm::append_range(inputs, settings.other_inputs);
  GRIDTEST_TRY(joinErrors(std::move(errors), loader::remove_old_reports(flags, inputs)));
  if (flags.list_tests)
    return fail("--gtest_list_tests is for one image and its loader");
  // Each image would replace the file of the one before. Bazel names one in the environment.
  if (flags.output && !flags.output->is_folder()) {
    if (flags.output->format != loader::ReportFormat::Xml)
      return fail("one JSON file cannot hold many images' results; name a folder, or use --junit");
    if (settings.junit.empty())
      settings.junit = flags.output->path;
    flags.output.reset();
  }
  return llvm::Error::success();
}

} // namespace

llvm::Expected<int> run_run(llvm::ArrayRef<std::string> words) {
  using loader::Form;
  Wishes wishes;
  Settings settings;
  std::vector<loader::Flag> own = compiler_flags(wishes.compiler_flags);
  own.insert(own.end(),
             {{"--with", Form::Value, "FILE", "A source or archive to link into every image",
               [&](const loader::Given &given) {
                 settings.other_inputs.emplace_back(given.value);
                 return loader::add_text(wishes.linked)(given);
               }},
              loader::any_test_flag(wishes.arguments),
              {"--gtest_help", Form::Switch, "", "", loader::set_switch(settings.loader.help)},
              {"--gtest_output", Form::Prefix, "", "", [](const loader::Given &given) {
                 return fail(given.words[0] +
                             " is for one image and its loader; 'gridtest run' has --junit");
               }}});
  const llvm::ArrayRef<std::string> ours =
      words.take_until([](StringRef word) { return word == "--"; });
  std::optional<std::string> help;
  GRIDTEST_TRY(parse_settings(ours, std::move(own), settings).moveInto(help));
  if (help)
    return loader::say(k_run_help + *help);
  llvm::append_range(wishes.arguments, words.drop_front(std::min(ours.size() + 1, words.size())));
  GRIDTEST_TRY(read_test_flags(wishes, settings));

  wishes.compiler_flags = settings.for_checkers(wishes.compiler_flags);
  if (!settings.loader.coverage.folder.empty())
    wishes.compiler_flags.emplace_back("--coverage");
  const loader::TestFlags &flags = wishes.test_flags;
  Words asked = {flags.filter, std::to_string(flags.also_run_disabled_tests)};
  llvm::append_range(
      asked, llvm::concat<std::string>(wishes.arguments, wishes.compiler_flags, wishes.linked));
  return run_jobs(settings,
                  {llvm::join(asked, "\n"), flags.filter != "*",
                   [&](const WorkFolder &folder) { return make_jobs(settings, wishes, folder); },
                   std::exchange(wishes.test_flags.benchmark_output, "")});
}

} // namespace gridtest::runner
