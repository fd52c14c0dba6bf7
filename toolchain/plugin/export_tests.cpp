// Gives each test a kernel and a record that a loader can find.
//
// The test macros only call `__gridtest_declare` with a constant `Declaration`. This pass makes
// kernels of the functions that it names, and writes its numbers and strings to a record without
// pointers. Both get external names with a suffix unique to the source file, since a loader cannot
// find the local symbols that an anonymous namespace would give them. Then the declarations go, so
// that no test's address is taken: a kernel with an indirect call pays for the shared memory of
// every function whose address is.
//
// It also checks that the result of `RUN_ALL_TESTS` goes straight out of `main`.
#include "toolchain/plugin/ir.h"
#include "toolchain/plugin/passes.h"
#include "toolchain/plugin/repairs.h"

#include "gridtest/protocol/test_records.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#include <algorithm>
#include <array>

namespace gridtest::toolchain {
namespace {

using namespace llvm;
using protocol::RecordText;

constexpr int64_t k_max_block_size = 1024;

/// Clang gives `main` a slot for its result, and allocates it before any variable.
bool is_returned_from_main(CallBase &call) {
  Function &function = *call.getFunction();
  if (function.getName() != "main" || !call.hasOneUse())
    return false;
  if (auto *store = dyn_cast<StoreInst>(call.user_back()))
    return store->getPointerOperand()->stripPointerCasts() == &function.getEntryBlock().front();
  return isa<ReturnInst>(call.user_back());
}

void check_run_all_tests(Module &module) {
  for (CallBase *call : calls_of(module, protocol::k_run_all_tests_function))
    if (!is_returned_from_main(*call))
      refuse(*call, "the tests run after main has returned, so the only use of RUN_ALL_TESTS is "
                    "'return RUN_ALL_TESTS();' in main; move any clean-up to a "
                    "testing::Environment");
}

/// A `Declaration`, read by offset because the type that clang gives a constant depends on its
/// value.
class Declared {
public:
  explicit Declared(GlobalVariable &global) : global_(&global) {
    std::array<uint64_t, sizeof head_ / sizeof(uint64_t)> words{};
    for (size_t i = 0; i < words.size(); ++i) {
      Constant *word = load(Type::getInt64Ty(global.getContext()), i * sizeof(uint64_t));
      if (auto *number = dyn_cast_or_null<ConstantInt>(word))
        words[i] = number->getZExtValue();
    }
    head_ = __builtin_bit_cast(protocol::RecordHead, words);
  }

  const protocol::RecordHead &head() const { return head_; }

  StringRef text(RecordText member) const {
    StringRef text;
    if (Value *value = pointer(member))
      getConstantStringInfo(value, text);
    return text;
  }

  Function *function(RecordText member) const {
    return dyn_cast_or_null<Function>(pointer(member));
  }

private:
  Constant *load(Type *type, uint64_t offset) const {
    return ConstantFoldLoadFromConst(global_->getInitializer(), type, APInt(64, offset),
                                     global_->getDataLayout());
  }

  Value *pointer(RecordText member) const {
    Constant *value = load(PointerType::getUnqual(global_->getContext()),
                           sizeof head_ + static_cast<size_t>(member) * sizeof(uint64_t));
    return value ? value->stripPointerCasts() : nullptr;
  }

  GlobalVariable *global_;
  protocol::RecordHead head_{};
};

/// The argument in "void f<argument>()", spelt as GoogleTest spells it.
std::string type_name(const Function *tag) {
  if (!tag)
    return "";
  const std::string whole = demangle(tag->getName());
  std::string name = StringRef(whole).split('<').second.rsplit('>').first.str();
  for (size_t at = 0; (at = name.find("std::__1::", at)) != std::string::npos;)
    name.erase(at + 5, 5);
  for (size_t at = 0; (at = name.find(">>", at)) != std::string::npos;)
    name.insert(at + 1, " ");
  return name;
}

/// The largest block that the options ask for, or 0 if the loader decides or will refuse it.
int64_t largest_block(const protocol::BlockSizes &threads) {
  int64_t largest = *std::ranges::max_element(threads.sweep.sizes);
  if (threads.extent.given) {
    largest = 1;
    for (int64_t size : threads.extent.size)
      largest *= std::clamp<int64_t>(size, 0, k_max_block_size + 1);
  }
  return largest <= k_max_block_size ? largest : 0;
}

class Exporter {
public:
  Exporter(Module &module, ArrayRef<Declared> declared) : module_(module) {
    // One file may be compiled twice for an image, with macros that give its tests other names.
    std::string identity = module.getSourceFileName();
    for (const Declared &one : declared)
      for (RecordText member : {RecordText::Prefix, RecordText::Suite, RecordText::Name})
        identity += one.text(member);
    for (const Function &function : module)
      identity += function.getName();
    unit_ = utohexstr(xxh3_64bits(identity), /*LowerCase=*/true);
  }

  void add_record(const Declared &declared) {
    const std::string id = unit_ + "_" + utostr(records_++);
    const std::string stem =
        (declared.text(RecordText::Suite) + "_" + declared.text(RecordText::Name) + "_" + id).str();

    std::string bytes(reinterpret_cast<const char *>(&declared.head()), sizeof declared.head());
    const auto add = [&](StringRef text) { (bytes += text) += '\0'; };
    for (RecordText member :
         {RecordText::Prefix, RecordText::Suite, RecordText::Name, RecordText::File})
      add(declared.text(member));
    Function *test = declared.function(RecordText::Kernel);
    add(make_kernel(test, protocol::k_test_kernel_prefix + stem));
    add(make_kernel(declared.function(RecordText::SuiteKernel), "__gridtest_suite_" + stem));
    add(make_kernel(declared.function(RecordText::TypeNameKernel), "__gridtest_name_" + stem));
    add(type_name(declared.function(RecordText::Type)));
    add(type_name(declared.function(RecordText::Fixture)));
    add(unit_);

    // NVIDIA's JIT would otherwise take more registers than a large block can have.
    const int64_t block = largest_block(declared.head().options.threads);
    if (test && block > 0 && module_.getTargetTriple().isNVPTX()) {
      test->addFnAttr("nvvm.maxntid", itostr(block));
      test->addFnAttr("nvvm.minctasm", "1"); // Or it would save registers for further blocks.
    }

    if (test && declared.head().kind == protocol::RecordKind::Benchmark)
      test->addFnAttr(k_benchmark_attribute);

    Constant *value = ConstantDataArray::getString(module_.getContext(), bytes, /*AddNull=*/false);
    auto *record =
        new GlobalVariable(module_, value->getType(), /*isConstant=*/true,
                           GlobalValue::ExternalLinkage, value, protocol::k_record_prefix + id,
                           nullptr, GlobalValue::NotThreadLocal, k_global_address_space);
    record->setVisibility(GlobalValue::ProtectedVisibility);
  }

private:
  /// Nothing calls these functions, so they can change in place and keep their line tables.
  StringRef make_kernel(Function *function, std::string name) {
    if (!function)
      return "";
    if (!kernels_.insert(function).second)
      return function->getName();
    // PTX has no other characters in names.
    std::ranges::replace_if(name, [](char c) { return !isAlnum(c); }, '_');
    function->setName(name);
    function->setComdat(nullptr);
    function->setLinkage(GlobalValue::ExternalLinkage);
    function->setVisibility(GlobalValue::ProtectedVisibility);
    function->setUnnamedAddr(GlobalValue::UnnamedAddr::None);
    function->setCallingConv(module_.getTargetTriple().isNVPTX() ? CallingConv::PTX_Kernel
                                                                 : CallingConv::AMDGPU_KERNEL);
    function->addFnAttr("uniform-work-group-size", "true");
    return function->getName();
  }

  Module &module_;
  std::string unit_;
  size_t records_ = 0;
  SmallPtrSet<Function *, 16> kernels_;
};

} // namespace

bool export_tests(Module &module) {
  check_run_all_tests(module);
  const SmallVector<CallBase *> calls = calls_of(module, protocol::k_declare_function);
  if (calls.empty())
    return false;

  SmallSetVector<GlobalVariable *, 16> declarations;
  for (CallBase *call : reverse(calls)) {
    auto *global = dyn_cast<GlobalVariable>(call->getArgOperand(0)->stripPointerCasts());
    if (global && global->hasInitializer())
      declarations.insert(global);
    else
      refuse(*call, "a test's declaration is not a constant");
    call->eraseFromParent();
  }

  std::vector<Declared> declared;
  for (GlobalVariable *global : declarations)
    declared.emplace_back(*global);
  Exporter exporter(module, declared);
  for (const Declared &one : declared)
    exporter.add_record(one);

  removeFromUsedLists(module, [&](Constant *kept) {
    return kept->getName().contains(protocol::k_anchor_name) ||
           declarations.contains(dyn_cast<GlobalVariable>(kept));
  });
  for (GlobalVariable *global : declarations) {
    global->removeDeadConstantUsers();
    if (global->use_empty())
      global->eraseFromParent();
  }
  return true;
}

} // namespace gridtest::toolchain
