gridtest_device_test(kernels SOURCES kernels_test.cpp ../built_in/built_in.cpp HERMETIC)
gridtest_device_test(kernels-fail IMAGE kernels HERMETIC STATUS 1 MATCH "10, expected 11"
                     ARGS --gtest_also_run_disabled_tests --gtest_filter=DISABLED_*)
gridtest_device_test(sums SOURCES ../examples/sums.cu HERMETIC MATCH "PASSED  . 2 tests"
                     COMPILE_OPTIONS -nogpuinc -Wno-unknown-cuda-version)
gridtest_device_test(flatten SOURCES ../examples/flatten.cpp HERMETIC
                     ARGS 3 5 18 17 2 --benchmark MATCH "PASSED  . 10 tests")
# The suites Faulty and Files are run by integration/cases, which knows what they should print.
gridtest_device_test(tensors SOURCES tensor_test.cpp faulty_kernels.cpp HERMETIC
                     ARGS --gtest_filter=Tensors.*)
