// The pass plugin's entry point. Clang loads it to compile a file and the linker loads it again
// for link-time optimisation. It does nothing to code for other targets than the two GPUs.
#include "toolchain/plugin/passes.h"

#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>

namespace gridtest::toolchain {
namespace {

using Step = bool (*)(llvm::Module &);

constexpr Step k_before_optimising[] = {
    export_tests,          refuse_thread_locals, repair_constructor_lists,
    pass_objects_in_place, split_static_guards,  mark_copies};
constexpr Step k_after_optimising[] = {call_math_library};
constexpr Step k_before_link_optimising[] = {match_processors, match_main_signature,
                                             pass_copies_by_address};
constexpr Step k_after_link_optimising[] = {break_initialiser_cycles, null_weak_references,
                                            mask_wide_shift_counts,   add_gaps_after_globals,
                                            annotate_line_tables,     refuse_undefined_symbols};

class Steps : public llvm::PassInfoMixin<Steps> {
public:
  explicit Steps(llvm::ArrayRef<Step> steps) : steps_(steps) {}

  llvm::PreservedAnalyses run(llvm::Module &module, llvm::ModuleAnalysisManager & /*analyses*/) {
    bool changed = false;
    if (module.getTargetTriple().isAMDGCN() || module.getTargetTriple().isNVPTX())
      for (Step step : steps_)
        changed |= step(module);
    return changed ? llvm::PreservedAnalyses::none() : llvm::PreservedAnalyses::all();
  }

  static bool isRequired() { return true; }

private:
  llvm::ArrayRef<Step> steps_;
};

void register_passes(llvm::PassBuilder &builder) {
  using Passes = llvm::ModulePassManager;
  builder.registerPipelineStartEPCallback(
      [](Passes &passes, auto...) { passes.addPass(Steps(k_before_optimising)); });
  builder.registerOptimizerLastEPCallback(
      [](Passes &passes, auto...) { passes.addPass(Steps(k_after_optimising)); });
  // An unoptimised link keeps all that is in an archive member, used or not, unless told otherwise.
  builder.registerFullLinkTimeOptimizationEarlyEPCallback([](Passes &passes, auto...) {
    passes.addPass(llvm::GlobalDCEPass());
    passes.addPass(Steps(k_before_link_optimising));
  });
  builder.registerFullLinkTimeOptimizationLastEPCallback(
      [](Passes &passes, auto...) { passes.addPass(Steps(k_after_link_optimising)); });
}

} // namespace
} // namespace gridtest::toolchain

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "gridtest", "1", gridtest::toolchain::register_passes};
}
