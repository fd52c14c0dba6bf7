gridtest_command_test(package FILE test_package.py DEPENDS gridtest-product)
gridtest_command_test(existing-builds FILE test_existing_builds.py DEPENDS gridtest-product)

gridtest_device_test(saxpy HERMETIC SOURCES ../examples/saxpy_test.cu ARCHITECTURES gfx942 STATUS 1
                     COMPILE_OPTIONS -nogpuinc
                     MATCH "OK . Saxpy.Scales" "^Failed on 32 of 64 threads, threads 32 to 63")

# The tests build copies of the sample. This gives the linter its flags.
gridtest_device_images(package-sample ARCHITECTURES "gfx942"
  SOURCES sample/program.cpp sample/scale_test.cpp sample/src/scale.cpp
          ../examples/warp_test.cpp
  COMPILE_OPTIONS "-I${CMAKE_CURRENT_SOURCE_DIR}/sample/include" -DSCALE_FACTOR=3
                  "-DSCALE_NAME=\"\"")
