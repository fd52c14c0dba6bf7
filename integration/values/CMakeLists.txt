# Valid code that the back ends or the simulator are apt to get wrong.
gridtest_at_levels(values HERMETIC SOURCES ordinary.cpp narrow_accesses.cpp assembly.cpp
                   stack_atomics.cpp from_c.c from_cuda.cu
                   COMPILE_OPTIONS -Wno-unknown-cuda-version
                   MATCH "PASSED  . 22 tests")
gridtest_device_images(overruns SOURCES overruns.cpp)
gridtest_command_test(values FILE test_values.py DEPENDS overruns-images)
