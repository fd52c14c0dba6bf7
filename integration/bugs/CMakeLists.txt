# Buggy kernels that the simulator must catch, and their fixed twins, which run anywhere.
gridtest_device_images(bugs SOURCES bounds.cpp races.cpp state.cpp)
gridtest_device_test(fixed_bugs IMAGE bugs HERMETIC ARGS --gtest_filter=Fixed.*)
gridtest_device_images(subtle SOURCES subtle.cu COMPILE_OPTIONS -ftrivial-auto-var-init=pattern)
gridtest_device_test(fixed_subtle IMAGE subtle HERMETIC ARGS --gtest_filter=Fixed.*)
gridtest_command_test(bugs FILE test_bugs.py DEPENDS bugs-images subtle-images)

gridtest_device_images(ordering SOURCES ordering/cuda.cu ordering/hip.cu ordering/standard.cpp)
gridtest_device_test(fixed_ordering IMAGE ordering HERMETIC ARGS --gtest_filter=Fixed.*)
gridtest_command_test(ordering FILE test_ordering.py DEPENDS ordering-images)

gridtest_command_test(coalesced FILE test_coalesced.py)

gridtest_command_test(findings FILE test_findings.py DEPENDS bugs-images subtle-images)

gridtest_device_images(traffic SOURCES traffic.cu)
gridtest_command_test(traffic FILE test_traffic.py DEPENDS traffic-images)
