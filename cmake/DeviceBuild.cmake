# Stages the device headers in the build tree.

# Everything that compiling and linking an image needs.
add_custom_target(gridtest-device-support ALL)

# Copies a folder's headers, keeping their relative paths, to lib/gridtest/include.
function(gridtest_stage_headers target folder)
  cmake_path(ABSOLUTE_PATH folder)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${folder}" "${folder}/*")
  set(staged "")
  foreach(header IN LISTS headers)
    set(copy "${GRIDTEST_LIB_DIR}/include/${header}")
    add_custom_command(OUTPUT "${copy}" DEPENDS "${folder}/${header}" VERBATIM
                       COMMAND "${CMAKE_COMMAND}" -E copy "${folder}/${header}" "${copy}")
    list(APPEND staged "${copy}")
  endforeach()
  add_custom_target(${target} DEPENDS ${staged})
  add_dependencies(gridtest-device-support ${target})
endfunction()
