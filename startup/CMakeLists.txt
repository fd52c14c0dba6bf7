gridtest_stage_headers(gridtest-startup-headers include)

gridtest_add_device_library(crt1 OBJECT SOURCES crt1.cpp)

# The linker takes whole files from the archive, and a file that defines a global for the loader
# makes the loader supply it. So what a program may well not need has a file of its own.
gridtest_add_device_library(gridtest-runtime SOURCES
  abort.cpp exit.cpp thread_slots.cpp threads.cpp
  rpc/message.cpp rpc/port.cpp
  libc/ctype.cpp libc/files.cpp libc/output.cpp libc/stdlib.cpp libc/string.cpp libc/time.cpp
  cxx/guard.cpp
  COMPILE_OPTIONS -nostdinc++ -fno-unroll-loops)
