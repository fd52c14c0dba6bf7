// Finds the files that a link reads.
#pragma once

#include "runner/cc/request.h"

namespace gridtest::runner {

/// The object or archive that an argument names, by its path or with -l; or nothing.
std::string file_linked_by(const CompileRequest &request, const Argument &argument);

/// Nothing refers to a test, so a linker would leave one in an archive out without a word. This has
/// each such archive linked whole, and once.
void link_test_archives_whole(CompileRequest &request);

} // namespace gridtest::runner
