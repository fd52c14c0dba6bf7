// Reads how a source begins, to tell which headers could be parsed ahead of it to the same effect.
#pragma once

#include "loader/support/flags.h"

namespace gridtest::runner {

/// Where a compilation looks for headers.
struct SearchFolders {
  loader::Words quoted;  ///< -iquote
  loader::Words user;    ///< -I, -isystem and the variables
  loader::Words toolkit; ///< Those of `user` whose headers may be parsed ahead too.
};

/// Names as between angle brackets, in the order in which to include them. Nothing if the source
/// cannot be read.
std::optional<loader::Words> headers_ahead_of(const std::string &source,
                                              const SearchFolders &folders);

} // namespace gridtest::runner
