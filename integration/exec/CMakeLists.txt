# The programs are linked to a stand-in for NVIDIA's driver, with an RPATH that leads to it.
add_library(exec-vendor SHARED vendor.cpp)
set_target_properties(exec-vendor PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
add_executable(exec-actions actions.cpp)
add_executable(exec-suite suite.cpp)
target_link_libraries(exec-suite PRIVATE GTest::gtest)
foreach(target exec-vendor exec-actions exec-suite)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/vendor")
  target_compile_options(${target} PRIVATE -O0 -gline-tables-only -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endforeach()
target_link_options(exec-actions PRIVATE LINKER:--disable-new-dtags)
target_link_libraries(exec-actions PRIVATE exec-vendor ${CMAKE_DL_LIBS})
target_link_libraries(exec-suite PRIVATE exec-vendor)

foreach(subject exec refusals host_tests)
  gridtest_command_test(exec-${subject} FILE test_${subject}.py
                        DEPENDS exec-actions exec-suite loader-suite-images)
endforeach()
