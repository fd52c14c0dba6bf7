gridtest_host_test(amdgcn-refusals-test SOURCES refusals_test.cpp LIBRARIES gridtest-sim-amdgcn)

set(sources modifiers.cpp lanes.cpp)
gridtest_device_test(amdgcn-instructions HERMETIC SOURCES ${sources} ARCHITECTURES gfx942 gfx1100)
gridtest_device_test(amdgcn-instructions-portable HERMETIC SIMULATOR_ONLY IMAGE amdgcn-instructions
                     ENV GRIDTEST_SIM_VECTORS=0)
gridtest_device_test(amdgcn-instructions-wave64 HERMETIC SOURCES ${sources} ARCHITECTURES gfx1100
                     COMPILE_OPTIONS -mwavefrontsize64 -DWIDE_WAVES)
gridtest_device_test(amdgcn-printing-wave64 SOURCES wide_printing.cpp ARCHITECTURES gfx1100
                     COMPILE_OPTIONS -mwavefrontsize64 LOADER_ARGS --threads 64
                     STDOUT wide_printing.txt ANY_ORDER)
