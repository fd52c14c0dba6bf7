// GoogleTest's interface, for tests that run on a GPU. <gridtest/gridtest.h> adds to it.
#pragma once

#include <gridtest/test/basic_matchers.h>
#include <gridtest/test/death.h>
#include <gridtest/test/environment.h>
#include <gridtest/test/exceptions.h>
#include <gridtest/test/parameters.h>
#include <gridtest/test/typed.h>
#include <gridtest/test/unsupported.h>
#include <gtest/gtest_prod.h>

// GoogleTest includes it, and many tests rely on that. <gridtest/test/standard.h> has the others.
#include <cassert>

/// Tells Gridtest from GoogleTest in a file that is built for both.
#define GRIDTEST 1

#define GTEST_HAS_DEATH_TEST 1
#define GTEST_HAS_EXCEPTIONS 0
#define GTEST_HAS_TYPED_TEST 1
#define GTEST_HAS_TYPED_TEST_P 1
