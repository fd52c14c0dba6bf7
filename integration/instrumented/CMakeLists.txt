# Coverage and -fsanitize=undefined. The device tests put each in the bundle.
gridtest_command_test(coverage FILE test_coverage.py)
gridtest_command_test(undefined FILE test_undefined.py DEPENDS undefined-images)

gridtest_device_test(coverage HERMETIC SOURCES counted.cpp grid.cu
  COMPILE_OPTIONS ${GRIDTEST_FLAGS_coverage} LOADER_ARGS --coverage report
  MATCH "counted.h +30/34 .* 3/4 .* 24/26 " "grid.cu +19/22 .* 3/4 .* 6/6 " NO_MATCH "were lost")

gridtest_device_images(undefined SOURCES undefined.cpp COMPILE_OPTIONS ${GRIDTEST_FLAGS_undefined})
gridtest_device_test(no_undefined IMAGE undefined HERMETIC ARGS --gtest_filter=Clean.*)
gridtest_device_test(undefined IMAGE undefined HERMETIC ARGS --gtest_filter=Undefined.* STATUS 1
  MATCH "^26 FAILED TESTS" "2147483647 . 1 overflows" "^Failed on 44 of 300 threads"
  NO_MATCH "faulted|trapped")
