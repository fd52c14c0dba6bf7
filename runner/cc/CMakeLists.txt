add_library(gridtest-runner-cc STATIC cc.cpp)
target_compile_definitions(gridtest-runner-cc PRIVATE "GRIDTEST_CLANG=\"${GRIDTEST_DEVICE_CLANG}\"")
target_link_libraries(gridtest-runner-cc PUBLIC gridtest-loader)
gridtest_link_llvm(gridtest-runner-cc targetparser)
