// Comparisons that ignore case.
#pragma once

#include <gridtest/linkage.h>
#include <stddef.h>

GRIDTEST_BEGIN_C
int strcasecmp(const char *, const char *);
int strncasecmp(const char *, const char *, size_t);
GRIDTEST_END_C
