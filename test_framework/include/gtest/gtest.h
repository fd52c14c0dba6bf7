// GoogleTest's interface, for tests that run on a GPU. <gridtest/gridtest.h> adds to it.
#pragma once

#include <gridtest/test/death.h>
#include <gridtest/test/environment.h>
#include <gridtest/test/parameters.h>
#include <gridtest/test/typed.h>
#include <gridtest/test/unsupported.h>
#include <gtest/gtest_prod.h>

// GoogleTest includes these, and many tests rely on that.
#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace testing {
template <class T> class Matcher; // LLVM's tests name it. <gmock/gmock.h> defines it.
} // namespace testing

/// Tells Gridtest from GoogleTest in a file that is built for both.
#define GRIDTEST 1

#define GTEST_HAS_DEATH_TEST 1
#define GTEST_HAS_EXCEPTIONS 0
#define GTEST_HAS_TYPED_TEST 1
#define GTEST_HAS_TYPED_TEST_P 1
