gridtest_stage_headers(gridtest-test-headers include)

# What stands in for GoogleTest in a build that was written for the host.
file(MAKE_DIRECTORY "${GRIDTEST_LIB_DIR}/googletest/lib")
foreach(name gtest gmock)
  file(CREATE_LINK ../include/${name} "${GRIDTEST_LIB_DIR}/googletest/${name}" SYMBOLIC)
endforeach()
foreach(name gtest gtest_main gmock gmock_main m pthread)
  file(CONFIGURE OUTPUT "${GRIDTEST_LIB_DIR}/googletest/lib/lib${name}.a" CONTENT "!<arch>\n")
endforeach()

# The linker takes whole files from an archive, and the loader serves only the globals that an image
# has. So what few images need is in a file of its own.
gridtest_add_device_library(gridtest-test SOURCES
  library/current_test.cpp
  library/deaths.cpp
  library/environments.cpp
  library/expected_failures.cpp
  library/inner_launch.cpp
  library/launch.cpp
  library/main.cpp
  library/matched_deaths.cpp
  library/regex.cpp
  library/rendering.cpp
  library/reports.cpp
  library/run_all_tests.cpp
  library/sanitizer.cpp
  library/texts.cpp
)

if(GRIDTEST_BUILD_TESTS)
  add_subdirectory(tests)
endif()
