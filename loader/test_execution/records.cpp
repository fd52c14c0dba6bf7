#include "loader/test_execution/records.h"

#include "gridtest/protocol/test_messages.h"
#include "loader/support/error.h"

#include <algorithm>
#include <cstring>

namespace gridtest::loader {
namespace {

using llvm::StringRef;

bool is_record(const Global &global) {
  return StringRef(global.name).starts_with(protocol::k_record_prefix);
}

llvm::Error check_version(const Image &image, StringRef bytes) {
  uint32_t version = 0;
  std::memcpy(&version, bytes.data(), std::min(bytes.size(), sizeof version));
  if (version == protocol::k_test_version)
    return llvm::Error::success();
  return fail(image.path() + " has tests of format " + llvm::Twine(version) +
              " and this loader reads " + llvm::Twine(protocol::k_test_version) +
              "; build it with the same Gridtest");
}

llvm::Expected<Record> read_record(const Image &image, const Global &global) {
  const auto damaged = [&](const llvm::Twine &how) {
    return fail(image.path() + " is damaged: the test record " + printable(global.name) + " " +
                how + "; build it again");
  };
  std::string bytes;
  GRIDTEST_TRY(image.initial_bytes(global).moveInto(bytes));
  GRIDTEST_TRY(check_version(image, bytes));
  if (bytes.size() < sizeof(protocol::RecordHead))
    return damaged("is cut short");

  protocol::RecordHead head{};
  std::memcpy(&head, bytes.data(), sizeof head);
  Record record{head, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}};
  StringRef rest = StringRef(bytes).drop_front(sizeof head);
  for (std::string *text : {&record.prefix, &record.suite, &record.name, &record.file,
                            &record.kernel, &record.suite_kernel, &record.type_name_kernel,
                            &record.type, &record.fixture, &record.unit}) {
    if (!rest.contains('\0'))
      return damaged("is cut short");
    *text = rest.split('\0').first;
    rest = rest.drop_front(text->size() + 1);
  }
  if (record.kind > protocol::RecordKind::Benchmark ||
      static_cast<uint32_t>(record.options.threads.sweep.count) > protocol::k_max_sweep)
    return damaged("has a bad field");
  for (const std::string *kernel : {&record.kernel, &record.suite_kernel, &record.type_name_kernel})
    if (!kernel->empty() && !image.find_kernel(*kernel))
      return damaged("names a kernel that is missing");
  return record;
}

} // namespace

bool has_records(const Image &image) { return std::ranges::any_of(image.globals(), is_record); }

llvm::Expected<std::vector<Record>> read_records(const Image &image) {
  if (const Global *marker = image.find_global(protocol::k_runs_tests_symbol)) {
    std::string bytes;
    GRIDTEST_TRY(image.initial_bytes(*marker).moveInto(bytes));
    GRIDTEST_TRY(check_version(image, bytes));
  }

  std::vector<Record> records;
  llvm::StringMap<size_t> units;
  llvm::StringMap<bool> claimed;
  for (const Global &global : image.globals()) {
    if (!is_record(global))
      continue;
    Record &record = records.emplace_back();
    GRIDTEST_TRY(read_record(image, global).moveInto(record));
    units.try_emplace(record.unit, units.size());
    claimed[record.kernel] = true;
  }
  for (const Kernel &kernel : image.kernels())
    if (StringRef(kernel.name).starts_with(protocol::k_test_kernel_prefix) &&
        !claimed.contains(kernel.name))
      return fail(image.path() + " is damaged: the test " + printable(kernel.name) +
                  " has no record; build it again, and do not strip it");

  std::ranges::sort(records, {}, [&](const Record &record) {
    return std::tuple(units.lookup(record.unit), record.order, record.position, record.type_index);
  });
  return records;
}

} // namespace gridtest::loader
