# How Gridtest's own tests are declared.
if(NOT GRIDTEST_BUILD_TESTS)
  return()
endif()

enable_testing()
find_package(GTest REQUIRED)

# A host GoogleTest program, run as one CTest test.
#   gridtest_host_test(name SOURCES file... [LIBRARIES target...] [DEPENDS target...])
function(gridtest_host_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;DEPENDS")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gtest_main ${CMAKE_DL_LIBS})
  if(arg_DEPENDS)
    add_dependencies(${name} ${arg_DEPENDS})
  endif()
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS host TIMEOUT 300)
endfunction()
