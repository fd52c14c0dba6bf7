#include "runner/run/settings.h"

#include "loader/devices.h"
#include "loader/support/error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Threading.h"

namespace gridtest::runner {
namespace {

using llvm::StringRef;
using loader::fail;

/// One path a line, relative to the list's folder. `#` starts a comment.
llvm::Error read_test_list(StringRef list, std::vector<std::string> &paths) {
  auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(list);
  if (!buffer)
    return fail("cannot read the list " + list + ": " + buffer.getError().message());
  std::string text = (*buffer)->getBuffer().str();
  if (llvm::ArrayRef<char> bytes(text.data(), text.size()); llvm::hasUTF16ByteOrderMark(bytes))
    if (std::string narrow; llvm::convertUTF16ToUTF8String(bytes, narrow))
      text = narrow;
  if (StringRef(text).contains('\0'))
    return fail(list + " is not text; save it as UTF-8");
  if (!StringRef(text).contains('\n'))
    llvm::replace(text, '\r', '\n');

  size_t number = 0, known = paths.size();
  for (StringRef line : llvm::split(text, '\n')) {
    ++number;
    line.consume_front("\uFEFF");
    line = line.trim();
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

llvm::Error set_count(unsigned &field, StringRef flag, StringRef text, unsigned low,
                      unsigned high) {
  if (text.getAsInteger(10, field) || field < low || field > high)
    return fail(flag + " cannot be '" + text + "'; give a whole number from " + llvm::Twine(low) +
                " to " + llvm::Twine(high));
  return llvm::Error::success();
}

struct ValueFlag {
  StringRef name;
  llvm::Error (*set)(Settings &, StringRef);
};

template <std::string Settings::*Field> llvm::Error set_text(Settings &settings, StringRef text) {
  settings.*Field = text;
  return llvm::Error::success();
}

llvm::Error set_processes(Settings &settings, StringRef text) {
  return set_count(settings.processes, "-j", text, 1, 256);
}

constexpr ValueFlag k_value_flags[] = {
    {"-j", set_processes},
    {"--jobs", set_processes},
    {"--retries",
     [](Settings &s, StringRef text) { return set_count(s.retries, "--retries", text, 0, 100); }},
    {"--shard", [](Settings &s, StringRef text) { return parse_shard(text).moveInto(s.shard); }},
    {"--test-list", [](Settings &s, StringRef text) { return read_test_list(text, s.paths); }},
    {"--junit", set_text<&Settings::junit>},
    {"--work-dir", set_text<&Settings::work_dir>},
    {"--arch",
     [](Settings &s, StringRef text) -> llvm::Error {
       for (StringRef name : llvm::split(text, ','))
         s.architectures.emplace_back(name);
       return llvm::Error::success();
     }},
};

constexpr std::pair<StringRef, bool Settings::*> k_switches[] = {
    {"--recursive", &Settings::recursive},
    {"--rerun-failed", &Settings::rerun_failed},
    {"--isolate", &Settings::isolate},
    {"--merge", &Settings::merge}};

llvm::Expected<size_t> apply_setting(Settings &settings, llvm::ArrayRef<const char *> words) {
  std::vector<StringRef> names;
  for (auto [name, field] : k_switches) {
    names.push_back(name);
    if (name == words.front()) {
      settings.*field = true;
      return 1;
    }
  }
  size_t taken = 0;
  for (const ValueFlag &flag : k_value_flags) {
    names.push_back(flag.name);
    std::string value;
    GRIDTEST_TRY(take_value(flag.name, words, value).moveInto(taken));
    if (taken) {
      GRIDTEST_TRY(flag.set(settings, value));
      return taken;
    }
  }
  GRIDTEST_TRY(loader::apply_flag(settings.loader, words).moveInto(taken));
  if (taken) {
    settings.loader.loader_command.insert(settings.loader.loader_command.end(), words.begin(),
                                          words.begin() + taken);
    return taken;
  }
  return loader::unknown_flag(words.front(), names);
}

} // namespace

llvm::Expected<size_t> take_value(StringRef name, llvm::ArrayRef<const char *> words,
                                  std::string &value) {
  StringRef word = words.front();
  if (!word.consume_front(name))
    return 0;
  bool separate = word.empty();
  // A one-letter flag takes its value with nothing between.
  if (!separate && name.size() > 2 && !word.consume_front("="))
    return 0;
  value = separate && words.size() > 1 ? words[1] : word;
  if (value.empty())
    return fail(name + " needs a value");
  return separate ? 2 : 1;
}

llvm::Expected<Settings> parse_settings(llvm::ArrayRef<const char *> words, OwnFlags own_flags) {
  Settings settings{.processes = llvm::hardware_concurrency().compute_thread_count(),
                    .shard = {0, 0}};
  GRIDTEST_TRY(loader::options_from_environment().moveInto(settings.loader));
  while (!words.empty()) {
    size_t taken = 0;
    if (!StringRef(words.front()).starts_with("-")) {
      settings.paths.emplace_back(words.consume_front());
      continue;
    }
    GRIDTEST_TRY(own_flags(words).moveInto(taken));
    if (taken == 0)
      GRIDTEST_TRY(apply_setting(settings, words).moveInto(taken));
    words = words.drop_front(taken);
  }
  if (settings.merge)
    settings.shard = {};
  if (settings.shard.count != 0)
    return settings;
  GRIDTEST_TRY(shard_from_slurm().moveInto(settings.shard));
  // Every rank has the same command line.
  if (settings.shard.count > 1 && !settings.junit.empty())
    settings.junit.insert(settings.junit.size() - llvm::sys::path::extension(settings.junit).size(),
                          "." + std::to_string(settings.shard.index + 1));
  return settings;
}

llvm::Expected<std::vector<std::string>> Settings::chosen_architectures() const {
  std::vector<std::string> chosen;
  bool simulated = loader.device == loader::DeviceKind::Simulator || !loader.check.empty();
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

std::string settings_help() {
  return "  --arch LIST               Architectures (the GPUs present, or sm_75,gfx942,gfx1100)\n"
         "  --recursive               Also look in the folders' folders\n"
         "  --test-list FILE          More paths, one a line, relative to FILE\n"
         "  -j, --jobs N              Processes at once (the number of cores)\n"
         "  --retries N               Try a failed test again; one that then passes is flaky (0)\n"
         "  --rerun-failed            Run only what failed last time\n"
         "  --shard I/N               Run the Ith of N shares, from 1 (Slurm's rank or array "
         "task)\n"
         "  --junit FILE              Write one JUnit report\n"
         "  --merge                   The paths are the shards' reports: join them\n"
         "  --isolate                 Give each image a process of its own\n"
         "  --work-dir FOLDER         For images and the last run's results (.gridtest)\n"
         "\nThe loaders' flags apply too:\n" +
         loader::flag_help();
}

} // namespace gridtest::runner
