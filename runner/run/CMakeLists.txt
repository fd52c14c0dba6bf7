find_library(GRIDTEST_PUGIXML NAMES libpugixml.a pugixml REQUIRED)
add_library(gridtest-runner-run STATIC
  image_job.cpp jobs.cpp pool.cpp report.cpp run.cpp settings.cpp summary.cpp)
target_link_libraries(gridtest-runner-run PUBLIC gridtest-runner-cc gridtest-loader-run
                                                 "${GRIDTEST_PUGIXML}")
set_target_properties(gridtest-runner-run PROPERTIES UNITY_BUILD ON)
