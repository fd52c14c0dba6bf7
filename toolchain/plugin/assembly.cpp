// Inline assembly that was written for a host.
//
// Most of it is an empty statement that hides values from the optimiser. Its constraints ask for a
// general register or for memory, and the GPU back ends crash on both. Such a statement keeps its
// meaning if every operand is in memory that an empty statement may read and write.
#include "toolchain/plugin/passes.h"
#include "toolchain/plugin/repairs.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;

bool is_memory(const InlineAsm::ConstraintInfo &operand) { return operand.isIndirect; }

/// On NVPTX "r" is a register of 32 bits. On AMD it is a scalar one, which a thread's value may not
/// fit.
bool is_for_a_host(const CallBase &call, const InlineAsm &assembly) {
  const auto is_word = [](Type *type) { return type->isIntegerTy(32); };
  Type *result = call.getType();
  const bool takes_r = call.getModule()->getTargetTriple().isNVPTX() &&
                       all_of(call.getFunctionType()->params(), is_word) &&
                       (result->isVoidTy() || is_word(result) ||
                        (result->isStructTy() && all_of(result->subtypes(), is_word)));
  return any_of(assembly.ParseConstraints(), [&](const InlineAsm::ConstraintInfo &operand) {
    return is_memory(operand) || operand.isMultipleAlternative ||
           any_of(operand.Codes, [&](StringRef code) {
             return is_contained({"m", "o", "V", "p", "X"}, code) || (code == "r" && !takes_r);
           });
  });
}

void pass_through_memory(CallInst &call, const InlineAsm &assembly) {
  IRBuilder<> builder(&call);
  IRBuilder<> entry(&*call.getFunction()->getEntryBlock().getFirstInsertionPt());
  const auto results = [&]() -> SmallVector<Type *> {
    if (call.getType()->isStructTy())
      return SmallVector<Type *>(call.getType()->subtypes());
    return SmallVector<Type *>(call.getType()->isVoidTy() ? 0 : 1, call.getType());
  }();

  SmallVector<Value *> addresses; // One for each constraint that is no clobber.
  SmallVector<Value *> outputs;
  unsigned next_argument = 0;
  for (const InlineAsm::ConstraintInfo &operand : assembly.ParseConstraints()) {
    if (operand.Type == InlineAsm::isClobber)
      continue;
    if (!operand.hasArg()) {
      addresses.push_back(outputs.emplace_back(entry.CreateAlloca(results[outputs.size()])));
      continue;
    }
    Value *argument = call.getArgOperand(next_argument++);
    if (is_memory(operand)) {
      addresses.push_back(argument);
      continue;
    }
    const auto &codes =
        operand.isMultipleAlternative ? operand.multipleAlternatives[0].Codes : operand.Codes;
    size_t tied = 0;
    const bool is_tied = !codes.empty() && to_integer(codes[0], tied) && tied < addresses.size();
    addresses.push_back(is_tied ? addresses[tied] : entry.CreateAlloca(argument->getType()));
    builder.CreateAlignedStore(argument, addresses.back(), Align(1));
  }

  const char *constraints =
      call.getModule()->getTargetTriple().isNVPTX() ? "l,~{memory}" : "v,~{memory}";
  InlineAsm *barrier =
      InlineAsm::get(FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false), "",
                     constraints, /*hasSideEffects=*/true);
  for (Value *address : addresses)
    builder.CreateCall(barrier, builder.CreateAddrSpaceCast(address, builder.getPtrTy()));

  if (!results.empty()) {
    Value *result = PoisonValue::get(call.getType());
    for (auto [index, output] : enumerate(outputs)) {
      Value *value = builder.CreateLoad(results[index], output);
      result = results.size() == 1 ? value : builder.CreateInsertValue(result, value, index);
    }
    call.replaceAllUsesWith(result);
  }
  call.eraseFromParent();
}

/// Whether it has only white space and comments.
bool does_nothing(const InlineAsm &assembly) {
  return all_of(split(assembly.getAsmString(), '\n'), [](StringRef line) {
    line = line.trim();
    return line.empty() || line.starts_with("#") || line.starts_with("//") ||
           (line.starts_with("/*") && line.find("*/") + 2 == line.size());
  });
}

} // namespace

bool repair_inline_assembly(Module &module) {
  bool changed = false;
  for (Function &function : module) {
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      auto *call = dyn_cast<CallBase>(&instruction);
      const auto *assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
      if (!assembly)
        continue;
      if (isa<CallBrInst>(call)) {
        refuse(*call, "'asm goto' is not supported on a GPU");
      } else if (does_nothing(*assembly) && is_for_a_host(*call, *assembly)) {
        note_repair(Repair::AsmConstraints, *call);
        pass_through_memory(*cast<CallInst>(call), *assembly);
        changed = true;
      } else if (module.getTargetTriple().isAMDGCN() &&
                 any_of(assembly->ParseConstraints(), is_memory)) {
        refuse(*call, "an 'asm' instruction for AMD cannot have a memory operand; pass its "
                      "address with the constraint \"v\"");
      }
    }
  }
  return changed;
}

/// Link-time optimisation puts `.lto_discard` before each file's assembly, for an assembler that
/// PTX never passes through.
bool drop_linker_directives(Module &module) {
  if (!module.getTargetTriple().isNVPTX() || module.getModuleInlineAsm().empty())
    return false;
  std::string kept;
  for (StringRef line : split(module.getModuleInlineAsm(), '\n'))
    if (!line.starts_with(".lto_discard"))
      (kept += line) += '\n';
  note_repair(Repair::FileScopeAsm, module);
  module.setModuleInlineAsm(kept);
  return true;
}

} // namespace gridtest::toolchain
