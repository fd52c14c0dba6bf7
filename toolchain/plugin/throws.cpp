// Makes `throw` abort, with a message that names the place and what was thrown.
//
// Clang is told to accept exceptions and to emit no handlers, so a `try` is just its body. What is
// left of a throw is a call with the object and its type's description. That description would need
// the host's runtime, so all that the message takes from it is worked out here.
#include "toolchain/plugin/ir.h"
#include "toolchain/plugin/passes.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;

/// Where an object of the described type has its `std::exception`, if that is at a fixed place.
std::optional<int64_t> exception_offset(const Value *description) {
  // After two words, a class with one plain base has that base. Any other class with bases has two
  // numbers, and then each base with its offset and flags.
  constexpr unsigned k_only_base = 2, k_first_base = 4, k_virtual = 1, k_offset_shift = 8;
  const auto *global = dyn_cast<GlobalVariable>(description->stripPointerCasts());
  if (global && global->getName() == "_ZTISt9exception")
    return 0;
  if (!global || !global->hasInitializer())
    return std::nullopt;
  const Constant &fields = *global->getInitializer();
  if (fields.getNumOperands() == k_only_base + 1)
    return exception_offset(fields.getOperand(k_only_base));
  for (unsigned base = k_first_base; base + 1 < fields.getNumOperands(); base += 2) {
    const auto *place = dyn_cast<ConstantInt>(fields.getOperand(base + 1));
    if (place && (place->getZExtValue() & k_virtual) == 0)
      if (const std::optional<int64_t> within = exception_offset(fields.getOperand(base)))
        return *within + (place->getSExtValue() >> k_offset_shift);
  }
  return std::nullopt;
}

void replace_throw(CallBase &call) {
  const Value *description = call.getArgOperand(1);
  const StringRef symbol = description->stripPointerCasts()->getName();
  std::string text = demangle(symbol);
  text = symbol.empty() ? "An exception" : text.substr(strlen("typeinfo for "));
  if (const DebugLoc &place = call.getDebugLoc())
    text = (place->getFilename() + ":" + Twine(place.getLine()) + ": " + text).str();

  IRBuilder<> builder(&call);
  PointerType *pointer = builder.getPtrTy();
  Value *object = call.getArgOperand(0);
  Value *exception = ConstantPointerNull::get(pointer), *words = exception;
  if (const std::optional<int64_t> offset = exception_offset(description))
    exception = builder.CreatePtrAdd(object, builder.getInt64(*offset));
  else if (symbol == "_ZTIPKc" || symbol == "_ZTIPc")
    words = builder.CreateLoad(pointer, object);
  Value *opening = builder.CreateGlobalString(text, "thrown", k_global_address_space);
  builder.CreateCall(call.getModule()->getOrInsertFunction("__gridtest_throw", builder.getVoidTy(),
                                                           pointer, pointer, pointer),
                     {builder.CreateAddrSpaceCast(opening, pointer), exception, words});
  call.eraseFromParent();
}

} // namespace

bool abort_at_throws(Module &module) {
  const auto throws = calls_of(module, "__cxa_throw");
  for (CallBase *call : throws)
    replace_throw(*call);
  return !throws.empty();
}

} // namespace gridtest::toolchain
