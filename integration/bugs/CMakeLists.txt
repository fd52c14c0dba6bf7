# Buggy kernels that the simulator must catch, and their fixed twins, which run anywhere.
gridtest_device_images(bugs SOURCES bounds.cpp races.cpp state.cpp)
gridtest_device_test(fixed_bugs IMAGE bugs HERMETIC ARGS --gtest_filter=Fixed.*)
gridtest_command_test(bugs FILE test_bugs.py DEPENDS bugs-images)
