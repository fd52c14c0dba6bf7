#pragma once

#include "runner/run/settings.h"

#include <map>

namespace gridtest::cases {

/// The descriptions' paths, by the folder that holds the case and then by the case's name.
using Catalogue = std::map<std::string, std::map<std::string, std::string>>;

/// Those under the settings' paths that fit one of the filters, if any, and have all the tags.
llvm::Expected<Catalogue> find_cases(const runner::Settings &settings,
                                     llvm::ArrayRef<std::string> filters,
                                     llvm::ArrayRef<std::string> tags);

} // namespace gridtest::cases
