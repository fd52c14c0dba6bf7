gridtest_host_test(simulator-test
  SOURCES arithmetic_test.cpp cuda_contracts_test.cpp execution_test.cpp fat_binary_test.cpp
  LIBRARIES gridtest-sim-core gridtest-fat-binary DEPENDS gridtest-sim-cuda)
gridtest_link_llvm(simulator-test support)
target_compile_definitions(simulator-test PRIVATE
                           GRIDTEST_SIM_CUDA="$<TARGET_FILE:gridtest-sim-cuda>")
set_target_properties(simulator-test PROPERTIES UNITY_BUILD ON)

gridtest_fuzzer(fuzz-ptx-parser SOURCES ptx_fuzzer.cpp LIBRARIES gridtest-sim-ptx)
gridtest_fuzzer(fuzz-fat-binary SOURCES fat_binary_fuzzer.cpp LIBRARIES gridtest-fat-binary)

if(GRIDTEST_CUDA_TOOLKIT)
  add_library(simulator-cuda-declarations OBJECT cuda_declarations.cpp)
  target_include_directories(simulator-cuda-declarations SYSTEM PRIVATE
                             "${GRIDTEST_CUDA_TOOLKIT}/include")
  add_dependencies(gridtest-tests-host simulator-cuda-declarations)
endif()
