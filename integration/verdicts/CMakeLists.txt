# A pass must be earned: tests that end badly, and checks under the user's floating-point flags.
foreach(level O0 O2)
  gridtest_device_images(unearned-${level} SOURCES unearned.cpp kernel_calls.cu
                         COMPILE_OPTIONS -${level} -Wno-unknown-cuda-version)
  gridtest_device_test(unearned-${level} HERMETIC IMAGE unearned-${level} STATUS 1
    ARGS --gtest_filter=Undefined.*:Unfinished.*
    MATCH "PASSED  . 0 tests" "undefined behaviour: code that should be unreachable, at .*unearned.cpp:"
          "did not finish: no thread got to its end")
endforeach()

gridtest_device_test(not-a-number HERMETIC SOURCES not_a_number.cpp STATUS 1
                     COMPILE_OPTIONS -ffast-math -Wno-nan-infinity-disabled
                     MATCH "PASSED  . 3 tests" NO_MATCH "OK . Fails" "FAILED  . Holds")

gridtest_command_test(verdicts FILE test_verdicts.py
                      DEPENDS unearned-O0-images unearned-O2-images not-a-number-images)
