// Takes over from clang's instrumentation for coverage, which would need sections and a runtime.
//
// When a file is compiled, its mapping becomes metadata and each increment a call that names its
// function by a key. When the image is linked, the functions get their places in one array of
// counters, the calls become atomics, and the metadata becomes the map of protocol/coverage.h.
#include "gridtest/protocol/coverage.h"

#include "gridtest/shared_logic/source_files.h"
#include "toolchain/plugin/ir.h"
#include "toolchain/plugin/launchable.h"
#include "toolchain/plugin/passes.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/ProfileData/Coverage/CoverageMappingReader.h>
#include <llvm/Support/LEB128.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace gridtest::toolchain {
namespace {

using namespace llvm;

constexpr char k_mapped_functions[] = "gridtest.coverage";
/// `void (i64 key, i32 counter, i64 step)`
constexpr char k_count_function[] = "__gridtest_count";

/// The operands of a function's metadata. Its unit's files alternate with their hashes.
enum MappedField : uint8_t { k_key, k_name, k_hash, k_counters, k_files, k_mapping };

uint64_t number_in(const Metadata *node) {
  return mdconst::extract<ConstantInt>(node)->getZExtValue();
}

StringRef text_in(const Metadata *node) { return cast<MDString>(node)->getString(); }

StringRef bytes_in(const Constant *array) {
  const auto *data = dyn_cast<ConstantDataSequential>(array);
  return data != nullptr ? data->getRawDataValues() : "";
}

class UnitReader {
public:
  explicit UnitReader(Module &module) : module_(module), builder_(module.getContext()) {}

  void read(GlobalVariable &unit) {
    if (Error error = coverage::RawCoverageFilenamesReader(
                          bytes_in(unit.getInitializer()->getAggregateElement(1)), files_)
                          .read(coverage::CovMapVersion::CurrentVersion))
      return module_.getContext().emitError(toString(std::move(error)));
    for (Function &function : module_)
      for (Instruction &instruction : instructions(function))
        if (auto *increment = dyn_cast<InstrProfIncrementInst>(&instruction))
          increments_[MD5Hash(bytes_in(increment->getName()->getInitializer()))].push_back(
              increment);
    for (GlobalVariable &global : module_.globals())
      if (global.getName().starts_with(getInstrProfNameVarPrefix()))
        names_[MD5Hash(bytes_in(global.getInitializer()))] = bytes_in(global.getInitializer());

    SmallVector<Metadata *> files;
    for (const std::string &file : files_) {
      const auto buffer = MemoryBuffer::getFile(file);
      append_values(files, text(file), number(buffer ? xxh3_64bits((*buffer)->getBuffer()) : 0));
    }
    module_.getOrInsertNamedMetadata(k_mapped_functions);
    for (GlobalVariable &global : module_.globals())
      if (global.getName().starts_with("__covrec_"))
        add_function(*global.getInitializer(), MDTuple::get(module_.getContext(), files));
    for (const auto &[name, increments] : increments_)
      for (Instruction *increment : increments)
        increment->eraseFromParent();
  }

private:
  Metadata *text(StringRef bytes) { return MDString::get(module_.getContext(), bytes); }
  Metadata *number(uint64_t value) { return ConstantAsMetadata::get(builder_.getInt64(value)); }

  /// A record has the MD5 of a name, a size, a hash, a reference to the files, and a mapping.
  void add_function(const Constant &record, Metadata *files) {
    const uint64_t name = cast<ConstantInt>(record.getAggregateElement(0U))->getZExtValue();
    const uint64_t hash = cast<ConstantInt>(record.getAggregateElement(2))->getZExtValue();
    const StringRef mapping = bytes_in(record.getAggregateElement(4));
    // It starts with the number of its files, and the one that the function is in.
    const uint8_t *next = mapping.bytes_begin();
    decodeULEB128AndInc(next, mapping.bytes_end());
    const std::string &file = files_.at(decodeULEB128AndInc(next, mapping.bytes_end()));
    if (shared_logic::is_library_file(file.c_str()))
      return;
    const ArrayRef<InstrProfIncrementInst *> increments = increments_[name];
    const uint64_t counters =
        increments.empty() ? 0 : increments[0]->getNumCounters()->getZExtValue();
    const uint64_t key =
        xxh3_64bits((file + Twine(name) + " " + Twine(hash) + " " + Twine(counters)).str());
    module_.getNamedMetadata(k_mapped_functions)
        ->addOperand(MDTuple::get(module_.getContext(),
                                  {number(key), text(names_.lookup(name)), number(hash),
                                   number(counters), files, text(mapping)}));
    for (InstrProfIncrementInst *increment : increments) {
      builder_.SetInsertPoint(increment);
      builder_.CreateCall(count_function(),
                          {builder_.getInt64(key), increment->getIndex(), increment->getStep()});
    }
  }

  /// It touches nothing that the program can see, so the code around it is optimised as ever.
  Function *count_function() {
    auto *function = cast<Function>(
        module_
            .getOrInsertFunction(k_count_function, builder_.getVoidTy(), builder_.getInt64Ty(),
                                 builder_.getInt32Ty(), builder_.getInt64Ty())
            .getCallee());
    function->setOnlyAccessesInaccessibleMemory();
    for (const auto kind : {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoSync,
                            Attribute::NoCallback, Attribute::NoMerge})
      function->addFnAttr(kind);
    return function;
  }

  Module &module_;
  IRBuilder<> builder_;
  std::vector<std::string> files_;
  MapVector<uint64_t, SmallVector<InstrProfIncrementInst *>> increments_;
  DenseMap<uint64_t, StringRef> names_;
};

class MapWriter {
public:
  /// Returns the function's first counter.
  uint64_t add(const MDNode &function) {
    const uint64_t counters = number_in(function.getOperand(k_counters));
    add_text(functions_, text_in(function.getOperand(k_name)));
    for (const uint64_t number : {number_in(function.getOperand(k_hash)), counters_, counters})
      add_number(functions_, number);
    const auto &files = *cast<MDNode>(function.getOperand(k_files));
    add_number(functions_, files.getNumOperands() / 2);
    for (unsigned index = 0; index < files.getNumOperands(); index += 2) {
      const std::pair file(text_in(files.getOperand(index)),
                           number_in(files.getOperand(index + 1)));
      add_number(functions_, files_.insert({file, files_.size()}).first->second);
    }
    add_text(functions_, text_in(function.getOperand(k_mapping)));
    return std::exchange(counters_, counters_ + counters);
  }

  uint64_t counters() const { return counters_; }

  std::string finish() const {
    std::string map(1, protocol::k_coverage_version);
    add_number(map, files_.size());
    for (const auto &[file, index] : files_) {
      add_text(map, file.first);
      add_number(map, file.second);
    }
    return map + functions_;
  }

private:
  static void add_number(std::string &bytes, uint64_t number) {
    raw_string_ostream stream(bytes);
    encodeULEB128(number, stream);
  }
  static void add_text(std::string &bytes, StringRef text) {
    add_number(bytes, text.size());
    bytes += text;
  }

  MapVector<std::pair<StringRef, uint64_t>, size_t> files_;
  std::string functions_;
  uint64_t counters_ = 0;
};

GlobalVariable *add_global(Module &module, StringRef name, Constant *value, bool is_constant) {
  auto *global =
      new GlobalVariable(module, value->getType(), is_constant, GlobalValue::ExternalLinkage, value,
                         name, nullptr, GlobalValue::NotThreadLocal, k_global_address_space);
  global->setVisibility(GlobalValue::ProtectedVisibility);
  return global;
}

/// In PTX the array is named in the instruction, which lets a simulator take a short cut.
void emit_increment(CallBase &call, GlobalVariable &counters, uint64_t index) {
  IRBuilder<> builder(&call);
  Value *step = call.getArgOperand(2);
  if (!call.getModule()->getTargetTriple().isNVPTX()) {
    builder
        .CreateAtomicRMW(AtomicRMWInst::Add,
                         builder.CreateConstInBoundsGEP1_64(step->getType(), &counters, index),
                         step, Align(8), AtomicOrdering::Monotonic,
                         call.getContext().getOrInsertSyncScopeID("agent-one-as"))
        ->setMetadata("amdgpu.no.fine.grained.memory", MDNode::get(call.getContext(), {}));
    return;
  }
  const std::string text =
      ("red.global.add.u64 [" + counters.getName() + "+" + Twine(8 * index) + "], $0;").str();
  CallInst *update = builder.CreateCall(
      InlineAsm::get(FunctionType::get(builder.getVoidTy(), step->getType(), false), text,
                     isa<Constant>(step) ? "n" : "l", true),
      step);
  update->setAttributes(call.getCalledFunction()->getAttributes());
}

} // namespace

bool take_coverage_mapping(Module &module) {
  GlobalVariable *unit = module.getNamedGlobal(getCoverageMappingVarName());
  if (unit == nullptr)
    return false;
  UnitReader(module).read(*unit);

  const auto is_clangs = [](const Value *value) {
    const StringRef name = value->getName();
    return name.starts_with("__covrec_") || name.starts_with("__llvm_coverage_") ||
           name.starts_with(getInstrProfNameVarPrefix());
  };
  removeFromUsedLists(module, is_clangs);
  for (GlobalVariable &global : make_early_inc_range(module.globals()))
    if (is_clangs(&global)) {
      global.replaceAllUsesWith(PoisonValue::get(global.getType()));
      global.eraseFromParent();
    }
  // With this declared, LLVM does not ask for its runtime.
  module.getOrInsertGlobal(getInstrProfRuntimeHookVarName(), Type::getInt32Ty(module.getContext()));
  return true;
}

bool place_coverage_counters(Module &module) {
  NamedMDNode *functions = module.getNamedMetadata(k_mapped_functions);
  if (functions == nullptr)
    return false;
  // One file may only mention a function that another uses.
  StringSet<> emitted;
  for (const MDNode *function : functions->operands())
    if (number_in(function->getOperand(k_counters)) != 0)
      emitted.insert(text_in(function->getOperand(k_name)));
  MapWriter writer;
  std::map<uint64_t, uint64_t> first_counters;
  for (const MDNode *function : functions->operands())
    if (const uint64_t key = number_in(function->getOperand(k_key));
        !first_counters.contains(key) && (number_in(function->getOperand(k_counters)) != 0 ||
                                          !emitted.contains(text_in(function->getOperand(k_name)))))
      first_counters[key] = writer.add(*function);
  add_global(module, protocol::k_coverage_map_symbol,
             ConstantDataArray::getString(module.getContext(), writer.finish(), false), true);
  functions->eraseFromParent();

  // They have pages of their own, so that they slow no access to a neighbour.
  constexpr uint64_t k_page = 4096;
  Type *array = ArrayType::get(Type::getInt64Ty(module.getContext()),
                               alignTo(writer.counters() + 1, k_page / 8));
  GlobalVariable *counters = add_global(module, protocol::k_coverage_counters_symbol,
                                        Constant::getNullValue(array), false);
  counters->setAlignment(Align(module.getTargetTriple().isNVPTX() ? 8 : k_page));
  for (CallBase *call : calls_of(module, k_count_function)) {
    const auto argument = [&](unsigned index) {
      return cast<ConstantInt>(call->getArgOperand(index))->getZExtValue();
    };
    emit_increment(*call, *counters, first_counters.at(argument(0)) + argument(1));
    call->eraseFromParent();
  }
  // What was inferred of the callers' accesses does not hold of an atomic.
  for (Function &function : module)
    if (!function.isDeclaration() && module.getTargetTriple().isAMDGCN())
      function.removeFnAttr(Attribute::Memory);
  return true;
}

} // namespace gridtest::toolchain
