# The plugin takes LLVM from the clang or linker that loads it, so it links nothing, and it cannot
# be built with a sanitizer that they lack.
add_library(gridtest-plugin MODULE
  plugin/amd_fixes.cpp
  plugin/assembly.cpp
  plugin/atomics.cpp
  plugin/calls.cpp
  plugin/compile_fixes.cpp
  plugin/coverage.cpp
  plugin/endings.cpp
  plugin/exact_checks.cpp
  plugin/export_tests.cpp
  plugin/fact_writer.cpp
  plugin/global_gaps.cpp
  plugin/launchable.cpp
  plugin/line_tables.cpp
  plugin/link_fixes.cpp
  plugin/load_costs.cpp
  plugin/locals.cpp
  plugin/math_calls.cpp
  plugin/plugin.cpp
  plugin/polls.cpp
  plugin/repairs.cpp
  plugin/rocm_controls.cpp
  plugin/sanitizer.cpp
  plugin/shared_bounds.cpp
)
set_target_properties(gridtest-plugin PROPERTIES PREFIX "" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
target_compile_options(gridtest-plugin PRIVATE -fno-sanitize=all -O1)
target_link_options(gridtest-plugin PRIVATE -fno-sanitize=all)
add_dependencies(gridtest-device-support gridtest-plugin)

# The config files name the device libraries, which are known only once every folder is read.
function(_gridtest_write_configs)
  function(write name output)
    configure_file("${PROJECT_SOURCE_DIR}/toolchain/config/${name}.cfg.in" "${output}")
    set_property(TARGET gridtest-device-support APPEND PROPERTY CONFIG_FILES "${output}")
  endfunction()

  write(language "${GRIDTEST_LIB_DIR}/config/language.cfg")
  write(offload "${GRIDTEST_LIB_DIR}/config/offload.cfg")
  write(amd-offload "${GRIDTEST_LIB_DIR}/config/amd-offload.cfg")
  configure_file("${PROJECT_SOURCE_DIR}/toolchain/config/rocm-only.yaml"
                 "${GRIDTEST_LIB_DIR}/config/rocm-only.yaml" COPYONLY)
  foreach(mode cuda cuda-toolkit hip rocm)
    write(${mode} "${GRIDTEST_LIB_DIR}/${mode}.cfg")
  endforeach()
  foreach(triple IN LISTS GRIDTEST_TRIPLES)
    string(MAKE_C_IDENTIFIER LINKED_${triple} linked)
    get_property(libraries TARGET gridtest-device-support PROPERTY ${linked})
    list(TRANSFORM libraries REPLACE "^.*/" "$-Xlinker $<CFGDIR>/${triple}/")
    list(JOIN libraries "\n" libraries)
    write(${triple}-compile "${GRIDTEST_LIB_DIR}/config/${triple}-compile.cfg")
    write(${triple} "${GRIDTEST_LIB_DIR}/${triple}.cfg")
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY "${PROJECT_SOURCE_DIR}" CALL _gridtest_write_configs)

# In CUDA and HIP modes an unmarked function is the host's. Each standard header gets a wrapper
# that makes its functions the device's as well.
file(GLOB standard_headers LIST_DIRECTORIES false RELATIVE "${GRIDTEST_LLVM_PREFIX}/include/c++/v1"
     "${GRIDTEST_LLVM_PREFIX}/include/c++/v1/[a-z]*")
list(FILTER standard_headers INCLUDE REGEX "^([a-z_]+|math\\.h|stdlib\\.h|string\\.h)$")
foreach(header IN LISTS standard_headers)
  configure_file(config/host_device_header.in "${GRIDTEST_LIB_DIR}/include/host_device/${header}" @ONLY)
endforeach()
