#include "runner/run/failures.h"

#include "loader/support/error.h"
#include "loader/support/files.h"
#include "runner/run/junit.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

namespace gridtest::runner {
namespace {

constexpr int64_t k_record_version = 1;

std::string record_path(const WorkFolder &folder) { return folder.own_path() + "/failures.json"; }

} // namespace

FailureRecord::Failures &FailureRecord::of(const std::string &file,
                                           const std::string &architecture) {
  llvm::SmallString<128> real;
  if (llvm::sys::fs::real_path(file, real)) {
    real = file;
    std::ignore = llvm::sys::fs::make_absolute(real);
  }
  return failures_[{loader::well_formed(real), architecture}];
}

/// Release 0.1.0 kept a report for each shard: last-run.xml, last-run.1.xml and so on.
llvm::Error FailureRecord::read_first_release(const WorkFolder &folder, bool &found) {
  std::error_code code;
  for (llvm::sys::fs::directory_iterator entry(folder.path(), code), end; entry != end && !code;
       entry.increment(code)) {
    const llvm::StringRef name = llvm::sys::path::filename(entry->path());
    if (!name.starts_with("last-run.") || !name.ends_with(".xml"))
      continue;
    Report report;
    GRIDTEST_TRY(read_report(entry->path()).moveInto(report));
    found = true;
    for (const auto &[key, suite] : report.suites)
      for (const TestResult &test : suite.tests)
        if (test.failed())
          of(key.first, key.second)[test.name] = report.shard;
  }
  return llvm::Error::success();
}

llvm::Expected<std::optional<FailureRecord>> FailureRecord::read(const WorkFolder &folder) {
  FailureRecord record;
  const std::string path = record_path(folder);
  if (bool found = false; !llvm::sys::fs::exists(path)) {
    GRIDTEST_TRY(record.read_first_release(folder, found));
    return found ? std::optional(std::move(record)) : std::nullopt;
  }
  const auto damaged = [&] {
    return loader::fail(path + " cannot be read; a run without --rerun-failed replaces it");
  };
  const auto buffer = llvm::MemoryBuffer::getFile(path);
  const auto root =
      buffer ? llvm::expectedToOptional(llvm::json::parse((*buffer)->getBuffer())) : std::nullopt;
  const llvm::json::Object *top = root ? root->getAsObject() : nullptr;
  if (top && top->getInteger("version") > k_record_version)
    return loader::fail(path + " was written by a later Gridtest; use that release");
  if (!top || !top->getArray("files"))
    return damaged();
  for (const llvm::json::Value &value : *top->getArray("files")) {
    Report::Key key;
    std::map<std::string, std::string> tests;
    llvm::json::Path::Root where;
    llvm::json::ObjectMapper file(value, where);
    if (!file || !file.map("file", key.first) || !file.map("architecture", key.second) ||
        !file.map("tests", tests))
      return damaged();
    Failures &failures = record.failures_[key];
    for (const auto &[name, shard] : tests)
      GRIDTEST_TRY(parse_shard(shard).moveInto(failures[name]));
  }
  return record;
}

llvm::Error FailureRecord::write(const WorkFolder &folder) const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream json(stream, 1);
  json.object([&] {
    json.attribute("version", k_record_version);
    json.attributeArray("files", [&] {
      for (const auto &[key, failures] : failures_) {
        if (failures.empty())
          continue;
        json.object([&] {
          json.attribute("file", key.first);
          json.attribute("architecture", loader::well_formed(key.second));
          json.attributeObject("tests", [&] {
            for (const auto &[name, shard] : failures)
              json.attribute(loader::well_formed(name), shard.text());
          });
        });
      }
    });
  });
  return loader::write_file_atomically(record_path(folder), text + "\n");
}

bool is_ours(llvm::StringRef name, Shard seen_by, Shard ours) {
  return (seen_by.count == 1 ? llvm::xxh3_64bits(name) : seen_by.index) % ours.count == ours.index;
}

} // namespace gridtest::runner
