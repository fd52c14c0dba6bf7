# The host build of a device test's sources, whose output is what the device must print. It uses
# libc++ as the device does, statically because the shared one may be another release's. It leaves
# linting to the device's compile database.
#   gridtest_native_program(name file...)
function(gridtest_native_program name)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF
                                           RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_compile_options(${name} PRIVATE -O0 -stdlib=libc++ -fno-sanitize=all)
  target_link_options(${name} PRIVATE -stdlib=libc++ -static-libstdc++ -fno-sanitize=all)
  target_link_libraries(${name} PRIVATE -l:libc++.a -l:libc++abi.a) # conda-forge keeps them apart.
endfunction()
