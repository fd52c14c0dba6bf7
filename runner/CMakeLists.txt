add_subdirectory(cc)
add_subdirectory(run)

add_executable(gridtest main.cpp devices.cpp exec.cpp)
target_compile_definitions(gridtest PRIVATE GRIDTEST_VERSION="${PROJECT_VERSION}")
target_link_libraries(gridtest PRIVATE gridtest-cases gridtest-runner-run)

# conda-forge has only the shared library, which then goes along.
if(NOT GRIDTEST_PUGIXML MATCHES "\\.a$")
  configure_file("${GRIDTEST_PUGIXML}" "${GRIDTEST_LIB_DIR}/pugixml/libpugixml.so.1" COPYONLY)
  set_target_properties(gridtest PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                            INSTALL_RPATH "$ORIGIN/../lib/gridtest/pugixml")
endif()
