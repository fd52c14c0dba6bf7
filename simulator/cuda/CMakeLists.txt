add_library(gridtest-sim-cuda SHARED
  compiling.cpp devices.cpp launches.cpp memory.cpp modules.cpp work_queue.cpp)
target_link_libraries(gridtest-sim-cuda PRIVATE gridtest-sim-extension gridtest-sim-ptx)
# Its thread may outlive a dlclose.
target_link_options(gridtest-sim-cuda PRIVATE -Wl,-z,nodelete)
set_target_properties(gridtest-sim-cuda PROPERTIES UNITY_BUILD ON)
