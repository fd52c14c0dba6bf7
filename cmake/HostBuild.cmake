# How Gridtest's own host code is built. The build tree has the layout of an installed one:
# programs in bin, and all that they look for in lib/gridtest.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(GRIDTEST_BIN_DIR "${PROJECT_BINARY_DIR}/bin")
set(GRIDTEST_LIB_DIR "${PROJECT_BINARY_DIR}/lib/gridtest")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${GRIDTEST_BIN_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${GRIDTEST_LIB_DIR}")

set(GRIDTEST_SANITIZE "" CACHE STRING "Value of -fsanitize= for host code")
set(GRIDTEST_WARNINGS -Wall -Wextra -Werror -Wno-missing-designated-field-initializers)

execute_process(COMMAND "${GRIDTEST_LLVM_CONFIG}" --prefix OUTPUT_VARIABLE GRIDTEST_LLVM_PREFIX
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
# In a conda environment the other libraries are there too.
list(APPEND CMAKE_PREFIX_PATH "${GRIDTEST_LLVM_PREFIX}")
# What is built names no folder of this machine. Of the maps that fit a path, the last one counts.
set(GRIDTEST_PATH_MAPS "-ffile-prefix-map=${PROJECT_SOURCE_DIR}=gridtest"
    "-ffile-prefix-map=${PROJECT_BINARY_DIR}=gridtest" "-ffile-prefix-map=${GRIDTEST_LLVM_PREFIX}=llvm")
find_package(Threads REQUIRED)

add_compile_options(${GRIDTEST_WARNINGS} -fno-exceptions -ffunction-sections -fdata-sections)
add_compile_options(${GRIDTEST_PATH_MAPS})
link_libraries(Threads::Threads ${CMAKE_DL_LIBS}) # Before glibc 2.34 these are libraries of their own.
add_link_options(-fuse-ld=lld -Wl,--gc-sections -Wl,--as-needed)
include_directories("${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/protocol/include"
                    "${PROJECT_SOURCE_DIR}/shared_logic/include")
# Last, since that folder also has libc++abi's <cxxabi.h>, which must not hide the host library's.
add_compile_options("-idirafter${GRIDTEST_LLVM_PREFIX}/include")
if(GRIDTEST_SANITIZE)
  add_compile_options(-fsanitize=${GRIDTEST_SANITIZE} -fno-sanitize-recover=all -O1
                      -gline-tables-only)
  add_link_options(-fsanitize=${GRIDTEST_SANITIZE})
endif()

add_library(gridtest-older-glibc OBJECT "${CMAKE_CURRENT_LIST_DIR}/older_glibc.cpp")
target_compile_options(gridtest-older-glibc PRIVATE -fno-sanitize=all)

# conda-forge's clang would write its environment's folder into all that it links.
set(GRIDTEST_UNTIED_LINK "")
file(GLOB conda_sysroot "${GRIDTEST_LLVM_PREFIX}/*-conda-linux-gnu/sysroot")
if(conda_sysroot)
  set(GRIDTEST_UNTIED_LINK --no-default-config "--sysroot=${conda_sysroot}" "-L${GRIDTEST_LLVM_PREFIX}/lib")
endif()

# Makes a program or library need only the C library, of the oldest release that will do.
function(gridtest_link_statically target)
  target_link_options(${target} PUBLIC -static-libstdc++ -static-libgcc)
  target_link_options(${target} PUBLIC "$<$<NOT:$<BOOL:$<TARGET_PROPERTY:GRIDTEST_IS_TEST>>>:${GRIDTEST_UNTIED_LINK}>")
  target_link_libraries(${target} PUBLIC $<TARGET_OBJECTS:gridtest-older-glibc>)
  add_dependencies(${target} gridtest-older-glibc)
endfunction()

# Links LLVM components, as llvm-config names them. They are static because the shared library
# alone takes longer to start than a small test run.
function(gridtest_link_llvm target)
  execute_process(COMMAND "${GRIDTEST_LLVM_CONFIG}" --link-static --libfiles ${ARGN}
                  OUTPUT_VARIABLE libraries COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(libraries UNIX_COMMAND "${libraries}")
  target_link_libraries(${target} PUBLIC ${libraries} -l:libz.a -l:libzstd.a)
  # Not for a program, where it would hide a sanitizer's own malloc.
  set(is_library "$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>>")
  target_link_options(${target} PUBLIC "$<${is_library}:LINKER:--exclude-libs=ALL>")
  if(NOT GRIDTEST_SANITIZE)
    gridtest_link_statically(${target})
  endif()
endfunction()
