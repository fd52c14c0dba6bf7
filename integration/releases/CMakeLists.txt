gridtest_command_test(releases FILE test_releases.py DEPENDS gridtest-product)

# The test builds each release's project. This gives the linter its flags.
gridtest_device_images(release-project ARCHITECTURES "gfx942" COMPILE_OPTIONS -DANSWER=42
  SOURCES 0.1.0/project/interface_test.cpp 0.1.0/project/stored_test.cpp)
gridtest_device_images(release-program ARCHITECTURES "gfx942" SOURCES 0.1.0/project/program.c)
