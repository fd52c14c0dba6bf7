# Gridtest's own device tests. Each is an image and a small shell file that says how to run it and
# what to expect. integration/run_case.sh runs one, for CTest here and for the hardware bundle.

# Too many processors are simulated to build every test for each. So a test that suits any processor
# may get one *guest* besides GRIDTEST_ARCHITECTURES. Which tests do changes with every commit.
file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/guests.txt" GRIDTEST_GUESTS)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/guests.txt")
execute_process(COMMAND git rev-list --count HEAD WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
                OUTPUT_VARIABLE GRIDTEST_COMMITS OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)

function(_gridtest_guest result name)
  string(MD5 hash ${name})
  string(SUBSTRING ${hash} 0 6 hash)
  list(LENGTH GRIDTEST_GUESTS count)
  math(EXPR turn "(0x${hash} + 0${GRIDTEST_COMMITS}) % (6 * ${count} + 2)")
  set(guest "")
  if(turn LESS count)
    list(GET GRIDTEST_GUESTS ${turn} guest)
    list(REMOVE_ITEM guest ${GRIDTEST_ARCHITECTURES})
  endif()
  set(${result} ${guest} PARENT_SCOPE)
endfunction()

# What `gridtest cc` makes of --coverage and of -fsanitize=undefined.
set(GRIDTEST_FLAGS_coverage -Xclang=-fprofile-instrument=clang -Xclang=-fcoverage-mapping)
set(returning alignment,array-bounds,bool,builtin,enum,float-cast-overflow,integer-divide-by-zero
    nonnull-attribute,null,pointer-overflow,returns-nonnull-attribute,shift-base,shift-exponent
    signed-integer-overflow,vla-bound)
list(JOIN returning "," returning)
set(GRIDTEST_FLAGS_undefined -Xclang=-fsanitize=${returning},return,unreachable
    -Xclang=-fsanitize-recover=${returning})
set(GRIDTEST_INSTRUMENT "" CACHE STRING "For every test image: coverage, undefined or nothing")

# Builds build/images/ARCH/NAME for each architecture, under the target NAME-images.
#   gridtest_device_images(name SOURCES file... [ARCHITECTURES arch...] [COMPILE_OPTIONS flag...]
#                          [LINK_OPTIONS flag...] [DEPENDS target-or-file...] [PROCESSORS name...])
# ARCHITECTURES holds regular expressions, such as "sm_.*", that narrow GRIDTEST_ARCHITECTURES.
# PROCESSORS takes the place of that list, for a test of what only some processors have.
function(gridtest_device_images name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" ""
                        "SOURCES;ARCHITECTURES;PROCESSORS;COMPILE_OPTIONS;LINK_OPTIONS;DEPENDS")
  gridtest_narrow_architectures(architectures ${arg_ARCHITECTURES})
  if(arg_PROCESSORS)
    set(architectures ${arg_PROCESSORS})
  endif()
  set(instrumented ${GRIDTEST_FLAGS_${GRIDTEST_INSTRUMENT}})
  if("-fwrapv" IN_LIST arg_COMPILE_OPTIONS) # As clang's driver would.
    list(TRANSFORM instrumented REPLACE ",(signed-integer-overflow|shift-base)" "")
  endif()
  add_custom_target(${name}-images)
  foreach(arch IN LISTS architectures)
    gridtest_add_image(${name}-${arch} ARCH ${arch} SOURCES ${arg_SOURCES}
                       OUTPUT "${PROJECT_BINARY_DIR}/images/${arch}/${name}"
                       COMPILE_OPTIONS ${instrumented} ${arg_COMPILE_OPTIONS}
                       LINK_OPTIONS ${arg_LINK_OPTIONS} DEPENDS ${arg_DEPENDS})
    add_dependencies(${name}-images ${name}-${arch})
  endforeach()
endfunction()

# Adds the CTest test ARCH/NAME for each architecture. On the simulator it runs twice, the second
# time under --check all.
#   gridtest_device_test(name
#     SOURCES ... and the rest of gridtest_device_images, or IMAGE other-name to use its images
#     [HERMETIC]                made of TESTs; the others are main-style integration tests
#     [SIMULATOR_ONLY]          left out on hardware
#     [LOADER_ARGS flag...] [ARGS argument...] [ENV NAME=value...] [STDIN file]
#     [STATUS n]                the exit status; default 0
#     [STDOUT file]             all of stdout; or
#     [NATIVE target]           what that host program prints, given the same ARGS, ENV and STDIN
#     [ANY_ORDER]               compares the sorted lines
#     [MATCH regex...]          extended expressions that must each match a line of stdout or stderr
#     [NO_MATCH regex...])
function(gridtest_device_test name)
  set(image_keys SOURCES ARCHITECTURES PROCESSORS COMPILE_OPTIONS LINK_OPTIONS DEPENDS)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HERMETIC;SIMULATOR_ONLY;ANY_ORDER"
                        "IMAGE;STATUS;STDOUT;STDIN;NATIVE"
                        "${image_keys};LOADER_ARGS;ARGS;ENV;MATCH;NO_MATCH")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "gridtest_device_test(${name}): unknown ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT arg_IMAGE)
    set(arg_IMAGE ${name})
    if(NOT arg_ARCHITECTURES AND NOT arg_PROCESSORS)
      _gridtest_guest(guest ${name})
      set(arg_PROCESSORS ${GRIDTEST_ARCHITECTURES} ${guest})
    endif()
    set(forwarded "")
    foreach(key IN LISTS image_keys)
      list(APPEND forwarded ${key} ${arg_${key}})
    endforeach()
    gridtest_device_images(${name} ${forwarded})
  endif()
  if(NOT TARGET ${arg_IMAGE}-images)
    message(FATAL_ERROR "gridtest_device_test(${name}): no image ${arg_IMAGE} comes before it")
  endif()
  set(kind integration)
  if(arg_HERMETIC)
    set(kind hermetic)
  endif()

  set(cases "${PROJECT_BINARY_DIR}/cases")
  set(input /dev/null)
  if(arg_STDIN)
    set(input "${cases}/data/${name}.in")
    configure_file("${arg_STDIN}" "${input}" COPYONLY)
  endif()
  set(expected "${cases}/data/${name}.out")
  if(arg_STDOUT)
    configure_file("${arg_STDOUT}" "${expected}" COPYONLY)
  elseif(arg_NATIVE)
    _gridtest_shell_words(words ${arg_ENV} "$<TARGET_FILE:${arg_NATIVE}>" ${arg_ARGS})
    file(MAKE_DIRECTORY "${cases}/data")
    add_custom_command(OUTPUT "${expected}" DEPENDS ${arg_NATIVE} VERBATIM
                       COMMAND sh -c "env ${words} <\"$0\" >\"$1.tmp\" && mv \"$1.tmp\" \"$1\""
                               "${input}" "${expected}")
    add_custom_target(${name}-expected DEPENDS "${expected}")
  endif()

  set(text "format 1\nimage ${arg_IMAGE}\n")
  foreach(key SIMULATOR_ONLY ANY_ORDER STDIN)
    if(arg_${key})
      string(TOLOWER "${key}\n" line)
      string(APPEND text "${line}")
    endif()
  endforeach()
  if(arg_STDOUT OR arg_NATIVE)
    string(APPEND text "stdout\n")
  endif()
  foreach(key STATUS LOADER_ARGS ARGS ENV MATCH NO_MATCH)
    string(TOLOWER ${key} word)
    foreach(value IN LISTS arg_${key})
      _gridtest_shell_words(value "${value}")
      string(APPEND text "add_${word}${value}\n")
    endforeach()
  endforeach()

  gridtest_narrow_architectures(architectures ${arg_ARCHITECTURES})
  if(arg_PROCESSORS)
    set(architectures ${arg_PROCESSORS})
  endif()
  foreach(arch IN LISTS architectures)
    if(NOT TARGET ${arg_IMAGE}-${arch})
      continue()
    endif()
    _gridtest_triple(${arch} triple)
    file(WRITE "${cases}/${arch}/${name}.case" "${text}")
    set_property(GLOBAL APPEND_STRING PROPERTY GRIDTEST_CASES "cases/${arch}/${name}.case\n")
    add_test(NAME ${arch}/${name} COMMAND sh "${PROJECT_SOURCE_DIR}/integration/run_case.sh"
                                          "${cases}/${arch}/${name}.case")
    set_tests_properties(${arch}/${name} PROPERTIES LABELS "${kind};${triple}" TIMEOUT 300
                                                    SKIP_RETURN_CODE 77)
    foreach(label ${kind} ${triple})
      add_dependencies(gridtest-tests-${label} ${arg_IMAGE}-${arch})
      if(arg_NATIVE)
        add_dependencies(gridtest-tests-${label} ${name}-expected)
      endif()
    endforeach()
  endforeach()
endfunction()

set(GRIDTEST_LEVEL_SEED 1 CACHE STRING
    "Chooses the further optimisation level at which each test is built; or 'all' for every level")

# Adds the test NAME-LEVEL at -O2, and at one other level that the seed chooses for each
# architecture. The three usual ones take turns at that, and a guest gets only that. The arguments
# are those of gridtest_device_test.
function(gridtest_at_levels name)
  # The other keywords are named so that each ends the list before it.
  set(forwarded SOURCES LINK_OPTIONS DEPENDS LOADER_ARGS ARGS ENV MATCH NO_MATCH STDIN NATIVE
                STATUS STDOUT)
  set(switches HERMETIC ANY_ORDER SIMULATOR_ONLY)
  cmake_parse_arguments(PARSE_ARGV 1 arg "${switches}" ""
                        "ARCHITECTURES;COMPILE_OPTIONS;${forwarded}")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "gridtest_at_levels(${name}): unknown ${arg_UNPARSED_ARGUMENTS}")
  endif()
  # Code that is not optimised differs most, so it is chosen most often.
  set(others O0 O0 O0 O1 Og O3 Os)
  list(LENGTH others count)
  set(rest "")
  foreach(key IN LISTS forwarded)
    if(DEFINED arg_${key})
      list(APPEND rest ${key} ${arg_${key}})
    endif()
  endforeach()
  foreach(key IN LISTS switches)
    if(arg_${key})
      list(PREPEND rest ${key})
    endif()
  endforeach()

  gridtest_narrow_architectures(architectures ${arg_ARCHITECTURES})
  set(at_O2 ${architectures})
  if(NOT arg_ARCHITECTURES)
    _gridtest_guest(guest ${name})
    list(APPEND architectures ${guest})
  endif()
  set(levels ${others})
  list(REMOVE_DUPLICATES levels)
  set(resting sm_75 gfx942 gfx1100)
  string(LENGTH ${name} turn)
  math(EXPR turn "(${turn} + 0${GRIDTEST_COMMITS}) % 3")
  list(REMOVE_AT resting ${turn})
  if(NOT GRIDTEST_LEVEL_SEED STREQUAL "all")
    list(REMOVE_ITEM architectures ${resting})
  endif()
  foreach(arch IN LISTS architectures)
    string(MD5 hash "${GRIDTEST_LEVEL_SEED} ${name} ${arch}")
    string(SUBSTRING ${hash} 0 6 hash)
    math(EXPR index "0x${hash} % ${count}")
    list(GET others ${index} chosen)
    if(GRIDTEST_LEVEL_SEED STREQUAL "all")
      set(chosen ${levels})
    endif()
    foreach(level IN LISTS chosen)
      list(APPEND at_${level} ${arch})
    endforeach()
  endforeach()
  foreach(level O2 ${levels})
    if(at_${level})
      gridtest_device_test(${name}-${level} ${rest} PROCESSORS ${at_${level}}
                           COMPILE_OPTIONS ${arg_COMPILE_OPTIONS} -${level})
      add_dependencies(gridtest-tests-levels ${name}-${level}-images)
      if(arg_NATIVE)
        add_dependencies(gridtest-tests-levels ${name}-${level}-expected)
      endif()
      foreach(arch IN LISTS at_${level})
        set_property(TEST ${arch}/${name}-${level} APPEND PROPERTY LABELS levels)
      endforeach()
    endif()
  endforeach()
endfunction()

function(gridtest_narrow_architectures result)
  set(architectures ${GRIDTEST_ARCHITECTURES})
  if(ARGN)
    list(JOIN ARGN "|" pattern)
    list(FILTER architectures INCLUDE REGEX "^(${pattern})$")
  endif()
  set(${result} ${architectures} PARENT_SCOPE)
endfunction()

# The list is what the bundle carries, so that it has no case left over from an older build.
function(gridtest_list_cases)
  get_property(cases GLOBAL PROPERTY GRIDTEST_CASES)
  file(WRITE "${PROJECT_BINARY_DIR}/cases/list" "${cases}")
endfunction()
cmake_language(DEFER CALL gridtest_list_cases)
