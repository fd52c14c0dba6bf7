# Finds the LLVM that Gridtest is built with. The plugin, the device code and the static libraries
# must all come from one release.
if(DEFINED ENV{GRIDTEST_CLANG} AND NOT GRIDTEST_CLANG)
  find_program(named "$ENV{GRIDTEST_CLANG}" NO_CACHE REQUIRED)
  file(REAL_PATH "${named}" named)
  cmake_path(GET named PARENT_PATH named_folder)
endif()
find_program(GRIDTEST_CLANG NAMES clang++-22 clang++ NAMES_PER_DIR PATHS ${named_folder} NO_DEFAULT_PATH)
find_program(GRIDTEST_CLANG NAMES clang++-22 clang++ REQUIRED DOC "clang++ of LLVM 22")

file(REAL_PATH "${GRIDTEST_CLANG}" clang_folder)
cmake_path(GET clang_folder PARENT_PATH clang_folder)
find_program(GRIDTEST_LLVM_CONFIG NAMES llvm-config-22 llvm-config NAMES_PER_DIR
             HINTS "${clang_folder}" REQUIRED)
foreach(command "${GRIDTEST_CLANG};-dumpversion" "${GRIDTEST_LLVM_CONFIG};--version")
  execute_process(COMMAND ${command} OUTPUT_VARIABLE version OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT version MATCHES "^22\\.")
    list(GET command 0 program)
    unset(GRIDTEST_CLANG CACHE)
    unset(GRIDTEST_LLVM_CONFIG CACHE)
    message(FATAL_ERROR "Gridtest needs LLVM 22, and ${program} is of '${version}'. "
                        "'./dev build' installs it; or name its clang in $GRIDTEST_CLANG.")
  endif()
endforeach()
