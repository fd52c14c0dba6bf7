#include "toolchain/plugin/repairs.h"

#include "gridtest/shared_logic/source_files.h"
#include "toolchain/plugin/ir.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>

#include <cstdlib>

namespace gridtest::toolchain {
namespace {

using namespace llvm;

constexpr const char *k_repair_texts[] = {
#define GRIDTEST_REPAIR(enumerator, name, fault) "[" name "] without it, " fault,
#include "toolchain/plugin/repairs.def"
#undef GRIDTEST_REPAIR
};

bool prints_repairs() {
  const StringRef wish = std::getenv("GRIDTEST_PRINT_REPAIRS");
  return !wish.empty() && wish != "0";
}

void print_repair(Repair repair, const Twine &place) {
  static StringSet<> printed;
  const std::string line =
      (place + ": repair: " + k_repair_texts[static_cast<size_t>(repair)] + "\n").str();
  if (printed.insert(line).second)
    errs() << line;
}

void print_repair(Repair repair, StringRef file, unsigned line) {
  if (!shared_logic::is_gridtest_file(file.str().c_str()))
    print_repair(repair, file + ":" + Twine(line));
}

} // namespace

void note_repair(Repair repair, const Instruction &at) {
  if (!prints_repairs())
    return;
  if (const DILocation *location = in_users_code(location_for_call(at)))
    print_repair(repair, location->getFilename(), location->getLine());
  else
    note_repair(repair, *at.getFunction());
}

void note_repair(Repair repair, const GlobalValue &in) {
  if (!prints_repairs())
    return;
  const auto *function = dyn_cast<Function>(&in);
  if (const DISubprogram *source = function ? function->getSubprogram() : nullptr)
    print_repair(repair, source->getFilename(), source->getLine());
  else
    print_repair(repair, "'" + demangle(in.getName()) + "'");
}

void note_repair(Repair repair, const Module &in) {
  if (prints_repairs())
    print_repair(repair, in.getSourceFileName());
}

void refuse(const Instruction &at, const Twine &text) {
  at.getContext().diagnose(DiagnosticInfoUnsupported(*at.getFunction(), text, at.getDebugLoc()));
}

void refuse(const Function &function, const Twine &text) {
  function.getContext().diagnose(
      DiagnosticInfoUnsupported(function, text, DiagnosticLocation(function.getSubprogram())));
}

void fail_link(ArrayRef<std::string> errors) {
  for (const std::string &error : errors)
    errs() << "gridtest: error: " << error << '\n';
  std::exit(1);
}

} // namespace gridtest::toolchain
