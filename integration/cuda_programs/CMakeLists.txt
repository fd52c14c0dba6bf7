# CUDA programs as their authors build them, for our runtime and, through the bundle, for a GPU.
gridtest_command_test(cuda-programs FILE test_programs.py)
add_custom_target(bundled-programs)
if(NOT GRIDTEST_CUDA_TOOLKIT OR NOT EXISTS "${GRIDTEST_CUDA_TOOLKIT}/bin/nvcc")
  return()
endif()
set(programs "${PROJECT_BINARY_DIR}/programs")
set(toolkit_libraries "${GRIDTEST_CUDA_TOOLKIT}/lib64")
add_dependencies(gridtest-tests-commands bundled-programs program-bugs program-ordering)
add_dependencies(bundled-programs program-answers program-libraries program-matrices driver)
# A GPU machine may have only a driver, so the bundle carries the runtime.
file(GLOB runtime "${toolkit_libraries}/libcudart.so.1?")
file(MAKE_DIRECTORY "${programs}/lib")
foreach(library IN LISTS runtime)
  cmake_path(GET library FILENAME name)
  file(CREATE_LINK "${library}" "${programs}/lib/${name}" SYMBOLIC)
endforeach()

# Compiles several files as one, since the headers take most of the time.
function(unite result name)
  list(TRANSFORM ARGN REPLACE "(.+)" "#include \"${CMAKE_CURRENT_SOURCE_DIR}/\\1\"\n")
  string(JOIN "" includes ${ARGN})
  file(CONFIGURE OUTPUT ${name}.cu CONTENT "@includes@" @ONLY)
  set(${result} "${CMAKE_CURRENT_BINARY_DIR}/${name}.cu" PARENT_SCOPE)
endfunction()

function(nvcc_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PTX" "SOURCES;FLAGS")
  if(NOT arg_PTX)
    set(arg_PTX 75)
  endif()
  unite(source ${name} ${arg_SOURCES})
  add_custom_command(OUTPUT "${programs}/${name}"
    COMMAND "${GRIDTEST_CUDA_TOOLKIT}/bin/nvcc" -std=c++20 -cudart shared
            -gencode arch=compute_${arg_PTX},code=compute_${arg_PTX} ${arg_FLAGS} "${source}"
            -lgtest_main -lgtest -Xcompiler -static-libstdc++,-static-libgcc -MD -MF ${name}.d
            -o "${programs}/${name}"
    DEPENDS "${source}" DEPFILE ${name}.d COMMENT "Building ${name} with nvcc" VERBATIM)
  add_custom_target(program-${name} DEPENDS "${programs}/${name}")
endfunction()

nvcc_program(answers SOURCES launches.cu memory.cu streams.cu FLAGS -G)
nvcc_program(libraries SOURCES libraries.cu FLAGS -lineinfo)
nvcc_program(bugs SOURCES mistakes.cu ../bugs/bounds.cpp ../bugs/races.cpp ../bugs/state.cpp
             FLAGS -lineinfo -Xcompiler -g1)

nvcc_program(ordering SOURCES ../bugs/ordering/cuda.cu FLAGS -lineinfo)

set(matrix_sources tensor_cores.cu)
set(cutlass "")
if(GRIDTEST_CUTLASS_DIR)
  list(APPEND matrix_sources gemms.cu)
  set(cutlass -isystem "${GRIDTEST_CUTLASS_DIR}" --expt-relaxed-constexpr)
endif()
nvcc_program(matrices PTX 90 SOURCES ${matrix_sources} FLAGS -lineinfo ${cutlass})

function(clang_program name)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${programs}" UNITY_BUILD ON
                        BUILD_RPATH "${toolkit_libraries}")
  target_include_directories(${name} SYSTEM PRIVATE "${GRIDTEST_CUDA_TOOLKIT}/include"
                             "${GRIDTEST_CUDA_TOOLKIT}/include/cccl")
  target_compile_options(${name} PRIVATE -fexceptions -fno-sanitize=all -O0)
  target_link_options(${name} PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc)
  target_link_directories(${name} PRIVATE "${toolkit_libraries}" "${toolkit_libraries}/stubs")
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
endfunction()

clang_program(driver driver.cpp)
target_link_libraries(driver PRIVATE cuda ${CMAKE_DL_LIBS})
set_target_properties(driver PROPERTIES SKIP_BUILD_RPATH ON)

# Only the linter uses this target. `./dev programs` has clang build each of them.
set(sources launches.cu libraries.cu memory.cu mistakes.cu streams.cu ${matrix_sources})
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
clang_program(cuda-programs-by-clang ${sources})
target_compile_options(cuda-programs-by-clang PRIVATE "SHELL:-x cuda" --cuda-gpu-arch=sm_90
                       "--cuda-path=${GRIDTEST_CUDA_TOOLKIT}" -Wno-unknown-cuda-version)
if(GRIDTEST_CUTLASS_DIR)
  target_include_directories(cuda-programs-by-clang SYSTEM PRIVATE "${GRIDTEST_CUTLASS_DIR}")
endif()
