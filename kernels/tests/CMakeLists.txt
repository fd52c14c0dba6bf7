gridtest_device_test(kernels SOURCES kernels_test.cpp HERMETIC CHECKED)
gridtest_device_test(flatten SOURCES ../examples/flatten.cpp HERMETIC CHECKED
                     ARGS 3 5 18 17 2 --benchmark MATCH "PASSED  . 10 tests")
