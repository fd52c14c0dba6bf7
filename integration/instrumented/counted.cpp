#include "counted.h"

#include <gtest/gtest.h>

static int never_called(int value) {
  if (value > 3)
    return 1;
  return 0;
}

TEST(Counted, Templates) {
  const int integers[] = {3, 9, 4, 11};
  const double reals[] = {2.5, 1.5};
  EXPECT_EQ(largest(integers, 4), 11);
  EXPECT_EQ(largest(reals, 2), 2.5);
}

TEST(Counted, LoopsAndLambdas) {
  const auto twice = [](int value) {
    if (value > 1000)
      return never_called(value);
    return 2 * value;
  };
  const auto unreached = [] {
    return 7; // Its line is within the test's, which ran.
  };
  int sum = 0;
  for (unsigned number = 1; number < 30; ++number)
    sum += sum < 0 ? unreached() : twice(collatz_steps(number));
  EXPECT_GT(sum, 0);
}

TEST(Counted, Switches) {
  Counter counter;
  int sum = 0;
  for (const char kind : "aabcb")
    sum += counter.next(kind);
  EXPECT_EQ(sum, 16);
}
