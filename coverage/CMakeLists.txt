# Makes reports of the counts that runs have left.
add_executable(gridtest-coverage counts_file.cpp main.cpp model.cpp page.cpp regions.cpp text.cpp)
target_link_libraries(gridtest-coverage PRIVATE gridtest-loader-support)
set_target_properties(gridtest-coverage PROPERTIES UNITY_BUILD ON)
gridtest_link_llvm(gridtest-coverage coverage)
