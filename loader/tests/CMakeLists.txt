gridtest_host_test(loader-tests LIBRARIES gridtest-loader
  SOURCES driver_test.cpp image_test.cpp lines_test.cpp options_test.cpp printf_test.cpp
          server_test.cpp)
set_target_properties(loader-tests PROPERTIES UNITY_BUILD ON)

gridtest_fuzzer(fuzz-image-readers SOURCES image_fuzzer.cpp LIBRARIES gridtest-loader)
gridtest_fuzzer(fuzz-rpc-server SOURCES server_fuzzer.cpp LIBRARIES gridtest-loader)

if(GRIDTEST_CUDA_TOOLKIT)
  # It passes by compiling.
  add_library(loader-cuda-declarations OBJECT cuda_declarations.cpp)
  target_include_directories(loader-cuda-declarations SYSTEM PRIVATE
                             "${GRIDTEST_CUDA_TOOLKIT}/include")
  add_dependencies(gridtest-tests-host loader-cuda-declarations)
endif()
gridtest_fuzzer(fuzz-offload-bundle SOURCES offload_bundle_fuzzer.cpp LIBRARIES gridtest-host-programs)
