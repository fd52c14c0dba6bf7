add_library(gridtest-cudart-common OBJECT
  copies.cpp devices.cpp errors.cpp launches.cpp memory.cpp registry.cpp streams.cpp)
gridtest_add_lacking(gridtest-cudart-common lacking.txt)
set_target_properties(gridtest-cudart-common PROPERTIES UNITY_BUILD ON)

add_custom_target(gridtest-sim-cudart)
foreach(major 12 13)
  set(target gridtest-cudart-${major})
  add_library(${target} SHARED version.cpp)
  target_compile_definitions(${target} PRIVATE GRIDTEST_CUDART_MAJOR=${major})
  target_link_libraries(${target} PRIVATE gridtest-cudart-common gridtest-sim-cuda)
  gridtest_link_llvm(${target} demangle)
  # NVIDIA's gives every symbol its soname as a version.
  file(CONFIGURE OUTPUT exports-${major}.map
       CONTENT "libcudart.so.${major} { global: cuda*; __cuda*; local: *; };\n")
  target_link_options(${target} PRIVATE -Wl,-z,nodelete
                      "-Wl,--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports-${major}.map")
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME cudart SUFFIX .so.${major} LIBRARY_OUTPUT_DIRECTORY "${GRIDTEST_LIB_DIR}/cudart"
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/..")
  add_dependencies(gridtest-sim-cudart ${target})
endforeach()
