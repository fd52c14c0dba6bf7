# How Gridtest's own tests are declared, and the check targets that run them.
if(NOT GRIDTEST_BUILD_TESTS)
  return()
endif()

enable_testing()
find_package(GTest REQUIRED)
find_program(GRIDTEST_PYTEST NAMES pytest-3 pytest NAMES_PER_DIR REQUIRED)
include(CudaToolkit)
option(GRIDTEST_BUILD_FUZZERS "Build the libFuzzer targets" OFF)

add_custom_target(gridtest-fuzzers)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
set(ctest "${CMAKE_CTEST_COMMAND}" --output-on-failure --no-tests=error -j${cores})
add_custom_target(check COMMAND ${ctest} USES_TERMINAL VERBATIM)
foreach(label host commands levels hermetic integration amdgcn-amd-amdhsa nvptx64-nvidia-cuda)
  add_custom_target(gridtest-tests-${label})
  add_custom_target(check-${label} COMMAND ${ctest} -L "^${label}$" USES_TERMINAL VERBATIM)
  add_dependencies(check-${label} gridtest-tests-${label} gridtest-programs)
  add_dependencies(check gridtest-tests-${label} gridtest-programs)
endforeach()

# A host GoogleTest program, run as one CTest test.
#   gridtest_host_test(name SOURCES file... [LIBRARIES target...] [DEPENDS target...])
function(gridtest_host_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;DEPENDS")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
                                           GRIDTEST_IS_TEST TRUE)
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gtest_main ${CMAKE_DL_LIBS})
  if(arg_DEPENDS)
    add_dependencies(${name} ${arg_DEPENDS})
  endif()
  add_dependencies(gridtest-tests-host ${name})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS host TIMEOUT 300)
endfunction()

# A libFuzzer program in build/fuzzers. Other builds only compile it, for the linter's sake.
#   gridtest_fuzzer(name SOURCES file... LIBRARIES target...)
function(gridtest_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(GRIDTEST_BUILD_FUZZERS)
    add_executable(${name} ${arg_SOURCES})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                             "${PROJECT_BINARY_DIR}/fuzzers")
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(gridtest-fuzzers ${name})
  else()
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${arg_SOURCES})
  endif()
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
endfunction()

# A pytest file under integration/, with the fixtures of integration/conftest.py.
#   gridtest_command_test(name FILE test_x.py [DEPENDS target...])
function(gridtest_command_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FILE" "DEPENDS")
  cmake_path(ABSOLUTE_PATH arg_FILE)
  add_dependencies(gridtest-tests-commands gridtest-device-support ${arg_DEPENDS})
  add_test(NAME ${name} COMMAND "${GRIDTEST_PYTEST}" -q -rs -p no:cacheprovider "${arg_FILE}")
  list(JOIN GRIDTEST_ARCHITECTURES "," architectures)
  set(environment PYTHONDONTWRITEBYTECODE=1 "GRIDTEST_TEST_BUILD=${PROJECT_BINARY_DIR}"
                  "GRIDTEST_TEST_ARCHITECTURES=${architectures}"
                  "GRIDTEST_TEST_CUDA_TOOLKIT=${GRIDTEST_CUDA_TOOLKIT}")
  set_tests_properties(${name} PROPERTIES LABELS commands TIMEOUT 900 ENVIRONMENT "${environment}"
    ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${GRIDTEST_LLVM_PREFIX}/bin")
endfunction()

# A test that CTest lists as skipped, in the place of one that needs an absent package.
function(gridtest_skipped_test name package)
  message(NOTICE "Skipping the test ${name}: it needs ${package}")
  add_test(NAME ${name} COMMAND sh -c "echo It needs ${package}.; exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

include(DeviceTests)
