# Read by CTest in a cross build: a test whose command is an image gets GRIDTEST_EMULATOR before it.
# GRIDTEST_FOLDER is where the tests that follow were built.
if(COMMAND _gridtest_is_image)
  return()
endif()
cmake_policy(VERSION 3.25)

# A code object names AMD's processor in its ELF header, and LLVM begins PTX with an empty comment.
function(_gridtest_is_image file result)
  set(start "")
  if(EXISTS "${file}" AND NOT IS_DIRECTORY "${file}")
    file(READ "${file}" start LIMIT 20 HEX)
  endif()
  string(REGEX MATCH "^(7f454c46.*e000$|2f2f0a2f2f)" start "${start}")
  set(${result} "${start}" PARENT_SCOPE)
endfunction()

function(add_test name program)
  get_filename_component(file "${program}" ABSOLUTE BASE_DIR "${GRIDTEST_FOLDER}")
  _gridtest_is_image("${file}" is_image)
  set(call "_add_test(\"\${name}\" \"\${program}\"")
  if(is_image)
    set(call "_add_test(\"\${name}\" \${GRIDTEST_EMULATOR} \"\${file}\"")
  endif()
  # A list could not hold an empty argument, or one with a semicolon.
  set(index 2)
  while(index LESS ARGC)
    string(APPEND call " \"\${ARGV${index}}\"")
    math(EXPR index "${index} + 1")
  endwhile()
  cmake_language(EVAL CODE "${call})")
endfunction()
