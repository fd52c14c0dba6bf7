# The body of both toolchain files. They make the whole project device code for one architecture,
# with the loader as its emulator.
cmake_policy(VERSION 3.25)
include("${CMAKE_CURRENT_LIST_DIR}/GridtestOptions.cmake")

function(_gridtest_cross_architecture triple result)
  _gridtest_option(ARCHITECTURES named)
  _gridtest_architectures(architectures)
  list(LENGTH architectures count)
  foreach(arch IN LISTS architectures)
    _gridtest_triple(${arch} its_triple)
    if(its_triple STREQUAL triple AND (count EQUAL 1 OR NOT named))
      set(${result} ${arch} PARENT_SCOPE)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "A cross build for ${triple} needs one architecture of that triple in "
                      "GRIDTEST_ARCHITECTURES, not '${architectures}'")
endfunction()

_gridtest_cross_architecture(${GRIDTEST_TRIPLE} _gridtest_arch)
set(GRIDTEST_ARCHITECTURES ${_gridtest_arch} CACHE STRING "The processor of this cross build" FORCE)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES GRIDTEST_ARCHITECTURES)

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR ${_gridtest_arch})
_gridtest_ask(_gridtest_flags cc --arch ${_gridtest_arch} --print-command)
list(POP_FRONT _gridtest_flags CMAKE_C_COMPILER)
set(CMAKE_CXX_COMPILER "${CMAKE_C_COMPILER}++")
list(JOIN _gridtest_flags "\" \"" _gridtest_flags)
set(CMAKE_C_FLAGS_INIT "\"${_gridtest_flags}\"")
set(CMAKE_CXX_FLAGS_INIT "\"${_gridtest_flags}\" -std=gnu++20")
# CMake looks for this in a linked program's strings, and PTX spells strings as numbers.
set(CMAKE_SIZEOF_VOID_P 8 CACHE INTERNAL "")
set(CMAKE_C_SIZEOF_DATA_PTR_DEFAULT 8)
set(CMAKE_CXX_SIZEOF_DATA_PTR_DEFAULT 8)

_gridtest_loader(${GRIDTEST_TRIPLE} CMAKE_CROSSCOMPILING_EMULATOR)
_gridtest_option(DEVICE _gridtest_value)
if(NOT _gridtest_value STREQUAL "")
  list(APPEND CMAKE_CROSSCOMPILING_EMULATOR --device ${_gridtest_value})
endif()
_gridtest_option(DEVICE_JOBS _gridtest_value)
if(NOT _gridtest_value STREQUAL "")
  list(APPEND CMAKE_CROSSCOMPILING_EMULATOR --device-jobs ${_gridtest_value})
endif()

set(Gridtest_DIR "${CMAKE_CURRENT_LIST_DIR}" CACHE PATH "")
set(GTest_DIR "${CMAKE_CURRENT_LIST_DIR}/GTest" CACHE PATH "")
