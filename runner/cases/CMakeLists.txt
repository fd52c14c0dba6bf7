add_library(gridtest-runner-cases STATIC
  array.cpp cases.cpp description.cpp device_subject.cpp generate.cpp outside_subject.cpp
  recipes.cpp reference.cpp run_folders.cpp)
target_link_libraries(gridtest-runner-cases PUBLIC gridtest-runner-run)
set_target_properties(gridtest-runner-cases PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

if(GRIDTEST_BUILD_TESTS)
  gridtest_fuzzer(fuzz-case-files SOURCES case_fuzzer.cpp LIBRARIES gridtest-runner-cases)
endif()
