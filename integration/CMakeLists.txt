if(NOT GRIDTEST_BUILD_TESTS)
  return()
endif()

add_subdirectory(gtest)
