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
  plugin/info_strings.cpp
  plugin/launchable.cpp
  plugin/line_tables.cpp
  plugin/link_fixes.cpp
  plugin/load_costs.cpp
  plugin/locals.cpp
  plugin/math_calls.cpp
  plugin/missing_functions.cpp
  plugin/plugin.cpp
  plugin/polls.cpp
  plugin/ir.cpp
  plugin/repairs.cpp
  plugin/rocm_controls.cpp
  plugin/sanitizer.cpp
  plugin/shared_bounds.cpp
  plugin/throws.cpp
)
set_target_properties(gridtest-plugin PROPERTIES PREFIX "" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 13)
target_compile_options(gridtest-plugin PRIVATE -fno-sanitize=all -O1)
target_link_options(gridtest-plugin PRIVATE -fno-sanitize=all ${GRIDTEST_UNTIED_LINK})
add_dependencies(gridtest-device-support gridtest-plugin)

# An overlay that shows clang each system folder under another name, less what is hidden.
function(_gridtest_write_overlay output)
  set(list "${CMAKE_CURRENT_SOURCE_DIR}/config/hidden_headers.txt")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${list}")
  file(STRINGS "${list}" hidden REGEX "^[^#]")
  string(REPLACE " " ";" hidden "${hidden}")
  list(TRANSFORM hidden REPLACE "^(.+)$" "    {name: \\1, type: directory-remap, external-contents: /dev/null}")
  list(TRANSFORM hidden REPLACE "h, type: .*" "h, type: file, external-contents: /dev/null/h}")
  list(JOIN hidden ",\n" hidden)
  set(text "version: 0\nroots:\n")
  foreach(folder /usr/local/include /usr/include)
    set(root "  - {name: ${folder}/gridtest-packages, type: directory")
    string(APPEND text "${root}, contents: [\n${hidden}]}\n${root}-remap, external-contents: ${folder}}\n")
  endforeach()
  file(CONFIGURE OUTPUT "${output}" CONTENT "${text}")
endfunction()
_gridtest_write_overlay("${GRIDTEST_LIB_DIR}/config/packages.yaml")
configure_file(config/rocm-only.yaml "${GRIDTEST_LIB_DIR}/config/rocm-only.yaml" COPYONLY)

# The config files name the device libraries, which are known only once every folder is read.
function(_gridtest_write_configs)
  function(write name)
    set(output "${GRIDTEST_LIB_DIR}/config/${name}.cfg")
    configure_file("${PROJECT_SOURCE_DIR}/toolchain/config/${name}.cfg.in" "${output}")
    set_property(TARGET gridtest-device-support APPEND PROPERTY CONFIG_FILES "${output}")
  endfunction()

  foreach(name language packages offload amd-offload cuda cuda-toolkit hip rocm)
    write(${name})
  endforeach()
  foreach(triple IN LISTS GRIDTEST_TRIPLES)
    string(MAKE_C_IDENTIFIER LINKED_${triple} linked)
    get_property(libraries TARGET gridtest-device-support PROPERTY ${linked})
    list(TRANSFORM libraries REPLACE "^.*/" "$-Xlinker $<CFGDIR>/../${triple}/")
    list(JOIN libraries "\n" libraries)
    write(${triple}-compile)
    write(${triple})
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY "${PROJECT_SOURCE_DIR}" CALL _gridtest_write_configs)

# The config files for plain clang. Only those of the build tree may name this machine's clang.
foreach(name ${GRIDTEST_TRIPLES} cuda cuda-toolkit hip rocm)
  configure_file(config/public/${name}.cfg "${GRIDTEST_LIB_DIR}/${name}.cfg" COPYONLY)
endforeach()
set(clang_prefix "${GRIDTEST_LLVM_PREFIX}")
configure_file(config/public/clang.cfg.in "${GRIDTEST_LIB_DIR}/clang.cfg")
set(clang_prefix /usr/lib/llvm-22)
configure_file(config/public/clang.cfg.in installed/clang.cfg)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/installed/clang.cfg" DESTINATION lib/gridtest)

# The source of every precompiled header. Macros name what it is to include.
set(text "")
foreach(index RANGE 15)
  string(APPEND text "#ifdef GRIDTEST_AHEAD_${index}\n#include GRIDTEST_AHEAD_${index}\n#endif\n")
endforeach()
file(CONFIGURE OUTPUT "${GRIDTEST_LIB_DIR}/include/gridtest/ahead.h" CONTENT "${text}")

# In CUDA and HIP modes an unmarked function is the host's. Each standard header gets a wrapper
# that makes its functions the device's as well.
file(GLOB standard_headers LIST_DIRECTORIES false RELATIVE "${GRIDTEST_LLVM_PREFIX}/include/c++/v1"
     "${GRIDTEST_LLVM_PREFIX}/include/c++/v1/[a-z]*")
list(FILTER standard_headers INCLUDE REGEX "^([a-z_]+|math\\.h|stdlib\\.h|string\\.h)$")
foreach(header IN LISTS standard_headers)
  configure_file(config/host_device_header.in "${GRIDTEST_LIB_DIR}/include/host_device/${header}" @ONLY)
endforeach()
