add_library(gridtest-test-execution STATIC
  benchmarks.cpp catalog.cpp checked_launch.cpp collector.cpp deaths.cpp device_report.cpp
  expected_failures.cpp look_ahead.cpp records.cpp run_tests.cpp selection.cpp test_command.cpp
  test_flags.cpp test_launches.cpp test_program.cpp)
target_link_libraries(gridtest-test-execution PUBLIC gridtest-loader gridtest-loader-reporters)
set_target_properties(gridtest-test-execution PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)

if(GRIDTEST_BUILD_TESTS)
  gridtest_host_test(test-execution-test SOURCES execution_test.cpp LIBRARIES gridtest-test-execution)
endif()
