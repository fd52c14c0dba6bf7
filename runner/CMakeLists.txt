add_subdirectory(cc)
add_subdirectory(run)

add_executable(gridtest main.cpp devices.cpp exec.cpp)
target_compile_definitions(gridtest PRIVATE GRIDTEST_VERSION="${PROJECT_VERSION}")
target_link_libraries(gridtest PRIVATE gridtest-cases gridtest-runner-run)
