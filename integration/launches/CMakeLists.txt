# gridtest::launch. The tests that must fail are disabled, and test_launches.py runs them.
gridtest_at_levels(launches HERMETIC SOURCES kernels.cu callables.cpp
                   COMPILE_OPTIONS -nogpuinc -Wno-unknown-cuda-version
                   MATCH "PASSED  . 1[78] tests" "^from thread 70$")
gridtest_device_test(launches-fail HERMETIC IMAGE launches-O2 STATUS 1
  ARGS --gtest_also_run_disabled_tests --gtest_filter=DISABLED_Fails.*
  MATCH "PASSED  . 0 tests" "Failed on 3 of 300 threads" "trapped .* in the kernel .*crash")
gridtest_command_test(launches FILE test_launches.py DEPENDS launches-O2-images)
