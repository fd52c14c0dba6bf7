gridtest_stage_headers(gridtest-shared-logic-headers include)

# For the host alone: the simulated CUDA driver and the gridtest command both read these.
add_library(gridtest-fat-binary STATIC fat_binary.cpp)
gridtest_link_llvm(gridtest-fat-binary support)
target_link_libraries(gridtest-fat-binary PUBLIC -l:liblz4.a)
