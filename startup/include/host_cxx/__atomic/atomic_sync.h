// An atomic waits by polling, as in a plain C++ file: the device has no system to sleep in.
#pragma once

#include <__config>

#pragma push_macro("_LIBCPP_HAS_THREADS")
#undef _LIBCPP_HAS_THREADS
#define _LIBCPP_HAS_THREADS 0
#include_next <__atomic/atomic_sync.h>
#pragma pop_macro("_LIBCPP_HAS_THREADS")
