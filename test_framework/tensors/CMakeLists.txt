gridtest_stage_headers(gridtest-tensor-headers include)

# Libraries are compiled without the plugin, and clang alone copies an NVPTX argument byte by byte
# whatever its type. So nothing here takes a Tensor by value.
gridtest_add_device_library(gridtest-tensors SOURCES kernel_call.cpp registry.cpp tensor.cpp)

if(GRIDTEST_BUILD_TESTS)
  add_subdirectory(tests)
endif()
