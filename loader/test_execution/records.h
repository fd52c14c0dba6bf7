// Reads an image's test records, with no driver.
#pragma once

#include "gridtest/protocol/test_records.h"
#include "loader/image/image.h"

namespace gridtest::loader {

/// The texts are those of `protocol::RecordText`.
struct Record : protocol::RecordHead {
  std::string prefix, suite, name, file;
  std::string kernel, suite_kernel, type_name_kernel;
  std::string type, fixture, unit;
};

bool has_records(const Image &image);

/// In the order in which GoogleTest would register them: by file as linked, then as written.
llvm::Expected<std::vector<Record>> read_records(const Image &image);

} // namespace gridtest::loader
