#include "toolchain/plugin/repairs.h"

#include "gridtest/shared_logic/source_files.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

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

DILocation *location_for_call(const Instruction &before) {
  for (const Instruction *at = &before; at != nullptr; at = at->getPrevNode())
    if (DILocation *location = at->getDebugLoc(); location && location->getLine() != 0)
      return location;
  DISubprogram *function = before.getFunction()->getSubprogram();
  return function ? DILocation::get(before.getContext(), function->getLine(), 0, function)
                  : nullptr;
}

DILocation *in_users_code(DILocation *location) {
  for (DILocation *outer = location; outer != nullptr; outer = outer->getInlinedAt())
    if (!shared_logic::is_library_file(outer->getFilename().str().c_str()))
      return outer;
  return location;
}

bool take_mark(Module &module, StringRef name) {
  GlobalVariable *mark = module.getNamedGlobal(name);
  if (!mark)
    return false;
  removeFromUsedLists(module, [&](Constant *kept) { return kept == mark; });
  mark->removeDeadConstantUsers();
  mark->eraseFromParent();
  return true;
}

bool is_kernel(const Function &function) {
  return function.getCallingConv() == CallingConv::PTX_Kernel ||
         function.getCallingConv() == CallingConv::AMDGPU_KERNEL;
}

SmallVector<CallBase *> calls_of(Module &module, StringRef name) {
  SmallVector<CallBase *> calls;
  if (Function *function = module.getFunction(name))
    for (User *user : function->users())
      if (auto *call = dyn_cast<CallBase>(user))
        calls.push_back(call);
  return calls;
}

void rewrite_constructor_lists(Module &module,
                               function_ref<void(MutableArrayRef<Constant *>)> rewrite) {
  for (const char *name : {"llvm.global_ctors", "llvm.global_dtors"}) {
    GlobalVariable *list = module.getNamedGlobal(name);
    auto *array = list ? dyn_cast<ConstantArray>(list->getInitializer()) : nullptr;
    if (!array)
      continue;
    SmallVector<Constant *> entries;
    for (Value *operand : array->operands()) {
      auto *entry = cast<Constant>(operand);
      Constant *members[] = {entry->getAggregateElement(0U), entry->getAggregateElement(1U),
                             entry->getAggregateElement(2U)};
      rewrite(members);
      entries.push_back(
          ConstantStruct::get(cast<StructType>(array->getType()->getElementType()), members));
    }
    list->setInitializer(ConstantArray::get(array->getType(), entries));
  }
}

void inherit_target(Function &function, const Function &model) {
  for (const char *name : {"target-cpu", "target-features"})
    if (model.hasFnAttribute(name))
      function.addFnAttr(model.getFnAttribute(name));
  if (model.nullPointerIsDefined())
    function.addFnAttr(Attribute::NullPointerIsValid);
  function.setConvergent();
  function.setDoesNotThrow();
}

} // namespace gridtest::toolchain
