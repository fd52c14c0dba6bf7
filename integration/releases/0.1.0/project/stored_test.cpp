// The source of the stored images: a test for each way to end.
#include <gpuintrin.h>
#include <gtest/gtest.h>
#include <stdio.h>

TEST(Stored, Passes, .blocks = 2, .threads = 64) { EXPECT_EQ(__gpu_num_threads_x(), 64U); }
TEST(Stored, Fails, .threads = 4) { EXPECT_LT(__gpu_thread_id_x(), 3U) << "a message"; }
TEST(Stored, Traps) { __builtin_trap(); }
TEST(Stored, Skips) { GTEST_SKIP(); }
TEST(Stored, Dies) { EXPECT_DEATH(__builtin_trap(), ""); }
TEST(Stored, Prints) { puts("printed"); }
