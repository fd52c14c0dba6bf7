// Reads the XML that a host GoogleTest program writes, as a listing or as a report.
#pragma once

#include "loader/reporters/results.h"

#include "llvm/ADT/StringMap.h"

namespace gridtest::runner {

/// The tests, with their files and lines. Nothing if the file is missing or is not whole.
std::optional<loader::RunResult> read_listing(const std::string &path);

/// Whether each test that ran has failed, by its full name. Empty if there is no report.
llvm::StringMap<bool> read_failures(const std::string &path);

} // namespace gridtest::runner
