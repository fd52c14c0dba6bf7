// Makes ordinary C and C++ in one source file into code that the GPU back ends can take.
#include "toolchain/plugin/passes.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;

struct MathFunction {
  Intrinsic::ID intrinsic;
  const char *name; ///< For double. The one for float ends in f.
};

/// The intrinsics that a back end cannot compile, or compiles to an approximation.
constexpr MathFunction k_math_functions[] = {
    {Intrinsic::acos, "acos"},       {Intrinsic::asin, "asin"},     {Intrinsic::atan, "atan"},
    {Intrinsic::atan2, "atan2"},     {Intrinsic::cos, "cos"},       {Intrinsic::cosh, "cosh"},
    {Intrinsic::exp, "exp"},         {Intrinsic::exp10, "exp10"},   {Intrinsic::exp2, "exp2"},
    {Intrinsic::frexp, "frexp"},     {Intrinsic::ldexp, "ldexp"},   {Intrinsic::llrint, "llrint"},
    {Intrinsic::llround, "llround"}, {Intrinsic::log, "log"},       {Intrinsic::log10, "log10"},
    {Intrinsic::log2, "log2"},       {Intrinsic::lrint, "lrint"},   {Intrinsic::lround, "lround"},
    {Intrinsic::modf, "modf"},       {Intrinsic::pow, "pow"},       {Intrinsic::powi, "pow"},
    {Intrinsic::sin, "sin"},         {Intrinsic::sincos, "sincos"}, {Intrinsic::sinh, "sinh"},
    {Intrinsic::tan, "tan"},         {Intrinsic::tanh, "tanh"},
};

/// The library function that stands for an instruction, or null.
const char *math_function_for(const Instruction &instruction) {
  if (instruction.getOpcode() == Instruction::FRem)
    return "fmod";
  if (const auto *call = dyn_cast<IntrinsicInst>(&instruction))
    for (const MathFunction &function : k_math_functions)
      if (function.intrinsic == call->getIntrinsicID())
        return function.name;
  return nullptr;
}

/// Calls the library for one scalar operation. Types narrower than float are computed as float.
Value *call_scalar(IRBuilder<> &builder, StringRef name, Type *result, ArrayRef<Value *> operands) {
  Function *caller = builder.GetInsertBlock()->getParent();
  const bool is_double = operands[0]->getType()->isDoubleTy();
  Type *real = is_double ? builder.getDoubleTy() : builder.getFloatTy();
  const auto widened = [&](Type *type) { return type->isFloatingPointTy() ? real : type; };
  const auto narrow = [&](Value *value, Type *type) {
    return type->isFloatingPointTy() ? builder.CreateFPTrunc(value, type)
                                     : builder.CreateSExtOrTrunc(value, type);
  };

  SmallVector<Value *, 3> arguments;
  for (Value *operand : operands) {
    if (operand->getType()->isFloatingPointTy())
      operand = builder.CreateFPExt(operand, real);
    else if (name == "pow")
      operand = builder.CreateSIToFP(operand, real);
    arguments.push_back(operand);
  }
  const auto call = [&](Type *returned) {
    SmallVector<Type *, 3> types;
    for (Value *argument : arguments)
      types.push_back(argument->getType());
    return builder.CreateCall(
        caller->getParent()->getOrInsertFunction((name + (is_double ? "" : "f")).str(),
                                                 FunctionType::get(returned, types, false)),
        arguments);
  };

  auto *pair = dyn_cast<StructType>(result);
  if (!pair)
    return narrow(call(result->isIntegerTy() ? builder.getInt64Ty() : real), result);

  // C returns the second of two results through a pointer, and sincos the first one too.
  const auto add_output = [&](Type *type) {
    IRBuilder<> entry(&*caller->getEntryBlock().getFirstInsertionPt());
    AllocaInst *output = entry.CreateAlloca(widened(type));
    arguments.push_back(builder.CreateAddrSpaceCast(output, builder.getPtrTy()));
    return output;
  };
  AllocaInst *first_output = name == "sincos" ? add_output(real) : nullptr;
  AllocaInst *second_output = add_output(pair->getElementType(1));
  Value *first = call(first_output ? builder.getVoidTy() : real);
  if (first_output)
    first = builder.CreateLoad(real, first_output);
  Value *second = builder.CreateLoad(second_output->getAllocatedType(), second_output);
  Value *both =
      builder.CreateInsertValue(PoisonValue::get(pair), narrow(first, pair->getElementType(0)), 0);
  return builder.CreateInsertValue(both, narrow(second, pair->getElementType(1)), 1);
}

Value *call_for_each_element(IRBuilder<> &builder, StringRef name, FixedVectorType *type,
                             ArrayRef<Value *> operands) {
  Value *result = PoisonValue::get(type);
  for (unsigned index = 0; index < type->getNumElements(); ++index) {
    SmallVector<Value *, 2> elements;
    for (Value *operand : operands)
      elements.push_back(operand->getType()->isVectorTy()
                             ? builder.CreateExtractElement(operand, index)
                             : operand);
    result = builder.CreateInsertElement(
        result, call_scalar(builder, name, type->getElementType(), elements), index);
  }
  return result;
}

/// Turns the `byval` parameters of NVPTX functions into plain pointers. Kernels keep theirs, and so
/// do the arguments that match an ellipsis.
bool remove_byval(Module &module, bool copy_arguments) {
  if (!module.getTargetTriple().isNVPTX())
    return false;
  for (Function &function : module) {
    if (function.getCallingConv() != CallingConv::PTX_Kernel)
      for (Argument &parameter : function.args())
        parameter.removeAttr(Attribute::ByVal);
    for (Instruction &instruction : instructions(function)) {
      auto *call = dyn_cast<CallInst>(&instruction);
      for (unsigned index = 0; call && index < call->getFunctionType()->getNumParams(); ++index) {
        Type *type = call->getAttributes().getParamByValType(index);
        if (!type)
          continue;
        call->removeParamAttr(index, Attribute::ByVal);
        call->setTailCall(false);
        if (!copy_arguments)
          continue;
        AllocaInst *copy =
            IRBuilder<>(&*function.getEntryBlock().getFirstInsertionPt()).CreateAlloca(type);
        copy->setAlignment(std::max(copy->getAlign(), call->getParamAlign(index).valueOrOne()));
        IRBuilder<>(call).CreateMemCpy(copy, copy->getAlign(), call->getArgOperand(index),
                                       call->getParamAlign(index),
                                       module.getDataLayout().getTypeAllocSize(type));
        call->setArgOperand(index, copy);
      }
    }
  }
  return true;
}

} // namespace

/// On NVPTX clang passes every class by copying its bytes, even one with a copy constructor. A
/// callee that moves from a std::string parameter then leaves the caller to free it again. In C++
/// the argument is always a temporary made for the call, so its address is the right thing to pass.
/// In C it may be the caller's own variable.
bool pass_objects_in_place(Module &module) {
  const bool is_cxx =
      any_of(module, [](const Function &function) { return function.getName().starts_with("_Z"); });
  return remove_byval(module, /*copy_arguments=*/!is_cxx);
}

/// Gives code that was compiled without the plugin the same convention.
bool pass_copies_by_address(Module &module) {
  return remove_byval(module, /*copy_arguments=*/true);
}

/// Clang itself refuses these for NVPTX. For AMDGPU it makes bitcode that crashes the linker.
bool refuse_thread_locals(Module &module) {
  for (const GlobalVariable &variable : module.globals())
    if (variable.isThreadLocal())
      module.getContext().emitError("a GPU has no thread-local storage, which '" +
                                    demangle(variable.getName()) + "' needs");
  return false;
}

/// For a dynamically initialised inline variable or template member, clang's AMDGPU entry points
/// at the variable in the wrong address space, and the bitcode cannot be read back.
bool repair_constructor_lists(Module &module) {
  bool changed = false;
  for (const char *name : {"llvm.global_ctors", "llvm.global_dtors"}) {
    GlobalVariable *list = module.getNamedGlobal(name);
    auto *array = list ? dyn_cast<ConstantArray>(list->getInitializer()) : nullptr;
    if (!array)
      continue;
    auto *type = cast<StructType>(array->getType()->getElementType());
    SmallVector<Constant *> entries;
    for (Value *operand : array->operands()) {
      auto *entry = cast<Constant>(operand);
      Constant *variable = ConstantExpr::getPointerBitCastOrAddrSpaceCast(
          entry->getAggregateElement(2U), type->getElementType(2));
      entries.push_back(ConstantStruct::get(type, entry->getAggregateElement(0U),
                                            entry->getAggregateElement(1U), variable));
    }
    list->setInitializer(ConstantArray::get(array->getType(), entries));
    changed = true;
  }
  return changed;
}

/// `__cxa_guard_acquire` blocks the losers while the winner initialises a local static. Lanes in
/// lockstep would then wait for a winner that cannot run. So the losers only try, and everyone
/// waits after the initialiser, in a convergent call that the optimiser must keep behind it.
bool split_static_guards(Module &module) {
  Function *acquire = module.getFunction("__cxa_guard_acquire");
  if (!acquire || !acquire->isDeclaration())
    return false;
  FunctionCallee attempt =
      module.getOrInsertFunction("__gridtest_guard_try", acquire->getFunctionType());
  FunctionCallee wait = module.getOrInsertFunction(
      "__gridtest_guard_wait", Type::getVoidTy(module.getContext()), acquire->getArg(0)->getType());

  for (User *user : make_early_inc_range(acquire->users())) {
    auto *call = dyn_cast<CallInst>(user);
    auto *branch = call ? dyn_cast<BranchInst>(call->getParent()->getTerminator()) : nullptr;
    if (!branch || !branch->isConditional())
      continue;
    // The block before the attempt tests the guard's byte and skips all this when it is set.
    BasicBlock *quick_test = call->getParent()->getSinglePredecessor();
    BasicBlock *done = branch->getSuccessor(1);
    SmallVector<BasicBlock *, 2> slow_paths;
    for (BasicBlock *from : predecessors(done))
      if (from != quick_test)
        slow_paths.push_back(from);
    IRBuilder<> builder(SplitBlockPredecessors(done, slow_paths, ".wait")->getTerminator());
    builder.SetCurrentDebugLocation(call->getDebugLoc());
    builder.CreateCall(wait, call->getArgOperand(0))->setConvergent();
    call->setCalledFunction(attempt);
  }
  return true;
}

/// Clang turns calls of libm into intrinsics, and expects the back end to turn them back. Neither
/// GPU back end does. This runs last, so that calls with constant arguments are folded first.
bool call_math_library(Module &module) {
  bool changed = false;
  for (Function &function : module) {
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      const char *name = math_function_for(instruction);
      if (!name)
        continue;
      auto *call = dyn_cast<CallInst>(&instruction);
      const SmallVector<Value *, 2> operands(call ? call->args() : instruction.operands());
      auto *vector = dyn_cast<FixedVectorType>(instruction.getType());
      if (!vector && operands[0]->getType()->isVectorTy())
        continue;
      IRBuilder<> builder(&instruction);
      instruction.replaceAllUsesWith(
          vector ? call_for_each_element(builder, name, vector, operands)
                 : call_scalar(builder, name, instruction.getType(), operands));
      instruction.eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

} // namespace gridtest::toolchain
