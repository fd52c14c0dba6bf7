// Only the types that libc++ needs. There are no wide-character functions.
#pragma once

#include <stddef.h>

typedef __WINT_TYPE__ wint_t;
typedef struct {
  unsigned state;
} mbstate_t;
