find_library(GRIDTEST_PUGIXML NAMES libpugixml.a pugixml NAMES_PER_DIR REQUIRED)
add_library(gridtest-runner-run STATIC
  builds.cpp failures.cpp image_job.cpp jobs.cpp junit.cpp pool.cpp report.cpp retries.cpp run.cpp
  settings.cpp summary.cpp work_folder.cpp
  ../host_tests/following.cpp ../host_tests/gtest_files.cpp ../host_tests/host_job.cpp
  ../host_tests/placement.cpp)
target_link_libraries(gridtest-runner-run PUBLIC gridtest-runner-cc gridtest-loader-run
                                                 gridtest-host-programs "${GRIDTEST_PUGIXML}")
set_target_properties(gridtest-runner-run PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 9)
