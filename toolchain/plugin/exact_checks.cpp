// Makes the checks follow IEEE 754, whatever floating-point flags the file has.
//
// Under -ffast-math clang promises, on every operation, parameter and result, that there is no NaN,
// and no pragma takes all of that back. The code under test must keep those promises, since it
// ships with them. So only two kinds of function change:
//   - A *check* calls `__gridtest_exact`. It and all that it calls, such as an `operator==` or a
//     predicate, lose every flag.
//   - A *holder* calls a check, as a test's body does. It and the library functions that it calls,
//     such as `std::isnan`, lose the promises about NaNs and infinities.
// Callees are copied, since the code under test may call them too. Each comparison takes its
// operands through an opaque call, so that nothing is inferred from the code that made them. When
// the program has been optimised those calls go, and the comparisons are made on bits.
#include "gridtest/protocol/test_records.h"
#include "toolchain/plugin/ir.h"
#include "toolchain/plugin/passes.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;

constexpr StringLiteral k_opaque_prefix = "__gridtest_opaque_";

bool flushes_denormals(const Function &function) {
  return function.getDenormalMode(APFloat::IEEEsingle()) != DenormalMode::getIEEE() ||
         function.getDenormalMode(APFloat::IEEEdouble()) != DenormalMode::getIEEE();
}

/// Fusing alone does not count: it is the default.
bool is_relaxed(const Function &function) {
  return flushes_denormals(function) ||
         any_of(instructions(function), [](const Instruction &instruction) {
           if (!isa<FPMathOperator>(instruction))
             return false;
           FastMathFlags flags = instruction.getFastMathFlags();
           flags.setAllowContract(false);
           return flags.any();
         });
}

/// Whether a function is in the namespace std, testing or gridtest, or local to one that is.
bool is_library_function(const Function &function) {
  StringRef name = function.getName();
  if (!name.consume_front("_Z"))
    return false;
  name = name.ltrim("ZNKVRO");
  return name.starts_with("St") || name.starts_with("7testing") || name.starts_with("8gridtest");
}

Value *opaque(IRBuilder<> &builder, Value *value) {
  if (isa<ConstantFP>(value))
    return value;
  std::string name = k_opaque_prefix.str();
  raw_string_ostream(name) << *value->getType();
  FunctionCallee identity = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, value->getType(), value->getType());
  auto *declared = cast<Function>(identity.getCallee());
  declared->setDoesNotAccessMemory();
  declared->setDoesNotThrow();
  declared->setWillReturn();
  return builder.CreateCall(identity, value);
}

Value *bits_of(IRBuilder<> &builder, Value *value) {
  Type *type = value->getType();
  return builder.CreateBitCast(
      value, type->getWithNewType(builder.getIntNTy(type->getScalarSizeInBits())));
}

/// Widens a float that the hardware would first flush to zero.
void widen_exactly(FPExtInst &widening) {
  IRBuilder<> builder(&widening);
  Value *bits = bits_of(builder, widening.getOperand(0));
  Value *size = builder.CreateAnd(bits, INT32_MAX);
  Value *denormal = builder.CreateFMul(builder.CreateUIToFP(size, builder.getDoubleTy()),
                                       ConstantFP::get(builder.getDoubleTy(), 0x1p-149));
  denormal =
      builder.CreateSelect(builder.CreateIsNeg(bits), builder.CreateFNeg(denormal), denormal);
  widening.replaceAllUsesWith(
      builder.CreateSelect(builder.CreateICmpULT(size, builder.getInt32(1 << 23)), denormal,
                           builder.CreateFPExt(widening.getOperand(0), builder.getDoubleTy())));
  widening.eraseFromParent();
}

template <class Attributed> void forget_classes(Attributed &attributed) {
  attributed.removeRetAttr(Attribute::NoFPClass);
  for (unsigned index = 0; index < attributed.arg_size(); ++index)
    attributed.removeParamAttr(index, Attribute::NoFPClass);
  for (const char *promise :
       {"no-nans-fp-math", "no-infs-fp-math", "no-signed-zeros-fp-math", "unsafe-fp-math"})
    attributed.removeFnAttr(promise);
}

enum class Role { Check, Holder };

void harden(Function &function, Role role) {
  forget_classes(function);
  const bool flushes = flushes_denormals(function);
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (auto *call = dyn_cast<CallBase>(&instruction))
      forget_classes(*call);
    if (isa<FPMathOperator>(instruction)) {
      if (role == Role::Check)
        instruction.copyFastMathFlags(FastMathFlags());
      instruction.setHasNoNaNs(false);
      instruction.setHasNoInfs(false);
    }
    const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
    if (isa<FCmpInst>(instruction) ||
        (intrinsic && intrinsic->getIntrinsicID() == Intrinsic::is_fpclass)) {
      IRBuilder<> builder(&instruction);
      for (Use &operand : instruction.operands())
        if (operand->getType()->isFPOrFPVectorTy())
          operand = opaque(builder, operand);
    } else if (auto *widening = dyn_cast<FPExtInst>(&instruction);
               widening && flushes && widening->getSrcTy()->isFloatTy()) {
      widen_exactly(*widening);
    }
  }
  // A check may look at the bits of what it is given.
  IRBuilder<> entry(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (Argument &parameter : function.args()) {
    if (role == Role::Check && parameter.getType()->isFloatingPointTy()) {
      Value *hidden = opaque(entry, &parameter);
      parameter.replaceUsesWithIf(hidden, [&](Use &use) { return use.getUser() != hidden; });
    }
  }
}

/// Hardens functions, and gives them hardened copies of their callees.
void harden_with_callees(ArrayRef<Function *> roots, Role role,
                         const SetVector<Function *> &checks) {
  DenseMap<Function *, Function *> copies;
  SmallVector<Function *> all(roots);
  for (size_t next = 0; next < all.size(); ++next) {
    for (Instruction &instruction : instructions(*all[next])) {
      auto *call = dyn_cast<CallBase>(&instruction);
      Function *callee = call ? call->getCalledFunction() : nullptr;
      if (!callee || callee->isDeclaration() || callee->isInterposable() ||
          checks.contains(callee) || (role == Role::Holder && !is_library_function(*callee)))
        continue;
      Function *&copy = copies[callee];
      if (!copy) {
        ValueToValueMapTy values;
        copy = CloneFunction(callee, values);
        copy->setComdat(nullptr);
        copy->setLinkage(GlobalValue::InternalLinkage);
        all.push_back(copy);
      }
      call->setCalledFunction(copy);
      Function *const made = copy;
      copies[made] = made;
    }
  }
  for (Function *function : all)
    harden(*function, role);
}

Value *compare_bits(FCmpInst &comparison) {
  IRBuilder<> builder(&comparison);
  Value *infinity = bits_of(builder, ConstantFP::getInfinity(comparison.getOperand(0)->getType()));
  Value *unordered = Constant::getNullValue(comparison.getType());
  const auto place_in_order = [&](Value *number) {
    Value *bits = bits_of(builder, number);
    Value *size =
        builder.CreateAnd(bits, APInt::getSignedMaxValue(bits->getType()->getScalarSizeInBits()));
    unordered = builder.CreateOr(builder.CreateICmpUGT(size, infinity), unordered);
    return builder.CreateSelect(builder.CreateIsNeg(bits), builder.CreateNeg(size), size);
  };
  Value *a = place_in_order(comparison.getOperand(0));
  Value *b = place_in_order(comparison.getOperand(1));
  // A predicate has a bit for each outcome that it accepts.
  const unsigned accepted = comparison.getPredicate();
  Value *result = Constant::getNullValue(comparison.getType());
  for (auto [outcome, test] : {std::pair{CmpInst::FCMP_OEQ, CmpInst::ICMP_EQ},
                               {CmpInst::FCMP_OGT, CmpInst::ICMP_SGT},
                               {CmpInst::FCMP_OLT, CmpInst::ICMP_SLT}})
    if (accepted & outcome)
      result = builder.CreateOr(builder.CreateICmp(test, a, b), result);
  return accepted & CmpInst::FCMP_UNO ? builder.CreateOr(result, unordered)
                                      : builder.CreateAnd(result, builder.CreateNot(unordered));
}

} // namespace

bool make_checks_exact(Module &module) {
  SetVector<Function *> checks;
  for (CallBase *mark : calls_of(module, protocol::k_exact_function)) {
    checks.insert(mark->getFunction());
    mark->eraseFromParent();
  }
  if (checks.empty())
    return false;
  // Even here a value may come from a file with other flags.
  if (none_of(module, is_relaxed)) {
    for (Function *check : checks)
      harden(*check, Role::Check);
    return true;
  }
  SetVector<Function *> holders;
  for (Function *check : checks)
    for (User *user : check->users())
      if (auto *call = dyn_cast<CallBase>(user); call && !checks.contains(call->getFunction()))
        holders.insert(call->getFunction());
  harden_with_callees(checks.getArrayRef(), Role::Check, checks);
  harden_with_callees(holders.getArrayRef(), Role::Holder, checks);
  return true;
}

bool finish_exact_checks(Module &module) {
  DenseMap<Function *, bool> relaxed;
  for (Function &identity : make_early_inc_range(module)) {
    if (!identity.getName().starts_with(k_opaque_prefix))
      continue;
    for (CallBase *call : calls_of(module, identity.getName())) {
      Value *value = call->getArgOperand(0);
      // The optimiser makes poison of a NaN that it was promised it would not meet.
      if (isa<UndefValue>(value))
        value = ConstantFP::getQNaN(value->getType());
      auto [known, is_new] = relaxed.try_emplace(call->getFunction());
      if (is_new)
        known->second = is_relaxed(*call->getFunction());
      if (known->second) {
        value = IRBuilder<>(call).CreateFreeze(value);
        for (User *user : SmallSetVector<User *, 4>(call->user_begin(), call->user_end())) {
          if (auto *comparison = dyn_cast<FCmpInst>(user)) {
            comparison->replaceAllUsesWith(compare_bits(*comparison));
            comparison->eraseFromParent();
          }
        }
      }
      call->replaceAllUsesWith(value);
      call->eraseFromParent();
    }
    identity.eraseFromParent();
  }
  return true;
}

} // namespace gridtest::toolchain
