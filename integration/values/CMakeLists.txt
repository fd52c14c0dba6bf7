# Valid code that the back ends or the simulator are apt to get wrong.
gridtest_at_levels(values HERMETIC SOURCES ordinary.cpp narrow_accesses.cpp assembly.cpp
                   from_c.c from_cuda.cu COMPILE_OPTIONS -Wno-unknown-cuda-version
                   MATCH "PASSED  . 20 tests")
gridtest_device_images(overruns SOURCES overruns.cpp)
gridtest_command_test(values FILE test_values.py DEPENDS overruns-images)
