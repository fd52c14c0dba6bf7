# In a cross build, find_package(GTest) finds this. The compiler's config file already gives every
# program the headers and the test library, so the targets are empty.
foreach(name gtest gtest_main gmock gmock_main)
  if(NOT TARGET GTest::${name})
    add_library(GTest::${name} INTERFACE IMPORTED)
  endif()
endforeach()
