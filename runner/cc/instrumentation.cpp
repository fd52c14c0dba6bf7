#include "runner/cc/instrumentation.h"

#include "loader/support/subprocess.h"
#include "runner/cc/cc.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/StringSaver.h"

namespace gridtest::runner {
namespace {

using llvm::StringRef;
using loader::fail;

constexpr StringRef k_coverage_flags[] = {"--coverage",         "-coverage",
                                          "-fcoverage-mapping", "-fprofile-instr-generate",
                                          "-fprofile-arcs",     "-ftest-coverage"};
constexpr StringRef k_refused_prefixes[] = {
    "-fprofile-generate", "-fprofile-instr-generate=", "-fcs-profile-generate",
    "-fcoverage-mcdc",    "-fsanitize-coverage",       "-fsanitize-minimal-runtime"};

constexpr StringRef k_sanitizers[] = {"undefined",
                                      "undefined-trap",
                                      "integer",
                                      "bounds",
                                      "shift",
                                      "nullability",
                                      "alignment",
                                      "array-bounds",
                                      "bool",
                                      "builtin",
                                      "enum",
                                      "float-cast-overflow",
                                      "float-divide-by-zero",
                                      "integer-divide-by-zero",
                                      "local-bounds",
                                      "nonnull-attribute",
                                      "null",
                                      "nullability-arg",
                                      "nullability-assign",
                                      "nullability-return",
                                      "object-size",
                                      "pointer-overflow",
                                      "return",
                                      "returns-nonnull-attribute",
                                      "shift-base",
                                      "shift-exponent",
                                      "signed-integer-overflow",
                                      "unreachable",
                                      "unsigned-integer-overflow",
                                      "unsigned-shift-base",
                                      "vla-bound"};

bool is_sanitizer_flag(StringRef flag) {
  return flag.starts_with("-fsanitize") || flag.starts_with("-fno-sanitize");
}

llvm::Error refuse_unsupported(StringRef flag) {
  if (llvm::any_of(k_refused_prefixes, [&](StringRef prefix) { return flag.starts_with(prefix); }))
    return fail(flag +
                " is not supported on a device; there are --coverage and -fsanitize=undefined");
  for (const StringRef name : llvm::split(flag.consume_front("-fsanitize=") ? flag : "", ','))
    if (!name.empty() && !llvm::is_contained(k_sanitizers, name) && !name.starts_with("implicit-"))
      return fail("-fsanitize=" + name +
                  " is not supported on a device; 'undefined' and its parts are, and on the "
                  "simulator --check finds races, stray accesses, unwritten values and leaks");
  return llvm::Error::success();
}

/// Groups, exceptions and defaults mean what they do for a host, so the driver is asked about one.
llvm::Expected<Words> compilers_flags(const Words &asked) {
  Words command = {
      clang().program, "--no-default-config", "--target=x86_64-linux-gnu", "-###", "-c", "-xc++",
      "/dev/null"};
  llvm::append_range(command, asked);
  // The one part of `undefined` that needs data in front of a function's code.
  llvm::append_values(command, "-fno-sanitize=function", "-Wno-everything");
  loader::Finished finished;
  GRIDTEST_TRY(loader::run_captured(command).moveInto(finished));
  const StringRef said = finished.output;
  if (finished.wait_status != 0)
    return fail(said.contains("error: ") ? said.split("error: ").second.split('\n').first : said);
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char *> words;
  llvm::cl::TokenizeGNUCommandLine(said.split("\"-cc1\"").second, saver, words);
  llvm::erase_if(words, std::not_fn(is_sanitizer_flag));
  return Words(words.begin(), words.end());
}

} // namespace

llvm::Error translate_instrumentation(CompileRequest &request) {
  const auto is_for_coverage = [](StringRef flag) {
    return llvm::is_contained(k_coverage_flags, flag);
  };
  Words asked, flags;
  for (const Argument &argument : request.arguments) {
    const StringRef flag = argument.name();
    GRIDTEST_TRY(refuse_unsupported(flag));
    if (is_sanitizer_flag(flag) || flag.starts_with("-O") || flag.contains("wrapv") ||
        flag.ends_with("strict-overflow"))
      asked.push_back(flag.str());
  }
  if (llvm::any_of(asked, is_sanitizer_flag))
    GRIDTEST_TRY(compilers_flags(asked).moveInto(flags));
  if (llvm::any_of(request.arguments,
                   [&](const Argument &it) { return is_for_coverage(it.name()); }))
    llvm::append_values(flags, "-fprofile-instrument=clang", "-fcoverage-mapping");
  llvm::erase_if(request.arguments, [&](const Argument &it) {
    return is_sanitizer_flag(it.name()) || is_for_coverage(it.name());
  });
  // A link alone would warn that it has no use for them.
  for (const std::string &flag : flags)
    request.arguments.push_back(
        {{"--start-no-unused-arguments", "-Xclang", flag, "--end-no-unused-arguments"}});
  return llvm::Error::success();
}

} // namespace gridtest::runner
