# A host project with a device library and its tests, as a user would write it.
cmake_minimum_required(VERSION 3.25)
project(Sample LANGUAGES CXX)

if(GRIDTEST_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(Gridtest GIT_REPOSITORY "${GRIDTEST_REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(Gridtest)
else()
  find_package(Gridtest REQUIRED)
endif()

add_library(scale STATIC src/scale.cpp)
target_include_directories(scale PUBLIC include)
target_compile_definitions(scale PUBLIC "SCALE_NAME=\"two words\"" PRIVATE SCALE_FACTOR=3)

gridtest_add_test(scale_test SOURCES scale_test.cpp LIBRARIES scale TIMEOUT 20)
gridtest_add_integration_test(program SOURCES program.cpp LOADER_ARGS --threads 2
                              ARGS "it's one" ENV "EXPECTED=it's one")
