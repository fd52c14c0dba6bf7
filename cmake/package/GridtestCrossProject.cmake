# Fits a project that was written for the host to a cross build, once all of it has been read.
include_guard(GLOBAL)

# A copy of GoogleTest cannot be built for the device, and the config files supply all that it would.
function(_gridtest_replace_googletest)
  set(empty "${CMAKE_BINARY_DIR}/gridtest-cross/googletest.cpp")
  foreach(name gtest gtest_main gmock gmock_main)
    if(NOT TARGET ${name})
      continue()
    endif()
    get_property(type TARGET ${name} PROPERTY TYPE)
    get_property(imported TARGET ${name} PROPERTY IMPORTED)
    get_property(real TARGET ${name} PROPERTY ALIASED_TARGET)
    if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$" AND NOT imported AND NOT real)
      file(CONFIGURE OUTPUT "${empty}" CONTENT "// Gridtest's test library takes GoogleTest's place.\n")
      set_target_properties(${name} PROPERTIES SOURCES "${empty}" INTERFACE_COMPILE_DEFINITIONS "")
      message(STATUS "Gridtest's test library stands in for the target ${name}")
    endif()
  endforeach()
endfunction()

# CMake gives the emulator only to add_test(NAME ... COMMAND target). Each folder's tests get a script
# that gives it to any other image.
function(_gridtest_emulate_tests folder)
  get_property(built_in DIRECTORY "${folder}" PROPERTY BINARY_DIR)
  set(script "${built_in}/gridtest-cross/emulate.cmake")
  file(WRITE "${script}" "set(GRIDTEST_EMULATOR [==[${CMAKE_CROSSCOMPILING_EMULATOR}]==])\n"
                         "set(GRIDTEST_FOLDER [==[${built_in}]==])\n"
                         "include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/EmulateTests.cmake]==])\n")
  get_property(scripts DIRECTORY "${folder}" PROPERTY TEST_INCLUDE_FILES)
  set_property(DIRECTORY "${folder}" PROPERTY TEST_INCLUDE_FILES "${script}" ${scripts})
  get_property(folders DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(below IN LISTS folders)
    _gridtest_emulate_tests("${below}")
  endforeach()
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _gridtest_replace_googletest)
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _gridtest_emulate_tests "${CMAKE_SOURCE_DIR}")
