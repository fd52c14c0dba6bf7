#include <gtest/gtest.h>

TEST(One, Passes) { EXPECT_EQ(1 + 1, 2); }
