add_library(gridtest-runner-cc STATIC archives.cpp cc.cpp instrumentation.cpp prerequisites.cpp
  request.cpp toolkits.cpp)
set_target_properties(gridtest-runner-cc PROPERTIES UNITY_BUILD ON)
target_compile_definitions(gridtest-runner-cc PRIVATE "GRIDTEST_CLANG=\"${GRIDTEST_DEVICE_CLANG}\"")
target_link_libraries(gridtest-runner-cc PUBLIC gridtest-loader)
gridtest_link_llvm(gridtest-runner-cc targetparser)
