set(kernels "${CMAKE_CURRENT_BINARY_DIR}/kernels")
gridtest_add_image(hsa-test-kernels ARCH gfx942 OUTPUT "${kernels}" SOURCES kernels.cpp)
gridtest_host_test(hsa-contracts-test SOURCES contracts_test.cpp LIBRARIES gridtest-sim-hsa
                   DEPENDS hsa-test-kernels)
target_compile_definitions(hsa-contracts-test PRIVATE GRIDTEST_KERNELS="${kernels}")
