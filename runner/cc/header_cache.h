// The folder of precompiled headers, which all of a user's builds share.
#pragma once

#include "loader/support/flags.h"

namespace gridtest::runner {

/// Each holds folders in which clang looks for C++ headers.
inline constexpr const char *k_search_variables[] = {"CPATH", "CPLUS_INCLUDE_PATH"};

/// The precompiled header that `command` makes, which lacks only its output. It is made now if
/// there is none of the files as they are. Nothing if it cannot be made or kept, or if one of
/// `folders` has a header that would take the place of one in it.
std::optional<std::string> cached_header(const loader::Words &command,
                                         const loader::Words &folders);

} // namespace gridtest::runner
