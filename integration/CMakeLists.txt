if(NOT GRIDTEST_BUILD_TESTS)
  return()
endif()

add_subdirectory(gtest)
include(NativePrograms)
add_subdirectory(programs)
add_subdirectory(libraries)
