// gridtest cases run: deals cases into the runner's jobs, and judges the answers.
//
// A job is a few cases of one folder on one architecture. They share a loaded image, since loading
// takes longer than most cases do.
#include "kernels/cases/cases.h"
#include "kernels/cases/find_cases.h"
#include "kernels/cases/kernel_images.h"
#include "kernels/cases/subject.h"
#include "loader/support/files.h"
#include "loader/support/io.h"
#include "loader/support/paths.h"
#include "loader/support/shell.h"
#include "runner/run/jobs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace gridtest::cases {
namespace {

namespace path = llvm::sys::path;
using namespace runner;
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
  test.suppressed = answer->suppressed;
  test.device = subject.name();
  return test;
}

/// A job. It refers to its run's settings, which outlive it.
struct Batch {
  const Settings &settings;
  const CaseRequest &request;
  std::string architecture;
  std::vector<std::pair<std::string, std::string>> cases; ///< Names and descriptions.
  Words known = {}; ///< In a folder's first batch, all that the folder holds.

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
    JobResult result{.known = known};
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
    GRIDTEST_TRY(
        find_images(settings, request.kernels, request.compiler_flags, work).moveInto(images));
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
      for (const std::string &entry : loader::entries_of(folder))
        batches.front().known.push_back(path::filename(entry).str());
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
    GRIDTEST_TRY(find_cases(settings, request.filters, request.tags).moveInto(catalogue));
  std::string plan = request.subject + '\0' + llvm::join(request.kernels, "\n");
  for (const auto &[folder, cases] : catalogue)
    for (const auto &[name, description] : cases)
      plan += '\0' + description;
  const bool is_filtered = !request.filters.empty() || !request.tags.empty();
  return run_jobs(
      settings,
      {.identity = plan, .is_filtered = is_filtered, .make_jobs = [&](const WorkFolder &work) {
         return deal(catalogue, settings, request, work);
       }});
}

} // namespace gridtest::cases
