# Read by CTest: adds an image's tests as they are now, so that the list is never stale.

# The remaining arguments are labels.
function(gridtest_list_tests name launcher one_by_one)
  set(lines "")
  if(one_by_one)
    # A listing that fails or is empty leaves the whole image as one test, which then says why.
    execute_process(COMMAND env -u GTEST_OUTPUT -u XML_OUTPUT_FILE
                            "${launcher}" --gtest_list_tests
                    OUTPUT_VARIABLE listing ERROR_QUIET RESULT_VARIABLE status)
    if(status EQUAL 0)
      string(REGEX REPLACE "  # [^\n]*" "" listing "${listing}")
      string(REGEX MATCHALL "[^\n]+" lines "${listing}")
    endif()
  endif()
  if(NOT lines)
    add_test("${name}" "${launcher}")
    set_tests_properties("${name}" PROPERTIES LABELS "${ARGN}" RESOURCE_GROUPS "gpus:1")
  endif()
  foreach(line IN LISTS lines)
    if(NOT line MATCHES "^  (.*)")
      set(suite "${line}")
      continue()
    endif()
    set(test "${suite}${CMAKE_MATCH_1}")
    set(disabled FALSE)
    if(test MATCHES "(^|[./])DISABLED_")
      set(disabled TRUE)
    endif()
    add_test("${name}/${test}" "${launcher}" "--gtest_filter=${test}" --gtest_color=no)
    # CTest lets this beat the exit status, so it matches only a report that ends with the skip.
    set(skip "\\[  SKIPPED \\] 1 test, listed below:\n\\[  SKIPPED \\] [^\n]*\n$")
    set_tests_properties("${name}/${test}" PROPERTIES LABELS "${ARGN}" RESOURCE_GROUPS "gpus:1"
                         DISABLED ${disabled} SKIP_REGULAR_EXPRESSION "${skip}")
  endforeach()
endfunction()
