add_library(gridtest-sim-amdgcn STATIC
  apply.cpp atomics.cpp code_object.cpp comparison.cpp control.cpp conversion.cpp debug_info.cpp
  disassembler.cpp dispatch.cpp floating.cpp integer.cpp lanes.cpp modifiers.cpp program.cpp
  scalar.cpp statement.cpp table.cpp transfer.cpp translation.cpp undefined.cpp wave.cpp)
# A loop that asks for the host's vector instructions is still right where it does not get them.
target_compile_options(gridtest-sim-amdgcn PRIVATE -Wno-pass-failed)
target_link_libraries(gridtest-sim-amdgcn PUBLIC gridtest-sim-core)
gridtest_link_llvm(gridtest-sim-amdgcn amdgpudisassembler debuginfodwarf object)

if(GRIDTEST_BUILD_TESTS)
  add_subdirectory(tests)
endif()
