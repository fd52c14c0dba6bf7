// gridtest cases run: finds cases, deals them into the runner's jobs, and judges the answers.
//
// A job is a few cases of one folder on one architecture. They share a loaded image, since loading
// takes longer than most cases do.
#include "kernels/cases/cases.h"
#include "kernels/cases/subject.h"
#include "loader/devices.h"
#include "loader/support/files.h"
#include "loader/support/io.h"
#include "loader/support/paths.h"
#include "loader/support/shell.h"
#include "runner/run/jobs.h"
#include "runner/run/pool.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <set>

namespace gridtest::cases {
namespace {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;
using namespace runner;
using llvm::StringRef;
using loader::fail;
using loader::say;

constexpr size_t k_cases_per_job = 64;

constexpr char k_run_folders_help[] =
    "Usage: gridtest cases run [flags] PATH...\n\n"
    "A path is a case's folder, a folder of such folders, or a description. --threads and "
    "--blocks\n"
    "replace each case's own grid. --timeout is for each launch or command (60).\n\n";

struct CaseRequest {
  std::string subject = "device";
  std::vector<std::string> kernels, compiler_flags, filters, tags;

  std::vector<loader::Flag> flags() {
    using namespace loader;
    std::vector<Flag> all = {
        {"--sut", Form::Value, "SUBJECT",
         "device, reference, or a command that takes DESC.json and a folder\nfor OFM_NAME.npy, and "
         "exits with 3 to refuse (device)",
         set_text(subject)},
        {"--kernels", Form::Value, "FILE",
         "A source, archive or image with your own kernels; repeatable", add_text(kernels)},
        {"--filter", Form::Value, "GLOB", "Only cases with such a name; repeatable",
         add_text(filters)},
        {"--tag", Form::Value, "TAG", "Only cases that have it; repeatable", add_text(tags)}};
    llvm::append_range(all, runner::compiler_flags(compiler_flags));
    return all;
  }
};

/// The descriptions' paths, by the folder that holds the case and then by the case's name.
using Catalogue = std::map<std::string, std::map<std::string, std::string>>;

llvm::Error find_descriptions(const std::string &folder, unsigned depth,
                              std::set<std::string> &found) {
  const std::string description = folder + "/" + k_description_file;
  // One that cannot be read is still a case, and says why when it is run.
  if (fs::exists(description) || fs::is_symlink_file(description)) {
    found.insert(description);
    return llvm::Error::success();
  }
  std::error_code code;
  bool has_tensors = false;
  for (fs::directory_iterator entry(folder, code), end; entry != end && !code;
       entry.increment(code)) {
    has_tensors |= path::extension(entry->path()) == ".npy";
    if (depth > 0 && !path::filename(entry->path()).starts_with(".") &&
        fs::is_directory(entry->path()))
      // A link may be a case, but is not searched, as it might lead back here.
      GRIDTEST_TRY(find_descriptions(entry->path(),
                                     fs::is_symlink_file(entry->path()) ? 0 : depth - 1, found));
  }
  // It may be data that cases share, so this is no error.
  if (has_tensors)
    loader::print_note(folder + " has tensors but no " + k_description_file + ", so it is not run");
  return code ? fail("cannot read the folder " + folder + ": " + code.message())
              : llvm::Error::success();
}

bool has_tags(const std::string &description, llvm::ArrayRef<std::string> tags) {
  if (tags.empty())
    return true;
  // A bad description stays in, so that it is reported.
  const std::optional<Description> read = llvm::expectedToOptional(read_description(description));
  return !read || llvm::all_of(tags, [&](const std::string &tag) {
    return llvm::is_contained(read->tags, tag);
  });
}

llvm::Expected<Catalogue> find_cases(const Settings &settings, const CaseRequest &request) {
  std::set<std::string> descriptions;
  for (const std::string &named : settings.paths) {
    if (!fs::exists(named))
      return fail(named + " does not exist");
    std::set<std::string> found;
    if (fs::is_directory(named))
      GRIDTEST_TRY(find_descriptions(named, settings.recursive ? UINT_MAX : 1, found));
    else
      found.insert(named);
    if (found.empty())
      return fail(named + " holds no case, which is a folder with a " + k_description_file +
                  (settings.recursive ? "" : "; --recursive looks deeper"));
    descriptions.merge(found);
  }

  Catalogue catalogue;
  for (const std::string &description : descriptions) {
    llvm::SmallString<128> tidy(description);
    path::remove_dots(tidy);
    llvm::SmallString<128> place(tidy);
    if (path::filename(place) == k_description_file)
      path::remove_filename(place);
    // "." and ".." are no names.
    if (place.empty() || path::filename(place) == "..")
      std::ignore = fs::real_path(place.empty() ? "." : place.str().str(), place);
    const std::string name = path::filename(place).str(), folder = path::parent_path(place).str();
    if (fits_any(request.filters, name) && has_tags(description, request.tags))
      catalogue[folder.empty() ? "." : folder][name] = tidy.str();
  }
  return catalogue;
}

/// The image for each architecture.
using Images = std::map<std::string, ImageFile>;

/// Nothing if there is none. PTX also serves the later GPUs that are present.
std::string built_in_image(const std::string &architecture) {
  const std::string folder = loader::library_dir() + "/kernels/";
  if (!StringRef(architecture).contains('/') && fs::is_regular_file(folder + architecture))
    return folder + architecture;
  if (loader::vendor_of(architecture) == loader::Vendor::Nvidia && fs::exists(folder + "sm_75") &&
      llvm::is_contained(loader::native_architectures(), architecture))
    return folder + "sm_75";
  return {};
}

bool is_linked(StringRef file) {
  return loader::is_source(file) || llvm::is_contained({".o", ".a"}, path::extension(file));
}

llvm::Expected<Images> open_images(const Settings &settings, llvm::ArrayRef<std::string> files) {
  Images images;
  for (const std::string &file : files) {
    llvm::Expected<loader::Image> image = loader::Image::open(file);
    if (!image)
      return image.takeError();
    if (!images.emplace(image->processor(), ImageFile{file, llvm::xxh3_64bits(image->bytes())})
             .second)
      return fail("--kernels names two images for " + image->processor());
  }
  if (settings.architectures.empty())
    return images;
  std::vector<std::string> architectures;
  GRIDTEST_TRY(settings.chosen_architectures().moveInto(architectures));
  for (const std::string &architecture : architectures)
    if (!images.contains(architecture))
      return fail("--kernels names no image for " + architecture);
  std::erase_if(images,
                [&](auto &image) { return !llvm::is_contained(architectures, image.first); });
  return images;
}

llvm::Expected<Images> find_images(const Settings &settings, const CaseRequest &request,
                                   const WorkFolder &work) {
  if (!llvm::all_of(request.kernels, is_linked))
    return llvm::any_of(request.kernels, is_linked)
               ? fail("--kernels takes sources and archives, or images, but not both")
               : open_images(settings, request.kernels);
  Words architectures, unbuilt;
  GRIDTEST_TRY(settings.chosen_architectures().moveInto(architectures));
  const Words files = request.kernels.empty()
                          ? Words{loader::library_dir() + "/kernels/built_in.cpp"}
                          : request.kernels;

  Images images;
  for (const std::string &architecture : architectures) {
    images[architecture].path = request.kernels.empty() ? built_in_image(architecture) : "";
    if (images[architecture].path.empty())
      unbuilt.push_back(architecture);
  }
  std::string failure;
  build_in_pool(
      unbuilt.size(), settings.processes,
      [&](size_t task) { return build_image(work, unbuilt[task], files, request.compiler_flags); },
      [&](size_t task, llvm::Expected<ImageFile> image) {
        const std::string why = toString(std::move(image).moveInto(images[unbuilt[task]]));
        if (!why.empty() && failure.empty())
          failure = "cannot build the kernels for " + unbuilt[task] + ":\n" + why;
      });
  if (!failure.empty())
    return fail(StringRef(failure).rtrim());
  return images;
}

/// What is wrong with an answer, a line or more for each thing.
std::string judge(const Case &it, const Answer &answer) {
  const Description &wanted = it.description;
  const std::string refused = "The inputs were refused: " + answer.reason +
                              (answer.rule.empty() ? "" : " (" + answer.rule + ")") + ".\n";
  const std::string by_rule =
      wanted.expected_rule.empty() ? "" : " by rule " + wanted.expected_rule;
  std::string text = answer.faults;
  if (answer.refused) {
    if (!wanted.expected_failure)
      return text + refused;
    if (!wanted.expected_rule.empty() && !answer.rule.empty() &&
        answer.rule != wanted.expected_rule)
      text += refused + "They should be refused" + by_rule + ".\n";
    return text;
  }
  if (!text.empty() && answer.outputs.empty())
    return text;
  if (wanted.expected_failure)
    return "The inputs were accepted, but should be refused" + by_rule + ".\n";
  if (answer.outputs.size() != it.expected.size())
    return text + "There are " + std::to_string(answer.outputs.size()) +
           " outputs, but 'ofm_file' has " + std::to_string(it.expected.size()) + ".\n";
  for (auto [name, actual, expected] : llvm::zip(wanted.ofm_name, answer.outputs, it.expected))
    if (const std::string difference =
            describe_difference(actual, expected, wanted.tolerance, answer.poisoned);
        !difference.empty())
      text += "Output " + name + " " + difference + "\n";
  return text;
}

TestResult run_case(const std::string &name, const std::string &description, Subject &subject) {
  const double start = loader::now();
  llvm::Expected<Case> it = read_case(description);
  llvm::Expected<Answer> answer = it ? subject.run(*it) : it.takeError();
  if (!answer)
    return make_result(name, Status::Error, llvm::toString(answer.takeError()));
  const std::string text = judge(*it, *answer);
  TestResult test = text.empty() ? make_result(name, Status::Passed, "")
                                 : make_result(name, Status::Failed, text + subject.explain());
  test.elapsed_ms = static_cast<int64_t>((loader::now() - start) * 1000);
  test.device = subject.name();
  return test;
}

/// A job. It refers to its run's settings, which outlive it.
struct Batch {
  const Settings &settings;
  const CaseRequest &request;
  std::string architecture;
  std::vector<std::pair<std::string, std::string>> cases; ///< Names and descriptions.

  llvm::Expected<std::unique_ptr<Subject>> make_subject(const std::string &image,
                                                        loader::WorkerProcess &worker) const {
    if (request.subject == "reference")
      return reference_subject();
    loader::Options options = settings.loader;
    if (request.subject != "device")
      return outside_subject(request.subject, options.timeout_s.value_or(k_default_case_timeout_s));
    options.image = image;
    llvm::Expected<loader::Image> opened = loader::Image::open(image);
    if (!opened)
      return opened.takeError();
    return device_subject(std::move(*opened), options,
                          options.has_grid ? std::optional(options.grid) : std::nullopt, worker);
  }

  std::string command_for(const std::string &description) const {
    std::vector<std::string> words = {loader::program_dir() + "/gridtest", "cases", "run"};
    const bool on_device = request.subject == "device";
    words.insert(words.end(),
                 {on_device ? "--arch" : "--sut", on_device ? architecture : request.subject});
    for (const std::string &file : request.kernels)
      words.insert(words.end(), {"--kernels", file});
    llvm::append_range(words, request.compiler_flags);
    llvm::append_range(words, settings.loader.flags_to_repeat(settings.loader.schedule_seed));
    words.push_back(loader::as_operand(description));
    return loader::shell_command(words);
  }

  JobResult operator()(const ImageFile &image, const Selection &selection,
                       loader::WorkerProcess &worker) const {
    JobResult result;
    std::unique_ptr<Subject> subject;
    for (size_t index = 0; index < cases.size(); ++index) {
      const auto &[name, description] = cases[index];
      if (selection.names && !selection.names->contains(name))
        continue;
      result.planned.add(name);
      result.planned.content += hash_of_file(description).value_or(0);
      if (index % selection.shard.count != selection.shard.index)
        continue;
      result.share.push_back(name);
      if (loader::interrupting_signal())
        continue;
      if (settings.isolate) {
        subject.reset();
        worker.stop();
      }
      llvm::Error error =
          subject ? llvm::Error::success() : make_subject(image.path, worker).moveInto(subject);
      TestResult &test = result.tests.emplace_back(
          error ? make_result(name, Status::Error, toString(std::move(error)))
                : run_case(name, description, *subject));
      if (test.status() == Status::Failed)
        test.command = command_for(description);
    }
    return result;
  }
};

llvm::Expected<std::vector<Job>> deal(const Catalogue &catalogue, const Settings &settings,
                                      const CaseRequest &request, const WorkFolder &work) {
  Images images = {{request.subject == "reference" ? "reference" : "command", {}}};
  if (request.subject == "device" && !catalogue.empty())
    GRIDTEST_TRY(find_images(settings, request, work).moveInto(images));
  std::vector<Job> jobs;
  for (const auto &[architecture, image] : images) {
    for (const auto &[folder, cases] : catalogue) {
      // Neighbours are alike in cost, so they go to different jobs. Nothing is loaded for a
      // command, whose jobs can be small enough to keep many processes busy.
      const size_t most = request.subject == "device" ? k_cases_per_job : k_cases_per_job / 4;
      std::vector<Batch> batches(llvm::divideCeil(cases.size(), most),
                                 {settings, request, architecture, {}});
      for (auto [index, named] : llvm::enumerate(cases))
        batches[index % batches.size()].cases.emplace_back(named);
      for (Batch &batch : batches)
        jobs.push_back({.file = folder,
                        .architecture = architecture,
                        .image = image,
                        .run = std::move(batch)});
    }
  }
  return jobs;
}

} // namespace

llvm::Expected<int> run_folders(llvm::ArrayRef<std::string> words) {
  CaseRequest request;
  Settings settings;
  std::optional<std::string> help;
  GRIDTEST_TRY(parse_settings(words, request.flags(), settings).moveInto(help));
  if (help)
    return say(k_run_folders_help + *help);
  if (request.subject != "device" && (!request.kernels.empty() || !settings.architectures.empty() ||
                                      !settings.loader.check.empty()))
    return fail("--kernels, --arch and --check are for --sut device only");
  if (!settings.loader.coverage.folder.empty())
    return fail("--coverage is for tests; use 'gridtest run'");
  if (request.kernels.empty() && !request.compiler_flags.empty())
    return fail(request.compiler_flags.front() + " is for the sources that --kernels names");

  Catalogue catalogue;
  if (!settings.merge)
    GRIDTEST_TRY(find_cases(settings, request).moveInto(catalogue));
  std::string plan = request.subject + '\0' + llvm::join(request.kernels, "\n");
  for (const auto &[folder, cases] : catalogue)
    for (const auto &[name, description] : cases)
      plan += '\0' + description;
  const bool is_filtered = !request.filters.empty() || !request.tags.empty();
  return run_jobs(settings, {plan, is_filtered, [&](const WorkFolder &work) {
                               return deal(catalogue, settings, request, work);
                             }});
}

} // namespace gridtest::cases
