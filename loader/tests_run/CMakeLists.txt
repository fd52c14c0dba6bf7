add_library(gridtest-loader-tests STATIC
  benchmarks.cpp
  catalog.cpp
  collector.cpp
  deaths.cpp
  device_report.cpp
  records.cpp
  test_flags.cpp
  test_program.cpp
  tests_run.cpp
)
target_link_libraries(gridtest-loader-tests PUBLIC gridtest-loader gridtest-loader-reporters)
set_target_properties(gridtest-loader-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 5)

if(GRIDTEST_BUILD_TESTS)
  gridtest_host_test(tests-run-test SOURCES tests_run_test.cpp LIBRARIES gridtest-loader-tests)
endif()
