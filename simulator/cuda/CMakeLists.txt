# Gives a library the functions that a file names, each of which fails by its name. They are the
# rest of what NVIDIA's library exports, so that a program that only links to one still starts.
function(gridtest_add_lacking target file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" names)
  string(REGEX REPLACE "([A-Za-z0-9_]+)" "GRIDTEST_LACKING(\\1)" rows "${names}")
  file(CONFIGURE OUTPUT lacking.cpp CONTENT "#include \"simulator/cuda/exports.h\"\n@rows@" @ONLY)
  target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/lacking.cpp")
endfunction()

add_library(gridtest-sim-cuda SHARED
  call.cpp compiling.cpp contexts.cpp copies.cpp devices.cpp entry_points.cpp errors.cpp events.cpp
  functions.cpp graphs.cpp launches.cpp memory.cpp modules.cpp pools.cpp streams.cpp work_queue.cpp)
gridtest_add_lacking(gridtest-sim-cuda lacking.txt)
target_link_libraries(gridtest-sim-cuda
                      PRIVATE gridtest-sim-extension gridtest-sim-ptx gridtest-fat-binary)
# Its threads may outlive a dlclose, and its calls of its own entry points must stay within it.
target_link_options(gridtest-sim-cuda PRIVATE -Wl,-z,nodelete -Wl,-Bsymbolic-functions)
set_target_properties(gridtest-sim-cuda PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
