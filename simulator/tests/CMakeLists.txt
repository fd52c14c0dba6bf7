gridtest_host_test(simulator-test
  SOURCES arithmetic_test.cpp cuda_contracts_test.cpp execution_test.cpp
  LIBRARIES gridtest-sim-core DEPENDS gridtest-sim-cuda)
gridtest_link_llvm(simulator-test support)
target_compile_definitions(simulator-test PRIVATE
                           GRIDTEST_SIM_CUDA="$<TARGET_FILE:gridtest-sim-cuda>")
set_target_properties(simulator-test PROPERTIES UNITY_BUILD ON)

gridtest_fuzzer(fuzz-ptx-parser SOURCES ptx_fuzzer.cpp LIBRARIES gridtest-sim-ptx)
