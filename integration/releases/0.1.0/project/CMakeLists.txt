# Written against release 0.1.0. It is never changed to suit a later one.
cmake_minimum_required(VERSION 3.25)
project(FirstRelease LANGUAGES CXX)
find_package(Gridtest REQUIRED)

add_library(settings INTERFACE)
target_compile_definitions(settings INTERFACE ANSWER=42)

gridtest_add_test(interface SOURCES interface_test.cpp LIBRARIES settings
                  COMPILE_OPTIONS -O1 TIMEOUT 30)
gridtest_add_test(failing SOURCES stored_test.cpp ARCHITECTURES gfx942 WILL_FAIL)
gridtest_add_integration_test(program SOURCES program.c LOADER_ARGS --threads 2 --blocks 3
                              ARGS one "two words" ENV STATUS=0)
