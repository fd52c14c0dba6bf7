# Gridtest inside another project, by FetchContent or add_subdirectory.
#
# It must be built by clang 22, and that project's compiler may be any. So it is built on its own,
# while that project is configured, and then used as if it were installed.
function(_gridtest_build_product folder)
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  set(cmake "${CMAKE_COMMAND}" -E env --unset=CXXFLAGS --unset=LDFLAGS --unset=CMAKE_TOOLCHAIN_FILE
            "${CMAKE_COMMAND}")
  message(STATUS "Building Gridtest, which takes some minutes the first time")
  foreach(step "-S;${CMAKE_CURRENT_SOURCE_DIR};-B;${folder};-G;${CMAKE_GENERATOR};-DGRIDTEST_BUILD_TESTS=OFF;-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}"
               "--build;${folder};--parallel;${cores}")
    execute_process(COMMAND ${cmake} ${step} RESULT_VARIABLE status OUTPUT_VARIABLE log
                    ERROR_VARIABLE log)
    if(NOT status EQUAL 0)
      message(FATAL_ERROR "${log}\nGridtest could not be built. Its './dev build' installs or "
                          "names the packages that it needs.")
    endif()
  endforeach()
endfunction()

_gridtest_build_product("${CMAKE_CURRENT_BINARY_DIR}/product")
include("${CMAKE_CURRENT_BINARY_DIR}/product/lib/cmake/Gridtest/GridtestConfig.cmake")
