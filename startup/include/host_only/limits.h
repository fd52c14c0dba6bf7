// POSIX's limits. Clang's <limits.h> includes this one.
#pragma once

#define HOST_NAME_MAX 64
#define NAME_MAX 255
#define PATH_MAX 4096
