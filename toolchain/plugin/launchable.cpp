// The compiler's part in `gridtest::launch` and in `<<<>>>` on the device.
#include "toolchain/plugin/launchable.h"

#include "gridtest/protocol/inner_launches.h"
#include "gridtest/protocol/runtime.h"
#include "toolchain/plugin/ir.h"
#include "toolchain/plugin/passes.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;

void add_pointer_offsets(const DataLayout &layout, Type *type, uint64_t offset,
                         SmallVectorImpl<uint16_t> &offsets) {
  if (offset >= protocol::k_max_argument_bytes)
    return;
  if (type->isPointerTy() && layout.getTypeAllocSize(type) == sizeof(uint64_t))
    offsets.push_back(offset);
  if (auto *record = dyn_cast<StructType>(type))
    for (auto [index, member] : enumerate(record->elements()))
      add_pointer_offsets(layout, member,
                          offset + layout.getStructLayout(record)->getElementOffset(index),
                          offsets);
  if (!type->isArrayTy())
    return;
  Type *element = type->getArrayElementType();
  for (uint64_t index = 0;
       index < std::min<uint64_t>(type->getArrayNumElements(), protocol::k_max_argument_bytes);
       ++index)
    add_pointer_offsets(layout, element, offset + index * layout.getTypeAllocSize(element),
                        offsets);
}

/// As `protocol::Launchable::parameters`.
SmallVector<uint16_t> describe_parameters(const Function &kernel) {
  const DataLayout &layout = kernel.getDataLayout();
  SmallVector<uint16_t> words = {static_cast<uint16_t>(kernel.arg_size())};
  for (const Argument &parameter : kernel.args()) {
    Type *in_memory = parameter.getPointeeInMemoryValueType();
    Type *type = in_memory ? in_memory : parameter.getType();
    const Align natural = layout.getABITypeAlign(type);
    SmallVector<uint16_t> pointers;
    add_pointer_offsets(layout, type, 0, pointers);
    words.push_back(std::min<uint64_t>(layout.getTypeAllocSize(type), UINT16_MAX));
    words.push_back((in_memory ? parameter.getParamAlign().value_or(natural) : natural).value());
    words.push_back(pointers.size());
    words.append(pointers);
  }
  return words;
}

/// A call through a pointer may reach anything.
bool can_reach(const Function &kernel, const GlobalVariable *variable) {
  SetVector<const Function *> reached;
  reached.insert(&kernel);
  for (size_t index = 0; variable && index < reached.size(); ++index) {
    for (const Instruction &instruction : instructions(*reached[index])) {
      const auto *call = dyn_cast<CallBase>(&instruction);
      if (call && call->getCalledFunction())
        reached.insert(call->getCalledFunction());
      else if (call && !call->isInlineAsm())
        return true;
      if (any_of(instruction.operands(),
                 [&](const Value *operand) { return operand->stripPointerCasts() == variable; }))
        return true;
    }
  }
  return false;
}

GlobalVariable *add_constant(Module &module, Constant *value, const Twine &name = "") {
  return new GlobalVariable(module, value->getType(), /*isConstant=*/true,
                            GlobalValue::PrivateLinkage, value, name, nullptr,
                            GlobalValue::NotThreadLocal, k_global_address_space);
}

Constant *generic(Constant *pointer) {
  return ConstantExpr::getPointerBitCastOrAddrSpaceCast(
      pointer, PointerType::getUnqual(pointer->getContext()));
}

} // namespace

void keep_launchable(Function &kernel) {
  Module &module = *kernel.getParent();
  if (kernel.hasLocalLinkage()) {
    std::string identity = module.getSourceFileName();
    for (const Function &function : module)
      identity += function.getName();
    kernel.setName(kernel.getName() + "__intern__" + utohexstr(xxh3_64bits(identity), true));
    kernel.setComdat(nullptr);
    kernel.setLinkage(GlobalValue::ExternalLinkage);
  }
  // Nothing else will refer to it, and it may be defined in another file or an archive.
  appendToCompilerUsed(module, &kernel);
}

bool note_launch_sites(Module &module) {
  const SmallVector<CallBase *> calls = [&] {
    SmallVector<CallBase *> found;
    for (Function &function : module)
      if (function.getName().contains("cudaGetParameterBuffer"))
        found.append(calls_of(module, function.getName()));
    // The library's own two names for it call each other.
    erase_if(found, [](const CallBase *call) {
      return call->getFunction()->getName().contains("GetParameterBuffer");
    });
    return found;
  }();
  for (CallBase *call : calls) {
    IRBuilder<> builder(call);
    const DILocation *location = location_for_call(*call);
    builder.SetCurrentDebugLocation(location);
    const FunctionCallee note =
        module.getOrInsertFunction(protocol::k_launch_site_function, builder.getVoidTy(),
                                   builder.getPtrTy(), builder.getInt32Ty());
    Constant *file =
        ConstantDataArray::getString(module.getContext(), location ? location->getFilename() : "");
    builder.CreateCall(note, {generic(add_constant(module, file, ".launch_file")),
                              builder.getInt32(location ? location->getLine() : 0)});
  }
  return !calls.empty();
}

/// Both vendors' cooperative groups give these members the same names.
bool refuse_grid_barriers(Module &module) {
  bool changed = false;
  for (Function &function : make_early_inc_range(module)) {
    const StringRef name = function.getName();
    if (function.isDeclaration() || !name.starts_with("_ZNK18cooperative_groups") ||
        !(name.contains("10grid_group4syncE") || name.contains("10grid_group14barrier_arriveE")))
      continue;
    Instruction &first = *function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
    IRBuilder<> builder(&first);
    builder.SetCurrentDebugLocation(location_for_call(first));
    builder.CreateCall(
        module.getOrInsertFunction(protocol::k_grid_barrier_function, builder.getVoidTy()));
    changed = true;
  }
  return changed;
}

bool list_launchable_kernels(Module &module) {
  GlobalVariable *declared = module.getNamedGlobal(protocol::k_launchable_symbol);
  if (!declared)
    return false;
  LLVMContext &context = module.getContext();
  const GlobalVariable *slots = module.getNamedGlobal(protocol::k_thread_slots_symbol);
  std::string names(1, protocol::k_launchable_version);
  SmallVector<Constant *> words;
  for (Function &stand_in : module) {
    StringRef name = stand_in.getName();
    Function *kernel = name.consume_front(k_stand_in_prefix) ? module.getFunction(name) : nullptr;
    if (!kernel || kernel->isDeclaration() || declared->use_empty())
      continue;
    // The linker may have made it local, which a loader could not look up.
    kernel->setComdat(nullptr);
    kernel->setLinkage(GlobalValue::ExternalLinkage);
    kernel->setVisibility(GlobalValue::ProtectedVisibility);
    names += static_cast<char>(can_reach(*kernel, slots) ? protocol::SlotUse::Possible
                                                         : protocol::SlotUse::Never);
    (names += name) += '\0';
    words.push_back(&stand_in);
    words.push_back(generic(add_constant(
        module, ConstantDataArray::get(context, ArrayRef<uint16_t>(describe_parameters(*kernel))),
        ".parameters")));
  }
  PointerType *pointer = PointerType::getUnqual(context);
  words.append(2, ConstantPointerNull::get(pointer));
  GlobalVariable *table = add_constant(
      module, ConstantArray::get(ArrayType::get(pointer, words.size()), words), ".launchable");
  declared->replaceAllUsesWith(
      ConstantExpr::getPointerBitCastOrAddrSpaceCast(table, declared->getType()));
  declared->eraseFromParent();

  GlobalVariable *list =
      add_constant(module, ConstantDataArray::getString(context, names, /*AddNull=*/false),
                   protocol::k_launchable_names_symbol);
  list->setLinkage(GlobalValue::ExternalLinkage);
  list->setVisibility(GlobalValue::ProtectedVisibility);
  return true;
}

} // namespace gridtest::toolchain
