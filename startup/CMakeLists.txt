gridtest_stage_headers(gridtest-startup-headers include)

gridtest_add_device_library(crt1 OBJECT SOURCES crt1.cpp)

# The linker takes whole files from an archive, and a file that defines a global for the loader
# makes the loader supply it. So what a program may well not need has a file of its own.
gridtest_add_device_library(gridtest-c
  COMPILE_OPTIONS -nostdinc++ -fno-unroll-loops -include startup/replaceable.h SOURCES
  abort.cpp exit.cpp thread_slots.cpp threads.cpp
  heap/heap.cpp
  rpc/message.cpp rpc/port.cpp
  libc/ctype.cpp libc/decimal.cpp libc/errors.cpp libc/files.cpp libc/format.cpp libc/output.cpp
  libc/parse.cpp libc/stdlib.cpp libc/string.cpp libc/time.cpp libc/wide.cpp
  cxx/guard.cpp
  math/complex.cpp)

gridtest_add_device_library(gridtest-cxx COMPILE_OPTIONS -fno-unroll-loops SOURCES
  cxx/exceptions.cpp cxx/new.cpp cxx/standard_streams.cpp cxx/streambuf.cpp cxx/streams.cpp
  cxx/string.cpp cxx/support.cpp cxx/system_error.cpp cxx/valarray.cpp cxx/wide_string.cpp)

gridtest_add_device_library(gridtest-m NO_PLUGIN SOURCES math/libm.cpp
  COMPILE_OPTIONS -nostdinc++ -fno-builtin -ffp-contract=off)

if(GRIDTEST_BUILD_TESTS)
  gridtest_host_test(arena_test SOURCES heap/arena_test.cpp)
endif()
