#include "runner/run/settings.h"

#include "loader/devices.h"
#include "loader/support/files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Threading.h"

namespace gridtest::runner {
namespace {

using llvm::StringRef;
using loader::fail;

/// One path a line, relative to the list's folder. `#` starts a comment.
llvm::Error read_test_list(StringRef list, std::vector<std::string> &paths) {
  loader::Words lines;
  GRIDTEST_TRY(loader::read_lines(list == "-" ? "/dev/stdin" : list, "the list").moveInto(lines));
  size_t number = 0, known = paths.size();
  for (const StringRef line : lines) {
    ++number;
    if (line.empty() || line.starts_with("#"))
      continue;
    llvm::SmallString<128> path;
    auto exists = [&](StringRef name) {
      path = llvm::sys::path::is_absolute(name) ? "" : llvm::sys::path::parent_path(list);
      llvm::sys::path::append(path, name);
      return llvm::sys::fs::exists(path);
    };
    // A name may have a # of its own.
    if (!exists(line) &&
        !exists(line.substr(0, std::min(line.find(" #"), line.find("\t#"))).rtrim()))
      return fail(list + ":" + llvm::Twine(number) + ": " + path + " does not exist");
    paths.emplace_back(path);
  }
  return paths.size() > known ? llvm::Error::success() : fail(list + " names nothing to run");
}

uint64_t slurm_number(const char *name, uint64_t otherwise) {
  uint32_t value = 0;
  return StringRef(std::getenv(name)).getAsInteger(10, value) ? otherwise : value;
}

/// A batch script has SLURM_NTASKS too, though it runs once. Only srun sets the step's count.
llvm::Expected<Shard> shard_from_slurm() {
  uint64_t ranks = slurm_number("SLURM_STEP_NUM_TASKS", 1);
  uint64_t rank = ranks > 1 ? slurm_number("SLURM_PROCID", 0) : 0;
  uint64_t tasks = slurm_number("SLURM_ARRAY_TASK_COUNT", 1);
  uint64_t first = slurm_number("SLURM_ARRAY_TASK_MIN", 0);
  uint64_t step = std::max<uint64_t>(slurm_number("SLURM_ARRAY_TASK_STEP", 1), 1);
  uint64_t last = slurm_number("SLURM_ARRAY_TASK_MAX", first + (tasks - 1) * step);
  uint64_t offset = slurm_number("SLURM_ARRAY_TASK_ID", first) - first;
  if (last != first + (tasks - 1) * step || offset % step != 0)
    return fail("the Slurm array's indices are not evenly spaced; give --shard I/N");
  return parse_shard(std::to_string(offset / step * ranks + rank + 1) + "/" +
                     std::to_string(tasks * ranks));
}

std::vector<loader::Flag> run_flags(Settings &s) {
  using namespace loader;
  using enum Form;
  return {
      {"--arch", Value, "LIST", "Architectures (the GPUs present, or sm_75,gfx942,gfx1100)",
       [&s](const Given &given) {
         for (StringRef name : llvm::split(given.value, ','))
           s.architectures.emplace_back(name);
         return llvm::Error::success();
       }},
      {"--recursive", Switch, "", "Also look in the folders' folders", set_switch(s.recursive)},
      {"--test-list", Value, "FILE", "More paths, one a line, relative to FILE",
       [&s](const Given &given) {
         return read_test_list(s.other_inputs.emplace_back(given.value), s.paths);
       }},
      {"--jobs", Value, "N", "Processes at once; also -j (the number of cores)",
       set_number(s.processes, 1, 256)},
      {"-j", Joined, "N", "", set_number(s.processes, 1, 256)},
      {"--retries", Value, "N", "Try a failed test again; one that then passes is flaky (0)",
       set_number(s.retries, 0, 100)},
      {"--rerun-failed", Switch, "", "Run only what has not passed since it last failed",
       set_switch(s.rerun_failed)},
      {"--shard", Value, "I/N", "Run the Ith of N shares, from 1 (Slurm's rank or array task)",
       [&s](const Given &given) { return parse_shard(given.value).moveInto(s.shard); }},
      {"--junit", Value, "FILE", "Write one JUnit report", set_text(s.junit)},
      {"--merge", Switch, "", "The paths are the shards' reports: join them", set_switch(s.merge)},
      {"--isolate", Switch, "", "Give each image a process of its own", set_switch(s.isolate)},
      {"--work-dir", Value, "FOLDER", "For builds and the record of failures (.gridtest)",
       set_text(s.work_dir)},
      {"--cache-size", Value, "BYTES", "Of the builds that are kept there (1G)",
       set_size(s.cache_bytes, 0, uint64_t{1} << 40, "0 to 1024G")},
  };
}

llvm::Error choose_shard(Settings &settings) {
  if (settings.merge)
    settings.shard = {};
  if (settings.shard.count != 0)
    return llvm::Error::success();
  GRIDTEST_TRY(shard_from_slurm().moveInto(settings.shard));
  // Every rank has the same command line.
  if (settings.shard.count > 1 && !settings.junit.empty())
    settings.junit.insert(settings.junit.size() - llvm::sys::path::extension(settings.junit).size(),
                          "." + std::to_string(settings.shard.index + 1));
  return llvm::Error::success();
}

} // namespace

llvm::Expected<std::optional<std::string>> parse_settings(llvm::ArrayRef<std::string> words,
                                                          std::vector<loader::Flag> own,
                                                          Settings &settings) {
  settings.processes = llvm::hardware_concurrency().compute_thread_count();
  settings.shard = {0, 0};
  loader::FlagTable table(std::move(own));
  table.add(run_flags(settings));
  const std::string help = table.help() + "\nThe loaders' flags apply too:\n" + loader::flag_help();
  table.add(loader::loader_flags(settings.loader));

  llvm::Error errors = loader::read_environment(settings.loader);
  errors = joinErrors(std::move(errors), table.parse(words, settings.paths));
  if (settings.loader.help) {
    GRIDTEST_TRY(std::move(errors));
    return help;
  }
  errors = joinErrors(std::move(errors), loader::take_resource_group(settings.loader));
  errors = joinErrors(std::move(errors), choose_shard(settings));
  // Shards may share a folder.
  if (settings.shard.count > 1)
    settings.loader.coverage.owner = "shard" + std::to_string(settings.shard.index + 1) + "-";
  loader::Words inputs = settings.paths;
  llvm::append_range(inputs, settings.other_inputs);
  // A folder that is named may hold inputs in JSON, and the report is never that.
  if (llvm::sys::path::extension(settings.junit) == ".json")
    inputs.push_back(settings.junit);
  GRIDTEST_TRY(joinErrors(std::move(errors), loader::remove_old_report(settings.junit, inputs)));
  return std::nullopt;
}

std::vector<std::string> Settings::for_checkers(std::vector<std::string> compiler_flags) const {
  // It comes first, so that the user's own flag overrules it.
  if (loader.checks("uninit"))
    compiler_flags.insert(compiler_flags.begin(), "-ftrivial-auto-var-init=pattern");
  return compiler_flags;
}

llvm::Expected<std::vector<std::string>> Settings::chosen_architectures() const {
  std::vector<std::string> chosen;
  bool simulated = loader.device == loader::DeviceKind::Simulator || loader.wants_simulator();
  for (const std::string &name : architectures) {
    if (name != "native") {
      chosen.push_back(name);
      continue;
    }
    std::vector<std::string> present = loader::native_architectures();
    if (present.empty())
      return fail("--arch native found no GPU; see 'gridtest devices'");
    llvm::append_range(chosen, present);
  }
  if (chosen.empty() && !simulated)
    chosen = loader::native_architectures();
  if (chosen.empty() && loader.device == loader::DeviceKind::Gpu)
    return fail("--device gpu found no GPU; see 'gridtest devices'");
  if (chosen.empty())
    llvm::append_range(chosen, loader::k_simulated_architectures);
  llvm::sort(chosen);
  chosen.erase(llvm::unique(chosen), chosen.end());
  return chosen;
}

} // namespace gridtest::runner
