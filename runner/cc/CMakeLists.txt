add_library(gridtest-runner-cc STATIC archives.cpp cc.cpp compiler.cpp header_cache.cpp
  instrumentation.cpp opening.cpp precompiled.cpp prerequisites.cpp request.cpp toolkits.cpp)
set_target_properties(gridtest-runner-cc PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
target_link_libraries(gridtest-runner-cc PUBLIC gridtest-loader)
gridtest_link_llvm(gridtest-runner-cc targetparser)
