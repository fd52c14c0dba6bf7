find_path(GRIDTEST_HSA_INCLUDE_DIR hsa/hsa_ext_amd.h REQUIRED)

add_library(gridtest-sim-hsa SHARED
  agents.cpp copies.cpp executables.cpp hip_allocations.cpp lacking.cpp packets.cpp pools.cpp
  profiling.cpp queues.cpp runtime.cpp signals.cpp)
set_target_properties(gridtest-sim-hsa PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
target_include_directories(gridtest-sim-hsa SYSTEM PRIVATE "${GRIDTEST_HSA_INCLUDE_DIR}")
target_link_libraries(gridtest-sim-hsa PRIVATE gridtest-sim-extension gridtest-sim-amdgcn)
# Its threads may outlive dlclose.
target_link_options(gridtest-sim-hsa PRIVATE -Wl,-z,nodelete
                    "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(gridtest-sim-hsa PROPERTIES LINK_DEPENDS
                                                  "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

if(GRIDTEST_BUILD_TESTS)
  add_subdirectory(tests)
endif()
