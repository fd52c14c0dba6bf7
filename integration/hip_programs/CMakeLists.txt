# Its tests are skipped but under ./dev hip.
gridtest_command_test(hip_programs FILE test_hip_programs.py)
