# Files and flags that were written for host GoogleTest.

add_executable(matchers-host matchers.cpp)
set_target_properties(matchers-host PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(matchers-host PRIVATE -O0 -fno-sanitize=all)
target_link_options(matchers-host PRIVATE -fno-sanitize=all)
target_link_libraries(matchers-host PRIVATE GTest::gmock)
gridtest_device_test(matchers SOURCES matchers.cpp NATIVE matchers-host ARCHITECTURES "sm_.*")

gridtest_native_program(out_of_line-native out_of_line.cpp)
gridtest_at_levels(out_of_line SOURCES out_of_line.cpp NATIVE out_of_line-native)

gridtest_device_test(expectations HERMETIC SOURCES expectations.cpp COMPILE_OPTIONS ${GRIDTEST_WARNINGS}
                     MATCH "PASSED.* 7 tests" "SKIPPED.* 2 tests")

gridtest_command_test(porting FILE test_porting.py DEPENDS expectations-images)
gridtest_command_test(porting-packages FILE test_packages.py)
gridtest_command_test(precompiled-headers FILE test_precompiled.py)
gridtest_command_test(finding-clang FILE test_finding_clang.py DEPENDS gridtest-product)
