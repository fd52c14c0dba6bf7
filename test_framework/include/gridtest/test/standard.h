// The standard headers that the library needs, and that many tests expect GoogleTest to bring.
#pragma once

#include <limits>
#include <memory>
#include <new>
#include <sstream>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>
