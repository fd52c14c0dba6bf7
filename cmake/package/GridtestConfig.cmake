# What find_package(Gridtest) reads: the functions that add tests, and the check targets.
# Device code is built by custom commands, so the project's own compiler does not matter.
include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 3.25)
  message(FATAL_ERROR "Gridtest needs CMake 3.25 or later")
endif()
cmake_policy(VERSION 3.25)

include("${CMAKE_CURRENT_LIST_DIR}/GridtestOptions.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/GridtestLinks.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/GridtestSources.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/GridtestSettings.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/GridtestImages.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/GridtestTests.cmake")
