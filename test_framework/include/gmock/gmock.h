// GoogleMock's matchers and EXPECT_THAT. There are no mocks, and using one says so.
#pragma once

#include <gridtest/test/container_matchers.h>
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

} // namespace testing
GRIDTEST_END_HOST_DEVICE
