// Repairs and checks that need the whole program, and so run inside the linker.
#include "toolchain/plugin/passes.h"
#include "toolchain/plugin/repairs.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;

/// The name of a function or variable that refers to a value, or an empty one.
std::string first_user(const Value &value) {
  for (const User *user : value.users()) {
    if (const auto *instruction = dyn_cast<Instruction>(user))
      return demangle(instruction->getFunction()->getName());
    if (isa<GlobalValue>(user))
      return demangle(user->getName());
    if (std::string name = first_user(*user); !name.empty())
      return name;
  }
  return {};
}

/// Whether the CUDA driver supplies a symbol when it loads the image.
bool is_supplied_by_driver(const GlobalValue &symbol) {
  constexpr unsigned k_shared_space = 3;
  const auto *function = dyn_cast<Function>(&symbol);
  return function ? function->isIntrinsic() || function->getName() == "__nvvm_reflect"
                  : symbol.getAddressSpace() == k_shared_space;
}

/// A depth-first walk over initialisers. It takes out each pointer that leads back to a variable
/// that is still being visited, and has a constructor store it instead.
class CycleBreaker {
public:
  explicit CycleBreaker(Module &module) : module_(module), builder_(module.getContext()) {}

  bool run() {
    for (GlobalVariable &variable : module_.globals())
      visit(variable);
    if (!constructor_)
      return false;
    builder_.CreateRetVoid();
    appendToGlobalCtors(module_, constructor_, /*Priority=*/0);
    return true;
  }

private:
  void visit(GlobalVariable &variable) {
    if (!variable.hasInitializer() || !seen_.insert(&variable).second)
      return;
    open_.insert(&variable);
    variable.setInitializer(without_cycles(variable, variable.getInitializer(), 0));
    open_.erase(&variable);
  }

  bool leads_back(Constant *value) {
    if (auto *variable = dyn_cast<GlobalVariable>(value)) {
      visit(*variable);
      return open_.contains(variable);
    }
    return isa<ConstantExpr>(value) && any_of(value->operands(), [&](Value *operand) {
             return leads_back(cast<Constant>(operand));
           });
  }

  Constant *without_cycles(GlobalVariable &owner, Constant *value, uint64_t offset) {
    Type *type = value->getType();
    if (!isa<ConstantAggregate>(value)) {
      if (!leads_back(value))
        return value;
      store_at_start(owner, value, offset);
      return Constant::getNullValue(type);
    }
    const DataLayout &layout = module_.getDataLayout();
    auto *record = dyn_cast<StructType>(type);
    SmallVector<Constant *> parts;
    for (unsigned index = 0; index < value->getNumOperands(); ++index) {
      Constant *part = value->getAggregateElement(index);
      const uint64_t at = record ? layout.getStructLayout(record)->getElementOffset(index)
                                 : layout.getTypeAllocSize(part->getType()) * index;
      parts.push_back(without_cycles(owner, part, offset + at));
    }
    if (record)
      return ConstantStruct::get(record, parts);
    return type->isArrayTy() ? ConstantArray::get(cast<ArrayType>(type), parts)
                             : ConstantVector::get(parts);
  }

  void store_at_start(GlobalVariable &owner, Constant *value, uint64_t offset) {
    if (!constructor_) {
      constructor_ =
          Function::Create(FunctionType::get(builder_.getVoidTy(), false),
                           GlobalValue::InternalLinkage, "__gridtest_close_cycles", module_);
      builder_.SetInsertPoint(BasicBlock::Create(module_.getContext(), "", constructor_));
    }
    note_repair(Repair::SelfPointer, owner);
    owner.setConstant(false);
    builder_.CreateAlignedStore(value,
                                builder_.CreateConstGEP1_64(builder_.getInt8Ty(), &owner, offset),
                                commonAlignment(owner.getAlign().valueOrOne(), offset));
  }

  Module &module_;
  IRBuilder<> builder_;
  Function *constructor_ = nullptr;
  DenseSet<GlobalVariable *> seen_;
  DenseSet<GlobalVariable *> open_;
};

} // namespace

/// AMD code for two processors or wave sizes links without complaint into an image that cannot
/// run. The libraries name neither, and take the wave size of the program here.
bool match_processors(Module &module) {
  if (!module.getTargetTriple().isAMDGCN())
    return false;
  const auto describe = [](const Function &function) {
    const StringRef features = function.getFnAttribute("target-features").getValueAsString();
    return std::pair(function.getFnAttribute("target-cpu").getValueAsString(),
                     features.contains("+wavefrontsize64") ? "64" : "32");
  };
  const Function *model = nullptr;
  for (const Function &function : module) {
    const auto [processor, lanes] = describe(function);
    if (function.isDeclaration() || processor.empty())
      continue;
    model = model ? model : &function;
    if (const auto [wanted, wanted_lanes] = describe(*model);
        processor != wanted || StringRef(lanes) != wanted_lanes)
      fail_link((demangle(model->getName()) + " is compiled for " + wanted + " (wave" +
                 wanted_lanes + ") and " + demangle(function.getName()) + " for " + processor +
                 " (wave" + lanes + "); compile every file of an image for the same one")
                    .str());
  }
  if (!model)
    return false;
  const StringRef compiled_for = describe(*model).first;
  const auto *linked_for =
      static_cast<cl::opt<std::string> *>(cl::getRegisteredOptions().lookup("mcpu"));
  if (linked_for && !linked_for->empty() && compiled_for != linked_for->getValue())
    fail_link((demangle(model->getName()) + " is compiled for " + compiled_for +
               " and the link is for " + linked_for->getValue() +
               "; compile every file of an image for the same one")
                  .str());
  for (Function &function : module) {
    if (function.isDeclaration() || !describe(function).first.empty())
      continue;
    function.addFnAttr(model->getFnAttribute("target-cpu"));
    function.addFnAttr(model->getFnAttribute("target-features"));
  }
  return true;
}

/// A PTX initialiser can name only earlier variables, so the back end gives up on data that points
/// at itself, as an empty std::map or std::list does.
bool break_initialiser_cycles(Module &module) {
  return module.getTargetTriple().isNVPTX() && CycleBreaker(module).run();
}

/// A weak symbol that nothing defines is null, as on the host. Neither driver has that rule.
bool null_weak_references(Module &module) {
  for (GlobalValue &symbol : make_early_inc_range(module.global_values())) {
    if (!symbol.hasExternalWeakLinkage())
      continue;
    note_repair(Repair::WeakSymbol, symbol);
    symbol.replaceAllUsesWith(Constant::getNullValue(symbol.getType()));
    symbol.eraseFromParent();
  }
  return true;
}

/// The NVPTX back end makes one clamping shift of `n < 64 ? x >> n : 0`, and gives it only the low
/// half of a 64-bit `n`. A shift by too much has no defined result, so masking the count changes
/// nothing else, and hides the pattern.
bool mask_wide_shift_counts(Module &module) {
  using namespace PatternMatch;
  if (!module.getTargetTriple().isNVPTX())
    return false;
  for (Function &function : module) {
    for (Instruction &shift : instructions(function)) {
      Value *count = nullptr;
      if (!match(&shift, m_LogicalShift(m_Value(), m_TruncOrSelf(m_Value(count)))) ||
          isa<Constant>(count) || count->getType()->getScalarSizeInBits() <= 32 ||
          none_of(shift.users(), IsaPred<SelectInst>))
        continue;
      note_repair(Repair::WideShift, shift);
      const uint64_t mask = PowerOf2Ceil(shift.getType()->getScalarSizeInBits()) - 1;
      shift.setOperand(1, IRBuilder<>(&shift).CreateAnd(shift.getOperand(1), mask));
    }
  }
  return true;
}

/// NVIDIA's linker accepts undefined symbols, and the image would fail only when a driver loads it.
bool refuse_undefined_symbols(Module &module) {
  if (!module.getTargetTriple().isNVPTX())
    return false;
  std::vector<std::string> errors;
  for (const GlobalValue &symbol : module.global_values())
    if (symbol.isDeclaration() && !is_supplied_by_driver(symbol))
      if (const std::string user = first_user(symbol); !user.empty())
        errors.push_back("undefined symbol: " + demangle(symbol.getName()) + " (referenced by " +
                         user + ")");
  if (!errors.empty())
    fail_link(errors);
  return false;
}

// Compiling HIP notes which of a wave's starting values each function does without, such as its
// block's position. The link adds code that needs them, and then works that out afresh.
bool forget_unused_inputs(Module &module) {
  bool changed = false;
  for (Function &function : module)
    for (const Attribute &attribute : function.getAttributes().getFnAttrs()) {
      const StringRef name = attribute.isStringAttribute() ? attribute.getKindAsString() : "";
      if (name.starts_with("amdgpu-no-") || name == "amdgpu-agpr-alloc") {
        function.removeFnAttr(name);
        changed = true;
      }
    }
  return changed;
}

/// The optimiser makes such comparisons of checks for wrapping. When the back end finds the
/// pointer's address space, it converts the number to that space too, which is undefined.
bool compare_addresses_as_numbers(Module &module) {
  bool changed = false;
  for (Function &function : module)
    for (Instruction &instruction : instructions(function)) {
      const auto *number =
          isa<ICmpInst>(instruction) ? dyn_cast<ConstantExpr>(instruction.getOperand(1)) : nullptr;
      if (number == nullptr || number->getOpcode() != Instruction::IntToPtr ||
          !module.getTargetTriple().isNVPTX())
        continue;
      note_repair(Repair::AddressComparison, instruction);
      IRBuilder<> builder(&instruction);
      for (Use &operand : instruction.operands())
        operand = builder.CreatePtrToInt(operand, builder.getInt64Ty());
      changed = true;
    }
  return changed;
}

} // namespace gridtest::toolchain
