# The two public functions, and the check targets.
#
#   gridtest_add_test(name SOURCES file... [LIBRARIES target...] [ARCHITECTURES arch...]
#                     [COMPILE_OPTIONS flag...] [LOADER_ARGS flag...] [ARGS argument...]
#                     [ENV NAME=value...] [TIMEOUT seconds] [WILL_FAIL])
#   gridtest_add_integration_test(the same)

function(gridtest_add_test)
  cmake_parse_arguments(PARSE_ARGV 1 arg "WILL_FAIL" "TIMEOUT"
                        "SOURCES;LIBRARIES;ARCHITECTURES;COMPILE_OPTIONS;LOADER_ARGS;ARGS;ENV")
  _gridtest_add_test("${ARGV0}" hermetic)
endfunction()

function(gridtest_add_integration_test)
  cmake_parse_arguments(PARSE_ARGV 1 arg "WILL_FAIL" "TIMEOUT"
                        "SOURCES;LIBRARIES;ARCHITECTURES;COMPILE_OPTIONS;LOADER_ARGS;ARGS;ENV")
  _gridtest_add_test("${ARGV0}" integration)
endfunction()

# The launcher holds every setting of the test, so CTest, Ninja and an IDE all run the same thing.
function(_gridtest_add_launcher launcher triple)
  _gridtest_option(DEVICE device)
  _gridtest_option(DEVICE_JOBS jobs)
  _gridtest_loader(${triple} loader)
  list(POP_FRONT loader program)
  if(DEFINED arg_TIMEOUT)
    list(PREPEND arg_LOADER_ARGS --timeout ${arg_TIMEOUT})
  endif()
  set(will_fail false)
  if(arg_WILL_FAIL)
    set(will_fail true)
    # Having no tests is not the failure that is wanted.
    list(PREPEND arg_ENV GRIDTEST_ALLOW_NO_TESTS=1)
  endif()
  _gridtest_shell_words(program "${program}")
  string(STRIP "${program}" program)
  _gridtest_shell_words(flags ${loader} ${arg_LOADER_ARGS})
  _gridtest_shell_words(arguments ${arg_ARGS})
  _gridtest_shell_words(variables ${arg_ENV})
  file(READ "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/launcher.in" text)
  string(CONFIGURE "${text}" text @ONLY)
  file(GENERATE OUTPUT "${launcher}" CONTENT "${text}" FILE_PERMISSIONS OWNER_READ OWNER_WRITE
       OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()

function(_gridtest_check_arguments name)
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Test ${name}: '${arg_UNPARSED_ARGUMENTS}' follows no keyword that takes it")
  elseif(NOT arg_SOURCES)
    message(FATAL_ERROR "Test ${name} has no SOURCES")
  elseif(DEFINED arg_TIMEOUT AND NOT arg_TIMEOUT MATCHES "^[0-9]+(\\.[0-9]+)?$")
    message(FATAL_ERROR "Test ${name}: TIMEOUT cannot be '${arg_TIMEOUT}'; give seconds")
  endif()
  foreach(variable IN LISTS arg_ENV)
    if(NOT variable MATCHES "^[A-Za-z_][A-Za-z0-9_]*=")
      message(FATAL_ERROR "Test ${name}: ENV takes NAME=value, not '${variable}'")
    endif()
  endforeach()
  foreach(library IN LISTS arg_LIBRARIES)
    if(NOT TARGET "${library}")
      message(FATAL_ERROR "Test ${name}: '${library}' is not a target; define it before the test")
    endif()
  endforeach()
endfunction()

function(_gridtest_add_test name kind)
  _gridtest_check_arguments("${name}")
  set(usage ${name}-gridtest-usage)
  add_library(${usage} INTERFACE)
  target_link_libraries(${usage} INTERFACE ${arg_LIBRARIES})
  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
    get_directory_property(value ${property})
    set_property(TARGET ${usage} PROPERTY INTERFACE_${property} "${value}")
  endforeach()

  _gridtest_option(DEVICE_JOBS jobs)
  set(pool "")
  if(jobs GREATER 0)
    set(pool JOB_POOL gridtest_device)
  endif()
  add_custom_target(${name})
  add_custom_target(check-${name})
  _gridtest_architectures(architectures ${arg_ARCHITECTURES})
  foreach(arch IN LISTS architectures)
    _gridtest_triple(${arch} triple)
    string(REPLACE ":" "_" word "${arch}")
    set(launcher "${CMAKE_BINARY_DIR}/${triple}/${word}/${name}")
    _gridtest_add_image(${name}-${word} ${arch} "${launcher}.image" ${usage})
    _gridtest_add_launcher("${launcher}" ${triple})
    add_custom_target(check-${name}-${word} COMMAND "${launcher}" ${pool} VERBATIM
                      COMMENT "Running ${name} on ${arch}")
    add_dependencies(${name} ${name}-${word})
    add_dependencies(check-${name}-${word} ${name}-${word})
    add_dependencies(check-${name} check-${name}-${word})
    foreach(group check check-${kind} check-${triple})
      set_property(GLOBAL APPEND PROPERTY gridtest_${group} check-${name}-${word})
    endforeach()

    set(one_by_one FALSE)
    if(kind STREQUAL "hermetic" AND NOT arg_WILL_FAIL)
      set(one_by_one TRUE)
    endif()
    file(WRITE "${launcher}.ctest"
         "include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ListTests.cmake]==])\n"
         "gridtest_list_tests(${word}/${name} [==[${launcher}]==] ${one_by_one}"
         " gridtest ${kind} ${triple} ${word})\n")
    set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${launcher}.ctest")
  endforeach()

  # CTest reaches a folder only through all of its parents, and a function cannot enable it.
  set(folder "${CMAKE_CURRENT_SOURCE_DIR}")
  while(folder)
    cmake_language(DEFER DIRECTORY "${folder}" CALL enable_testing)
    get_directory_property(folder DIRECTORY "${folder}" PARENT_DIRECTORY)
  endwhile()
endfunction()

# Last of all, so that a project's own `check` is extended and does not clash.
function(_gridtest_add_check_targets)
  _gridtest_option(DEVICE_JOBS jobs)
  if(jobs GREATER 0)
    get_property(pools GLOBAL PROPERTY JOB_POOLS)
    if(NOT pools)
      set(pools ${CMAKE_JOB_POOLS}) # The property, once set, would hide it.
    endif()
    set_property(GLOBAL PROPERTY JOB_POOLS ${pools} gridtest_device=${jobs})
  endif()
  foreach(group check check-hermetic check-integration check-amdgcn-amd-amdhsa
                check-nvptx64-nvidia-cuda)
    get_property(members GLOBAL PROPERTY gridtest_${group})
    if(NOT TARGET ${group} AND members)
      add_custom_target(${group})
    elseif(NOT TARGET ${group})
      add_custom_target(${group} VERBATIM
                        COMMAND "${CMAKE_COMMAND}" -E echo "error: ${group} has no test to run"
                        COMMAND "${CMAKE_COMMAND}" -E false)
    endif()
    if(members)
      add_dependencies(${group} ${members})
    endif()
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _gridtest_add_check_targets)
