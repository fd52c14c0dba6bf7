# How device code is built: headers and config files staged in lib/gridtest, libraries as bitcode
# archives in lib/gridtest/<triple>, and images. Device code is compiled by custom commands, because
# a CMake project has one C++ compiler and that one is the host's.

set(GRIDTEST_TRIPLES amdgcn-amd-amdhsa nvptx64-nvidia-cuda)
set(GRIDTEST_DEVICE_CLANG "${GRIDTEST_LLVM_PREFIX}/bin/clang")
execute_process(COMMAND "${GRIDTEST_DEVICE_CLANG}" -print-resource-dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE GRIDTEST_CLANG_RESOURCES OUTPUT_STRIP_TRAILING_WHITESPACE)
# The build tree's gridtest finds the clang beside it first. This link is not installed.
file(MAKE_DIRECTORY "${GRIDTEST_BIN_DIR}")
file(CREATE_LINK "${GRIDTEST_DEVICE_CLANG}" "${GRIDTEST_BIN_DIR}/clang-22" SYMBOLIC)
set(GRIDTEST_PLUGIN "${GRIDTEST_LIB_DIR}/gridtest-plugin.so")

# Everything that compiling and linking an image needs. Its property LINKED_<triple> lists the
# files that every image is linked with.
add_custom_target(gridtest-device-support ALL)
add_custom_target(gridtest-device-headers)
add_dependencies(gridtest-device-support gridtest-device-headers)

# Copies a folder's headers, keeping their relative paths, to lib/gridtest/include.
function(gridtest_stage_headers target folder)
  cmake_path(ABSOLUTE_PATH folder)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${folder}" "${folder}/*")
  list(FILTER headers EXCLUDE REGEX "(^|/)\\.")
  set(staged "")
  foreach(header IN LISTS headers)
    set(copy "${GRIDTEST_LIB_DIR}/include/${header}")
    add_custom_command(OUTPUT "${copy}" DEPENDS "${folder}/${header}" VERBATIM
                       COMMAND "${CMAKE_COMMAND}" -E copy "${folder}/${header}" "${copy}")
    list(APPEND staged "${copy}")
  endforeach()
  add_custom_target(${target} DEPENDS ${staged})
  add_dependencies(gridtest-device-headers ${target})
endfunction()

# Sets `result` to a row of target_flags.def, and the row that follows each.
function(_gridtest_flags_of kind result)
  set(table "${PROJECT_SOURCE_DIR}/toolchain/target_flags.def")
  file(STRINGS "${table}" own REGEX "^{\"${kind}\",")
  file(STRINGS "${table}" common REGEX "^{\"clang\",")
  set(flags ${own} ${common})
  list(TRANSFORM flags REPLACE "^.*, \"(.*)\"},$" "\\1")
  string(REPLACE " " ";" flags "${flags}")
  string(REPLACE "{lib}" "${GRIDTEST_LIB_DIR}" flags "${flags}")
  string(REPLACE "{libcxx}" "${GRIDTEST_LLVM_PREFIX}/include/c++/v1" flags "${flags}")
  string(REPLACE "{resources}" "${GRIDTEST_CLANG_RESOURCES}" flags "${flags}")
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

# Sets `result` to clang's flags for a processor. `mode` is "offload" for CUDA and HIP sources, and
# "plain" for the others and for linking. CUDA uses the toolkit in `cuda_toolkit`, and HIP the
# system's ROCm with the device libraries in `rocm_libraries`, if those are set.
function(_gridtest_target_flags arch mode result)
  _gridtest_triple(${arch} triple)
  set(kinds_plain amd nvidia nvidia amd)
  set(kinds_offload hip cuda cuda-toolkit rocm)
  set(languages hip cuda cuda hip)
  set(column 0)
  if(triple STREQUAL "nvptx64-nvidia-cuda" AND cuda_toolkit)
    set(column 2)
  elseif(triple STREQUAL "nvptx64-nvidia-cuda")
    set(column 1)
  elseif(rocm_libraries)
    set(column 3)
  endif()
  list(GET kinds_${mode} ${column} kind)
  _gridtest_flags_of(${kind} flags)
  string(REPLACE "{arch}" "${arch}" flags "${flags}")
  string(REPLACE "{toolkit}" "${cuda_toolkit}" flags "${flags}")
  string(REPLACE "{libraries}" "${rocm_libraries}" flags "${flags}")
  if(kind STREQUAL "rocm")
    string(REPLACE "{headers}" /usr/include/rocm-only flags "${flags}")
  else()
    string(REPLACE "{headers}" "${cuda_toolkit}/include" flags "${flags}")
  endif()
  file(STRINGS "${PROJECT_SOURCE_DIR}/toolchain/ptx_versions.def" row REGEX "\"${arch}\"")
  if(row MATCHES ", ([0-9]+)")
    list(APPEND flags --cuda-feature=+ptx${CMAKE_MATCH_1})
  endif()
  if(mode STREQUAL "offload")
    list(GET languages ${column} language)
    list(APPEND flags -x ${language})
  endif()
  set(${result} ${flags} PARENT_SCOPE)
endfunction()

# Adds the first command that compiles each of the project's sources to the compile database.
function(_gridtest_record_command source)
  get_property(known GLOBAL PROPERTY "gridtest_recorded_${source}" SET)
  cmake_path(IS_PREFIX PROJECT_SOURCE_DIR "${source}" ours)
  cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${source}" generated)
  if(known OR generated OR NOT ours)
    return()
  endif()
  set_property(GLOBAL PROPERTY "gridtest_recorded_${source}" TRUE)
  set(arguments "${GRIDTEST_DEVICE_CLANG}" ${ARGN} -c "${source}")
  list(TRANSFORM arguments REPLACE "([\\\"])" "\\\\\\1")
  list(JOIN arguments "\", \"" arguments)
  set_property(GLOBAL APPEND PROPERTY gridtest_device_commands
    "{\"directory\": \"${PROJECT_BINARY_DIR}\", \"file\": \"${source}\", \"arguments\": [\"${arguments}\"]}")
endfunction()

function(_gridtest_write_database)
  get_property(commands GLOBAL PROPERTY gridtest_device_commands)
  list(JOIN commands ",\n" commands)
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/device/compile_commands.json"
       CONTENT "[\n${commands}\n]\n")
endfunction()
cmake_language(DEFER DIRECTORY "${PROJECT_SOURCE_DIR}" CALL _gridtest_write_database)

function(_gridtest_compile source object)
  cmake_parse_arguments(PARSE_ARGV 2 arg "SHIPPED" "" "FLAGS;DEPENDS")
  set(named "${source}")
  if(arg_SHIPPED) # Bitcode keeps its source's name as it was given.
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" OUTPUT_VARIABLE named)
    cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
               OUTPUT_VARIABLE from)
    cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY "${PROJECT_SOURCE_DIR}"
               OUTPUT_VARIABLE to)
    list(APPEND arg_FLAGS ${GRIDTEST_PATH_MAPS} "-ffile-prefix-map=${from}=gridtest/${to}"
         -fdebug-compilation-dir=.)
  endif()
  if(NOT source MATCHES "\\.c$")
    list(PREPEND arg_FLAGS -std=c++20)
  endif()
  cmake_path(GET object PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  cmake_path(RELATIVE_PATH object BASE_DIRECTORY "${PROJECT_BINARY_DIR}" OUTPUT_VARIABLE shown)
  set(depfile "${PROJECT_BINARY_DIR}/device/dependencies/${shown}.d")
  cmake_path(GET depfile PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  # The driver does not pass -MF on to a HIP compilation.
  set(list_headers -MD -Xclang -dependency-file -Xclang "${depfile}")
  if(NOT "hip" IN_LIST arg_FLAGS)
    set(list_headers -MD -MF "${depfile}")
  endif()
  add_custom_command(OUTPUT "${object}" DEPFILE "${depfile}" VERBATIM COMMAND_EXPAND_LISTS
    COMMAND "${GRIDTEST_DEVICE_CLANG}" ${arg_FLAGS} ${list_headers} -c "${named}" -o "${object}"
    DEPENDS "${source}" ${arg_DEPENDS}
            "$<TARGET_PROPERTY:gridtest-device-support,CONFIG_FILES>"
    COMMENT "Building device object ${shown}")
  _gridtest_record_command("${source}" ${arg_FLAGS})
endfunction()

# Sets `result` to the path in `folder` of a source's object. The hash keeps equal names apart.
function(_gridtest_object_path folder source result)
  cmake_path(GET source FILENAME name)
  string(MD5 hash "${source}")
  string(SUBSTRING ${hash} 0 6 hash)
  set(${result} "${folder}/${name}.${hash}.o" PARENT_SCOPE)
endfunction()

# A library that every image is linked with: lib<name>.a, or with OBJECT one source as <name>.o. It
# is built once a triple, for all of its processors. NO_PLUGIN is for the functions that the plugin's
# repairs call; on NVPTX such code must not pass a class with a destructor by value.
#   gridtest_add_device_library(name [OBJECT] [NO_PLUGIN] SOURCES file... [COMPILE_OPTIONS flag...])
function(gridtest_add_device_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OBJECT;NO_PLUGIN" "" "SOURCES;COMPILE_OPTIONS")
  # An AMD library that names a processor or a code object version links wrongly with the others.
  set(generic_amdgcn-amd-amdhsa -Xclang -mcode-object-version=none)
  set(generic_nvptx64-nvidia-cuda -march=sm_75)
  set(plugin "")
  if(NOT arg_NO_PLUGIN)
    set(plugin gridtest-plugin)
    list(APPEND arg_COMPILE_OPTIONS "-fpass-plugin=${GRIDTEST_PLUGIN}")
  endif()
  _gridtest_flags_of(nothing common)
  set(outputs "")
  foreach(triple IN LISTS GRIDTEST_TRIPLES)
    set(flags "--config=${GRIDTEST_LIB_DIR}/config/${triple}-compile.cfg" ${common}
              ${generic_${triple}} -O2 ${GRIDTEST_WARNINGS} "-I${PROJECT_SOURCE_DIR}"
              -D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES ${arg_COMPILE_OPTIONS})
    set(objects "")
    foreach(source IN LISTS arg_SOURCES)
      cmake_path(ABSOLUTE_PATH source NORMALIZE)
      _gridtest_object_path("${CMAKE_CURRENT_BINARY_DIR}/${name}.dir/${triple}" "${source}" object)
      if(arg_OBJECT)
        set(object "${GRIDTEST_LIB_DIR}/${triple}/${name}.o")
      endif()
      _gridtest_compile("${source}" "${object}" SHIPPED FLAGS ${flags} DEPENDS ${plugin})
      list(APPEND objects "${object}")
    endforeach()
    set(output "${objects}")
    if(NOT arg_OBJECT)
      set(output "${GRIDTEST_LIB_DIR}/${triple}/lib${name}.a")
      file(MAKE_DIRECTORY "${GRIDTEST_LIB_DIR}/${triple}")
      add_custom_command(OUTPUT "${output}" DEPENDS ${objects} VERBATIM
        COMMAND "${CMAKE_COMMAND}" -E rm -f "${output}"
        COMMAND "${GRIDTEST_LLVM_PREFIX}/bin/llvm-ar" rcs "${output}" ${objects})
    endif()
    list(APPEND outputs "${output}")
    string(MAKE_C_IDENTIFIER LINKED_${triple} linked)
    set_property(TARGET gridtest-device-support APPEND PROPERTY ${linked} "${output}")
  endforeach()
  add_custom_target(${name} DEPENDS ${outputs})
  add_dependencies(${name} gridtest-device-headers)
  add_dependencies(gridtest-device-support ${name})
endfunction()

# An image for one processor, from C, C++, CUDA or HIP sources, at -O2 unless told otherwise. The
# compile options also reach the link, where the code is generated. With --cuda-path= among them,
# CUDA sources use that toolkit's headers, and with --hip-device-lib-path= HIP sources use ROCm's.
# The target is not in `all`.
#   gridtest_add_image(target ARCH arch OUTPUT file SOURCES file... [COMPILE_OPTIONS flag...]
#                      [LINK_OPTIONS flag...] [DEPENDS file-or-target...])
function(gridtest_add_image target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ARCH;OUTPUT"
                        "SOURCES;COMPILE_OPTIONS;LINK_OPTIONS;DEPENDS")
  cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  _gridtest_triple(${arg_ARCH} triple)
  set(cuda_toolkit "")
  if("${arg_COMPILE_OPTIONS}" MATCHES "--cuda-path=([^;]+)")
    set(cuda_toolkit "${CMAKE_MATCH_1}")
  endif()
  set(rocm_libraries "")
  if("${arg_COMPILE_OPTIONS}" MATCHES "--hip-device-lib-path=([^;]+)")
    set(rocm_libraries "${CMAKE_MATCH_1}")
  endif()
  _gridtest_target_flags(${arg_ARCH} plain plain)
  _gridtest_target_flags(${arg_ARCH} offload offload)
  set(objects "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    _gridtest_object_path("${CMAKE_CURRENT_BINARY_DIR}/${target}.dir" "${source}" object)
    set(flags ${plain})
    if(source MATCHES "\\.(cu|hip)$")
      set(flags ${offload})
    endif()
    _gridtest_compile("${source}" "${object}" FLAGS ${flags} -O2 ${arg_COMPILE_OPTIONS}
                      DEPENDS "${GRIDTEST_PLUGIN}" ${arg_DEPENDS})
    list(APPEND objects "${object}")
  endforeach()
  cmake_path(GET arg_OUTPUT PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  string(MAKE_C_IDENTIFIER LINKED_${triple} linked)
  add_custom_command(OUTPUT "${arg_OUTPUT}" VERBATIM COMMAND_EXPAND_LISTS
    COMMAND "${GRIDTEST_DEVICE_CLANG}" ${plain} -O2 ${arg_COMPILE_OPTIONS} -Qunused-arguments
            ${objects} ${arg_LINK_OPTIONS} -o "${arg_OUTPUT}"
    DEPENDS ${objects} "$<TARGET_PROPERTY:gridtest-device-support,${linked}>"
    COMMENT "Linking image ${target}")
  add_custom_target(${target} DEPENDS "${arg_OUTPUT}")
  add_dependencies(${target} gridtest-device-support)
endfunction()
