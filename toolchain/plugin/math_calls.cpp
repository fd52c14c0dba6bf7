// Calls libm for the operations that the GPU back ends lack or approximate.
#include "toolchain/plugin/ir.h"
#include "toolchain/plugin/passes.h"
#include "toolchain/plugin/repairs.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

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

} // namespace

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
      note_repair(Repair::MathFunction, instruction);
      IRBuilder<> builder(&instruction);
      builder.SetCurrentDebugLocation(location_for_call(instruction));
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
