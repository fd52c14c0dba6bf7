// <gtest/gtest.h>, and what a test on many threads needs beyond it, in namespace `gridtest`.
#pragma once

#include <gridtest/test/arrays.h>
#include <gridtest/test/benchmark.h>
#include <gridtest/test/grid.h>
#include <gridtest/test/launch.h>
#include <gridtest/test/random.h>
#include <gridtest/test/tolerance.h>
#include <gtest/gtest.h>
