set(kernels "${CMAKE_CURRENT_BINARY_DIR}/kernels")
gridtest_add_image(hsa-test-kernels ARCH gfx942 OUTPUT "${kernels}" SOURCES kernels.cpp)
gridtest_host_test(hsa-contracts-test SOURCES contracts_test.cpp LIBRARIES gridtest-sim-hsa
                   DEPENDS hsa-test-kernels)
target_compile_definitions(hsa-contracts-test PRIVATE GRIDTEST_KERNELS="${kernels}")

# As the HIP runtime's own kernels are on gfx942, these are built to have their arguments preloaded.
gridtest_add_image(hsa-test-preloading ARCH gfx942 OUTPUT "${kernels}-preloading" SOURCES kernels.cpp
                   LINK_OPTIONS -Wl,-mllvm,-amdgpu-kernarg-preload-count=16)
gridtest_host_test(hsa-host-programs-test SOURCES host_programs_test.cpp
                   LIBRARIES gridtest-sim-hsa DEPENDS hsa-test-preloading)
set_target_properties(hsa-host-programs-test PROPERTIES ENABLE_EXPORTS ON)
target_compile_definitions(hsa-host-programs-test PRIVATE GRIDTEST_KERNELS="${kernels}-preloading")
