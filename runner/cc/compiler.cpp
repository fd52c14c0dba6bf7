#include "runner/cc/compiler.h"

#include "loader/support/error.h"

#include "llvm/Support/MemoryBuffer.h"

namespace gridtest::runner {
namespace {

/// One of clang's other programs, and its package in Debian and in conda-forge.
struct Companion {
  const char *program, *packages;
};

constexpr Companion k_companions[] = {
    {"ld.lld", "lld-22, or conda's lld"},
    {"clang-nvlink-wrapper", "clang-tools-22, or conda's clang-tools"}};

llvm::Error check_companions(const loader::Clang &found) {
  const auto lacks = [&](const llvm::Twine &part, const char *packages) {
    return loader::fail("the clang in " + found.prefix + " lacks " + part + "; install " +
                        packages);
  };
  for (const auto &[program, packages] : k_companions)
    if (found.tool(program).empty())
      return lacks(program, packages);
  // The device's C++ library holds what the headers of that release expect of it.
  const auto config = llvm::MemoryBuffer::getFile(found.cxx_headers() + "/__config");
  if (!config ||
      !(*config)->getBuffer().contains("define _LIBCPP_VERSION " + loader::k_clang_version.str()))
    return lacks("the headers of libc++ " + loader::k_clang_version,
                 "libc++-22-dev, or conda's libcxx-headers");
  return llvm::Error::success();
}

struct ClangSearch {
  loader::Clang found;
  std::string problem;

  ClangSearch() {
    llvm::Error error = loader::find_clang().moveInto(found);
    problem = toString(error ? std::move(error) : check_companions(found));
  }
};

const ClangSearch &clang_search() {
  static const ClangSearch k_search;
  return k_search;
}

} // namespace

llvm::Error require_clang() {
  const std::string &problem = clang_search().problem;
  return problem.empty() ? llvm::Error::success() : loader::fail(problem);
}

const loader::Clang &clang() { return clang_search().found; }

} // namespace gridtest::runner
