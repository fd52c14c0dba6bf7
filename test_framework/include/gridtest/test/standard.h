// The standard headers that the library needs.
//
// Before C++23 each of libc++'s headers includes many that it does not use, for old code's sake.
// They would be a third of the time that it takes to build a small test, so they are left out here.
#pragma once

#pragma push_macro("_LIBCPP_REMOVE_TRANSITIVE_INCLUDES")
#undef _LIBCPP_REMOVE_TRANSITIVE_INCLUDES
#define _LIBCPP_REMOVE_TRANSITIVE_INCLUDES
#include <limits>
#include <memory>
#include <new>
#include <sstream>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>
#pragma pop_macro("_LIBCPP_REMOVE_TRANSITIVE_INCLUDES")
