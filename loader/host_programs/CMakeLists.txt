# Runs CUDA and HIP programs that are built for the host.
add_library(gridtest-host-programs STATIC
  device_nodes.cpp elf_file.cpp host_process.cpp offload_bundle.cpp program_code.cpp
  simulation.cpp)
target_link_libraries(gridtest-host-programs PUBLIC gridtest-test-execution gridtest-fat-binary)
set_target_properties(gridtest-host-programs PROPERTIES UNITY_BUILD ON)

# These two are loaded into users' programs, so they bring no library along and have no sanitizer.
add_library(gridtest-redirect MODULE inside/redirect.cpp)
add_library(gridtest-agent MODULE inside/agent.cpp inside/device_work.cpp inside/gtest_events.cpp)
foreach(library gridtest-redirect gridtest-agent)
  target_compile_options(${library} PRIVATE -fno-sanitize=all)
  gridtest_link_statically(${library})
  target_link_options(${library} PRIVATE -fno-sanitize=all
                      "LINKER:-z,nodelete,-z,defs,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/inside/exports.map"
                      LINKER:--undefined-version)
  set_target_properties(${library} PROPERTIES UNITY_BUILD ON
                        LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/inside/exports.map")
endforeach()
add_dependencies(gridtest-host-programs gridtest-redirect gridtest-agent)
