#include "scale.h"

#include <gtest/gtest.h>

TEST(Scale, Triples, .threads = 32) { EXPECT_EQ(scale(2), 7); }
TEST(Scale, InheritsDefinitions) { EXPECT_STREQ(SCALE_NAME, "two words"); }
TEST(Scale, Skips) { GTEST_SKIP(); }
TEST(Scale, DISABLED_Fails) { FAIL(); }
