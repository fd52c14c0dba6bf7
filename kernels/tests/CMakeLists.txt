gridtest_device_test(kernels SOURCES kernels_test.cpp ../built_in/built_in.cpp HERMETIC)
gridtest_device_test(flatten SOURCES ../examples/flatten.cpp HERMETIC
                     ARGS 3 5 18 17 2 --benchmark MATCH "PASSED  . 10 tests")
# The suites Faulty and Files are run by integration/cases, which knows what they should print.
gridtest_device_test(tensors SOURCES tensor_test.cpp faulty_kernels.cpp HERMETIC
                     ARGS --gtest_filter=Tensors.*)
