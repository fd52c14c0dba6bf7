# Sets GRIDTEST_CUDA_TOOLKIT to the folder of a CUDA toolkit that Gridtest's own tests can use, or
# to nothing. It looks where `gridtest cc` does. A ptxas on the PATH says nothing about the rest: it
# may be a wrapper script, or come from a package without headers.
option(GRIDTEST_USE_CUDA_TOOLKIT "Also run the tests that need the CUDA toolkit, if found" ON)

set(GRIDTEST_CUDA_TOOLKIT /usr/local/cuda)
if(DEFINED ENV{CUDA_PATH})
  set(GRIDTEST_CUDA_TOOLKIT "$ENV{CUDA_PATH}")
endif()

set(why_not "")
foreach(part bin/ptxas include/cuda.h include/cuda_runtime.h nvvm/libdevice/libdevice.10.bc)
  if(NOT why_not AND NOT EXISTS "${GRIDTEST_CUDA_TOOLKIT}/${part}")
    set(why_not "there is no ${GRIDTEST_CUDA_TOOLKIT}/${part}")
  endif()
endforeach()
# nvcc builds with the system's compiler, whatever Gridtest is built with.
execute_process(COMMAND g++ -print-file-name=libgtest.a OUTPUT_VARIABLE library ERROR_QUIET)
if(NOT why_not AND NOT library MATCHES "^/")
  set(why_not "nvcc needs the system's g++ and GoogleTest")
endif()
if(NOT GRIDTEST_USE_CUDA_TOOLKIT)
  set(why_not "GRIDTEST_USE_CUDA_TOOLKIT is off")
endif()
if(why_not)
  message(NOTICE "Leaving out the tests that need the CUDA toolkit: ${why_not}")
  set(GRIDTEST_CUDA_TOOLKIT "")
endif()
