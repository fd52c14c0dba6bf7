# Tests of the library that pass. Those that must fail are in integration/gtest. The counts show
# that no test has vanished.
gridtest_device_test(test-library HERMETIC SOURCES benchmark_test.cpp grid_test.cpp numbers_test.cpp
                     COMPILE_OPTIONS ${GRIDTEST_WARNINGS} LOADER_ARGS --threads 3
                     MATCH "PASSED  . 55 tests")
gridtest_device_test(test-library-O0 HERMETIC SOURCES grid_test.cpp
                     COMPILE_OPTIONS -O0 -std=c++17 LOADER_ARGS --threads 3
                     MATCH "PASSED  . 35 tests")

gridtest_device_test(test-library-offload HERMETIC SOURCES offload_test.cu
                     COMPILE_OPTIONS ${GRIDTEST_WARNINGS} -Wno-unknown-cuda-version
                     MATCH "PASSED  . 7 tests")
gridtest_device_test(test-library-offload-fails HERMETIC IMAGE test-library-offload STATUS 1
                     ARGS --gtest_also_run_disabled_tests --gtest_filter=*Fails
                     MATCH "Which is: 4-byte object <02-00 00-00>" "^streamed 1.5$")
