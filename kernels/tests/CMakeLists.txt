gridtest_device_test(kernels SOURCES kernels_test.cpp ../built_in.cpp HERMETIC)
gridtest_device_test(flatten SOURCES ../examples/flatten.cpp HERMETIC
                     ARGS 3 5 18 17 2 --benchmark MATCH "PASSED  . 10 tests")
