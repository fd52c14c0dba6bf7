// Stands in for the vendor's header.
#pragma once

#include <hip/hip_runtime.h>
