// Steers optimised code around the faults of clang 22's AMD back end.
#include "toolchain/plugin/ir.h"
#include "toolchain/plugin/passes.h"
#include "toolchain/plugin/repairs.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/TargetParser/TargetParser.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;

/// Gives `repair` each instruction. It returns what is to replace that, or null.
bool replace_on_amd(Module &module, function_ref<Value *(IRBuilder<> &, Instruction &)> repair) {
  if (!module.getTargetTriple().isAMDGCN())
    return false;
  IRBuilder<> builder(module.getContext());
  for (Function &function : module) {
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      builder.SetInsertPoint(&instruction);
      if (Value *replacement = repair(builder, instruction)) {
        instruction.replaceAllUsesWith(replacement);
        instruction.eraseFromParent();
      }
    }
  }
  return true;
}

bool is_intrinsic(const Instruction &instruction, Intrinsic::ID id) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return call && call->getIntrinsicID() == id;
}

/// The back end divides in a narrower type if both operands fit one, though the quotient may not.
Value *divide_signed(IRBuilder<> &builder, Instruction &division) {
  Value *dividend = division.getOperand(0), *divisor = division.getOperand(1);
  const DataLayout &layout = division.getDataLayout();
  // The back end widens what has fewer than 32 bits, but there the quotient must fit.
  if (isa<Constant>(divisor) || isKnownNonNegative(divisor, layout) ||
      isKnownNonNegative(dividend, layout) ||
      (!division.getFunction()->hasOptNone() && ComputeNumSignBits(dividend, layout) == 1))
    return nullptr;
  note_repair(Repair::SignedDivision, division);
  return builder.CreateSelect(
      builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(divisor->getType())),
      builder.CreateNeg(dividend), builder.Insert(division.clone()));
}

/// The back end knows nothing of a value that has passed through a register of ours.
void hide_range(IRBuilder<> &builder, Use &operand) {
  Type *type = operand->getType();
  operand = builder.CreateCall(
      InlineAsm::get(FunctionType::get(type, type, false), "", "=v,0", false), operand.get());
}

/// The back end divides numbers of up to 24 bits as floats, where the quotient of one with more
/// than 22 can be rounded up to the next whole number. Without its own passes, it also takes copies
/// of the sign bit for leading zeros.
void avoid_float_division(IRBuilder<> &builder, Instruction &division, bool is_signed) {
  const DataLayout &layout = division.getDataLayout();
  const auto bits_of = [&](const Value *operand) {
    return is_signed ? ComputeMaxSignificantBits(operand, layout, nullptr, &division)
                     : computeKnownBits(operand, layout, nullptr, &division).countMaxActiveBits();
  };
  Use &dividend = division.getOperandUse(0);
  if (!division.getType()->isIntegerTy(32) && !division.getType()->isIntegerTy(64))
    return;
  if (const unsigned bits = bits_of(dividend);
      bits > 22 && bits <= 24 && !isa<Constant>(division.getOperand(1))) {
    note_repair(Repair::MediumDivision, division);
    hide_range(builder, dividend);
  }
  for (Use &operand : division.operands()) {
    if (!is_signed && division.getFunction()->hasOptNone() &&
        !isKnownNonNegative(operand, layout) && ComputeNumSignBits(operand, layout) > 1) {
      note_repair(Repair::UnsignedDivision, division);
      hide_range(builder, operand);
    }
  }
}

/// A local's address at a constant offset, perhaps as a number.
bool is_stack_address(const Value *value) {
  if (const auto *number = dyn_cast<PtrToIntInst>(value))
    value = number->getOperand(0);
  return value->getType()->isPointerTy() && isa<AllocaInst>(value->stripInBoundsConstantOffsets());
}

/// Whether the back end may make a selection of it. It keeps small arrays in registers.
bool may_be_selected(const Use &operand) {
  if (const auto *store = dyn_cast<StoreInst>(operand.getUser())) {
    const auto *local = dyn_cast<AllocaInst>(getUnderlyingObject(store->getPointerOperand()));
    return operand.getOperandNo() == 0 && local &&
           isa<ArrayType, VectorType>(local->getAllocatedType());
  }
  return isa<SelectInst, InsertElementInst>(operand.getUser());
}

} // namespace

/// The back end works out a local's address just before the scalar selection that takes it, with an
/// addition that overwrites the condition.
bool hide_selected_addresses(Module &module) {
  return replace_on_amd(module, [](IRBuilder<> &builder, Instruction &instruction) -> Value * {
    for (Use &operand : instruction.operands())
      if (may_be_selected(operand) && is_stack_address(operand.get())) {
        note_repair(Repair::SelectedAddress, instruction);
        hide_range(builder, operand);
      }
    return nullptr;
  });
}

bool repair_divisions(Module &module) {
  return replace_on_amd(module, [](IRBuilder<> &builder, Instruction &instruction) -> Value * {
    const unsigned opcode = instruction.getOpcode();
    if (instruction.isIntDivRem())
      avoid_float_division(builder, instruction,
                           opcode == Instruction::SDiv || opcode == Instruction::SRem);
    return opcode == Instruction::SDiv ? divide_signed(builder, instruction) : nullptr;
  });
}

/// The back end saves the stack pointer divided by the number of lanes, which is right only where
/// the stack is addressed for a whole wave.
bool keep_stack_pointers_whole(Module &module) {
  return replace_on_amd(module, [](IRBuilder<> &builder, Instruction &instruction) -> Value * {
    Type *word = builder.getInt32Ty();
    if (is_intrinsic(instruction, Intrinsic::stacksave)) {
      note_repair(Repair::StackPointer, instruction);
      return builder.CreateIntToPtr(
          builder.CreateCall(InlineAsm::get(FunctionType::get(word, false), "s_mov_b32 $0, s32",
                                            "=s,~{memory}", /*hasSideEffects=*/true)),
          instruction.getType());
    }
    if (!is_intrinsic(instruction, Intrinsic::stackrestore))
      return nullptr;
    Value *saved = builder.CreateIntrinsic(word, Intrinsic::amdgcn_readfirstlane,
                                           builder.CreatePtrToInt(instruction.getOperand(0), word));
    return builder.CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(), word, false),
                                             "s_mov_b32 s32, $0", "s,~{memory}",
                                             /*hasSideEffects=*/true),
                              saved);
  });
}

/// Where it is addressed for a whole wave, `alloca` gives the stack pointer without that division.
bool unscale_stack_allocations(Module &module) {
  return replace_on_amd(module, [](IRBuilder<> &builder, Instruction &instruction) -> Value * {
    auto *allocation = dyn_cast<AllocaInst>(&instruction);
    if (!allocation || allocation->isStaticAlloca())
      return nullptr;
    const AMDGPU::IsaVersion version = AMDGPU::getIsaVersion(
        instruction.getFunction()->getFnAttribute("target-cpu").getValueAsString());
    if (version.Major > 10 || (version.Major == 9 && version.Minor >= 4))
      return nullptr;
    note_repair(Repair::StackAllocation, instruction);
    builder.SetInsertPoint(allocation->getNextNode());
    Value *scaled = builder.CreatePtrToInt(allocation, builder.getInt32Ty());
    Value *lanes = builder.CreateIntrinsic(Intrinsic::amdgcn_wavefrontsize, {});
    allocation->replaceUsesWithIf(
        builder.CreateIntToPtr(builder.CreateUDiv(scaled, lanes), allocation->getType()),
        [&](const Use &use) {
          return use.getUser() != scaled && !isa<LifetimeIntrinsic>(use.getUser());
        });
    return nullptr;
  });
}

/// For an `optnone` function the back end leaves out passes that its 16-bit registers need. The
/// optimiser has run, so without the attribute the code stays as unoptimised as it is. The -O0 back
/// end has none of those passes, and there a swap of eight bytes has to be two of four.
bool avoid_unoptimised_selection(Module &module) {
  const bool is_amd =
      replace_on_amd(module, [](IRBuilder<> &builder, Instruction &swap) -> Value * {
        if (!is_intrinsic(swap, Intrinsic::bswap) || !swap.getFunction()->hasOptNone())
          return nullptr;
        note_repair(Repair::ByteSwap, swap);
        if (!swap.getType()->isIntegerTy(64))
          return nullptr;
        const auto swapped_half = [&](unsigned from) {
          Value *half = builder.CreateTrunc(builder.CreateLShr(swap.getOperand(0), from),
                                            builder.getInt32Ty());
          return builder.CreateShl(
              builder.CreateZExt(builder.CreateUnaryIntrinsic(Intrinsic::bswap, half),
                                 swap.getType()),
              32 - from);
        };
        Value *high = swapped_half(0);
        return builder.CreateOr(high, swapped_half(32));
      });
  for (Function &function : module)
    if (is_amd)
      function.removeFnAttr(Attribute::OptimizeNone);
  return is_amd;
}

/// A local function need not save registers, since its callers learn which ones it uses. But they
/// do not ask that of one that is `nobuiltin`, as every `operator new` and `operator delete` is.
bool save_allocator_registers(Module &module) {
  if (!module.getTargetTriple().isAMDGCN())
    return false;
  for (Function &function : module) {
    if (function.hasLocalLinkage() && function.hasFnAttribute(Attribute::NoBuiltin)) {
      function.removeFnAttr(Attribute::NoBuiltin);
      note_repair(Repair::AllocatorRegisters, function);
    }
  }
  return true;
}

/// For gfx11 the back end expands a trap into a loop at the function's end. If the trap is the last
/// of its block, it then overlooks the blocks in between, and leaves their calls unfinished.
bool follow_traps(Module &module) {
  bool changed = false;
  for (CallBase *trap : calls_of(module, "llvm.trap")) {
    if (!trap->getFunction()->getFnAttribute("target-cpu").getValueAsString().starts_with("gfx11"))
      continue;
    if (trap->getParent() != &trap->getFunction()->back())
      note_repair(Repair::Trap, *trap);
    IRBuilder<> builder(trap->getNextNode());
    builder.CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(), false), "", "", true));
    changed = true;
  }
  return changed;
}

} // namespace gridtest::toolchain
