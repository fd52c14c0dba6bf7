# Programs whose output on a device must equal that of their native build.

set(flags -fwrapv -ffp-contract=off)
foreach(name edge_values ptx_instructions)
  add_executable(${name}-native ${name}.cpp)
  set_target_properties(${name}-native PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                  "${CMAKE_CURRENT_BINARY_DIR}")
  # The quick instruction selector of clang 22.1.0 gets bfloat16 wrong on x86-64.
  target_compile_options(${name}-native PRIVATE ${flags} -O0 "SHELL:-mllvm -fast-isel=false")
  # Older libgcc has no conversions to bfloat16.
  target_link_options(${name}-native PRIVATE --rtlib=compiler-rt --unwindlib=libgcc)
endforeach()

# One thread and many take different paths through a simulator; 80 leaves a warp partly full.
gridtest_at_levels(edge_values SOURCES edge_values.cpp COMPILE_OPTIONS ${flags}
                   LOADER_ARGS --threads 80 NATIVE edge_values-native)
gridtest_device_test(edge_values_one_thread IMAGE edge_values-O2 NATIVE edge_values-native)
gridtest_device_test(edge_values_scalar_host IMAGE edge_values-O2 SIMULATOR_ONLY
                     LOADER_ARGS --threads 80 ENV GRIDTEST_SIM_VECTORS=0 NATIVE edge_values-native)
foreach(threads 1 80)
  gridtest_device_test(edge_values_fused_${threads} IMAGE edge_values-O2 SIMULATOR_ONLY
                       LOADER_ARGS --threads ${threads} ENV GRIDTEST_SIM_FUSE_AFTER=0
                       NATIVE edge_values-native)
endforeach()

gridtest_command_test(differential FILE test_differential.py
                      DEPENDS edge_values-native ptx_instructions-native)
