# What real drivers charge for, report late or supply, and programs built with LLVM's libc.
gridtest_device_images(driver-suite SOURCES suite.cpp)
gridtest_command_test(drivers-traffic FILE test_traffic.py DEPENDS driver-suite-images)
gridtest_command_test(drivers-nvidia FILE test_nvidia.py DEPENDS driver-suite-images)
gridtest_command_test(drivers-amd FILE test_amd.py DEPENDS driver-suite-images)
gridtest_command_test(drivers-llvm FILE test_llvm.py)
