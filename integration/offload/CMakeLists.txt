# LLVM's library is not instrumented, so a sanitizer cannot see how it synchronises.
if(GRIDTEST_SANITIZE)
  return()
endif()

find_path(GRIDTEST_OFFLOAD_INCLUDE_DIR OffloadAPI.h PATHS "${GRIDTEST_LLVM_PREFIX}/include/offload"
          NO_DEFAULT_PATH)
find_library(GRIDTEST_OFFLOAD_LIBRARY LLVMOffload PATHS "${GRIDTEST_LLVM_PREFIX}/lib" NO_DEFAULT_PATH)
if(NOT GRIDTEST_OFFLOAD_INCLUDE_DIR OR NOT GRIDTEST_OFFLOAD_LIBRARY)
  gridtest_skipped_test(offload liboffload-22-dev)
  return()
endif()

add_executable(offload-client client.cpp)
set_target_properties(offload-client PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(offload-client SYSTEM PRIVATE "${GRIDTEST_OFFLOAD_INCLUDE_DIR}")
target_link_libraries(offload-client PRIVATE "${GRIDTEST_OFFLOAD_LIBRARY}")

foreach(level O0 O2)
  gridtest_device_images(offload-program-${level} SOURCES program.cpp ARCHITECTURES "gfx.*"
                         COMPILE_OPTIONS -${level})
endforeach()
gridtest_command_test(offload FILE test_offload.py
                      DEPENDS offload-client offload-program-O0-images offload-program-O2-images)
