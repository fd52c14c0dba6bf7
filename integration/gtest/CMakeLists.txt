# The test library from the outside: GoogleTest's samples, and all that must fail.

find_path(GRIDTEST_GOOGLETEST_SAMPLES sample1_unittest.cc
          PATHS /usr/src/googletest/googletest/samples DOC "GoogleTest's sample sources")
set(samples sample1.cc sample2.cc sample4.cc)
foreach(number RANGE 1 8)
  list(APPEND samples sample${number}_unittest.cc)
endforeach()
list(TRANSFORM samples PREPEND "${GRIDTEST_GOOGLETEST_SAMPLES}/")
if(GRIDTEST_GOOGLETEST_SAMPLES)
  gridtest_at_levels(googletest-samples HERMETIC SOURCES ${samples} MATCH "PASSED  . 48 tests")
else()
  gridtest_skipped_test(googletest-samples googletest)
endif()

# The reports name files, so they must be the same wherever the tree is.
set(options ${GRIDTEST_WARNINGS} "-fmacro-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}/=")
gridtest_device_images(gtest-parity SOURCES parity_checks.cpp parity_suites.cpp
                       ARCHITECTURES sm_75 gfx942 COMPILE_OPTIONS ${options})
gridtest_device_images(gtest-isolation SOURCES isolation.cpp COMPILE_OPTIONS ${options})
gridtest_device_images(gtest-failures SOURCES many_threads.cpp mistakes.cpp
                       COMPILE_OPTIONS ${options})

add_executable(gtest-parity-host parity_checks.cpp parity_suites.cpp)
add_executable(regexes-host regexes.cpp)
foreach(program gtest-parity-host regexes-host)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_compile_options(${program} PRIVATE ${options} -O0 -fno-sanitize=all)
  target_link_options(${program} PRIVATE -fno-sanitize=all)
  target_link_libraries(${program} PRIVATE GTest::gmock)
endforeach()

gridtest_device_test(regexes SOURCES regexes.cpp NATIVE regexes-host)

gridtest_device_test(checked-main SOURCES checked_main.cpp LOADER_ARGS --blocks 2 --threads 64
                     NO_MATCH Failure)
foreach(check expect assert)
  gridtest_device_test(checked-main-${check} IMAGE checked-main LOADER_ARGS --blocks 2 --threads 64
    ARGS ${check} STATUS 1
    MATCH "checked_main.cpp:[67]: Failure" "^Failed on 1 of 128 threads. Shown: block .1,0,0., thread .6,")
endforeach()

gridtest_command_test(gtest-parity FILE test_parity.py DEPENDS gtest-parity-images gtest-parity-host)
gridtest_command_test(gtest-isolation FILE test_isolation.py DEPENDS gtest-isolation-images)
gridtest_command_test(gtest-usage FILE test_usage.py
                      DEPENDS gtest-failures-images test-library-O0-images)
gridtest_command_test(gtest-failures FILE test_failures.py
                      DEPENDS gtest-failures-images test-library-images)
set_property(TEST gtest-failures APPEND PROPERTY ENVIRONMENT
             "GRIDTEST_GOOGLETEST_SAMPLES=${GRIDTEST_GOOGLETEST_SAMPLES}")
