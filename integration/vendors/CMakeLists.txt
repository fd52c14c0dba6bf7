# CUDA and HIP code as people write it, with the vendors' headers and libraries and without.
gridtest_device_test(whole_file HERMETIC SOURCES whole_file.cu ARCHITECTURES gfx942
                     MATCH "PASSED.* 3 tests")

find_path(GRIDTEST_ROCM_LIBRARIES ocml.bc PATHS /usr/lib/x86_64-linux-gnu/amdgcn/bitcode)
set(narrow_images "")
if(GRIDTEST_ROCM_LIBRARIES AND EXISTS /usr/include/rocprim)
  # For clang-tidy, which does not read the overlay in rocm.cfg.
  set(rocm_only "${CMAKE_CURRENT_BINARY_DIR}/rocm_only")
  file(MAKE_DIRECTORY "${rocm_only}")
  foreach(folder hip rocprim)
    file(CREATE_LINK /usr/include/${folder} "${rocm_only}/${folder}" SYMBOLIC)
  endforeach()
  set(rocm COMPILE_OPTIONS "--hip-device-lib-path=${GRIDTEST_ROCM_LIBRARIES}" "-isystem${rocm_only}")
  gridtest_device_test(rocprim HERMETIC SOURCES rocprim.hip ARCHITECTURES gfx942 ${rocm}
                       MATCH "PASSED.* 4 tests")
  gridtest_device_test(whole_file-rocm HERMETIC SOURCES whole_file.cu ARCHITECTURES gfx1100 ${rocm} -O0
                       MATCH "PASSED.* 3 tests")
  gridtest_device_images(narrow_floats-rocm SOURCES narrow_floats.cu ARCHITECTURES gfx942 ${rocm})
  list(APPEND narrow_images narrow_floats-rocm-images)
else()
  message(NOTICE "Leaving out the tests rocprim, whole_file-rocm and narrow_floats-rocm: "
                 "librocprim-dev and rocm-device-libs are not installed")
endif()

if(GRIDTEST_CUDA_TOOLKIT)
  set(toolkit ARCHITECTURES "sm_.*" COMPILE_OPTIONS "--cuda-path=${GRIDTEST_CUDA_TOOLKIT}")
  gridtest_device_test(toolkit_libraries HERMETIC SOURCES toolkit.cu ${toolkit}
                       MATCH "PASSED.* 7 tests")
  gridtest_device_images(narrow_floats SOURCES narrow_floats.cu ${toolkit} -O0)
  list(APPEND narrow_images narrow_floats-images)

  find_path(GRIDTEST_CUTLASS_DIR cute/layout.hpp PATHS "${PROJECT_SOURCE_DIR}/build/conda/include"
            NO_DEFAULT_PATH)
  if(GRIDTEST_CUTLASS_DIR)
    gridtest_device_test(cutlass HERMETIC SOURCES cutlass.cu ${toolkit}
                         "-isystem${GRIDTEST_CUTLASS_DIR}" MATCH "PASSED.* 2 tests")
  else()
    message(NOTICE "Leaving out the test cutlass: ./dev installs it only with micromamba")
  endif()
endif()

gridtest_command_test(vendors FILE test_vendors.py DEPENDS ${narrow_images})
