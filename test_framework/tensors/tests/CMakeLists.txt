# The suites Faulty and Files are run by integration/cases, which knows what they should print.
gridtest_device_test(tensors SOURCES tensor_test.cpp faulty_kernels.cpp HERMETIC
                     ARGS --gtest_filter=Tensors.*)
