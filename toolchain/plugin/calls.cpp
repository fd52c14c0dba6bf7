// Makes callers and callees agree on their arguments.
#include "gridtest/protocol/runtime.h"
#include "toolchain/plugin/ir.h"
#include "toolchain/plugin/passes.h"
#include "toolchain/plugin/repairs.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;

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
        if (!copy_arguments)
          note_repair(Repair::ClassByValue, *call);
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

/// The struct whose last member a variadic call passes at `index`, if clang took one apart there.
/// It loads each member in turn, and does not promise that they are defined as it does of scalars.
StructType *struct_ending_at(const CallInst &call, unsigned index) {
  const auto *load = dyn_cast<LoadInst>(call.getArgOperand(index));
  const auto *member = load ? dyn_cast<GEPOperator>(load->getPointerOperand()) : nullptr;
  auto *type = member ? dyn_cast<StructType>(member->getSourceElementType()) : nullptr;
  if (!type || member->getNumIndices() != 2 ||
      cast<ConstantInt>(member->getOperand(2))->getZExtValue() + 1 != type->getNumElements() ||
      call.getFunctionType()->getNumParams() + type->getNumElements() > index + 1)
    return nullptr;
  for (auto [back, element] : enumerate(reverse(type->elements())))
    if (call.paramHasAttr(index - back, Attribute::NoUndef) ||
        call.getArgOperand(index - back)->getType() != element)
      return nullptr;
  return type;
}

/// One argument with the struct's size and alignment.
Value *join_members(IRBuilder<> &builder, StructType *type, ArrayRef<Value *> members) {
  const DataLayout &layout = builder.GetInsertBlock()->getDataLayout();
  // The type lacks what `alignas` has added, which the first member's load shows.
  Align alignment = layout.getABITypeAlign(type);
  if (const auto *first = dyn_cast<LoadInst>(members.front());
      first && isAligned(first->getAlign(), layout.getTypeAllocSize(type)))
    alignment = std::max(alignment, first->getAlign());
  Type *aligner = ArrayType::get(FixedVectorType::get(builder.getInt8Ty(), alignment.value()), 0);
  Value *whole = PoisonValue::get(StructType::get(type, aligner));
  for (auto [index, member] : enumerate(members))
    whole = builder.CreateInsertValue(whole, member, {0, static_cast<unsigned>(index)});
  return whole;
}

void join_structs(CallInst &call) {
  IRBuilder<> builder(&call);
  const AttributeList old = call.getAttributes();
  SmallVector<Value *> arguments;
  SmallVector<AttributeSet> attributes;
  for (unsigned index = 0; index < call.arg_size(); ++index) {
    arguments.push_back(call.getArgOperand(index));
    attributes.push_back(old.getParamAttrs(index));
    StructType *type = struct_ending_at(call, index);
    if (!type || type->getNumElements() < 2)
      continue;
    const size_t first = arguments.size() - type->getNumElements();
    arguments[first] = join_members(builder, type, ArrayRef(arguments).drop_front(first));
    attributes[first] = {};
    arguments.truncate(first + 1);
    attributes.truncate(first + 1);
  }
  if (arguments.size() == call.arg_size())
    return;
  note_repair(Repair::VariadicStruct, call);
  CallInst *joined = builder.CreateCall(call.getFunctionType(), call.getCalledOperand(), arguments);
  joined->setAttributes(
      AttributeList::get(call.getContext(), old.getFnAttrs(), old.getRetAttrs(), attributes));
  call.replaceAllUsesWith(joined);
  call.eraseFromParent();
}

/// A function without parameters or result that calls `target` with as many of `main`'s arguments
/// as it takes, or null if it takes something else.
Function *call_with_main_arguments(Function &target) {
  Module &module = *target.getParent();
  IRBuilder<> builder(module.getContext());
  auto *layout = StructType::get(builder.getInt32Ty(), builder.getPtrTy(), builder.getPtrTy());
  const ArrayRef<Type *> wanted = target.getFunctionType()->params();
  if (wanted != layout->elements().take_front(wanted.size()))
    return nullptr;
  Function *thunk = Function::Create(FunctionType::get(builder.getVoidTy(), false),
                                     GlobalValue::InternalLinkage, "__gridtest_call", module);
  inherit_target(*thunk, target);
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", thunk));
  Constant *saved = module.getOrInsertGlobal(protocol::k_main_arguments_symbol, layout, [&] {
    return new GlobalVariable(module, layout, /*isConstant=*/false, GlobalValue::ExternalLinkage,
                              nullptr, protocol::k_main_arguments_symbol, nullptr,
                              GlobalValue::NotThreadLocal, k_global_address_space);
  });
  SmallVector<Value *, 3> arguments;
  for (auto [index, type] : enumerate(wanted))
    arguments.push_back(builder.CreateLoad(type, builder.CreateStructGEP(layout, saved, index)));
  builder.CreateCall(&target, arguments);
  builder.CreateRetVoid();
  return thunk;
}

} // namespace

/// On NVPTX clang passes every class by copying its bytes, even one with a copy constructor. A
/// callee that moves from a std::string parameter then leaves the caller to free it again. In C++
/// the argument is always a temporary made for the call, so its address is the right thing to pass.
/// In C it may be the caller's own variable.
bool pass_objects_in_place(Module &module) {
  const bool is_c = take_mark(module, "__gridtest_source_is_c");
  return remove_byval(module, /*copy_arguments=*/is_c) || is_c;
}

/// Gives code that was compiled without the plugin the same convention.
bool pass_copies_by_address(Module &module) {
  return remove_byval(module, /*copy_arguments=*/true);
}

/// On NVPTX clang passes a struct to an ellipsis member by member, so that its padding is lost,
/// while `va_arg` reads it whole.
bool keep_variadic_structs_whole(Module &module) {
  if (!module.getTargetTriple().isNVPTX())
    return false;
  for (Function &function : module)
    for (Instruction &instruction : make_early_inc_range(instructions(function)))
      if (auto *call = dyn_cast<CallInst>(&instruction);
          call && call->getFunctionType()->isVarArg())
        join_structs(*call);
  return true;
}

/// crt1 calls constructors and destructors as `void ()`. glibc gives them `main`'s arguments.
bool match_constructor_signatures(Module &module) {
  rewrite_constructor_lists(module, [&](MutableArrayRef<Constant *> entry) {
    auto *target = dyn_cast<Function>(entry[1]->stripPointerCasts());
    if (!target || (target->arg_empty() && target->getReturnType()->isVoidTy()))
      return;
    Function *thunk = call_with_main_arguments(*target);
    if (!thunk)
      return refuse(*target,
                    "a constructor or destructor function takes nothing, or main's arguments");
    note_repair(Repair::ConstructorArguments, *target);
    entry[1] = thunk;
  });
  return true;
}

/// The optimiser runs constructors at link time where it can. It must not take these for unset.
bool keep_start_up_values(Module &module) {
  for (const char *name : {protocol::k_main_arguments_symbol, "environ"})
    if (GlobalVariable *variable = module.getNamedGlobal(name))
      variable->setExternallyInitialized(true);
  return true;
}

/// crt1 passes three arguments whatever `main` takes. Left so, the call would be an indirect one
/// with the wrong prototype, which PTX does not define.
bool match_main_signature(Module &module) {
  Function *main = module.getFunction("main");
  if (!main)
    return false;
  for (User *user : make_early_inc_range(main->users())) {
    auto *call = dyn_cast<CallInst>(user);
    if (!call || call->getCalledOperand() != main || call->arg_size() <= main->arg_size() ||
        call->getType() != main->getReturnType())
      continue;
    const SmallVector<Value *, 3> arguments(call->arg_begin(),
                                            call->arg_begin() + main->arg_size());
    note_repair(Repair::MainSignature, *main);
    call->replaceAllUsesWith(IRBuilder<>(call).CreateCall(main, arguments));
    call->eraseFromParent();
  }
  return true;
}

} // namespace gridtest::toolchain
