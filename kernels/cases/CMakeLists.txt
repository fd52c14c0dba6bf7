add_library(gridtest-cases STATIC
  array.cpp cases.cpp description.cpp device_subject.cpp find_cases.cpp generate.cpp
  kernel_images.cpp outside_subject.cpp recipes.cpp reference.cpp run_folders.cpp)
target_link_libraries(gridtest-cases PUBLIC gridtest-runner-run)
target_include_directories(gridtest-cases PUBLIC ../include)
set_target_properties(gridtest-cases PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

if(GRIDTEST_BUILD_TESTS)
  gridtest_fuzzer(fuzz-case-files SOURCES case_fuzzer.cpp LIBRARIES gridtest-cases)
endif()
