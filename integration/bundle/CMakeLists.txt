gridtest_device_images(questions SOURCES questions.cpp)
gridtest_command_test(bundle-questions FILE test_questions.py DEPENDS questions-images bare-launch)
