// The heap under its old name, for host code to parse.
#pragma once

#include <stdlib.h>

extern "C" void *memalign(size_t, size_t);
