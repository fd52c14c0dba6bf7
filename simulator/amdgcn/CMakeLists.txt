# Files that share headers are compiled and linted together, which is several times as quick.
set(reading code_object.cpp debug_info.cpp disassembler.cpp update_loops.cpp used_bytes.cpp)
set(translating control.cpp dispatch.cpp formulas.cpp lanes.cpp modifiers.cpp program.cpp
                statement.cpp table.cpp translation.cpp undefined.cpp wave.cpp)
set(memory apply.cpp atomics.cpp buffers.cpp scalar_loads.cpp transfer.cpp)
set(products dots.cpp matrix.cpp narrow.cpp)
set(integers integer.cpp comparison.cpp)
set(floats conversion.cpp floating.cpp)
add_library(gridtest-sim-amdgcn STATIC scalar.cpp)
foreach(group reading translating memory products integers floats)
  target_sources(gridtest-sim-amdgcn PRIVATE ${${group}})
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(gridtest-sim-amdgcn PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
# A loop that asks for the host's vector instructions is still right where it does not get them.
target_compile_options(gridtest-sim-amdgcn PRIVATE -Wno-pass-failed)
target_link_libraries(gridtest-sim-amdgcn PUBLIC gridtest-sim-fusion)
gridtest_link_llvm(gridtest-sim-amdgcn amdgpudisassembler debuginfodwarf object)

if(GRIDTEST_BUILD_TESTS)
  add_subdirectory(tests)
endif()
