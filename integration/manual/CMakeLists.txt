gridtest_command_test(manual FILE test_manual.py DEPENDS gridtest-product)
