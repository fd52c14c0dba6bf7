// The pass plugin's entry point. Clang loads it to compile a file and the linker loads it again
// for link-time optimisation. It does nothing to code for other targets than the two GPUs.
#include "toolchain/plugin/passes.h"

#include <llvm-c/Core.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>

namespace gridtest::toolchain {
namespace {

using Pass = bool (*)(llvm::Module &);

constexpr Pass k_before_optimising[] = {take_coverage_mapping,
                                        report_sanitizer_checks,
                                        abort_at_throws,
                                        show_info_strings,
                                        note_launch_sites,
                                        refuse_grid_barriers,
                                        trap_kernel_calls,
                                        export_tests,
                                        refuse_thread_locals,
                                        repair_constructor_lists,
                                        match_constructor_signatures,
                                        pass_objects_in_place,
                                        keep_variadic_structs_whole,
                                        split_static_guards,
                                        expand_computed_gotos,
                                        repair_inline_assembly,
                                        check_assumptions,
                                        trap_unreachable_code,
                                        make_checks_exact,
                                        allow_stack_atomics,
                                        mark_cuda_atomics,
                                        fold_rocm_controls,
                                        mark_unwritten_locals,
                                        mark_copies};
constexpr Pass k_after_optimising[] = {call_math_library, trap_unreachable_code,
                                       weaken_replaceable_names};
constexpr Pass k_before_link_optimising[] = {
    match_processors,        forget_unused_inputs,
    match_main_signature,    keep_start_up_values,
    pass_copies_by_address,  replace_linked_kernel_addresses,
    list_launchable_kernels, prove_finishing,
    place_coverage_counters, do_without_missing_functions};
constexpr Pass k_after_link_optimising[] = {break_initialiser_cycles,
                                            null_weak_references,
                                            trap_unreachable_code,
                                            trap_bad_addresses,
                                            record_undefined_behaviour,
                                            finish_exact_checks,
                                            mask_wide_shift_counts,
                                            repair_divisions,
                                            keep_stack_pointers_whole,
                                            unscale_stack_allocations,
                                            avoid_unoptimised_selection,
                                            save_allocator_registers,
                                            follow_traps,
                                            compare_addresses_as_numbers,
                                            relax_cuda_atomics,
                                            keep_atomics_off_the_stack,
                                            drop_linker_directives,
                                            add_gaps_after_globals,
                                            trim_unoptimised_tests,
                                            mark_functions_without_recursion,
                                            show_local_offsets,
                                            hide_selected_addresses,
                                            annotate_line_tables,
                                            fence_atomic_updates,
                                            refuse_undefined_symbols};

class PassList : public llvm::PassInfoMixin<PassList> {
public:
  explicit PassList(llvm::ArrayRef<Pass> list) : list_(list) {}

  llvm::PreservedAnalyses run(llvm::Module &module, llvm::ModuleAnalysisManager & /*analyses*/) {
    bool changed = false;
    if (module.getTargetTriple().isAMDGCN() || module.getTargetTriple().isNVPTX())
      for (Pass pass : list_)
        changed |= pass(module);
    return changed ? llvm::PreservedAnalyses::none() : llvm::PreservedAnalyses::all();
  }

  static bool isRequired() { return true; }

private:
  llvm::ArrayRef<Pass> list_;
};

void register_passes(llvm::PassBuilder &builder) {
  using Passes = llvm::ModulePassManager;
  builder.registerPipelineStartEPCallback(
      [](Passes &passes, auto...) { passes.addPass(PassList(k_before_optimising)); });
  builder.registerOptimizerLastEPCallback(
      [](Passes &passes, auto...) { passes.addPass(PassList(k_after_optimising)); });
  // An unoptimised link keeps all that is in an archive member, used or not, unless told otherwise.
  builder.registerFullLinkTimeOptimizationEarlyEPCallback([](Passes &passes, auto...) {
    passes.addPass(llvm::GlobalDCEPass());
    passes.addPass(PassList(k_before_link_optimising));
  });
  builder.registerFullLinkTimeOptimizationLastEPCallback(
      [](Passes &passes, auto...) { passes.addPass(PassList(k_after_link_optimising)); });
}

} // namespace
} // namespace gridtest::toolchain

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  unsigned major = 0;
  LLVMGetVersion(&major, nullptr, nullptr);
  if (major != LLVM_VERSION_MAJOR) {
    fprintf(stderr, "error: Gridtest needs clang and lld %d, and this one is of LLVM %u\n",
            LLVM_VERSION_MAJOR, major);
    _Exit(1);
  }
  return {LLVM_PLUGIN_API_VERSION, "gridtest", "1", gridtest::toolchain::register_passes};
}
