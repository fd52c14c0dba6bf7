# The C and C++ libraries on the device, and other people's libraries on top of them.
set(input "${CMAKE_CURRENT_SOURCE_DIR}/input.txt")

foreach(program c_library cxx_library streams)
  gridtest_native_program(${program}-native ${program}.cpp)
endforeach()

set(GRIDTEST_MATH_CASES 128 CACHE STRING "Cases for each function and type in the libm test")
set(math_cases "${CMAKE_CURRENT_BINARY_DIR}/math_cases.bin")
add_executable(math_reference math_reference.cpp)
set_target_properties(math_reference PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(math_reference PRIVATE -O0)
add_custom_command(OUTPUT "${math_cases}" DEPENDS math_reference VERBATIM
                   COMMAND math_reference ${GRIDTEST_MATH_CASES} "${math_cases}")
add_custom_target(math-cases ALL DEPENDS "${math_cases}")

set(heap_run LOADER_ARGS --blocks 16 --threads 256 --heap-size 6291456
             MATCH "^4096 threads, and a block of 5 MiB fits as before$")

gridtest_at_levels(c_library SOURCES c_library.cpp COMPILE_OPTIONS -fno-builtin
                   NATIVE c_library-native STDIN "${input}")
gridtest_at_levels(cxx_library SOURCES cxx_library.cpp NATIVE cxx_library-native)
gridtest_at_levels(streams SOURCES streams.cpp NATIVE streams-native STDIN "${input}"
                   MATCH "^to cerr 1$")
gridtest_at_levels(heap SOURCES heap.cpp ${heap_run})
gridtest_at_levels(math SOURCES math.cpp DEPENDS math-cases "${math_cases}"
                   COMPILE_OPTIONS "-I${PROJECT_SOURCE_DIR}" "--embed-dir=${CMAKE_CURRENT_BINARY_DIR}"
                   LOADER_ARGS --blocks-x 64 --blocks-y 2 --threads 64 MATCH "^checked all cases$")

find_path(GRIDTEST_EIGEN_DIR Eigen/Core PATH_SUFFIXES eigen3)
find_path(GRIDTEST_GLM_DIR glm/glm.hpp)
if(GRIDTEST_EIGEN_DIR AND GRIDTEST_GLM_DIR)
  # For clang-tidy, which does not read the overlay in packages.cfg, and for conda's GLM.
  set(glm_only "${CMAKE_CURRENT_BINARY_DIR}/glm_only")
  file(MAKE_DIRECTORY "${glm_only}")
  file(CREATE_LINK "${GRIDTEST_GLM_DIR}/glm" "${glm_only}/glm" SYMBOLIC)
  gridtest_at_levels(linear_algebra HERMETIC SOURCES linear_algebra.cpp
                     COMPILE_OPTIONS "-isystem${GRIDTEST_EIGEN_DIR}" "-isystem${glm_only}"
                     MATCH "PASSED.* 5 tests")
else()
  gridtest_skipped_test(linear_algebra "libeigen3-dev and libglm-dev")
endif()

set(passed MATCH "PASSED.* 8 tests" "^thread 3 has 1.5 apples$")
gridtest_at_levels(vocabulary HERMETIC SOURCES vocabulary.cu ${passed})
if(GRIDTEST_CUDA_TOOLKIT)
  set(toolkit ARCHITECTURES "sm_.*" COMPILE_OPTIONS "--cuda-path=${GRIDTEST_CUDA_TOOLKIT}")
  gridtest_at_levels(toolkit HERMETIC SOURCES vocabulary.cu ${toolkit} ${passed})
  gridtest_at_levels(cub HERMETIC SOURCES cub.cu ${toolkit} MATCH "PASSED.* 5 tests")
endif()

gridtest_device_test(heap-plain IMAGE heap-O2 ENV PLAIN_HEAP=1 ${heap_run})
gridtest_device_test(heap-shuffled IMAGE heap-O2 SIMULATOR_ONLY MATCH "^256 threads, and a block"
                     LOADER_ARGS --schedule-seed 7 --blocks 2 --threads 128 --heap-size 1048576)

gridtest_command_test(compiling FILE test_compiling.py)
