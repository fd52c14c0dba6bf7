// Lets the checkers see local variables, which the back ends keep in registers or side by side.
//
// Each addition is one instruction, written as inline assembly so that it lasts, with a comment by
// which the pass that writes the facts knows it.
#include "gridtest/shared_logic/source_files.h"
#include "toolchain/plugin/facts.h"
#include "toolchain/plugin/ir.h"
#include "toolchain/plugin/passes.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/Local.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;

constexpr StringRef k_offset_comment = "gridtest-offset ";
constexpr StringRef k_unwritten_comment = "gridtest-unwritten ";

/// A larger variable stays in memory, and is filled as a whole.
constexpr uint64_t k_most_bytes_by_member = 512;

bool is_in_users_code(DILocation *location) {
  return location != nullptr &&
         !shared_logic::is_library_file(in_users_code(location)->getFilename().str().c_str()) &&
         !shared_logic::is_gridtest_file(location->getFilename().str().c_str());
}

/// The instruction is a complement, which nothing that the back end puts beside it is.
CallInst *create_complement(IRBuilder<> &builder, Value *source, const Twine &comment) {
  const bool is_nvptx = builder.GetInsertBlock()->getModule()->getTargetTriple().isNVPTX();
  const bool is_offset = comment.str().starts_with(k_offset_comment);
  const std::string kind = is_nvptx ? "r" : "v";
  CallInst *call = builder.CreateCall(
      InlineAsm::get(FunctionType::get(source->getType(), {source->getType()}, false),
                     ((is_nvptx ? "not.b32 $0, $1; // " : "v_not_b32 $0, $1 ; ") + comment).str(),
                     "=" + kind + "," + (is_offset ? kind : "n"), is_offset),
      {source});
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  call->setMemoryEffects(is_offset ? MemoryEffects::inaccessibleMemOnly() : MemoryEffects::none());
  return call;
}

bool show_offset(Instruction &access) {
  const DataLayout &layout = access.getDataLayout();
  SmallVector<GetElementPtrInst *> steps;
  Value *base = getLoadStorePointerOperand(&access)->stripPointerCasts();
  for (; isa<GetElementPtrInst>(base); base = steps.back()->getOperand(0)->stripPointerCasts())
    steps.push_back(cast<GetElementPtrInst>(base));
  const auto *local = dyn_cast<AllocaInst>(base);
  const std::optional<TypeSize> size = local ? local->getAllocationSize(layout) : std::nullopt;
  if (!size || steps.empty() || *size == 0 || !is_in_users_code(access.getDebugLoc()))
    return false;

  IRBuilder<> builder(&access);
  Value *offset = builder.getInt32(0);
  for (GetElementPtrInst *step : steps)
    offset = builder.CreateAdd(
        builder.CreateSExtOrTrunc(emitGEPOffset(&builder, layout, step, true), offset->getType()),
        offset);
  const uint64_t bytes = layout.getTypeStoreSize(getLoadStoreType(&access));
  if (computeKnownBits(offset, layout).getMaxValue().getZExtValue() + bytes > *size)
    create_complement(builder, offset,
                      k_offset_comment + Twine(bytes) + " " + Twine(uint64_t{*size}));
  else
    RecursivelyDeleteTriviallyDeadInstructions(offset);
  return true;
}

/// Whether clang added the instruction for `-ftrivial-auto-var-init=pattern`.
bool writes_pattern(const Instruction &instruction) {
  const MDNode *notes = instruction.getMetadata(LLVMContext::MD_annotation);
  if (notes == nullptr || !isa<StoreInst, MemIntrinsic>(instruction) ||
      none_of(notes->operands(), [](const MDOperand &note) { return note.equalsStr("auto-init"); }))
    return false;
  const Value *written = instruction.getOperand(isa<StoreInst>(instruction) ? 0 : 1);
  if (const auto *copied = dyn_cast<GlobalVariable>(written->stripPointerCasts()))
    written = copied->getInitializer();
  return isa<Constant>(written) && !cast<Constant>(written)->isNullValue();
}

/// Writes clang's pattern again, from an instruction that the simulator knows. Padding is left
/// alone.
class PatternMarker {
public:
  explicit PatternMarker(Instruction &pattern) : builder_(pattern.getNextNode()) {
    builder_.SetCurrentDebugLocation(pattern.getDebugLoc());
  }

  void mark(AllocaInst &local) {
    const std::optional<TypeSize> size = local.getAllocationSize(local.getDataLayout());
    if (!size)
      return;
    Type *element = local.getAllocatedType();
    while (element->isArrayTy())
      element = element->getArrayElementType();
    if (*size <= k_most_bytes_by_member)
      mark(&local, local.getAllocatedType());
    else if (!element->isStructTy())
      builder_.CreateMemSet(&local, pattern(builder_.getInt8Ty(), element->isFPOrFPVectorTy()),
                            *size, local.getAlign());
  }

private:
  void mark(Value *place, Type *type) {
    if (!type->isAggregateType()) {
      if (Value *value = pattern(type, type->isFPOrFPVectorTy()))
        builder_.CreateAlignedStore(value, place, Align(1));
      return;
    }
    const bool is_array = type->isArrayTy();
    const unsigned count = is_array ? type->getArrayNumElements() : type->getStructNumElements();
    for (unsigned index = 0; index < count; ++index)
      mark(builder_.CreateConstInBoundsGEP2_32(type, place, 0, index),
           type->getContainedType(is_array ? 0 : index));
  }

  /// Null for a type of an odd size.
  Value *pattern(Type *type, bool is_float) {
    const uint64_t bits = builder_.GetInsertBlock()->getDataLayout().getTypeSizeInBits(type);
    if ((bits > 32 && bits % 32 != 0) || (type->isVectorTy() && type->isPtrOrPtrVectorTy()))
      return nullptr;
    // The line keeps the optimiser from using one variable's mark for another.
    Value *&word = words_[is_float];
    if (word == nullptr)
      word = create_complement(builder_, builder_.getInt32(is_float ? 0 : ~0xaaaaaaaa),
                               k_unwritten_comment +
                                   Twine(builder_.getCurrentDebugLocation().getLine()));
    Value *value = bits <= 32 ? builder_.CreateTrunc(word, builder_.getIntNTy(bits))
                              : builder_.CreateVectorSplat(bits / 32, word);
    return type->isPointerTy() ? builder_.CreateIntToPtr(
                                     builder_.CreateBitCast(value, builder_.getIntNTy(bits)), type)
                               : builder_.CreateBitCast(value, type);
  }

  IRBuilder<> builder_;
  Value *words_[2] = {};
};

} // namespace

bool show_local_offsets(Module &module) {
  bool changed = false;
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      changed |= isa<LoadInst, StoreInst>(instruction) && show_offset(instruction);
  return changed;
}

bool mark_unwritten_locals(Module &module) {
  MapVector<AllocaInst *, Instruction *> last_patterns;
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (writes_pattern(instruction) && is_in_users_code(instruction.getDebugLoc()))
        if (auto *local = dyn_cast<AllocaInst>(
                getUnderlyingObject(instruction.getOperand(isa<StoreInst>(instruction) ? 1 : 0))))
          last_patterns[local] = &instruction;
  for (const auto &[local, pattern] : last_patterns)
    PatternMarker(*pattern).mark(*local);
  return !last_patterns.empty();
}

void find_local_role(const Instruction &instruction, protocol::Fact &fact) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  if (call == nullptr || !call->isInlineAsm())
    return;
  const StringRef text = cast<InlineAsm>(call->getCalledOperand())->getAsmString();
  const auto [bytes, size] = text.split(k_offset_comment).second.split(' ');
  if (text.contains(k_unwritten_comment))
    fact.role = protocol::Role::Unwritten;
  else if (!bytes.getAsInteger(10, fact.begin) && !size.getAsInteger(10, fact.size))
    fact.role = protocol::Role::Offset;
}

} // namespace gridtest::toolchain
