// The three reports.
#pragma once

#include "coverage/model.h"

#include "llvm/Support/Error.h"

namespace gridtest::coverage {

std::string table_text(const Coverage &coverage);
std::string lcov_text(const Coverage &coverage);

/// Rounded down, so that only all is 100.
std::string percentage(Share share);

/// Has llvm-cov write `index.html` and a page for each file.
llvm::Error write_pages(const Coverage &coverage, const std::string &folder);

} // namespace gridtest::coverage
