# Instructions that only some processors have: matrix products, asynchronous copies, narrow floats.
gridtest_device_test(ptx_forms HERMETIC SOURCES ptx_forms.cpp PROCESSORS sm_90a sm_100a
                     COMPILE_OPTIONS --cuda-feature=+ptx88 -DGRIDTEST_KEEP_CUDA_ARCH
                     MATCH "PASSED.* [89] tests")
gridtest_device_test(ptx_forms-early HERMETIC SIMULATOR_ONLY IMAGE ptx_forms PROCESSORS sm_90a
                     LOADER_ARGS --check race
                     ARGS --gtest_also_run_disabled_tests --gtest_filter=DISABLED_Early.* STATUS 1
                     MATCH "Nothing has waited for the asynchronous copy" "2 FAILED TESTS")
gridtest_device_test(ptx_forms-refused HERMETIC SIMULATOR_ONLY IMAGE ptx_forms PROCESSORS sm_90a sm_100a
                     ARGS --gtest_also_run_disabled_tests --gtest_filter=DISABLED_Refused.* STATUS 125
                     MATCH "not support.*barrier.cluster" "not support.*tex.1d"
                           "not support.*bulk.prefetch.tensor" "not support.*(wgmma|tcgen05).fence")
if(GRIDTEST_CUDA_TOOLKIT AND GRIDTEST_CUTLASS_DIR)
  gridtest_device_test(ptx_products HERMETIC SOURCES ptx_products.cu PROCESSORS sm_90 sm_120a
                       COMPILE_OPTIONS "--cuda-path=${GRIDTEST_CUDA_TOOLKIT}" --cuda-feature=+ptx87
                                       "-isystem${GRIDTEST_CUTLASS_DIR}" -O1
                       MATCH "PASSED.* (30|3) tests")
endif()

gridtest_device_test(strides HERMETIC SOURCES strides.cpp MATCH "PASSED.* 12 tests")
gridtest_command_test(fusing FILE test_fusing.py)

# For ./dev builtins.
add_executable(list-refusals EXCLUDE_FROM_ALL list_refusals.cpp)
target_link_libraries(list-refusals PRIVATE gridtest-sim-amdgcn gridtest-sim-ptx)

set(amd_sources amd_arithmetic.cpp amd_memory.cpp amd_products.cpp)
gridtest_device_test(amd_forms HERMETIC SOURCES ${amd_sources}
                     PROCESSORS gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1201)
gridtest_device_test(amd_products-wave64 HERMETIC SOURCES amd_products.cpp PROCESSORS gfx1100 gfx1201
                     COMPILE_OPTIONS -mwavefrontsize64 -DWIDE_WAVES MATCH "PASSED.* [24] tests")
gridtest_device_test(amd_forms-overrun HERMETIC SIMULATOR_ONLY IMAGE amd_forms PROCESSORS gfx90a gfx1201
                     ARGS --gtest_also_run_disabled_tests --gtest_filter=DISABLED_Buffer.* STATUS 1
                     MATCH "Invalid write of 4 bytes" "amd_memory.cpp")
