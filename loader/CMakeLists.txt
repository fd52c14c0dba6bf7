add_library(gridtest-loader-support STATIC support/channel.cpp support/clang.cpp support/files.cpp
  support/flags.cpp support/signals.cpp support/subprocess.cpp support/support.cpp)
set_target_properties(gridtest-loader-support PROPERTIES UNITY_BUILD ON)
gridtest_link_llvm(gridtest-loader-support support object binaryformat demangle)

# All that runs an image and knows nothing of tests.
add_library(gridtest-loader STATIC
  coverage.cpp devices.cpp launch.cpp options.cpp
  image/amd_metadata.cpp image/elf_reader.cpp image/image.cpp image/ptx_reader.cpp
  backends/cuda.cpp backends/driver.cpp backends/hsa_device.cpp backends/hsa_driver.cpp
  backends/jit.cpp
  rpc/conversations.cpp rpc/port.cpp rpc/printf.cpp rpc/resources.cpp rpc/server.cpp
  worker/device_choice.cpp worker/inner_launcher.cpp worker/job_slot.cpp worker/launch_state.cpp
  worker/launcher.cpp worker/program.cpp worker/worker.cpp
  supervisor/exchange.cpp supervisor/session.cpp supervisor/worker_process.cpp)
target_link_libraries(gridtest-loader PUBLIC gridtest-loader-support)
set_target_properties(gridtest-loader PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 9)

add_subdirectory(reporters)
add_subdirectory(test_execution)
add_subdirectory(host_programs)

add_library(gridtest-loader-run STATIC run_program.cpp)
target_link_libraries(gridtest-loader-run PUBLIC gridtest-test-execution)

function(gridtest_add_loader api vendor)
  add_executable(${api}-loader main.cpp)
  target_compile_definitions(${api}-loader PRIVATE GRIDTEST_VENDOR=${vendor}
                                                   GRIDTEST_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${api}-loader PRIVATE gridtest-loader-run)
  add_custom_command(TARGET ${api}-loader POST_BUILD VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E create_symlink ${api}-loader "${GRIDTEST_BIN_DIR}/${api}_loader")
endfunction()
gridtest_add_loader(amdhsa Amd)
gridtest_add_loader(nvptx Nvidia)
add_custom_command(TARGET amdhsa-loader POST_BUILD VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E create_symlink amdhsa-loader "${GRIDTEST_BIN_DIR}/llvm-gpu-loader")

if(GRIDTEST_BUILD_TESTS)
  add_subdirectory(tests)
endif()
