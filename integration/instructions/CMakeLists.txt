# Instructions that only some processors have: matrix products, asynchronous copies, narrow floats.
gridtest_device_test(ptx_forms HERMETIC SOURCES ptx_forms.cpp PROCESSORS sm_90 sm_100a
                     MATCH "PASSED.* [89] tests")
gridtest_device_test(ptx_forms-early HERMETIC SIMULATOR_ONLY IMAGE ptx_forms PROCESSORS sm_90
                     LOADER_ARGS --check race
                     ARGS --gtest_also_run_disabled_tests --gtest_filter=DISABLED_Early.* STATUS 1
                     MATCH "Nothing has waited for the asynchronous copy" "2 FAILED TESTS")
if(GRIDTEST_CUDA_TOOLKIT AND GRIDTEST_CUTLASS_DIR)
  gridtest_device_test(ptx_products HERMETIC SOURCES ptx_products.cu PROCESSORS sm_90 sm_120a
                       COMPILE_OPTIONS "--cuda-path=${GRIDTEST_CUDA_TOOLKIT}" --cuda-feature=+ptx87
                                       "-isystem${GRIDTEST_CUTLASS_DIR}" -O1
                       MATCH "PASSED.* (30|3) tests")
endif()
