// The plugin's passes. Each returns whether it changed the module, and reports errors through the
// module's context. plugin.cpp says when each one runs.
#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace gridtest::toolchain {

inline constexpr char k_benchmark_attribute[] = "gridtest-benchmark";

/// On both targets.
inline constexpr unsigned k_global_address_space = 1;

// For each source file.
bool abort_at_throws(llvm::Module &module);
bool show_info_strings(llvm::Module &module);
bool note_launch_sites(llvm::Module &module);
bool refuse_grid_barriers(llvm::Module &module);
bool trap_kernel_calls(llvm::Module &module);
bool export_tests(llvm::Module &module);
bool refuse_thread_locals(llvm::Module &module);
bool repair_constructor_lists(llvm::Module &module);
bool pass_objects_in_place(llvm::Module &module);
bool match_constructor_signatures(llvm::Module &module);
bool keep_variadic_structs_whole(llvm::Module &module);
bool expand_computed_gotos(llvm::Module &module);
bool repair_inline_assembly(llvm::Module &module);
bool check_assumptions(llvm::Module &module);
bool trap_unreachable_code(llvm::Module &module);
bool make_checks_exact(llvm::Module &module);
bool split_static_guards(llvm::Module &module);
bool allow_stack_atomics(llvm::Module &module);
bool mark_cuda_atomics(llvm::Module &module);
bool take_coverage_mapping(llvm::Module &module);
bool report_sanitizer_checks(llvm::Module &module);
bool fold_rocm_controls(llvm::Module &module);
bool mark_unwritten_locals(llvm::Module &module);
bool mark_copies(llvm::Module &module);
bool weaken_replaceable_names(llvm::Module &module);
bool call_math_library(llvm::Module &module);

// For the linked program.
bool match_processors(llvm::Module &module);
bool forget_unused_inputs(llvm::Module &module);
bool do_without_missing_functions(llvm::Module &module);
bool match_main_signature(llvm::Module &module);
bool keep_start_up_values(llvm::Module &module);
bool pass_copies_by_address(llvm::Module &module);
bool break_initialiser_cycles(llvm::Module &module);
bool null_weak_references(llvm::Module &module);
bool mask_wide_shift_counts(llvm::Module &module);
bool replace_linked_kernel_addresses(llvm::Module &module);
bool list_launchable_kernels(llvm::Module &module);
bool trim_unoptimised_tests(llvm::Module &module);
bool mark_functions_without_recursion(llvm::Module &module);
bool prove_finishing(llvm::Module &module);
bool place_coverage_counters(llvm::Module &module);
bool trap_bad_addresses(llvm::Module &module);
bool record_undefined_behaviour(llvm::Module &module);
bool finish_exact_checks(llvm::Module &module);
bool repair_divisions(llvm::Module &module);
bool keep_stack_pointers_whole(llvm::Module &module);
bool unscale_stack_allocations(llvm::Module &module);
bool avoid_unoptimised_selection(llvm::Module &module);
bool save_allocator_registers(llvm::Module &module);
bool hide_selected_addresses(llvm::Module &module);
bool follow_traps(llvm::Module &module);
bool compare_addresses_as_numbers(llvm::Module &module);
bool relax_cuda_atomics(llvm::Module &module);
bool keep_atomics_off_the_stack(llvm::Module &module);
bool fence_atomic_updates(llvm::Module &module);
bool drop_linker_directives(llvm::Module &module);
bool add_gaps_after_globals(llvm::Module &module);
bool show_local_offsets(llvm::Module &module);
bool annotate_line_tables(llvm::Module &module);
bool refuse_undefined_symbols(llvm::Module &module);

} // namespace gridtest::toolchain
