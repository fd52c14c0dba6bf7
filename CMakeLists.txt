cmake_minimum_required(VERSION 3.25)

if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  include(cmake/Subproject.cmake)
  return()
endif()

include(cmake/Llvm.cmake)
if(NOT DEFINED CMAKE_CXX_COMPILER)
  set(CMAKE_CXX_COMPILER "${GRIDTEST_CLANG}")
endif()

project(Gridtest VERSION 0.1.0 LANGUAGES CXX)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
option(GRIDTEST_BUILD_TESTS "Build Gridtest's own tests" ON)
set(GRIDTEST_ARCHITECTURES "sm_75;gfx942;gfx1100" CACHE STRING "Processors to build tests for")

include(package/GridtestWords)
include(HostBuild)
include(DeviceBuild)
include(OwnTests)

foreach(folder protocol shared_logic toolchain startup test_framework simulator loader coverage runner
               kernels integration)
  add_subdirectory(${folder})
endforeach()

# The loaders, the gridtest command and the simulated drivers.
add_custom_target(gridtest-programs ALL)
add_dependencies(gridtest-programs nvptx-loader amdhsa-loader gridtest gridtest-coverage
                 gridtest-sim-cuda gridtest-sim-cudart gridtest-sim-hsa)
add_custom_target(gridtest-product)
add_dependencies(gridtest-product gridtest-programs gridtest-device-support gridtest-kernel-images)

include(Packaging)
