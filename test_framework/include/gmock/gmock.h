// GoogleMock's matchers and EXPECT_THAT. There are no mocks, and using one says so.
#pragma once

#include <gridtest/test/container_matchers.h>
#include <gridtest/test/matcher_macros.h>
#include <gridtest/test/text_matchers.h>
#include <gtest/gtest.h>

#define GRIDTEST_NO_MOCKS_(name)                                                                   \
  static_assert(false, name " is not available: Gridtest has no mocks; write a fake by hand")

#define MOCK_METHOD(...) GRIDTEST_NO_MOCKS_("MOCK_METHOD")
#define EXPECT_CALL(...) GRIDTEST_NO_MOCKS_("EXPECT_CALL")
#define ON_CALL(...) GRIDTEST_NO_MOCKS_("ON_CALL")

GRIDTEST_BEGIN_HOST_DEVICE
namespace testing {

inline void InitGoogleMock(int *argc, char **argv) { InitGoogleTest(argc, argv); }
inline void InitGoogleMock() {}

#define GRIDTEST_NO_MATCHER_(name, why)                                                            \
  template <class T, class... Ms>                                                                  \
  __attribute__((unavailable(why))) internal::Anything name(Ms... matchers)
GRIDTEST_NO_MATCHER_(Throws, "device code cannot catch an exception; EXPECT_THROW skips the test");
GRIDTEST_NO_MATCHER_(ThrowsMessage,
                     "device code cannot catch an exception; EXPECT_THROW skips the test");
GRIDTEST_NO_MATCHER_(WhenDynamicCastTo, "device code has no run-time type information");
#undef GRIDTEST_NO_MATCHER_

} // namespace testing
GRIDTEST_END_HOST_DEVICE
