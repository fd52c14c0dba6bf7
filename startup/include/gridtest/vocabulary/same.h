// Keeps an argument out of deduction, so that atomicAdd(unsigned *, 1) compiles.
#pragma once

#include <__type_traits/type_identity.h>

namespace gridtest::vocabulary {
template <class T> using Same = std::__type_identity_t<T>;
}
