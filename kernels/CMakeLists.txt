gridtest_stage_headers(gridtest-kernel-headers include)

gridtest_add_device_library(gridtest-tensors SOURCES
  tensors/kernel_call.cpp tensors/registry.cpp tensors/tensor.cpp)
gridtest_add_device_library(gridtest-kernels SOURCES
  built_in/add.cpp built_in/clamp.cpp built_in/matmul.cpp built_in/sums.cpp)
add_subdirectory(cases)

# `gridtest cases` runs these images, and compiles the source for any other architecture.
set(folder "${GRIDTEST_LIB_DIR}/kernels")
configure_file(built_in/built_in.cpp "${folder}/built_in.cpp" COPYONLY)
add_custom_target(gridtest-kernel-images ALL)
foreach(arch IN LISTS GRIDTEST_ARCHITECTURES)
  gridtest_add_image(gridtest-kernels-${arch} ARCH ${arch} SOURCES built_in/built_in.cpp
                     OUTPUT "${folder}/${arch}" COMPILE_OPTIONS ${GRIDTEST_PATH_MAPS})
  add_dependencies(gridtest-kernel-images gridtest-kernels-${arch})
endforeach()

if(GRIDTEST_BUILD_TESTS)
  add_subdirectory(tests)
endif()
