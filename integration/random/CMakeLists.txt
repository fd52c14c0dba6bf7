gridtest_command_test(random-programs FILE test_random.py)
