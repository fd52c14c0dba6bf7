# Read by CTest: adds an image's tests as they are now, so that the list is never stale.
#
# Wherever one CTest test for each might run something else than the launcher does, the whole image
# is one test. That is also so if the listing fails, and the test then says why.

# Sets `result` to the full names of the tests, or to nothing.
function(_gridtest_read_listing launcher result)
  set(${result} "" PARENT_SCOPE)
  # These change which tests run, and the listing does not show it.
  file(READ "${launcher}" settings)
  foreach(name GTEST_ALSO_RUN_DISABLED_TESTS GTEST_FLAGFILE GTEST_TOTAL_SHARDS)
    string(TOLOWER ${name} flag)
    if(DEFINED ENV{${name}} OR settings MATCHES "${name}|${flag}")
      return()
    endif()
  endforeach()
  execute_process(COMMAND env GRIDTEST_REQUIRE_TESTS=1 /bin/sh "${launcher}" --gtest_list_tests
                          --gtest_output= --benchmark_out=
                  OUTPUT_VARIABLE listing ERROR_QUIET RESULT_VARIABLE status)
  string(REGEX REPLACE "  # [^\n]*" "" listing "${listing}")
  string(REGEX REPLACE "\n  [^]; \n[]+" "" rest "\n${listing}")
  string(REGEX REPLACE "\n[^]; \n[]+\\." "" rest "${rest}")
  if(NOT status EQUAL 0 OR NOT rest STREQUAL "\n")
    return()
  endif()
  string(REGEX MATCHALL "[^\n]+" lines "${listing}")
  set(tests "")
  foreach(line IN LISTS lines)
    if(line MATCHES "^  (.*)")
      list(APPEND tests "${suite}${CMAKE_MATCH_1}")
    else()
      set(suite "${line}")
    endif()
  endforeach()
  list(REMOVE_DUPLICATES tests)
  set(${result} "${tests}" PARENT_SCOPE)
endfunction()

# The remaining arguments are labels.
function(gridtest_list_tests name launcher one_by_one)
  set(tests "")
  if(one_by_one)
    _gridtest_read_listing("${launcher}" tests)
  endif()
  set(is_disabled "^DISABLED_|^[^.]*/DISABLED_|^[^.]*\\.DISABLED_")
  set(enabled "${tests}")
  list(FILTER enabled EXCLUDE REGEX "${is_disabled}")
  if(enabled STREQUAL "")
    add_test("${name}" "${launcher}")
    set_tests_properties("${name}" PROPERTIES LABELS "${ARGN}" RESOURCE_GROUPS "gpus:1")
    return()
  endif()
  foreach(test IN LISTS tests)
    set(disabled FALSE)
    if(test MATCHES "${is_disabled}")
      set(disabled TRUE)
    endif()
    string(REGEX REPLACE "[-:]" "?" pattern "${test}")
    add_test("${name}/${test}" "${launcher}" "--gtest_filter=${pattern}" --gtest_color=no)
    # A skip is told by the status, since CTest lets a pattern in the output beat a failure.
    set_tests_properties("${name}/${test}" PROPERTIES LABELS "${ARGN}" RESOURCE_GROUPS "gpus:1"
                         DISABLED ${disabled} SKIP_RETURN_CODE 77
                         ENVIRONMENT GRIDTEST_SKIP_STATUS=77)
  endforeach()
endfunction()
