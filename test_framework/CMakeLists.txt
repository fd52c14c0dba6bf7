gridtest_stage_headers(gridtest-test-headers include)

# The linker takes whole files from an archive, and the loader serves only the globals that an image
# has. So what few images need is in a file of its own.
gridtest_add_device_library(gridtest-test SOURCES
  library/current_test.cpp
  library/deaths.cpp
  library/environments.cpp
  library/inner_launch.cpp
  library/launch.cpp
  library/main.cpp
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
